#include "scene/steered/features.h"

#include "scene/spatial_kernels.h"

#include <string.h>

#define FLOOR 1e-6F

struct description {
    const struct manifold *manifold;
    const struct channel_spectra *mixture;
    struct steered_input input;
    int channels, hops, stride;
    const int *aim;
    struct level_memory *memory;
    /* Rows of `stride`: */
    float *line[CELL_FEATURES];
    float *agreement; /* [objects] */
    float *steering;  /* [2 channels] */
    float *spare;
};

void correlate_cells(struct tape *tape, const struct channel_spectra *a, int a_channel,
                     const struct channel_spectra *b, int b_channel, struct cell_layer layer) {
    int stride = a->stride;
    float *sum = TAPE_NEW(tape, float, stride);
    for (int subband = 0; subband < SUBBANDS; subband++) {
        for (int part = 2 * first_bin(subband); part < 2 * first_bin(subband + 1); part++) {
            row_kernels()->times(stride, bin_of(a, part / 2) + (2 * a_channel + part % 2) * stride,
                                 bin_of(b, part / 2) + (2 * b_channel + part % 2) * stride, sum,
                                 part > 2 * first_bin(subband));
        }
        put_subband(layer, subband, sum);
    }
}

static float *unit_bin(const struct description *d, int bin) {
    return tensor_row(d->input.unit, (size_t)bin * 2 * d->channels);
}

/* Leaves the sub-band's mean powers in LEVEL and WHITENED. */
static void whiten_subband(const struct description *d, int subband) {
    int first = first_bin(subband), end = first_bin(subband + 1), stride = d->stride;
    float *level = memset(d->line[LEVEL], 0, stride * sizeof(float));
    float *white = memset(d->line[WHITENED], 0, stride * sizeof(float));
    for (int bin = first; bin < end; bin++) {
        float *power = tensor_row(d->input.shares, bin);
        whiten_bin(d->manifold, bin, d->mixture, bin, unit_bin(d, bin), d->spare);
        row_kernels()->add(stride, d->spare, white);
        spatial_kernels()->power(2 * d->channels, stride, bin_of(d->mixture, bin), power);
        row_kernels()->add(stride, power, level);
    }
    float scale = 1 / (float)(d->channels * (end - first));
    for (int t = 0; t < stride; t++) {
        d->spare[t] = 1 / (level[t] + 1e-12F);
        level[t] *= scale;
        white[t] *= scale;
    }
    for (int bin = first; bin < end; bin++) {
        float *share = tensor_row(d->input.shares, bin);
        row_kernels()->times(stride, share, d->spare, share, false);
    }
}

static void describe_levels(const struct description *d, int subband) {
    float *level = d->line[LEVEL], *white = d->line[WHITENED], *onset = d->line[ONSET];
    struct level_memory own = {0}, *memory = d->memory ? &d->memory[subband] : &own;
    begin_levels(memory, (white[1] + white[2]) / 2);
    float recent = memory->recent, usual = 0;
    for (int t = 0; t < d->stride; t++) {
        onset[t] = recent;
        recent += 0.4F * (white[t] + FLOOR - recent);
        if (t < d->hops) {
            memory->recent = recent;
        }
    }
    spatial_kernels()->logarithm(d->stride, level, FLOOR, level);
    spatial_kernels()->logarithm(d->stride, white, FLOOR, white);
    spatial_kernels()->logarithm(d->stride, onset, FLOOR, onset);
    for (int t = 0; t < d->hops; t++) {
        usual += level[t] / (float)d->hops;
    }
    usual = follow_usual(memory, usual);
    for (int t = 0; t < d->stride; t++) {
        onset[t] = 0.7F * limited(white[t] - onset[t], 5);
        white[t] = 0.7F * limited(white[t] - level[t], 5);
        d->line[PROMINENCE][t] = 0.4F * limited(level[t] - usual, 8);
        level[t] = 0.3F * level[t] + 1;
    }
}

/* Adds the bin's share of its likeness to `other`, in the first `count` hops. */
static void add_likeness(const struct description *d, int bin, const float *other, int count,
                         float *sum) {
    spatial_kernels()->likeness(d->channels, d->stride, count, unit_bin(d, bin), other, d->spare);
    spatial_kernels()->calibrate(count, fit_exponent(d->manifold, bin), d->spare);
    row_kernels()->times(count, d->spare, tensor_row(d->input.shares, bin), sum, true);
}

static void steer(const struct description *d, int bin, int object) {
    for (int step = 0; step < d->input.steps; step++) {
        static const float nowhere[2 * MAX_STEERED_CHANNELS] = {0};
        int aim = d->aim[object * d->input.steps + step];
        const float *vector = aim < 0 ? nowhere : steering_at(d->manifold, bin, aim);
        for (int i = 0; i < 2 * d->channels; i++) {
            const float repeated[STEP_HOPS] = {vector[i], vector[i], vector[i], vector[i]};
            memcpy(d->steering + i * d->stride + step * STEP_HOPS, repeated, sizeof repeated);
        }
    }
}

