/* The locator's and the tracker's tuned constants, set on simulated validation scenes. A map's
 * values run from 0 to 1. The shipped model was trained with these, but with jumps of 25 deg. */
#ifndef TYTO_SCENE_LOCATE_TUNING_H
#define TYTO_SCENE_LOCATE_TUNING_H

#include "base/common.h"

/* Of a diffuse field's power: keeps the whitening from amplifying gain errors without bound. */
#define SENSOR_NOISE 2e-3
/* Degrees from a direction that the array reports, so that a flat one keeps its horizon. */
#define LISTED_WITHIN 8.0

/* The deviation of a source's peak in the wanted map, so that it covers several directions. */
#define SPREAD_DEG 9.0
/* Where an untrained map starts, since most of a map is empty. */
#define USUAL_LOGIT (-4.0F)
/* Of each block, that a causal locator's mean of a direction's course takes in: 2 s. */
#define COURSE_RATE 0.0625F

/* Of the map's value, for each degree that a track moves. */
#define STEP_COST 0.03F
/* More where there is nothing, so that a track does not wander to another source in a pause. */
#define BLIND_STEP_COST 0.1F
/* The map's value from which a source counts as sighted. */
#define SEEN 0.3F
/* Round a track, within which later ones find nothing: about a peak's width. */
#define CLAIMED_DEG 17.0
/* Round a track, within which the map refines its direction off the grid. */
#define MEASURED_DEG 30.0
/* Beyond what twice a track's speed explains, from which it is cut: another talker has begun. */
#define JUMP_DEG 15.0
/* On each side, over which a direction is smoothed; sources move slowly. */
enum { SMOOTHING_FRAMES = 12 };
/* Over which the speed before and after a jump is measured; one alone is too noisy. */
enum { SPEED_SIGHTINGS = 3 };

/* The map's value that a track must reach. It is low, as the separator rejects false ones. */
#define LEAST_CONFIDENCE 0.06F

#endif
