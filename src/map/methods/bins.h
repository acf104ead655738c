/* What the methods share that map each bin on its own, and add the maps up. */
#ifndef TYTO_MAP_METHODS_BINS_H
#define TYTO_MAP_METHODS_BINS_H

#include "dsp/linalg.h"
#include "map/methods/method.h"

struct bin_work {
    const struct map_task *task;
    const struct beamformer *beamformer;
    const struct focus *focus; /* This is the beamformer's. */
    struct arena *arena;       /* It lasts for this bin, and the caller checks it. */
    /* This row-major copy of the CSM has a mean auto-power of 1, so that any level fits single
     * precision. It may be overwritten. */
    double complex *matrix;
    double power; /* This is the mean auto-power that it had. */
    double wavelength;
    const void *shared; /* The method made this for all of the band's bins. */
};

/* Writes the map of the bin's `matrix` over zeros. */
typedef void bin_function(const struct bin_work *bin, double *map);

/* Adds the maps of the task's band to `map`, in an order that the threads do not change. False if
 * memory runs out. */
bool sum_bins(const struct method_input *input, bin_function *map_bin, const void *shared,
              double *map);

/* Those of the next calls that allocate give NULL if the arena fails. */

/* The bin's steering vectors w towards a focus's points, as complex tiles. */
float *steer_all(const struct bin_work *bin, const struct focus *focus);
/* The transfer vectors h from each point to the microphones, which are 1 at the reference. The
 * method's row must say `deconvolves`. */
float *transfer_all(const struct bin_work *bin);
/* The matrix times `scale`, laid out for hermitian_form. */
float *pack_matrix(const struct bin_work *bin, double scale, bool keep_diagonal);
/* Gives w^H C w for each point, or another kernel's form, and room for whole tiles. If `norms` is
 * not NULL, it gets w^H w likewise. */
float *beam_all(const struct bin_work *bin, const float *packed,
                void (*form)(int, const float *, const float *, float *), float **norms);
/* Gives the `count` largest eigenvectors[count][microphones], and destroys the matrix. */
double complex *eigenvectors(const struct bin_work *bin, int count, double *values);

/* Writes v^H C v for each vector v of all tiles. */
void form_all(const struct focus *focus, const float *packed, const float *tiles, float *values);

/* One point's vector among all tiles, with a stride of TILE. */
static inline const float *lane_of(const struct focus *focus, const float *tiles, int point) {
    return tiles + point / TILE * focus_tile_size(focus) + point % TILE;
}

void copy_lane(const struct focus *focus, const float *tiles, int point, double complex *vector);

/* Lays a vector v out for rank_one_form, with the `own` that takes the diagonal out of v v^H unless
 * that is kept. */
struct rank_one {
    float vector[2 * MAX_CHANNELS], own[MAX_CHANNELS];
};

void pack_rank_one(const struct focus *focus, const double complex *vector, bool keep_diagonal,
                   struct rank_one *packed);

static inline int iterations_or(const struct bin_work *bin, int usual) {
    return bin->beamformer->iterations > 0 ? bin->beamformer->iterations : usual;
}

int highest_point(const float *values, int count);

#endif
