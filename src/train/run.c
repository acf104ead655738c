/* A training run and its folder. */
#include "train/train.h"

#include "base/isa.h"
#include "input/bounds.h"
#include "model/job.h"
#include "output/folder/output.h"
#include "output/plot/loss_picture.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MODEL_NAME "model.safetensors"
#define CHECKPOINT_NAME "checkpoint.safetensors"
#define LOG_NAME "log.csv"
#define PICTURE_NAME "loss.png"
#define LOG_HEADER "step,cases,time_s,learning_rate,training_loss,validation_loss\n"
/* A network with more parameters than this is taken for a mistake. */
#define MOST_PARAMETERS 1e8

struct run {
    tyto_context *context;
    struct arena *arena;
    const struct job *job;
    const tyto_train_options *options;
    struct model_file earlier; /* the checkpoint, or the model to start from */
    struct model_notes notes;
    struct recipe recipe;
    struct learner learner;
    struct trainer trainer;
    struct output claims;
    bool adopts; /* the files of a run that has no record */
};

static void print_log(struct text *text, const struct run *run) {
    const struct run_state *state = &run->trainer.state;
    text_print(text, LOG_HEADER);
    for (const struct log_row *row = state->row; row < state->row + state->rows; row++) {
        text_print(text, "%d,%lld,%.1f,%.4g,%.6g,%.6g\n", row->step,
                   (long long)row->step * run->recipe.batch, row->seconds, row->rate,
                   row->training_loss, row->validation_loss);
    }
}

static tyto_status open_folder(const struct run *run, struct arena *arena, struct output *output) {
    *output = (struct output){.context = run->context,
                              .arena = arena,
                              .folder = run->options->folder,
                              .kind = "training",
                              .inputs = &run->options->from,
                              .input_count = !run->options->resume,
                              .overwrite = run->adopts};
    return output_open(output);
}

static bool keeps_all(const void *user, const struct recorded_file *file) {
    (void)user, (void)file;
    return true;
}

/* The last file staged is the first renamed, so a checkpoint never claims a model that is not
 * there. */
static tyto_status write_run(struct output *output, const struct run *run, bool best) {
    struct text text = {0};
    print_model(&text, &run->notes, &run->trainer, true);
    TRY(output_write_text(output, CHECKPOINT_NAME, &text));
    print_log(&text, run);
    TRY(output_write_text(output, LOG_NAME, &text));
    draw_loss_picture(&run->trainer.state, &text);
    TRY(output_write_text(output, PICTURE_NAME, &text));
    if (best) {
        print_model(&text, &run->notes, &run->trainer, false);
        TRY(output_write_text(output, MODEL_NAME, &text));
    } else if (run->adopts) {
        TRY(output_adopt(output, MODEL_NAME));
    }
    return output_commit(output, keeps_all, NULL);
}

static tyto_status save_run(void *saver, bool best) {
    const struct run *run = saver;
    struct arena arena = {0};
    struct output output;
    if (!is_root_rank(run->context)) {
        return TYTO_OK;
    }
    tyto_status status = open_folder(run, &arena, &output);
    if (status == TYTO_OK) {
        status = write_run(&output, run, best);
    }
    arena_release(&arena);
    return status;
}

static tyto_status apply_setting(const struct run *run, char *setting) {
    char *value = strchr(setting, '=');
    if (value) {
        *value++ = '\0';
    }
    const json_t *present = json_object_get(run->notes.network, setting);
    if (!json_is_number(present) && !json_is_boolean(present)) {
        return BAD_ARGUMENT(run->context, "{@settings}: this design has no setting '%s'", setting);
    }
    json_t *parsed = value ? json_loads(value, JSON_DECODE_ANY, NULL) : NULL;
    if (json_is_real(present) && json_is_integer(parsed)) {
        parsed = json_real(json_number_value(json_owned(run->arena, parsed)));
    }
    return json_object_set_new(run->notes.network, setting, parsed) == 0
               ? TYTO_OK
               : BAD_ARGUMENT(run->context, "{@settings}: %s needs a value, as in %s=%s", setting,
                              setting, json_is_boolean(present) ? "true" : "2");
}

