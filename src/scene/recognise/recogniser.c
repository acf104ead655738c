#include "scene/recognise/recogniser.h"

#include "nn/im2col.h"
#include "scene/network/hybrid.h"
#include "scene/recognise/tuning.h"
#include "scene/spatial_kernels.h"

/* Widths are in units of the design's. A layer that keeps its shape has a skip round it. */
static const struct {
    int width, band_stride, step_stride;
} spectral_plan[SPECTRAL_LAYERS] = {{3, 2, 1}, {4, 2, 2}, {4, 1, 1}, {4, 1, 1},
                                    {6, 2, 1}, {6, 1, 1}, {8, 2, 1}};
enum { STEM_WIDTH = 2, TEMPORAL_WIDTH = 12, LAST_BANDS = SUBBANDS / 32 };

static struct normed_linear declare_normed(struct weights *w, const char *name, int width, int taps,
                                           int out, float gain) {
    struct normed_linear layer;
    layer.norm = declare_layer_norm(w, part_name(w, name, -1, "norm"), width, SCENE_EPSILON);
    layer.linear = declare_linear(w, name, taps * width, out, gain);
    return layer;
}

struct recogniser declare_recogniser(struct weights *w, const struct scene_design *design) {
    struct recogniser r = {.dropout = design->dropout};
    int unit = design->recogniser_width, width = STEM_WIDTH * unit, wide = TEMPORAL_WIDTH * unit;
    r.stem = declare_linear(w, "class.stem", 9 * SOUND_FEATURES, width, 2);
    for (int i = 0; i < SPECTRAL_LAYERS; i++) {
        int out = spectral_plan[i].width * unit;
        r.spectral[i] = declare_normed(w, part_name(w, "class", i, "spectral"), width, 9, out,
                                       out == width ? 1 : 2.4F);
        width = out;
    }
    r.gather = declare_normed(w, "class.gather", width, LAST_BANDS, wide, 2.4F);
    for (int i = 0; i < TEMPORAL_LAYERS; i++) {
        r.temporal[i] = declare_normed(w, part_name(w, "class", i, "temporal"), wide, 3, wide, 1);
    }
    r.frame_norm = declare_layer_norm(w, "class.frame_norm", wide, SCENE_EPSILON);
    r.gated = declare_linear(w, "class.gated", wide, 2 * wide, 1.5F);
    r.peaks = declare_linear(w, "class.peaks", wide, wide, 1.5F);
    r.mean_norm = declare_layer_norm(w, "class.mean_norm", wide, SCENE_EPSILON);
    r.hidden = declare_linear(w, "class.hidden", 2 * wide, wide, 1.5F);
    r.classes = declare_linear(w, "class.out", wide, design->classes, 1);
    r.embedding = declare_linear(w, "class.embedding", 2 * wide, EMBEDDING, 1);
    return r;
}

void describe_sound(struct tape *tape, const float *power, const float *mask, int steps,
                    struct tensor *features, int index) {
    struct tape_mark mark = tape->top;
    int cells = BANDS * steps * TOKEN_CELLS;
    float *level = TAPE_NEW(tape, float, cells);
    row_kernels()->times(cells, mask, power, level, false);
    float scale = (float)cells / (row_kernels()->dot(cells, mask, level) + 1e-9F);
    for (int i = 0; i < cells; i++) {
        level[i] *= mask[i] * scale;
    }
    spatial_kernels()->logarithm(cells, level, LEVEL_FLOOR, level);
    float *row = tensor_row(features, (size_t)index * SUBBANDS * steps);
    for (int subband = 0; subband < SUBBANDS; subband++) {
        int at =
            subband / BAND_SUBBANDS * steps * TOKEN_CELLS + subband % BAND_SUBBANDS * STEP_HOPS;
        for (int step = 0; step < steps; step++, at += TOKEN_CELLS, row += SOUND_FEATURES) {
            for (int i = 0; i < STEP_HOPS; i++) {
                row[i] = 0.3F * level[at + i] + 1.8F;
                row[STEP_HOPS + i] = mask[at + i] - 0.5F;
            }
        }
    }
    tape->top = mark;
}

static struct tensor *run_normed(struct tape *tape, const struct normed_linear *layer,
                                 struct tensor *x, struct im2col im2col) {
    struct tensor *y = activate(tape, GELU, normalise(tape, &layer->norm, x));
    y = convolve(tape, &layer->linear, y, im2col);
    return y->rows == x->rows && y->columns == x->columns ? add(tape, x, y) : y;
}

/* A gated mean serves steady sounds, and a soft maximum short ones. */
static struct tensor *pool_steps(struct tape *tape, const struct recogniser *r, struct tensor *x,
                                 int sounds) {
    int steps = x->rows / sounds;
    struct im2col sound = cyclic_im2col(tape, x->rows, steps, sounds);
    x = normalise(tape, &r->frame_norm, x);
    struct tensor *mean = gate(tape, SIGMOID, linear(tape, &r->gated, x));
    mean = normalise(tape, &r->mean_norm, pool(tape, mean, sound, sounds, 1 / (float)steps));
    struct tensor *peak = activate(tape, EXPONENTIAL, linear(tape, &r->peaks, x));
    peak = activate(tape, LOG_ONE_PLUS, pool(tape, peak, sound, sounds, 1 / (float)steps));
    return join(tape, mean, peak);
}

struct recognition run_recogniser(struct tape *tape, const struct recogniser *r,
                                  struct tensor *features, int sounds) {
    int steps = features->rows / (sounds * SUBBANDS), bands = SUBBANDS / 2;
    struct tensor *x =
        convolve(tape, &r->stem, features,
                 image_im2col(tape, sounds, centred(SUBBANDS, 3, 2, 1), centred(steps, 3, 1, 1)));
    for (int i = 0; i < SPECTRAL_LAYERS; i++) {
        struct reach down = centred(bands, 3, spectral_plan[i].band_stride, 1),
                     across = centred(steps, 3, spectral_plan[i].step_stride, 1);
        x = run_normed(tape, &r->spectral[i], x, image_im2col(tape, sounds, down, across));
        bands = reach_outputs(down);
        steps = reach_outputs(across);
    }
    x = run_normed(tape, &r->gather, x,
                   image_im2col(tape, sounds, unpadded(bands, bands), unpadded(steps, 1)));
    for (int i = 0; i < TEMPORAL_LAYERS; i++) {
        x = run_normed(tape, &r->temporal[i], x,
                       line_im2col(tape, sounds, centred(steps, 3, 1, 1 << i)));
    }
    x = pool_steps(tape, r, x, sounds);
    struct recognition result = {.embeddings = linear(tape, &r->embedding, x)};
    x = activate(tape, GELU, linear(tape, &r->hidden, dropout(tape, r->dropout, x)));
    result.classes = linear(tape, &r->classes, dropout(tape, r->dropout, x));
    return result;
}
