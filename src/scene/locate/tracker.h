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

/* These take one frame of the map, from 0 to 1. */

/* 1 on the map's peaks, and near 0 on their slopes. A loud source's slopes outlast its claim, and
 * would take the tracks that faint and short sounds need. */
void rate_peaks(const struct sphere *sphere, const float *map, float *rating);
/* Sets `measured` and `confidence` from the map round direction `at`. */
void measure_track(const struct sphere *sphere, const float *map, int at,
                   struct track_point *point);
void claim_direction(const struct sphere *sphere, tyto_point direction, float *map);

/* Two unit vectors across a direction: to its left, and up. */
void tangents_of(tyto_point direction, tyto_point tangent[2]);

#endif
