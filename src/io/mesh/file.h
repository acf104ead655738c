/* Meshes and clouds of points: STL, OBJ, PLY and tables. */
#ifndef TYTO_IO_MESH_FILE_H
#define TYTO_IO_MESH_FILE_H

#include "array/mesh.h"
#include "base/arena.h"
#include "base/context.h"

/* Gives at least one face, and none without an area. `metres` is what a unit is worth by a table's
 * header, and 0 if the file names none. */
tyto_status read_mesh(tyto_context *context, struct arena *arena, const char *path,
                      struct mesh *mesh, double *metres);

#endif
