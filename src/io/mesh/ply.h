/* Stanford's polygon files. */
#ifndef TYTO_IO_MESH_PLY_H
#define TYTO_IO_MESH_PLY_H

#include "io/mesh/builder.h"

/* Reads text, or bytes in either order. `start` follows the word "ply". */
tyto_status parse_ply(struct mesh_builder *builder, const char *start);

/* A number for each face of a mesh. */
struct ply_column {
    const char *name;
    const float *value;
};

/* Writes the binary form. Each face has its own three vertices, which carry its colour. The columns
 * go with the faces or, in a cloud, with the points. */
void print_ply(struct text *file, const struct mesh *mesh, const char *comment,
               const uint8_t (*colours)[3], const struct ply_column *columns, int column_count);

#endif
