#include "scene/recognise/speaker.h"

#include "nn/im2col.h"
#include "scene/recognise/tuning.h"
#include "scene/spatial_kernels.h"
#include "scene/steered/features.h"

#define EPSILON 1e-5F

enum { STEM, IMAGE, GATHER = IMAGE + 2, TEMPORAL, EXPAND = TEMPORAL + 3, OUTPUT };
enum { STEM_TAPS = 5, LAST_BANDS = SUBBANDS / 8, WIDTH = 192, POOLED_WIDTH = 384 };

static const struct {
    const char *name;
    int inputs, outputs;
} plan[SPEAKER_LAYERS] = {
    {"speaker.stem", (STEM_TAPS * STEM_TAPS), 16},
    {"speaker.0.image", 9 * 16, 32},
    {"speaker.1.image", 9 * 32, 64},
    {"speaker.gather", LAST_BANDS * 64, WIDTH},
    {"speaker.0.temporal", 3 * WIDTH, WIDTH},
    {"speaker.1.temporal", 3 * WIDTH, WIDTH},
    {"speaker.2.temporal", 3 * WIDTH, WIDTH},
    {"speaker.expand", WIDTH, POOLED_WIDTH},
    {"speaker.embedding", 2 * POOLED_WIDTH, VOICE_SIZE},
};

void declare_speaker_network(struct arena *arena, struct speaker_network *network) {
    struct weights *w = &network->weights;
    w->arena = arena;
    for (int i = 0; i < SPEAKER_LAYERS; i++) {
        struct speaker_layer *layer = &network->layer[i];
        const char *name = plan[i].name;
        struct start_range unused = {0};
        layer->linear = declare_linear(w, name, plan[i].inputs, plan[i].outputs, 1);
        layer->gain = declare_parameter(w, name, "gain", 1, plan[i].outputs, unused);
        layer->shift = declare_parameter(w, name, "shift", 1, plan[i].outputs, unused);
        layer->mean = declare_parameter(w, name, "mean", 1, plan[i].outputs, unused);
        layer->variance = declare_parameter(w, name, "variance", 1, plan[i].outputs, unused);
    }
}

void fold_batch_norms(struct speaker_network *network) {
    for (int i = 0; i < SPEAKER_LAYERS; i++) {
        const struct speaker_layer *layer = &network->layer[i];
        for (int column = 0; column < plan[i].outputs; column++) {
            float *own = network->weights.value + column, *bias = own + layer->linear.bias->offset;
            float scale = own[layer->gain->offset] / sqrtf(own[layer->variance->offset] + EPSILON);
            *bias = (*bias - own[layer->mean->offset]) * scale + own[layer->shift->offset];
            for (int row = 0; row < plan[i].inputs; row++) {
                own[layer->linear.weight->offset + (size_t)row * plan[i].outputs] *= scale;
            }
        }
    }
}

/* -> [SUBBANDS][heard hops][1]: each bin's logarithmic power, relative to the mean. */
static struct tensor *describe_voice(struct tape *tape, struct masked_cells sound,
                                     const bool *heard) {
    int hops = 0;
    for (int hop = 0; hop < sound.steps * STEP_HOPS; hop++) {
        hops += heard[hop];
    }
    struct tensor *levels = new_constant(tape, SUBBANDS * hops, 1);
    float *level = levels->value;
    double sum = 1e-30;
    for (int subband = 0; subband < SUBBANDS; subband++) {
        float bins = (float)(first_bin(subband + 1) - first_bin(subband));
        for (int hop = 0; hop < sound.steps * STEP_HOPS; hop++) {
            if (heard[hop]) {
                int cell = cell_at(sound.steps, subband, hop);
                *level = sound.mask[cell] * sound.mask[cell] * sound.power[cell] / bins;
                sum += *level++;
            }
        }
    }
    for (int i = 0; i < levels->rows; i++) {
        levels->value[i] = (float)(levels->value[i] / sum * levels->rows);
    }
    spatial_kernels()->logarithm(levels->rows, levels->value, VOICE_LEVEL_FLOOR, levels->value);
    for (int i = 0; i < levels->rows; i++) {
        levels->value[i] = 0.3F * levels->value[i] + 1.5F;
    }
    return levels;
}

static struct tensor *rectify(struct tensor *x) {
    float *value = x->value;
    for (size_t i = 0, size = tensor_size(x); i < size; i++) {
        value[i] = value[i] > 0 ? value[i] : 0;
    }
    return x;
}

