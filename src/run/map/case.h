/* One case of an input, as the cross-spectral matrices that its bands need. */
#ifndef TYTO_RUN_MAP_CASE_H
#define TYTO_RUN_MAP_CASE_H

#include "array/channels.h"
#include "dsp/csm.h"
#include "map/band_plan.h"
#include "map/orders/demodulate.h"
#include "result/movement.h"
#include "run/map/input.h"

struct loaded_case {
    const char *group;    /* in a data set, or NULL */
    struct wiring wiring; /* of the channels in the CSM */
    struct band_plan plan;
    /* What the default bands take in beyond the array's usual range, once that is chosen. */
    third_set added;
    bool added_is_chosen;
    double gain[MAX_CHANNELS]; /* of each of them */
    struct csm csm;
    struct csm background; /* that was subtracted; no bins if none was */
    bool calibrated;
    double rate, seconds;  /* 0 for stored matrices */
    int64_t start, frames; /* of a recording: the part that is analysed */
    int block;
    tyto_region region; /* the input's, unless the sources carry them along */
    double z;
    struct movement movement;
    struct order_spectra orders; /* It has no frames unless orders are tracked. */
};

/* Wires the channels and gives each its gain. */
tyto_status connect_channels(const struct map_input *input, int channels, double full_scale,
                             struct loaded_case *loaded);
tyto_status check_memory(const struct map_input *input, const struct loaded_case *loaded);
/* Refuses a CSM that is singular or indefinite in any bin of the bands. */
tyto_status check_invertible(const struct map_input *input, const struct loaded_case *loaded);
tyto_status check_enough_channels(const struct map_input *input, int count);

/* `kept` rise, and count the channels that are wired. */
void keep_channels(struct loaded_case *loaded, const int *kept, int count);

#endif
