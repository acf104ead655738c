#include "scene/objects/inference.h"

#include "scene/network/losses.h"
#include "scene/objects/tuning.h"
#include "scene/simulate/sounds.h"
#include "scene/steered/feedback.h"

#include <string.h>

static struct inferred_object new_object(struct tape *tape, const struct scene_model *model,
                                         int frames) {
    return (struct inferred_object){.active = TAPE_NEW(tape, bool, frames),
                                    .direction = TAPE_NEW(tape, tyto_point, frames),
                                    .class_chance = tape_zeros(tape, model->design.classes + 1)};
}

int count_active(const struct inferred_object *object, int frames) {
    int count = 0;
    for (int frame = 0; frame < frames; frame++) {
        count += object->active[frame];
    }
    return count;
}

bool has_sure_class(const struct inferred_object *object, int classes) {
    bool sure = false;
    for (int i = 0; i < classes; i++) {
        sure |= object->class_chance[i] >= SURE_CONFIDENCE;
    }
    return sure;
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
    struct blind_outputs outputs =
        run_blind(tape, &model->blind, &model->design, &model->stft, &input);
    for (int slot = 0; slot < model->design.slots; slot++) {
        struct inferred_object object = new_object(tape, model, frames);
        int count = 0;
        for (int frame = 0; frame < frames; frame++) {
            tyto_point vector = point_at(tensor_row(outputs.directions, slot * frames + frame));
            object.direction[frame] = fold_direction(&model->receiver, point_unit(vector));
            object.active[frame] = point_length(vector) > BLIND_ACTIVITY;
            if (object.active[frame]) {
                float chances[MAX_CLASSES];
                softmax(classes, tensor_row(outputs.classes, slot * frames + frame), chances);
                row_kernels()->add(classes, chances, object.class_chance);
                count++;
            }
        }
        if (outputs.audio) {
            object.audio = tensor_row(outputs.audio, (size_t)slot * front_end->channels);
            scale_signal(object.audio, tensor_size(&input), 1 / gain);
        }
        if (count > 0) {
            scale_signal(object.class_chance, classes, 1.0 / count);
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

static struct inferred_object describe(struct tape *tape, const struct front_end *front_end,
                                       const struct steered_input *input,
                                       const struct steered_outputs *outputs, int slot) {
    int frames = input->frames;
    struct inferred_object object = new_object(tape, front_end->model, frames);
    double peak = 0;
    for (int row = slot * frames; row < (slot + 1) * frames; row++) {
        peak = fmax(peak, logistic(tensor_row(outputs->courses, row)[ACTIVITY]));
    }
    for (int frame = 0; frame < frames; frame++) {
        const float *course = tensor_row(outputs->courses, slot * frames + frame);
        const float *track = tensor_row(input->tracks, slot * frames + frame);
        tyto_point shift = point_plus(point_scaled(point_at(track + 3), course[SHIFT_LEFT]),
                                      point_scaled(point_at(track + 6), course[SHIFT_UP]));
        object.direction[frame] = fold_direction(
            &front_end->manifold[0]->receiver,
            point_unit(point_plus(point_at(track), point_scaled(shift, SHIFT_UNIT))));
        object.active[frame] =
            logistic(course[ACTIVITY]) >= fmin(LEAST_ACTIVITY, LEAST_SHARE_OF_PEAK * peak);
    }
    pool_classes(outputs, slot, TAPE_NEW(tape, float, frames), object.class_chance);
    softmax(outputs->classes->columns, object.class_chance, object.class_chance);
    object.mask = tensor_row(outputs->masks, slot);
    return object;
}

/* The last frame of the longest pause with enough sound on both sides, or 0. */
static int parting_frame(const struct inferred_object *object, int frames) {
    const bool *active = object->active;
    int total = count_active(object, frames), before = 0, pause = 0, longest = PARTING_PAUSE - 1,
        found = 0;
    for (int frame = 0; frame < frames; frame++) {
        if (active[frame] && pause > longest && before >= LEAST_PART &&
            total - before >= LEAST_PART) {
            longest = pause;
            found = frame - 1;
        }
        pause = active[frame] ? 0 : pause + 1;
        before += active[frame];
    }
    return found;
}

/* One track may hold one sound and then another. If so, the later becomes an object of its own. */
static void part_sounds(struct tape *tape, const struct scene_model *model,
                        const struct steered_input *input, struct inferred_object *object,
                        struct inference *inference) {
    int frames = input->frames, parting = parting_frame(object, frames),
        classes = model->design.classes;
    if (parting == 0 || inference->objects == MAX_SLOTS) {
        return;
    }
    struct tensor *masks = new_constant(tape, 2, input->power->columns);
    for (int cell = 0; cell < masks->columns; cell++) {
        int hop = cell / TOKEN_CELLS % input->steps * STEP_HOPS + cell % STEP_HOPS;
        tensor_row(masks, hop * STFT_HOP >= parting * FRAME_SAMPLES)[cell] = object->mask[cell];
    }
    const struct tensor *logits = run_decoder(tape, &model->separator.classes,
                                              describe_timbre(tape, input, masks), NULL, 2, frames);
    struct inferred_object part[2];
    for (int side = 0; side < 2; side++) {
        part[side] = new_object(tape, model, frames);
        part[side].direction = object->direction;
        part[side].mask = tensor_row(masks, side);
        int count = 0;
        for (int frame = 0; frame < frames; frame++) {
            part[side].active[frame] = object->active[frame] && (frame >= parting) == side;
            if (part[side].active[frame]) {
                row_kernels()->add(classes, tensor_row(logits, side * frames + frame),
                                   part[side].class_chance);
                count++;
            }
        }
        scale_signal(part[side].class_chance, classes, 1.0 / count);
        softmax(classes, part[side].class_chance, part[side].class_chance);
    }
    if (row_kernels()->dot(classes, part[0].class_chance, part[1].class_chance) <
        DIFFERENT_CLASSES) {
        *object = part[0];
        inference->object[inference->objects++] = part[1];
    }
}

static double mean_power(const struct steered_input *input, const struct inferred_object *object) {
    double energy = 0;
    for (int cell = 0; cell < input->power->columns; cell++) {
        energy += square(object->mask[cell]) * input->power->value[cell];
    }
    return energy / count_active(object, input->frames);
}

/* A room's own noise seldom comes from all sides alike, so it can have a track. A sound that is far
 * below the loudest, and like none of the classes, is left with the noise. */
static void drop_background(const struct steered_input *input, int classes,
                            struct inference *inference) {
    double power[MAX_SLOTS], loudest = 0;
    for (int i = 0; i < inference->objects; i++) {
        power[i] = mean_power(input, &inference->object[i]);
        loudest = fmax(loudest, power[i]);
    }
    int kept = 0;
    for (int i = 0; i < inference->objects; i++) {
        if (has_sure_class(&inference->object[i], classes) || power[i] > FAINT * loudest) {
            inference->object[kept++] = inference->object[i];
        }
    }
    inference->objects = kept;
}

/* What the rejected tracks had goes to the objects and the noise, in proportion to their shares. */
static void share_out(struct tape *tape, const struct steered_outputs *outputs, const bool *kept) {
    int cells = outputs->masks->columns;
    float *factor = tape_zeros(tape, cells);
    for (int slot = 0; slot < outputs->masks->rows; slot++) {
        if (!kept[slot]) {
            row_kernels()->add(cells, tensor_row(outputs->masks, slot), factor);
        }
    }
    for (int cell = 0; cell < cells; cell++) {
        factor[cell] = 1 / fmaxf(1 - factor[cell], LEAST_KEPT_SHARE);
    }
    for (int slot = 0; slot < outputs->masks->rows; slot++) {
        row_kernels()->times(cells, factor, tensor_row(outputs->masks, slot),
                             tensor_row(outputs->masks, slot), false);
    }
}

static void infer_steered(struct tape *tape, struct front_end *front_end, const float *mixture,
                          struct inference *inference) {
    const struct scene_model *model = front_end->model;
    int frames = inference->frames, slots = 0;
    const struct tensor *map[MAX_BAFFLES] = {0};
    for (int i = 0; i < front_end->baffles; i++) {
        map[i] =
            locate(tape, model, front_end->manifold[i], mixture, frames, &front_end->evidence[i]);
    }
    const struct manifold *manifold = front_end->manifold[likeliest_baffle(front_end)];
    const struct track_point *tracks =
        choose_tracks(tape, model, manifold, map[likeliest_baffle(front_end)], &slots);
    struct channel_spectra spectra = transform_channels(
        tape, &model->stft, mixture, front_end->channels, frames * FRAME_SAMPLES);
    struct steered_input input = describe_objects(tape, manifold, &spectra, tracks, slots, frames);
    struct steered_outputs outputs = run_separator(tape, &model->separator, &input);
    bool kept[MAX_SLOTS] = {0};
    for (int slot = 0; slot < slots; slot++) {
        kept[slot] = logistic(presence_logit(&outputs, slot)) > LEAST_PRESENCE;
        if (kept[slot]) {
            inference->object[inference->objects++] =
                describe(tape, front_end, &input, &outputs, slot);
        }
    }
    share_out(tape, &outputs, kept);
    drop_background(&input, model->design.classes, inference);
    for (int i = inference->objects - 1; i >= 0; i--) {
        part_sounds(tape, model, &input, &inference->object[i], inference);
    }
}

struct inference infer(struct tape *tape, struct front_end *front_end, float *mixture, int frames) {
    struct inference inference = {.frames = frames};
    double gain = set_unit_power(mixture, front_end->channels, frames);
    if (gain > 0 && front_end->model->design.steered) {
        infer_steered(tape, front_end, mixture, &inference);
    } else if (gain > 0) {
        infer_blind(tape, front_end, mixture, gain, &inference);
    }
    return inference;
}

int preview(struct tape *tape, const struct front_end *front_end, float *mixture, int frames,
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
            best = track[frame].confidence > best->confidence ? &track[frame] : best;
        }
        directions[count] = best->direction;
        count += best->confidence > PREVIEW_CONFIDENCE;
    }
    return count;
}
