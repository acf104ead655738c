/* The network that weighs the votes, and turns them into a map of where sources are. */
#ifndef TYTO_SCENE_LOCATE_LOCATOR_H
#define TYTO_SCENE_LOCATE_LOCATOR_H

#include "nn/im2col.h"
#include "scene/locate/votes.h"

enum { LOCATOR_LAYERS = 4 };

/* A direction looks along time, at its neighbours, and at three means: of its frame, of its
 * sector of azimuth, where floor and ceiling echo, and of its own course. */
struct locator_layer {
    struct linear time, ring, frame, sector, course, out;
};

struct locator {
    bool causal;
    struct linear weigh[3], embedding, place;
    struct locator_layer layer[LOCATOR_LAYERS];
    struct linear head;
};

struct locator declare_locator(struct weights *weights, int width, bool causal);

/* The logit of a source, [frames][DIRECTIONS][1]. */
struct tensor *run_locator(struct tape *tape, const struct locator *locator,
                           const struct sphere *sphere, const struct votes *votes, int frames);

/* The map that the locator should give, in a constant of the same shape. */
struct tensor *wanted_map(struct tape *tape, const struct manifold *manifold,
                          const struct labelled_scene *scene);

/* Binary cross-entropy, per frame. */
double locator_loss(struct tape *tape, struct tensor *logits, const struct tensor *wanted,
                    double weight);

#endif
