#include "scene/objects/track_splitting.h"

#include "scene/objects/anchors.h"
#include "scene/objects/tuning.h"
#include "scene/simulate/sounds.h"
#include "scene/steered/feedback.h"

struct classification_task {
    struct tape *tape;
    const struct scene_model *model;
    const struct priors *priors;
    const struct steered_input *input;
};

static int count_active(const struct inferred_object *object, int frames) {
    int count = 0;
    for (int frame = 0; frame < frames; frame++) {
        count += object->active[frame];
    }
    return count;
}

static void run_class_decoder(const struct classification_task *n, struct inferred_object *object) {
    int frames = n->input->frames, classes = n->model->design.classes;
    object->description.class_logits = tape_zeros(n->tape, classes);
    struct tape_mark mark = n->tape->top;
    struct tensor mask = {.rows = 1, .columns = n->input->power->columns, .value = object->mask};
    const struct tensor *logits =
        run_decoder(n->tape, &n->model->separator.classes,
                    describe_timbre(n->tape, n->input, &mask), NULL, 1, frames);
    for (int frame = 0; frame < frames; frame++) {
        if (object->active[frame]) {
            row_kernels()->add(classes, tensor_row(logits, frame),
                               object->description.class_logits);
        }
    }
    scale_signal(object->description.class_logits, classes, 1.0 / count_active(object, frames));
    n->tape->top = mark;
}

static struct masked_cells cells_of(const struct steered_input *input,
                                    const struct inferred_object *object) {
    return (struct masked_cells){
        .power = input->power->value, .mask = object->mask, .steps = input->steps};
}

/* The hops of its frames, and of the frame after each, into which a word's end reaches. */
static const bool *heard_hops(struct tape *tape, const struct steered_input *input,
                              const struct inferred_object *object) {
    bool *heard = TAPE_NEW(tape, bool, (input->steps * STEP_HOPS));
    for (int hop = 0; hop < input->steps * STEP_HOPS; hop++) {
        int frame = hop * STFT_HOP / FRAME_SAMPLES;
        heard[hop] = frame < input->frames &&
                     (object->active[frame] || object->active[max_int(frame - 1, 0)]);
    }
    return heard;
}

struct description measure_fragment(struct tape *tape, const struct steered_input *input,
                                    const struct inferred_object *object) {
    return measure_sound(cells_of(input, object), heard_hops(tape, input, object));
}

static void recognise(const struct classification_task *n, struct inferred_object *object) {
    struct masked_cells sound = cells_of(n->input, object);
    const bool *heard = heard_hops(n->tape, n->input, object);
    object->description = measure_sound(sound, heard);
    if (n->model->design.recogniser_width > 0) {
        recognise_sound(n->tape, n->model, sound, &object->description);
    } else {
        run_class_decoder(n, object);
    }
    recognise_voice(n->tape, n->priors, sound, heard, &object->description);
}

/* Where a second source most likely begins, or 0: after a pause, or where the direction steps. */
static int split_frame(const struct inferred_object *object, int frames) {
    int total = count_active(object, frames), before = 0, pause = 0, found = 0;
    tyto_point all = {0}, earlier = {0};
    for (int frame = 0; frame < frames; frame++) {
        all = point_plus(all, point_scaled(object->direction[frame], object->active[frame]));
    }
    double best = 1;
    for (int frame = 0; frame < frames; frame++) {
        if (object->active[frame] && before >= LEAST_PART && total - before >= LEAST_PART) {
            double step = angle_deg(point_unit(earlier), point_unit(point_minus(all, earlier))) *
                          2 * sqrt((double)before * (total - before)) / total;
            double promise = (double)pause / SPLIT_PAUSE + step / SPLIT_DEG;
            if (promise >= best) {
                found = frame - (pause > 0);
            }
            best = fmax(promise, best);
        }
        pause = object->active[frame] ? 0 : pause + 1;
        before += object->active[frame];
        earlier =
            point_plus(earlier, point_scaled(object->direction[frame], object->active[frame]));
    }
    return found;
}

static struct inferred_object part_of(const struct classification_task *n,
                                      const struct inferred_object *object, int split, bool later) {
    struct inferred_object part = *object;
    part.mask = TAPE_NEW(n->tape, float, n->input->power->columns);
    part.active = TAPE_NEW(n->tape, bool, n->input->frames);
    part.direction = TAPE_NEW(n->tape, tyto_point, n->input->frames);
    for (int cell = 0; cell < n->input->power->columns; cell++) {
        int hop = cell / TOKEN_CELLS % n->input->steps * STEP_HOPS + cell % STEP_HOPS;
        part.mask[cell] =
            (hop * STFT_HOP >= split * FRAME_SAMPLES) == later ? object->mask[cell] : 0;
    }
    for (int frame = 0; frame < n->input->frames; frame++) {
        part.active[frame] = object->active[frame] && (frame >= split) == later;
        part.direction[frame] = object->direction[frame];
    }
    return part;
}

void recognise_fragments(struct tape *tape, const struct scene_model *model,
                         const struct priors *priors, int first_frame,
                         const struct steered_input *input, struct inference *inference) {
    struct classification_task n = {.tape = tape, .model = model, .priors = priors, .input = input};
    for (int i = 0; i < inference->objects; i++) {
        struct inferred_object *object = &inference->object[i];
        for (int split; object->presence > 0 && inference->objects < MAX_SLOTS &&
                        (split = split_frame(object, input->frames)) > 0;) {
            inference->object[inference->objects++] = part_of(&n, object, split, true);
            *object = part_of(&n, object, split, false);
        }
        object->anchor = nearest_anchor(priors, first_frame, input->frames, object);
        recognise(&n, object);
    }
}
