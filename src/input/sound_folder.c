#include "input/sound_folder.h"

#include "input/excerpt.h"
#include "io/folder.h"
#include "io/json.h"

#include <stdlib.h>
#include <string.h>

#define NOISE_NAME "noise"
#define LONGEST_CLIP_S 600.0
enum { LEAST_CLIP = 16 };

struct class_names dcase_classes(void) {
    static const char *names[] = {"female_speech", "male_speech", "clapping",  "telephone",
                                  "laughter",      "domestic",    "footsteps", "door",
                                  "music",         "instrument",  "water_tap", "bell",
                                  "knock"};
    return (struct class_names){COUNT_OF(names), names};
}

static int find_class(struct class_names names, const char *name) {
    for (int i = 0; i < names.count; i++) {
        if (names.name[i] && strcmp(names.name[i], name) == 0) {
            return i;
        }
    }
    return -1;
}

static tyto_status list_classes(tyto_context *context, struct arena *arena, const char *folder,
                                struct path_list *paths, struct class_names *found) {
    TRY(list_folder(context, arena, folder, LIST_FOLDERS, 0, paths));
    *found = (struct class_names){paths->count, NEW(arena, const char *, paths->count)};
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    for (int i = 0; i < paths->count; i++) {
        const char *stem = path_stem(arena, paths->path[i]);
        found->name[i] = stem ? valid_utf8(arena, stem) : NULL;
        if (!found->name[i]) {
            return NO_MEMORY(context);
        }
    }
    int classes = found->count - (find_class(*found, NOISE_NAME) >= 0);
    return classes >= 1 && classes <= MAX_CLASSES
               ? TYTO_OK
               : BAD_INPUT(
                     context,
                     "%s has %d class folders; it needs 1 to %d, each with that class's clips",
                     folder, classes, MAX_CLASSES);
}

tyto_status name_classes(tyto_context *context, struct arena *arena, const char *folder,
                         struct class_names *names) {
    struct path_list paths;
    struct class_names found, dcase = dcase_classes();
    TRY(list_classes(context, arena, folder, &paths, &found));
    *names = (struct class_names){0, NEW(arena, const char *, found.count)};
    if (!names->name) {
        return NO_MEMORY(context);
    }
    for (int i = 0; i < dcase.count; i++) {
        if (find_class(found, dcase.name[i]) >= 0) {
            names->name[names->count++] = dcase.name[i];
        }
    }
    int known = names->count;
    for (int i = 0; i < found.count; i++) {
        if (find_class(dcase, found.name[i]) < 0 && strcmp(found.name[i], NOISE_NAME) != 0) {
            names->name[names->count++] = found.name[i];
        }
    }
    if (names->count <= known) {
        *names = dcase;
    }
    return TYTO_OK;
}

tyto_status load_clip(tyto_context *context, struct arena *arena, struct arena *scratch,
                      const char *path, struct clip *clip) {
    struct measurement file;
    TRY(open_recording(context, scratch, &(tyto_input){.path = path}, &file));
    double seconds = (double)file.recording.frames / file.recording.rate;
    if (seconds > LONGEST_CLIP_S) {
        context_warn(context, "%s is long; its first %g s are used", path, LONGEST_CLIP_S);
    }
    struct excerpt whole = {.samples = (int)(fmin(seconds, LONGEST_CLIP_S) * SCENE_RATE),
                            .channels = file.channels};
    whole.value = NEW(scratch, float, (size_t)whole.samples *whole.channels);
    int16_t *sample = NEW(arena, int16_t, whole.samples);
    if (!whole.value || !sample) {
        return NO_MEMORY(context);
    }
    TRY(read_excerpt(context, &file, &whole));
    size_t loudest = 0;
    for (size_t i = 0; i < (size_t)whole.samples * whole.channels; i++) {
        if (fabsf(whole.value[i]) > fabsf(whole.value[loudest])) {
            loudest = i;
        }
    }
    if (whole.samples >= LEAST_CLIP && whole.value[loudest] != 0) {
        const float *channel = whole.value + loudest - loudest % whole.samples;
        double gain = INT16_MAX / (double)fabsf(whole.value[loudest]);
        for (int i = 0; i < whole.samples; i++) {
            sample[i] = (int16_t)lrint(gain * channel[i]);
        }
        *clip = (struct clip){.length = whole.samples, .sample = sample};
    }
    return TYTO_OK;
}

