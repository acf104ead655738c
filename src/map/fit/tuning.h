/* The fit's tuned constants. Unless a reason is given, they were set on simulated recordings in
 * rooms and free field, on five arrays, and checked on the measurements of docs/results.md.
 *
 * A gain is in units of log-likelihood, a share is of a bin's power unless it says otherwise, and a
 * beam is one wavelength per aperture, in the sine of the direction. */
#ifndef TYTO_MAP_FIT_TUNING_H
#define TYTO_MAP_FIT_TUNING_H

/* Measures that many tests share */

/* This gain is two standard deviations. It is enough for what is expected anyway. */
#define CLEAR_GAIN 2.0
/* This gain is 3.2 standard deviations. It is enough for one more value, or for a peak in one bin.
 */
#define SURE_GAIN 5.0
/* From this share on, a point's power is mostly of one kind. */
#define MOSTLY 0.7
/* A point with this share of another's power is 6 dB fainter, and may be that one's error. */
#define FAINT_RATIO 0.25
/* Real microphones and sources depart from the model by this share of a power or of a range. */
#define MODEL_ERROR 0.05
/* Points that are fewer beams apart than this are not resolved. */
#define RESOLUTION_BEAMS 0.8
/* Within this many beams, points disturb each other. */
#define NEIGHBOUR_BEAMS 3.0

/* The data */

/* The strong points are chosen on this many bins, and the time goes with it. */
enum { SURVEY_BINS = 32 };
/* Another bin joins the survey if the points leave this many times as much of it. */
#define OVERLOOKED_RATIO 3.0
/* The evidence of two bins has this correlation. With less, the survey takes speckle for sources.
 */
#define BIN_CORRELATION 0.15
/* A tone's bin has this many times the power of the bins round it. */
#define TONE_RATIO 2.0
/* A room gives 4 to 25 independent samples for up to four sources, and noise gives more. */
#define FEW_WAVES 30.0
/* A sub-band's edges differ by this many wavelengths across the array, which costs a beam 2 %. */
#define SUB_BAND_WAVELENGTHS 0.6
/* Below this Helmholtz number a map has ten beams or fewer, too few to measure its speckle. */
#define SPECKLE_HELMHOLTZ 2.5
/* A spectrum is taken to be smooth up to this ratio of frequencies. */
#define SMOOTH_RATIO 1.25

/* The noise */

/* Noise is white if a diffuse field's squared coherence with all other microphones is below this.
 */
#define LEAST_DIFFUSE_COHERENCE 0.15
/* Whitening for a smaller diffuse share of the noise changes nothing. */
#define LEAST_DIFFUSE 0.2
/* Whitening for a larger diffuse share of the noise would amplify the microphones' errors. */
#define MOST_DIFFUSE 0.9
/* This quantile of the microphones' leftovers is the usual one, as many may be faulty. */
#define USUAL_QUANTILE 0.35
/* Microphones are weighted once the worst has this many times the usual noise. */
#define UNEVEN_NOISE_RATIO 4.0
/* A bin is whitened anew once the logarithm of a weight or of the white share changes by this. */
#define NOISE_CHANGE 0.3
/* A case is reverberant if the points leave this share, twice what real arrays leave in free field.
 */
#define REVERBERANT_SHARE 0.2
/* A bin cannot show the room once the points' beams cover this share of a diffuse field. */
#define COVERED_SHARE 0.35

/* Priors, as standard deviations */

/* With this spread of the inverse range, sources lie from two thirds of the plane's distance to
 * twice it. */
#define INVERSE_RANGE_SPREAD 0.5
/* This spread is next to no prior. It serves where no distance is given, and for directivities. */
#define WIDE_SPREAD 5.0
/* A point with this inverse range is a plane wave to any array. */
#define LEAST_INVERSE_RANGE 0.005
/* A point with this inverse range nearly touches the array. */
#define MOST_INVERSE_RANGE 20.0
/* A ground usually reflects this share of the pressure. */
#define USUAL_REFLECTION 0.6
/* One bin's reflection differs by this much from that of the case. */
#define BIN_REFLECTION_SPREAD 0.1
/* A source's power changes by this share for each radian of direction. */
#define DIRECTIVITY_SLOPE 0.5
/* The speed of sound is off by this share, as air is at 14 to 26 degrees in 19 rooms of 20. */
#define SPEED_DEVIATION 0.0053
/* The beliefs that close points are alike, and that microphones are, count as this many samples. */
#define PRIOR_SAMPLES 2.0

