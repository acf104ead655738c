/* What the steered network is told about each object's track. */
#ifndef TYTO_SCENE_STEERED_CONTEXT_H
#define TYTO_SCENE_STEERED_CONTEXT_H

#include "scene/steered/features.h"

/* The whole input for a chunk of about unit power. tracks is [objects][frames]. */
struct steered_input describe_objects(struct tape *tape, const struct manifold *manifold,
                                      const struct channel_spectra *mixture,
                                      const struct track_point *tracks, int objects, int frames);

/* Adds the input's tracks and cues. */
void describe_tracks(struct tape *tape, const struct track_point *tracks, int frames,
                     struct steered_input *input);

/* All but the last three are the locator's confidences. */
struct track_summary {
    float now, before, after, mean, peak;
    int rank, tracks;
    float height; /* of the direction */
};

/* Writes the context of one object's tokens in a step, from its cues in `frame`. */
void put_context(const struct manifold *manifold, const struct steered_input *input, int object,
                 int step, int frame, struct track_summary summary);

/* The track's direction in a row of the outputs' `courses`, with the network's correction. */
tyto_point corrected_direction(const struct receiver *receiver, const float *track,
                               const float *course);

/* Logits, and shifts from the track in units of SHIFT_UNIT. In a chunk, an object's presence is the
 * mean over its frames. */
enum course_column { ACTIVITY, SHIFT_LEFT, SHIFT_UP, PRESENCE, TRACK_COLUMNS };
#define SHIFT_UNIT 0.1

#endif
