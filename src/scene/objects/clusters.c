#include "scene/objects/clusters.h"

#include "scene/objects/tuning.h"
#include "scene/steered/tuning.h"

/* Room for a busy stream's, so that it need not allocate as it runs. */
enum { USUAL_TURNS = 64, USUAL_BONDS = 256, USUAL_CLUSTERS = 48 };

/* `first` is the lower number. */
struct turn_bond {
    int first, second;
    struct bond bond;
};

struct clusters create_clusters(const struct priors *priors, const struct odds_weights *weights,
                                bool is_live) {
    struct clusters clusters = {.priors = priors, .weights = weights, .is_live = is_live};
    vector_reserve(&clusters.turns, USUAL_TURNS, sizeof(struct turn));
    vector_reserve(&clusters.bonds, USUAL_BONDS, sizeof(struct turn_bond));
    vector_reserve(&clusters.clusters, USUAL_CLUSTERS, sizeof(struct cluster));
    return clusters;
}

void release_clusters(struct clusters *clusters) {
    vector_release(&clusters->turns);
    vector_release(&clusters->bonds);
    vector_release(&clusters->clusters);
}

struct turn *find_turn(const struct clusters *clusters, int turn) {
    return turn >= clusters->first_turn ? turn_at(clusters, turn - clusters->first_turn) : NULL;
}

static int index_of_turn(const struct clusters *clusters, int turn) {
    const struct turn *found = find_turn(clusters, turn);
    return found ? found->cluster : NO_CLUSTER;
}

struct cluster *cluster_of_turn(const struct clusters *clusters, int turn) {
    int index = index_of_turn(clusters, turn);
    return index == NO_CLUSTER ? NULL : cluster_at(clusters, index);
}

int add_to_turn(struct clusters *clusters, int turn, const struct profile *part) {
    struct turn *old = find_turn(clusters, turn);
    if (old && !old->is_settled &&
        (part->frames == 0 || part->last_frame - old->profile.first_frame < LONGEST_TURN)) {
        join_profiles(clusters->priors->classes, part, &old->profile);
        old->has_grown = true;
        return turn;
    }
    struct turn begun = {.profile = *part, .cluster = NO_CLUSTER, .has_grown = true};
    vector_append(&clusters->turns, &begun, sizeof begun);
    if (clusters->turns.failed) {
        return NO_TURN;
    }
    int number = clusters->first_turn + clusters->turns.count - 1;
    bind_turns(clusters, turn, number,
               (struct bond){.has_likeness = true, .likeness = 1, .shares_track = true});
    return number;
}

void bind_turns(struct clusters *clusters, int first, int second, struct bond bond) {
    struct turn_bond *known = clusters->bonds.items,
                     added = {min_int(first, second), max_int(first, second), bond};
    if (added.first < clusters->first_turn || first == second) {
        return;
    }
    /* Bonds add up, so one that is not among the latest may as well be listed twice. */
    for (int i = max_int(clusters->bonds.count - USUAL_BONDS, 0); i < clusters->bonds.count; i++) {
        if (known[i].first == added.first && known[i].second == added.second) {
            join_bonds(bond, &known[i].bond);
            return;
        }
    }
    vector_append(&clusters->bonds, &added, sizeof added);
}

void forget_turns(struct clusters *clusters, int count) {
    clusters->first_turn += count;
    clusters->turns.count -= count;
    memmove(turn_at(clusters, 0), turn_at(clusters, count),
            clusters->turns.count * sizeof(struct turn));
    struct turn_bond *bonds = clusters->bonds.items;
    int kept = 0;
    for (int i = 0; i < clusters->bonds.count; i++) {
        bonds[kept] = bonds[i];
        kept += bonds[i].first >= clusters->first_turn;
    }
    clusters->bonds.count = kept;
}

int known_side(const struct clusters *clusters, tyto_point direction, tyto_point mirrored) {
    double nearest = NEAR_DEG;
    int side = 0;
    /* A file has only turns until its end. */
    for (int i = 0; i < (clusters->is_live ? clusters->clusters : clusters->turns).count; i++) {
        const struct profile *known =
            clusters->is_live ? &cluster_at(clusters, i)->profile : &turn_at(clusters, i)->profile;
        if (known->frames == 0 ||
            object_log_odds(clusters->weights, clusters->priors, known, 0) <= 0) {
            continue;
        }
        tyto_point mean = point_unit(known->place.direction_sum);
        double direct = angle_deg(mean, direction), other = angle_deg(mean, mirrored);
        if (fmin(direct, other) < nearest) {
            nearest = fmin(direct, other);
            side = direct <= other ? 1 : -1;
        }
    }
    return side;
}

int free_cluster(struct clusters *clusters) {
    for (int i = 0; i < clusters->clusters.count; i++) {
        struct cluster *cluster = cluster_at(clusters, i);
        if (cluster->profile.frames == 0 && cluster->number == 0) {
            *cluster = (struct cluster){0};
            return i;
        }
    }
    vector_append(&clusters->clusters, &(struct cluster){0}, sizeof(struct cluster));
    return clusters->clusters.failed ? NO_CLUSTER : clusters->clusters.count - 1;
}

