/* The options of the trainings. */
#include "nn/learner.h"
#include "options/rows.h"

#include <string.h>

#define PREFIX ""
#define OPTIONS tyto_train_options
const tyto_option tyto_train_table[] = {
    {"output", "DIR", "write the model, the checkpoint and the log there", OUTPUT(folder)},
    {"preset", "NAME", "the design and its recipe", TEXT(preset)},
    {"set", "NAME=VALUE,...", "change the design's sizes and switches", TEXT(settings)},
    {"from", "MODEL", "start from a file's weights, or a built-in model's such as shipped",
     INPUT(from)},
    {"resume", NULL, "go on with the run in DIR", SWITCH(resume)},
    {"steps", "N", "the length of the run", INTEGER(steps), BETWEEN(1, 2e9, NULL)},
    {"minutes", "M", "its length in time; with --steps or --resume, when to pause", NUMBER(minutes),
     BETWEEN(1e-3, 1e7, "minutes")},
    {"batch", "N", "the cases of a step", INTEGER(batch), BETWEEN(1, MAX_BATCH, NULL)},
    {"learning-rate", "RATE", "the learning rate at its peak", NUMBER(learning_rate),
     BETWEEN(1e-9, 1, NULL)},
    {"validation-cases", "N", "the cases of a validation", INTEGER(validation_cases),
     BETWEEN(1, 1e6, NULL)},
    {"seed", "N", "the seed of the random numbers; default: 0", SEED(seed)},
    {"single-precision", NULL, "use no bfloat16, even if the processor has it",
     SWITCH(single_precision)},
    {END},
};
#undef OPTIONS

/* One number is both ends. */
static bool read_frequencies(tyto_context *context, const tyto_option *option, const char *text,
                             void *structure) {
    (void)context;
    tyto_map_training *training = structure;
    int count = read_numbers(text, option->least, option->most, training->frequencies);
    if (count == 1) {
        training->frequencies[1] = training->frequencies[0];
    }
    training->helmholtz = strcmp(option->name, "he") == 0;
    return count > 0;
}

#define OPTIONS tyto_map_training
const tyto_option tyto_map_training_table[] = {
    {GROUP(array, tyto_array_table),
     .without = "baffle,channels,trust-channels,exclude,speed-of-sound"},
    {"distance", "M", "z of the source plane; default: one aperture", NUMBER(distance_m), METRES},
    {"region", "XMIN,XMAX,YMIN,YMAX", "where sources may be, in m", POINTER(region, 4, 4)},
    {"he", "HE[,HE]", "one Helmholtz number or a range; default: 1 to 16, or to aliasing",
     NUMBERS(frequencies, 1, 2), .read = read_frequencies},
    {"freq", "HZ[,HZ]", "the same in hertz", NUMBERS(frequencies, 1, 2), .read = read_frequencies,
     .excludes = "he"},
    {"speed-of-sound", "M/S", "the speed of sound, for --freq; default: 343",
     NUMBER(speed_of_sound), SPEED_OF_SOUND},
    {END},
};
#undef OPTIONS

/* A folder goes into `first` if that is empty, and otherwise onto the list. */
static bool add_folder(tyto_context *context, const char *text, const char **first,
                       const char *const **list, int *count) {
    const char *folder = arena_format(&context->settings, "%s", text);
    if (!*first) {
        *first = folder;
    } else {
        *list = appended(context, *list, count, &folder, sizeof folder);
    }
    return !context->settings.failed;
}

static bool read_data(tyto_context *context, const tyto_option *option, const char *text,
                      void *structure) {
    (void)option;
    tyto_scene_training *t = structure;
    return add_folder(context, text, &t->data, &t->more_data, &t->more_data_count);
}

static bool read_validation_data(tyto_context *context, const tyto_option *option, const char *text,
                                 void *structure) {
    const char *folder = arena_format(&context->settings, "%s", text);
    return folder && append_item(context, option, structure, &folder);
}

static bool read_labels(tyto_context *context, const tyto_option *option, const char *text,
                        void *structure) {
    (void)option;
    tyto_scene_training *t = structure;
    return add_folder(context, text, &t->labels, &t->more_labels, &t->more_labels_count);
}

#define OPTIONS tyto_scene_training
const tyto_option tyto_scene_training_table[] = {
    {"sounds", "DIR", "simulate scenes from a folder of clips per class", INPUT(sounds)},
    {"validation-sounds", "DIR", "other clips of the same classes", INPUT(validation_sounds)},
    {"rooms", "DIR", "measured responses to play the sounds through", INPUT(rooms)},
    {"scenes", "N", "simulate only this many, again and again", INTEGER(scenes),
     BETWEEN(1, 2e9, NULL)},
    {"data", "DIR", "or learn from recordings or a data set", INPUT(data), .repeats = true,
     .read = read_data},
    {"validation-data", "DIR", "other recordings, which choose the best weights",
     ITEMS(validation_data, validation_data_count, 0, 0), .read = read_validation_data},
    {"labels", "DIR", "their DCASE files, if elsewhere: one for all, or one for each",
     INPUT(labels), .repeats = true, .read = read_labels},
    {GROUP(array, tyto_array_table), .without = "speed-of-sound"},
    {END},
};
