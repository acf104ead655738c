#include "scene/locate/votes.h"

#include "scene/spatial_kernels.h"

#include <string.h>

#define FLOOR 1e-6F
enum { BINS = VOTE_BINS, NEAR_BINS = 5, PROMISE_LEVELS = 256 };

/* Each is [BINS][stride], from the first bin above 0 Hz. */
enum plane {
    FIT,
    LEVEL,     /* logarithms: of the power, */
    WHITE,     /* of the whitened power, */
    RECENT,    /* and of its earlier course: a short mean, */
    LONG_MEAN, /* a long one, */
    HELD,      /* and a falling peak */
    /* The rest are summed from the lowest bin up, so that a difference gives a band. */
    SUM_FIT,
    SUM_WHITE,
    SUM_ONSET,
    SUM_X, /* the directions, weighted by fit */
    SUM_Y,
    SUM_Z,
    PLANES
};

struct ballot {
    const struct manifold *manifold;
    int frames, stride;
    float *plane[PLANES];
    int *choice;
    float usual[BINS]; /* the mean of WHITE */
    uint8_t *promise;
    struct level_memory *memory; /* [BINS], if the spectra are one block of many; or NULL */
};

static void follow_course(const struct ballot *b, int at, const float *energy) {
    struct level_memory own = {0}, *memory = b->memory ? &b->memory[at / b->stride] : &own;
    begin_levels(memory, (energy[1] + energy[2]) / 2);
    float recent = memory->recent, mean = memory->mean, held = memory->held;
    for (int t = 0; t < b->stride; t++) {
        b->plane[RECENT][at + t] = recent;
        b->plane[LONG_MEAN][at + t] = mean;
        b->plane[HELD][at + t] = held;
        float now = energy[t] + FLOOR;
        recent += 0.25F * (now - recent);
        mean += 0.04F * (now - mean);
        held = now > 0.85F * held ? now : 0.85F * held;
    }
    memory->recent = recent;
    memory->mean = mean;
    memory->held = held;
    for (int p = RECENT; p <= HELD; p++) {
        spatial_kernels()->logarithm(b->stride, b->plane[p] + at, FLOOR, b->plane[p] + at);
    }
}

static void sum_up(struct ballot *b, int f) {
    float *const *plane = b->plane;
    int at = f * b->stride;
    b->usual[f] = 0;
    for (int t = 0; t < b->frames; t++) {
        b->usual[f] += plane[WHITE][at + t] / (float)b->frames;
    }
    if (b->memory) {
        b->usual[f] = follow_usual(&b->memory[f], b->usual[f]);
    }
    for (int i = at; i < at + b->frames; i++) {
        const tyto_point *u = &b->manifold->sphere->direction[b->choice[i]];
        float fit = plane[FIT][i], weight = fit * fit * fit * fit;
        float onset = limited(plane[WHITE][i] - plane[RECENT][i], 4);
        const float own[] = {fit,
                             plane[WHITE][i] - b->usual[f],
                             onset,
                             weight * (float)u->x,
                             weight * (float)u->y,
                             weight * (float)u->z};
        for (int p = SUM_FIT; p < PLANES; p++) {
            plane[p][i] = own[p - SUM_FIT] + plane[p][i - b->stride];
        }
        float promise = fit + 0.07F * limited(onset, 2) + 0.04F * limited(own[1], 3);
        b->promise[i] = (uint8_t)((promise + 0.27F) * (PROMISE_LEVELS / 1.55F));
    }
}

