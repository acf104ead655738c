/* A stream's decisions, which are made at once and in bounded memory. */
#include "scene/objects/decisions.h"
#include "scene/objects/tuning.h"

enum { MOST_REMEMBERED = 32 };

/* Whether another object may begin, with a place kept for each anchor that has none yet. */
static bool has_room(const struct clusters *clusters, const struct profile *profile) {
    int taken = profile->anchor > 0 ? 0 : clusters->priors->anchors;
    for (int i = 0; i < clusters->clusters.count; i++) {
        const struct cluster *cluster = cluster_at(clusters, i);
        taken += cluster->is_object && cluster->profile.anchor == 0;
    }
    return clusters->priors->most_objects == 0 || taken < clusters->priors->most_objects;
}

static bool is_surplus_talker(const struct clusters *clusters, const struct profile *profile) {
    const struct priors *priors = clusters->priors;
    return priors->speakers > 0 && is_talker(priors, profile) &&
           count_talkers(clusters) >= priors->speakers;
}

/* Sources tend to begin early or together, while false alarms come at any time. */
static bool seems_real(const struct clusters *clusters, const struct cluster *cluster, int frame) {
    double waited_s = ((double)frame - clusters->admitted_frame) / FRAME_RATE;
    return cluster->is_source ||
           object_log_odds(clusters->weights, clusters->priors, &cluster->profile, waited_s) > 0;
}

/* A new object cannot be taken back, so a sound's first frames must clearly be no known source's.
 */
static bool is_clearly_new(const struct clusters *clusters, int index) {
    struct link link = best_link(clusters, index, (struct link_search){.among = ONLY_SOURCES});
    return link.log_odds * cluster_at(clusters, index)->profile.frames <
           -clusters->weights->patience_weight;
}

/* A known source comes before a sound that may yet prove a false alarm. */
static struct link choose_link(const struct clusters *clusters, int own, int old, int frame) {
    const struct cluster *cluster = cluster_at(clusters, own);
    struct link_search search = {.allows_moves = true,
                                 .among = ONLY_SOURCES,
                                 .favourite = old == NO_CLUSTER ? NULL : cluster_at(clusters, old)};
    struct link link = best_link(clusters, own, search);
    if (link.log_odds > 0 || cluster->is_object) {
        return link;
    }
    if (seems_real(clusters, cluster, frame) && is_surplus_talker(clusters, &cluster->profile)) {
        search.among = ONLY_TALKERS;
        link = best_link(clusters, own, search);
        link.log_odds = CERTAIN;
    } else if (!has_room(clusters, &cluster->profile)) {
        search.among = ONLY_OBJECTS;
        link = best_link(clusters, own, search);
        link.log_odds -= FORCED_LINK;
    } else if (!cluster->is_source) {
        link = best_link(clusters, own, (struct link_search){.favourite = search.favourite});
    }
    return link;
}

/* The first frames say little, so a class that only leads among many is not yet enough. */
static bool is_surely_wanted(const struct priors *priors, const struct profile *profile) {
    float probability[MAX_CLASSES];
    class_probabilities(priors, profile, probability);
    double lead = 0;
    for (int i = 0; i < priors->classes; i++) {
        lead += priors->possible[i] * (priors->wanted[i] ? probability[i] : -probability[i]);
    }
    return lead > 0 || profile->frames > FRAME_RATE;
}

static void judge_cluster(struct clusters *clusters, int index, int frame) {
    struct cluster *cluster = cluster_at(clusters, index);
    if (!cluster->is_source && seems_real(clusters, cluster, frame) &&
        is_clearly_new(clusters, index)) {
        cluster->is_source = true;
        clusters->admitted_frame = frame;
    }
    const struct profile *profile = &cluster->profile;
    cluster->is_object = cluster->is_source && is_wanted(clusters->priors, profile) &&
                         (cluster->is_object ||
                          (is_surely_wanted(clusters->priors, profile) &&
                           has_room(clusters, profile) && !is_surplus_talker(clusters, profile)));
}

