#include "map/motion/impacts.h"

#include "base/common.h"
#include "map/motion/tuning.h"

#include <math.h>

enum { HIGH_PASS, SECOND_HIGH_PASS, LOW_PASS, SECTIONS };

struct section {
    double gain, zero, turn, damp;
};

struct impact_finder {
    struct section section[SECTIONS];
    double state[IMPACT_CHANNELS][SECTIONS][2], energy[IMPACT_CHANNELS];
    double offset[IMPACT_CHANNELS];
    int hop, window, history; /* frames; hops; hops */
    int shortest, longest;    /* hops */
    int64_t frames, hops;
    double *power; /* [history], a ring */
    bool sounding;
    int64_t onset, ended; /* hops */
    double rest, peak;
};

/* Butterworth's, of the second order. */
static struct section section_at(double share_of_rate, bool high) {
    double angle = 2 * PI * clamp(share_of_rate, 1e-5, 0.45), width = sin(angle) / M_SQRT2;
    return (struct section){.gain = (1 + (high ? 1 : -1) * cos(angle)) / 2 / (1 + width),
                            .zero = high ? -2 : 2,
                            .turn = 2 * cos(angle) / (1 + width),
                            .damp = (1 - width) / (1 + width)};
}

struct impact_finder *impact_finder_create(struct arena *arena, double rate, double low_hz,
                                           double high_hz) {
    struct impact_finder f = {.section = {section_at(low_hz / rate, true),
                                          section_at(low_hz / rate, true),
                                          section_at(high_hz / rate, false)},
                              .hop = (int)ceil(IMPACT_HOP_S * rate)};
    double hop_s = f.hop / rate;
    /* Most noise falls with frequency, so the lowest octaves decide how steady its power is. */
    double bandwidth = fmin(high_hz - low_hz, 3 * low_hz);
    f.window = (int)ceil(clamp(IMPACT_SAMPLES / bandwidth, IMPACT_WINDOW_S, LONGEST_IMPACT_S / 10) /
                         hop_s);
    f.history = (IMPACT_LOOKBACK + 2) * f.window;
    f.shortest = max_int((int)(SHORTEST_IMPACT_S / hop_s), 2 * f.window);
    f.longest = (int)(LONGEST_IMPACT_S / hop_s);
    f.power = NEW(arena, double, f.history);
    return f.power ? COPY(arena, &f, 1) : NULL;
}

/* Of the hops from `first` up to `end`, as far as there have been any. */
static double mean_power(const struct impact_finder *f, int64_t first, int64_t end) {
    double sum = 0;
    if (!(first > 0)) {
        first = 0;
    }
    for (int64_t hop = first; hop < end; hop++) {
        sum += f->power[hop % f->history];
    }
    return end > first ? sum / (double)(end - first) : INFINITY;
}

/* Where the sum of the hops' excess over a threshold begins its last climb. */
static int64_t find_onset(const struct impact_finder *f, double before) {
    double threshold = sqrt(IMPACT_RISE) * before, sum = 0, most = 0;
    threshold = fmax(threshold, QUIET_SHARE * mean_power(f, f->hops - f->window, f->hops));
    int64_t onset = f->hops - 1;
    for (int64_t hop = f->hops - 1; hop >= f->hops - 2 * f->window && hop >= f->ended; hop--) {
        sum += f->power[hop % f->history] - threshold;
        if (sum > most) {
            onset = hop;
        }
        most = fmax(sum, most);
    }
    return onset;
}

static struct impact end_impact(struct impact_finder *f, int64_t end) {
    f->sounding = false;
    f->ended = end;
    return (struct impact){.onset = f->onset * f->hop, .end = end * f->hop};
}

static bool judge_hop(struct impact_finder *f, struct impact *impact) {
    int64_t age = f->hops - f->onset, edge = f->hops - 2 * f->window;
    double now = mean_power(f, f->hops - f->window, f->hops);
    double before = edge >= 3 * f->window ? mean_power(f, f->hops - f->history, edge) : INFINITY;
    /* While one sounds, the next rises from what is left of it. */
    if (f->sounding) {
        before = mean_power(f, edge - 2 * f->window, edge);
    }
    bool ends = f->sounding && age >= f->shortest + 2 * f->window,
         rises = now > IMPACT_RISE * before + 1e-30;
    if (rises && (!f->sounding || (ends && now > f->peak * sqrt(QUIET_SHARE)))) {
        int64_t onset = find_onset(f, before);
        if (ends) {
            *impact = end_impact(f, onset);
        }
        if (!ends) {
            f->rest = before;
        }
        f->sounding = true;
        f->onset = onset;
        f->peak = now;
        return ends;
    }
    f->peak = fmax(f->peak, now);
    ends &= age >= f->longest || mean_power(f, f->hops - 3 * f->window, f->hops) <
                                     fmax(OVER_FLOOR * f->rest, QUIET_SHARE * f->peak);
    if (ends) {
        *impact = end_impact(f, f->hops);
    }
    return ends;
}

bool impact_finder_push(struct impact_finder *f, const float samples[IMPACT_CHANNELS],
                        struct impact *impact) {
    for (int channel = 0; channel < IMPACT_CHANNELS; channel++) {
        if (f->frames == 0) {
            f->offset[channel] = samples[channel];
        }
        double value = samples[channel] - f->offset[channel];
        for (int i = 0; i < SECTIONS; i++) {
            const struct section *s = &f->section[i];
            double *state = f->state[channel][i],
                   next = value + 1e-30 + s->turn * state[0] - s->damp * state[1];
            value = s->gain * (next + s->zero * state[0] + state[1]);
            state[1] = state[0];
            state[0] = next;
        }
        f->energy[channel] += square(value);
    }
    if (++f->frames % f->hop != 0) {
        return false;
    }
    double *e = f->energy;
    f->power[f->hops++ % f->history] = fmax(fmin(e[0], e[1]), fmin(fmax(e[0], e[1]), e[2]));
    for (int channel = 0; channel < IMPACT_CHANNELS; channel++) {
        e[channel] = 0;
    }
    return judge_hop(f, impact);
}

bool impact_finder_finish(struct impact_finder *f, struct impact *impact) {
    bool sounding = f->sounding;
    *impact = end_impact(f, f->hops);
    return sounding;
}
