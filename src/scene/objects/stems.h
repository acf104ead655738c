/* The objects' sound, on every microphone and at the input's own sample rate. */
#ifndef TYTO_SCENE_OBJECTS_STEMS_H
#define TYTO_SCENE_OBJECTS_STEMS_H

#include "scene/objects/inference.h"

struct stem_maker {
    double rate;
    struct stft stft; /* as long in time as the model's */
    int channels;
    struct heard_channels heard;
};

/* Check the arena. */
struct stft native_stft(struct arena *arena, double rate);

/* SUBBANDS above what the model hears, where a mask is the mean of its highest sub-bands. */
int subband_of_bin(const struct stft *stft, double rate, int native_bin);
enum { TOP_SUBBANDS = 3 };

/* input[channels][samples] -> stem[objects], each of the same shape and with a spare row of zeros.
 * A model that does not separate gives NULL. */
void make_stems(struct tape *tape, const struct stem_maker *maker,
                const struct inference *inference, const float *input, int samples, float **stem);

#endif
