/* Groups of points that the array does not hear apart. */
#ifndef TYTO_MAP_CLUSTERS_H
#define TYTO_MAP_CLUSTERS_H

#include "array/geometry.h"

#define CLUSTER_BEAMS 1.3

/* Points belong together if a chain of steps shorter than `reach` joins them. Writes each one's
 * cluster, counting from 0, and returns the number of clusters. */
int find_clusters(const tyto_point *point, int count, double reach, int *cluster);

#endif
