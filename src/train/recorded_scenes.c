#include "train/recorded_scenes.h"

#include "array/channels.h"
#include "input/array_setup.h"
#include "input/excerpt.h"
#include "input/wiring.h"
#include "io/dcase.h"
#include "io/folder.h"
#include "io/table.h"

#include <string.h>
#include <unistd.h>

enum { VALIDATION_STRIDE = 10 };

struct recorded_scene {
    const char *path, *name;
    int frames;
    bool has_images;
    int channel[MAX_RECEIVER_CHANNELS];
    struct event_list labels;
};

struct recorded_set {
    const char *images;
    int channels, count;
    struct recorded_scene *scene;
    const struct manifold *manifold;
    struct sampler_failure *failure;
};

/* Sources are told apart by class and number. Those beyond `most` count as background. */
static void label_excerpt(const struct event_list *labels, int first, int most,
                          struct labelled_scene *scene, int *number) {
    for (const struct event *event = labels->event; event < labels->event + labels->count;
         event++) {
        int frame = event->frame - first, s = 0;
        if (frame < 0 || frame >= scene->frames) {
            continue;
        }
        while (s < scene->sources &&
               (number[s] != event->source || scene->class_index[s] != event->class_index ||
                is_active(scene->direction[s * scene->frames + frame]))) {
            s++;
        }
        if (s < most) {
            scene->sources = max_int(scene->sources, s + 1);
            number[s] = event->source;
            scene->class_index[s] = event->class_index;
            scene->direction[s * scene->frames + frame] = event->direction;
        }
    }
}

static tyto_status read_audio(tyto_context *context, struct arena *arena,
                              const struct recorded_set *set, const struct recorded_scene *own,
                              int first, const int *number, const struct labelled_scene *scene) {
    struct measurement file;
    struct excerpt excerpt = {.first = (int64_t)first * FRAME_SAMPLES,
                              .samples = scene->frames * FRAME_SAMPLES,
                              .channels = set->channels,
                              .channel = own->channel,
                              .value = scene->mixture};
    TRY(open_recording(context, arena, &(tyto_input){.path = own->path}, &file));
    TRY(read_excerpt(context, &file, &excerpt));
    int channels = file.channels;
    excerpt.channels = scene->image_channels;
    for (int s = 0; s < scene->sources && scene->image_channels > 0; s++) {
        const char *path = arena_format(arena, "%s/" IMAGE_NAME, set->images, own->name, number[s]);
        TRY(path ? open_recording(context, arena, &(tyto_input){.path = path}, &file)
                 : NO_MEMORY(context));
        if (file.channels != channels) {
            return BAD_INPUT(context, "%s has %d channels, but its mixture has %d", path,
                             file.channels, channels);
        }
        excerpt.value = scene->images + (size_t)s * excerpt.channels * excerpt.samples;
        TRY(read_excerpt(context, &file, &excerpt));
    }
    return TYTO_OK;
}

/* Every tenth recording is kept for validation, if there are ten. */
static const struct recorded_scene *pick(const struct recorded_set *set,
                                         const struct scene_order *order) {
    for (;;) {
        int index = random_below(order->random, set->count);
        if (set->count < VALIDATION_STRIDE ||
            (index % VALIDATION_STRIDE == VALIDATION_STRIDE - 1) == order->validation) {
            return &set->scene[index];
        }
    }
}

static const struct manifold *draw(const void *source, struct tape *tape,
                                   const struct scene_order *order, struct labelled_scene *scene) {
    const struct recorded_set *set = source;
    const struct recorded_scene *own = pick(set, order);
    int frames = min_int(order->frames, max_int(own->frames, LEAST_FRAMES)),
        number[MAX_SLOTS] = {0};
    int first = random_below(order->random, max_int(own->frames - frames, 0) + 1);
    size_t samples = (size_t)frames * FRAME_SAMPLES,
           directions = sizeof(tyto_point) * MAX_SLOTS * frames;
    *scene = (struct labelled_scene){.channels = set->channels,
                                     .frames = frames,
                                     .image_channels = own->has_images ? order->images : 0};
    scene->direction = memset(tape_alloc(tape, directions), 0, directions);
    label_excerpt(&own->labels, first, order->most_sources, scene, number);
    scene->mixture = TAPE_NEW(tape, float, set->channels *samples);
    scene->images = TAPE_NEW(tape, float, samples * scene->sources * scene->image_channels);
    tyto_context *quiet = memset(TAPE_NEW(tape, tyto_context, 1), 0, sizeof *quiet);
    struct arena arena = {0};
    tyto_status status = read_audio(quiet, &arena, set, own, first, number, scene);
    arena_release(&arena);
    if (status != TYTO_OK) {
#pragma omp critical(tyto_sampler_failure)
        {
            set->failure->status = status;
            memcpy(set->failure->message, quiet->error, MESSAGE_SIZE);
        }
        tape_abandon(tape);
    }
    return set->manifold;
}

