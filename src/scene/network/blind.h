/* Universal DeFT-Mamba as published, and its baseline SELD-Net. Their slots know nothing at the
 * start, and the network serves one array. */
#ifndef TYTO_SCENE_NETWORK_BLIND_H
#define TYTO_SCENE_NETWORK_BLIND_H

#include "dsp/stft.h"
#include "scene/network/decoder.h"
#include "scene/network/hybrid.h"

struct blind_network {
    struct linear encoder, splitter, audio;
    struct norm encoder_norm;
    struct hybrid along_frequency[MAX_BLOCKS], along_time[MAX_BLOCKS];
    struct decoder classes, directions;
};

void declare_blind(struct weights *weights, const struct scene_design *design,
                   struct blind_network *network);

struct blind_outputs {
    struct tensor *audio;      /* [slots][channels][samples]; NULL unless it separates */
    struct tensor *classes;    /* [slots][frames][classes, silence]: logits */
    struct tensor *directions; /* [slots][frames][3]: active if longer than one half */
};

/* The mixture[channels][samples] has about unit power. */
struct blind_outputs run_blind(struct tape *tape, const struct blind_network *network,
                               const struct scene_design *design, const struct stft *stft,
                               struct tensor *mixture);

#endif
