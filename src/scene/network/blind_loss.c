#include "scene/network/blind_loss.h"

#include "dsp/assignment.h"
#include "scene/network/losses.h"

/* The loss of the channels other than the reference has this weight, as in the paper. */
#define OTHER_CHANNELS_WEIGHT 0.1
/* This energy per sample, 60 dB below the mixture's, keeps the loss finite for scenes of noise
 * alone. */
#define ENERGY_FLOOR 1e-6
/* Of a banded network's audio loss, the share that is the mean of each source's own ratio. The
 * aggregated ratio alone neglects faint and brief sources. */
#define OWN_RATIO_SHARE 0.5
/* The distortion, as a share of a source's energy, below which its own ratio gains little: -25 dB.
 */
#define OWN_RATIO_FLOOR 3e-3

struct label_weights {
    double direction, class;
    double smoothing; /* of the classes */
};

static const struct label_weights paper_weights = {.direction = 1, .class = 0.01};
/* Without audio, the classes need not give way to it. */
static const struct label_weights labels_alone_weights = {.direction = 1, .class = 0.1};
/* With these, the labels shape the blocks about as much as decibels of audio do. */
static const struct label_weights banded_weights = {
    .direction = 30, .class = 1.5, .smoothing = 0.1};

struct joint {
    struct tape *tape;
    const struct blind_outputs *outputs;
    const struct blind_truth *truth;
    int slots, frames, channels; /* no channels without audio */
    struct label_weights weights;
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

/* The squared distance of a source's spectrum from the mixture's through a slot's mask. */
static double mask_error(const struct joint *j, int slot, int source) {
    const float *mask = tensor_row(j->outputs->masks, slot), *power = j->truth->power->value;
    const float *overlap = tensor_row(j->truth->overlaps, source);
    double error = j->truth->energies->value[source];
#pragma omp simd reduction(+ : error)
    for (int cell = 0; cell < j->truth->power->columns; cell++) {
        error += mask[cell] * (mask[cell] * power[cell] - 2 * overlap[cell]);
    }
    return fmax(error, 0);
}

/* The negative signal-to-distortion ratio in dB: partly aggregated, and partly each source's own.
 */
static double mask_loss(const struct joint *j) {
    const float *energy = j->truth->energies->value, *power = j->truth->power->value;
    double floor = ENERGY_FLOOR * j->frames * FRAME_SAMPLES, all_error = floor, all_energy = floor;
    double error[MAX_SLOTS];
    int sources = 0;
    for (int slot = 0; slot < j->slots; slot++) {
        error[slot] = mask_error(j, slot, j->source_of[slot]);
        all_error += error[slot];
        all_energy += energy[slot];
        sources += energy[slot] > floor;
    }
    double loss = (1 - OWN_RATIO_SHARE) * log(all_error / all_energy);
    for (int slot = 0; slot < j->slots; slot++) {
        int source = j->source_of[slot];
        double slope = (1 - OWN_RATIO_SHARE) / all_error;
        if (energy[source] > floor) {
            double own = error[slot] + OWN_RATIO_FLOOR * energy[source];
            loss += OWN_RATIO_SHARE / sources * log(own / energy[source]);
            slope += OWN_RATIO_SHARE / sources / own;
        }
        const float *mask = tensor_row(j->outputs->masks, slot);
        const float *overlap = tensor_row(j->truth->overlaps, source);
        float *gradient = gradient_row(j->tape, j->outputs->masks, slot);
        for (int cell = 0; gradient && cell < j->truth->power->columns; cell++) {
            gradient[cell] += (float)(2 * DECIBELS_PER_NEPER * slope) *
                              (mask[cell] * power[cell] - overlap[cell]);
        }
    }
    return DECIBELS_PER_NEPER * loss;
}

static double label_loss(const struct joint *j, int slot, int source, bool with_gradient) {
    struct tensor *classes = j->outputs->classes, *directions = j->outputs->directions;
    double each = 1.0 / (j->slots * j->frames), weight = j->weights.direction * each / 3, loss = 0;
    for (int frame = 0; frame < j->frames; frame++) {
        size_t row = slot * j->frames + frame;
        const float *wanted = tensor_row(j->truth->directions, source * j->frames + frame);
        int class = is_active(point_at(wanted)) ? (int)j->truth->classes->value[source]
                                                : classes->columns - 1;
        loss += cross_entropy(classes->columns, tensor_row(classes, row), class,
                              j->weights.smoothing, each * j->weights.class,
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
    bool has_masks = outputs->masks && truth->overlaps;
    j.weights = truth->power     ? banded_weights
                : j.channels > 0 ? paper_weights
                                 : labels_alone_weights;
    double cost[MAX_SLOTS * MAX_SLOTS], loss = 0;
    for (int i = 0; i < j.slots * j.slots; i++) {
        cost[i] = has_masks        ? mask_error(&j, i / j.slots, i % j.slots)
                  : j.channels > 0 ? audio_error(&j, i / j.slots, i % j.slots, 0)
                                   : label_loss(&j, i / j.slots, i % j.slots, false);
        if (!isfinite(cost[i])) {
            return NAN;
        }
    }
    solve_assignment(j.slots, cost, j.source_of);
    for (int slot = 0; slot < j.slots; slot++) {
        loss += label_loss(&j, slot, j.source_of[slot], true);
    }
    if (has_masks) {
        loss += mask_loss(&j);
    } else if (j.channels > 0) {
        loss +=
            sa_sdr_loss(&j, 0, 0, 1) + sa_sdr_loss(&j, 1, j.channels - 1, OTHER_CHANNELS_WEIGHT);
    }
    return loss;
}
