#include "api/arguments.h"
#include "api/array_setup.h"
#include "api/recorded_scenes.h"
#include "base/parallel.h"
#include "io/audio.h"
#include "io/dcase.h"
#include "io/file.h"
#include "io/folder.h"
#include "scene/simulate/draw.h"
#include "tyto/simulate.h"

#include <string.h>

#define USUAL_SECONDS 4.0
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
    struct sound_bank sounds;
    struct scene_renderer renderer;
    struct scene_plan plan;
    struct drawn_scene drawn[MOST_AT_ONCE];
};

static void draw_pass(struct tape *tape, void *data) {
    struct drawn_scene *drawn = data;
    draw_scene(tape, drawn->plan, &drawn->random, &drawn->scene);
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
    TRY(name ? output_stage(output, name, &temporary) : NO_MEMORY(output->context));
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

static tyto_status write_scene(const struct scene_writer *w, struct arena *arena, int index,
                               const struct labelled_scene *scene) {
    char name[16];
    format_into(name, sizeof name, "%04d", index);
    struct output output = {.context = w->context,
                            .arena = arena,
                            .folder =
                                arena_format(arena, "%s/" IMAGE_FOLDER "/%s", w->folder, name)};
    const char *label_name = arena_format(arena, LABEL_FOLDER "/%s.csv", name);
    TRY(arena->failed ? NO_MEMORY(w->context) : output_make_folder(&output));
    output.folder = w->folder;
    TRY(write_audio(&output, arena_format(arena, MIXTURE_FOLDER "/%s.wav", name), scene,
                    scene->mixture));
    for (int s = 0; s < scene->sources; s++) {
        TRY(write_audio(&output, arena_format(arena, IMAGE_FOLDER "/" IMAGE_NAME, name, s), scene,
                        scene->images +
                            (size_t)s * scene->channels * scene->frames * FRAME_SAMPLES));
    }
    struct text labels = {0};
    for (int i = 0; i < scene->frames * scene->sources; i++) {
        int frame = i / scene->sources, s = i % scene->sources;
        struct event event = {frame, scene->class_index[s], s,
                              scene->direction[s * scene->frames + frame]};
        if (is_active(event.direction)) {
            print_event(&labels, &event, false);
        }
    }
    TRY(output_write_text(&output, label_name, &labels));
    return output_commit(&output, NULL);
}

static void set_range(double range[2], const double *given) {
    if (given) {
        memcpy(range, given, 2 * sizeof *range);
    }
}

static tyto_status plan_scenes(struct scene_writer *w, const tyto_scene_simulation *s) {
    struct scene_ranges ranges = s->wide ? wide_ranges() : paper_ranges();
    set_range(ranges.reverberation, s->reverberation_s);
    set_range(ranges.snr_db, s->snr_db);
    double sources[2] = {ranges.sources[0], ranges.sources[1]};
    set_range(sources, s->sources);
    ranges.moving = s->still ? 0 : ranges.moving;
    TRY(CHECK_BOUNDS(
        w->context, {"--scenes", s->scenes, 1, 1e7, true}, {"--seconds", s->seconds, 0.5, 60, true},
        {"the fewest --sources", sources[0], 0, MAX_SLOTS, false},
        {"the most --sources", sources[1], sources[0], MAX_SLOTS, false},
        {"the shortest --reverberation", ranges.reverberation[0], 0.01, 3, false},
        {"the longest --reverberation", ranges.reverberation[1], ranges.reverberation[0], 3, false},
        {"the lowest --snr", ranges.snr_db[0], -40, 200, false},
        {"the highest --snr", ranges.snr_db[1], ranges.snr_db[0], 200, false}));
    ranges.sources[0] = (int)sources[0];
    ranges.sources[1] = (int)sources[1];
    tyto_array_options array = s->array;
    array.name = array_is_given(&array) ? array.name : "tetra";
    struct receiver receiver;
    TRY(load_receiver(w->context, &w->arena, &array, false, &receiver));
    w->renderer = scene_renderer_create(&w->arena);
    w->plan =
        (struct scene_plan){&w->renderer,
                            listener_create(&w->arena, &receiver),
                            &w->sounds,
                            ranges,
                            (int)lround((s->seconds > 0 ? s->seconds : USUAL_SECONDS) * FRAME_RATE),
                            receiver.count};
    return w->arena.failed ? NO_MEMORY(w->context) : TYTO_OK;
}

static tyto_status prepare_folder(struct scene_writer *w, struct class_names names) {
    static const char *const parts[] = {MIXTURE_FOLDER, LABEL_FOLDER};
    struct output output = {.context = w->context, .arena = &w->arena, .folder = w->folder};
    TRY(output_make_folder(&output));
    for (int i = 0; i < COUNT_OF(parts); i++) {
        struct output part = output;
        struct path_list files;
        part.folder = arena_format(&w->arena, "%s/%s", w->folder, parts[i]);
        TRY(part.folder ? output_make_folder(&part) : NO_MEMORY(w->context));
        TRY(list_folder(w->context, &w->arena, part.folder, i == 0 ? LIST_AUDIO : LIST_CSV,
                        SEARCH_DEPTH, &files));
        if (files.count > 0) {
            return FAIL(w->context, TYTO_CANNOT_WRITE,
                        "%s already holds scenes; remove them, or choose another folder",
                        w->folder);
        }
    }
    struct text list = {0};
    for (int i = 0; i < names.count; i++) {
        text_print(&list, "%s\n", names.name[i]);
    }
    TRY(output_write_text(&output, CLASS_LIST, &list));
    return output_commit(&output, NULL);
}

static tyto_status simulate(struct scene_writer *w, const tyto_scene_simulation *s) {
    tyto_context *context = w->context;
    if (!s->sounds || !w->folder) {
        return BAD_ARGUMENT(context,
                            "give the clips with --sounds, and the folder for the scenes with -o");
    }
    struct class_names names;
    TRY(plan_scenes(w, s));
    TRY(name_classes(context, &w->arena, s->sounds, &names));
    TRY(load_sounds(context, &w->arena, s->sounds, names, &w->sounds));
    TRY(prepare_folder(w, names));
    int scenes = s->scenes > 0 ? s->scenes : USUAL_SCENES,
        at_once = min_int(context->threads, MOST_AT_ONCE);
    for (int first = 0; first < scenes; first += at_once) {
        int count = min_int(at_once, scenes - first);
        TRY(context_progress(context, "simulating", (double)first / scenes));
        for (int i = 0; i < count; i++) {
            w->drawn[i].plan = &w->plan;
            w->drawn[i].random = random_create(s->seed, first + i);
        }
        parallel_for(context->threads, count, draw_one, w->drawn);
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

tyto_status tyto_simulate_scenes(tyto_context *context, const tyto_scene_simulation *simulation,
                                 const char *folder) {
    context_begin(context);
    struct scene_writer writer = {.context = context, .folder = folder};
    tyto_status status = simulate(&writer, simulation);
    for (int i = 0; i < MOST_AT_ONCE; i++) {
        arena_release(&writer.drawn[i].tape.arena);
    }
    arena_release(&writer.arena);
    return status;
}
