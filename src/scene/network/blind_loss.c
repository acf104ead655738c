#include "scene/network/blind_loss.h"

#include "dsp/assignment.h"
#include "scene/network/losses.h"

#define OTHER_CHANNELS_WEIGHT 0.1
#define CLASS_WEIGHT 0.01
#define DIRECTION_WEIGHT 1.0
/* Without audio, the classes need not give way to it. */
#define LABELS_ALONE_CLASS_WEIGHT 0.1
#define ENERGY_FLOOR 1e-6 /* per sample, for scenes of noise alone */

struct joint {
    struct tape *tape;
    const struct blind_outputs *outputs;
    const struct blind_truth *truth;
    int slots, frames, channels; /* no channels without audio */
    int source_of[MAX_SLOTS];
};

static double squared_distance(size_t count, const float *a, const float *b) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return sum;
}

static void add_difference(size_t count, const float *a, const float *b, double scale, float *sum) {
    for (size_t i = 0; sum && i < count; i++) {
        sum[i] += (float)scale * (a[i] - b[i]);
    }
}

static double audio_error(const struct joint *j, int slot, int source, int channel) {
    return squared_distance(j->truth->images->columns,
                            tensor_row(j->outputs->audio, slot * j->channels + channel),
                            tensor_row(j->truth->images, source * j->channels + channel));
}

/* The negative source-aggregated signal-to-distortion ratio of some channels, in dB. */
static double sa_sdr_loss(const struct joint *j, int first, int last, double weight) {
    const struct tensor *images = j->truth->images;
    size_t samples = images->columns;
    double error = ENERGY_FLOOR * (double)samples, energy = error;
    for (int slot = 0; slot < j->slots; slot++) {
        for (int channel = first; channel <= last; channel++) {
            const float *image = tensor_row(images, slot * j->channels + channel);
            energy += row_kernels()->dot(samples, image, image);
            error += audio_error(j, slot, j->source_of[slot], channel);
        }
    }
    for (int slot = 0; slot < j->slots; slot++) {
        size_t row = slot * j->channels + first;
        add_difference((last - first + 1) * samples, tensor_row(j->outputs->audio, row),
                       tensor_row(images, j->source_of[slot] * j->channels + first),
                       2 * weight * DECIBELS_PER_NEPER / error,
                       gradient_row(j->tape, j->outputs->audio, row));
    }
    return weight * DECIBELS_PER_NEPER * log(error / energy);
}

static double label_loss(const struct joint *j, int slot, int source, bool with_gradient) {
    struct tensor *classes = j->outputs->classes, *directions = j->outputs->directions;
    double each = 1.0 / (j->slots * j->frames), weight = DIRECTION_WEIGHT * each / 3, loss = 0;
    for (int frame = 0; frame < j->frames; frame++) {
        size_t row = slot * j->frames + frame;
        const float *wanted = tensor_row(j->truth->directions, source * j->frames + frame);
        int class = is_active(point_at(wanted)) ? (int)j->truth->classes->value[source]
                                                : classes->columns - 1;
        loss += cross_entropy(classes->columns, tensor_row(classes, row), class, 0,
                              each * (j->channels > 0 ? CLASS_WEIGHT : LABELS_ALONE_CLASS_WEIGHT),
                              with_gradient ? gradient_row(j->tape, classes, row) : NULL);
        loss += weight * squared_distance(3, tensor_row(directions, row), wanted);
        add_difference(3, tensor_row(directions, row), wanted, 2 * weight,
                       with_gradient ? gradient_row(j->tape, directions, row) : NULL);
    }
    return loss;
}

double blind_loss(struct tape *tape, const struct blind_outputs *outputs,
                  const struct blind_truth *truth) {
    struct joint j = {
        .tape = tape, .outputs = outputs, .truth = truth, .slots = truth->classes->rows};
    j.frames = truth->directions->rows / j.slots;
    j.channels = outputs->audio && truth->images ? truth->images->rows / j.slots : 0;
    double cost[MAX_SLOTS * MAX_SLOTS], loss = 0;
    for (int i = 0; i < j.slots * j.slots; i++) {
        cost[i] = j.channels > 0 ? audio_error(&j, i / j.slots, i % j.slots, 0)
                                 : label_loss(&j, i / j.slots, i % j.slots, false);
        if (!isfinite(cost[i])) {
            return NAN;
        }
    }
    solve_assignment(j.slots, cost, j.source_of);
    for (int slot = 0; slot < j.slots; slot++) {
        loss += label_loss(&j, slot, j.source_of[slot], true);
    }
    if (j.channels > 0) {
        loss +=
            sa_sdr_loss(&j, 0, 0, 1) + sa_sdr_loss(&j, 1, j.channels - 1, OTHER_CHANNELS_WEIGHT);
    }
    return loss;
}
