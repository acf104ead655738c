/* How well a channel fits the sound field that some of its neighbours see.
 *
 * At long wavelengths the field is smooth, whatever its sources, and kriging predicts the channel.
 * Without sound there, it must be a neighbour's sound within the delay that their spacing allows
 * or, for a single frequency, continue the neighbours' plane wave. */
#ifndef TYTO_ARRAY_HEALTH_PREDICTION_H
#define TYTO_ARRAY_HEALTH_PREDICTION_H

#include "array/health/survey.h"

/* Each is NAN if the sound does not tell. */
struct channel_fit {
    double level_db;  /* over what is predicted */
    double agreement; /* 1 for the predicted sound, -1 for its opposite, and 0 for another */
    double residual;  /* the share of the neighbours' power that kriging misses, beyond noise */
    double delay_s;   /* that the spacing does not allow; the agreement is then 0 */
};

/* From the nearest of the channels whose `factor` is not 0, each times that. */
struct channel_fit fit_channel(const struct survey *survey, int channel, const double *factor,
                               int most_neighbours);

/* The channel's level over its neighbours' in the shorter wavelengths that it shares with them. */
double level_above_smooth_db(const struct survey *survey, int channel, const double *factor);

/* How far its quietest near neighbour lies below the louder channels, as in a source's null. */
double valley_depth_db(const struct survey *survey, int channel, const double *factor);

/* On a small array, a sphere's shadow is likelier than a source's null. */
static inline bool shows_nulls(const struct survey *survey) {
    return survey->sample->channels > PREDICTORS;
}

static inline bool is_misfit(struct channel_fit fit) {
    return fabs(fit.level_db) > MOST_MISMATCH_DB || fit.agreement < LEAST_AGREEMENT;
}

/* Whether there is so little to go by that only single channels can be faulted. */
static inline bool is_narrow(const struct survey *survey) {
    return survey->smooth_sounding < FEWEST_SMOOTH_BINS && survey->usual_peak == 0;
}

#endif
