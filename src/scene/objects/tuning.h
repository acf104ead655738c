/* The tuned constants that turn a model's outputs into objects. They were set on scenes of the
 * validation sounds, in simulated rooms and the training set's measured ones. A frame is 100 ms,
 * and log-odds are natural logarithms. The weights of the decisions are fitted; see odds.h. */
#ifndef TYTO_SCENE_OBJECTS_TUNING_H
#define TYTO_SCENE_OBJECTS_TUNING_H

#include "base/common.h"

/* Nothing outweighs these log-odds. */
#define CERTAIN 100.0

/* This lead in direct fit settles whether the array is open or rigid. It is ten times the largest
 * that pointed the wrong way, and a few seconds of near speech give it. */
#define SETTLED_BAFFLE_LEAD 2000.0

/* Fragments */

/* A track is dropped at once below these log-odds of presence. They are low, as a known source may
 * yet vouch for it. */
#define LEAST_PRESENCE (-2.0)
/* A doubtful track also needs this mean mask, below which it holds next to no sound. */
#define LEAST_CLARITY 0.15
/* A track sounds in a frame from this probability on or, as in the paper, from this length of a
 * blind model's direction vector. */
#define LEAST_ACTIVITY 0.5
/* A fragment also sounds from this share of its highest activity, so an unsure one has frames. */
#define LEAST_SHARE_OF_PEAK 0.7
/* At least this share of a cell counts as kept, so sharing out rejected tracks gains at most 20 dB.
 */
#define LEAST_KEPT_SHARE 0.1F
/* After a pause of this many frames a track may hold another source. Speech has shorter gaps. */
enum { SPLIT_PAUSE = 3 };
/* After a step of this many degrees, a track may hold another source. */
#define SPLIT_DEG 8.0
/* Each part of a split track needs this many frames, for its class to be told. */
enum { LEAST_PART = 3 };
/* A sound is at a given direction within this many degrees, about as many as a track claims. */
#define ANCHOR_DEG 15.0

/* Sound above 8 kHz */

/* A cell needs this many times the power of 4 to 8 kHz at its time. */
#define TREBLE_PROMINENCE 10.0
/* This share of the power must be a plane wave's, where the rest is diffuse. */
#define TREBLE_DIRECTNESS 0.4

/* Turns and clusters */

/* One fragment or frame lends its cluster at most these log-odds of presence. */
#define SUREST_PRESENCE 5.0
/* Where two chunks overlap, a fragment needs this share of its mean power for a correlation to mean
 * anything. */
#define TELLING 0.02
/* From this correlation in two chunks' overlap on, a fragment goes on with the other's turn. */
#define SURE_LIKENESS 0.7
/* A turn ends after this many frames, so that a wrong step does not join two sources for good. */
enum { LONGEST_TURN = 100 };
/* A stream's turn is settled after this many frames of silence. A chunk's may go on until then. */
enum { SETTLING_FRAMES = 50 };
/* A stream forgets a source that is no talker after this many frames of silence. */
enum { LONGEST_PAUSE = 600 };
/* This share of sounds other than speech have a twin, as two motors or alarms of one make do. It
 * bounds what sounding alike says for a link. The fit cannot tell it, as its scenes have few. */
#define TWIN_SHARE 0.1
/* The distances between unrelated sources have a scale of this many degrees. */
#define EVEN_SCALE_DEG 60.0
/* A length or a pause counts up to this many seconds, as the fit has few longer ones. */
#define LONGEST_FITTED_S 30.0
/* A talker has the voice of a clip from this cosine on. It is lower than within one recording, as
 * the clip comes from another day and microphone. */
#define NAMED_COSINE 0.5
/* From these log-odds on a sound joins an object, where it may not be a new one. */
#define FORCED_LINK (-4.0)

/* Audio */

/* An object's file follows its decay down to this share of its loudest frame, or -45 dB. */
#define AUDIBLE 3e-5
/* This share of a pattern's mean diagonal stands for what a chunk's few frames do not show. */
#define WIENER_LOAD 1e-3F
/* The Wiener filter gives this share of a stem, and the mask, which errs otherwise, the rest. */
#define WIENER_SHARE 0.7F
/* The filter may change a stem by this share of its amplitude over 16 ms. */
#define WIENER_MOST_CHANGE 0.6
/* This share of a covariance's mean diagonal keeps a filter from amplifying the microphones' noise.
 */
#define DIAGONAL_LOAD 2e-5

/* The next four gave a recogniser's encoder the features nearest to the dry speech's. */

/* Late reverberation is predicted in this many passes. */
enum { WPE_PASSES = 2 };
/* The filter that predicts late reverberation has at most this many weights for a channel. */
enum { WPE_WEIGHTS = 24 };
/* Each weight of the filter that predicts late reverberation needs this many frames. */
enum { WPE_FRAMES_PER_WEIGHT = 5 };
/* The mask after an enhancing beam leaves at least this share of the amplitude. */
#define LEAST_POSTFILTER 0.2

/* Hints */

/* Hints come this many frames apart, at the rate of syllables. */
enum { HINT_FRAMES = 3 };
/* A hint looks back on this many frames, as the locator needs context. */
enum { HINT_SPAN_FRAMES = 15 };

#endif
