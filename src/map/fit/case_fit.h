/* All that the fit of a case has found, from which its bands' rows are made. */
#ifndef TYTO_MAP_FIT_CASE_FIT_H
#define TYTO_MAP_FIT_CASE_FIT_H

#include "map/fit.h"
#include "map/fit/roles.h"

struct case_fit {
    struct map_task task;
    struct selection *selection; /* with the model's paths traced */
    struct bin_powers *spectrum; /* NULL if all that was asked for is silent */
    struct role role[FIT_MAX_POINTS];
    double smear[FIT_MAX_POINTS];     /* each point's smear_share */
    double floor_power;               /* as fit_floor gives it */
    double tone_gain[FIT_MAX_POINTS]; /* the log-likelihood that each point gains from tones */
};

#endif
