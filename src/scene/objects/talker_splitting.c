#include "scene/objects/talker_splitting.h"

enum { SORTING_ROUNDS = 4 };

struct member {
    struct turn *turn;
    struct profile rest; /* of the members after it */
    bool is_second;
};

struct splitting {
    const struct clusters *clusters;
    struct member *member;
    int count;
};

static double log_odds_of_one(const struct clusters *clusters, const struct profile *a,
                              const struct profile *b) {
    if (a->frames == 0 || b->frames == 0) {
        return INFINITY;
    }
    struct comparison c = compare_profiles(clusters->priors, a, b, (struct bond){0});
    return link_log_odds(clusters->weights, &c);
}

/* Writes the first member of the later part. */
static double split_in_time(const struct splitting *s, int *cut) {
    int classes = s->clusters->priors->classes;
    for (int i = s->count - 2; i >= 0; i--) {
        s->member[i].rest = s->member[i + 1].rest;
        join_profiles(classes, &s->member[i + 1].turn->profile, &s->member[i].rest);
    }
    struct profile before = {0};
    double least = INFINITY;
    for (int i = 0; i < s->count - 1; i++) {
        join_profiles(classes, &s->member[i].turn->profile, &before);
        double log_odds = log_odds_of_one(s->clusters, &before, &s->member[i].rest);
        if (log_odds < least) {
            least = log_odds;
            *cut = i + 1;
        }
    }
    return least;
}

static const struct profile *most_unlike(const struct splitting *s, const struct profile *other) {
    const struct profile *found = other;
    double highest = -INFINITY;
    for (int i = 0; i < s->count; i++) {
        /* A short turn is unlike anything, and would make a poor seed. */
        const struct profile *own = &s->member[i].turn->profile;
        double distance =
            sqrt(own->voice_frames) * (1 - cosine_similarity(VOICE_SIZE, own->voice, other->voice));
        if (distance > highest) {
            found = own;
            highest = distance;
        }
    }
    return found;
}

/* As k-means does, from two turns that differ much. It sets each member's side. */
static double split_by_voice(const struct splitting *s, const struct profile *whole) {
    struct profile part[2] = {*most_unlike(s, whole)};
    part[1] = *most_unlike(s, &part[0]);
    for (int round = 0; round < SORTING_ROUNDS; round++) {
        struct profile next[2] = {0};
        for (struct member *m = s->member; m < s->member + s->count; m++) {
            const struct profile *own = &m->turn->profile;
            m->is_second = log_odds_of_one(s->clusters, own, &part[1]) >
                           log_odds_of_one(s->clusters, own, &part[0]);
            join_profiles(s->clusters->priors->classes, own, &next[m->is_second]);
        }
        memcpy(part, next, sizeof part);
    }
    return log_odds_of_one(s->clusters, &part[0], &part[1]);
}

double split_talker(struct clusters *clusters, int cluster, double most) {
    struct vector members = {0};
    for (int i = 0; i < clusters->turns.count; i++) {
        if (turn_at(clusters, i)->cluster == cluster) {
            vector_append(&members, &(struct member){.turn = turn_at(clusters, i)},
                          sizeof(struct member));
        }
    }
    clusters->clusters.failed |= members.failed;
    struct splitting s = {.clusters = clusters, .member = members.items, .count = members.count};
    int cut = 0;
    double in_time = split_in_time(&s, &cut);
    double by_voice = split_by_voice(&s, &cluster_at(clusters, cluster)->profile);
    int second = fmin(in_time, by_voice) < most ? free_cluster(clusters) : NO_CLUSTER;
    if (second != NO_CLUSTER) {
        for (int i = 0; i < s.count; i++) {
            if (in_time <= by_voice ? i >= cut : s.member[i].is_second) {
                s.member[i].turn->cluster = second;
            }
        }
        cluster_at(clusters, second)->is_source = cluster_at(clusters, cluster)->is_source;
        cluster_at(clusters, second)->is_object = cluster_at(clusters, cluster)->is_object;
        refresh_cluster(clusters, cluster);
        refresh_cluster(clusters, second);
    }
    vector_release(&members);
    return fmin(in_time, by_voice);
}
