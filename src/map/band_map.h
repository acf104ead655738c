/* The delay-and-sum map of a band, as the pictures show it. */
#ifndef TYTO_MAP_BAND_MAP_H
#define TYTO_MAP_BAND_MAP_H

#include "map/task.h"

/* Writes map[grid points] over zeros. Unlike delay_and_sum, it leaves out the negative values of
 * the band's sum and not those of each bin, which lets it cost far less. False if memory runs out.
 */
bool draw_band_map(const struct map_task *task, const struct grid *grid,
                   const tyto_map_options *options, float *map);

#endif
