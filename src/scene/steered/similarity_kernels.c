#include "scene/steered/similarity_kernels.h"

#include "base/simd.h"
#include "scene/locate/manifold.h"
#include "scene/steered/tuning.h"

enum { MOST_TERMS = MAX_STEERED_CHANNELS * MAX_STEERED_CHANNELS };

/* Its sizes are constants once the kernel is inlined. */
struct layout {
    int channels, terms, block, blocks, stride;
    float *patterns; /* [terms][stride] */
    float *sums;     /* [blocks][terms + 1], between two blocks of zeros */
    float *centres;  /* [blocks][terms + 1] */
    float diffuse[MOST_TERMS];
};

static INLINED void make_patterns(const struct layout *k, const float *x) {
    float *out = k->patterns;
    for (int i = 0; i < k->channels; i++) {
        for (int j = 0; j < k->channels; j++, out += k->stride) {
            const float *a = x + 2 * i * k->stride, *b = x + 2 * j * k->stride;
            for (int t = 0; t < k->stride; t += LANES) {
                vfloat a_real = vload(a + t), a_imaginary = vload(a + k->stride + t);
                vfloat b_real = vload(b + t), b_imaginary = vload(b + k->stride + t);
                vstore(out + t, (i == j ? 1 : 1.41421356F) *
                                    (i <= j ? a_real * b_real + a_imaginary * b_imaginary
                                            : a_imaginary * b_real - a_real * b_imaginary));
            }
        }
    }
}

static INLINED vfloat weigh_block(const struct layout *k, const float *weights, const float *row) {
    vfloat sum = {0};
    UNROLLED for (int t = 0; t < k->block; t += LANES) {
        sum += row ? vload(weights + t) * vload(row + t) : vload(weights + t);
    }
    return sum;
}

/* Each block gets the weighted sum of each term, and then the sum of the weights. */
static INLINED void sum_blocks(const struct layout *k, const float *weights) {
    float *sums = k->sums;
    for (int first = 0; first < k->stride; first += k->block, sums += k->terms + 1) {
        int term = 0;
        for (; term + LANES <= k->terms; term += LANES) {
            vfloat parts[LANES], total = {0};
            UNROLLED for (int i = 0; i < LANES; i++) {
                parts[i] =
                    weigh_block(k, weights + first, k->patterns + (term + i) * k->stride + first);
            }
            vtranspose(parts);
            UNROLLED for (int i = 0; i < LANES; i++) {
                total += parts[i];
            }
            vstore(sums + term, total);
        }
        for (; term < k->terms; term++) {
            sums[term] =
                vsum(weigh_block(k, weights + first, k->patterns + term * k->stride + first));
        }
        sums[term] = vsum(weigh_block(k, weights + first, NULL));
    }
}

/* The weighted mean pattern, drawn towards `prior`. A sum ends in its weight. */
static INLINED void mean_pattern(int terms, const float *sum, const float *prior, float *mean) {
    float scale = 1 / (sum[terms] + PRIOR_WEIGHT);
#pragma omp simd
    for (int i = 0; i < terms; i++) {
        mean[i] = (sum[i] + PRIOR_WEIGHT * prior[i]) * scale;
    }
}

/* Turns a mean into the linear form that is 1 less the squared distance from it. */
static INLINED void to_nearness_form(int terms, float *centre) {
    vfloat squares = {0};
    int i = 0;
    for (; i + LANES <= terms; i += LANES) {
        squares += vload(centre + i) * vload(centre + i);
        vstore(centre + i, 2 * vload(centre + i));
    }
    for (centre[terms] = -vsum(squares); i < terms; i++) {
        centre[terms] -= centre[i] * centre[i];
        centre[i] *= 2;
    }
}

/* This and the next write the recent patterns to the centres, and the lasting one to `whole`. */
static INLINED void remember_patterns(const struct layout *k, float *lasting, float kept,
                                      float *whole) {
    float *recent = lasting + k->terms + 1;
#pragma omp simd
    for (int i = 0; i <= k->terms; i++) {
        /* The constant keeps the sums from ever becoming subnormal, which is slow. */
        lasting[i] = kept * LASTING_PATTERN * lasting[i] + k->sums[i] + 1e-20F;
        recent[i] = kept * RECENT_PATTERN * recent[i] + k->sums[i] + 1e-20F;
    }
    mean_pattern(k->terms, lasting, k->diffuse, whole);
    mean_pattern(k->terms, recent, whole, k->centres);
    to_nearness_form(k->terms, k->centres);
}