static tyto_status measure(tyto_context *context, struct arena *scratch,
                           const tyto_array_options *array, const struct geometry *geometry,
                           struct recorded_scene *scene) {
    struct measurement file;
    struct wiring wiring;
    TRY(open_recording(context, scratch, &(tyto_input){.path = scene->path}, &file));
    TRY(wire_channels(context, scene->path, file.channels, geometry, array, &wiring));
    TRY(check_channel_order(context, &file, array, &wiring));
    if (file.order == ORDER_FUMA) {
        return BAD_INPUT(context, "%s is in FuMa, but training needs ACN with SN3D", scene->path);
    }
    if (wiring.count != geometry->count) {
        return BAD_ARGUMENT(context, "training uses every microphone of the array");
    }
    memcpy(scene->channel, wiring.channel, wiring.count * sizeof(int));
    scene->frames =
        (int)fmin((double)file.recording.frames / file.recording.rate * FRAME_RATE, MAX_FRAME);
    return TYTO_OK;
}

static tyto_status read_labels(tyto_context *context, struct arena *arena,
                               const struct named_paths *files, int classes,
                               struct recorded_scene *scene) {
    const char *path = find_named(files, scene->name);
    if (!path) {
        return BAD_INPUT(context, "%s has no labels: there is no %s.csv", scene->path, scene->name);
    }
    TRY(read_events(context, arena, path, &scene->labels));
    return check_classes(context, path, &scene->labels, classes);
}

tyto_status recorded_sampler(tyto_context *context, struct arena *arena,
                             const tyto_scene_training *training, const struct scene_model *model,
                             const struct receiver *receiver, struct sampler_failure *failure,
                             struct scene_sampler *sampler) {
    const char *mixtures = subfolder_or_whole(arena, training->data, MIXTURE_FOLDER);
    struct named_paths recordings, labels;
    struct geometry geometry;
    TRY(load_small_array(context, arena, &training->array, &geometry));
    TRY(list_by_name(context, arena, mixtures, LIST_AUDIO, SEARCH_DEPTH, &recordings));
    TRY(list_by_name(context, arena,
                     training->labels ? training->labels
                                      : subfolder_or_whole(arena, training->data, LABEL_FOLDER),
                     LIST_LABELS, SEARCH_DEPTH, &labels));
    if (recordings.count == 0) {
        return BAD_INPUT(context, "%s holds no recordings", mixtures);
    }
    struct recorded_set set = {
        .images = arena_format(arena, "%s/" IMAGE_FOLDER, training->data),
        .channels = receiver->count,
        .count = recordings.count,
        .scene = NEW(arena, struct recorded_scene, recordings.count),
        .manifold = model->design.steered ? manifold_create(arena, &model->sphere, receiver) : NULL,
        .failure = failure};
    *sampler = (struct scene_sampler){.draw = draw, .source = COPY(arena, &set, 1)};
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    for (int i = 0; i < set.count; i++) {
        struct recorded_scene *scene = &set.scene[i];
        *scene = (struct recorded_scene){.path = recordings.entry[i].path,
                                         .name = recordings.entry[i].name,
                                         .has_images = is_folder(set.images)};
        struct arena scratch = {0};
        tyto_status status = measure(context, &scratch, &training->array, &geometry, scene);
        arena_release(&scratch);
        TRY(status);
        TRY(read_labels(context, arena, &labels, model->design.classes, scene));
    }
    return TYTO_OK;
}
