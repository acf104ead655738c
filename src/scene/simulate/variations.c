#include "scene/simulate/variations.h"

#include "scene/simulate/sounds.h"
#include "scene/spatial_kernels.h"

/* This share of the examples has lost its highest bands, as a telephone's sound has. */
#define NARROW_SHARE 0.1
/* The tempo changes by up to this many octaves either way. */
#define TEMPO_OCTAVES 0.55
/* Levels in dB are stretched or squeezed by a factor of up to this many octaves. */
#define CONTRAST_OCTAVES 0.35
/* Random swells change the power by up to this many nepers at their knots. */
#define SWELL_NEPERS 0.9
/* The swells' knots lie this many hops apart, about half a second. */
enum { KNOT_HOPS = 32 };
/* The swells' knots lie this many sub-bands apart. */
enum { KNOT_SUBBANDS = 24 };
/* A gap in a mask covers fewer than this many sub-bands. */
enum { WIDEST_GAP = 18 };
/* A gap in a mask lasts fewer than this many hops, about half a second. */
enum { LONGEST_GAP = 30 };

void colour_cells(struct tape *tape, struct random *random, double roughness,
                  struct cell_layer power) {
    double level = 0, slope = 0;
    int edge = random_bernoulli(random, NARROW_SHARE) ? 74 + random_below(random, 18) : SUBBANDS;
    float *hops = TAPE_NEW(tape, float, power.steps *STEP_HOPS);
    for (int subband = 0; subband < SUBBANDS; subband++) {
        slope = 0.8 * slope + roughness * random_normal(random);
        level = 0.95 * level + slope;
        get_subband(power, subband, hops);
        scale_signal(hops, (size_t)power.steps * STEP_HOPS,
                     exp(level - 4.0 * clamp(subband - edge, 0, 4)));
        put_subband(power, subband, hops);
    }
}

static int loudest_hop(struct tape *tape, struct masked_sound sound) {
    int count = sound.power.steps * STEP_HOPS, loudest = 0;
    float *sum = tape_zeros(tape, 3 * (size_t)count), *power = sum + count, *mask = power + count;
    for (int subband = 0; subband < SUBBANDS; subband++) {
        get_subband(sound.power, subband, power);
        get_subband(sound.mask, subband, mask);
        for (int hop = 0; hop < count; hop++) {
            sum[hop] += power[hop] * mask[hop] * mask[hop];
        }
    }
    for (int hop = 0; hop < count; hop++) {
        if (sum[hop] > sum[loudest]) {
            loudest = hop;
        }
    }
    return loudest;
}

/* About `pivot`, and round the ends. Whole hops keep noise as rough as it was. */
static void stretch(struct tape *tape, double tempo, int pivot, struct cell_layer layer) {
    int count = layer.steps * STEP_HOPS, *source = TAPE_NEW(tape, int, count);
    float *before = TAPE_NEW(tape, float, 2 * count), *after = before + count;
    for (int hop = 0; hop < count; hop++) {
        source[hop] = (pivot + (int)lrint((hop - pivot) * tempo) + 2 * count) % count;
    }
    for (int subband = 0; subband < SUBBANDS; subband++) {
        get_subband(layer, subband, before);
        for (int hop = 0; hop < count; hop++) {
            after[hop] = before[source[hop]];
        }
        put_subband(layer, subband, after);
    }
}

/* Lines of `count` hops, each straight between random knots. */
static float *draw_swells(struct tape *tape, struct random *random, int lines, int count) {
    float *swells = TAPE_NEW(tape, float, lines *count);
    double depth = random_uniform(random, 0, SWELL_NEPERS), from = 0, to = 0;
    for (int i = 0; i < lines * count; i++) {
        if (i % KNOT_HOPS == 0) {
            from = to;
            to = depth * random_normal(random);
        }
        swells[i] = (float)(from + (to - from) * (i % KNOT_HOPS) / KNOT_HOPS);
    }
    return swells;
}

void vary_performance(struct tape *tape, struct random *random, struct masked_sound sound) {
    int count = sound.power.steps * STEP_HOPS, pivot = loudest_hop(tape, sound);
    double tempo =
        exp2(TEMPO_OCTAVES * (random_uniform(random, -1, 0) + random_uniform(random, 0, 1)));
    stretch(tape, tempo, pivot, sound.power);
    stretch(tape, tempo, pivot, sound.mask);
    float contrast = (float)exp2(CONTRAST_OCTAVES * random_uniform(random, -1, 1));
    const float *swells = draw_swells(tape, random, SUBBANDS / KNOT_SUBBANDS + 1, count);
    float *hops = TAPE_NEW(tape, float, count);
    for (int subband = 0; subband < SUBBANDS; subband++) {
        const float *low = swells + subband / KNOT_SUBBANDS * count, *high = low + count;
        float share = (float)(subband % KNOT_SUBBANDS) / KNOT_SUBBANDS;
        get_subband(sound.power, subband, hops);
        spatial_kernels()->logarithm(count, hops, 1e-12F, hops);
        for (int hop = 0; hop < count; hop++) {
            hops[hop] = contrast * hops[hop] + low[hop] + share * (high[hop] - low[hop]);
        }
        row_kernels()->activate(EXPONENTIAL, count, hops, hops, NULL);
        put_subband(sound.power, subband, hops);
    }
}

void hide_cells(struct tape *tape, struct random *random, struct masked_sound sound) {
    int count = sound.mask.steps * STEP_HOPS, loudest = loudest_hop(tape, sound);
    int bands = random_below(random, WIDEST_GAP), lowest = random_below(random, SUBBANDS - bands);
    int length = random_below(random, min_int(LONGEST_GAP, count / 4)),
        start = random_below(random, count - length);
    if (loudest >= start && loudest < start + length) {
        length = 0;
    }
    double left = random_log_uniform(random, 0.01, 0.3);
    float *hops = TAPE_NEW(tape, float, count);
    for (int subband = 0; subband < SUBBANDS; subband++) {
        bool whole = subband >= lowest && subband < lowest + bands;
        get_subband(sound.mask, subband, hops);
        scale_signal(whole ? hops : hops + start, whole ? count : length, left);
        put_subband(sound.mask, subband, hops);
    }
}
