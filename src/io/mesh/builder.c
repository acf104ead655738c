#include "io/mesh/builder.h"

#include <string.h>

static tyto_status refuse_size(const struct mesh_builder *builder) {
    return BAD_INPUT(builder->context,
                     "%s has more than the limit of %d faces or points; export it more coarsely",
                     builder->path, MOST_FACES);
}

tyto_status add_vertex(struct mesh_builder *builder, tyto_point vertex) {
    if (!point_is_finite(vertex)) {
        return BAD_INPUT(builder->context, "%s: vertex %d has a coordinate that is not finite",
                         builder->path, count_vertices(builder) + 1);
    }
    if (count_vertices(builder) == 3 * MOST_FACES) {
        return refuse_size(builder);
    }
    text_append(&builder->vertices, &vertex, sizeof vertex);
    return builder->vertices.failed ? NO_MEMORY(builder->context) : TYTO_OK;
}

tyto_status add_corner(struct mesh_builder *builder, double vertex) {
    int index = vertex >= 0 && vertex < 3 * MOST_FACES ? (int)vertex : -1;
    int triangle[3] = {builder->first, builder->last, index};
    if (builder->corners == 0) {
        builder->first = index;
    }
    builder->last = index;
    if (++builder->corners < 3) {
        return TYTO_OK;
    }
    if (builder->triangles.length == MOST_FACES * sizeof triangle) {
        return refuse_size(builder);
    }
    text_append(&builder->triangles, triangle, sizeof triangle);
    return builder->triangles.failed ? NO_MEMORY(builder->context) : TYTO_OK;
}

tyto_status refuse_line(const struct mesh_builder *builder, const char *at, const char *expected) {
    int line = 1;
    for (const char *before = builder->bytes; before < at; before++) {
        line += *before == '\n';
    }
    return BAD_INPUT(builder->context, "%s, line %d: this should be %s", builder->path, line,
                     expected);
}

tyto_status finish_mesh(const struct mesh_builder *builder, struct arena *arena,
                        struct mesh *mesh) {
    int vertices = count_vertices(builder),
        triangles = (int)(builder->triangles.length / sizeof(int[3]));
    int count = triangles > 0 ? triangles : vertices;
    if (count > MOST_FACES) {
        return refuse_size(builder);
    }
    *mesh = (struct mesh){.face = NEW(arena, struct face, count), .is_cloud = triangles == 0};
    if (!mesh->face) {
        return NO_MEMORY(builder->context);
    }
    for (int i = 0; i < count; i++) {
        int index[3] = {i, i, i};
        if (!mesh->is_cloud) {
            memcpy(index, builder->triangles.data + i * sizeof index, sizeof index);
        }
        struct face *face = &mesh->face[mesh->count];
        for (int k = 0; k < 3; k++) {
            if (index[k] < 0 || index[k] >= vertices) {
                return BAD_INPUT(builder->context,
                                 "%s has a face with a vertex that is not among its %d",
                                 builder->path, vertices);
            }
            memcpy(&face->corner[k], builder->vertices.data + index[k] * sizeof(tyto_point),
                   sizeof(tyto_point));
        }
        mesh->count += mesh->is_cloud || point_length(face_normal(face)) > 0;
    }
    if (mesh->count == 0) {
        return BAD_INPUT(builder->context, "%s is an empty mesh: %s", builder->path,
                         triangles > 0 ? "none of its faces has an area"
                                       : "it has no faces and no points");
    }
    return TYTO_OK;
}
