/* The recogniser's tuned constants. The shipped model was trained with these. */
#ifndef TYTO_SCENE_RECOGNISE_TUNING_H
#define TYTO_SCENE_RECOGNISE_TUNING_H

/* Of a sound's mean cell: the floor of its logarithmic level, -45 dB, below its high bands. */
#define LEVEL_FLOOR 3e-5F
/* The share of a label that is spread over all classes, against overconfidence on few clips. */
#define LABEL_SMOOTHING 0.05
/* The log-odds that two sounds have one origin are this times their embeddings' cosine, */
#define COSINE_SCALE 10.0
/* counted from here. */
#define NEUTRAL_COSINE 0.5
/* Of an example's cross-entropy: half that of a scene's object, whose mask is a true one. */
#define EXAMPLE_WEIGHT (1.0 / 6)
/* Of each pair's cross-entropy, against an example's. */
#define PAIR_WEIGHT 2.0

/* Of a voice's mean bin: the floor of its logarithmic level, -40 dB, as the speaker network was
 * trained. */
#define VOICE_LEVEL_FLOOR 1e-4F
/* Of the energy of a clip's loudest 64 ms (-30 dB), below which it pauses. */
#define CLIP_PAUSE_SHARE 1e-3F

#endif
