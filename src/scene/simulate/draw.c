#include "scene/simulate/draw.h"

#include "nn/row_kernels.h"

#define WALL_GAP 0.5
#define ARRAY_GAP 0.75
#define LONGEST_SWAY 1.0
#define FASTEST_SWAY_HZ 0.5
#define LEVEL_SPREAD_DB 5.0
#define QUIETEST_HISS_DB 30.0 /* below the ambient noise */
#define RESPONSE_SHARE 0.7    /* of the reverberation time, after which it is cut off */

struct scene_ranges paper_ranges(void) {
    return (struct scene_ranges){.sources = {1, 5},
                                 .width = {5, 8},
                                 .height = {3, 4},
                                 .reverberation = {0.2, 0.6},
                                 .snr_db = {6, 30},
                                 .moving = 0.75,
                                 .off_centre = 0.06};
}

struct scene_ranges wide_ranges(void) {
    return (struct scene_ranges){.sources = {1, 5},
                                 .width = {3.5, 12},
                                 .height = {2.5, 4.5},
                                 .reverberation = {0.08, 1.0},
                                 .snr_db = {3, 40},
                                 .moving = 0.4,
                                 .off_centre = 0.3,
                                 .uneven = 0.7,
                                 .gain_db = 1.5,
                                 .hiss = true};
}

static double within(struct random *random, const double range[2]) {
    return random_uniform(random, range[0], range[1]);
}

static struct room_setup draw_room(const struct scene_plan *plan, struct random *random) {
    const struct scene_ranges *ranges = &plan->ranges;
    double size[3], centre[3], kept[3], seconds = within(random, ranges->reverberation);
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

/* A moving source sways along each axis at its own pace. False if it comes too near the array. */
static bool draw_path(const struct room_setup *setup, bool moves, int frames, struct random *random,
                      tyto_point *path) {
    const struct room *room = &setup->room;
    double size[] = {room->size.x, room->size.y, room->size.z};
    double middle[3], reach[3], pace[3], phase[3];
    for (int i = 0; i < 3; i++) {
        middle[i] = random_uniform(random, WALL_GAP, size[i] - WALL_GAP);
        double free = fmin(middle[i], size[i] - middle[i]) - WALL_GAP;
        reach[i] = moves ? random_uniform(random, 0, fmin(free, LONGEST_SWAY)) : 0;
        pace[i] = 2 * PI * random_uniform(random, 0, FASTEST_SWAY_HZ) * FRAME_SAMPLES / SCENE_RATE;
        phase[i] = random_uniform(random, 0, 2 * PI);
    }
    for (int frame = 0; frame <= frames; frame++) {
        double at[3];
        for (int i = 0; i < 3; i++) {
            at[i] = middle[i] + reach[i] * sin(pace[i] * frame + phase[i]);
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
        &plan->sounds->class[random_below(random, plan->sounds->classes)];
    float *dry = TAPE_NEW(tape, float, samples);
    bool *active = TAPE_NEW(tape, bool, frames);
    draw_event(class, plan->ranges.vary_sounds, random, frames, dry);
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

static void add_noise(struct tape *tape, const struct scene_plan *plan, struct random *random,
                      struct labelled_scene *scene) {
    int samples = plan->frames * FRAME_SAMPLES;
    size_t size = (size_t)scene->channels * samples;
    float *noise = TAPE_NEW(tape, float, size);
    draw_noise(&plan->sounds->noise, random, scene->channels, samples, noise);
    if (scene->channels > 1) {
        make_diffuse(tape, plan->renderer, plan->listener, samples, noise);
    }
    double wanted = scene->sources > 0 ? active_level(scene->mixture, plan->frames, NULL) : 1;
    wanted *= pow(10, -within(random, plan->ranges.snr_db) / 20);
    scale_signal(noise, size, wanted / fmax(active_level(noise, plan->frames, NULL), 1e-20));
    row_kernels()->add(size, noise, scene->mixture);
    if (plan->ranges.hiss) {
        double reach = wanted * pow(10, -random_uniform(random, 0, QUIETEST_HISS_DB) / 20);
        for (size_t i = 0; i < size; i++) {
            scene->mixture[i] += (float)random_uniform(random, -reach, reach);
        }
    }
}

static void set_gains(const struct scene_plan *plan, struct random *random,
                      struct labelled_scene *scene) {
    size_t samples = (size_t)plan->frames * FRAME_SAMPLES;
    float peak = 1e-20F;
#pragma omp simd reduction(max : peak)
    for (size_t i = 0; i < scene->channels * samples; i++) {
        peak = fabsf(scene->mixture[i]) > peak ? fabsf(scene->mixture[i]) : peak;
    }
    double deviation_db = plan->ranges.gain_db * random_uniform(random, 0, 1);
    for (int channel = 0; channel < scene->channels; channel++) {
        double gain = 0.5 / peak * pow(10, deviation_db * random_uniform(random, -1, 1) / 20);
        scale_signal(scene->mixture + channel * samples, samples, gain);
        for (int s = 0; s < scene->sources && channel < scene->image_channels; s++) {
            scale_signal(scene->images + (s * scene->image_channels + channel) * samples, samples,
                         gain);
        }
    }
}

void draw_scene(struct tape *tape, const struct scene_plan *plan, struct random *random,
                struct labelled_scene *scene) {
    const int *range = plan->ranges.sources;
    size_t samples = (size_t)plan->frames * FRAME_SAMPLES;
    *scene = (struct labelled_scene){
        .channels = plan->listener->receiver.count,
        .frames = plan->frames,
        .sources = range[0] + random_below(random, range[1] - range[0] + 1),
        .image_channels = plan->image_channels,
    };
    scene->mixture = tape_zeros(tape, scene->channels * samples);
    scene->images = tape_zeros(tape, samples * scene->sources * scene->image_channels);
    scene->direction = TAPE_NEW(tape, tyto_point, scene->sources * scene->frames);

    struct tape_mark mark = tape->top;
    struct room_setup setup = draw_room(plan, random);
    struct moving_source sources[MAX_SLOTS];
    for (int s = 0; s < scene->sources; s++) {
        sources[s] = draw_source(tape, plan, &setup, random, s, scene);
    }
    render_sources(tape, plan->renderer, &setup, sources, random, scene);
    tape->top = mark;
    add_noise(tape, plan, random, scene);
    tape->top = mark;
    set_gains(plan, random, scene);
}
