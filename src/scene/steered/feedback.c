#include "scene/steered/feedback.h"

#include "scene/spatial_kernels.h"
#include "scene/steered/tuning.h"

#include <string.h>

enum { MOST_TERMS = MAX_STEERED_CHANNELS * MAX_STEERED_CHANNELS };

/* A row of cells: the log power of one object's, over its mean. */
static void masked_level(const struct steered_input *input, const float *mask, float *level) {
    int cells = input->power->columns;
    row_kernels()->times(cells, mask, input->power->value, level, false);
    float scale = (float)cells / (row_kernels()->dot(cells, mask, level) + 1e-9F);
    for (int i = 0; i < cells; i++) {
        level[i] *= mask[i] * scale;
    }
    spatial_kernels()->logarithm(cells, level, QUIETEST, level);
    for (int i = 0; i < cells; i++) {
        level[i] = 0.35F * level[i] + 1.5F;
    }
}

struct kinship {
    const struct steered_input *input;
    int channels, terms, stride, blocks;
    float *weights;  /* [objects][stride] */
    float *patterns; /* [terms][stride]: x x^H */
    float *sums;     /* [blocks][terms + 1] */
    float *centres;  /* the same */
    float *nearness; /* [2][objects][stride] */
    float *kin;      /* the same */
    float *rival;    /* [stride] */
};

/* The weighted mean pattern, drawn towards `prior`. A sum ends in its weight. */
static void mean_pattern(int terms, const float *sum, const float *prior, float *mean) {
    float scale = 1 / (sum[terms] + PRIOR_WEIGHT);
    for (int i = 0; i < terms; i++) {
        mean[i] = (sum[i] + PRIOR_WEIGHT * prior[i]) * scale;
    }
}

/* Turns a mean into the linear form that is 1 less the squared distance from it. */
static void to_nearness_form(int terms, float *centre) {
    float length = 0;
    for (int i = 0; i < terms; i++) {
        length += centre[i] * centre[i];
        centre[i] *= 2;
    }
    centre[terms] = -length;
}

static void measure_nearness(const struct kinship *k, int object) {
    int terms = k->terms, each = terms + 1;
    float sum[MOST_TERMS + 1] = {0}, diffuse[MOST_TERMS] = {0}, whole[MOST_TERMS + 1];
    spatial_kernels()->block_sums(terms, k->stride, k->patterns, k->weights + object * k->stride,
                                  k->sums);
    for (int block = 0; block < k->blocks; block++) {
        for (int i = 0; i < each; i++) {
            sum[i] += k->sums[block * each + i];
        }
    }
    for (int i = 0; i < terms; i += k->channels + 1) {
        diffuse[i] = 1 / (float)k->channels;
    }
    mean_pattern(terms, sum, diffuse, whole);
    for (int block = 0; block < k->blocks; block++) {
        const float *own = k->sums + block * each;
        float before = block > 0 ? NEIGHBOUR_WEIGHT : 0,
              after = block + 1 < k->blocks ? NEIGHBOUR_WEIGHT : 0;
        for (int i = 0; i < each; i++) {
            sum[i] = own[i] + before * own[i - each] + after * own[i + each];
        }
        mean_pattern(terms, sum, whole, k->centres + block * each);
        to_nearness_form(terms, k->centres + block * each);
    }
    to_nearness_form(terms, whole);
    float *nearness = k->nearness + object * k->stride;
    spatial_kernels()->block_forms(terms, k->stride, k->patterns, whole, 0, nearness);
    spatial_kernels()->block_forms(terms, k->stride, k->patterns, k->centres, each,
                                   nearness + k->input->objects * k->stride);
}

/* A diffuse field is every object's rival. */
static void add_kinship(const struct kinship *k, int bin, int row) {
    int objects = k->input->objects, stride = k->stride, first = row - row % objects;
    float *restrict rival = k->rival;
    for (int t = 0; t < stride; t++) {
        rival[t] = 1 / (float)k->channels;
    }
    for (int other = first; other < first + objects; other++) {
        const float *theirs = k->nearness + other * stride;
        for (int t = 0, count = other == row ? 0 : stride; t < count; t++) {
            rival[t] = theirs[t] > rival[t] ? theirs[t] : rival[t];
        }
    }
    for (int t = 0; t < stride; t++) {
        rival[t] = KINSHIP_SCALE * (k->nearness[row * stride + t] - rival[t]);
    }
    row_kernels()->times(stride, rival, tensor_row(k->input->shares, bin), k->kin + row * stride,
                         true);
}

