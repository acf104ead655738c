#include "model/model_file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_NAME "tyto"
#define FORMAT_VERSION "3"

static const char *const moment_prefixes[] = {"adam.first.", "adam.second."};

#define RECIPE(name, type, low, high) #name, type, offsetof(struct recipe, name), low, high
static const struct json_field recipe_fields[] = {
    {RECIPE(batch, FIELD_INT, 1, MAX_BATCH)},
    {RECIPE(shard, FIELD_INT, 1, MAX_BATCH)},
    {RECIPE(steps, FIELD_INT, 0, INT_MAX)},
    {RECIPE(seconds, FIELD_DOUBLE, 0, 1e9)},
    {RECIPE(rate, FIELD_DOUBLE, 0, 1)},
    {RECIPE(warmup, FIELD_INT, 0, INT_MAX)},
    {RECIPE(decay, FIELD_BOOL, 0, 0)},
    {RECIPE(weight_decay, FIELD_DOUBLE, 0, 1)},
    {RECIPE(muon, FIELD_BOOL, 0, 0)},
    {RECIPE(clip, FIELD_DOUBLE, 0, 1e9)},
    {RECIPE(validation_cases, FIELD_INT, 1, 1e6)},
    {RECIPE(validations, FIELD_INT, 1, MAX_VALIDATIONS)},
    {0},
};

#define STATE(name, type, low, high) #name, type, offsetof(struct run_state, name), low, high
static const struct json_field state_fields[] = {
    {STATE(step, FIELD_INT, 0, INT_MAX - 1)},
    {STATE(seconds, FIELD_DOUBLE, 0, 1e12)},
    {STATE(loss_sum, FIELD_DOUBLE, -1e300, 1e300)},
    {0},
};

#define ROW(name, type, low, high) #name, type, offsetof(struct log_row, name), low, high
static const struct json_field row_fields[] = {
    {ROW(step, FIELD_INT, 0, INT_MAX)},
    {ROW(seconds, FIELD_DOUBLE, 0, 1e12)},
    {ROW(rate, FIELD_DOUBLE, 0, 1)},
    {ROW(training_loss, FIELD_DOUBLE, -1e300, 1e300)},
    {ROW(validation_loss, FIELD_DOUBLE, -1e300, 1e300)},
    {0},
};

static json_t *read_note(struct arena *arena, const struct safetensors *tensors, const char *key) {
    const char *text = safetensors_note(tensors, key);
    return text ? json_owned(arena, json_loads(text, 0, NULL)) : NULL;
}

tyto_status model_bad_field(tyto_context *context, const struct model_file *file,
                            const char *field) {
    return BAD_INPUT(context, "%s is damaged: '%s' in its description is missing or out of range",
                     file->tensors.path, field);
}

/* Adds the fields that the file's format version lacks. False if memory runs out. */
static bool migrate(const char *version, const struct model_notes *notes) {
    bool is_scene = strcmp(notes->job, "scene") == 0;
    if (!json_is_object(notes->network) || strcmp(version, FORMAT_VERSION) == 0) {
        return true;
    }
    /* Version 1's scene networks have no recogniser, and learned from few but the paper's scenes.
     */
    if (is_scene && strcmp(version, "1") == 0 &&
        json_object_update_new(notes->network, json_pack("{si si sf}", "recogniser_width", 0,
                                                         "examples", 0, "field_share", 0.2)) != 0) {
        return false;
    }
    return json_object_update_missing_new(
               notes->network, is_scene ? json_pack("{sb sb}", "causal", 0, "banded", 0)
                                        : json_pack("{si sb}", "filters", 0, "spiked", 0)) == 0;
}

tyto_status model_read_notes(tyto_context *context, struct arena *arena, const char *job,
                             struct model_file *file) {
    const struct safetensors *tensors = &file->tensors;
    const char *format = safetensors_note(tensors, "format");
    const char *version = safetensors_note(tensors, "version");
    file->notes = (struct model_notes){.job = safetensors_note(tensors, "job"),
                                       .network = read_note(arena, tensors, "network"),
                                       .runs = read_note(arena, tensors, "runs")};
    if (!format || strcmp(format, FORMAT_NAME) != 0 || !version || !file->notes.job) {
        return BAD_INPUT(context, "%s is a safetensors file, but not a tyto model", tensors->path);
    }
    if (strcmp(version, "1") != 0 && strcmp(version, "2") != 0 &&
        strcmp(version, FORMAT_VERSION) != 0) {
        return BAD_INPUT(context, "%s has format version %.20s, which needs a newer tyto",
                         tensors->path, version);
    }
    if (!migrate(version, &file->notes)) {
        return NO_MEMORY(context);
    }
    if (job && strcmp(file->notes.job, job) != 0) {
        return BAD_INPUT(context, "%s is a model for 'tyto %.20s', not for 'tyto %s'",
                         tensors->path, file->notes.job, job);
    }
    return !json_is_object(file->notes.network)     ? model_bad_field(context, file, "network")
           : json_array_size(file->notes.runs) == 0 ? model_bad_field(context, file, "runs")
                                                    : TYTO_OK;
}

tyto_status model_open(tyto_context *context, struct arena *arena, const char *path,
                       const char *job, struct model_file *file) {
    TRY(safetensors_open(context, arena, path, &file->tensors));
    return model_read_notes(context, arena, job, file);
}

