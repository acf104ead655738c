#include "scene/steered/features.h"

#include "scene/network/losses.h"
#include "scene/spatial_kernels.h"

#include <string.h>

#define FLOOR 1e-6F

struct description {
    const struct manifold *manifold;
    const struct channel_spectra *mixture;
    struct steered_input input;
    int channels, hops, stride;
    int *aim; /* [objects][steps]: the nearest direction */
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

static void describe_levels(const struct description *d) {
    float *level = d->line[LEVEL], *white = d->line[WHITENED], *onset = d->line[ONSET];
    float recent = (white[1] + white[2]) / 2, usual = 0;
    for (int t = 0; t < d->stride; t++) {
        onset[t] = recent;
        recent += 0.4F * (white[t] + FLOOR - recent);
    }
    spatial_kernels()->logarithm(d->stride, level, FLOOR, level);
    spatial_kernels()->logarithm(d->stride, white, FLOOR, white);
    spatial_kernels()->logarithm(d->stride, onset, FLOOR, onset);
    for (int t = 0; t < d->hops; t++) {
        usual += level[t] / (float)d->hops;
    }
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
        const float *vector = steering_at(d->manifold, bin, d->aim[object * d->input.steps + step]);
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
            rival[t] = theirs[t] > rival[t] ? theirs[t] : rival[t];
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

static void describe_tracks(const struct steered_input *input, const struct track_point *tracks) {
    for (int row = 0; row < input->tracks->rows; row++) {
        const struct track_point *point = &tracks[row];
        tyto_point tangent[2];
        tangents_of(point->direction, tangent);
        put_point(point->direction, tensor_row(input->tracks, row));
        float *cues = tensor_row(input->cues, row);
        for (int i = 0; i < 2; i++) {
            put_point(tangent[i], tensor_row(input->tracks, row) + 3 * (i + 1));
            cues[i] = 10 * point->confidence * (float)point_dot(point->measured, tangent[i]);
        }
        cues[2] = 4 * point->confidence - 1;
        for (int other = row % input->frames; other < input->tracks->rows; other += input->frames) {
            double nearness = exp(4 * (point_dot(point->direction, tracks[other].direction) - 1));
            cues[3] += other == row ? 0 : (float)(4 * nearness * sqrtf(tracks[other].confidence));
        }
    }
}

static void describe_context(const struct description *d, const struct track_point *track,
                             int object) {
    int frames = d->input.frames, steps = d->input.steps;
    float mean = 0, peak = 0, of_band[BANDS][2];
    for (int frame = 0; frame < frames; frame++) {
        mean += track[frame].confidence / (float)frames;
        peak = fmaxf(peak, track[frame].confidence);
    }
    for (int band = 0; band < BANDS; band++) {
        int bin = first_bin(band * BAND_SUBBANDS + BAND_SUBBANDS / 2);
        of_band[band][0] = fit_exponent(d->manifold, bin) - 1;
        of_band[band][1] = (float)log1p(bin_frequency(bin) * d->manifold->receiver.radius / 55);
    }
    float *context = layer_of(d->input.features, steps, object, CONTEXT).at;
    for (int step = 0; step < steps; step++) {
        int frame = min_int((step * STEP_SAMPLES + 3 * STFT_HOP / 2) / FRAME_SAMPLES, frames - 1);
        const float *cues = tensor_row(d->input.cues, object * frames + frame);
        d->aim[object * steps + step] =
            nearest_direction(d->manifold->sphere, track[frame].direction);
        for (int band = 0; band < BANDS; band++) {
            const float values[TOKEN_CELLS] = {
                cues[2],
                cues[3],
                4 * sqrtf(track[frame].confidence) - 2,
                4 * track[max_int(frame - 1, 0)].confidence - 1,
                4 * track[min_int(frame + 1, frames - 1)].confidence - 1,
                5 * mean - 1,
                4 * peak - 2,
                (float)object / 2 - 1,
                (float)d->input.objects / 2 - 2,
                2 * (float)fabs(track[frame].direction.z),
                of_band[band][0],
                of_band[band][1],
                (float)(3 - d->manifold->receiver.dimensions)};
            memcpy(context + (size_t)(band * steps + step) * d->input.features->columns, values,
                   sizeof values);
        }
    }
}

static struct tensor *unfilled_constant(struct tape *tape, int rows, int columns) {
    struct tensor *tensor = new_tensor(tape, rows, columns);
    tensor->constant = true;
    return tensor;
}

struct steered_input describe_objects(struct tape *tape, const struct manifold *manifold,
                                      const struct channel_spectra *mixture,
                                      const struct track_point *tracks, int objects, int frames) {
    int steps = count_steps(frames), stride = mixture->stride, channels = mixture->channels;
    struct steered_input input = {.objects = objects, .frames = frames, .steps = steps};
    input.features = unfilled_constant(tape, objects * BANDS * steps, CELL_FEATURES * TOKEN_CELLS);
    input.power = unfilled_constant(tape, 1, BANDS * steps * TOKEN_CELLS);
    input.unit = unfilled_constant(tape, STFT_BINS * 2 * channels, stride);
    input.shares = unfilled_constant(tape, STFT_BINS, stride);
    input.tracks = new_constant(tape, objects * frames, 9);
    input.cues = new_constant(tape, objects * frames, TRACK_CUES);
    struct tape_mark mark = tape->top;
    struct description d = {.manifold = manifold,
                            .mixture = mixture,
                            .input = input,
                            .channels = channels,
                            .hops = mixture->frames,
                            .stride = stride};
    d.aim = TAPE_NEW(tape, int, objects *steps);
    d.agreement = TAPE_NEW(tape, float, objects *stride);
    d.steering = tape_zeros(tape, 2 * channels * stride);
    d.spare = TAPE_NEW(tape, float, stride);
    for (int feature = 0; feature < CONTEXT; feature++) {
        d.line[feature] = TAPE_NEW(tape, float, stride);
    }
    correlate_cells(tape, mixture, 0, mixture, 0, row_as_layer(input.power, 0));
    describe_tracks(&input, tracks);
    for (int object = 0; object < objects; object++) {
        describe_context(&d, tracks + object * frames, object);
    }
    for (int subband = 0; subband < SUBBANDS; subband++) {
        whiten_subband(&d, subband);
        describe_levels(&d);
        describe_patterns(&d, subband);
        for (int object = 0; object < objects; object++) {
            put_object(&d, subband, object);
        }
    }
    tape->top = mark;
    return input;
}
