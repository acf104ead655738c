#include "scene/causal/causal_loss.h"

#include "scene/causal/blocks.h"
#include "scene/causal/tuning.h"
#include "scene/network/losses.h"
#include "scene/steered/tuning.h"

#define HOPS_PER_SECOND ((double)SCENE_RATE / STFT_HOP)

/* The nearest pair comes first, and a track that the locator is sure of counts as nearer. */
static void pair_frame(const struct steered_input *input, const struct tensor *directions,
                       int frames, int frame, struct tensor *targets) {
    int step = (int)step_of_frame(frame, HOPS_PER_SECOND), sources = directions->rows / frames;
    bool paired[MAX_SLOTS] = {0};
    for (int turn = 0; turn < sources; turn++) {
        double least = INFINITY;
        int best_row = -1, best_source = 0;
        for (int i = 0; i < sources * input->objects; i++) {
            int source = i / input->objects, row = i % input->objects * input->steps + step;
            tyto_point wanted = point_at(tensor_row(directions, source * frames + frame));
            double apart = angle_deg(wanted, point_at(tensor_row(input->tracks, row)));
            double cost = apart - SURENESS_DEG * tensor_row(input->cues, row)[2] / 4;
            if (is_active(wanted) && !paired[source] && input->ages->value[row] > 0 &&
                tensor_row(targets, row)[IS_ACTIVE] == 0 && apart < NEAR_DEG && cost < least) {
                least = cost;
                best_row = row;
                best_source = source;
            }
        }
        if (best_row >= 0) {
            float *target = tensor_row(targets, best_row);
            paired[best_source] = true;
            target[IS_ACTIVE] = 1;
            target[OWNER] = (float)best_source;
            put_point(point_at(tensor_row(directions, best_source * frames + frame)),
                      target + WANTED);
        }
    }
    for (int row = step; row < targets->rows; row += input->steps) {
        tensor_row(targets, row)[LABELLED] = input->ages->value[row] > 0;
    }
}

/* A track's steps belong to the source that it was last on, or else to the first. */
static void spread_owners(struct tensor *targets, int first, int end) {
    float owner = -1, active = 0;
    for (int row = end - 1; row >= first; row--) {
        const float *target = tensor_row(targets, row);
        if (target[IS_ACTIVE] > 0) {
            owner = target[OWNER];
        }
        active += target[IS_ACTIVE];
    }
    for (int row = first; row < end; row++) {
        float *target = tensor_row(targets, row);
        if (target[IS_ACTIVE] > 0) {
            owner = target[OWNER];
        }
        target[OWNER] = owner;
        target[IS_PRESENT] = active >= PRESENT_FRAMES;
    }
}

struct tensor *pair_tracks(struct tape *tape, const struct steered_input *input,
                           const struct tensor *directions, int frames) {
    struct tensor *targets = new_constant(tape, input->ages->rows, TARGET_COLUMNS);
    for (int frame = 0; frame < frames; frame++) {
        pair_frame(input, directions, frames, frame, targets);
    }
    for (int first = 0, row = BLOCK_STEPS; row <= targets->rows; row += BLOCK_STEPS) {
        if (row % input->steps == 0 || input->ages->value[row] <= 1) {
            spread_owners(targets, first, row);
            first = row;
        }
    }
    return targets;
}

struct labelled_scene label_blocks(struct tape *tape, const struct labelled_scene *scene,
                                   int blocks) {
    struct labelled_scene labels = {.frames = blocks, .sources = scene->sources};
    labels.direction = TAPE_NEW(tape, tyto_point, blocks * scene->sources);
    for (int i = 0; i < blocks * scene->sources; i++) {
        /* Of the frames at a third and at two thirds of the block, the later comes first. */
        const tyto_point *own = scene->direction + i / blocks * scene->frames;
        int third = BLOCK_HOPS * STFT_HOP / 3, start = i % blocks * BLOCK_HOPS * STFT_HOP;
        tyto_point later = own[min_int((start + 2 * third) / FRAME_SAMPLES, scene->frames - 1)];
        labels.direction[i] =
            is_active(later) ? later
                             : own[min_int((start + third) / FRAME_SAMPLES, scene->frames - 1)];
    }
    return labels;
}

static double course_loss(struct tape *tape, const struct steered_input *input,
                          struct tensor *courses, const struct tensor *targets) {
    double each = OBJECT_WEIGHT * FRAME_SAMPLES / (input->steps * STEP_SAMPLES), loss = 0;
    for (int row = 0; row < courses->rows; row++) {
        const float *target = tensor_row(targets, row), *course = tensor_row(courses, row);
        float unused[TRACK_COLUMNS] = {0}, *gradient = gradient_row(tape, courses, row);
        if (!gradient) {
            gradient = unused;
        }
        if (target[LABELLED] > 0) {
            loss += binary_cross_entropy(course[ACTIVITY], target[IS_ACTIVE],
                                         each * CAUSAL_ACTIVITY_WEIGHT, gradient + ACTIVITY);
            loss += binary_cross_entropy(course[PRESENCE], target[IS_PRESENT],
                                         each * DECISION_WEIGHT, gradient + PRESENCE);
        }
        if (target[IS_ACTIVE] > 0) {
            loss += shift_loss(tensor_row(input->tracks, row), course, point_at(target + WANTED),
                               each * SHIFT_WEIGHT, gradient);
        }
    }
    return loss;
}

/* Adds the cells of the steps that a source owns: from each object's row to one layer, or back. */
static void add_owned(const struct tensor *targets, int steps, int source, float *rows,
                      float *layer, bool back) {
    for (int row = 0; row < targets->rows; row++) {
        for (int band = 0; band < BANDS && tensor_row(targets, row)[OWNER] == (float)source;
             band++) {
            float *one = layer + (band * steps + row % steps) * TOKEN_CELLS;
            float *own = rows + ((row / steps * BANDS + band) * steps + row % steps) * TOKEN_CELLS;
            row_kernels()->add(TOKEN_CELLS, back ? one : own, back ? own : one);
        }
    }
}

static double mask_loss(struct tape *tape, struct tensor *masks, const struct tensor *targets,
                        const struct tensor *power, const struct steered_truth *truth,
                        double weight) {
    int cells = masks->columns, steps = targets->rows / masks->rows;
    float *gradient = gradient_row(tape, masks, 0), *masked = TAPE_NEW(tape, float, cells);
    double loss = 0;
    for (int source = 0; source < truth->energies->rows; source++) {
        float *mask = tape_zeros(tape, cells), *d_mask = gradient ? tape_zeros(tape, cells) : NULL;
        add_owned(targets, steps, source, masks->value, mask, false);
        loss += weight * mask_distortion(power, truth, source, mask, masked, weight, d_mask);
        if (d_mask) {
            add_owned(targets, steps, source, gradient, d_mask, true);
        }
    }
    return loss;
}

double causal_loss(struct tape *tape, const struct steered_input *input,
                   const struct steered_outputs *outputs, const struct tensor *targets,
                   const struct tensor *power, const struct steered_truth *truth) {
    double loss = course_loss(tape, input, outputs->courses, targets);
    if (truth->overlaps) {
        loss += mask_loss(tape, outputs->masks, targets, power, truth, OBJECT_WEIGHT);
        loss +=
            mask_loss(tape, outputs->draft, targets, power, truth, OBJECT_WEIGHT * DRAFT_WEIGHT);
    }
    return loss;
}
