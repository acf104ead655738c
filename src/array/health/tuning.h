/* The constants of the channel test. Unless a reason is given, they are the middle of the range in
 * which bench/channel_faults.py does best on its tuning seeds. */
#ifndef TYTO_ARRAY_HEALTH_TUNING_H
#define TYTO_ARRAY_HEALTH_TUNING_H

/* How much faster than a free wave the field may vary: a rigid sphere gives 1.5. */
#define SPARE_PATH 1.5
/* The share of a channel's power that the microphones' own errors leave unpredictable. */
#define OWN_ERROR 0.03
/* The largest share of a channel's power that a prediction may be expected to miss. */
#define MOST_UNCERTAINTY 0.3
/* The coherence of neighbours, in size, from which a bin holds sound. */
#define LEAST_COHERENCE 0.35
/* The same, for kriging, whose weights amplify noise. */
#define SMOOTH_COHERENCE 0.6
/* A channel's correlation with its prediction, as a share of the usual one, from which it fits. */
#define LEAST_AGREEMENT 0.5
/* The same, for it to predict others: one wrong member would draw in its whole group. */
#define MEMBER_AGREEMENT 0.75
/* Below the array's louder channels, from where on a neighbourhood lies in a source's null. */
#define VALLEY_DB 7.0
/* Healthy microphones of different types differ by 6 dB, and the least fault that is sought is 10
 * dB. */
#define MOST_MISMATCH_DB 7.0
/* A channel that is further off has too little sound to be corrected. */
#define MOST_CORRECTED_DB 36.0
/* The share of its neighbours' power that a channel's prediction misses in a smooth field. */
#define SMOOTH_RESIDUAL 0.04
/* Radians across the array, and the coherence, within which all microphones hear one level. */
#define EVEN_PHASE 1.0
#define EVEN_COHERENCE 0.85
/* Of a correlation's peak, as a share of what a pure delay would give. */
#define CLEAR_PEAK 0.35
/* A correlation's sign is clear if its opposite peak is below this share of the highest. */
#define CLEAR_SIGN 0.75
/* The share of the correlations' peaks below which no source explains them. */
#define LEAST_GEOMETRY_FIT 0.62

enum {
    PREDICTORS = 8,         /* that predict a channel */
    LINKS = 3,              /* with which it is compared one by one */
    FEWEST_SMOOTH_BINS = 4, /* fewer may all lie in one standing wave's node */
    FEWEST_WIDE_BINS = 20   /* for a correlation in time */
};

#endif