static tyto_status read_block(tyto_context *context, const struct model_file *file,
                              const struct weights *weights, const char *prefix, float *block) {
    for (const struct parameter *p = weights->first; p; p = p->next) {
        if (weights->renewed && strncmp(p->name, weights->renewed, strlen(weights->renewed)) == 0) {
            continue;
        }
        char name[256];
        format_into(name, sizeof name, "%s%s", prefix, p->name);
        TRY(safetensors_read(context, &file->tensors, name, p->rows, p->columns,
                             block + p->offset));
    }
    return TYTO_OK;
}

tyto_status model_read_weights(tyto_context *context, const struct model_file *file,
                               struct weights *weights) {
    if (!weights->renewed && weights->count > file->tensors.size / 2) {
        return BAD_INPUT(context, "%s is cut short: its network has %zu weights",
                         file->tensors.path, weights->count);
    }
    if (!weights_allocate(weights)) {
        return NO_MEMORY(context);
    }
    if (weights->renewed) {
        weights_randomise(weights, 0);
    }
    return read_block(context, file, weights, "", weights->value);
}

tyto_status model_read_recipe(tyto_context *context, const struct model_file *file,
                              struct recipe *recipe) {
    const json_t *runs = file->notes.runs;
    const json_t *stored =
        json_object_get(json_array_get(runs, json_array_size(runs) - 1), "recipe");
    const char *bad = json_read_fields(stored, recipe_fields, recipe);
    recipe->seed = (uint64_t)json_integer_value(json_object_get(stored, "seed"));
    if (!bad && recipe->steps == 0 && recipe->seconds == 0) {
        bad = "steps";
    }
    return bad ? model_bad_field(context, file, bad) : TYTO_OK;
}

tyto_status checkpoint_read_run(tyto_context *context, struct arena *arena,
                                const struct model_file *file, struct trainer *trainer) {
    struct run_state *state = &trainer->state;
    const json_t *stored = read_note(arena, &file->tensors, "state");
    const json_t *rows = json_object_get(stored, "log");
    if (!stored) {
        return BAD_INPUT(context, "%s is a model, not a checkpoint", file->tensors.path);
    }
    const char *bad = json_read_fields(stored, state_fields, state);
    if (!bad && json_array_size(rows) > MAX_VALIDATIONS) {
        bad = "log";
    }
    for (state->rows = 0; !bad && state->rows < (int)json_array_size(rows); state->rows++) {
        struct log_row *row = &state->row[state->rows];
        bad = json_read_fields(json_array_get(rows, state->rows), row_fields, row);
        if (!bad && row->step > state->step) {
            bad = "log";
        }
    }
    if (bad) {
        return model_bad_field(context, file, bad);
    }
    const struct optimiser *optimiser = &trainer->optimiser;
    TRY(read_block(context, file, optimiser->learner.weights, moment_prefixes[0],
                   optimiser->first));
    return read_block(context, file, optimiser->learner.weights, moment_prefixes[1],
                      optimiser->second);
}

/* Metadata holds only text. Takes over the value. */
static json_t *as_note(json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT);
    json_t *note = text ? json_string(text) : NULL;
    free(text);
    json_decref(value);
    return note;
}

static json_t *describe_run(const struct trainer *trainer) {
    const struct recipe *recipe = trainer->optimiser.recipe;
    const struct run_state *state = &trainer->state;
    const struct log_row *last = state->rows > 0 ? &state->row[state->rows - 1] : NULL;
    return json_pack("{s:o, s:I, s:f, s:o}", "recipe",
                     json_with(json_of_fields(recipe_fields, recipe), "seed",
                               json_integer((json_int_t)recipe->seed)),
                     "cases", (json_int_t)state->step * recipe->batch, "seconds", state->seconds,
                     "validation_loss", last ? json_real(last->validation_loss) : json_null());
}

static json_t *describe_state(const struct run_state *state) {
    json_t *rows = json_array();
    for (int i = 0; i < state->rows; i++) {
        rows = json_appended(rows, json_of_fields(row_fields, &state->row[i]));
    }
    return json_with(json_of_fields(state_fields, state), "log", rows);
}

void print_model(struct text *bytes, const struct model_notes *notes, const struct trainer *trainer,
                 bool as_checkpoint) {
    const struct weights *weights = trainer->optimiser.learner.weights;
    const float *blocks[] = {weights->value, trainer->optimiser.first, trainer->optimiser.second};
    struct arena arena = {0};
    struct named_matrix *matrices = NEW(&arena, struct named_matrix, 3 * weights->parameters);
    int count = 0;
    for (int block = 0; matrices && block < (as_checkpoint ? 3 : 1); block++) {
        for (const struct parameter *p = weights->first; p; p = p->next) {
            matrices[count++] = (struct named_matrix){
                .name = arena_format(&arena, "%s%s", block > 0 ? moment_prefixes[block - 1] : "",
                                     p->name),
                .rows = p->rows,
                .columns = p->columns,
                .values = blocks[block] + p->offset};
        }
    }
    bytes->failed |= arena.failed;
    if (!arena.failed) {
        json_t *runs = notes->runs ? json_copy(notes->runs) : json_array();
        json_t *metadata =
            json_pack("{s:s, s:s, s:s, s:o, s:o}", "format", FORMAT_NAME, "version", FORMAT_VERSION,
                      "job", notes->job, "network", as_note(json_incref(notes->network)), "runs",
                      as_note(json_appended(runs, describe_run(trainer))));
        if (as_checkpoint) {
            metadata = json_with(metadata, "state", as_note(describe_state(&trainer->state)));
        }
        safetensors_print(bytes, metadata, matrices, count, !as_checkpoint);
    }
    arena_release(&arena);
}
