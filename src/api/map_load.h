/* From one case of an input to the cross-spectral matrices that its bands need. */
#ifndef TYTO_API_MAP_LOAD_H
#define TYTO_API_MAP_LOAD_H

#include "api/band_plan.h"
#include "api/map_input.h"
#include "array/channels.h"
#include "dsp/spectra.h"

struct loaded_case {
    const char *group;    /* in a data set, or NULL */
    struct wiring wiring; /* of the channels in the spectra */
    struct band_plan plan;
    double gain[MAX_CHANNELS]; /* of each of them */
    struct spectra spectra;
    struct spectra background; /* that was subtracted; no bins if none was */
    bool calibrated;
    double rate, seconds; /* 0 for stored matrices, */
    int block;            /* and this too */
};

/* The plan and the spectra go into `arena`. */
tyto_status load_case(const struct map_input *input, struct arena *arena, int index,
                      struct loaded_case *loaded);

tyto_status check_enough_channels(const struct map_input *input, int count);

/* `kept` rise, and count the channels that are wired. */
void keep_channels(struct loaded_case *loaded, const int *kept, int count);

/* If the request has a background run. */
tyto_status subtract_background(const struct map_input *input, struct arena *arena,
                                struct loaded_case *loaded);

#endif
