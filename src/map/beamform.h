/* Beams towards the points of a grid, and the rows of a map. Each call returns false if memory runs
 * out. */
#ifndef TYTO_MAP_BEAMFORM_H
#define TYTO_MAP_BEAMFORM_H

#include "array/focus.h"
#include "map/grid.h"
#include "map/task.h"

struct beamformer {
    struct grid grid;
    struct focus focus;
    struct focus true_level; /* This has that steering, if transfer vectors were asked for. */
    bool keep_diagonal;
    bool is_default_grid; /* The user did not state it, so a search need not try every point. */
    /* These are the options of single methods. Each method has its own default of the last. */
    double gamma;
    int modes, iterations;
};

bool beamformer_create(struct arena *arena, const struct sound_field *field,
                       const struct grid *grid, const tyto_map_options *options,
                       bool with_transfers, struct beamformer *beamformer);

/* Makes up for the power lost with the diagonal. */
static inline double beamformer_correction(const struct beamformer *beamformer) {
    double count = beamformer->focus.microphones;
    return beamformer->keep_diagonal ? 1 : count / (count - 1);
}

/* Writes map[grid points]: the band's mean squared pressure at the reference. */
bool delay_and_sum(const struct map_task *task, const struct beamformer *beamformer, double *map);

/* A map's peaks within 10 dB of its highest. */
bool list_peaks(struct arena *arena, const struct grid *grid, const double *map,
                struct source_list *sources);
bool list_nonzero_points(struct arena *arena, const struct grid *grid, const double *map,
                         struct source_list *sources);

#endif
