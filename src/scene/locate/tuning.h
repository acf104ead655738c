/* The locator's and the tracker's tuned constants, set on simulated validation scenes. A map's
 * values run from 0 to 1. The shipped model was trained with these, but with jumps of 25 deg. */
#ifndef TYTO_SCENE_LOCATE_TUNING_H
#define TYTO_SCENE_LOCATE_TUNING_H

#include "base/common.h"

/* This share of a diffuse field's power keeps the whitening from amplifying gain errors. */
#define SENSOR_NOISE 2e-3
/* A direction is listed within this many degrees of one that the array reports, so that a flat
 * array keeps its horizon. */
#define LISTED_WITHIN 8.0

/* A source's peak in the wanted map has this deviation in degrees, and covers several directions.
 */
#define SPREAD_DEG 9.0
/* An untrained map starts at this logit, since most of a map is empty. */
#define USUAL_LOGIT (-4.0F)
/* A causal locator's mean of a direction's course takes in this share of each block, or 2 s. */
#define COURSE_RATE 0.0625F

/* Each degree that a track moves costs this much of the map's value. */
#define STEP_COST 0.03F
/* A degree costs this much more where there is nothing, lest a track wander off in a pause. */
#define BLIND_STEP_COST 0.1F
/* A source counts as sighted from this value of the map on. */
#define SEEN 0.3F
/* Later tracks find nothing within this many degrees of a track, which is about a peak's width. */
#define CLAIMED_DEG 17.0
/* The map within this many degrees of a track refines its direction off the grid. */
#define MEASURED_DEG 30.0
/* A step of this many degrees beyond what twice a track's speed explains is another talker's. */
#define JUMP_DEG 15.0
/* A direction is smoothed over this many frames on each side, as sources move slowly. */
enum { SMOOTHING_FRAMES = 12 };
/* The speed beside a jump is measured over this many sightings, as one alone is too noisy. */
enum { SPEED_SIGHTINGS = 3 };

/* A track must reach this value of the map. It is low, as the separator rejects false ones. */
#define LEAST_CONFIDENCE 0.06F
/* From this value of the map on, a direction is trusted without the separator's check. */
#define TRUSTED_CONFIDENCE 0.4F

#endif
