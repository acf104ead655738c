/* The one table of a recording's sources, for files and for streams.
 *
 * A turn is a stretch of sound that is surely one source's: fragments that sound alike where their
 * chunks overlap, or a causal track's frames between two pauses. A cluster is the turns that are
 * taken for one source. A stream's turns find their clusters as they grow, in follow_turns, and a
 * file's at its end, in review_clusters. */
#ifndef TYTO_SCENE_OBJECTS_CLUSTERS_H
#define TYTO_SCENE_OBJECTS_CLUSTERS_H

#include "base/vector.h"
#include "scene/objects/odds.h"

enum { NO_CLUSTER = -1, NO_TURN = -1 };

struct turn {
    struct profile profile;
    int cluster;     /* or NO_CLUSTER */
    bool has_moved;  /* its talker had another seat before */
    bool has_grown;  /* since it last chose its cluster */
    bool is_settled; /* it is over, and its cluster has taken it in for good */
};

struct cluster {
    struct profile profile; /* of all its turns; it has no frames if the entry is free */
    struct profile settled; /* of those that are */
    bool is_source;         /* it is no false alarm */
    bool is_object;         /* it is a source of a wanted class, and there is room for it */
    int number;             /* of its object, once that has sounded */
    struct bond bond;       /* with the cluster for which best_link last looked */
};

/* Turns are numbered from 0 for the whole recording. A stream forgets the old ones. */
struct clusters {
    const struct priors *priors;
    const struct odds_weights *weights;
    bool is_live;
    int first_turn;         /* the number of the oldest that is kept */
    int admitted_frame;     /* when a stream's last object began */
    struct vector turns;    /* of struct turn */
    struct vector bonds;    /* of struct turn_bond */
    struct vector clusters; /* of struct cluster */
};

/* Release it at the end. */
struct clusters create_clusters(const struct priors *priors, const struct odds_weights *weights,
                                bool is_live);
void release_clusters(struct clusters *clusters);

/* Whether memory has run out in any call. */
static inline bool clusters_failed(const struct clusters *clusters) {
    return clusters->turns.failed || clusters->bonds.failed || clusters->clusters.failed;
}

static inline struct turn *turn_at(const struct clusters *clusters, int index) {
    return (struct turn *)clusters->turns.items + index;
}

static inline struct cluster *cluster_at(const struct clusters *clusters, int index) {
    return (struct cluster *)clusters->clusters.items + index;
}

/* By its number. NULL for NO_TURN, and for one that is forgotten. */
struct turn *find_turn(const struct clusters *clusters, int turn);
/* NULL if the turn has none. */
struct cluster *cluster_of_turn(const struct clusters *clusters, int turn);

/* Gives the number of the turn that has the part: a new one for NO_TURN, or if the old one has
 * lasted long. Gives NO_TURN if memory runs out. */
int add_to_turn(struct clusters *clusters, int turn, const struct profile *part);
/* Adds to the bond of two turns, unless either is NO_TURN. */
void bind_turns(struct clusters *clusters, int first, int second, struct bond bond);

/* Drops the oldest, with their bonds. */
void forget_turns(struct clusters *clusters, int count);

/* For an array that has lost its depth, and hears a direction and its mirror image alike: 1 if a
 * known source lies at the first, -1 if at the second, and 0 if at neither. */
int known_side(const struct clusters *clusters, tyto_point direction, tyto_point mirrored);

/* The steps of which both ways to decide are made. They name clusters by their indices. */

/* A free entry. NO_CLUSTER if memory runs out. */
int free_cluster(struct clusters *clusters);
/* Makes the profile anew from the turns. */
void refresh_cluster(const struct clusters *clusters, int cluster);
/* Gives the turn a cluster of its own, unless it has one. NO_CLUSTER if memory runs out. */
int detach_turn(struct clusters *clusters, struct turn *turn);

struct link {
    int cluster; /* or NO_CLUSTER */
    double log_odds;
    bool is_move;
};

struct link_search {
    bool allows_moves;
    enum { ANY_CLUSTER, ONLY_SOURCES, ONLY_OBJECTS, ONLY_TALKERS } among;
    const struct cluster *favourite; /* gets the weight of staying; or NULL */
};

struct link best_link(const struct clusters *clusters, int cluster, struct link_search search);
/* The link's cluster takes all of the other's turns, and leaves it without frames. */
void merge_cluster(const struct clusters *clusters, int cluster, struct link link);

bool is_wanted(const struct priors *priors, const struct profile *profile);
/* Whether it is an object, and speech. */
bool is_talking_object(const struct priors *priors, const struct cluster *cluster);
int count_talkers(const struct clusters *clusters);

/* The name of the given voice that it is most like, unless that is far or fits another talker
 * better. Or NULL. */
const char *name_talker(const struct clusters *clusters, const struct cluster *cluster);

#endif
