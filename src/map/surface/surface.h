/* A mesh or a cloud of points to map on, as the array's centre sees it.
 *
 * A position's image is the x and y at which the centre sees it on one plane, and as z its inverse
 * range: that plane's distance over its own. Faces stay flat there, and lines of sight run along z.
 */
#ifndef TYTO_MAP_SURFACE_SURFACE_H
#define TYTO_MAP_SURFACE_SURFACE_H

#include "map/surface/tree.h"
#include "tyto/map.h"

#define WIDEST_VIEW_DEG 76.0 /* A flat array resolves little farther off its axis. */

struct surface {
    struct mesh mesh; /* The faces that are mapped come first. The others are only drawn. */
    int seen;         /* This counts the former. */
    tyto_point centre;
    double z;           /* This is the plane's, at the mean inverse range of the surface. */
    tyto_region region; /* It holds the images of the faces that are mapped. */
    double border;      /* It reaches this far beyond them. */
    double
        spacing; /* The images of neighbouring faces' centres are at most about this far apart. */
    /* An inverse range counts as this many metres across the plane, where the array tells both
     * equally well. */
    double range_weight;
    struct face_tree images; /* These are of the faces that are mapped. */
};

struct surface_request {
    const struct mesh *mesh;
    const struct geometry *array;
    const tyto_region
        *crop; /* Only faces with their centre's x and y in there are mapped. It may be NULL. */
    double longest_edge; /* Longer faces are divided. 0 asks for the default. */
    int threads;
};

enum surface_outcome {
    SURFACE_MADE,
    SURFACE_NO_MEMORY,
    SURFACE_TOO_FINE,
    SURFACE_OUT_OF_VIEW,
    SURFACE_CROPPED_AWAY
};

enum surface_outcome surface_create(struct arena *arena, const struct surface_request *request,
                                    struct surface *surface);

/* The position must lie in front of the array. */
tyto_point surface_image(const struct surface *surface, tyto_point position);
/* Whether all of a face lies within the array's widest view. */
bool is_in_view(const struct surface *surface, const struct face *face);

struct surface_point {
    tyto_point position;
    double distance; /* This is between the two images, in metres across the plane. */
};

/* The point of the surface that the array could most easily take for this position. */
struct surface_point surface_nearest(const struct surface *surface, tyto_point position);
/* The foremost one that is seen in its direction, or closest to that. */
struct surface_point surface_towards(const struct surface *surface, tyto_point position);

/* Whether the surface lies in this direction, or so close that a source on its rim may seem to. */
bool is_in_outline(const struct surface *surface, tyto_point position);

#endif
