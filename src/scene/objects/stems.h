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

/* A mask's gains have a row for each of the model's sub-bands, and then for each treble band. */
enum { GAIN_ROWS = SUBBANDS + TREBLE_BANDS };
int subband_of_bin(const struct stft *stft, double rate, int native_bin);

/* Sets the treble's rows of gains[GAIN_ROWS][stride] to the mean of the highest sub-bands. */
void extend_gains(int stride, float *gains);

/* Writes sound[channels][samples]: the spectra under gains[GAIN_ROWS][their stride]. */
void apply_gains(struct tape *tape, const struct stft *stft, double rate,
                 const struct channel_spectra *spectra, const float *gains, int samples,
                 float *sound);

/* input[channels][samples] -> stem[objects], each of the same shape and with a spare row of zeros.
 * A model that does not separate gives NULL. */
void make_stems(struct tape *tape, const struct stem_maker *maker,
                const struct inference *inference, const float *input, int samples, float **stem);

#endif
