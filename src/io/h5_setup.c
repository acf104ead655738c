#include "io/h5_setup.h"

#define POSITIONS "microphone_positions_m"
#define SPEED "speed_of_sound_m_per_s"
#define DISTANCE "distance_m"

_Static_assert(sizeof(tyto_point) == 3 * sizeof(double), "points are stored as rows of doubles");

tyto_status read_points(const struct h5_file *file, struct arena *arena, const char *name,
                        int limit, struct geometry *points) {
    struct h5_numbers numbers;
    TRY(h5_read_numbers(file, arena, name, 3 * limit, &numbers));
    if (numbers.shape.rank != 2 || (numbers.shape.size[0] != 3 && numbers.shape.size[1] != 3)) {
        return BAD_INPUT(file->context, "%s: %s is not a list of x, y and z", file->path, name);
    }
    int count = numbers.count / 3;
    *points = (struct geometry){.count = count, .position = NEW(arena, tyto_point, count)};
    if (!points->position) {
        return NO_MEMORY(file->context);
    }
    bool by_rows = numbers.shape.size[1] == 3;
    for (int i = 0, step = by_rows ? 1 : count; i < count; i++) {
        const double *x = numbers.value + (by_rows ? 3 * i : i);
        points->position[i] = (tyto_point){x[0], x[step], x[2 * step]};
    }
    return TYTO_OK;
}

tyto_status read_setup(const struct h5_file *file, struct arena *arena,
                       struct stated_setup *setup) {
    setup->array.position = NEW(arena, tyto_point, MAX_CHANNELS);
    if (!setup->array.position) {
        return NO_MEMORY(file->context);
    }
    setup->array.count =
        h5_attribute(file, "/", POSITIONS, 3 * MAX_CHANNELS, (double *)setup->array.position) / 3;
    h5_attribute(file, "/", SPEED, 1, &setup->speed);
    h5_attribute(file, "/", DISTANCE, 1, &setup->distance);
    return TYTO_OK;
}

void write_setup(struct h5_file *file, const struct stated_setup *setup) {
    h5_set_attribute(file, "/", POSITIONS, (struct h5_shape){2, {setup->array.count, 3}},
                     (const double *)setup->array.position);
    h5_set_number(file, "/", SPEED, setup->speed);
    h5_set_number(file, "/", DISTANCE, setup->distance);
}
