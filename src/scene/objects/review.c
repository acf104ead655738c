/* A file's decisions, which are made once all of it has been heard. */
#include "scene/objects/decisions.h"
#include "scene/objects/talker_splitting.h"
#include "scene/objects/tuning.h"

#include <stdlib.h>

/* Turns join the clusters in batches, so that the work does not grow as their number squared. */
enum { BATCH_TURNS = 100, REVIEW_ROUNDS = 2 };

static bool is_used(const struct clusters *clusters, int index) {
    return cluster_at(clusters, index)->profile.frames > 0;
}

/* Makes the surest link, again and again, as each sharpens a profile for the others. */
static void agglomerate(struct clusters *clusters, struct link_search search) {
    int count = clusters->clusters.count;
    struct link *best = calloc(count + 1, sizeof *best);
    clusters->clusters.failed |= !best;
    for (int from = NO_CLUSTER, to = NO_CLUSTER; best;) {
        int surest = NO_CLUSTER;
        for (int i = 0; i < count; i++) {
            if (!is_used(clusters, i)) {
                continue;
            }
            if (to == NO_CLUSTER || i == to || best[i].cluster == from || best[i].cluster == to) {
                best[i] = best_link(clusters, i, search);
            }
            if (best[i].log_odds > (surest == NO_CLUSTER ? 0 : best[surest].log_odds)) {
                surest = i;
            }
        }
        if (surest == NO_CLUSTER) {
            break;
        }
        from = surest;
        to = best[from].cluster;
        merge_cluster(clusters, from, best[from]);
    }
    free(best);
}

static bool is_doubtful(const struct turn *turn) {
    return turn->profile.surest <= 0;
}

static void gather_turns(struct clusters *clusters) {
    for (int i = 0; i < clusters->turns.count; i++) {
        if (!is_doubtful(turn_at(clusters, i))) {
            detach_turn(clusters, turn_at(clusters, i));
        }
        if ((i + 1) % BATCH_TURNS == 0 || i + 1 == clusters->turns.count) {
            agglomerate(clusters, (struct link_search){0});
        }
    }
}

/* Each turn is taken out of its cluster, and joins the one that fits it best. */
static void reassign_turns(struct clusters *clusters) {
    for (int i = 0; i < clusters->turns.count; i++) {
        struct turn *turn = turn_at(clusters, i);
        int own = is_doubtful(turn) ? NO_CLUSTER : detach_turn(clusters, turn);
        if (own != NO_CLUSTER) {
            struct link link = best_link(clusters, own, (struct link_search){0});
            if (link.log_odds > 0) {
                merge_cluster(clusters, own, link);
            }
        }
    }
}

static void split_talkers(struct clusters *clusters) {
    for (int i = 0, count = clusters->clusters.count; i < count; i++) {
        if (is_talker(clusters->priors, &cluster_at(clusters, i)->profile)) {
            split_talker(clusters, i, clusters->weights->split_log_odds);
        }
    }
}

static void find_sources(const struct clusters *clusters, double length_s) {
    for (int i = 0; i < clusters->clusters.count; i++) {
        struct cluster *cluster = cluster_at(clusters, i);
        cluster->is_source =
            is_used(clusters, i) &&
            object_log_odds(clusters->weights, clusters->priors, &cluster->profile, length_s) > 0;
        cluster->is_object = cluster->is_source && is_wanted(clusters->priors, &cluster->profile);
    }
}

/* A source that is known from the rest of the file vouches for a sound that the model doubts. */
static void adopt_doubtful_turns(struct clusters *clusters) {
    for (int i = 0; i < clusters->turns.count; i++) {
        struct turn *turn = turn_at(clusters, i);
        int own = is_doubtful(turn) ? detach_turn(clusters, turn) : NO_CLUSTER;
        if (own == NO_CLUSTER) {
            continue;
        }
        struct link link = best_link(clusters, own, (struct link_search){.among = ONLY_SOURCES});
        if (link.log_odds > 0) {
            merge_cluster(clusters, own, link);
        } else {
            turn->cluster = NO_CLUSTER;
            refresh_cluster(clusters, own);
        }
    }
}

/* The weakest objects join others, if they can, or else go to the residual. */
static void limit_objects(const struct clusters *clusters, int most) {
    for (;;) {
        int objects = 0, weakest = 0;
        double least = INFINITY;
        for (int i = 0; i < clusters->clusters.count; i++) {
            const struct cluster *cluster = cluster_at(clusters, i);
            if (!cluster->is_object) {
                continue;
            }
            double log_odds =
                object_log_odds(clusters->weights, clusters->priors, &cluster->profile, 0);
            if (log_odds < least) {
                weakest = i;
                least = log_odds;
            }
            objects++;
        }
        if (objects <= most) {
            return;
        }
        struct link link =
            best_link(clusters, weakest, (struct link_search){.among = ONLY_OBJECTS});
        cluster_at(clusters, weakest)->is_object = false;
        if (link.log_odds > FORCED_LINK) {
            merge_cluster(clusters, weakest, link);
        }
    }
}

static void merge_likeliest_talkers(const struct clusters *clusters) {
    struct link best = {.log_odds = -INFINITY};
    int from = 0;
    for (int i = 0; i < clusters->clusters.count; i++) {
        if (is_talking_object(clusters->priors, cluster_at(clusters, i))) {
            struct link link = best_link(
                clusters, i, (struct link_search){.allows_moves = true, .among = ONLY_TALKERS});
            if (link.log_odds > best.log_odds) {
                best = link;
                from = i;
            }
        }
    }
    merge_cluster(clusters, from, best);
}

static void split_likeliest_talker(struct clusters *clusters) {
    int chosen = NO_CLUSTER;
    double least = INFINITY;
    for (int i = 0; i < clusters->clusters.count; i++) {
        if (is_talking_object(clusters->priors, cluster_at(clusters, i))) {
            double log_odds = split_talker(clusters, i, -INFINITY);
            if (log_odds < least) {
                chosen = i;
                least = log_odds;
            }
        }
    }
    if (chosen != NO_CLUSTER) {
        split_talker(clusters, chosen, INFINITY);
    }
}

/* There stay fewer if there are too few turns of speech. */
static void settle_talkers(struct clusters *clusters, int speakers) {
    for (int missing = speakers - count_talkers(clusters); missing > 0; missing--) {
        split_likeliest_talker(clusters);
    }
    while (count_talkers(clusters) > speakers) {
        merge_likeliest_talkers(clusters);
    }
}

void review_clusters(struct clusters *clusters, int frames) {
    const struct priors *priors = clusters->priors;
    double length_s = (double)frames / FRAME_RATE;
    /* A seat is cheap and sure, and gathers the seconds of speech by which voices can be told. */
    gather_turns(clusters);
    for (int round = 0; round < REVIEW_ROUNDS; round++) {
        split_talkers(clusters);
        reassign_turns(clusters);
    }
    find_sources(clusters, length_s);
    adopt_doubtful_turns(clusters);
    /* What was split on trial is joined again, unless its parts fit talkers in other seats better.
     */
    agglomerate(clusters, (struct link_search){.allows_moves = true});
    find_sources(clusters, length_s);
    if (priors->speakers > 0) {
        settle_talkers(clusters, priors->speakers);
    }
    if (priors->most_objects > 0) {
        limit_objects(clusters, priors->most_objects);
    }
}
