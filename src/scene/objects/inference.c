#include "scene/objects/inference.h"

#include "scene/locate/tuning.h"
#include "scene/network/losses.h"
#include "scene/objects/anchors.h"
#include "scene/objects/track_splitting.h"
#include "scene/objects/tuning.h"
#include "scene/simulate/sounds.h"

#include <string.h>

struct inferred_object new_fragment(struct tape *tape, int frames) {
    return (struct inferred_object){.active = TAPE_NEW(tape, bool, frames),
                                    .direction = TAPE_NEW(tape, tyto_point, frames)};
}

static struct blind_outputs run_blind_model(struct tape *tape, const struct scene_model *model,
                                            struct tensor *mixture) {
    if (!model->design.banded) {
        return run_blind(tape, &model->blind, &model->design, &model->stft, mixture);
    }
    struct channel_spectra spectra =
        transform_channels(tape, &model->stft, mixture->value, mixture->rows, mixture->columns);
    struct steered_input input = describe_beams(tape, model->beams, &spectra);
    return run_banded(tape, &model->blind, &model->design, input.features, input.power,
                      mixture->columns / FRAME_SAMPLES);
}

static void infer_blind(struct tape *tape, const struct front_end *front_end, float *mixture,
                        double gain, struct inference *inference) {
    const struct scene_model *model = front_end->model;
    int frames = inference->frames, classes = model->design.classes;
    struct tensor input = {.rows = front_end->channels,
                           .columns = frames * FRAME_SAMPLES,
                           .value = mixture,
                           .gradient = NULL,
                           .constant = true};
    struct blind_outputs outputs = run_blind_model(tape, model, &input);
    for (int slot = 0; slot < model->design.slots; slot++) {
        struct inferred_object object = new_fragment(tape, frames);
        object.presence = SUREST_PRESENCE;
        object.track = slot;
        float *class_logits = tape_zeros(tape, classes);
        object.description =
            (struct description){.power = 1, .clarity = 1, .class_logits = class_logits};
        int count = 0;
        for (int frame = 0; frame < frames; frame++) {
            tyto_point vector = point_at(tensor_row(outputs.directions, slot * frames + frame));
            object.direction[frame] = fold_direction(&model->receiver, point_unit(vector));
            object.active[frame] = point_length(vector) > LEAST_ACTIVITY;
            if (object.active[frame]) {
                float probabilities[MAX_CLASSES];
                softmax(classes, tensor_row(outputs.classes, slot * frames + frame), probabilities);
                row_kernels()->add(classes, probabilities, class_logits);
                count++;
            }
        }
        if (outputs.audio) {
            object.audio = tensor_row(outputs.audio, (size_t)slot * front_end->channels);
            scale_signal(object.audio, tensor_size(&input), 1 / gain);
        }
        if (outputs.masks) {
            object.mask = tensor_row(outputs.masks, slot);
        }
        if (count > 0) {
            for (int i = 0; i < classes; i++) {
                class_logits[i] = logf(class_logits[i] / (float)count + 1e-9F);
            }
            inference->object[inference->objects++] = object;
        }
    }
}

/* How closely the steering vectors fit the bins that hold direct sound. The height of the map would
 * not tell, since the locator has learned to forgive a poor fit. */
static double direct_fit(const struct votes *votes, const struct tensor *map) {
    double sum = 0;
    for (int row = 0; row < votes->choices->rows; row++) {
        int choice = (int)votes->choices->value[row];
        if (choice >= 0) {
            sum +=
                logistic(map->value[choice]) * square(tensor_row(votes->features, row)[CLOSE_FIT]);
        }
    }
    return sum;
}