static tyto_status describe_network(struct run *run) {
    const struct job *job = run->job;
    const tyto_train_options *options = run->options;
    TRY(job->describe(run->context, run->arena, job->request, options->preset,
                      run->earlier.notes.network, &run->notes.network, &run->recipe));
    char *settings = arena_format(run->arena, "%s", options->settings ? options->settings : "");
    if (!json_owned(run->arena, run->notes.network) || !settings) {
        return NO_MEMORY(run->context);
    }
    char *rest = NULL;
    for (char *next = strtok_r(settings, ",", &rest); next; next = strtok_r(NULL, ",", &rest)) {
        TRY(apply_setting(run, next));
    }
    return TYTO_OK;
}

static void adjust_recipe(struct run *run) {
    const tyto_train_options *options = run->options;
    struct recipe *recipe = &run->recipe;
    /* A run that starts from another's weights gets other cases, even with the same seed. */
    recipe->seed = options->seed + ((uint64_t)json_array_size(run->notes.runs) << 48);
    if (options->batch > 0) {
        recipe->batch = options->batch;
    }
    if (options->learning_rate > 0) {
        recipe->rate = options->learning_rate;
    }
    if (options->validation_cases > 0) {
        recipe->validation_cases = options->validation_cases;
    }
    if (options->steps > 0 || options->minutes > 0) {
        recipe->steps = options->steps;
        recipe->seconds = options->steps > 0 ? 0 : 60 * options->minutes;
    }
    if (recipe->steps > 0) {
        recipe->warmup = min_int(recipe->warmup, recipe->steps / 4);
        recipe->validations = min_int(recipe->validations, max_int(recipe->steps / 50, 1));
    }
    run->trainer.most_seconds = options->steps > 0 ? 60 * options->minutes : 0;
}

static tyto_status plan_new_run(struct run *run, const char *checkpoint, const char *model) {
    const tyto_train_options *options = run->options;
    if (!run->context->overwrite && (access(checkpoint, F_OK) == 0 || access(model, F_OK) == 0)) {
        return BAD_INPUT(
            run->context,
            "%s already holds a run: give {@resume} to go on with it, or another folder",
            options->folder);
    }
    if (options->from && options->preset) {
        return BAD_ARGUMENT(run->context, "{@from} fixes the design, so it takes no {@preset}");
    }
    if (options->from) {
        TRY(job_open_model(run->context, run->arena, run->job, options->from, &run->earlier));
        TRY(model_read_recipe(run->context, &run->earlier, &run->recipe));
        run->notes.runs = run->earlier.notes.runs;
        const struct shipped_model *shipped = job_shipped_model(run->job, options->from);
        if (shipped && shipped->batch > 0) {
            run->recipe.batch = shipped->batch;
            run->recipe.rate = shipped->rate;
        }
    }
    TRY(describe_network(run));
    adjust_recipe(run);
    return TYTO_OK;
}

static tyto_status plan_resumed_run(struct run *run, const char *checkpoint) {
    const tyto_train_options *options = run->options;
    const struct recipe *recipe = &run->recipe;
    TRY(model_open(run->context, run->arena, checkpoint, run->job->name, &run->earlier));
    TRY(model_read_recipe(run->context, &run->earlier, &run->recipe));
    TRY(describe_network(run));
    if (!json_equal(run->notes.network, run->earlier.notes.network) ||
        (options->steps > 0 && options->steps != recipe->steps) ||
        (options->batch > 0 && options->batch != recipe->batch) ||
        (options->validation_cases > 0 && options->validation_cases != recipe->validation_cases) ||
        (options->learning_rate > 0 && options->learning_rate != recipe->rate)) {
        return BAD_ARGUMENT(
            run->context,
            "%s was begun with other options: resume without them, or begin a new run {@from} it",
            checkpoint);
    }
    run->notes.runs = run->earlier.notes.runs;
    json_array_remove(run->notes.runs, json_array_size(run->notes.runs) - 1);
    run->trainer.most_seconds = 60 * options->minutes;
    return TYTO_OK;
}

