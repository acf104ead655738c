/* What masks say about their objects, as inputs to later layers. No gradient flows back. */
#ifndef TYTO_SCENE_STEERED_FEEDBACK_H
#define TYTO_SCENE_STEERED_FEEDBACK_H

#include "scene/steered/features.h"

enum feedback_feature { SIMILARITY, RECENT_SIMILARITY, MASK, MASKED_LEVEL, FEEDBACK_FEATURES };

enum { LOUDNESS_CUES = 4, TIMBRE_FEATURES = 2 * STEP_HOPS };

/* In all of these, masks is [objects][cells]. */

/* [objects][BANDS][steps][FEEDBACK_FEATURES][TOKEN_CELLS] */
struct tensor *describe_masks(struct tape *tape, const struct steered_input *input,
                              const struct tensor *masks);

/* [objects][BANDS][steps][TOKEN_CELLS]: the MASKED_LEVEL of those alone. */
struct tensor *describe_masked_levels(struct tape *tape, const struct steered_input *input,
                                      const struct tensor *masks);

/* [objects][frames][LOUDNESS_CUES] */
struct tensor *describe_loudness(struct tape *tape, const struct steered_input *input,
                                 const struct tensor *masks);

/* [objects][SUBBANDS][steps][level, mask][STEP_HOPS] */
struct tensor *describe_timbre(struct tape *tape, const struct steered_input *input,
                               const struct tensor *masks);

#endif
