/* The steered separator's tuned constants. The shipped model was trained with these; the weights
 * of the loss count against an object's distortion in decibels. */
#ifndef TYTO_SCENE_STEERED_TUNING_H
#define TYTO_SCENE_STEERED_TUNING_H

#include "base/common.h"

/* The expected spatial pattern counts as this many cells, which steadies a faint object's. */
#define PRIOR_WEIGHT 2.0F
/* The adjacent blocks of time have this weight, which smooths a pattern and still lets it move. */
#define NEIGHBOUR_WEIGHT 0.5F
/* This factor brings the differences of similarity between objects to about unit size. */
#define SIMILARITY_SCALE 6.0F
/* A logarithmic level has its floor at this share of the object's mean cell, or -30 dB. */
#define QUIETEST 1e-3F
/* This is the inverse of the mean cell of a usual object, which has a third of the power. */
#define USUAL_LEVEL_SCALE 2.0F
/* A block leaves this share of a causal model's lasting spatial pattern, which then spans 6 s. */
#define LASTING_PATTERN 0.98F
/* A block leaves this share of a causal model's recent spatial pattern, which then spans 0.4 s. */
#define RECENT_PATTERN 0.7F

/* Each object has this weight, so that a usual scene of three has the loss of one. */
#define OBJECT_WEIGHT (1.0 / 3)
/* The draft masks have this weight, as they only steer the later blocks. */
#define DRAFT_WEIGHT 0.3
/* The cross-entropies of whether a track is an object, and whether it sounds, have this weight. */
#define DECISION_WEIGHT 3.0
/* A direction's error of one SHIFT_UNIT has this weight. */
#define SHIFT_WEIGHT 0.5
/* This share of a label is spread over all classes, against overconfidence on few clips. */
#define CLASS_SMOOTHING 0.1
/* A track follows a source that lies within this many degrees. */
#define NEAR_DEG 25.0
/* A track gains this many decibels in the pairing by following its source. */
#define NEARNESS_DB 6.0
/* A track whose source sounds elsewhere should have this activity, just too little to be listed. */
#define ASTRAY_ACTIVITY 0.35
/* Less distortion than this share of the power, or -25 dB, earns little. */
#define BEST_SHARE 3e-3
/* Less of the source in the estimate than this share, or -20 dB, costs little more. */
#define WORST_SHARE 1e-2

#endif
