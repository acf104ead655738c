/* The class and direction decoders: from each object's features to a few values per frame. */
#ifndef TYTO_SCENE_NETWORK_DECODER_H
#define TYTO_SCENE_NETWORK_DECODER_H

#include "nn/gru.h"
#include "scene/scene.h"

enum { MAX_DECODER_LAYERS = 5, STEP_HOPS = 4, STEP_SAMPLES = STEP_HOPS * STFT_HOP };

struct decoder_shape {
    int bands, in;
    int layers;   /* each halves the bands */
    int halvings; /* the first layers also halve the time, down to steps of STEP_HOPS */
    int width;    /* layer i has i + 1 times this */
    int extras, hidden, outputs;
    double dropout;
};

struct decoder {
    struct decoder_shape shape;
    struct linear convolution[MAX_DECODER_LAYERS], gather, out;
    struct norm norm;
    struct gru gru;
};

struct decoder declare_decoder(struct weights *weights, const char *name,
                               struct decoder_shape shape);

/* [objects][bands][any][in] -> [objects][frames][outputs]. `extras` has the output's rows, or is
 * NULL. */
struct tensor *run_decoder(struct tape *tape, const struct decoder *decoder, struct tensor *x,
                           struct tensor *extras, int objects, int frames);

#endif
