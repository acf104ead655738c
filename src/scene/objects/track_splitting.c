#include "scene/objects/track_splitting.h"

#include "scene/objects/anchors.h"
#include "scene/objects/profile.h"
#include "scene/objects/tuning.h"
#include "scene/simulate/sounds.h"
#include "scene/steered/feedback.h"

struct classification_task {
    struct tape *tape;
    const struct scene_model *model;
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
    struct tensor mask = {.rows = 1, .columns = n->input->power->columns, .value = object->mask};
    const struct tensor *logits =
        run_decoder(n->tape, &n->model->separator.classes,
                    describe_timbre(n->tape, n->input, &mask), NULL, 1, frames);
    for (int frame = 0; frame < frames; frame++) {
        if (object->active[frame]) {
            row_kernels()->add(classes, tensor_row(logits, frame), object->class_logits);
        }
    }
    scale_signal(object->class_logits, classes, 1.0 / count_active(object, frames));
}

static void run_own_recogniser(const struct classification_task *n,
                               struct inferred_object *object) {
    struct tensor *features = new_constant(n->tape, SUBBANDS * n->input->steps, SOUND_FEATURES);
    describe_sound(n->tape, n->input->power->value, object->mask, n->input->steps, features, 0);
    struct recognition found = run_recogniser(n->tape, &n->model->recogniser, features, 1);
    memcpy(object->class_logits, found.classes->value, found.classes->columns * sizeof(float));
    memcpy(object->voice, found.embeddings->value, EMBEDDING * sizeof(float));
    scale_signal(object->voice, EMBEDDING,
                 1 / sqrt(row_kernels()->dot(EMBEDDING, object->voice, object->voice) + 1e-12));
}

static void recognise(const struct classification_task *n, struct inferred_object *object) {
    const struct tensor *power = n->input->power;
    double energy = 0;
    for (int cell = 0; cell < power->columns; cell++) {
        energy += square(object->mask[cell]) * power->value[cell];
    }
    object->power = energy / (count_active(object, n->input->frames) * FRAME_SAMPLES);
    bool has_recogniser = n->model->design.recogniser_width > 0;
    object->class_logits = tape_zeros(n->tape, n->model->design.classes);
    object->voice = has_recogniser ? TAPE_NEW(n->tape, float, EMBEDDING) : NULL;
    struct tape_mark mark = n->tape->top;
    (has_recogniser ? run_own_recogniser : run_class_decoder)(n, object);
    n->tape->top = mark;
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
            found = promise >= best ? frame - (pause > 0) : found;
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
                                      const struct inferred_object *object, int parting,
                                      bool later) {
    struct inferred_object part = *object;
    part.mask = TAPE_NEW(n->tape, float, n->input->power->columns);
    part.active = TAPE_NEW(n->tape, bool, n->input->frames);
    part.direction = TAPE_NEW(n->tape, tyto_point, n->input->frames);
    for (int cell = 0; cell < n->input->power->columns; cell++) {
        int hop = cell / TOKEN_CELLS % n->input->steps * STEP_HOPS + cell % STEP_HOPS;
        part.mask[cell] =
            (hop * STFT_HOP >= parting * FRAME_SAMPLES) == later ? object->mask[cell] : 0;
    }
    for (int frame = 0; frame < n->input->frames; frame++) {
        part.active[frame] = object->active[frame] && (frame >= parting) == later;
        part.direction[frame] = object->direction[frame];
    }
    recognise(n, &part);
    return part;
}

void recognise_fragments(struct tape *tape, const struct scene_model *model,
                         const struct priors *priors, int first_frame,
                         const struct steered_input *input, struct inference *inference) {
    struct classification_task n = {.tape = tape, .model = model, .input = input};
    struct chunk_span span = {.frames = input->frames};
    for (int i = inference->objects - 1; i >= 0; i--) {
        struct inferred_object *object = &inference->object[i];
        int parting = split_frame(object, input->frames);
        if (parting > 0 && inference->objects < MAX_SLOTS) {
            struct inferred_object first = part_of(&n, object, parting, false),
                                   second = part_of(&n, object, parting, true);
            first.anchor = nearest_anchor(priors, first_frame, input->frames, &first);
            second.anchor = nearest_anchor(priors, first_frame, input->frames, &second);
            struct profile a = profile_of(priors, &first, span),
                           b = profile_of(priors, &second, span);
            if (link_log_odds(priors, &a, &b) < SPLIT_LOG_ODDS) {
                *object = first;
                inference->object[inference->objects++] = second;
                continue;
            }
        }
        recognise(&n, object);
    }
}
