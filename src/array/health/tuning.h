/* The constants of the channel test. Unless a reason is given, they are the middle of the range in
 * which bench/channel_faults.py does best on its tuning seeds. */
#ifndef TYTO_ARRAY_HEALTH_TUNING_H
#define TYTO_ARRAY_HEALTH_TUNING_H

/* The field may vary this many times as fast as a free wave, as it does on a rigid sphere. */
#define SPARE_PATH 1.5
/* The microphones' own errors leave this share of a channel's power unpredictable. */
#define OWN_ERROR 0.03
/* A prediction may be expected to miss at most this share of a channel's power. */
#define MOST_UNCERTAINTY 0.3
/* A bin holds sound if the coherence of neighbours has this size. */
#define LEAST_COHERENCE 0.35
/* Kriging needs this coherence of neighbours, as its weights amplify noise. */
#define SMOOTH_COHERENCE 0.6
/* A channel fits if it has this share of the usual correlation with its prediction. */
#define LEAST_AGREEMENT 0.5
/* A channel needs more than this agreement to predict others, as one wrong member would draw in
 * its whole group. */
#define MEMBER_AGREEMENT 0.75
/* A neighbourhood that is this many decibels below the louder channels lies in a source's null. */
#define VALLEY_DB 7.0
/* Healthy microphones of different types differ by 6 dB, and the least fault that is sought is 10
 * dB. */
#define MOST_MISMATCH_DB 7.0
/* A channel that is further off has too little sound to be corrected. */
#define MOST_CORRECTED_DB 36.0
/* In a smooth field, a channel's prediction misses this share of its neighbours' power. */
#define SMOOTH_RESIDUAL 0.04
/* Up to this many radians across the array, all microphones hear one level. */
#define EVEN_PHASE 1.0
/* A bin needs this coherence to tell the microphones' sensitivities. */
#define EVEN_COHERENCE 0.85
/* A correlation's peak is clear at this share of what a pure delay would give. */
#define CLEAR_PEAK 0.35
/* A correlation's sign is clear if its opposite peak is below this share of the highest. */
#define CLEAR_SIGN 0.75
/* A source that fits the geometry explains at least this share of the correlations' peaks. */
#define LEAST_GEOMETRY_FIT 0.62

/* This many neighbours predict a channel. */
enum { PREDICTORS = 8 };
/* A channel is compared with this many neighbours one by one. */
enum { LINKS = 3 };
/* A smooth field needs this many bins, as fewer may all lie in one standing wave's node. */
enum { FEWEST_SMOOTH_BINS = 4 };
/* A correlation in time needs this many bins. */
enum { FEWEST_WIDE_BINS = 20 };

#endif
