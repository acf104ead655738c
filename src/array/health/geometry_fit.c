#include "array/health/geometry_fit.h"

#include "array/receiver.h"

enum { MOST_PAIRS = 96, MOST_LAGS = 64, DIRECTIONS_TRIED = 400, CLIMBS = 4, FEWEST_PAIRS = 6 };

struct pair {
    tyto_point a, b; /* from the centroid */
    float height[2 * MOST_LAGS + 1];
};

struct pairs {
    int count;
    double lags_per_metre, aperture;
    struct pair pair[MOST_PAIRS];
};

/* A baffle stretches the paths. */
enum { AZIMUTH, ELEVATION, INVERSE_RANGE, STRETCH, TRAITS };

struct guess {
    double trait[TRAITS], fit;
};

static double fit_of(const struct pairs *p, const double *trait) {
    double range = p->aperture / clamp(trait[INVERSE_RANGE], 1e-3, 4), sum = 0;
    double scale = p->lags_per_metre * clamp(trait[STRETCH], 0.95, SPARE_PATH);
    tyto_point source = point_scaled(direction_of(trait[AZIMUTH], trait[ELEVATION]), range);
    for (const struct pair *pair = p->pair; pair < p->pair + p->count; pair++) {
        double lag = scale * (point_distance(source, pair->a) - point_distance(source, pair->b));
        double place = clamp(lag + MOST_LAGS, 0, 2 * MOST_LAGS - 1e-6);
        int below = (int)place;
        sum +=
            pair->height[below] + (place - below) * (pair->height[below + 1] - pair->height[below]);
    }
    return sum;
}

static double climb(const struct pairs *p, struct guess guess) {
    static const double steps[TRAITS] = {
        [AZIMUTH] = 8, [ELEVATION] = 8, [INVERSE_RANGE] = 0.4, [STRETCH] = 0.2};
    for (int halvings = 0, moves = 0; halvings < 4 && moves < 40; moves++) {
        double before = guess.fit;
        for (int i = 0; i < 2 * TRAITS; i++) {
            struct guess next = guess;
            next.trait[i / 2] += ldexp(i % 2 ? steps[i / 2] : -steps[i / 2], -halvings);
            next.fit = fit_of(p, next.trait);
            if (next.fit > guess.fit) {
                guess = next;
            }
        }
        halvings += guess.fit == before;
    }
    return guess.fit;
}

static double best_fit(const struct pairs *p) {
    static const double inverse_range[CLIMBS] = {0, 0.5, 1, 2};
    double best = 0;
    for (int start = 0; start < CLIMBS; start++) {
        struct guess chosen = {.fit = -INFINITY};
        for (int i = 0; i < DIRECTIONS_TRIED; i++) {
            double height = (2 * i + 1.0) / DIRECTIONS_TRIED - 1;
            struct guess guess = {.trait = {[AZIMUTH] = 137.508 * (i + 0.25 * start),
                                            [ELEVATION] = asin(height) * 180 / PI,
                                            [INVERSE_RANGE] = inverse_range[start],
                                            [STRETCH] = 1}};
            guess.fit = fit_of(p, guess.trait);
            if (guess.fit > chosen.fit) {
                chosen = guess;
            }
        }
        best = fmax(best, climb(p, chosen));
    }
    return best;
}

double fit_geometry(const struct survey *s, const double *factor) {
    int channels = s->sample->channels,
        each = min_int(s->nearest_count, max_int(MOST_PAIRS / channels, 1));
    if (s->usual_peak == 0) {
        return NAN;
    }
    struct pairs p = {.lags_per_metre = 1 / (s->speed * survey_lag_seconds(s)),
                      .aperture = geometry_aperture(s->array)};
    tyto_point centroid = geometry_centroid(s->array);
    double peaks = 0;
    for (int i = 0; i < channels * each && p.count < MOST_PAIRS; i++) {
        int a = i / each, b = s->usable[a] ? s->nearest[a][i % each] : a;
        if (factor[a] == 0 || factor[b] == 0 ||
            survey_spacing(s, a, b) * p.lags_per_metre > MOST_LAGS) {
            continue;
        }
        struct link link = correlate(s, a, b);
        struct pair *pair = &p.pair[p.count++];
        pair->a = point_minus(s->array->position[a], centroid);
        pair->b = point_minus(s->array->position[b], centroid);
        for (int lag = -MOST_LAGS; lag <= MOST_LAGS; lag++) {
            pair->height[lag + MOST_LAGS] = fabsf(s->correlation[(lag + s->lags) % s->lags]);
        }
        peaks += fmaxf(link.beyond, fmaxf(link.positive, link.negative));
    }
    return p.count >= FEWEST_PAIRS && peaks > 1.5 * CLEAR_PEAK * p.count ? best_fit(&p) / peaks
                                                                         : NAN;
}
