/* Serves a model's training cases to the PyTorch twins.
 *
 *     tyto-batches MODEL [SOUNDS]
 *
 * Each line of input is "VERB SEED FIRST COUNT". Each answer is a safetensors file after its length
 * in eight bytes. The verbs "draw" and "validation" give the cases. "probe" also gives the outputs,
 * the loss and the gradients, and "time" only the seconds that those took.
 *
 * SOUNDS is a safetensors file with a row for each clip at 16 kHz, from -1 to 1, called
 * "CLASS/NUMBER" with the numbers counting from 0. A "+" follows if it has the origin of the one
 * before. */
#include "model/map_model.h"
#include "model/scene_model.h"
#include "scene/simulate/sampler.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct server {
    tyto_context *context;
    struct arena arena;
    struct learner learner;
    struct sound_bank sounds;
    struct scene_sampler sampler;
    const char *verb;
    struct case_range range;
    struct text answer;
};

static tyto_status read_class(struct server *s, const struct safetensors *file, const char *name,
                              struct sound_class *class) {
    class->clip = NEW(&s->arena, struct clip, json_object_size(file->header));
    class->is_speech = is_speech(name);
    for (int origin = 0; !s->arena.failed;) {
        char key[512];
        format_into(key, sizeof key, "%s/%d", name, class->clips);
        if (json_object_get(file->header, key)) {
            origin++;
        } else {
            format_into(key, sizeof key, "%s/%d+", name, class->clips);
        }
        int length = (int)json_integer_value(
            json_array_get(json_object_get(json_object_get(file->header, key), "shape"), 1));
        if (length <= 0) {
            return TYTO_OK;
        }
        int16_t *sample = NEW(&s->arena, int16_t, length);
        float *values = calloc(length, sizeof *values);
        tyto_status status = sample && values
                                 ? safetensors_read(s->context, file, key, 1, length, values)
                                 : NO_MEMORY(s->context);
        for (int i = 0; i < length && status == TYTO_OK; i++) {
            sample[i] = (int16_t)lrint((double)INT16_MAX * limited(values[i], 1));
        }
        free(values);
        TRY(status);
        class->clip[class->clips] =
            (struct clip){.length = length, .sample = sample, .origin = origin};
        class->clips++;
    }
    return NO_MEMORY(s->context);
}

static tyto_status read_sounds(struct server *s, struct arena *scratch, const char *path) {
    struct scene_model *model = (struct scene_model *)s->learner.job;
    struct safetensors file;
    if (path) {
        TRY(safetensors_open(s->context, scratch, path, &file));
    } else {
        return BAD_ARGUMENT(s->context, "a scene model needs sounds");
    }
    TRY(read_class(s, &file, "noise", &s->sounds.noise));
    s->sounds.class = NEW(&s->arena, struct sound_class, model->design.classes);
    for (int i = 0; s->sounds.class && i < model->design.classes; i++) {
        struct sound_class *class = &s->sounds.class[s->sounds.classes];
        class->index = i;
        TRY(read_class(s, &file, model->class_name[i], class));
        s->sounds.classes += class->clips > 0;
    }
    if (s->sounds.classes == 0) {
        return BAD_INPUT(s->context, "%s has none of the model's classes", path);
    }
    s->sampler = simulated_sampler(
        &s->arena, 1, &(struct sampler_plan){.sounds = {&s->sounds, &s->sounds}, .model = model});
    model->sampler = &s->sampler;
    return s->arena.failed ? NO_MEMORY(s->context) : TYTO_OK;
}

static tyto_status load(struct server *s, const char *model, const char *sounds) {
    struct model_file file;
    TRY(model_open(s->context, &s->arena, model, NULL, &file));
    bool is_map = strcmp(file.notes.job, map_job.name) == 0;
    TRY(job_load(s->context, &s->arena, is_map ? &map_job : &scene_job, &file, &s->learner));
    struct arena scratch = {0};
    tyto_status status = is_map ? TYTO_OK : read_sounds(s, &scratch, sounds);
    arena_release(&scratch);
    return status;
}

