/* Finds the points of a moving body, and fixed ones beside it: CLEAN in time, off the grid. */
#ifndef TYTO_MAP_MOTION_SEARCH_H
#define TYTO_MAP_MOTION_SEARCH_H

#include "map/motion/excerpt.h"

/* Spoils the whitened block, and sets the motion's points, with a moving one first. If the rate
 * `is_rough`, its x is refined too, about `origin_s`. False if memory runs out. */
bool find_moving_points(const struct motion_task *task, const struct sound_block *block,
                        bool is_rough, double origin_s, struct motion *motion);

/* The peak of the moving points' map. NAN if memory runs out. */
double strongest_moving_power(const struct motion_task *task, const struct sound_block *block,
                              struct motion *motion);

#endif
