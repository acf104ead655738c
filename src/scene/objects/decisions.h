/* The two ways in which turns find their clusters, and clusters become objects. Check
 * clusters_failed after each. */
#ifndef TYTO_SCENE_OBJECTS_DECISIONS_H
#define TYTO_SCENE_OBJECTS_DECISIONS_H

#include "scene/objects/clusters.h"

/* For a file, once all of its `frames` have been heard. A turn that is left without a cluster is a
 * false alarm. */
void review_clusters(struct clusters *clusters, int frames);

/* For a stream that has been heard up to the frame: each turn that has grown chooses anew. */
void follow_turns(struct clusters *clusters, int frame);

/* For a stream: drops a cluster that has joined another, has long been silent or has to make room,
 * and gives its number, which may be 0. Gives NO_CLUSTER if there is none. */
int forget_cluster(struct clusters *clusters, int frame);

#endif
