/* A surface for other programs, and for the report. */
#ifndef TYTO_OUTPUT_MAP_MESH_H
#define TYTO_OUTPUT_MAP_MESH_H

#include "result/map_result.h"

/* The faces that were mapped, in the colours of the picture of all bands, with that level and each
 * band's. The case must have a surface and maps. */
void print_map_ply(struct text *file, const struct case_record *record, double range_db);

/* The `Mesh` of web/map_mesh.js, or null without a surface. */
json_t *mesh_json(const struct surface *surface);

#endif
