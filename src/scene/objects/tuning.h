/* The tuned constants that turn a model's outputs into objects. They were set on scenes of the
 * validation sounds, in simulated rooms and the training set's measured ones. A frame is 100 ms,
 * and log-odds are natural logarithms. The weights of the decisions are fitted; see odds.h. */
#ifndef TYTO_SCENE_OBJECTS_TUNING_H
#define TYTO_SCENE_OBJECTS_TUNING_H

#include "base/common.h"

/* Log-odds that nothing outweighs. */
#define CERTAIN 100.0

/* The lead in direct fit that settles whether the array is open or rigid: ten times the largest
 * that pointed the wrong way. A few seconds of near speech give it. */
#define SETTLED_BAFFLE_LEAD 2000.0

/* Fragments */

/* The log-odds of presence below which a track is dropped at once. They are low, as a known source
 * may yet vouch for it. */
#define LEAST_PRESENCE (-2.0)
/* The mean mask that a doubtful track needs besides; below it, it holds next to no sound. */
#define LEAST_CLARITY 0.15
/* The probability from which it sounds in a frame; or, as in the paper, the length of a blind
 * model's direction vector. */
#define LEAST_ACTIVITY 0.5
/* The share of a fragment's highest activity from which it sounds, if that is lower, so that one
 * that is never sure has frames. */
#define LEAST_SHARE_OF_PEAK 0.7
/* The least share of a cell that counts as kept. It limits the gain from sharing out rejected
 * tracks to 20 dB. */
#define LEAST_KEPT_SHARE 0.1F
/* Frames of a pause after which a track may hold another source; shorter gaps occur within speech.
 */
enum { SPLIT_PAUSE = 3 };
/* The step of a track's direction, in degrees, after which it may hold another source. */
#define SPLIT_DEG 8.0
/* The frames that each part of a split track needs, for its class to be told. */
enum { LEAST_PART = 3 };
/* The degrees within which a sound is at a given direction; a track claims about as many. */
#define ANCHOR_DEG 15.0
/* What a direction that the user gives adds to a fragment's log-odds of presence. */
#define ANCHOR_LOG_ODDS 1.0
/* The degrees within which an array that has lost its depth takes a sound for a known source. */
#define UNFOLDED_DEG 25.0

/* Sound above 8 kHz */

/* The factor by which a cell's power must exceed that of 4 to 8 kHz at its time (10 dB). */
#define TREBLE_PROMINENCE 10.0
/* Of a chunk's energy, which a source there needs; and of its loudest frame's, from which it sounds
 * (-30 dB). */
#define TREBLE_SHARE 1e-3
/* Of the power, which must be a plane wave's, where the rest is diffuse. */
#define TREBLE_DIRECTNESS 0.4

/* Turns and clusters */

/* The most log-odds of presence that one fragment or frame lends its cluster. */
#define SUREST_PRESENCE 5.0
/* Of a fragment's mean power, which it needs where two chunks overlap for a correlation there to
 * mean anything. */
#define TELLING 0.02
/* The correlation there from which a fragment goes on with the other's turn. */
#define SURE_LIKENESS 0.7
/* The frames after which a turn ends in any case, so that a wrong step does not join two sources
 * for good. */
enum { LONGEST_TURN = 100 };
/* The frames of silence after which a stream's turn is settled. A chunk's may go on until then. */
enum { SETTLING_FRAMES = 50 };
/* The frames of silence after which a stream forgets a source that is no talker. */
enum { LONGEST_PAUSE = 600 };
/* The share of sounds other than speech that have a twin, as two motors or alarms of one make do.
 * It bounds what sounding alike says for a link. The fit cannot tell it, as its scenes have next to
 * none. */
#define TWIN_SHARE 0.1
/* The scale of distances between unrelated sources, in degrees. */
#define EVEN_SCALE_DEG 60.0
/* The seconds beyond which a length or a pause counts no more, as the fit has few longer ones. */
#define LONGEST_FITTED_S 30.0
/* The cosine from which a talker has the voice of a clip. It is lower than within one recording,
 * as the clip comes from another day and microphone. */
#define NAMED_COSINE 0.5
/* From these log-odds on a sound joins an object, where it may not or not yet be a new one. */
#define FORCED_LINK (-4.0)

/* Audio */

/* Of the energy of an object's loudest frame (-45 dB), to which its file follows its decay. */
#define AUDIBLE 3e-5
/* Of a pattern's mean diagonal, for what a chunk's few frames do not show. */
#define WIENER_LOAD 1e-3F
/* Of a stem, that the Wiener filter gives. The rest is the mask's, whose errors are other ones. */
#define WIENER_SHARE 0.7F
/* Of a stem's amplitude over 16 ms, by which the filter may change it. */
#define WIENER_MOST_CHANGE 0.6
/* Of a covariance's mean diagonal: keeps a filter from amplifying the microphones' noise. */
#define DIAGONAL_LOAD 2e-5
/* Of a bin's mean power (-30 dB), below which a quieter frame counts no more. */
#define WPE_FLOOR 1e-3
/* These and the next gave a recogniser's encoder the features nearest to the dry speech's. */
enum { WPE_PASSES = 2, WPE_WEIGHTS = 24, WPE_FRAMES_PER_WEIGHT = 5, WPE_MOST_TAPS = 8 };
#define LEAST_POSTFILTER 0.2

/* Hints */

/* The map's value for a hint. It is high, as no separator checks those. */
#define HINT_CONFIDENCE 0.4F
/* Between hints: the rate of a syllable. */
enum { HINT_FRAMES = 3 };
/* That a hint looks back on, as the locator needs context. */
enum { HINT_SPAN_FRAMES = 15 };

#endif
