#include "inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static tyto_input each;

static bool read_sample_format(const struct flag *flag, const char *text) {
    static const char *const alsa_names[] = {"auto",   "S16_LE",   "S24_3LE",
                                             "S32_LE", "FLOAT_LE", NULL};
    return read_choice(flag, text) ||
           read_choice(&(struct flag){.target = flag->target, .choices = alsa_names}, text);
}

const struct flag input_flags[] = {
    {"rate", "HZ", "for samples that state none", read_positive, &each.rate_hz, NULL},
    {"sample-format", "", "of raw samples, by these or ALSA's names; default: the header's",
     read_sample_format, &each.raw, tyto_sample_format_names},
    {"input-channels", "N", "of raw samples", read_count, &each.channels, NULL},
    {"conjugate", NULL, "stored matrices have the other sign of the phase", read_switch,
     &each.conjugate, NULL},
    {0},
};

const tyto_input *describe_inputs(const char *command, int count, char **paths) {
    static tyto_input *inputs;
    inputs = calloc(count, sizeof *inputs);
    if (!inputs) {
        fputs("tyto: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    for (int i = 0; i < count; i++) {
        inputs[i] = each;
        inputs[i].path = paths[i];
        session.live |= strcmp(paths[i], "-") == 0;
    }
    if (session.live && (count > 1 || isatty(STDIN_FILENO))) {
        usage_error(command, "- must be the only input, and needs audio on standard input");
    }
    if (session.live && (!session.format_given || session.format == TYTO_FORMAT_JSON)) {
        session.format = FORMAT_LINES;
    }
    return inputs;
}