static INLINED void gather_patterns(const struct layout *k, float *whole) {
    int terms = k->terms, each = terms + 1;
    float sum[MOST_TERMS + 1];
    memset(sum, 0, each * sizeof *sum);
    for (int block = 0; block < k->blocks; block++) {
#pragma omp simd
        for (int i = 0; i < each; i++) {
            sum[i] += k->sums[block * each + i];
        }
    }
    mean_pattern(terms, sum, k->diffuse, whole);
    for (int block = 0; block < k->blocks; block++) {
        const float *own = k->sums + block * each;
#pragma omp simd
        for (int i = 0; i < each; i++) {
            sum[i] = own[i] + NEIGHBOUR_WEIGHT * (own[i - each] + own[i + each]);
        }
        mean_pattern(terms, sum, whole, k->centres + block * each);
        to_nearness_form(terms, k->centres + block * each);
    }
}

static INLINED void measure_nearness(const struct layout *k, const float *whole, float *lasting,
                                     float *recent) {
    for (int t = 0; t < k->stride; t += LANES) {
        const float *centre = k->centres + t / k->block * (k->terms + 1);
        vfloat to_whole = {0}, to_centre = {0};
        for (int term = 0; term < k->terms; term++) {
            vfloat pattern = vload(k->patterns + term * k->stride + t);
            to_whole += whole[term] * pattern;
            to_centre += centre[term] * pattern;
        }
        vstore(lasting + t, to_whole + whole[k->terms]);
        vstore(recent + t, to_centre + centre[k->terms]);
    }
}

/* An object's rival is the nearest other one, or a diffuse field. */
static void add_similarity(const struct bin_comparison *c, const float *nearness,
                           float *similarity) {
    for (int t = 0; t < c->stride; t += LANES) {
        vfloat best = (vfloat){0} + 1 / (float)c->channels, second = best;
        for (int at = t; at < c->objects * c->stride; at += c->stride) {
            vfloat own = vload(nearness + at);
            second = vselect(own > best, best, vselect(own > second, own, second));
            best = vselect(own > best, own, best);
        }
        for (int at = t; at < c->objects * c->stride; at += c->stride) {
            vfloat own = vload(nearness + at), lead = own - vselect(own == best, second, best);
            vstore(similarity + at,
                   vload(similarity + at) + SIMILARITY_SCALE * lead * vload(c->share + t));
        }
    }
}

static INLINED void compare_with(int channels, int block, const struct bin_comparison *c) {
    struct layout k = {.channels = channels,
                       .terms = channels * channels,
                       .block = block,
                       .blocks = c->stride / block,
                       .stride = c->stride};
    int each = k.terms + 1, half = c->objects * c->stride;
    float *nearness = c->scratch, whole[MOST_TERMS + 1];
    k.patterns = nearness + 2 * half;
    k.sums = k.patterns + k.terms * k.stride + each;
    k.centres = k.sums + (k.blocks + 1) * each;
    for (int i = 0; i < k.terms; i += channels + 1) {
        k.diffuse[i] = 1 / (float)channels;
    }
    make_patterns(&k, c->unit);
    for (int object = 0; object < c->objects; object++) {
        sum_blocks(&k, c->weights + object * c->stride);
        if (c->memory) {
            remember_patterns(&k, c->memory + 2 * object * each, c->remembers[object], whole);
        } else {
            gather_patterns(&k, whole);
        }
        to_nearness_form(k.terms, whole);
        float *own = nearness + object * c->stride;
        measure_nearness(&k, whole, own, own + half);
    }
    add_similarity(c, nearness, c->similarity);
    add_similarity(c, nearness + half, c->similarity + half);
}

/* Most arrays have four channels, whose terms are one or two whole vectors. */
static void compare(const struct bin_comparison *c) {
    if (c->stride == SHORT_STRIDE && c->channels == 4) {
        compare_with(4, SHORT_STRIDE, c);
    } else if (c->channels == 4) {
        compare_with(4, PATTERN_BLOCK, c);
    } else if (c->stride == SHORT_STRIDE) {
        compare_with(c->channels, SHORT_STRIDE, c);
    } else {
        compare_with(c->channels, PATTERN_BLOCK, c);
    }
}

const struct similarity_kernels THIS_TABLE(similarity_kernels) = {.compare = compare};
