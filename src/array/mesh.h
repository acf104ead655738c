/* A shape in space, as triangles or as points alone. */
#ifndef TYTO_ARRAY_MESH_H
#define TYTO_ARRAY_MESH_H

#include "array/geometry.h"

enum { MOST_FACES = 1000000 };

/* A point is a face whose three corners are the same. */
struct face {
    tyto_point corner[3];
};

struct mesh {
    int count;
    struct face *face;
    bool is_cloud; /* All its faces are points. */
};

struct box_3d {
    tyto_point low, high;
};

static inline tyto_point face_centre(const struct face *face) {
    tyto_point first = face->corner[0];
    tyto_point sides =
        point_plus(point_minus(face->corner[1], first), point_minus(face->corner[2], first));
    return point_plus(first, point_scaled(sides, 1.0 / 3));
}

/* Its length is twice the face's area. */
static inline tyto_point face_normal(const struct face *face) {
    return point_cross(point_minus(face->corner[1], face->corner[0]),
                       point_minus(face->corner[2], face->corner[0]));
}

/* The corner from which the longest edge runs to the next. */
int longest_edge(const struct face *face, double *length);

struct box_3d join_boxes(struct box_3d a, struct box_3d b);
/* There must be at least one face. */
struct box_3d box_of_faces(const struct face *faces, int count);

#endif
