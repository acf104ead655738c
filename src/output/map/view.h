/* A case as the pages draw it. web/map_data.js has its members. */
#ifndef TYTO_OUTPUT_MAP_VIEW_H
#define TYTO_OUTPUT_MAP_VIEW_H

#include "result/map_result.h"

/* The most, for each band. */
struct view_size {
    int points, patches;
    int second_points; /* This is for the second layer, which 0 leaves out. */
};

enum { MOST_PATCHES = 100 };
#define LIVE_VIEW ((struct view_size){.points = 64 * 64, .patches = 40})

json_t *view_json(const tyto_map_result *result, const struct case_record *record,
                  struct view_size size);

#endif
