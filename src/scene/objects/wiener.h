/* A multichannel Wiener filter after the masks. A mask can only scale a cell; this also parts the
 * sounds within one, by their patterns over the channels. */
#ifndef TYTO_SCENE_OBJECTS_WIENER_H
#define TYTO_SCENE_OBJECTS_WIENER_H

#include "dsp/stft.h"
#include "nn/tape.h"

/* About 256 ms, so that a pattern takes in most of a room's response. Check the arena. */
struct stft wiener_stft(struct arena *arena, double rate);

struct separation {
    int channels, samples, objects;
    const float *mixture; /* [channels][samples] */
    float *const *stem;   /* [objects], each as the mixture */
};

/* Improves the stems in place. What they leave of the mixture counts as one more sound. */
void wiener_filter(struct tape *tape, const struct stft *stft, const struct separation *separation);

#endif
