#include "scene/steered/steered_loss.h"

#include "dsp/assignment.h"
#include "scene/network/losses.h"
#include "scene/steered/tuning.h"

/* Each weight is per object, against a decibel of distortion. */

struct pairing {
    struct tape *tape;
    const struct steered_input *input;
    const struct steered_outputs *outputs;
    const struct steered_truth *truth;
    float *masked; /* [cells] */
};

double mask_distortion(const struct tensor *power, const struct steered_truth *truth, int source,
                       const float *mask, float *masked, double weight, float *gradient) {
    int cells = power->columns;
    const float *overlap = tensor_row(truth->overlaps, source);
    row_kernels()->times(cells, mask, power->value, masked, false);
    /* Both relative to the source's energy. */
    double unit = 1 / (truth->energies->value[source] + 1e-6);
    double own = unit * row_kernels()->dot(cells, mask, masked) + 1e-6;
    double shared = unit * row_kernels()->dot(cells, mask, overlap);
    double error = fmax(own - 2 * shared + 1, 0) + BEST_SHARE, right = square(shared) / own;
    double wrong = fmax(1 - right, 0) + BEST_SHARE, scale = DECIBELS_PER_NEPER / 2;
    if (gradient) {
        double by_right = -1 / wrong - 1 / (right + WORST_SHARE),
               common = 2 * weight * scale * unit;
        float by_masked = (float)(common * (1 / error - by_right * right / own));
        float by_overlap = (float)(common * (by_right * shared / own - 1 / error));
        for (int i = 0; i < cells; i++) {
            gradient[i] += by_masked * masked[i] + by_overlap * overlap[i];
        }
    }
    return scale * log(error * wrong / (right + WORST_SHARE));
}

/* A weight of 0 asks for no gradient. */
static double distortion(const struct pairing *p, struct tensor *masks, int object, int source,
                         double weight) {
    return mask_distortion(p->input->power, p->truth, source, tensor_row(masks, object), p->masked,
                           weight, weight > 0 ? gradient_row(p->tape, masks, object) : NULL);
}

double shift_loss(const float *track, const float *course, tyto_point wanted, double weight,
                  float *gradient) {
    double left = course[SHIFT_LEFT] - point_dot(wanted, point_at(track + 3)) / SHIFT_UNIT;
    double up = course[SHIFT_UP] - point_dot(wanted, point_at(track + 6)) / SHIFT_UNIT;
    double miss = sqrt(square(left) + square(up) + 0.1);
    gradient[SHIFT_LEFT] += (float)(weight * left / miss);
    gradient[SHIFT_UP] += (float)(weight * up / miss);
    return weight * miss;
}

static tyto_point true_direction(const struct pairing *p, int source, int frame) {
    return point_at(tensor_row(p->truth->directions, source * p->input->frames + frame));
}

static double nearness(const struct pairing *p, int object, int source) {
    double sum = 0, count = 1e-6;
    for (int frame = 0; frame < p->input->frames; frame++) {
        tyto_point wanted = true_direction(p, source, frame);
        tyto_point track =
            point_at(tensor_row(p->input->tracks, object * p->input->frames + frame));
        sum += is_active(wanted) ? exp(-square(angle_deg(wanted, track) / NEAR_DEG)) : 0;
        count += is_active(wanted);
    }
    return sum / count;
}

/* `source` is negative for a track that has none. */
static double course_loss(const struct pairing *p, int object, int source) {
    struct tensor *courses = p->outputs->courses;
    int frames = p->input->frames;
    double each = OBJECT_WEIGHT / frames;
    float d_presence = 0;
    double loss = binary_cross_entropy(presence_logit(p->outputs, object), source >= 0,
                                       OBJECT_WEIGHT * DECISION_WEIGHT, &d_presence);
    for (int frame = 0; frame < frames; frame++) {
        float unused[TRACK_COLUMNS] = {0},
              *gradient = gradient_row(p->tape, courses, object * frames + frame);
        if (!gradient) {
            gradient = unused;
        }
        gradient[PRESENCE] += d_presence / (float)frames;
        if (source < 0) {
            continue;
        }
        const float *course = tensor_row(courses, object * frames + frame);
        const float *track = tensor_row(p->input->tracks, object * frames + frame);
        tyto_point wanted = true_direction(p, source, frame);
        bool near = angle_deg(wanted, point_at(track)) < NEAR_DEG;
        loss += binary_cross_entropy(course[ACTIVITY],
                                     near                ? 1
                                     : is_active(wanted) ? ASTRAY_ACTIVITY
                                                         : 0,
                                     each * DECISION_WEIGHT, gradient + ACTIVITY);
        loss += near ? shift_loss(track, course, wanted, each * SHIFT_WEIGHT, gradient) : 0;
    }
    return loss;
}

static double class_loss(const struct pairing *p, int object, int source) {
    struct tensor *classes = p->outputs->classes;
    int frames = p->input->frames;
    float *weights = TAPE_NEW(p->tape, float, frames), logits[MAX_CLASSES],
          d_logits[MAX_CLASSES] = {0};
    pool_classes(p->outputs, object, weights, logits);
    double loss = cross_entropy(classes->columns, logits, (int)p->truth->classes->value[source],
                                CLASS_SMOOTHING, OBJECT_WEIGHT, d_logits);
    for (int frame = 0; frame < frames; frame++) {
        float *gradient = gradient_row(p->tape, classes, object * frames + frame);
        for (int i = 0; gradient && i < classes->columns; i++) {
            gradient[i] += weights[frame] * d_logits[i];
        }
    }
    return loss;
}

double steered_loss(struct tape *tape, const struct steered_input *input,
                    const struct steered_outputs *outputs, const struct steered_truth *truth,
                    int source_of[MAX_SLOTS]) {
    struct pairing p = {.tape = tape,
                        .input = input,
                        .outputs = outputs,
                        .truth = truth,
                        .masked = TAPE_NEW(tape, float, input->power->columns)};
    int sources = truth->classes->rows, size = max_int(sources, input->objects);
    double cost[MAX_SLOTS * MAX_SLOTS] = {0}, loss = 0;
    for (int object = 0; object < input->objects; object++) {
        for (int source = 0; source < sources; source++) {
            double *own = &cost[object * size + source];
            *own = truth->overlaps ? distortion(&p, outputs->masks, object, source, 0) : 0;
            *own -= NEARNESS_DB * nearness(&p, object, source);
            if (!isfinite(*own)) {
                return NAN;
            }
        }
    }
    solve_assignment(size, cost, source_of);
    for (int object = 0; object < input->objects; object++) {
        int source = source_of[object] < sources ? source_of[object] : -1;
        source_of[object] = source;
        loss += course_loss(&p, object, source);
        loss += source >= 0 && outputs->classes ? class_loss(&p, object, source) : 0;
        if (source >= 0 && truth->overlaps) {
            double draft_weight = OBJECT_WEIGHT * DRAFT_WEIGHT;
            loss += OBJECT_WEIGHT * distortion(&p, outputs->masks, object, source, OBJECT_WEIGHT);
            loss += draft_weight * distortion(&p, outputs->draft, object, source, draft_weight);
        }
    }
    return loss;
}
