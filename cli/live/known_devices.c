#include "live/known_devices.h"

#include "session.h"

#include <alsa/asoundlib.h>
#include <ctype.h>

enum { TEXT_SIZE = 1024 };

static const struct known_device KNOWN[] = {
    {.mark = "uma16", .preset = "uma16", .rate_hz = 48000, .channels = 16},
    {.mark = "micarray16", .preset = "uma16", .rate_hz = 48000, .channels = 16},
    {.mark = "micarrayraw", .preset = "uma8", .rate_hz = 48000, .channels = 8},
    {.mark = "respeaker4micarray", .preset = "respeaker-usb", .rate_hz = 16000, .channels = 6},
    {.mark = "arrayuac10", .preset = "respeaker-usb", .rate_hz = 16000, .channels = 6},
    {.mark = "seeed4micvoice", .preset = "respeaker-hat", .rate_hz = 16000, .channels = 4},
    {.mark = "seeed8micvoice",
     .choices = "--array respeaker-6 for the ring, or a file and --channels for the linear kit",
     .rate_hz = 16000,
     .channels = 8},
    {.mark = "matrixiosound",
     .choices = "--array matrix-voice or --array matrix-creator",
     .rate_hz = 16000,
     .channels = 8},
    {.mark = "xvf38004micarray", .preset = "xvf3800", .rate_hz = 16000, .channels = 6},
    {.mark = "camerab409241", .preset = "ps-eye", .rate_hz = 16000, .channels = 4},
};

static const struct known_device *find_mark(const char *text) {
    char plain[TEXT_SIZE];
    size_t length = 0;
    for (; text && *text && length + 1 < sizeof plain; text++) {
        plain[length] = (char)tolower((unsigned char)*text);
        length += isalnum((unsigned char)*text) != 0;
    }
    plain[length] = '\0';
    for (size_t i = 0; i < sizeof KNOWN / sizeof *KNOWN; i++) {
        if (strstr(plain, KNOWN[i].mark)) {
            return &KNOWN[i];
        }
    }
    return NULL;
}

static void ignore_message(const char *file, int line, const char *function, int error,
                           const char *format, ...) {
    (void)file, (void)line, (void)function, (void)error, (void)format;
}

void silence_alsa(void) {
    snd_lib_error_set_handler(ignore_message);
}

static void visit_inputs(void (*visit)(void *user, const char *name, char *description),
                         void *user) {
    void **hints = NULL;
    if (snd_device_name_hint(-1, "pcm", &hints) != 0) {
        return;
    }
    for (void **hint = hints; *hint; hint++) {
        char *name = snd_device_name_get_hint(*hint, "NAME"),
             *description = snd_device_name_get_hint(*hint, "DESC"),
             *way = snd_device_name_get_hint(*hint, "IOID");
        if (name && strcmp(name, "null") != 0 && (!way || strcmp(way, "Input") == 0)) {
            visit(user, name, description);
        }
        free(name);
        free(description);
        free(way);
    }
    snd_device_name_free_hint(hints);
}

struct lookup {
    const char *name;
    const struct known_device *found;
};

static void look_up(void *user, const char *name, char *description) {
    struct lookup *lookup = user;
    if (!lookup->found && strcmp(name, lookup->name) == 0) {
        lookup->found = find_mark(description);
    }
}

const struct known_device *recognise_device(const char *name, int card) {
    struct lookup lookup = {.name = name, .found = find_mark(name)};
    char *card_name = NULL;
    if (!lookup.found && card >= 0 && snd_card_get_name(card, &card_name) == 0) {
        lookup.found = find_mark(card_name);
        free(card_name);
    }
    if (!lookup.found) {
        visit_inputs(look_up, &lookup);
    }
    return lookup.found;
}

static void print_device(void *user, const char *name, char *description) {
    const struct known_device *known = find_mark(name) ? find_mark(name) : find_mark(description);
    ++*(int *)user;
    printf("%s\n", name);
    if (description) {
        printf("    %.*s\n", (int)strcspn(description, "\n"), description);
    }
    if (known && !known->preset) {
        printf("    one of two boards: give %s\n", known->choices);
    } else if (known) {
        printf("    the preset %s: %u channels at %u Hz\n", known->preset, known->channels,
               known->rate_hz);
    }
}

int run_devices(int argc, char **argv) {
    const struct command command = {
        .name = "devices",
        .usage = "\n\nLists the ALSA devices that --device can capture from, and the arrays that "
                 "tyto knows.",
        .flags = (const struct flags *const[]){NULL},
    };
    parse_command_line(&command, argc, argv);
    silence_alsa();
    int count = 0;
    visit_inputs(print_device, &count);
    snd_config_update_free_global();
    if (count == 0) {
        fputs("tyto: ALSA has no device to capture from\n", stderr);
    }
    return EXIT_SUCCESS;
}
