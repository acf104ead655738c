/* The recogniser's tuned constants. The shipped model was trained with these. */
#ifndef TYTO_SCENE_RECOGNISE_TUNING_H
#define TYTO_SCENE_RECOGNISE_TUNING_H

/* A logarithmic level has its floor at this share of the sound's mean cell, or -45 dB, which is
 * below its high bands. */
#define LEVEL_FLOOR 3e-5F
/* This share of a label is spread over all classes, against overconfidence on few clips. */
#define LABEL_SMOOTHING 0.05
/* The log-odds that two sounds have one origin rise by this for each unit of their cosine. */
#define COSINE_SCALE 10.0
/* At this cosine of their embeddings, two sounds are as likely to have one origin as two. */
#define NEUTRAL_COSINE 0.5
/* An example has this weight, half that of a scene's object, whose mask is a true one. */
#define EXAMPLE_WEIGHT (1.0 / 6)
/* A pair's cross-entropy has this many times the weight of an example's. */
#define PAIR_WEIGHT 2.0

/* The speaker network's levels have their floor at this share of a voice's mean bin, or -40 dB. */
#define VOICE_LEVEL_FLOOR 1e-4F
/* A sound pauses below this share of its usual or highest power, or -30 dB. */
#define PAUSE_SHARE 1e-3F

#endif
