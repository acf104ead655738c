/* A case's maps, points and matrices as plain arrays. */
#ifndef TYTO_RESULT_MAP_ARRAYS_H
#define TYTO_RESULT_MAP_ARRAYS_H

#include "result/map_result.h"

/* Writes the method's map[grid points] of a band, over zeros. The case must have kept it. */
void copy_method_map(const struct case_record *record, const struct band_record *band, float *map);

/* As tyto_map_array. */
int copy_case_array(const struct case_record *record, tyto_map_part part, int shape[4],
                    double *values);

#endif
