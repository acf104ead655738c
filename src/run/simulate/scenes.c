#include "base/parallel.h"
#include "input/array_setup.h"
#include "input/bounds.h"
#include "input/scene_set.h"
#include "io/audio_writer.h"
#include "io/dcase.h"
#include "io/folder.h"
#include "io/json.h"
#include "output/folder/digest.h"
#include "output/folder/output.h"
#include "run/simulate/simulate.h"
#include "scene/simulate/field.h"
#include "tyto/simulate.h"

#include <string.h>

/* Unless told otherwise, a scene lasts this many seconds, as the paper's do. */
#define USUAL_SECONDS 4.0
/* With more clips than this for each scene, it pays to read only those that are drawn, though that
 * takes one thread. */
#define LAZY_CLIPS_PER_SCENE 50
enum { USUAL_SCENES = 10, MOST_AT_ONCE = 64, WRITE_FLOATS = 1 << 14 };

struct drawn_scene {
    struct tape tape;
    const struct scene_plan *plan;
    struct random random;
    struct labelled_scene scene;
    bool done;
};

struct scene_writer {
    tyto_context *context;
    struct arena arena;
    const char *folder;
    struct output output; /* of the list of classes */
    struct sound_bank sounds;
    struct lazy_reader lazy;
    struct scene_renderer renderer;
    struct scene_plan plan;
    struct drawn_scene drawn[MOST_AT_ONCE];
};

static void draw_pass(struct tape *tape, void *data) {
    struct drawn_scene *drawn = data;
    (drawn->plan->ranges.in_field ? draw_field_scene : draw_scene)(tape, drawn->plan,
                                                                   &drawn->random, &drawn->scene);
}

static void draw_one(void *data, int index, int worker) {
    (void)worker;
    struct drawn_scene *drawn = (struct drawn_scene *)data + index;
    drawn->done = tape_run(&drawn->tape, draw_pass, drawn);
}

static tyto_status write_audio(struct output *output, const char *name,
                               const struct labelled_scene *scene, const float *planes) {
    const char *temporary = NULL;
    struct audio_writer *writer = NULL;
    size_t samples = (size_t)scene->frames * FRAME_SAMPLES, channels = scene->channels;
    TRY(output_stage(output, name, &temporary));
    TRY(audio_create(output->context, output->arena, name, temporary, scene->channels, SCENE_RATE,
                     &writer));
    int most = WRITE_FLOATS / scene->channels;
    for (size_t first = 0; first < samples; first += most) {
        float block[WRITE_FLOATS];
        int count = min_int(most, (int)(samples - first));
        for (size_t channel = 0; channel < channels; channel++) {
            for (int i = 0; i < count; i++) {
                block[i * channels + channel] = planes[channel * samples + first + i];
            }
        }
        TRY(audio_write(writer, block, count));
    }
    return audio_finish(writer);
}

/* Each scene is a set of its own, so that those that are whole outlast an interruption. */
static tyto_status open_scene(const struct scene_writer *w, struct arena *arena, int index,
                              struct output **output) {
    struct output set = {.context = w->context,
                         .arena = arena,
                         .folder = w->folder,
                         .kind = "simulation",
                         .name = arena_format(arena, "%04d", index)};
    *output = COPY(arena, &set, 1);
    return arena->failed ? NO_MEMORY(w->context) : output_open(*output);
}

static tyto_status write_scene(const struct scene_writer *w, struct arena *arena, int index,
                               const struct labelled_scene *scene) {
    struct output *output = NULL;
    TRY(open_scene(w, arena, index, &output));
    const char *name = output->name;
    TRY(write_audio(output, arena_format(arena, MIXTURE_FOLDER "/%s.wav", name), scene,
                    scene->mixture));
    for (int s = 0; s < scene->sources; s++) {
        TRY(write_audio(output, arena_format(arena, IMAGE_FOLDER "/" IMAGE_NAME, name, s), scene,
                        scene->images +
                            (size_t)s * scene->channels * scene->frames * FRAME_SAMPLES));
    }
    struct text labels = {0};
    for (int i = 0; i < scene->frames * scene->sources; i++) {
        int frame = i / scene->sources, s = i % scene->sources;
        struct event event = {.frame = frame,
                              .class_index = scene->class_index[s],
                              .source = s,
                              .direction = scene->direction[s * scene->frames + frame]};
        if (is_active(event.direction)) {
            print_event(&labels, &event, false);
        }
    }
    TRY(output_write_text(output, arena_format(arena, LABEL_FOLDER "/%s.csv", name), &labels));
    return output_commit(output, NULL, NULL);
}

