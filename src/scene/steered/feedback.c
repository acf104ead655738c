#include "scene/steered/feedback.h"

#include "scene/spatial_kernels.h"
#include "scene/steered/covariance_similarity.h"
#include "scene/steered/tuning.h"

#include <string.h>

/* A row of cells: the log power of one object's, over its mean, or a usual one if that is
 * yet to be heard. */
static void masked_level(const struct steered_input *input, const float *mask, float *level) {
    int cells = input->power->columns;
    row_kernels()->times(cells, mask, input->power->value, level, false);
    float scale = input->ages ? USUAL_LEVEL_SCALE
                              : (float)cells / (row_kernels()->dot(cells, mask, level) + 1e-9F);
    for (int i = 0; i < cells; i++) {
        level[i] *= mask[i] * scale;
    }
    spatial_kernels()->logarithm(cells, level, QUIETEST, level);
    for (int i = 0; i < cells; i++) {
        level[i] = 0.35F * level[i] + 1.5F;
    }
}

struct tensor *describe_masks(struct tape *tape, const struct steered_input *input,
                              const struct tensor *masks) {
    int tokens = BANDS * input->steps;
    struct tensor *features =
        new_constant(tape, input->objects * tokens, FEEDBACK_FEATURES * TOKEN_CELLS);
    struct tape_mark mark = tape->top;
    put_covariance_similarity(tape, input, masks, features);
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

struct tensor *describe_masked_levels(struct tape *tape, const struct steered_input *input,
                                      const struct tensor *masks) {
    struct tensor *levels = new_constant(tape, input->objects * BANDS * input->steps, TOKEN_CELLS);
    for (int object = 0; object < input->objects; object++) {
        masked_level(input, tensor_row(masks, object), levels->value + object * masks->columns);
    }
    return levels;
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
