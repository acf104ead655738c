/* The cross-spectral matrices of a recording, alone. */
#ifndef TYTO_CSM_H
#define TYTO_CSM_H

#include "tyto/map.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Start from tyto_csm_defaults. A zero or NULL that is not explained asks for the default. */
typedef struct tyto_csm_options {
    int block;              /* This is in samples; default: the power of two nearest to 50 ms. */
    double overlap_percent; /* 0 means none. */
    tyto_window window;
    double start_s, stop_s;
    double range_hz[2];  /* Only the bins between these are wanted; default: all, from 0 Hz. */
    const int *channels; /* Only these are wanted, in this order; default: all. */
    int channel_count;
} tyto_csm_options;

typedef struct tyto_csm {
    int channels, bins;
    const double *frequencies_hz;
    /* [bins][channels][channels][real, imaginary]: E[p_i conj(p_j)], as a one-sided mean square per
     * bin, as a tyto_input takes them. All bins of a channel add up to its mean square. */
    const double *matrices;
    double snapshots; /* This many blocks were averaged. */
    bool in_pascals;  /* Otherwise 1 is full scale. */
} tyto_csm;

tyto_csm_options tyto_csm_defaults(void);

/* Averages by Welch's method. It needs no array, and neither tests nor corrects the channels. Free
 * the result with tyto_csm_destroy. */
tyto_status tyto_csm_input(tyto_context *context, const tyto_input *input,
                           const tyto_csm_options *options, tyto_csm **csm);
void tyto_csm_destroy(tyto_csm *csm);

#ifdef __cplusplus
}
#endif
#endif
