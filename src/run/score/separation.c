#include "run/score/separation.h"

#include "dsp/assignment.h"
#include "input/excerpt.h"
#include "io/folder.h"
#include "scene/metrics.h"

#include <string.h>

enum { BLOCK_FRAMES = 4096, LONGEST_SIGNAL = 1 << 28 };

struct comparison {
    tyto_context *context;
    struct arena *arena;
    double rate;
    int length, sources;
    float *source[MAX_ASSIGNMENT];
    struct signal_match (*match)[MAX_ASSIGNMENT]; /* [estimates][sources] */
};

/* Adds one channel, from `first` on, to a signal of the mixture's length. A NULL one is made. */
static tyto_status add_signal(struct comparison *c, struct arena *arena, const char *path,
                              int channel, int64_t first, float **signal) {
    struct measurement file;
    TRY(open_recording(c->context, arena, &(tyto_input){.path = path}, &file));
    if (c->rate == 0) {
        c->rate = file.recording.rate;
        c->length = (int)fmin((double)file.recording.frames, LONGEST_SIGNAL);
    }
    if (file.recording.rate != c->rate || channel >= file.channels ||
        first + file.recording.frames > c->length) {
        return BAD_INPUT(c->context,
                         "%s does not fit its mixture in sample rate, channels or length", path);
    }
    float *block = NEW(arena, float, (size_t)BLOCK_FRAMES *file.channels);
    if (!*signal) {
        *signal = NEW(arena, float, c->length);
    }
    if (arena->failed) {
        return NO_MEMORY(c->context);
    }
    for (int64_t at = 0; at < file.recording.frames; at += BLOCK_FRAMES) {
        int got = 0;
        TRY(read_samples(c->context, &file, NULL, at,
                         (int)fmin(BLOCK_FRAMES, (double)(file.recording.frames - at)), block,
                         &got));
        for (size_t i = 0; i < (size_t)got; i++) {
            (*signal)[first + at + i] += block[i * file.channels + channel];
        }
    }
    return TYTO_OK;
}

static void compare(const struct comparison *c, const float *estimate, int index) {
    for (int s = 0; s < c->sources; s++) {
        struct signal_match *match = &c->match[index][s];
        for (int i = 0; i < c->length; i++) {
            match->source += square(c->source[s][i]);
            match->estimate += square(estimate[i]);
            match->shared += (double)c->source[s][i] * estimate[i];
        }
    }
}

static tyto_status compare_object(struct comparison *c, const char *folder, json_t *entry,
                                  int index) {
    const char *name = NULL;
    json_int_t first = 0;
    if (json_unpack(entry, "{s:s, s:I}", "file", &name, "start_sample", &first) != 0 ||
        strchr(name, '/') || first < 0 || first > c->length) {
        return BAD_INPUT(c->context,
                         "%s/objects.json: an object has no usable file and start_sample", folder);
    }
    struct arena arena = {0};
    float *estimate = NULL;
    const char *path = arena_format(&arena, "%s/%s", folder, name);
    tyto_status status =
        path ? add_signal(c, &arena, path, 0, first, &estimate) : NO_MEMORY(c->context);
    if (status == TYTO_OK) {
        compare(c, estimate, index);
    }
    arena_release(&arena);
    return status;
}

/* A source's image is the sum of its parts, whose files have one name. */
static tyto_status read_image(struct comparison *c, const struct set_scene *scene, const char *name,
                              int channel, float **image) {
    for (int part = 0; part < IMAGE_PARTS && scene->images[part]; part++) {
        const char *path =
            arena_format(c->arena, "%s/%s/%s", scene->images[part], scene->stem, name);
        if (!path) {
            return NO_MEMORY(c->context);
        }
        TRY(add_signal(c, c->arena, path, channel, 0, image));
    }
    return TYTO_OK;
}

/* Lists the part that has most files, so that a file that another part lacks is missed. */
static tyto_status list_sources(tyto_context *context, struct arena *arena,
                                const struct set_scene *scene, struct path_list *sources) {
    *sources = (struct path_list){0};
    for (int part = 0; part < IMAGE_PARTS && scene->images[part]; part++) {
        const char *folder = arena_format(arena, "%s/%s", scene->images[part], scene->stem);
        struct path_list files = {0};
        if (!folder) {
            return NO_MEMORY(context);
        }
        if (is_folder(folder)) {
            TRY(list_folder(context, arena, folder, LIST_AUDIO, 0, &files));
        }
        if (files.count > sources->count) {
            *sources = files;
        }
    }
    return TYTO_OK;
}

static void add_best_pairs(const struct comparison *c, int objects,
                           struct separation_tally *tally) {
    int size = max_int(objects, c->sources), chosen[MAX_ASSIGNMENT];
    double cost[MAX_ASSIGNMENT * MAX_ASSIGNMENT] = {0};
    for (int i = 0; i < c->sources * size; i++) {
        cost[i] = -si_sdr_db(c->match[min_int(i % size, objects)][i / size]);
    }
    solve_assignment(size, cost, chosen);
    for (int s = 0; s < c->sources; s++) {
        struct signal_match own = c->match[min_int(chosen[s], objects)][s],
                            mixed = c->match[objects][s];
        tally->si_sdri += si_sdr_db(own) - si_sdr_db(mixed);
        tally->sdri += sdr_db(own) - sdr_db(mixed);
    }
    tally->sources += c->sources;
}

tyto_status tally_separation(tyto_context *context, struct arena *arena,
                             const struct set_scene *scene, bool has_events, const char *objects,
                             const json_t *list, struct separation_tally *tally) {
    struct path_list sources;
    const char *mixture = scene->mixture;
    TRY(list_sources(context, arena, scene, &sources));
    if (sources.count == 0 && !has_events) {
        return TYTO_OK;
    }
    if (sources.count == 0 || !mixture) {
        context_warn(context, "%s has no %s, so its separation is not scored", scene->labels,
                     mixture ? "images" : "mixture");
        return TYTO_OK;
    }
    json_t *entries = json_object_get(list, "objects"), *entry = NULL;
    if (json_array_size(entries) > MAX_ASSIGNMENT || sources.count > MAX_ASSIGNMENT) {
        return BAD_INPUT(context, "%s has more than %d sources or objects", mixture,
                         MAX_ASSIGNMENT);
    }
    struct comparison c = {.context = context, .arena = arena, .sources = sources.count};
    c.match = arena_alloc(arena, MAX_ASSIGNMENT + 1, sizeof *c.match);
    int channel = (int)clamp(
        json_number_value(json_array_get(json_object_get(list, "channels"), 0)), 0, MAX_CHANNELS);
    float *mixed = NULL;
    if (c.match) {
        TRY(add_signal(&c, arena, mixture, channel, 0, &mixed));
    } else {
        return NO_MEMORY(context);
    }
    for (int s = 0; s < c.sources; s++) {
        TRY(read_image(&c, scene, file_name(sources.path[s]), channel, &c.source[s]));
    }
    size_t index = 0;
    json_array_foreach(entries, index, entry) {
        if (json_is_null(json_object_get(entry, "file"))) {
            return TYTO_OK; /* the run gave no audio */
        }
        TRY(compare_object(&c, objects, entry, (int)index));
    }
    compare(&c, mixed, (int)json_array_size(entries));
    add_best_pairs(&c, (int)json_array_size(entries), tally);
    return TYTO_OK;
}