static void hold_vote(struct tape *tape, struct channel_spectra spectra, struct ballot *b) {
    const struct spatial_kernels *kernels = spatial_kernels();
    const struct manifold *manifold = b->manifold;
    int m = manifold->receiver.count;
    int stride = spectra.stride;
    b->stride = stride;
    for (int p = 0; p < PLANES; p++) {
        float *with_row_before = TAPE_NEW(tape, float, (BINS + 1) * stride);
        b->plane[p] = (float *)memset(with_row_before, 0, stride * sizeof(float)) + stride;
    }
    b->choice = TAPE_NEW(tape, int, BINS *stride);
    b->promise = TAPE_NEW(tape, uint8_t, BINS * stride);
    float *unit = TAPE_NEW(tape, float, 2 * m * stride), *energy = TAPE_NEW(tape, float, stride);
    for (int f = 0; f < BINS; f++) {
        int at = f * stride, bin = 2 * (f + 1);
        kernels->power(2 * m, stride, bin_of(&spectra, f + 1), energy);
        kernels->logarithm(stride, energy, FLOOR, b->plane[LEVEL] + at);
        whiten_bin(manifold, bin, &spectra, f + 1, unit, energy);
        kernels->logarithm(stride, energy, FLOOR, b->plane[WHITE] + at);
        kernels->vote(m, stride, unit, steering_at(manifold, bin, 0), manifold->listed,
                      manifold->listed_count, b->choice + at, b->plane[FIT] + at);
        kernels->calibrate(stride, fit_exponent(manifold, bin), b->plane[FIT] + at);
        follow_course(b, at, energy);
        sum_up(b, f);
    }
}

static float band_mean(const struct ballot *b, enum plane sum, int low, int high, int t) {
    return (b->plane[sum][high * b->stride + t] - b->plane[sum][(low - 1) * b->stride + t]) /
           (float)(high - low + 1);
}

static float band_support(const struct ballot *b, const tyto_point *u, int low, int high, int t) {
    return (float)u->x * band_mean(b, SUM_X, low, high, t) +
           (float)u->y * band_mean(b, SUM_Y, low, high, t) +
           (float)u->z * band_mean(b, SUM_Z, low, high, t);
}

static float closeness(const struct ballot *b, const tyto_point *u, int other) {
    float cosine = (float)point_dot(*u, b->manifold->sphere->direction[b->choice[other]]);
    return 0.1F / (1.05F - cosine);
}

static void describe_vote(const struct ballot *b, int f, int t, const float *of_bin,
                          float *features) {
    float *const *plane = b->plane;
    int i = f * b->stride + t, before = i - (t > 0), after = i + (t < b->frames - 1);
    int low = max_int(f - NEAR_BINS, 0), high = min_int(f + NEAR_BINS, BINS - 1);
    int below = i - (f >= 2 ? 2 : -3) * b->stride, above = i + (f < BINS - 2 ? 2 : -3) * b->stride;
    const tyto_point *u = &b->manifold->sphere->direction[b->choice[i]];
    float white = plane[WHITE][i], fit = plane[FIT][i];
    const float values[VOTE_FEATURES] = {
        5 * (fit - 0.8F),
        [CLOSE_FIT] = 0.1F / (1.03F - fit),
        0.3F * plane[LEVEL][i] + 0.5F,
        0.4F * limited(white - b->usual[f], 10),
        0.5F * limited(white - plane[WHITE][before], 6),
        0.5F * limited(white - plane[WHITE][i - min_int(t, 2)], 6),
        0.7F * limited(white - plane[RECENT][i], 6),
        0.5F * limited(white - plane[LONG_MEAN][i], 6),
        0.7F * limited(white - plane[HELD][i], 6),
        0.5F * limited(plane[WHITE][after] - white, 6),
        0.7F * limited(white - b->usual[f] - band_mean(b, SUM_WHITE, low, high, t), 6),
        white - plane[LEVEL][i],
        band_mean(b, SUM_ONSET, low, high, t),
        band_mean(b, SUM_ONSET, 0, BINS - 1, t),
        6 * (band_mean(b, SUM_FIT, low, high, t) - 0.7F),
        closeness(b, u, below) + closeness(b, u, above),
        closeness(b, u, before),
        closeness(b, u, after),
        closeness(b, u, i - min_int(t, 3)) + closeness(b, u, i + min_int(b->frames - 1 - t, 3)),
        5 * band_support(b, u, low, high, t),
        8 * band_support(b, u, 0, BINS - 1, t),
        of_bin[0],
        of_bin[1],
        of_bin[2],
    };
    memcpy(features, values, sizeof values);
}

