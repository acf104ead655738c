/* One channel of each object for listeners and recognisers: weighted prediction error (WPE) takes
 * out late reverberation, an MVDR beam follows, and then a mild mask. */
#ifndef TYTO_SCENE_OBJECTS_ENHANCE_H
#define TYTO_SCENE_OBJECTS_ENHANCE_H

#include "nn/tape.h"
#include "scene/scene.h"

#include <complex.h>

/* Twice as long as the model's, so that a beam takes in the early reflections. Check the arena. */
struct stft enhancing_stft(struct arena *arena, double rate);

struct enhancement {
    const struct stft *stft;
    double rate;
    const struct heard_channels *heard;
    const float *mixture; /* [channels][samples] */
    int samples, objects;
    const float *stem[MAX_SLOTS]; /* as the mixture */
    float *enhanced[MAX_SLOTS];   /* [samples] */
};

void enhance(struct tape *tape, const struct enhancement *task);

/* The weights of an MVDR beam that keeps the sound as the first channel has it (Souden, Benesty and
 * Affes, 2010), from its covariance and that of the rest. It destroys the latter. */
void souden_beam(int channels, const double complex *own, double complex *rest,
                 double complex *beam);

#endif
