/* The second look at a file's clusters, once all of it has been heard. */
#include "scene/objects/clusters.h"
#include "scene/objects/tuning.h"

#include <stdlib.h>

struct review {
    struct clusters *clusters;
    int count;
    double *bond_log_odds; /* [count]: with one cluster */
};

static bool is_root(const struct review *r, int index) {
    return cluster_at(r->clusters, index)->parent == index;
}

/* Gives NO_CLUSTER unless the best has more than the `least` log-odds. */
static int best_partner(const struct review *r, int index, double least, bool only_objects) {
    const struct clusters *clusters = r->clusters;
    const struct bond *bonds = clusters->bonds.items;
    memset(r->bond_log_odds, 0, r->count * sizeof(double));
    for (const struct bond *bond = bonds; bond && bond < bonds + clusters->bonds.count; bond++) {
        int first = root_cluster(clusters, bond->first),
            second = root_cluster(clusters, bond->second);
        if (first == index || second == index) {
            r->bond_log_odds[first + second - index] += bond->log_odds;
        }
    }
    int best = NO_CLUSTER;
    for (int i = 0; i < r->count; i++) {
        const struct cluster *other = cluster_at(clusters, i);
        if (i != index && is_root(r, i) && (other->is_object || !only_objects)) {
            double log_odds = link_log_odds(clusters->priors, &cluster_at(clusters, index)->profile,
                                            &other->profile) +
                              fmax(r->bond_log_odds[i], -STRONGEST_RIVALRY);
            best = log_odds > least ? i : best;
            least = fmax(log_odds, least);
        }
    }
    return best;
}

static void absorb(const struct review *r, int index, int parent) {
    struct cluster *cluster = cluster_at(r->clusters, index);
    join_profiles(r->clusters->priors->classes, &cluster->profile,
                  &cluster_at(r->clusters, parent)->profile);
    cluster->parent = parent;
    cluster->is_object = false;
}

/* Sure links come first, as they sharpen the profiles for the others. */
static void agglomerate(const struct review *r) {
    static const double thresholds[] = {4, 2, 1, 0.5, 0, 0};
    for (int sweep = 0; sweep < COUNT_OF(thresholds); sweep++) {
        for (int i = r->count - 1; i >= 0; i--) {
            int partner = is_root(r, i) ? best_partner(r, i, thresholds[sweep], false) : NO_CLUSTER;
            if (partner != NO_CLUSTER) {
                absorb(r, i, partner);
            }
        }
    }
}

/* The weakest objects join others, if they can, or else go to the residual. */
static void limit_objects(const struct review *r, int most) {
    for (;;) {
        int objects = 0, weakest = 0;
        double least = INFINITY;
        for (int i = 0; i < r->count; i++) {
            const struct cluster *cluster = cluster_at(r->clusters, i);
            double log_odds =
                cluster->is_object ? object_log_odds(r->clusters, &cluster->profile) : INFINITY;
            log_odds += cluster->profile.anchor > 0 ? MAX_FRAME : 0;
            weakest = log_odds < least ? i : weakest;
            least = fmin(log_odds, least);
            objects += cluster->is_object;
        }
        if (objects <= most) {
            return;
        }
        int partner = best_partner(r, weakest, FORCED_LINK, true);
        cluster_at(r->clusters, weakest)->is_object = false;
        if (partner != NO_CLUSTER) {
            absorb(r, weakest, partner);
        }
    }
}

bool review_clusters(struct clusters *clusters) {
    const struct priors *priors = clusters->priors;
    struct review r = {.clusters = clusters, .count = clusters->clusters.count};
    r.bond_log_odds = calloc(r.count + 1, sizeof(double));
    if (!r.bond_log_odds) {
        return false;
    }
    agglomerate(&r);
    for (int i = 0; i < r.count; i++) {
        struct cluster *cluster = cluster_at(clusters, i);
        cluster->is_object = is_root(&r, i) && object_log_odds(clusters, &cluster->profile) > 0 &&
                             priors->wanted[name_profile(priors, &cluster->profile).class_index];
    }
    if (priors->most_objects > 0) {
        limit_objects(&r, priors->most_objects);
    }
    free(r.bond_log_odds);
    return true;
}
