/* Prints what a scene model's networks make of one second of sound on the `tetra` array.
 *
 *     forward-pass MODEL <SAMPLES
 *
 * The samples are floats, [4][16000]. Each line has an output's name and a spread of its values.
 * The tracks are fixed, since those of a barely trained locator hang on rounding. */
#include "array/presets.h"
#include "model/scene_model.h"

#include <stdio.h>

enum { CHANNELS = 4, FRAMES = 10, SAMPLES = FRAMES * FRAME_SAMPLES, TRACKS = 2, MOST_SHOWN = 199 };

static float mixture[CHANNELS * SAMPLES];

/* Steps of the golden ratio fall in step with no row or column. */
static void show(const char *name, const struct tensor *tensor) {
    if (!tensor) {
        return;
    }
    int size = tensor->rows * tensor->columns;
    printf("%s", name);
    for (int i = 0; i < min_int(size, MOST_SHOWN); i++) {
        int at = size > MOST_SHOWN ? (int)(fmod(i * 0.6180339887, 1) * size) : i;
        printf(" %.7g", tensor->value[at]);
    }
    printf("\n");
}

static void show_blind(struct tape *tape, const struct scene_model *model) {
    struct blind_outputs outputs;
    if (model->design.banded) {
        struct channel_spectra spectra =
            transform_channels(tape, &model->stft, mixture, CHANNELS, SAMPLES);
        struct steered_input input = describe_beams(tape, model->beams, &spectra);
        outputs =
            run_banded(tape, &model->blind, &model->design, input.features, input.power, FRAMES);
        show("masks", outputs.masks);
    } else {
        struct tensor input = {
            .rows = CHANNELS, .columns = SAMPLES, .value = mixture, .constant = true};
        outputs = run_blind(tape, &model->blind, &model->design, &model->stft, &input);
        show("audio", outputs.audio);
    }
    show("classes", outputs.classes);
    show("directions", outputs.directions);
}

static void show_recogniser(struct tape *tape, const struct scene_model *model,
                            const struct steered_input *input, const struct tensor *masks) {
    struct tensor *sounds = new_constant(tape, TRACKS * SUBBANDS * input->steps, SOUND_FEATURES);
    for (int i = 0; i < TRACKS; i++) {
        describe_sound(tape, input->power->value, tensor_row(masks, i), input->steps, sounds, i);
    }
    struct recognition found = run_recogniser(tape, &model->recogniser, sounds, TRACKS);
    show("classes", found.classes);
    show("embeddings", found.embeddings);
}

static void show_steered(struct tape *tape, const struct scene_model *model,
                         const struct manifold *manifold) {
    struct votes votes = cast_votes(tape, manifold, &model->vote_stft, mixture, FRAMES);
    show("map", run_locator(tape, &model->locator, &model->sphere, &votes, FRAMES));
    struct track_point tracks[TRACKS][FRAMES];
    for (int frame = 0; frame < FRAMES; frame++) {
        tyto_point still = direction_of(40, 10), moving = direction_of(-100 + 2 * frame, -20);
        tracks[0][frame] = (struct track_point){still, direction_of(43, 8), 0.9F};
        tracks[1][frame] = (struct track_point){moving, moving, 0.1F * (float)frame};
    }
    struct channel_spectra spectra =
        transform_channels(tape, &model->stft, mixture, CHANNELS, SAMPLES);
    struct steered_input input =
        describe_objects(tape, manifold, &spectra, *tracks, TRACKS, FRAMES);
    struct steered_outputs outputs = run_separator(tape, &model->separator, &input);
    show("masks", outputs.masks);
    show("courses", outputs.courses);
    show("classes", outputs.classes);
    if (model->design.recogniser_width > 0) {
        show_recogniser(tape, model, &input, outputs.masks);
    }
}

struct task {
    const struct scene_model *model;
    const struct manifold *manifold;
};

static void show_model(struct tape *tape, void *data) {
    const struct task *task = data;
    if (task->model->design.steered) {
        show_steered(tape, task->model, task->manifold);
    } else {
        show_blind(tape, task->model);
    }
}

static tyto_status run(tyto_context *context, struct arena *arena, const char *path) {
    static struct tape tape;
    struct model_file file;
    struct learner learner;
    struct geometry tetra;
    TRY(model_open(context, arena, path, scene_job.name, &file));
    TRY(job_load(context, arena, &scene_job, &file, &learner));
    if (!preset_geometry(arena, "tetra", &tetra) || arena->failed) {
        return NO_MEMORY(context);
    }
    struct receiver receiver = open_receiver(&tetra);
    struct task task = {.model = learner.job};
    if (task.model->design.steered) {
        task.manifold = manifold_create(arena, &task.model->sphere, &receiver);
    }
    set_unit_power(mixture, CHANNELS, FRAMES);
    tape.weights = learner.weights->value;
    return !arena->failed && tape_run(&tape, show_model, &task) ? TYTO_OK : NO_MEMORY(context);
}

int main(int argc, char **argv) {
    static struct arena arena;
    if (argc != 2 || fread(mixture, sizeof mixture, 1, stdin) != 1) {
        fputs("usage: forward-pass MODEL <SAMPLES\n", stderr);
        return 2;
    }
    tyto_context *context = tyto_context_create();
    tyto_status status = context ? run(context, &arena, argv[1]) : TYTO_NO_MEMORY;
    if (context && status != TYTO_OK) {
        fprintf(stderr, "forward-pass: %s\n", tyto_context_error(context));
    }
    tyto_context_destroy(context);
    return status != TYTO_OK;
}
