#include "array/focus.h"

/* By one of the four formulations of Sarradj (2012). */
static void aim(const struct sound_field *field, tyto_point point, tyto_steering steering,
                float *length, float *gain) {
    const double touching_m = 1e-6;
    int count = field->array.count;
    double to_reference = path_length(field, point, field->reference);
    double at_reference = reference_spreading(field, point);
    double path[MAX_CHANNELS], transfer[MAX_CHANNELS], slopes[3 * MAX_CHANNELS],
        energy = 0, nearest = to_reference;
    trace_paths(field, point, path, slopes);
    trace_spreading(field, point, path, slopes, transfer);
#pragma omp simd reduction(+ : energy) reduction(min : nearest)
    for (int i = 0; i < count; i++) {
        transfer[i] = at_reference / transfer[i];
        energy += square(transfer[i]);
        nearest = path[i] < nearest ? path[i] : nearest;
    }
    double scale = steering == TYTO_STEERING_TRUE_LEVEL      ? 1 / energy
                   : steering == TYTO_STEERING_TRUE_LOCATION ? 1 / sqrt(count * energy)
                                                             : 1.0 / count;
    for (int i = 0; i < count && nearest >= touching_m; i++) {
        length[i * TILE] = (float)(path[i] - to_reference);
        gain[i * TILE] = (float)(scale * (steering == TYTO_STEERING_CLASSIC   ? 1
                                          : steering == TYTO_STEERING_INVERSE ? 1 / transfer[i]
                                                                              : transfer[i]));
    }
}

static void aim_on_sphere(const struct sound_field *field, tyto_point point, bool gives_levels,
                          float *length, float *gain) {
    int count = field->array.count;
    for (int i = 0; i < count; i++) {
        length[i * TILE] = (float)(-field->sphere.radius *
                                   sphere_cosine(&field->sphere, field->array.position[i], point));
        gain[i * TILE] = (float)(gives_levels ? 1.0 / count : 1 / sqrt(count));
    }
}

static void steer_on_sphere(const struct focus *focus, size_t offset, double wavelength,
                            float *vectors) {
    enum { STEPS = 64 };
    struct sphere_wave wave = sphere_wave(focus->sphere_radius, wavelength);
    double complex table[STEPS + 2], unused;
    for (int i = 0; i < STEPS + 2; i++) {
        table[i] = (focus->gives_levels ? wave.free_field : 1) *
                   sphere_wave_at(&wave, 1 - 2.0 * i / STEPS, &unused);
    }
    for (int i = 0; i < focus->rows * TILE; i++) {
        double place = (focus->length[offset + i] / focus->sphere_radius + 1) * STEPS / 2;
        int node = (int)place;
        double complex value = focus->gain[offset + i] *
                               (table[node] + (place - node) * (table[node + 1] - table[node]));
        vectors[i / TILE * 2 * TILE + i % TILE] = (float)creal(value);
        vectors[(i / TILE * 2 + 1) * TILE + i % TILE] = (float)cimag(value);
    }
}

bool focus_create_like(struct arena *arena, const struct focus *other, int count,
                       struct focus *focus) {
    *focus = *other;
    focus->points = count;
    focus->tiles = round_up(count, TILE) / TILE;
    size_t size = (size_t)focus->tiles * focus->rows * TILE;
    focus->length = NEW(arena, float, size);
    focus->gain = NEW(arena, float, size);
    return !arena->failed;
}

static size_t offset_of(const struct focus *focus, int point) {
    return (size_t)(point / TILE) * focus->rows * TILE + point % TILE;
}

void focus_copy_point(const struct focus *from, int point, const struct focus *to, int place) {
    size_t source = offset_of(from, point), target = offset_of(to, place);
    for (int i = 0; i < from->microphones * TILE; i += TILE) {
        to->length[target + i] = from->length[source + i];
        to->gain[target + i] = from->gain[source + i];
    }
}

bool focus_create(struct arena *arena, const struct sound_field *field, const tyto_point *points,
                  int count, tyto_steering steering, struct focus *focus) {
    struct focus kind = {
        .microphones = field->array.count,
        .rows = round_up(field->array.count, ROW_BLOCK),
        .sphere_radius = field->sphere.radius,
        .gives_levels = steering != TYTO_STEERING_TRUE_LOCATION,
    };
    if (!focus_create_like(arena, &kind, count, focus)) {
        return false;
    }
    for (int point = 0; point < count; point++) {
        size_t offset = offset_of(focus, point);
        if (focus->sphere_radius > 0) {
            aim_on_sphere(field, points[point], focus->gives_levels, focus->length + offset,
                          focus->gain + offset);
        } else {
            aim(field, points[point], steering, focus->length + offset, focus->gain + offset);
        }
    }
    return true;
}

bool focus_create_echo(struct arena *arena, const struct sound_field *field, double ground_y,
                       const tyto_point *points, const struct focus *direct, struct focus *echo) {
    if (!focus_create_like(arena, direct, direct->points, echo)) {
        return false;
    }
    for (int point = 0; point < echo->points; point++) {
        double to_reference = path_length(field, points[point], field->reference),
               paths[MAX_CHANNELS], unused[3 * MAX_CHANNELS];
        trace_paths(field, mirrored(points[point], ground_y), paths, unused);
        size_t at = offset_of(echo, point);
        for (int i = 0; i < echo->microphones; i++, at += TILE) {
            double path = paths[i];
            echo->length[at] = (float)(path - to_reference);
            echo->gain[at] =
                (float)(direct->gain[at] * (direct->length[at] + to_reference) / fmax(path, 1e-6));
        }
    }
    return true;
}

void focus_steer(const struct focus *focus, int tile, double wavelength, float *vectors) {
    size_t offset = (size_t)tile * focus->rows * TILE;
    if (focus->sphere_radius > 0) {
        steer_on_sphere(focus, offset, wavelength, vectors);
        return;
    }
    beam_kernels()->steer_tile(focus->rows, focus->length + offset, focus->gain + offset,
                               (float)wavelength, vectors);
}

void focus_pack_matrix(const struct focus *focus, const double complex *matrix, double scale,
                       bool keep_diagonal, float *lower) {
    for (int i = 0; i < focus->microphones; i++) {
        const double complex *from = matrix + i * focus->microphones;
        float *to = lower + 2 * i * focus->rows;
        for (int j = 0; j < i; j++) {
            to[2 * j] = (float)(scale * creal(from[j]));
            to[2 * j + 1] = (float)(scale * cimag(from[j]));
        }
        to[2 * i] = keep_diagonal ? (float)(scale * creal(from[i]) / 2) : 0;
    }
}
