/* Welch's cross-spectral matrix of a stream, in memory that does not depend on its length. */
#ifndef TYTO_DSP_WELCH_H
#define TYTO_DSP_WELCH_H

#include "base/arena.h"
#include "dsp/csm.h"

/* Block k stands for the time from k - 1/2 to k + 1/2, and counts as far as that lies between
 * `from` and `to`. The matrices are the sum over `blocks`. It may change until those blocks are
 * pushed. */
struct welch_span {
    double from, to, blocks;
};

struct welch_settings {
    int channels, block, hop, threads;
    double rate;
    tyto_window window;
    const int *bins; /* the FFT bins wanted, rising */
    int bin_count;
    const struct welch_span *span; /* NULL for the mean of all blocks */
    bool with_thirds;              /* in the CSM */
};

#define USUAL_BLOCK_SECONDS 0.05 /* A block is about this long, unless it is given. */
#define LARGEST_MATRICES_GB 8.0  /* A CSM that would take more memory is refused. */

static inline int welch_hop(int block, double overlap_percent) {
    return max_int(1, (int)lround(block * (1 - overlap_percent / 100)));
}

struct welch;

/* Work memory comes from `scratch`, and the matrices of `csm` from `results`. NULL on
 * failure. */
struct welch *welch_create(struct arena *scratch, struct arena *results,
                           const struct welch_settings *settings, struct csm *csm);

/* samples is [frames][stride]. Channel i is column picked[i]; NULL takes the first columns. */
void welch_push(struct welch *welch, const float *samples, int frames, int stride,
                const int *picked);

/* Completes the CSM from the whole blocks pushed, with channel i times gain[i] (NULL for 1). */
void welch_finish(struct welch *welch, const double *gain);

#endif
