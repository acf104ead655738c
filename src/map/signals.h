/* Time signals of sources at an array, made piece by piece. */
#ifndef TYTO_MAP_SIGNALS_H
#define TYTO_MAP_SIGNALS_H

#include "dsp/convolver.h"
#include "map/cases.h"
#include "map/source_signal.h"

/* Impulse responses, [source][microphone][taps]. */
struct responses {
    int sources, microphones, taps;
    float *tap;
    int lead; /* the tap at which the direct sound reaches the reference */
    bool
        direct_unit; /* its gain there is 1, and sets the level; or else all of the response does */
};

/* Band-limited delays, flat up to 0.95 of the Nyquist frequency. Check the arena. */
struct responses monopole_responses(struct arena *arena, const struct case_space *space,
                                    const tyto_point *microphones, const tyto_point *sources,
                                    int count);

/* The same for plane waves on a rigid sphere, from the side of each source. */
struct responses sphere_responses(struct arena *arena, const struct case_space *space,
                                  const struct rigid_sphere *sphere, const tyto_point *sources,
                                  int count);

struct renderer {
    int sources, microphones;
    int frames;    /* in each piece */
    int stride;    /* microphones + sources */
    float *output; /* [frames][stride]: the microphones, then each source alone at the reference */
    struct source_signal
        *source_signal; /* with the power that gives the one asked for at the reference */
    double rate, noise_amplitude;
    int64_t position; /* of the next piece */
    int lead;
    float *input;
    struct convolver *convolver;
    struct random *random;
};

/* |H|^2 of one response. */
double response_power(const float *tap, int taps, double turns_per_sample);

/* Draws the emitters' seeds. False if memory runs out. Every source's response at the reference
 * must be non-zero. */
bool renderer_create(struct arena *arena, const struct case_space *space,
                     const struct responses *responses, const struct source_signal *source_signals,
                     double noise_power, struct random *random, struct renderer *renderer);

/* Fills `output` with the next piece. The sound is steady from the first sample. */
void renderer_step(struct renderer *renderer);

/* A case's bins by Welch's method, with a Hann window and half overlap. `expected` receives each
 * source's mean power in each bin. False if memory runs out. */
bool welch_case(const struct case_space *space, const struct source_case *drawn,
                const struct responses *responses, struct random *random, const int *fft_bins,
                int bin_count, const struct case_bin *bins, double *expected);

#endif