/* Adds to the `evidence` for this manifold, unless that is NULL. */
static struct tensor *locate(struct tape *tape, const struct scene_model *model,
                             const struct manifold *manifold, const float *mixture, int frames,
                             double *evidence) {
    struct tensor *kept = new_tensor(tape, frames * DIRECTIONS, 1);
    struct tape_mark mark = tape->top;
    struct votes votes = cast_votes(tape, manifold, &model->vote_stft, mixture, frames);
    const struct tensor *map = run_locator(tape, &model->locator, &model->sphere, &votes, frames);
    memcpy(kept->value, map->value, map->rows * sizeof(float));
    if (evidence) {
        *evidence += direct_fit(&votes, map);
    }
    tape->top = mark;
    return kept;
}

/* Gives the map of the likeliest baffle, and tries the other only until the question is settled. */
static const struct tensor *locate_likeliest(struct tape *tape, struct front_end *front_end,
                                             const float *mixture, int frames) {
    double *evidence = front_end->evidence;
    if (!weighs_baffles(front_end)) {
        return locate(tape, front_end->model, front_end->manifold[likeliest_baffle(front_end)],
                      mixture, frames, NULL);
    }
    const struct tensor *maps[MAX_BAFFLES];
    for (int i = 0; i < MAX_BAFFLES; i++) {
        maps[i] =
            locate(tape, front_end->model, front_end->manifold[i], mixture, frames, &evidence[i]);
    }
    front_end->is_settled = fabs(evidence[0] - evidence[1]) > SETTLED_BAFFLE_LEAD;
    return maps[likeliest_baffle(front_end)];
}

static struct inferred_object describe(struct tape *tape, const struct front_end *front_end,
                                       const struct steered_input *input,
                                       const struct steered_outputs *outputs, int slot) {
    int frames = input->frames;
    struct inferred_object object = new_fragment(tape, frames);
    double peak = 0;
    for (int row = slot * frames; row < (slot + 1) * frames; row++) {
        peak = fmax(peak, logistic(tensor_row(outputs->courses, row)[ACTIVITY]));
    }
    for (int frame = 0; frame < frames; frame++) {
        const float *course = tensor_row(outputs->courses, slot * frames + frame);
        const float *track = tensor_row(input->tracks, slot * frames + frame);
        object.direction[frame] =
            corrected_direction(&front_end->manifold[0]->receiver, track, course);
        object.active[frame] =
            logistic(course[ACTIVITY]) >= fmin(LEAST_ACTIVITY, LEAST_SHARE_OF_PEAK * peak);
    }
    object.presence = presence_logit(outputs, slot);
    object.track = slot;
    object.mask = tensor_row(outputs->masks, slot);
    return object;
}

void share_out(struct tape *tape, const struct inference *inference, const bool *kept) {
    if (inference->objects == 0 || !inference->object[0].mask) {
        return;
    }
    int cells = count_cells(inference->frames);
    float *factor = tape_zeros(tape, cells);
    for (int i = 0; i < inference->objects; i++) {
        if (!kept[i]) {
            row_kernels()->add(cells, inference->object[i].mask, factor);
        }
    }
    for (int cell = 0; cell < cells; cell++) {
        factor[cell] = 1 / fmaxf(1 - factor[cell], LEAST_KEPT_SHARE);
    }
    for (int i = 0; i < inference->objects; i++) {
        float *mask = inference->object[i].mask;
        row_kernels()->times(cells, factor, mask, mask, false);
    }
}

void merge_objects(const struct inference *inference, int channels,
                   const struct inferred_object *other, struct inferred_object *object) {
    for (int frame = 0; frame < inference->frames; frame++) {
        if (other->active[frame] &&
            (!object->active[frame] || other->presence > object->presence)) {
            object->active[frame] = true;
            object->direction[frame] = other->direction[frame];
        }
    }
    if (other->treble && object->treble) {
        row_kernels()->add(count_treble_cells(inference->frames), other->treble, object->treble);
    } else if (other->treble) {
        object->treble = other->treble;
    }
    if (object->mask) {
        row_kernels()->add(count_cells(inference->frames), other->mask, object->mask);
    } else if (object->audio) {
        row_kernels()->add((size_t)channels * inference->frames * FRAME_SAMPLES, other->audio,
                           object->audio);
    }
}

