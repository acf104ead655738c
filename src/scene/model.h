/* A scene network of either kind, with its weights. */
#ifndef TYTO_SCENE_MODEL_H
#define TYTO_SCENE_MODEL_H

#include "scene/locate/locator.h"
#include "scene/locate/tracker.h"
#include "scene/network/banded.h"
#include "scene/recognise/recogniser.h"
#include "scene/steered/separator.h"

/* A network takes at least this many frames. */
enum { LEAST_FRAMES = 10 };

struct scene_model {
    struct scene_design design;
    const char **class_name;
    struct receiver receiver; /* that a blind network serves */
    struct weights weights;
    struct stft stft, vote_stft;
    struct sphere sphere;
    struct locator locator;
    struct separator separator;
    struct recogniser recogniser;
    struct blind_network blind;
    const struct manifold *beams;        /* of a banded network's receiver */
    const struct scene_sampler *sampler; /* NULL unless it is being trained */
};

/* From the design. Check the arena. */
void declare_scene_model(struct arena *arena, struct scene_model *model);

/* Scales the mixture[channels][frames FRAME_SAMPLES] to unit power, and gives the gain: 0 if it is
 * silent. */
double set_unit_power(float *mixture, int channels, int frames);

/* The tracks in the locator's map that deserve a look, as points[*count][frames]. */
struct track_point *choose_tracks(struct tape *tape, const struct scene_model *model,
                                  const struct manifold *manifold, const struct tensor *map,
                                  int *count);

#endif
