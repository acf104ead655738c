/* Peaks: one peak of the subspace map for each eigenvalue that stands out from the noise. Each
 * peak is taken out of the subspace before the next is sought (recursive MUSIC). */
#ifndef TYTO_MAP_TRANSFORMER_SUBSPACE_PEAKS_H
#define TYTO_MAP_TRANSFORMER_SUBSPACE_PEAKS_H

#include "dsp/eigenmodes.h"
#include "map/transformer/design.h"
#include "nn/tape.h"

/* One matrix, seen from the model's frame. */
struct observation {
    const struct model_domain *domain;
    const struct geometry *array; /* the domain's, or some of its microphones */
    int reference;
    double he;
    double beam;
    struct eigenmodes modes;
    double reference_power;
};

/* At least one, even for noise alone. */
static inline int peak_count(const struct observation *seen) {
    return max_int(seen->modes.signal.rank, 1);
}

void find_subspace_peaks(struct tape *tape, const struct observation *seen, tyto_point *peaks);

#endif
