#include "map/range.h"

#include "array/focus.h"
#include "map/grid.h"

/* The nearest plane that is tried lies this many apertures away. */
#define NEAREST 0.25
/* The farthest plane that is tried lies this many apertures away, where waves are nearly flat. */
#define FARTHEST 12.0
/* Sources are sought up to this tangent of their angle from the axis. */
#define WIDEST_TANGENT 0.9
/* The search grid is fine enough up to this Helmholtz number. */
#define HIGHEST_HELMHOLTZ 12.0
enum { PLANES = 24, MOST_BINS = 3 };

static double highest_beam(struct arena *arena, const struct sound_field *field,
                           const struct csm *csm, const int *bins, int count, double z) {
    double aperture = geometry_aperture(&field->array);
    tyto_point centre = geometry_centroid(&field->array);
    double half = fmax(WIDEST_TANGENT * (z - centre.z), aperture / 2);
    int side =
        (int)clamp(8 * half / beam_width(field, z, csm->frequency[bins[count - 1]]), 17, 121);
    struct grid grid = {
        .region = {centre.x - half, centre.x + half, centre.y - half, centre.y + half},
        .z = z,
        .nx = side,
        .ny = side};
    struct focus focus;
    const tyto_point *points = grid_points(arena, &grid);
    if (!points ||
        !focus_create(arena, field, points, grid_size(&grid), TYTO_STEERING_CLASSIC, &focus)) {
        return NAN;
    }
    float *packed = NEW(arena, float, focus_matrix_size(&focus)),
          *vectors = NEW(arena, float, focus_tile_size(&focus));
    double sum = 0;
    for (int i = 0; i < count && !arena->failed; i++) {
        double power = csm_mean_power(csm, bins[i]), highest = 0;
        focus_pack_matrix(&focus, csm_matrix(csm, bins[i]), power > 0 ? 1 / power : 0, false,
                          packed);
        for (int tile = 0; tile < focus.tiles; tile++) {
            float beams[TILE];
            focus_steer(&focus, tile, field->speed / csm->frequency[bins[i]], vectors);
            beam_kernels()->hermitian_form(focus.rows, packed, vectors, beams);
            for (int lane = 0; lane < TILE; lane++) {
                highest = fmax(highest, beams[lane]);
            }
        }
        sum += highest;
    }
    return arena->failed ? NAN : sum;
}

double sharpest_plane(const struct sound_field *field, const struct csm *csm) {
    double aperture = geometry_aperture(&field->array), front = -INFINITY;
    for (int i = 0; i < field->array.count; i++) {
        front = fmax(front, field->array.position[i].z);
    }
    /* The strongest bin of each part of the upper frequencies, where range shows best. */
    int usable = 1, bins[MOST_BINS];
    while (usable < csm->bins &&
           csm->frequency[usable] * aperture / field->speed < HIGHEST_HELMHOLTZ) {
        usable++;
    }
    int first = usable / 3, count = min_int(usable - first, MOST_BINS);
    for (int i = 0; i < count; i++) {
        bins[i] = first + i * (usable - first) / count;
        for (int bin = bins[i]; bin < first + (i + 1) * (usable - first) / count; bin++) {
            if (csm_mean_power(csm, bin) > csm_mean_power(csm, bins[i])) {
                bins[i] = bin;
            }
        }
    }
    double best = front + aperture, most = 0;
    for (int plane = 0; plane < PLANES; plane++) {
        struct arena arena = {0};
        double z = front + aperture * NEAREST * pow(FARTHEST / NEAREST, plane / (PLANES - 1.0));
        double beam = highest_beam(&arena, field, csm, bins, count, z);
        arena_release(&arena);
        if (isnan(beam)) {
            return NAN;
        }
        if (beam > most) {
            best = z;
        }
        most = fmax(most, beam);
    }
    return best;
}
