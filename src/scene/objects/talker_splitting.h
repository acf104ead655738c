/* Finds two talkers in one of a file's clusters: one after the other in a seat, or taking turns
 * from one direction. */
#ifndef TYTO_SCENE_OBJECTS_TALKER_SPLITTING_H
#define TYTO_SCENE_OBJECTS_TALKER_SPLITTING_H

#include "scene/objects/clusters.h"

/* Gives the log-odds that the two parts which differ most are one source, or INFINITY for a single
 * turn. If that is below `most`, one part becomes a new cluster. */
double split_talker(struct clusters *clusters, int cluster, double most);

#endif