/* [times][width] -> [1][mean, deviation][width] */
static struct tensor *pool_statistics(struct tape *tape, const struct tensor *x) {
    struct tensor *pooled = new_constant(tape, 1, 2 * x->columns);
    float *mean = pooled->value, *deviation = mean + x->columns;
    for (int t = 0; t < x->rows; t++) {
        row_kernels()->add(x->columns, tensor_row(x, t), mean);
        row_kernels()->times(x->columns, tensor_row(x, t), tensor_row(x, t), deviation, true);
    }
    for (int i = 0; i < x->columns; i++) {
        mean[i] /= (float)x->rows;
        deviation[i] = sqrtf(fmaxf(deviation[i] / (float)x->rows - mean[i] * mean[i], 0) + EPSILON);
    }
    return pooled;
}

/* [SUBBANDS][hops][1] -> [1][VOICE_SIZE] */
static struct tensor *run_speaker_network(struct tape *tape, const struct speaker_layer *layer,
                                          struct tensor *x) {
    struct reach down = centred(SUBBANDS, STEM_TAPS, 2, 1),
                 across = centred(x->rows / SUBBANDS, STEM_TAPS, 2, 1);
    int times = reach_outputs(across);
    for (int i = STEM; i < GATHER; i++) {
        x = rectify(convolve(tape, &layer[i].linear, x, image_im2col(tape, 1, down, across)));
        down = centred(reach_outputs(down), 3, 2, 1);
        across = centred(times, 3, 1, 1);
    }
    struct im2col column =
        image_im2col(tape, 1, unpadded(LAST_BANDS, LAST_BANDS), unpadded(times, 1));
    x = rectify(convolve(tape, &layer[GATHER].linear, x, column));
    for (int i = TEMPORAL; i < EXPAND; i++) {
        struct im2col line = line_im2col(tape, 1, centred(times, 3, 1, i - TEMPORAL + 1));
        x = add(tape, x, rectify(convolve(tape, &layer[i].linear, x, line)));
    }
    x = rectify(linear(tape, &layer[EXPAND].linear, x));
    return linear(tape, &layer[OUTPUT].linear, pool_statistics(tape, x));
}

void embed_voice(struct tape *tape, const struct speaker_network *network,
                 struct masked_cells sound, const bool *heard, float *voice) {
    struct tape_mark mark = tape->top;
    const float *scene_weights = tape->weights;
    tape->weights = network->weights.value;
    const float *embedding =
        run_speaker_network(tape, network->layer, describe_voice(tape, sound, heard))->value;
    float length = sqrtf(row_kernels()->dot(VOICE_SIZE, embedding, embedding) + 1e-12F);
    for (int i = 0; i < VOICE_SIZE; i++) {
        voice[i] = embedding[i] / length;
    }
    tape->weights = scene_weights;
    tape->top = mark;
}

double embed_clip(struct tape *tape, const struct speaker_network *network, const struct stft *stft,
                  const float *clip, int samples, float *voice) {
    struct channel_spectra spectra = transform_channels(tape, stft, clip, 1, samples);
    int steps = (spectra.frames + STEP_HOPS - 1) / STEP_HOPS, hops = 0;
    struct tensor *cells = new_constant(tape, 2, BANDS * steps * TOKEN_CELLS);
    float *mask = tensor_row(cells, 1), *energy = tape_zeros(tape, steps), loudest = 0;
    correlate_cells(tape, &spectra, 0, &spectra, 0, row_as_layer(cells, 0));
    for (int cell = 0; cell < cells->columns; cell++) {
        mask[cell] = 1;
        energy[cell / TOKEN_CELLS % steps] += cells->value[cell];
        loudest = fmaxf(loudest, energy[cell / TOKEN_CELLS % steps]);
    }
    bool *heard = TAPE_NEW(tape, bool, (steps * STEP_HOPS));
    for (int hop = 0; hop < steps * STEP_HOPS; hop++) {
        heard[hop] = hop < spectra.frames && energy[hop / STEP_HOPS] > PAUSE_SHARE * loudest;
        hops += heard[hop];
    }
    if (hops > 0) {
        struct masked_cells sound = {.power = cells->value, .mask = mask, .steps = steps};
        embed_voice(tape, network, sound, heard, voice);
    }
    return (double)hops * STFT_HOP / SCENE_RATE;
}