/* The lowest promise that lets no more than `wanted` bins through. */
static int least_promise(const struct ballot *b, int wanted) {
    int count[PROMISE_LEVELS] = {0}, level = PROMISE_LEVELS;
    for (int f = 0; f < BINS; f++) {
        for (int t = 0; t < b->frames; t++) {
            count[b->promise[f * b->stride + t]]++;
        }
    }
    for (int passed = 0; level > 0 && passed + count[level - 1] <= wanted;) {
        passed += count[--level];
    }
    return level;
}

static void describe_places(const struct manifold *manifold, struct tensor *places) {
    const struct receiver *receiver = &manifold->receiver;
    for (int d = 0; d < DIRECTIONS; d++) {
        tyto_point u = manifold->sphere->direction[d];
        float flat = receiver->dimensions == 2, line = receiver->dimensions == 1;
        float facing = (float)point_dot(u, receiver->normal);
        const float values[PLACE_FEATURES] = {(float)u.z,
                                              (float)(2 * fabs(u.z) - 1),
                                              manifold->is_listed[d] ? 0 : 2,
                                              flat,
                                              line,
                                              (flat + line) * facing,
                                              0.3F * (float)(receiver->count - 4),
                                              receiver->kind == RECEIVER_AMBISONIC};
        memcpy(tensor_row(places, d), values, sizeof values);
    }
}

struct votes new_votes(struct tape *tape, const struct manifold *manifold, int frames) {
    struct votes votes;
    votes.features = new_constant(tape, frames * VOTES_PER_FRAME, VOTE_FEATURES);
    votes.choices = new_constant(tape, frames * VOTES_PER_FRAME, 1);
    votes.places = new_constant(tape, DIRECTIONS, PLACE_FEATURES);
    describe_places(manifold, votes.places);
    return votes;
}

/* Fills the votes of `frames` frames from `first` on, each of which lasts `samples`. */
static void count_votes(const struct ballot *b, int first, int frames, int samples,
                        const struct votes *votes) {
    const struct manifold *manifold = b->manifold;
    int least = least_promise(b, frames * VOTES_PER_FRAME), row = first * VOTES_PER_FRAME;
    for (int f = 0; f < BINS; f++) {
        int bin = 2 * (f + 1);
        const float of_bin[] = {logf((float)(f + 1) / 32), fit_exponent(manifold, bin) - 1,
                                (float)(bin_frequency(bin) * manifold->receiver.radius / 170)};
        for (int t = 0; t < b->frames; t++) {
            if (b->promise[f * b->stride + t] >= least) {
                int frame = first + t * (VOTE_STFT_SIZE / 2) / samples;
                describe_vote(b, f, t, of_bin, tensor_row(votes->features, row));
                votes->choices->value[row++] =
                    (float)(frame * DIRECTIONS + b->choice[f * b->stride + t]);
            }
        }
    }
    for (; row < (first + frames) * VOTES_PER_FRAME; row++) {
        votes->choices->value[row] = -1;
    }
}

struct votes cast_votes(struct tape *tape, const struct manifold *manifold, const struct stft *stft,
                        const float *mixture, int frames) {
    struct votes votes = new_votes(tape, manifold, frames);
    struct tape_mark mark = tape->top;
    struct channel_spectra spectra =
        transform_channels(tape, stft, mixture, manifold->receiver.count, frames * FRAME_SAMPLES);
    struct ballot b = {.manifold = manifold, .frames = spectra.frames - 1};
    hold_vote(tape, spectra, &b);
    count_votes(&b, 0, frames, FRAME_SAMPLES, &votes);
    tape->top = mark;
    return votes;
}

void cast_block_votes(struct tape *tape, const struct manifold *manifold,
                      const struct channel_spectra *spectra, struct level_memory *memory, int block,
                      const struct votes *votes) {
    struct tape_mark mark = tape->top;
    struct ballot b = {.manifold = manifold, .frames = spectra->frames, .memory = memory};
    hold_vote(tape, *spectra, &b);
    count_votes(&b, block, 1, spectra->frames * VOTE_STFT_SIZE / 2, votes);
    tape->top = mark;
}
