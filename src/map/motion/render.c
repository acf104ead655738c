#include "map/motion/render.h"

static bool add_path(const struct motion *motion, tyto_point position,
                     const struct source_signal *source_signal, double gain,
                     const struct sound_block *block) {
    const struct sound_field *field = motion->field;
    int margin =
        (int)(geometry_aperture(&field->array) / field->speed / (1 - FASTEST_MACH) * motion->rate) +
        16 * WARP_TAPS;
    struct arena arena = {0};
    struct trace trace = trace_point(&arena, motion, (struct moving_point){.position = position},
                                     &(struct sound_block){.first = block->first - margin,
                                                           .frames = block->frames + 2 * margin});
    float *signal = NEW(&arena, float, trace.frames);
    bool done = !arena.failed;
    if (done) {
        read_source_signal(source_signal, motion->rate, trace.first, trace.frames, signal);
        radiate(motion, &trace, signal, gain, block);
    }
    arena_release(&arena);
    return done;
}

/* An echo's path is as long to the array's image as from the source's. */
bool add_moving_sound(const struct motion *motion, const struct shoebox *room, tyto_point position,
                      const struct source_signal *source_signal, const struct sound_block *block) {
    double gain = point_distance(position, motion->field->reference);
    if (!room) {
        return add_path(motion, position, source_signal, gain, block);
    }
    tyto_point places[MAX_CHANNELS];
    struct sound_field field = *motion->field;
    struct motion mirrored = *motion;
    field.array.position = places;
    mirrored.field = &field;
    bool done = true;
    for (struct image_walk walk = images_up_to(MOVING_ORDER); done && next_image(&walk);) {
        for (int i = 0; i < field.array.count; i++) {
            places[i] = image_place(room->wall, walk.image, motion->field->array.position[i]);
        }
        field.reference = image_place(room->wall, walk.image, motion->field->reference);
        done = add_path(&mirrored, position, source_signal, gain * image_gain(room, walk.image),
                        block);
    }
    return done;
}
