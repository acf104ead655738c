/* The tuned constants that turn a model's outputs into objects, set on simulated validation scenes
 * and conversations. A frame is 100 ms. */
#ifndef TYTO_SCENE_OBJECTS_TUNING_H
#define TYTO_SCENE_OBJECTS_TUNING_H

#include "base/common.h"

/* The chance from which a track is an object: even odds. */
#define LEAST_PRESENCE 0.5
/* The chance from which it sounds in a frame: even odds. */
#define LEAST_ACTIVITY 0.5
/* Of its highest activity, in its place, so that an object that is never sure has frames. */
#define LEAST_SHARE_OF_PEAK 0.7
/* The chance of one class for both parts of a track, below which they are two objects. */
#define DIFFERENT_CLASSES 0.03
/* Frames between such parts; shorter gaps occur within speech. */
enum { PARTING_PAUSE = 3 };
/* Frames in each, for a class to be told. */
enum { LEAST_PART = 3 };
/* Of the loudest object's power (-12 dB), below which a doubtful one is the room's own noise. */
#define FAINT 0.06
/* Of a cell, which limits the gain from sharing out rejected tracks to 20 dB. */
#define LEAST_KEPT_SHARE 0.1F
/* The map's value for a hint. It is high, as no separator checks those. */
#define PREVIEW_CONFIDENCE 0.4F
/* The length of a blind model's direction vector from which it sounds, as in the paper. */
#define BLIND_ACTIVITY 0.5

/* The correlation of two objects in the overlap that speaks neither for a link nor against. */
#define NEUTRAL_LIKENESS 0.3
/* The angle between them that does so; a moving source's errors reach it. */
#define NEUTRAL_DEG 25.0
/* More for each frame of a pause, in which a source may move, */
#define DRIFT_DEG 1.0
/* but not so far that it meets the next talker. */
#define MOST_DRIFT_DEG 15.0
/* The chance of one class that does so: a little above that of guessing among 13. */
#define NEUTRAL_SAME_CLASS 0.12
/* Up to which a doubtful sound is too short to tell its class. */
enum { SNATCH_FRAMES = 5 };

/* Of the energy of an object's loudest frame (-45 dB), to which its file follows its decay. */
#define AUDIBLE 3e-5
/* Of its mean power, that an object needs in an overlap for the correlation to mean anything. */
#define TELLING 0.02
/* Between hints: the pace of a syllable. */
enum { HINT_FRAMES = 3 };
/* That a hint looks back on, as the locator needs context. */
enum { PREVIEW_FRAMES = 15 };

#endif
