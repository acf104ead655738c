/* What the readers of meshes share: they list vertices, and polygons of their numbers. */
#ifndef TYTO_IO_MESH_BUILDER_H
#define TYTO_IO_MESH_BUILDER_H

#include "array/mesh.h"
#include "base/arena.h"
#include "base/context.h"
#include "base/text.h"

struct mesh_builder {
    tyto_context *context;
    const char *path;
    const char *bytes; /* This is the whole file, with a terminator. */
    size_t size;
    struct text vertices, triangles; /* These hold tyto_points, and three ints each. */
    int corners, first, last;        /* These are of the polygon so far. */
};

static inline int count_vertices(const struct mesh_builder *builder) {
    return (int)(builder->vertices.length / sizeof(tyto_point));
}

tyto_status add_vertex(struct mesh_builder *builder, tyto_point vertex);

static inline void begin_polygon(struct mesh_builder *builder) {
    builder->corners = 0;
}

/* Vertices count from 0, and may be added later. A polygon becomes a fan of triangles. */
tyto_status add_corner(struct mesh_builder *builder, double vertex);

/* Names the line of a text file in which `at` lies. */
tyto_status refuse_line(const struct mesh_builder *builder, const char *at, const char *expected);

/* Without any polygon, the vertices are a cloud. */
tyto_status finish_mesh(const struct mesh_builder *builder, struct arena *arena, struct mesh *mesh);

#endif
