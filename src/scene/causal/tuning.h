/* The tuned constants of causal analysis, set on scenes of the validation sounds. A block is
 * 128 ms, a map's values run from 0 to 1, and log-odds are natural logarithms. */
#ifndef TYTO_SCENE_CAUSAL_TUNING_H
#define TYTO_SCENE_CAUSAL_TUNING_H

/* The shipped model was trained with these. */

/* The level is averaged over this many blocks, which is about a chunk. */
#define LEVEL_BLOCKS 32.0
/* A block leaves this share of a track's strength, so a sure one outlasts a pause of seconds. */
#define STRENGTH_KEPT 0.95F
/* A block leaves this share of the squared confidences behind a track's direction. */
#define INERTIA_KEPT 0.6F
/* The sum of those confidences counts as at least this, so that a silent track stays put. */
#define LEAST_INERTIA 0.05F
/* A track that sounds looks for its source within this many degrees. */
#define SOUNDING_REACH_DEG 24.0
/* A silent track looks within only this many degrees, lest it take a neighbour's first word. */
#define SILENT_REACH_DEG 14.0
/* The weaker of two tracks ends within this many degrees of the other. */
#define MERGING_DEG 9.0
/* A track must spend this many frames on a source to count as present. */
enum { PRESENT_FRAMES = 2 };
/* A sure track counts as this many degrees nearer to a source than an unseen one. */
#define SURENESS_DEG 10.0
/* The cross-entropy of activity weighs as much as this many decibels of distortion. */
#define CAUSAL_ACTIVITY_WEIGHT 6.0

/* These turn its outputs into objects. */

/* A track sounds from these log-odds of activity on. */
#define SOUNDING_LOG_ODDS (-0.4)
/* An object's audio goes on for this many frames after its last, for the decay. */
enum { DECAY_FRAMES = 8 };
/* The recogniser hears this many of a sound's last steps. */
enum { CLASSIFIED_STEPS = 40 };
/* The recogniser runs again after at most this many frames of sound. */
enum { CLASSIFIED_FRAMES = 8 };
/* A block leaves this share of a beam's covariances, which then span 2.5 s. */
#define COVARIANCE_KEPT 0.95
/* This lead in direct fit settles whether the array is open or rigid. */
#define SETTLED_EVIDENCE 2e4

#endif
