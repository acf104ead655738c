/* A tree of boxes round faces, which finds the nearest point of any of them. */
#ifndef TYTO_MAP_SURFACE_TREE_H
#define TYTO_MAP_SURFACE_TREE_H

#include "array/mesh.h"
#include "base/arena.h"

/* Node 1 holds all faces, and nodes 2n and 2n + 1 each half of those of node n. */
struct face_tree {
    int count;
    struct face *face; /* Those that are close in x and y are close in this list. */
    struct box_3d *box;
};

/* It copies the faces, of which there must be at least one. Check the arena. */
struct face_tree face_tree_create(struct arena *arena, const struct face *faces, int count);

/* Distances along z count `z_weight` times. */
tyto_point nearest_on_faces(const struct face_tree *tree, tyto_point point, double z_weight);

#endif
