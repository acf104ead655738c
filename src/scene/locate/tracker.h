/* Paths through the locator's map, each of which is taken out before the next is sought. */
#ifndef TYTO_SCENE_LOCATE_TRACKER_H
#define TYTO_SCENE_LOCATE_TRACKER_H

#include "scene/locate/manifold.h"

struct track_point {
    tyto_point direction; /* smoothed; a track has one even while its source is silent */
    tyto_point measured;  /* in this frame alone */
    float confidence;
};

/* Gives points[count][frames], the strongest track first. */
struct track_point *find_tracks(struct tape *tape, const struct manifold *manifold,
                                const struct tensor *logits, int count);

/* Two unit vectors across a direction: to its left, and up. */
void tangents_of(tyto_point direction, tyto_point tangent[2]);

#endif
