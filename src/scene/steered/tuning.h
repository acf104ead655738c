/* The steered separator's tuned constants. The shipped model was trained with these; the weights
 * of the loss count against an object's distortion in decibels. */
#ifndef TYTO_SCENE_STEERED_TUNING_H
#define TYTO_SCENE_STEERED_TUNING_H

#include "base/common.h"

/* In cells: keeps the spatial pattern of an object with little sound near the expected one. */
#define PRIOR_WEIGHT 2.0F
/* Of the adjacent blocks of time, which smooths a pattern and still lets it move. */
#define NEIGHBOUR_WEIGHT 0.5F
/* Brings the differences of inverse range between objects to about unit size. */
#define SIMILARITY_SCALE 6.0F
/* Of an object's mean cell: the floor of its logarithmic level, -30 dB. */
#define QUIETEST 1e-3F
/* The inverse of the mean cell of a usual object, which has a third of the mixture's power. */
#define USUAL_LEVEL_SCALE 2.0F
/* Of a causal model's spatial patterns, what is kept from block to block: 6 s, and 0.4 s. */
#define LASTING_PATTERN 0.98F
#define RECENT_PATTERN 0.7F

/* Of each object, so that a usual scene of three has the loss of one. */
#define OBJECT_WEIGHT (1.0 / 3)
/* Of the draft masks, which only steer the later blocks. */
#define DRAFT_WEIGHT 0.3
/* Of the cross-entropy of activity, per frame. */
#define ACTIVITY_WEIGHT 3.0
/* Of the direction's error, per SHIFT_UNIT. */
#define SHIFT_WEIGHT 0.5
/* Of the cross-entropy of whether a track is an object. */
#define PRESENCE_WEIGHT 3.0
/* Of the cross-entropy of the class. */
#define CLASS_WEIGHT 1.0
/* The share of a label that is spread over all classes, against overconfidence on few clips. */
#define CLASS_SMOOTHING 0.1
/* Within which a track follows a source. */
#define NEAR_DEG 25.0
/* What a track gains in the pairing by following its source. */
#define NEARNESS_DB 6.0
/* Wanted where the source sounds, but elsewhere: just too little to be listed. */
#define ASTRAY_ACTIVITY 0.35
/* Of distortion: more than 25 dB earns little. */
#define BEST_SHARE 3e-3
/* Of the source in the estimate: less than -20 dB costs little. */
#define WORST_SHARE 1e-2

#endif
