/* Whether the data support one more source. */
#ifndef TYTO_MAP_FIT_EVIDENCE_H
#define TYTO_MAP_FIT_EVIDENCE_H

#include "map/fit/likelihood.h"

/* The log-likelihood that the larger model gains, as a multiple of what chance would give it:
 * above 1, its extra source is real. Both models must be assessed. */
double evidence_for(struct likelihood *likelihood, const struct fit_model *larger,
                    const struct fit_model *smaller);

#define SMEAR_MARGIN 3.0 /* by which a source must outweigh what short blocks smear */

/* The snapshots that would leave the model's misfit by chance, averaged over the bins. */
double effective_snapshots(const struct fit_problem *problem, const struct fit_model *model);

/* False if all that the model leaves could be the smear of its own sources, or is too little to
 * hide anything. */
bool leaves_room(struct likelihood *likelihood, const struct fit_model *model);

#endif
