#include "scene/objects/clusters.h"

#include "scene/objects/tuning.h"

enum { MAX_REMEMBERED = 32, LONGEST_PAUSE = 60 * FRAME_RATE };

void release_clusters(struct clusters *clusters) {
    vector_release(&clusters->clusters);
    vector_release(&clusters->bonds);
}

int root_cluster(const struct clusters *clusters, int index) {
    while (index != NO_CLUSTER && cluster_at(clusters, index)->parent != index) {
        index = cluster_at(clusters, index)->parent;
    }
    return index;
}

/* Each chunk is another chance for a false alarm, but a longer recording has few more sources. */
double object_log_odds(const struct clusters *clusters, const struct profile *profile) {
    return profile->anchor > 0
               ? CERTAIN + profile->presence
               : profile->presence + familiarity_log_odds(clusters->priors, profile) -
                     FALSE_ALARM_COST * log(fmin(clusters->chunks, MOST_FALSE_ALARM_CHUNKS));
}

static double overlap_log_odds(double likeness) {
    return isnan(likeness) ? 0 : fmax(LIKENESS_WEIGHT * (likeness - EVEN_LIKENESS), -UNLIKE_COST);
}

/* One source seldom makes two fragments that sound at once. */
static double rivalry_log_odds(const struct inference *inference, int first, int second) {
    int together = 0;
    for (int frame = 0; frame < inference->frames; frame++) {
        together +=
            inference->object[first].active[frame] && inference->object[second].active[frame];
    }
    return -RIVALRY_COST - OVERLAP_COST * log1p(together);
}

struct arrival {
    struct clusters *clusters;
    const struct inference *inference;
    const struct likeness *likeness;
    struct profile profile[MAX_SLOTS];
    bool placed[MAX_SLOTS];
    int chosen[MAX_SLOTS];
};

static double bond_log_odds(const struct arrival *a, int fragment, int cluster) {
    double likest = NAN;
    for (int i = 0; i < a->clusters->earlier_count; i++) {
        likest = a->clusters->earlier[i] == cluster ? fmax(likest, a->likeness->value[fragment][i])
                                                    : likest;
    }
    double log_odds = overlap_log_odds(likest);
    for (int i = 0; i < a->inference->objects; i++) {
        if (i != fragment && a->placed[i] && a->chosen[i] == cluster) {
            log_odds += rivalry_log_odds(a->inference, fragment, i);
        }
    }
    return log_odds;
}

struct link {
    int fragment, cluster;
    double log_odds;
};

static struct link best_link(const struct arrival *a, int fragment, bool only_objects) {
    const struct clusters *clusters = a->clusters;
    struct link best = {.fragment = fragment, .cluster = NO_CLUSTER, .log_odds = -INFINITY};
    for (int i = 0; i < clusters->clusters.count; i++) {
        const struct cluster *cluster = cluster_at(clusters, i);
        if (cluster->parent == i && (cluster->is_object || !only_objects)) {
            double log_odds =
                link_log_odds(clusters->priors, &cluster->profile, &a->profile[fragment]) +
                bond_log_odds(a, fragment, i);
            best = log_odds > best.log_odds
                       ? (struct link){.fragment = fragment, .cluster = i, .log_odds = log_odds}
                       : best;
        }
    }
    return best;
}

static int found_cluster(struct clusters *clusters, const struct profile *profile) {
    int index = 0;
    while (index < clusters->clusters.count && cluster_at(clusters, index)->parent != NO_CLUSTER) {
        index++;
    }
    struct cluster cluster = {.profile = *profile, .parent = index};
    if (index < clusters->clusters.count) {
        *cluster_at(clusters, index) = cluster;
    } else {
        vector_append(&clusters->clusters, &cluster, sizeof cluster);
    }
    return clusters->clusters.failed ? NO_CLUSTER : index;
}

/* Whether another object may begin, with a place kept for each anchor that has none yet. */
static bool has_room(const struct clusters *clusters, const struct profile *profile) {
    int taken = profile->anchor > 0 ? 0 : clusters->priors->anchors;
    for (int i = 0; i < clusters->clusters.count; i++) {
        const struct cluster *cluster = cluster_at(clusters, i);
        taken += cluster->parent == i && cluster->is_object && cluster->profile.anchor == 0;
    }
    return clusters->priors->most_objects == 0 || taken < clusters->priors->most_objects;
}

static void place(struct arrival *a, struct link link) {
    struct clusters *clusters = a->clusters;
    const struct priors *priors = clusters->priors;
    const struct profile *profile = &a->profile[link.fragment];
    double least = clusters->is_live ? 0 : SURE_LINK;
    if (clusters->is_live && !has_room(clusters, profile)) {
        link = best_link(a, link.fragment, true);
        least = FORCED_LINK;
    }
    if (link.log_odds > least) {
        join_profiles(priors->classes, profile, &cluster_at(clusters, link.cluster)->profile);
    } else {
        link.cluster = found_cluster(clusters, profile);
    }
    a->placed[link.fragment] = true;
    a->chosen[link.fragment] = link.cluster;
    if (clusters->is_live && link.cluster != NO_CLUSTER) {
        struct cluster *cluster = cluster_at(clusters, link.cluster);
        cluster->is_object |= object_log_odds(clusters, &cluster->profile) > 0 &&
                              has_room(clusters, &cluster->profile) &&
                              priors->wanted[name_profile(priors, &cluster->profile).class_index];
    }
}

