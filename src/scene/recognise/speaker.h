/* The network that embeds a talker's voice: convolutions over frequency and time, and then the mean
 * and deviation over time, as in x-vectors (Snyder et al., 2018). It serves every scene model, and
 * is trained by its twin, python/tyto/twins/speaker.py. */
#ifndef TYTO_SCENE_RECOGNISE_SPEAKER_H
#define TYTO_SCENE_RECOGNISE_SPEAKER_H

#include "nn/layers.h"
#include "scene/steered/cells.h"

enum { VOICE_SIZE = 128, SPEAKER_LAYERS = 9 };

struct speaker_network {
    struct weights weights;
    struct speaker_layer {
        struct linear linear;
        const struct parameter *gain, *shift, *mean, *variance; /* of its batch norm */
    } layer[SPEAKER_LAYERS];
};

/* Check the arena. Then read the weights, and fold the norms into them. */
void declare_speaker_network(struct arena *arena, struct speaker_network *network);
void fold_batch_norms(struct speaker_network *network);

/* A separated sound, as layers of cells of `steps` steps. */
struct masked_cells {
    const float *power, *mask;
    int steps;
};

/* Writes voice[VOICE_SIZE], of unit length. Only the hops that are `heard` count, which is
 * [steps STEP_HOPS]; at least one is. */
void embed_voice(struct tape *tape, const struct speaker_network *network,
                 struct masked_cells sound, const bool *heard, float *voice);

/* The same for a clip of one talker at SCENE_RATE, less its pauses. Gives the seconds of sound. */
double embed_clip(struct tape *tape, const struct speaker_network *network, const struct stft *stft,
                  const float *clip, int samples, float *voice);

#endif
