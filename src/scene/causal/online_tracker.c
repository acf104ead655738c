#include "scene/causal/online_tracker.h"

#include "nn/row_kernels.h"
#include "scene/causal/tuning.h"
#include "scene/locate/tuning.h"

enum { OLDEST = 1 << 20 };

struct search {
    const struct manifold *manifold;
    float map[DIRECTIONS], rating[DIRECTIONS];
};

struct sighting {
    int at;
    float score;
};

static struct sighting look_near(const struct search *s, const struct online_track *track) {
    const struct sphere *sphere = s->manifold->sphere;
    double reach =
        SILENT_REACH_DEG + (SOUNDING_REACH_DEG - SILENT_REACH_DEG) * fmin(2 * track->mean, 1);
    const int *near = sphere->neighbour[nearest_direction(sphere, track->point.direction)];
    struct sighting best = {.at = near[0]};
    for (int i = 0; i < NEIGHBOURS; i++) {
        double apart = angle_deg(track->point.direction, sphere->direction[near[i]]) / reach;
        float score = s->map[near[i]] * s->rating[near[i]] * (float)(1 - square(apart));
        if (score > best.score) {
            best = (struct sighting){.at = near[i], .score = score};
        }
    }
    return best;
}

static void advance(struct search *s, struct sighting sighting, struct online_track *track) {
    struct track_point *point = &track->point;
    track->before = point->confidence;
    measure_track(s->manifold->sphere, s->map, sighting.at, point);
    /* The slope of a peak beyond its reach is no sighting. */
    point->confidence = fminf(point->confidence, 4 * sighting.score);
    float weight = point->confidence * point->confidence;
    track->inertia = track->age > 0 ? fmaxf(INERTIA_KEPT * track->inertia, LEAST_INERTIA) : 0;
    point->direction =
        fold_direction(&s->manifold->receiver,
                       point_unit(point_plus(point_scaled(point->direction, track->inertia),
                                             point_scaled(point->measured, weight))));
    track->inertia += weight;
    track->mean += (point->confidence - track->mean) / 4 + 1e-20F;
    track->strength = fmaxf(fmaxf(STRENGTH_KEPT * track->strength, point->confidence), 1e-6F);
    track->age += track->age < OLDEST;
    if (sighting.score > LEAST_CONFIDENCE / 2) {
        claim_direction(s->manifold->sphere, point->measured, s->map);
    }
}

/* The track with the best sighting goes first, and claims its peak. */
static void advance_all(struct search *s, int slots, struct online_track *tracks) {
    bool done[MAX_SLOTS] = {0};
    for (int turn = 0; turn < slots; turn++) {
        int next = -1;
        struct sighting best = {.score = -1};
        for (int i = 0; i < slots; i++) {
            struct sighting own = tracks[i].age > 0 && !done[i] ? look_near(s, &tracks[i]) : best;
            if (own.score > best.score) {
                next = i;
            }
            if (own.score > best.score) {
                best = own;
            }
        }
        if (next >= 0) {
            done[next] = true;
            advance(s, best, &tracks[next]);
        }
    }
}

static void end_doubles(int slots, struct online_track *tracks) {
    for (int i = 0; i < slots; i++) {
        for (int j = 0; j < i; j++) {
            if (tracks[i].age > 0 && tracks[j].age > 0 &&
                angle_deg(tracks[i].point.direction, tracks[j].point.direction) < MERGING_DEG) {
                tracks[tracks[i].strength < tracks[j].strength ? i : j] = (struct online_track){0};
            }
        }
    }
}

static bool begin_track(struct search *s, int slots, struct online_track *tracks) {
    struct sighting best = {0};
    for (int d = 0; d < DIRECTIONS; d++) {
        float score = s->map[d] * s->rating[d];
        if (score > best.score) {
            best = (struct sighting){.at = d, .score = score};
        }
    }
    struct online_track *weakest = tracks;
    for (int i = 1; i < slots; i++) {
        if (tracks[i].strength < weakest->strength) {
            weakest = &tracks[i];
        }
    }
    if (best.score <= fmaxf(LEAST_CONFIDENCE, weakest->strength)) {
        return false;
    }
    *weakest = (struct online_track){0};
    advance(s, best, weakest);
    return true;
}

void follow_peaks(const struct manifold *manifold, const float *logits, int slots,
                  struct online_track *tracks) {
    struct search s = {.manifold = manifold};
    row_kernels()->activate(SIGMOID, DIRECTIONS, logits, s.map, NULL);
    for (int d = 0; d < DIRECTIONS; d++) {
        if (!manifold->is_listed[d]) {
            s.map[d] = 0;
        }
    }
    rate_peaks(manifold->sphere, s.map, s.rating);
    advance_all(&s, slots, tracks);
    for (int begun = 0; begun < slots && begin_track(&s, slots, tracks);) {
        begun++;
    }
    end_doubles(slots, tracks);
}