static void set_range(double range[2], const double *given) {
    if (given) {
        memcpy(range, given, 2 * sizeof *range);
    }
}

static tyto_status plan_scenes(struct scene_writer *w, const tyto_scene_simulation *s) {
    struct scene_ranges ranges = s->wide ? field_ranges() : paper_ranges();
    set_range(ranges.reverberation, s->reverberation_s);
    set_range(ranges.snr_db, s->snr_db);
    double sources[2] = {ranges.sources[0], ranges.sources[1]};
    set_range(sources, s->sources);
    if (s->still) {
        ranges.moving = 0;
    }
    TRY(CHECK_BOUNDS(w->context, {"the most {@sources}", sources[1], sources[0], MAX_SLOTS, false},
                     {"the longest {@reverberation_s}", ranges.reverberation[1],
                      ranges.reverberation[0], 3, false},
                     {"the highest {@snr_db}", ranges.snr_db[1], ranges.snr_db[0], 200, false}));
    ranges.sources[0] = (int)sources[0];
    ranges.sources[1] = (int)sources[1];
    tyto_array_options array = s->array;
    if (!array_is_given(&array)) {
        array.name = "tetra";
    }
    struct receiver receiver;
    TRY(load_receiver(w->context, &w->arena, &array, &receiver));
    w->renderer = scene_renderer_create(&w->arena);
    w->plan = (struct scene_plan){
        .renderer = &w->renderer,
        .listener = listener_create(&w->arena, &receiver),
        .sounds = &w->sounds,
        .ranges = ranges,
        .frames = (int)lround((s->seconds > 0 ? s->seconds : USUAL_SECONDS) * FRAME_RATE),
        .image_channels = receiver.count};
    return w->arena.failed ? NO_MEMORY(w->context) : TYTO_OK;
}

static uint64_t digest_request(const struct scene_writer *w, const tyto_scene_simulation *s) {
    const struct scene_ranges *r = &w->plan.ranges;
    const double values[] = {r->sources[0],
                             r->sources[1],
                             r->reverberation[0],
                             r->reverberation[1],
                             r->snr_db[0],
                             r->snr_db[1],
                             s->still,
                             s->wide,
                             w->plan.frames,
                             s->scenes,
                             s->array.unit,
                             s->array.aperture_m,
                             s->array.yaw_deg,
                             s->array.flip,
                             s->array.baffle};
    uint64_t digest = digest_bytes(s->seed, values, sizeof values);
    digest = digest_bytes(digest, s->array.positions,
                          s->array.positions ? s->array.position_count * sizeof(tyto_point) : 0);
    /* Each class has a folder, with its clips below. */
    return digest_audio_folder(w->context, digest_text(digest, s->array.name), s->sounds,
                               1 + CLIP_DEPTH);
}

static tyto_status count_files(struct scene_writer *w, const char *part, enum listed kind,
                               int *count) {
    const char *path = arena_format(&w->arena, "%s/%s", w->folder, part);
    struct path_list files = {0};
    if (path && is_folder(path)) {
        TRY(list_folder(w->context, &w->arena, path, kind, SEARCH_DEPTH, &files));
    }
    *count += files.count;
    return TYTO_OK;
}

static tyto_status claim_scene(const struct scene_writer *w, struct arena *arena, int index) {
    struct output *output = NULL;
    TRY(open_scene(w, arena, index, &output));
    const char *names[2 + MAX_SLOTS] = {arena_format(arena, MIXTURE_FOLDER "/%s.wav", output->name),
                                        arena_format(arena, LABEL_FOLDER "/%s.csv", output->name)};
    for (int s = 0; s < w->plan.ranges.sources[1]; s++) {
        names[2 + s] = arena_format(arena, IMAGE_FOLDER "/" IMAGE_NAME, output->name, s);
    }
    return arena->failed ? NO_MEMORY(w->context)
                         : output_claim_all(output, names, 2 + w->plan.ranges.sources[1]);
}

static tyto_status remove_scene(const struct scene_writer *w, struct arena *arena, int index) {
    struct output *output = NULL;
    TRY(open_scene(w, arena, index, &output));
    return output_commit(output, NULL, NULL);
}

