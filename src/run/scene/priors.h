/* From what a caller knows of a recording to the priors of its objects. */
#ifndef TYTO_RUN_SCENE_PRIORS_H
#define TYTO_RUN_SCENE_PRIORS_H

#include "model/loaded_scene_model.h"
#include "scene/objects/priors.h"

/* Sets all but the receiver. */
tyto_status read_priors(tyto_context *context, struct arena *arena, const tyto_scene_model *model,
                        const tyto_scene_priors *given, struct priors *priors);

/* Refuses poses whose times have no unit, and are far too long for seconds. A stream's duration is
 * INFINITY. */
tyto_status check_turning_unit(tyto_context *context, const struct priors *priors,
                               double duration_s);

/* Warns if the array's poses leave much of a recording of this length uncovered. */
void check_turning(tyto_context *context, const struct priors *priors, const char *input,
                   double start_s, double end_s);

#endif
