#include "scene/simulate/draw.h"

#include "nn/row_kernels.h"

/* A source keeps this many metres from the walls. */
#define WALL_GAP 0.5
/* A source keeps this many metres from the array's outermost microphone. */
#define ARRAY_GAP 0.75
/* A moving source swings by up to this many metres along each axis. */
#define LONGEST_SWAY 1.0
/* A moving source swings to and fro at up to this frequency, in Hz. */
#define FASTEST_SWAY_HZ 0.5
/* A source's level is drawn evenly within this many dB of the mean. */
#define LEVEL_SPREAD_DB 5.0
/* A response is cut off after this share of the reverberation time, in which it falls by 42 dB. */
#define RESPONSE_SHARE 0.7

struct scene_ranges paper_ranges(void) {
    return (struct scene_ranges){.sources = {1, 5},
                                 .width = {5, 8},
                                 .height = {3, 4},
                                 .reverberation = {0.2, 0.6},
                                 .snr_db = {6, 30},
                                 .moving = 0.75,
                                 .off_centre = 0.06};
}

struct room_setup draw_room(const struct scene_plan *plan, double seconds, struct random *random) {
    const struct scene_ranges *ranges = &plan->ranges;
    double size[3], centre[3], kept[3];
    for (int i = 0; i < 3; i++) {
        size[i] = within(random, i < 2 ? ranges->width : ranges->height);
        centre[i] = size[i] * (0.5 + random_uniform(random, -1, 1) * ranges->off_centre);
    }
    struct room room = {.size = {size[0], size[1], size[2]},
                        .centre = {centre[0], centre[1], centre[2]}};
    for (int i = 0; i < 3; i++) {
        kept[i] = pow(sabine_reflection(room.size, seconds),
                      exp(random_uniform(random, -1, 1) * ranges->uneven));
    }
    room.reflection = (tyto_point){kept[0], kept[1], kept[2]};
    return (struct room_setup){
        .listener = plan->listener,
        .room = room,
        .taps = max_int((int)(RESPONSE_SHARE * seconds * SCENE_RATE), PIECE_HOP / 2)};
}

/* A moving source sways along each axis at its own speed. False if it comes too near the array. */
static bool draw_path(const struct room_setup *setup, bool moves, int frames, struct random *random,
                      tyto_point *path) {
    const struct room *room = &setup->room;
    double size[] = {room->size.x, room->size.y, room->size.z};
    double middle[3], reach[3], tempo[3], phase[3];
    for (int i = 0; i < 3; i++) {
        middle[i] = random_uniform(random, WALL_GAP, size[i] - WALL_GAP);
        double free = fmin(middle[i], size[i] - middle[i]) - WALL_GAP;
        reach[i] = moves ? random_uniform(random, 0, fmin(free, LONGEST_SWAY)) : 0;
        tempo[i] = 2 * PI * random_uniform(random, 0, FASTEST_SWAY_HZ) * FRAME_SAMPLES / SCENE_RATE;
        phase[i] = random_uniform(random, 0, 2 * PI);
    }
    for (int frame = 0; frame <= frames; frame++) {
        double at[3];
        for (int i = 0; i < 3; i++) {
            at[i] = middle[i] + reach[i] * sin(tempo[i] * frame + phase[i]);
        }
        path[frame] = (tyto_point){at[0], at[1], at[2]};
        if (point_distance(path[frame], room->centre) <
            ARRAY_GAP + setup->listener->receiver.radius) {
            return false;
        }
    }
    return true;
}