static struct named_matrix named(struct tape *tape, const char *prefix, const char *name, int rows,
                                 int columns, const float *values) {
    size_t size = strlen(prefix) + strlen(name) + 1;
    char *joined = TAPE_NEW(tape, char, size);
    format_into(joined, size, "%s%s", prefix, name);
    return (struct named_matrix){
        .name = joined, .rows = rows, .columns = columns, .values = values};
}

static int list_batch(struct tape *tape, const char *prefix, const struct batch *batch,
                      struct named_matrix *list) {
    for (int i = 0; i < batch->tensors; i++) {
        const struct tensor *tensor = batch->tensor[i];
        list[i] = named(tape, prefix, batch->name[i], tensor->rows, tensor->columns, tensor->value);
    }
    return batch->tensors;
}

static void serve(struct tape *tape, void *data) {
    struct server *s = data;
    const struct weights *weights = s->learner.weights;
    bool probing = strcmp(s->verb, "probe") == 0, timing = strcmp(s->verb, "time") == 0;
    tape->gradient = probing || timing ? tape_zeros(tape, weights->size) : NULL;
    struct batch batch = {.cases = s->range.count}, outputs = batch;
    struct named_matrix *list =
        TAPE_NEW(tape, struct named_matrix, 2 * MAX_BATCH_TENSORS + weights->parameters);
    double began = omp_get_wtime(), loss = 0;
    s->learner.draw(s->learner.job, tape, s->range, &batch);
    double drawn = omp_get_wtime();
    if (tape->gradient) {
        loss = s->learner.loss(s->learner.job, tape, &batch, &outputs);
        tape_backward(tape);
    }
    json_t *notes = json_pack("{sososo}", "loss", json_sprintf("%.17g", loss), "draw_s",
                              json_sprintf("%g", drawn - began), "network_s",
                              json_sprintf("%g", omp_get_wtime() - drawn));
    int count = timing ? 0 : list_batch(tape, "", &batch, list);
    count += probing ? list_batch(tape, "output.", &outputs, list + count) : 0;
    for (const struct parameter *p = weights->first; p && probing; p = p->next) {
        list[count++] =
            named(tape, "gradient.", p->name, p->rows, p->columns, weight_gradient(tape, p));
    }
    safetensors_print(&s->answer, notes, list, count, false);
}

static tyto_status answer(struct server *s, struct tape *tape, char *line) {
    char *rest = NULL;
    s->verb = strtok_r(line, " ", &rest);
    s->range.seed = strtoull(rest, &rest, 10);
    s->range.first = strtoll(rest, &rest, 10);
    s->range.count = (int)clamp((double)strtol(rest, &rest, 10), 0, MAX_BATCH);
    if (!s->verb || s->range.count == 0) {
        return BAD_ARGUMENT(s->context, "a request is VERB SEED FIRST COUNT");
    }
    s->range.validation = strcmp(s->verb, "validation") == 0;
    s->answer.length = 0;
    tape->weights = s->learner.weights->value;
    tape->random = random_create(~s->range.seed, s->range.first);
    if (!tape_run(tape, serve, s) || s->answer.failed) {
        return NO_MEMORY(s->context);
    }
    uint64_t length = s->answer.length;
    return fwrite(&length, sizeof length, 1, stdout) == 1 &&
                   fwrite(s->answer.data, 1, length, stdout) == length && fflush(stdout) == 0
               ? TYTO_OK
               : FAIL(s->context, TYTO_CANNOT_WRITE, "cannot write to standard output");
}

int main(int argc, char **argv) {
    static struct server server;
    static struct tape tape;
    server.context = tyto_context_create();
    if (argc < 2 || argc > 3 || !server.context) {
        fputs("usage: tyto-batches MODEL [SOUNDS]\n", stderr);
        return 2;
    }
    omp_set_num_threads(1);
    tyto_status status = load(&server, argv[1], argv[2]);
    for (char line[256]; status == TYTO_OK && fgets(line, sizeof line, stdin);) {
        status = answer(&server, &tape, line);
    }
    if (status != TYTO_OK) {
        fprintf(stderr, "tyto-batches: %s\n", tyto_context_error(server.context));
    }
    return status != TYTO_OK;
}
