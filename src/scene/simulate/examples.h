/* Cheap examples for the recogniser: one channel of a clip in a room, among others, under a mask
 * that errs as a separator's does. */
#ifndef TYTO_SCENE_SIMULATE_EXAMPLES_H
#define TYTO_SCENE_SIMULATE_EXAMPLES_H

#include "nn/learner.h"
#include "scene/simulate/sounds.h"

enum { EXAMPLE_FFT = 1 << 16 };

struct example_plan {
    const struct fft *fft; /* of EXAMPLE_FFT */
    const struct stft *stft;
    const struct sound_bank *sounds;
    int count, classes;
    bool vary_sounds;
};

/* Puts "examples", as describe_sound writes them, and their "example_classes" and
 * "example_origins", as the recogniser's losses take them. "example_clips" is for a teacher: each
 * one's class, its clip's number in that class, and the share of the next example in it. */
void draw_examples(struct tape *tape, const struct example_plan *plan, struct random *random,
                   struct batch *batch);

#endif
