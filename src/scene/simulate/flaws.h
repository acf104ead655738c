/* What cheap recorders do to a scene. */
#ifndef TYTO_SCENE_SIMULATE_FLAWS_H
#define TYTO_SCENE_SIMULATE_FLAWS_H

#include "base/random.h"
#include "scene/scene.h"

/* Unequal microphones with a hiss below `noise_level` and, now and then, a low-pass, gain control,
 * a codec's noise and clipping. The sources' images get those flaws that are linear. */
void add_flaws(struct random *random, double noise_level, struct labelled_scene *scene);

#endif