struct chunk_task {
    struct front_end *front_end;
    const struct priors *priors;
    int first_frame;
};

void place_in_room(const struct priors *priors, int first_frame, int frames,
                   struct inferred_object *object) {
    for (int frame = 0; frame < frames; frame++) {
        object->direction[frame] =
            rotate(frame_rotation(priors, first_frame + frame), object->direction[frame]);
    }
    object->anchor = nearest_anchor(priors, first_frame, frames, object);
}

static void infer_steered(struct tape *tape, const struct chunk_task *task, const float *mixture,
                          struct inference *inference) {
    struct front_end *front_end = task->front_end;
    const struct scene_model *model = front_end->model;
    int frames = inference->frames, slots = 0;
    const struct tensor *map = locate_likeliest(tape, front_end, mixture, frames);
    const struct manifold *manifold = front_end->manifold[likeliest_baffle(front_end)];
    struct track_point *tracks = choose_tracks(tape, model, manifold, map, &slots);
    slots = add_anchored_tracks(model, task->priors, task->first_frame, map, tracks, slots);
    struct channel_spectra spectra = transform_channels(
        tape, &model->stft, mixture, front_end->channels, frames * FRAME_SAMPLES);
    struct steered_input input = describe_objects(tape, manifold, &spectra, tracks, slots, frames);
    struct steered_outputs outputs = run_separator(tape, &model->separator, &input);
    bool kept[MAX_SLOTS] = {0};
    for (int slot = 0; slot < slots; slot++) {
        struct inferred_object *object = &inference->object[inference->objects++];
        *object = describe(tape, front_end, &input, &outputs, slot);
        place_in_room(task->priors, task->first_frame, frames, object);
        kept[slot] = object->presence > 0 ||
                     (object->presence > LEAST_PRESENCE &&
                      measure_fragment(tape, &input, object).clarity > LEAST_CLARITY);
    }
    share_out(tape, inference, kept);
    inference->objects = 0;
    for (int slot = 0; slot < slots; slot++) {
        inference->object[inference->objects] = inference->object[slot];
        inference->objects += kept[slot];
    }
    recognise_fragments(tape, model, task->priors, task->first_frame, &input, inference);
}

struct inference infer(struct tape *tape, struct front_end *front_end, const struct priors *priors,
                       float *mixture, int first_frame, int frames) {
    struct inference inference = {.frames = frames};
    struct chunk_task task = {.front_end = front_end, .priors = priors, .first_frame = first_frame};
    double gain = set_unit_power(mixture, front_end->channels, frames);
    if (gain > 0 && front_end->model->design.steered) {
        infer_steered(tape, &task, mixture, &inference);
    } else if (gain > 0) {
        infer_blind(tape, front_end, mixture, gain, &inference);
        for (int i = 0; i < inference.objects; i++) {
            place_in_room(priors, first_frame, frames, &inference.object[i]);
        }
    }
    for (int i = 0; i < inference.objects; i++) {
        inference.object[i].description.power /= square(gain);
    }
    return inference;
}

int find_hint(struct tape *tape, const struct front_end *front_end, float *mixture, int frames,
              int latest, tyto_point *directions) {
    if (front_end->baffles == 0 || set_unit_power(mixture, front_end->channels, frames) == 0) {
        return 0;
    }
    const struct manifold *manifold = front_end->manifold[likeliest_baffle(front_end)];
    int slots = 0, count = 0;
    const struct track_point *track =
        choose_tracks(tape, front_end->model, manifold,
                      locate(tape, front_end->model, manifold, mixture, frames, NULL), &slots);
    for (int slot = 0; slot < slots; slot++, track += frames) {
        const struct track_point *best = &track[frames - 1];
        for (int frame = frames - latest; frame < frames; frame++) {
            if (track[frame].confidence > best->confidence) {
                best = &track[frame];
            }
        }
        directions[count] = best->direction;
        count += best->confidence > TRUSTED_CONFIDENCE;
    }
    return count;
}
