/* Half of a DeFT-Mamba block (Lee and Choi, 2025, Figure 2): it works along one axis. */
#ifndef TYTO_SCENE_NETWORK_HYBRID_H
#define TYTO_SCENE_NETWORK_HYBRID_H

#include "nn/attention.h"
#include "nn/mamba.h"
#include "nn/sequences.h"
#include "scene/network/design.h"

#define SCENE_EPSILON 1e-5F

enum hybrid_parts { WITH_ATTENTION = 1, WITH_MAMBA = 2 };

struct hybrid {
    enum hybrid_parts parts;
    int unfold;
    bool causal; /* both mixers run forward */
    /* With attention: */
    struct norm gate_norm, attention_norm;
    struct linear gate;
    struct attention attention;
    /* With Mamba: */
    struct norm mamba_norm;
    struct mamba mixer[2];
    struct linear hidden, out;
    /* If it unfolds, which needs attention: */
    struct linear fold;
};

struct hybrid declare_hybrid(struct weights *weights, const char *name,
                             const struct scene_design *design, enum hybrid_parts parts);

struct tensor *run_hybrid(struct tape *tape, const struct hybrid *layer, struct tensor *x,
                          struct axis axis);

#endif
