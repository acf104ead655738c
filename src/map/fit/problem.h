/* The data of one case's fit: some of its bins, which share the positions of all points.
 *
 * Whitened, a bin has the model R = H diag(power) H^H + noise I, with a point in each column of H.
 * Its cost is the negative log-likelihood per sample, log det R + tr(R^-1 C). */
#ifndef TYTO_MAP_FIT_PROBLEM_H
#define TYTO_MAP_FIT_PROBLEM_H

#include "map/fit/bin.h"

enum { FIT_MAX_POINTS = 48, FIT_MAX_BINS = 48, PATCH_MICROPHONES = 7 };

struct fit_problem {
    const struct map_task *task;
    int microphones;
    int capacity; /* the most points that a model may have */
    int workers;
    tyto_point centre;  /* of the array */
    struct grid view;   /* the task's region and coordinate system, without points */
    tyto_region bounds; /* of the region, in the points' own x and y */
    double aperture;
    double mean_square_radius; /* of the microphones round the centre, in apertures */
    tyto_point axis;           /* of a line of microphones; zero for any other array */
    double *spacing;           /* [M, M]: the distances between the microphones */
    int *patch;   /* [M][PATCH_MICROPHONES]: each microphone and its nearest neighbours */
    bool *usable; /* [bins of the spectra]: neither silent nor a tone's leakage */
    int bins;
    struct fit_bin *bin;     /* [FIT_MAX_BINS] */
    double beam_width;       /* on the plane, at the highest of them */
    double complex *scratch; /* [workers][bin_scratch_size] */
};

/* Chooses bins from all over the CSM; none if they are silent. False if memory runs out. */
bool problem_create(struct arena *arena, const struct map_task *task, struct fit_problem *problem);

/* Takes in the given bins of the CSM too, as far as there is room. Check the arena. */
void problem_add_bins(struct arena *arena, struct fit_problem *problem, const int *index,
                      int count);

/* Which of the problem's bins lies nearest to this one of the CSM. */
int problem_nearest_bin(const struct fit_problem *problem, int index);

/* How many beams of this width the region holds. */
static inline double count_beams(const struct fit_problem *problem, double beam_width) {
    const tyto_region *region = &problem->bounds;
    return (1 + (region->x_max - region->x_min) / beam_width) *
           (1 + (region->y_max - region->y_min) / beam_width);
}

static inline bool is_in_directions(const struct fit_problem *problem) {
    return problem->view.coordinates != COORDINATES_PLANE;
}

static inline double complex *problem_scratch(const struct fit_problem *problem, int worker) {
    return problem->scratch + worker * bin_scratch_size(problem->microphones);
}

#endif