static void put_kinship(struct tape *tape, const struct steered_input *input,
                        const struct tensor *masks, struct tensor *features) {
    int objects = input->objects, stride = input->shares->columns;
    struct kinship k = {.input = input,
                        .channels = input->unit->rows / (2 * STFT_BINS),
                        .stride = stride,
                        .blocks = stride / PATTERN_BLOCK};
    k.terms = k.channels * k.channels;
    k.weights = tape_zeros(tape, objects * stride);
    k.patterns = TAPE_NEW(tape, float, k.terms *stride);
    k.sums = tape_zeros(tape, (k.blocks + 2) * (k.terms + 1)) + k.terms + 1;
    k.centres = TAPE_NEW(tape, float, k.blocks *(k.terms + 1));
    k.nearness = TAPE_NEW(tape, float, 2 * objects * stride);
    k.kin = TAPE_NEW(tape, float, 2 * objects * stride);
    k.rival = TAPE_NEW(tape, float, stride);
    for (int subband = 0; subband < SUBBANDS; subband++) {
        for (int object = 0; object < objects; object++) {
            get_subband(row_as_layer(masks, object), subband, k.weights + object * stride);
        }
        row_kernels()->times(objects * stride, k.weights, k.weights, k.weights, false);
        memset(k.kin, 0, sizeof(float) * 2 * objects * stride);
        for (int bin = first_bin(subband); bin < first_bin(subband + 1); bin++) {
            spatial_kernels()->outer(k.channels, stride,
                                     tensor_row(input->unit, bin * 2 * k.channels), k.patterns);
            for (int object = 0; object < objects; object++) {
                measure_nearness(&k, object);
            }
            for (int row = 0; row < 2 * objects; row++) {
                add_kinship(&k, bin, row);
            }
        }
        for (int row = 0; row < 2 * objects; row++) {
            put_subband(layer_of(features, input->steps, row % objects, KINSHIP + row / objects),
                        subband, k.kin + row * stride);
        }
    }
}

struct tensor *describe_masks(struct tape *tape, const struct steered_input *input,
                              const struct tensor *masks) {
    int tokens = BANDS * input->steps;
    struct tensor *features =
        new_constant(tape, input->objects * tokens, FEEDBACK_FEATURES * TOKEN_CELLS);
    struct tape_mark mark = tape->top;
    put_kinship(tape, input, masks, features);
    float *level = TAPE_NEW(tape, float, masks->columns);
    for (int object = 0; object < input->objects; object++) {
        const float *mask = tensor_row(masks, object);
        masked_level(input, mask, level);
        for (int token = 0; token < tokens; token++) {
            float *row = tensor_row(features, object * tokens + token);
            for (int i = 0; i < TOKEN_CELLS; i++) {
                row[MASK * TOKEN_CELLS + i] = 4 * mask[token * TOKEN_CELLS + i] - 1;
                row[MASKED_LEVEL * TOKEN_CELLS + i] = level[token * TOKEN_CELLS + i];
            }
        }
    }
    tape->top = mark;
    return features;
}

/* Of the masked cells, or of all if there is no mask. */
static float *frame_energies(struct tape *tape, const struct steered_input *input,
                             const float *mask) {
    int each = input->steps * TOKEN_CELLS;
    float *column = tape_zeros(tape, each), *energy = tape_zeros(tape, input->frames);
    for (int at = 0; at < BANDS * each; at += each) {
        for (int i = 0; i < each; i++) {
            column[i] += input->power->value[at + i] * (mask ? mask[at + i] * mask[at + i] : 1);
        }
    }
    for (int i = 0; i < each; i++) {
        int hop = i / TOKEN_CELLS * STEP_HOPS + i % STEP_HOPS;
        energy[min_int(hop * STFT_HOP / FRAME_SAMPLES, input->frames - 1)] += column[i];
    }
    return energy;
}

struct tensor *describe_loudness(struct tape *tape, const struct steered_input *input,
                                 const struct tensor *masks) {
    int frames = input->frames;
    struct tensor *cues = new_constant(tape, input->objects * frames, LOUDNESS_CUES);
    const float *all = frame_energies(tape, input, NULL);
    for (int object = 0; object < input->objects; object++) {
        const float *own = frame_energies(tape, input, tensor_row(masks, object));
        float loudest = 1e-6F, before = 0;
        for (int frame = 0; frame < frames; frame++) {
            loudest = fmaxf(loudest, own[frame]);
        }
        for (int frame = 0; frame < frames; frame++) {
            float *row = tensor_row(cues, object * frames + frame);
            row[0] = log10f(own[frame] / loudest + 1e-4F) + 2;
            row[1] = frame > 0 ? 2 * (row[0] - before) : 0;
            row[2] = log10f(own[frame] / (all[frame] + 1e-6F) + 1e-3F) + 1;
            row[3] = log10f(loudest / FRAME_SAMPLES + 1e-4F) + 1;
            before = row[0];
        }
    }
    return cues;
}

struct tensor *describe_timbre(struct tape *tape, const struct steered_input *input,
                               const struct tensor *masks) {
    int steps = input->steps;
    struct tensor *timbre = new_constant(tape, masks->rows * SUBBANDS * steps, TIMBRE_FEATURES);
    float *level = TAPE_NEW(tape, float, masks->columns), *row = timbre->value;
    for (int object = 0; object < masks->rows; object++) {
        const float *mask = tensor_row(masks, object);
        masked_level(input, mask, level);
        for (int subband = 0; subband < SUBBANDS; subband++) {
            int at =
                subband / BAND_SUBBANDS * steps * TOKEN_CELLS + subband % BAND_SUBBANDS * STEP_HOPS;
            for (int step = 0; step < steps; step++, at += TOKEN_CELLS, row += TIMBRE_FEATURES) {
                for (int i = 0; i < STEP_HOPS; i++) {
                    row[i] = level[at + i];
                    row[STEP_HOPS + i] = 2 * mask[at + i] - 0.5F;
                }
            }
        }
    }
    return timbre;
}
