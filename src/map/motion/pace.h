/* Finds how fast a body moves or turns.
 *
 * A beam that follows a point hears at each instant what a fixed beam hears at that place. So one
 * film of fixed beams serves every candidate, and the best is the one that sharpens it most. */
#ifndef TYTO_MAP_MOTION_PACE_H
#define TYTO_MAP_MOTION_PACE_H

#include "map/motion/excerpt.h"

/* Both take a whitened block, write NAN if no candidate stands out, and give false if memory runs
 * out. */

/* Along x, in m/s. The region holds at `origin_s`. */
bool find_speed(const struct motion *motion, const struct motion_task *task,
                const struct sound_block *block, double origin_s, double *speed);

/* About the course's hub, in radians a second, and near `*spin` unless that is 0. */
bool find_spin(const struct motion *motion, const struct motion_task *task,
               const struct sound_block *block, double *spin);

/* Of its outermost point, and at least a beam. */
double rotor_radius(const struct motion *motion, const struct motion_task *task);

/* How far the moving points are ahead of their course in this whitened block, in radians; NAN if
 * they are not heard. */
double measure_lead(const struct motion *motion, const struct motion_task *task,
                    const struct sound_block *block);

#endif