/* As in talker7_01.wav and talker7_02.wav. */
static bool have_one_origin(const char *a, const char *b) {
    const char *end = strrchr(file_name(a), '_');
    return end && strncmp(a, b, end - a + 1) == 0 && strrchr(b, '_') == b + (end - a);
}

static tyto_status list_clips(tyto_context *context, struct arena *arena, const char *folder,
                              struct sound_class *class) {
    struct path_list files;
    TRY(list_folder(context, arena, folder, LIST_AUDIO, CLIP_DEPTH, &files));
    class->clip = NEW(arena, struct clip, files.count);
    if (!class->clip) {
        return NO_MEMORY(context);
    }
    for (int i = 0, origin = 0; i < files.count; i++) {
        origin += i > 0 && !have_one_origin(files.path[i - 1], files.path[i]);
        class->clip[class->clips++] = (struct clip){.origin = origin, .path = files.path[i]};
    }
    return TYTO_OK;
}

static tyto_status read_listed(tyto_context *context, struct arena *arena, struct clip *clip) {
    struct arena scratch = {0};
    struct clip read = {0};
    tyto_status status = load_clip(context, arena, &scratch, clip->path, &read);
    arena_release(&scratch);
    clip->length = read.length;
    clip->sample = read.sample;
    return status;
}

static tyto_status read_class(tyto_context *context, struct arena *arena,
                              struct sound_class *class) {
    int listed = class->clips;
    class->clips = 0;
    for (int i = 0; i < listed; i++) {
        struct clip clip = class->clip[i];
        TRY(read_listed(context, arena, &clip));
        if (clip.length > 0) {
            class->clip[class->clips++] = clip;
        } else {
            context_warn(context, "%s is silent, and is left out", clip.path);
        }
    }
    return TYTO_OK;
}

/* The draw goes on with a stand-in, and its scene is thrown away. */
static void read_on_demand(void *user, struct clip *clip) {
    static const int16_t stand_in[LEAST_CLIP] = {[LEAST_CLIP / 2] = INT16_MAX};
    struct lazy_reader *lazy = user;
    if (read_listed(lazy->context, lazy->arena, clip) != TYTO_OK || clip->length == 0) {
        lazy->has_failed = true;
        clip->length = LEAST_CLIP;
        clip->sample = stand_in;
    }
}

static int by_index(const void *a, const void *b) {
    return ((const struct sound_class *)a)->index - ((const struct sound_class *)b)->index;
}

tyto_status load_sounds(tyto_context *context, struct arena *arena, const char *folder,
                        struct class_names names, struct lazy_reader *lazy,
                        struct sound_bank *bank) {
    struct path_list paths;
    struct class_names found;
    TRY(list_classes(context, arena, folder, &paths, &found));
    *bank = (struct sound_bank){.class = NEW(arena, struct sound_class, found.count)};
    if (!bank->class) {
        return NO_MEMORY(context);
    }
    if (lazy) {
        *lazy = (struct lazy_reader){
            .reader = {read_on_demand, lazy}, .context = context, .arena = arena};
    }
    for (int i = 0; i < found.count; i++) {
        TRY(context_progress(context, "reading sounds", (double)i / found.count));
        bool is_noise = strcmp(found.name[i], NOISE_NAME) == 0;
        struct sound_class *class = is_noise ? &bank->noise : &bank->class[bank->classes++];
        class->index = find_class(names, found.name[i]);
        class->is_speech = is_speech(found.name[i]);
        if (!is_noise && class->index < 0) {
            return BAD_INPUT(context, "%s is not one of the classes being trained", paths.path[i]);
        }
        TRY(list_clips(context, arena, paths.path[i], class));
        if (lazy) {
            class->reader = &lazy->reader;
            lazy->clips += class->clips;
        } else {
            TRY(read_class(context, arena, class));
        }
        if (!is_noise && class->clips == 0) {
            return BAD_INPUT(context, "%s holds no audio file with any sound", paths.path[i]);
        }
    }
    qsort(bank->class, bank->classes, sizeof *bank->class, by_index);
    return TYTO_OK;
}
