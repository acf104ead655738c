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
    double rate, seconds;  /* 0 for stored matrices */
    int64_t start, frames; /* of a recording: the part that is analysed */
    int block;
};

/* Gives the share of the input that is done after this case, or -1 if there is no such case. */
tyto_status find_case(const struct map_input *input, int index, double *done);

/* The plan and the spectra go into `arena`. */
tyto_status load_case(const struct map_input *input, struct arena *arena, int index,
                      struct loaded_case *loaded);

/* The same for stored matrices alone, with every channel that is wired. */
tyto_status load_stored(const struct map_input *input, struct arena *arena, struct arena *scratch,
                        int index, struct loaded_case *loaded);

/* Says if stored matrices fit a source far better when they are conjugated. */
tyto_status check_phase_sign(const struct map_input *input, const struct loaded_case *loaded);

/* Wires the channels and gives each its gain. */
tyto_status connect_channels(const struct map_input *input, int channels, double full_scale,
                             struct loaded_case *loaded);
tyto_status check_memory(const struct map_input *input, const struct loaded_case *loaded);
tyto_status check_enough_channels(const struct map_input *input, int count);

/* `kept` rise, and count the channels that are wired. */
void keep_channels(struct loaded_case *loaded, const int *kept, int count);

/* If the request has a background run. */
tyto_status subtract_background(const struct map_input *input, struct arena *arena,
                                struct loaded_case *loaded);

#endif
