/* The tuned constants that turn a model's outputs into objects. They were set on scenes of the
 * validation sounds, in simulated rooms and the training set's measured ones. A frame is 100 ms,
 * and log-odds and costs are natural logarithms. */
#ifndef TYTO_SCENE_OBJECTS_TUNING_H
#define TYTO_SCENE_OBJECTS_TUNING_H

#include "base/common.h"

/* Log-odds that nothing outweighs. */
#define CERTAIN 100.0

/* The lead in direct fit that settles whether the array is open or rigid: ten times the largest
 * that pointed the wrong way. A few seconds of near speech give it. */
#define SETTLED_BAFFLE_LEAD 2000.0

/* Fragments */

/* The log-odds from which a track is a fragment. They are low, as its cluster decides. */
#define LEAST_PRESENCE 0.5
/* The probability from which it sounds in a frame. */
#define LEAST_ACTIVITY 0.5
/* Of its highest activity, in its place, so that a fragment that is never sure has frames. */
#define LEAST_SHARE_OF_PEAK 0.7
/* Of a cell, which limits the gain from sharing out rejected tracks to 20 dB. */
#define LEAST_KEPT_SHARE 0.1F
/* The length of a blind model's direction vector from which it sounds, as in the paper. */
#define BLIND_ACTIVITY 0.5
/* The log-odds of such a fragment, for which the model gives none: enough for an object. */
#define BLIND_PRESENCE 5.0
/* Frames of a pause after which a track may hold another source; shorter gaps occur within speech.
 */
enum { SPLIT_PAUSE = 3 };
/* A step of its direction that says as much. */
#define SPLIT_DEG 8.0
/* Frames on each side, for a class to be told. */
enum { LEAST_PART = 3 };
/* The log-odds of one source, below which the track is parted there. */
#define SPLIT_LOG_ODDS (-0.5)
/* Within which a fragment is at a direction that the user gives: about a track's own claim. */
#define ANCHOR_DEG 15.0
/* What that adds to its log-odds. */
#define ANCHOR_LOG_ODDS 1.0
/* Within which an array that has lost its depth takes a fragment for a known object. */
#define UNFOLDED_DEG 25.0

/* Objects */

/* The most log-odds that one fragment lends its cluster. */
#define SUREST_PRESENCE 5.0
/* What the model overstates them by. */
#define PRESENCE_BIAS 0.4
/* The log-odds for each factor of e in the probability of its likeliest class, */
#define FAMILIARITY_WEIGHT 1.2
/* below this. */
#define EVEN_CLASS_PROBABILITY 0.4
/* What an object must outweigh, for each factor of e in the number of chunks, */
#define FALSE_ALARM_COST 1.0
/* up to this many. */
#define MOST_FALSE_ALARM_CHUNKS 20.0

/* Links: places */

/* The log-odds of one source before any evidence. */
#define LINK_PRIOR (-1.0)
/* The scale of distances between unrelated sources. */
#define EVEN_SCALE_DEG 60.0
/* The degrees of freedom of a direction's error, which has heavy tails. */
#define PLACE_TAILS 4.0
/* How far a still source's mean direction varies, as reflections pull it. */
#define STILL_DEG 1.8
/* The error of one frame, which more frames average out. */
#define FRAME_ERROR_DEG 8.0
/* Of the variance of a sound's own directions, that widens its place. */
#define RANGE_SHARE 0.4
/* Of the shorter sound, at which that counts half, as its mean is then known. */
#define RANGE_FRAMES 100.0
/* How much a difference counts that lies across a line or a plane of microphones. */
#define UNHEARD_SHARE 0.3
/* The error of a first or last direction. */
#define END_ERROR_DEG 6.0
/* How far a source strays in a pause of 1 s, */
#define LEAST_DRIFT_DEG 2.0
/* and more for each degree that it moves within a chunk. */
#define DRIFT_BY_UNREST 1.0
/* Of having moved, as most sources keep still. */
#define MOVING_COST 1.5
/* More for each factor of e in the seconds for which both are known. */
#define SETTLED_COST 1.5

/* Links: sounds */

/* At which a voice and a class count half. */
#define TELLING_FRAMES 5.6
/* The log-odds for each unit of the embeddings' cosine, */
#define VOICE_WEIGHT 6.0
/* counted from here. */
#define EVEN_COSINE 0.45
/* For each factor of e in the shorter sound's seconds: the logarithm of the former, and the latter.
 */
#define VOICE_GROWTH 0.2
#define COSINE_GROWTH 0.05
/* The log-odds for each unit of Bhattacharyya's coefficient of the classes' probabilities, */
#define CLASS_LINK_WEIGHT 4.0
/* counted from here. */
#define EVEN_CLASS_OVERLAP 0.6
/* More where the two have next to no class in common, which is below this coefficient. */
#define CLASH_COST 3.0
#define CLASH_OVERLAP 0.15
/* Where both are speech, which says less, as talkers come together. */
#define TALK_COST 0.5
/* The log-odds for each unit of the correlation where two chunks overlap, */
#define LIKENESS_WEIGHT 5.7
/* counted from here, */
#define EVEN_LIKENESS 0.43
/* and the most that it speaks against a link. */
#define UNLIKE_COST 2.0
/* Of its mean power, that a fragment needs there for the correlation to mean anything. */
#define TELLING 0.02
/* Of joining two fragments of one chunk, */
#define RIVALRY_COST 0.7
/* more for each factor of e in the frames in which both sound, */
#define OVERLAP_COST 0.71
/* and the most of that between two clusters, since one source may be split again and again. */
#define STRONGEST_RIVALRY 10.0
/* The log-odds at which a file's fragment joins a cluster at once, and not in the review. */
#define SURE_LINK 2.0
/* The log-odds at which a sound joins an object, where the user allows no more objects. */
#define FORCED_LINK (-4.0)

/* Classes */

/* A fragment counts as its power to this exponent, since faint ones hold much that has leaked. */
#define LOUDNESS_WEIGHT 0.05
/* The factor on the mean logits of 1 s of sound that makes their probabilities true. */
#define CLASS_SHARPNESS 1.0
/* It grows as the length to this exponent, */
#define SHARPENING 0.02
/* up to this many frames. */
#define SHARPEST_FRAMES 100.0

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
/* Above which rooms have little reverberation, and speech little to say. */
#define WPE_TOP_HZ 8000.0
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
