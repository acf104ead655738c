/* The tuned constants of causal analysis, set on scenes of the validation sounds. A block is
 * 128 ms, a map's values run from 0 to 1, and log-odds are natural logarithms. */
#ifndef TYTO_SCENE_CAUSAL_TUNING_H
#define TYTO_SCENE_CAUSAL_TUNING_H

/* The shipped model was trained with these. */

/* Over which the level is averaged: about a chunk. */
#define LEVEL_BLOCKS 32.0
/* The map's value from which a peak gets a track. It is low, as the network rejects false ones. */
#define BIRTH_CONFIDENCE 0.07F
/* Of a track's strength, what a block leaves: a sure track outlasts a pause of some seconds. */
#define STRENGTH_KEPT 0.95F
/* Of the squared confidences behind its direction, what a block leaves, */
#define INERTIA_KEPT 0.6F
/* and the least of them, so that a silent track stays put. */
#define LEAST_INERTIA 0.05F
/* Within which a track that sounds looks for its source, */
#define SOUNDING_REACH_DEG 24.0
/* and one that is silent, which must not take a neighbour's first word. */
#define SILENT_REACH_DEG 14.0
/* Within which the weaker of two tracks ends. */
#define MERGING_DEG 9.0
/* Frames that a track must spend on a source to count as present. */
enum { PRESENT_FRAMES = 2 };
/* How much nearer to a source a sure track counts than one that the locator does not see. */
#define SURENESS_DEG 10.0
/* Of the cross-entropy of activity, against a decibel of distortion. */
#define CAUSAL_ACTIVITY_WEIGHT 6.0

/* These turn its outputs into objects. */

/* The log-odds from which a track sounds, */
#define SOUNDING_LOG_ODDS (-0.2)
/* and from which one that sounded in the last frame goes on. */
#define CONTINUING_LOG_ODDS (-0.6)
/* Frames for which an object's audio goes on after its last, for the decay. */
enum { DECAY_FRAMES = 8 };
/* The steps that the recogniser hears, and the most frames of sound between its runs. */
enum { CLASSIFIED_STEPS = 40, CLASSIFIED_FRAMES = 8 };
/* Of a beam's covariances, what a block leaves: 2.5 s. */
#define COVARIANCE_KEPT 0.95
/* The confidence from which a track tells whether the array is open or rigid, and the evidence
 * after which that is settled. */
#define TELLING_CONFIDENCE 0.4F
#define SETTLED_EVIDENCE 2e4

#endif
