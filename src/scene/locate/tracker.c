#include "scene/locate/tracker.h"

#include "nn/row_kernels.h"
#include "scene/locate/tuning.h"

#include <string.h>

void rate_peaks(const struct sphere *sphere, const float *map, float *rating) {
    for (int d = 0; d < DIRECTIONS; d++) {
        float highest = 1e-6F;
        for (int i = 0; i < RING; i++) {
            highest = fmaxf(highest, map[sphere->neighbour[d][i]]);
        }
        float share = map[d] / highest, cubed = share * share * share;
        rating[d] = share > 0.1F ? cubed * cubed : 0;
    }
}

static void best_path(const struct sphere *sphere, const float *map, const float *peak_rating,
                      int frames, uint8_t *came_from, int *path) {
    float score[2][DIRECTIONS] = {{0}};
    for (int t = 0; t < frames; t++) {
        const float *before = score[t % 2], *here = map + t * DIRECTIONS;
        for (int d = 0; d < DIRECTIONS; d++) {
            float blind = here[d] < SEEN ? 1 - here[d] / SEEN : 0;
            float cost = STEP_COST + BLIND_STEP_COST * blind, most = before[d];
            int best = 0;
            for (int i = 1; i < NEIGHBOURS; i++) {
                float value = before[sphere->neighbour[d][i]] - cost * sphere->degrees[d][i];
                if (value > most) {
                    best = i;
                }
                if (value > most) {
                    most = value;
                }
            }
            came_from[t * DIRECTIONS + d] = (uint8_t)best;
            score[(t + 1) % 2][d] = most + here[d] * peak_rating[t * DIRECTIONS + d];
        }
    }
    int at = 0;
    for (int d = 1; d < DIRECTIONS; d++) {
        if (score[frames % 2][d] > score[frames % 2][at]) {
            at = d;
        }
    }
    for (int t = frames - 1; t >= 0; t--) {
        path[t] = at;
        at = sphere->neighbour[at][came_from[t * DIRECTIONS + at]];
    }
}

void measure_track(const struct sphere *sphere, const float *map, int at,
                   struct track_point *point) {
    tyto_point sum = point_scaled(sphere->direction[at], 1e-12);
    point->confidence = 0;
    for (int i = 0; i < NEIGHBOURS; i++) {
        int d = sphere->neighbour[at][i];
        double weight = square(map[d]) * exp(-square(sphere->degrees[at][i] / MEASURED_DEG));
        sum = point_plus(sum, point_scaled(sphere->direction[d], weight));
        if (i < RING) {
            point->confidence = fmaxf(point->confidence, map[d]);
        }
    }
    point->measured = point_unit(sum);
}

/* The first sighting after the widest jump, or 0. seen[count] lists the frames of the sightings. */
static int find_jump(const struct track_point *track, const int *seen, int count) {
    int found = 0;
    double widest = JUMP_DEG;
    for (int i = 1; i < count; i++) {
        int from = seen[i - 1], earlier = seen[max_int(i - 1 - SPEED_SIGHTINGS, 0)];
        int to = seen[i], later = seen[min_int(i + SPEED_SIGHTINGS, count - 1)];
        double speed = (angle_deg(track[earlier].measured, track[from].measured) +
                        angle_deg(track[to].measured, track[later].measured)) /
                       max_int(from - earlier + later - to, 1);
        double jump = angle_deg(track[from].measured, track[to].measured) - 2 * speed * (to - from);
        if (jump > widest) {
            found = i;
        }
        widest = fmax(jump, widest);
    }
    return found;
}

/* No cost of a step keeps a path from joining two long sounds that take turns. So it gives up the
 * shorter side of each jump, which a later track then finds. `seen` is room for the frames. */
static void cut_at_jumps(struct track_point *track, int frames, int *seen) {
    int count = 0;
    for (int t = 0; t < frames; t++) {
        seen[count] = t;
        count += track[t].confidence > SEEN;
    }
    for (int jump; (jump = find_jump(track, seen, count)) > 0;) {
        bool keeps_later = 2 * jump < count;
        int edge = seen[keeps_later ? jump : jump - 1];
        for (int t = keeps_later ? 0 : edge + 1; t < (keeps_later ? edge : frames); t++) {
            track[t] = (struct track_point){.measured = track[edge].measured};
        }
        seen += keeps_later ? jump : 0;
        count = keeps_later ? count - jump : jump;
    }
}

/* A narrow kernel, with skirts that bridge the pauses. */
static void smooth(const struct receiver *receiver, struct track_point *track, int frames) {
    for (int t = 0; t < frames; t++) {
        tyto_point sum = {0};
        for (int other = max_int(t - SMOOTHING_FRAMES, 0);
             other < min_int(t + SMOOTHING_FRAMES + 1, frames); other++) {
            double apart = other - t,
                   kernel = exp(-square(apart) / 2) + 0.015 * exp(-fabs(apart) / 3);
            sum = point_plus(sum, point_scaled(track[other].measured,
                                               kernel * (square(track[other].confidence) + 1e-6)));
        }
        track[t].direction = fold_direction(receiver, point_unit(sum));
    }
}

void claim_direction(const struct sphere *sphere, tyto_point direction, float *map) {
    double width = 1 - cos(CLAIMED_DEG * PI / 180);
    for (int d = 0; d < DIRECTIONS; d++) {
        double apart = (1 - point_dot(direction, sphere->direction[d])) / width;
        map[d] *= apart < 3 ? (float)(1 - exp(-square(apart))) : 1;
    }
}

struct track_point *find_tracks(struct tape *tape, const struct manifold *manifold,
                                const struct tensor *logits, int count) {
    const struct sphere *sphere = manifold->sphere;
    int frames = logits->rows / DIRECTIONS, *path = TAPE_NEW(tape, int, frames);
    int *seen = TAPE_NEW(tape, int, frames);
    struct track_point *tracks = TAPE_NEW(tape, struct track_point, count * frames);
    uint8_t *came_from = TAPE_NEW(tape, uint8_t, logits->rows);
    float *map = TAPE_NEW(tape, float, logits->rows);
    row_kernels()->activate(SIGMOID, logits->rows, logits->value, map, NULL);
    for (int i = 0; i < logits->rows; i++) {
        if (!manifold->is_listed[i % DIRECTIONS]) {
            map[i] = 0;
        }
    }
    float *peak_rating = TAPE_NEW(tape, float, logits->rows);
    for (int t = 0; t < frames; t++) {
        rate_peaks(sphere, map + t * DIRECTIONS, peak_rating + t * DIRECTIONS);
    }
    for (struct track_point *track = tracks; track < tracks + count * frames; track += frames) {
        best_path(sphere, map, peak_rating, frames, came_from, path);
        for (int t = 0; t < frames; t++) {
            measure_track(sphere, map + t * DIRECTIONS, path[t], &track[t]);
        }
        cut_at_jumps(track, frames, seen);
        smooth(&manifold->receiver, track, frames);
        for (int t = 0; t < frames; t++) {
            claim_direction(sphere, track[t].direction, map + t * DIRECTIONS);
        }
    }
    return tracks;
}

void tangents_of(tyto_point direction, tyto_point tangent[2]) {
    tangent[0] = direction_of(azimuth_deg(direction) + 90, 0);
    tangent[1] = point_cross(direction, tangent[0]);
}