/* The surest link comes first, and of the fragments that have none, the surest. */
static struct link next_link(const struct arrival *a) {
    struct link next = {0};
    double highest = -INFINITY;
    for (int i = 0; i < a->inference->objects; i++) {
        if (!a->placed[i]) {
            struct link link = best_link(a, i, false);
            double rank = link.log_odds > 0 ? link.log_odds : a->profile[i].presence - CERTAIN;
            next = rank > highest || highest == -INFINITY ? link : next;
            highest = fmax(rank, highest);
        }
    }
    return next;
}

static void add_bond(struct clusters *clusters, int first, int second, double log_odds) {
    if (first == second || log_odds == 0) {
        return;
    }
    struct bond bond = {
        .first = min_int(first, second), .second = max_int(first, second), .log_odds = log_odds};
    for (int i = clusters->bonds.count - 1; i >= 0; i--) {
        struct bond *known = (struct bond *)clusters->bonds.items + i;
        if (known->first == bond.first && known->second == bond.second) {
            known->log_odds += log_odds;
            return;
        }
    }
    vector_append(&clusters->bonds, &bond, sizeof bond);
}

static void keep_bonds(const struct arrival *a) {
    struct clusters *clusters = a->clusters;
    for (int i = 0; i < a->inference->objects; i++) {
        for (int j = 0; j < i; j++) {
            add_bond(clusters, a->chosen[i], a->chosen[j], rivalry_log_odds(a->inference, i, j));
        }
        for (int j = 0; j < clusters->earlier_count; j++) {
            add_bond(clusters, a->chosen[i], clusters->earlier[j],
                     fmax(overlap_log_odds(a->likeness->value[i][j]), 0));
        }
    }
}

bool add_fragments(struct clusters *clusters, const struct inference *inference,
                   struct chunk_span span, const struct likeness *likeness, int *chosen) {
    struct arrival a = {.clusters = clusters, .inference = inference, .likeness = likeness};
    clusters->chunks++;
    for (int i = 0; i < inference->objects; i++) {
        a.profile[i] = profile_of(clusters->priors, &inference->object[i], span);
    }
    for (int i = 0; i < inference->objects; i++) {
        place(&a, next_link(&a));
    }
    if (!clusters->is_live) {
        keep_bonds(&a);
    }
    clusters->earlier_count = inference->objects;
    memcpy(clusters->earlier, a.chosen, sizeof a.chosen);
    memcpy(chosen, a.chosen, sizeof a.chosen);
    return !clusters->clusters.failed && !clusters->bonds.failed;
}

static bool outlasts_pauses(const struct clusters *clusters, const struct cluster *cluster) {
    const struct priors *priors = clusters->priors;
    return cluster->is_object &&
           (priors->most_objects > 0 || cluster->profile.anchor > 0 ||
            priors->speech[name_profile(priors, &cluster->profile).class_index]);
}

int forget_cluster(struct clusters *clusters, int frame) {
    struct cluster *oldest = NULL;
    double longest = -INFINITY;
    int count = 0;
    for (int i = 0; i < clusters->clusters.count; i++) {
        struct cluster *cluster = cluster_at(clusters, i);
        if (cluster->parent == i) {
            double pause = (double)frame - cluster->profile.last_frame;
            pause = outlasts_pauses(clusters, cluster) ? -1 / fmax(pause, 1) : pause;
            oldest = pause > longest ? cluster : oldest;
            longest = fmax(pause, longest);
            count++;
        }
    }
    if (!oldest || (longest <= LONGEST_PAUSE && count <= MAX_REMEMBERED)) {
        return NO_CLUSTER;
    }
    for (int i = 0; i < clusters->earlier_count; i++) {
        clusters->earlier[i] =
            clusters->earlier[i] == oldest->parent ? NO_CLUSTER : clusters->earlier[i];
    }
    oldest->parent = NO_CLUSTER;
    return oldest->number;
}

void unfold_fragments(const struct clusters *clusters, const struct receiver *flat,
                      struct inference *inference) {
    int kept = 0;
    for (int i = 0; i < inference->objects; i++) {
        struct inferred_object object = inference->object[i];
        tyto_point heard = {0};
        for (int frame = 0; frame < inference->frames; frame++) {
            heard = point_plus(heard, point_scaled(object.direction[frame], object.active[frame]));
        }
        double nearest = UNFOLDED_DEG, side = 0;
        for (int j = 0; j < clusters->clusters.count; j++) {
            const struct cluster *known = cluster_at(clusters, j);
            if (known->parent == j && object_log_odds(clusters, &known->profile) > 0) {
                tyto_point mean = point_unit(known->profile.direction_sum);
                double apart = angle_deg(point_unit(heard), fold_direction(flat, mean));
                side = apart < nearest ? copysign(1, point_dot(mean, flat->normal)) : side;
                nearest = fmin(nearest, apart);
            }
        }
        for (int frame = 0; frame < inference->frames && side < 0; frame++) {
            tyto_point u = object.direction[frame];
            object.direction[frame] =
                point_minus(u, point_scaled(flat->normal, 2 * point_dot(u, flat->normal)));
        }
        inference->object[kept] = object;
        kept += side != 0;
    }
    inference->objects = kept;
}