static struct moving_source draw_source(struct tape *tape, const struct scene_plan *plan,
                                        const struct room_setup *setup, struct random *random,
                                        int index, struct labelled_scene *scene) {
    int frames = plan->frames, samples = frames * FRAME_SAMPLES;
    const struct sound_class *class =
        plan->ranges.vary_sounds && !plan->ranges.teach_classes
            ? draw_class(plan->sounds, 0.5, random)
            : &plan->sounds->class[random_below(random, plan->sounds->classes)];
    float *dry = TAPE_NEW(tape, float, samples);
    bool *active = TAPE_NEW(tape, bool, frames);
    draw_event(class, plan->ranges.vary_sounds, random, frames, dry);
    if (plan->ranges.vary_sounds && plan->ranges.teach_classes &&
        add_chorus(class, random, frames, TAPE_NEW(tape, float, samples), dry)) {
        scale_signal(dry, samples, 1 / fmax(active_level(dry, frames, NULL), 1e-20));
    }
    scale_signal(dry, samples, pow(10, random_uniform(random, -1, 1) * LEVEL_SPREAD_DB / 20));
    active_level(dry, frames, active);

    tyto_point *path = TAPE_NEW(tape, tyto_point, frames + 1);
    bool moves = random_uniform(random, 0, 1) < plan->ranges.moving;
    while (!draw_path(setup, moves, frames, random, path)) {
    }
    scene->class_index[index] = class->index;
    for (int frame = 0; frame < frames; frame++) {
        tyto_point place = point_scaled(point_plus(path[frame], path[frame + 1]), 0.5);
        scene->direction[index * frames + frame] =
            active[frame] ? point_unit(point_minus(place, setup->room.centre)) : (tyto_point){0};
    }
    return (struct moving_source){.dry = dry, .path = path, .moves = moves};
}

void add_diffuse(struct tape *tape, const struct scene_plan *plan, double level, float *noise,
                 struct labelled_scene *scene) {
    int samples = scene->frames * FRAME_SAMPLES;
    size_t size = (size_t)scene->channels * samples;
    if (scene->channels > 1) {
        make_diffuse(tape, plan->renderer, plan->listener, samples, noise);
    }
    scale_signal(noise, size, level / fmax(active_level(noise, scene->frames, NULL), 1e-20));
    row_kernels()->add(size, noise, scene->mixture);
}

double add_noise(struct tape *tape, const struct scene_plan *plan, struct random *random,
                 struct labelled_scene *scene) {
    struct tape_mark mark = tape->top;
    int samples = scene->frames * FRAME_SAMPLES;
    float *noise = TAPE_NEW(tape, float, (size_t)scene->channels *samples);
    draw_noise(&plan->sounds->noise, random, scene->channels, samples, noise);
    double level = scene->sources > 0 ? active_level(scene->mixture, scene->frames, NULL) : 1;
    level *= pow(10, -within(random, plan->ranges.snr_db) / 20);
    add_diffuse(tape, plan, level, noise, scene);
    tape->top = mark;
    return level;
}

void set_peak(double peak, struct labelled_scene *scene) {
    size_t samples = (size_t)scene->frames * FRAME_SAMPLES;
    float most = 1e-20F;
#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < scene->channels * samples; i++) {
        most = fabsf(scene->mixture[i]) > most ? fabsf(scene->mixture[i]) : most;
    }
    scale_signal(scene->mixture, scene->channels * samples, peak / most);
    scale_signal(scene->images, samples * scene->sources * scene->image_channels, peak / most);
}

struct labelled_scene empty_scene(struct tape *tape, const struct scene_plan *plan, int sources,
                                  int frames) {
    size_t samples = (size_t)frames * FRAME_SAMPLES;
    int channels = plan->listener->receiver.count;
    return (struct labelled_scene){.channels = channels,
                                   .frames = frames,
                                   .sources = sources,
                                   .mixture = tape_zeros(tape, channels * samples),
                                   .image_channels = plan->image_channels,
                                   .images =
                                       tape_zeros(tape, samples * sources * plan->image_channels),
                                   .direction = TAPE_NEW(tape, tyto_point, sources * frames)};
}

void draw_scene(struct tape *tape, const struct scene_plan *plan, struct random *random,
                struct labelled_scene *scene) {
    const int *range = plan->ranges.sources;
    *scene = empty_scene(tape, plan, range[0] + random_below(random, range[1] - range[0] + 1),
                         plan->frames);
    struct tape_mark mark = tape->top;
    struct room_setup setup = draw_room(plan, within(random, plan->ranges.reverberation), random);
    struct moving_source sources[MAX_SLOTS];
    for (int s = 0; s < scene->sources; s++) {
        sources[s] = draw_source(tape, plan, &setup, random, s, scene);
    }
    render_sources(tape, plan->renderer, &setup, sources, random, scene);
    tape->top = mark;
    add_noise(tape, plan, random, scene);
    set_peak(0.5, scene);
}