static void follow_turn(struct clusters *clusters, struct turn *turn, int frame) {
    int old = turn->cluster, own = detach_turn(clusters, turn);
    turn->has_grown = false;
    if (own == NO_CLUSTER) {
        return;
    }
    struct link link = choose_link(clusters, own, old, frame);
    if (link.log_odds >
        (cluster_at(clusters, own)->is_source ? clusters->weights->staying_weight : 0)) {
        merge_cluster(clusters, own, link);
        turn->has_moved = link.is_move;
    }
    judge_cluster(clusters, turn->cluster, frame);
}

/* Several turns together may show what none did alone. The object that has sounded longer stays. */
static void settle_turn(const struct clusters *clusters, struct turn *turn) {
    int own = turn->cluster;
    struct cluster *cluster = cluster_at(clusters, own);
    (turn->has_moved ? join_moved_profiles : join_profiles)(clusters->priors->classes,
                                                            &turn->profile, &cluster->settled);
    turn->is_settled = true;
    struct link link =
        best_link(clusters, own, (struct link_search){.allows_moves = true, .among = ONLY_SOURCES});
    if (link.log_odds > clusters->weights->staying_weight) {
        const struct cluster *other = cluster_at(clusters, link.cluster);
        if (cluster->is_object &&
            (!other->is_object || cluster->profile.frames > other->profile.frames)) {
            int absorbed = link.cluster;
            link.cluster = own;
            own = absorbed;
        }
        merge_cluster(clusters, own, link);
    }
}

/* Turns that have a cluster go first, and then the surest. */
static struct turn *next_grown(const struct clusters *clusters) {
    struct turn *next = NULL;
    double highest = -INFINITY;
    for (int i = 0; i < clusters->turns.count; i++) {
        struct turn *turn = turn_at(clusters, i);
        double rank = turn->profile.surest + (turn->cluster != NO_CLUSTER) * CERTAIN;
        if (turn->has_grown && (!next || rank > highest)) {
            next = turn;
            highest = rank;
        }
    }
    return next;
}

void follow_turns(struct clusters *clusters, int frame) {
    for (struct turn *turn; (turn = next_grown(clusters));) {
        follow_turn(clusters, turn, frame);
    }
    int forgotten = 0;
    for (int i = 0; i < clusters->turns.count; i++) {
        struct turn *turn = turn_at(clusters, i);
        if (!turn->is_settled && turn->cluster != NO_CLUSTER &&
            frame - turn->profile.last_frame > SETTLING_FRAMES) {
            settle_turn(clusters, turn);
        }
        forgotten += forgotten == i && (turn->is_settled || turn->cluster == NO_CLUSTER);
    }
    if (forgotten > 0) {
        forget_turns(clusters, forgotten);
    }
}

static bool outlasts_pauses(const struct priors *priors, const struct cluster *cluster) {
    return cluster->is_object && (priors->most_objects > 0 || cluster->profile.anchor > 0 ||
                                  is_talker(priors, &cluster->profile));
}

/* It rises with the pause, and passes 1 when the cluster is to be forgotten. */
static double staleness(const struct priors *priors, const struct cluster *cluster, int frame) {
    if (cluster->profile.frames == 0) {
        return INFINITY;
    }
    double pause = ((double)frame - cluster->profile.last_frame) /
                   (cluster->is_source ? LONGEST_PAUSE : SETTLING_FRAMES);
    if (outlasts_pauses(priors, cluster)) {
        return -1 / fmax(pause, 1e-9);
    }
    return pause;
}

int forget_cluster(struct clusters *clusters, int frame) {
    int stalest = NO_CLUSTER, count = 0;
    double highest = -INFINITY;
    for (int i = 0; i < clusters->clusters.count; i++) {
        const struct cluster *cluster = cluster_at(clusters, i);
        if (cluster->profile.frames > 0 || cluster->number > 0) {
            double own = staleness(clusters->priors, cluster, frame);
            if (own > highest) {
                stalest = i;
                highest = own;
            }
            count++;
        }
    }
    if (highest <= 1 && count <= MOST_REMEMBERED) {
        return NO_CLUSTER;
    }
    for (int i = 0; i < clusters->turns.count; i++) {
        struct turn *turn = turn_at(clusters, i);
        if (turn->cluster == stalest) {
            turn->cluster = NO_CLUSTER;
            turn->is_settled = true;
        }
    }
    int number = cluster_at(clusters, stalest)->number;
    *cluster_at(clusters, stalest) = (struct cluster){0};
    return number;
}
