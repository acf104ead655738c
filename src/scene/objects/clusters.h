/* Gathers the fragments of a recording's chunks into clusters, one for each source. */
#ifndef TYTO_SCENE_OBJECTS_CLUSTERS_H
#define TYTO_SCENE_OBJECTS_CLUSTERS_H

#include "base/vector.h"
#include "scene/objects/profile.h"

struct cluster {
    struct profile profile;
    int parent; /* the cluster that it has joined; itself if none, and NO_CLUSTER if it is gone */
    bool is_object;
    int number; /* of its object, once that has sounded */
};

enum { NO_CLUSTER = -1 };

/* Evidence for or against a link that the profiles do not hold. */
struct bond {
    int first, second;
    double log_odds;
};

/* Set `priors` and `is_live`, and release it at the end. A live one decides at once, and has a
 * bounded size; the other leaves doubtful cases to review_clusters. */
struct clusters {
    const struct priors *priors;
    bool is_live;
    int chunks;
    struct vector clusters;                /* of struct cluster */
    struct vector bonds;                   /* of struct bond */
    int earlier_count, earlier[MAX_SLOTS]; /* the clusters of the last chunk's fragments */
};

void release_clusters(struct clusters *clusters);

static inline struct cluster *cluster_at(const struct clusters *clusters, int index) {
    return (struct cluster *)clusters->clusters.items + index;
}

/* Follows the parents. May give NO_CLUSTER. */
int root_cluster(const struct clusters *clusters, int index);

/* How alike each fragment and each of the last chunk's sound where the chunks overlap: from -1 to
 * 1, or NAN if that does not tell. */
struct likeness {
    double value[MAX_SLOTS][MAX_SLOTS];
};

/* Writes each fragment's cluster, or NO_CLUSTER. False if memory runs out. */
bool add_fragments(struct clusters *clusters, const struct inference *inference,
                   struct chunk_span span, const struct likeness *likeness, int *chosen);

/* Joins the clusters that the whole recording shows to be one, and decides which are objects. False
 * if memory runs out. */
bool review_clusters(struct clusters *clusters);

/* For live use: drops a cluster that has been silent for long or that has to make room for the next
 * chunk's, and gives its number, which may be 0. Gives NO_CLUSTER if there is none. */
int forget_cluster(struct clusters *clusters, int frame);

/* For a flat receiver that stands in for a solid one: puts each fragment on the side of the known
 * object that it may be, and drops the others. */
void unfold_fragments(const struct clusters *clusters, const struct receiver *flat,
                      struct inference *inference);

/* The log-odds that the cluster is an object. */
double object_log_odds(const struct clusters *clusters, const struct profile *profile);

#endif
