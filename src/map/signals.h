/* Time signals of sources at an array, made piece by piece. */
#ifndef TYTO_MAP_SIGNALS_H
#define TYTO_MAP_SIGNALS_H

#include "dsp/convolver.h"
#include "map/cases.h"

/* Impulse responses, [source][microphone][taps]. */
struct responses {
    int sources, microphones, taps;
    float *tap;
};

/* Band-limited delays, flat up to 0.95 of the Nyquist frequency. Check the arena. */
struct responses monopole_responses(struct arena *arena, const struct case_space *space,
                                    const tyto_point *microphones, const tyto_point *sources,
                                    int count);

struct emitter {
    double power; /* at the reference microphone */
    double tone;  /* Hz; 0 for white noise */
};

struct renderer {
    int sources, microphones;
    int frames;    /* in each piece */
    int stride;    /* microphones + sources */
    float *output; /* [frames][stride]: the microphones, then each source alone at the reference */
    double *amplitude;  /* of each source's signal */
    double *tone_turns; /* per sample */
    double noise_amplitude;
    long position;
    float *input;
    struct convolver *convolver;
    struct random *random;
};

/* |H|^2 of one response. */
double response_power(const float *tap, int taps, double turns_per_sample);

/* False if memory runs out. Every source's response at the reference must be non-zero. */
bool renderer_create(struct arena *arena, const struct case_space *space,
                     const struct responses *responses, const struct emitter *emitters,
                     double noise_power, struct random *random, struct renderer *renderer);

/* Fills `output` with the next piece. The sound is steady from the first sample. */
void renderer_step(struct renderer *renderer);

/* A case's bins by Welch's method, with a Hann window and half overlap. `expected` receives each
 * source's mean power in each bin. False if memory runs out. */
bool welch_case(const struct case_space *space, const struct source_case *drawn,
                const struct responses *responses, struct random *random, const int *fft_bins,
                int bin_count, const struct case_bin *bins, double *expected);

#endif