static tyto_status build_learner(struct run *run) {
    const char *bad = NULL;
    TRY(run->job->build(run->context, run->arena, run->job->request, run->notes.network,
                        &run->learner, &bad));
    if (bad) {
        return run->options->settings || !run->earlier.notes.network
                   ? BAD_ARGUMENT(run->context, "the setting '%s' is out of range", bad)
                   : model_bad_field(run->context, &run->earlier, bad);
    }
    struct weights *weights = run->learner.weights;
    TRY(CHECK_BOUNDS(run->context, {"the number of parameters", (double)weights->count, 1,
                                    MOST_PARAMETERS, false}));
    if (run->earlier.notes.network) {
        return model_read_weights(run->context, &run->earlier, weights);
    }
    if (!weights_allocate(weights)) {
        return NO_MEMORY(run->context);
    }
    weights_randomise(weights, run->recipe.seed);
    return TYTO_OK;
}

/* Whether the log is missing, or a training's. */
static bool has_no_foreign_log(const struct run *run) {
    const char *path = output_path(&run->claims, LOG_NAME);
    FILE *file = path ? fopen(path, "r") : NULL;
    char header[sizeof LOG_HEADER] = LOG_HEADER;
    if (file) {
        header[fread(header, 1, sizeof header - 1, file)] = '\0';
        fclose(file);
    }
    return strcmp(header, LOG_HEADER) == 0;
}

/* A run that was copied without its record, or stored before there were records, still resumes. */
static tyto_status claim_folder(struct run *run) {
    static const char *const names[] = {CHECKPOINT_NAME, MODEL_NAME, LOG_NAME, PICTURE_NAME};
    TRY(open_folder(run, run->arena, &run->claims));
    run->adopts = run->options->resume && !output_owns(&run->claims, CHECKPOINT_NAME) &&
                  has_no_foreign_log(run);
    run->claims.overwrite |= run->adopts;
    return output_claim_all(&run->claims, names, COUNT_OF(names));
}

static tyto_status prepare(struct run *run) {
    tyto_context *context = run->context;
    const tyto_train_options *options = run->options;
    if (!options->folder) {
        return BAD_ARGUMENT(context, "give the folder for the model with {@folder}");
    }
    const char *checkpoint = arena_format(run->arena, "%s/" CHECKPOINT_NAME, options->folder);
    const char *model = arena_format(run->arena, "%s/" MODEL_NAME, options->folder);
    if (run->arena->failed) {
        return NO_MEMORY(context);
    }
    if (options->resume) {
        TRY(plan_resumed_run(run, checkpoint));
    } else {
        TRY(plan_new_run(run, checkpoint, model));
    }
    TRY(build_learner(run));
    if (!optimiser_create(run->arena, &run->learner, &run->recipe, context,
                          &run->trainer.optimiser)) {
        return NO_MEMORY(context);
    }
    if (options->resume) {
        TRY(checkpoint_read_run(context, run->arena, &run->earlier, &run->trainer));
    }
    return is_root_rank(context) ? claim_folder(run) : TYTO_OK;
}

/* Each rank updates its own copy of the weights, so all must use the same precision. */
static bool all_ranks_use_bfloat16(const struct run *run) {
    double refusals = run->options->single_precision || !isa_has_bfloat16();
    all_reduce_doubles(&run->context->communicator, &refusals, 1);
    return refusals == 0;
}

static tyto_status train_and_sum_up(struct run *run, tyto_train_summary *summary) {
    TRY(prepare(run));
    run->trainer.optimiser.bfloat16 = all_ranks_use_bfloat16(run);
    tyto_status status = train(&run->trainer);
    const struct run_state *state = &run->trainer.state;
    const struct log_row *best = best_row(state);
    *summary = (tyto_train_summary){
        .parameters = (int64_t)run->learner.weights->count,
        .cases = (int64_t)state->step * run->recipe.batch,
        .steps = state->step,
        .seconds = state->seconds,
        .done = run_progress(&run->recipe, state),
        .best_loss = best ? best->validation_loss : NAN,
    };
    return status;
}

tyto_status run_training(tyto_context *context, const struct job *job,
                         const tyto_train_options *options, tyto_train_summary *summary) {
    *summary = (tyto_train_summary){.best_loss = NAN};
    struct arena arena = {0};
    struct run *run = NEW(&arena, struct run, 1);
    if (!run) {
        return NO_MEMORY(context);
    }
    run->context = run->trainer.context = context;
    run->arena = &arena;
    run->job = job;
    run->options = options;
    run->notes.job = job->name;
    run->trainer.save = save_run;
    run->trainer.saver = run;
    tyto_status status = train_and_sum_up(run, summary);
    arena_release(&arena);
    return status;
}
