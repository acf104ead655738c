/* Scenes as they are in the field: cut out of longer ones, in untidy rooms, from flawed devices. */
#ifndef TYTO_SCENE_SIMULATE_FIELD_H
#define TYTO_SCENE_SIMULATE_FIELD_H

#include "base/random.h"
#include "scene/scene.h"
#include "scene/simulate/draw.h"

/* Their reverberation time is drawn on a logarithmic scale. */
struct scene_ranges field_ranges(void);

/* As draw_scene. A measured room may have seats for fewer sources than are wanted. */
void draw_field_scene(struct tape *tape, const struct scene_plan *plan, struct random *random,
                      struct labelled_scene *scene);

/* Adds what cheap recorders do to a scene: unequal microphones with a hiss below `noise_level` and,
 * now and then, a low-pass, gain control, a codec's noise and clipping. The sources' images get
 * those flaws that are linear. */
void add_flaws(struct random *random, double noise_level, struct labelled_scene *scene);

#endif