/* The search */

/* A grid with this step in beams loses about 1 dB between its points. */
#define SEARCH_STEP_BEAMS 0.5
/* Another depth must have this many times the plane's gain. */
#define DEPTH_HANDICAP 1.5
/* This many tries of one scan may fail in the region, and one fewer outside it. */
enum { MOST_FAILURES = 3 };
/* This many rounds in a row may add no point that is both supported and in the region. */
enum { IDLE_ROUNDS = 2 };
/* Such a round goes on from a point that has this share of the evidence that it needs. */
#define PROMISING_EVIDENCE 0.4
/* More points than this cover a line or a panel, and are placed coarsely. */
enum { FINE_POINTS = 12 };
/* A point moves by at most this many beams in one step. */
#define LONGEST_MOVE 0.4
/* One step leaves at least this share of a power. */
#define DEEPEST_CUT 0.03

/* The evidence for a point */

/* With the logarithm of the beams, this gain gives under one false source in 1000 surveys. */
#define CHANCE_GAIN 8.5
/* The same holds for this gain in the residual of all bins, which is calibrated on itself. */
#define SPECKLE_GAIN 6.0
/* Outside the region a point needs this many times the gain, as there is less to lose. */
#define OUTSIDE_FACTOR 1.3
/* A split has few places to try, and needs only this gain. */
#define SPLIT_GAIN 3.5
/* The fainter part of a split has at least this share of the other's power. */
#define SPLIT_RATIO 0.1
/* A point must explain this many times what short blocks smear of its neighbours. */
#define SMEAR_MARGIN 2.0
/* A coherent point must explain this share, as real transfer errors reach 1 %. */
#define COHERENT_SHARE 0.015
/* The microphones' errors leak more than this share of a band's power. */
#define FAINTEST_ROW 1e-4
/* The errors of a moving source's course leak more than this share of a band's power. */
#define FAINTEST_MOVING_ROW 6e-3

/* Free parameters and intervals */

/* Free parameters are kept together if the noise would be this many times as high without them. */
#define NEEDED_PARAMETER_RATIO 2.5
/* With this tilt, a level changes by 6 dB from one edge of the array to the other. */
#define NOTABLE_TILT 0.7
/* The fit absorbs the errors of this many microphones, which gives 95 % intervals on 16 to 64. */
#define LEVERAGE_MICROPHONES 7.0
/* With this many beams in the half space, the bins share all their echoes. */
#define ECHO_BEAMS 14.0

/* Copies and echoes */

/* From this coherence on a point is a copy. A source in another's reverberation reaches 0.25. */
#define COHERENT 0.4
/* A point with this share of the later copies or of the tones of others is their reverberation. */
#define LATE_SHARE 0.5
/* A copy within this many seconds, one step of the correlation, is prompt. */
#define PROMPT_DELAY_S 3e-4
/* After this many seconds, a copy is later than a second source in the region would be. */
#define ECHO_DELAY_S 2e-3
/* A range that is this many times another is farther than the region's corners are. */
#define FAR_RATIO 1.25
/* An echo has at most this many times a perfect mirror's power, for a source that faces the wall.
 */
#define LOUDEST_ECHO 3.0
/* Blocks are taken to keep this share of any coherence, as making good more would raise the noise.
 */
#define LEAST_KEPT 0.25

/* Sources of several points */

/* Within this many beams, a room or a depth hides any other source. */
#define IN_LINE_BEAMS 0.3
/* The longest step along a line or over a panel is this many beams. */
#define CLUSTER_BEAMS 1.4
/* A coherent radiator's level on the array is smooth over this many apertures. */
#define RADIATOR_BLUR 0.25
/* A line's deviation across is at most this share of that along it. */
#define LINE_THINNESS 0.15
/* The steps between a line's or a panel's points deviate by at most this share of their mean. */
#define UNEVENNESS 0.25

#endif
