/* Steering vectors towards many points, laid out for the beam kernels. */
#ifndef TYTO_ARRAY_FOCUS_H
#define TYTO_ARRAY_FOCUS_H

#include "array/propagation.h"
#include "base/arena.h"
#include "base/beam_kernels.h"
#include "tyto/map.h"

/* What does not depend on frequency: h = gain exp(-jk length), as real tiles. */
struct focus {
    int points, tiles;
    int microphones, rows;
    float *length, *gain;
    double sphere_radius; /* if it is rigid: a length is then that of a plane wave in free field */
    bool gives_levels;
};

/* False if memory runs out. A point on a microphone or on the reference gets a zero vector. */
bool focus_create(struct arena *arena, const struct sound_field *field, const tyto_point *points,
                  int count, tyto_steering steering, struct focus *focus);

/* The vectors to add for a perfect reflection in the ground. */
bool focus_create_echo(struct arena *arena, const struct sound_field *field, double ground_y,
                       const tyto_point *points, const struct focus *direct, struct focus *echo);

/* Makes room for `count` points of another focus, which focus_copy_point fills. */
bool focus_create_like(struct arena *arena, const struct focus *other, int count,
                       struct focus *focus);
void focus_copy_point(const struct focus *from, int point, const struct focus *to, int place);

/* The floats in one complex tile, and in one matrix for hermitian_form. */
static inline size_t focus_tile_size(const struct focus *focus) {
    return (size_t)2 * focus->rows * TILE;
}

static inline size_t focus_matrix_size(const struct focus *focus) {
    return (size_t)2 * focus->rows * focus->rows;
}

void focus_steer(const struct focus *focus, int tile, double wavelength, float *vectors);

/* Lays a row-major Hermitian matrix out for hermitian_form, in memory that starts as zeros. */
void focus_pack_matrix(const struct focus *focus, const double complex *matrix, double scale,
                       bool keep_diagonal, float *lower);

#endif