static tyto_status for_each_scene(const struct scene_writer *w, int count,
                                  tyto_status (*act)(const struct scene_writer *, struct arena *,
                                                     int)) {
    for (int i = 0; i < count; i++) {
        struct arena arena = {0};
        tyto_status status = act(w, &arena, i);
        arena_release(&arena);
        TRY(status);
    }
    return TYTO_OK;
}

/* A data set is replaced only by itself, unless overwriting is asked for. */
static tyto_status prepare_folder(struct scene_writer *w, struct output *output, uint64_t request,
                                  int scenes, struct class_names names) {
    json_int_t earlier_request = 0;
    int earlier_scenes = 0, files = 0;
    TRY(output_open(output));
    TRY(count_files(w, MIXTURE_FOLDER, LIST_AUDIO, &files));
    TRY(count_files(w, LABEL_FOLDER, LIST_LABELS, &files));
    json_unpack(output->earlier.note, "{sI si}", "request", &earlier_request, "scenes",
                &earlier_scenes);
    bool same = (uint64_t)earlier_request == request;
    if (files > 0 && !same && !output->overwrite) {
        return FAIL(w->context, TYTO_CANNOT_WRITE,
                    "%s already holds scenes: choose another folder, or give {@overwrite}",
                    w->folder);
    }
    TRY(output_claim(output, CLASS_LIST));
    TRY(for_each_scene(w, scenes, claim_scene));
    TRY(for_each_scene(w, same ? 0 : earlier_scenes, remove_scene));
    struct text list = {0};
    for (int i = 0; i < names.count; i++) {
        text_print(&list, "%s\n", names.name[i]);
    }
    TRY(output_write_text(output, CLASS_LIST, &list));
    output->written.note = json_owned(
        &w->arena, json_pack("{sI si}", "request", (json_int_t)request, "scenes", scenes));
    return output_commit(output, NULL, NULL);
}

static tyto_status simulate(struct scene_writer *w, const tyto_scene_simulation *s) {
    tyto_context *context = w->context;
    if (!s->sounds || !w->folder) {
        return BAD_ARGUMENT(
            context, "give the clips with {@sounds}, and the folder for the scenes with {@folder}");
    }
    struct class_names names;
    TRY(plan_scenes(w, s));
    TRY(name_classes(context, &w->arena, s->sounds, &names));
    int scenes = s->scenes > 0 ? s->scenes : USUAL_SCENES;
    TRY(load_sounds(context, &w->arena, s->sounds, names, &w->lazy, &w->sounds));
    bool is_lazy = w->lazy.clips > LAZY_CLIPS_PER_SCENE * (double)scenes;
    if (!is_lazy) {
        TRY(load_sounds(context, &w->arena, s->sounds, names, NULL, &w->sounds));
    }
    w->output = (struct output){
        .context = context, .arena = &w->arena, .folder = w->folder, .kind = "simulation"};
    TRY(prepare_folder(w, &w->output, digest_request(w, s), scenes, names));
    for (int first = 0, count = 0; first < scenes; first += count) {
        count = min_int(is_lazy ? 1 : min_int(context->threads, MOST_AT_ONCE), scenes - first);
        TRY(context_progress(context, "simulating", (double)first / scenes));
        for (int i = 0; i < count; i++) {
            w->drawn[i].plan = &w->plan;
            w->drawn[i].random = random_create(s->seed, first + i);
        }
        parallel_for(context->threads, count, draw_one, w->drawn);
        if (is_lazy && w->lazy.has_failed) {
            TRY(load_sounds(context, &w->arena, s->sounds, names, NULL, &w->sounds));
            is_lazy = false;
            count = 0;
        }
        for (int i = 0; i < count; i++) {
            struct arena arena = {0};
            tyto_status status = w->drawn[i].done
                                     ? write_scene(w, &arena, first + i, &w->drawn[i].scene)
                                     : NO_MEMORY(context);
            arena_release(&arena);
            TRY(status);
        }
    }
    return TYTO_OK;
}

tyto_status simulate_scenes(tyto_context *context, const tyto_scene_simulation *simulation,
                            const char *folder) {
    struct scene_writer writer = {.context = context, .folder = folder};
    tyto_status status = simulate(&writer, simulation);
    for (int i = 0; i < MOST_AT_ONCE; i++) {
        arena_release(&writer.drawn[i].tape.arena);
    }
    arena_release(&writer.arena);
    return status;
}