static void describe_patterns(const struct description *d, int subband) {
    float *steadiness = memset(d->line[STEADINESS], 0, d->stride * sizeof(float));
    float *breadth = memset(d->line[BREADTH], 0, d->stride * sizeof(float));
    memset(d->agreement, 0, sizeof(float) * d->stride * d->input.objects);
    for (int bin = first_bin(subband); bin < first_bin(subband + 1); bin++) {
        add_likeness(d, bin, unit_bin(d, bin) + 1, d->hops - 1, steadiness);
        add_likeness(d, bin, unit_bin(d, max_int(bin - 1, 0)), d->hops, breadth);
        for (int object = 0; object < d->input.objects; object++) {
            steer(d, bin, object);
            add_likeness(d, bin, d->steering, d->hops, d->agreement + object * d->stride);
        }
    }
    if (d->memory) {
        steadiness[d->hops - 1] = steadiness[d->hops - 2]; /* the next hop is yet to come */
    }
    for (int t = 0; t < d->stride; t++) {
        steadiness[t] = 4 * (steadiness[t] - 0.5F);
        breadth[t] = 4 * (breadth[t] - 0.5F);
    }
}

static void put_object(const struct description *d, int subband, int object) {
    const float *own = d->agreement + object * d->stride, *onset = d->line[ONSET];
    float *rival = memset(d->spare, 0, d->stride * sizeof(float));
    for (int other = 0; other < d->input.objects; other++) {
        const float *theirs = d->agreement + other * d->stride;
        for (int t = 0, count = other == object ? 0 : d->stride; t < count; t++) {
            if (theirs[t] > rival[t]) {
                rival[t] = theirs[t];
            }
        }
    }
    for (int t = 0; t < d->stride; t++) {
        d->line[AGREEMENT][t] = 4 * (own[t] - 0.35F);
        d->line[LEAD][t] = 3 * (own[t] - rival[t]) + 0.5F;
        d->line[FRESH][t] = 4 * (own[t] - 0.45F) * (onset[t] > 0 ? onset[t] : 0);
    }
    for (int feature = 0; feature < CONTEXT; feature++) {
        put_subband(layer_of(d->input.features, d->input.steps, object, feature), subband,
                    d->line[feature]);
    }
}

static struct tensor *unfilled_constant(struct tape *tape, int rows, int columns) {
    struct tensor *tensor = new_tensor(tape, rows, columns);
    tensor->constant = true;
    return tensor;
}

static int steps_of(const struct channel_spectra *mixture) {
    return (mixture->frames + STEP_HOPS - 1) / STEP_HOPS;
}

/* `put` writes a sub-band's lines into the features, of which the caller gives the tensor. */
static struct steered_input describe(struct tape *tape, struct description d,
                                     void (*put)(const struct description *d, int subband)) {
    const struct channel_spectra *mixture = d.mixture;
    int stride = d.stride = mixture->stride, channels = d.channels = mixture->channels;
    d.hops = mixture->frames;
    d.input.steps = steps_of(mixture);
    d.input.power = unfilled_constant(tape, 1, BANDS * d.input.steps * TOKEN_CELLS);
    /* With a spare row, into which a short likeness with the next hop reaches. */
    d.input.unit = unfilled_constant(tape, STFT_BINS * 2 * channels + 1, stride);
    d.input.unit->rows--;
    d.input.shares = unfilled_constant(tape, STFT_BINS, stride);
    struct tape_mark mark = tape->top;
    d.agreement = TAPE_NEW(tape, float, d.input.objects *stride);
    d.steering = tape_zeros(tape, 2 * channels * stride);
    d.spare = TAPE_NEW(tape, float, stride);
    for (int feature = 0; feature < CONTEXT; feature++) {
        d.line[feature] = TAPE_NEW(tape, float, stride);
    }
    correlate_cells(tape, mixture, 0, mixture, 0, row_as_layer(d.input.power, 0));
    for (int subband = 0; subband < SUBBANDS; subband++) {
        whiten_subband(&d, subband);
        describe_levels(&d, subband);
        describe_patterns(&d, subband);
        put(&d, subband);
    }
    tape->top = mark;
    return d.input;
}

static void put_objects(const struct description *d, int subband) {
    for (int object = 0; object < d->input.objects; object++) {
        put_object(d, subband, object);
    }
}

struct steered_input describe_cells(struct tape *tape, const struct manifold *manifold,
                                    const struct channel_spectra *mixture, int objects,
                                    const int *aim, struct level_memory *memory) {
    struct description d = {.manifold = manifold, .mixture = mixture, .aim = aim, .memory = memory};
    d.input.objects = objects;
    d.input.features =
        unfilled_constant(tape, objects * BANDS * steps_of(mixture), CELL_FEATURES * TOKEN_CELLS);
    return describe(tape, d, put_objects);
}

static void put_beams(const struct description *d, int subband) {
    for (int beam = 0; beam < BEAMS; beam++) {
        for (int t = 0; t < d->stride; t++) {
            d->spare[t] = 4 * (d->agreement[beam * d->stride + t] - 0.25F);
        }
        put_subband(layer_of(d->input.features, d->input.steps, 0, beam), subband, d->spare);
    }
    for (int feature = LEVEL; feature < CONTEXT; feature++) {
        put_subband(layer_of(d->input.features, d->input.steps, 0, BEAMS + feature - LEVEL),
                    subband, d->line[feature]);
    }
}

struct steered_input describe_beams(struct tape *tape, const struct manifold *manifold,
                                    const struct channel_spectra *mixture) {
    int steps = steps_of(mixture), *aim = TAPE_NEW(tape, int, BEAMS *steps);
    for (int beam = 0; beam < BEAMS; beam++) {
        int direction = nearest_direction(manifold->sphere, lattice_direction(beam, BEAMS));
        for (int step = 0; step < steps; step++) {
            aim[beam * steps + step] = direction;
        }
    }
    struct description d = {.manifold = manifold, .mixture = mixture, .aim = aim};
    d.input.objects = BEAMS;
    d.input.features = unfilled_constant(tape, BANDS * steps, BEAM_FEATURES * TOKEN_CELLS);
    return describe(tape, d, put_beams);
}