void refresh_cluster(const struct clusters *clusters, int index) {
    struct cluster *cluster = cluster_at(clusters, index);
    cluster->profile = cluster->settled;
    for (int i = 0; i < clusters->turns.count; i++) {
        const struct turn *turn = turn_at(clusters, i);
        if (turn->cluster == index && !turn->is_settled) {
            (turn->has_moved ? join_moved_profiles : join_profiles)(
                clusters->priors->classes, &turn->profile, &cluster->profile);
        }
    }
}

int detach_turn(struct clusters *clusters, struct turn *turn) {
    int old = turn->cluster;
    turn->has_moved = false;
    if (old != NO_CLUSTER) {
        refresh_cluster(clusters, old);
        if (cluster_at(clusters, old)->profile.frames == turn->profile.frames) {
            return old;
        }
    }
    int own = free_cluster(clusters);
    if (own != NO_CLUSTER) {
        turn->cluster = own;
        cluster_at(clusters, own)->profile = turn->profile;
        if (old != NO_CLUSTER) {
            refresh_cluster(clusters, old);
        }
    }
    return own;
}

static void gather_bonds(const struct clusters *clusters, int index) {
    for (int i = 0; i < clusters->clusters.count; i++) {
        cluster_at(clusters, i)->bond = (struct bond){0};
    }
    for (int i = 0; i < clusters->bonds.count; i++) {
        const struct turn_bond *known = (const struct turn_bond *)clusters->bonds.items + i;
        int first = index_of_turn(clusters, known->first),
            second = index_of_turn(clusters, known->second), other = first + second - index;
        if ((first == index || second == index) && other != NO_CLUSTER) {
            join_bonds(known->bond, &cluster_at(clusters, other)->bond);
        }
    }
}

static bool is_searched(const struct clusters *clusters, const struct cluster *cluster,
                        struct link_search search) {
    switch (search.among) {
    case ONLY_SOURCES:
        return cluster->is_source;
    case ONLY_OBJECTS:
        return cluster->is_object;
    case ONLY_TALKERS:
        return is_talking_object(clusters->priors, cluster);
    default:
        return true;
    }
}

struct link best_link(const struct clusters *clusters, int index, struct link_search search) {
    const struct cluster *own = cluster_at(clusters, index);
    struct link best = {.cluster = NO_CLUSTER, .log_odds = -INFINITY};
    gather_bonds(clusters, index);
    for (int i = 0; i < clusters->clusters.count; i++) {
        const struct cluster *other = cluster_at(clusters, i);
        if (i == index || other->profile.frames == 0 || !is_searched(clusters, other, search)) {
            continue;
        }
        struct comparison c =
            compare_profiles(clusters->priors, &own->profile, &other->profile, other->bond);
        double linked = link_log_odds(clusters->weights, &c);
        double moved = search.allows_moves ? move_log_odds(clusters->weights, &c) : -INFINITY;
        double log_odds =
            fmax(linked, moved) + (other == search.favourite) * clusters->weights->staying_weight;
        if (log_odds > best.log_odds) {
            best = (struct link){.cluster = i, .log_odds = log_odds, .is_move = moved > linked};
        }
    }
    return best;
}

void merge_cluster(const struct clusters *clusters, int index, struct link link) {
    struct cluster *from = cluster_at(clusters, index), *to = cluster_at(clusters, link.cluster);
    void (*join)(int, const struct profile *, struct profile *) =
        link.is_move ? join_moved_profiles : join_profiles;
    join(clusters->priors->classes, &from->profile, &to->profile);
    if (from->settled.frames > 0) {
        join(clusters->priors->classes, &from->settled, &to->settled);
    }
    for (int i = 0; i < clusters->turns.count; i++) {
        if (turn_at(clusters, i)->cluster == index) {
            turn_at(clusters, i)->cluster = link.cluster;
        }
    }
    to->is_source |= from->is_source;
    *from = (struct cluster){.number = from->number};
}

bool is_wanted(const struct priors *priors, const struct profile *profile) {
    return priors->wanted[name_profile(priors, profile).class_index];
}

bool is_talking_object(const struct priors *priors, const struct cluster *cluster) {
    return cluster->is_object && is_talker(priors, &cluster->profile);
}

int count_talkers(const struct clusters *clusters) {
    int count = 0;
    for (int i = 0; i < clusters->clusters.count; i++) {
        count += is_talking_object(clusters->priors, cluster_at(clusters, i));
    }
    return count;
}

struct voice_match {
    const char *name; /* or NULL */
    double cosine;
};

static struct voice_match match_voice(const struct priors *priors, const struct cluster *cluster) {
    struct voice_match best = {.cosine = NAMED_COSINE};
    int voices = priors->voices > 0 && is_talking_object(priors, cluster) ? priors->voices : 0;
    for (int i = 0; i < voices; i++) {
        double cosine =
            cosine_similarity(VOICE_SIZE, cluster->profile.voice, priors->voice[i].voice);
        if (cosine > best.cosine) {
            best = (struct voice_match){.name = priors->voice[i].name, .cosine = cosine};
        }
    }
    return best;
}

const char *name_talker(const struct clusters *clusters, const struct cluster *cluster) {
    struct voice_match own = match_voice(clusters->priors, cluster);
    for (int i = 0; own.name && i < clusters->clusters.count; i++) {
        struct voice_match other = match_voice(clusters->priors, cluster_at(clusters, i));
        if (other.name && other.cosine > own.cosine && strcmp(other.name, own.name) == 0) {
            return NULL;
        }
    }
    return own.name;
}
