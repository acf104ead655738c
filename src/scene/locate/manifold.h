/* An array's steering vectors, and spectra that are ready to be compared with them.
 *
 * Both are whitened against a diffuse field. Reverberation and noise then look alike on every
 * array and at every frequency, which is why one model can serve them all. */
#ifndef TYTO_SCENE_LOCATE_MANIFOLD_H
#define TYTO_SCENE_LOCATE_MANIFOLD_H

#include "nn/tape.h"
#include "scene/locate/sphere.h"

enum { MIN_STEERED_CHANNELS = 2, MAX_STEERED_CHANNELS = 8 };

struct manifold {
    struct receiver receiver;
    const struct sphere *sphere;
    float *whitening;         /* [STFT_BINS][channels][channels] */
    float *steering;          /* [STFT_BINS][DIRECTIONS][channels][real, imaginary]: unit length */
    float freedom[STFT_BINS]; /* how many channels are independent in a diffuse field */
    int listed[DIRECTIONS], listed_count; /* the directions that the array reports */
    bool is_listed[DIRECTIONS];
};

/* NULL on failure. */
struct manifold *manifold_create(struct arena *arena, const struct sphere *sphere,
                                 const struct receiver *receiver);

static inline const float *steering_at(const struct manifold *manifold, int bin, int direction) {
    return manifold->steering +
           ((size_t)bin * DIRECTIONS + direction) * 2 * manifold->receiver.count;
}

/* The exponent that gives a fit the distribution that it would have on four channels. */
static inline float fit_exponent(const struct manifold *manifold, int bin) {
    return (manifold->freedom[bin] - 1) / 3;
}

/* Bins as the spatial kernels take them. */
struct channel_spectra {
    int channels, bins, frames, stride;
    float *value; /* [bins][channels][real, imaginary][stride]; the padding is zero */
};

static inline float *bin_of(const struct channel_spectra *spectra, int bin) {
    return spectra->value + (size_t)bin * 2 * spectra->channels * spectra->stride;
}

static inline struct spectrum_view channel_view(const struct channel_spectra *spectra,
                                                int channel) {
    ptrdiff_t stride = spectra->stride;
    return (struct spectrum_view){.at = spectra->value + 2 * stride * channel,
                                  .bin = 2 * stride * spectra->channels,
                                  .frame = 1,
                                  .imaginary = stride};
}

struct channel_spectra transform_channels(struct tape *tape, const struct stft *stft,
                                          const float *signals, int channels, int samples);

/* Writes one bin, whitened and scaled to unit length in each frame, and the power that it had. */
void whiten_bin(const struct manifold *manifold, int manifold_bin,
                const struct channel_spectra *spectra, int bin, float *unit, float *energy);

#endif
