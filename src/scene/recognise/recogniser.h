/* The network that tells a separated sound's class, and embeds its voice or timbre. */
#ifndef TYTO_SCENE_RECOGNISE_RECOGNISER_H
#define TYTO_SCENE_RECOGNISE_RECOGNISER_H

#include "nn/layers.h"
#include "scene/network/design.h"
#include "scene/steered/cells.h"

enum { SPECTRAL_LAYERS = 7, TEMPORAL_LAYERS = 3, EMBEDDING = 32, SOUND_FEATURES = 2 * STEP_HOPS };

struct normed_linear {
    struct norm norm;
    struct linear linear;
};

struct recogniser {
    double dropout;
    struct linear stem;
    struct normed_linear spectral[SPECTRAL_LAYERS], gather, temporal[TEMPORAL_LAYERS];
    struct norm frame_norm, mean_norm;
    struct linear gated, peaks, hidden, classes, embedding;
};

struct recogniser declare_recogniser(struct weights *weights, const struct scene_design *design);

/* Writes sound `index` of features[sounds][SUBBANDS][steps][level, mask][STEP_HOPS]. `power` and
 * `mask` are layers of cells. */
void describe_sound(struct tape *tape, const float *power, const float *mask, int steps,
                    struct tensor *features, int index);

struct recognition {
    struct tensor *classes;    /* [sounds][classes]: logits */
    struct tensor *embeddings; /* [sounds][EMBEDDING]: only their directions count */
};

struct recognition run_recogniser(struct tape *tape, const struct recogniser *recogniser,
                                  struct tensor *features, int sounds);

#endif
