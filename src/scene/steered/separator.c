#include "scene/steered/separator.h"

#include "nn/im2col.h"
#include "scene/network/losses.h"
#include "scene/steered/feedback.h"

#include <string.h>

static struct mask_head declare_mask_head(struct weights *w, const char *name, int width,
                                          int terms) {
    struct mask_head head;
    head.norm = declare_layer_norm(w, part_name(w, name, -1, "norm"), width, SCENE_EPSILON);
    head.out = declare_linear(w, part_name(w, name, -1, "out"), width, TOKEN_CELLS + terms, 0.2F);
    return head;
}

void declare_separator(struct weights *w, const struct scene_design *design, struct separator *s) {
    int width = design->width;
    s->blocks = design->blocks;
    s->embedding = declare_linear(w, "embedding", CELL_FEATURES * TOKEN_CELLS, width, 1.5F);
    s->bands =
        declare_parameter(w, "embedding", "bands", BANDS, width, (struct start_range){-0.5F, 0.5F});
    s->feedback = declare_linear(w, "feedback", FEEDBACK_FEATURES * TOKEN_CELLS, width, 1);
    for (int i = 0; i < s->blocks; i++) {
        struct steered_block *block = &s->block[i];
        block->along_frequency =
            declare_hybrid(w, part_name(w, "block", i, "frequency"), design, WITH_ATTENTION);
        block->along_time = declare_hybrid(w, part_name(w, "block", i, "time"), design, WITH_MAMBA);
        block->norm = declare_layer_norm(w, part_name(w, "block", i, "norm"), width, SCENE_EPSILON);
        block->own =
            declare_linear(w, part_name(w, "block", i, "own"), width, design->hidden, 1.5F);
        block->mean =
            declare_linear(w, part_name(w, "block", i, "mean"), width, design->hidden, 1.5F);
        block->out = declare_linear(w, part_name(w, "block", i, "out"), design->hidden, width, 1);
    }
    s->draft = declare_mask_head(w, "draft", width, CONTEXT);
    s->final = declare_mask_head(w, "final", width, FEEDBACK_FEATURES + CONTEXT);
    if (design->causal) {
        s->courses = declare_track_head(w, design);
        return;
    }
    s->directions = declare_decoder(w, "direction",
                                    (struct decoder_shape){.bands = BANDS,
                                                           .in = width,
                                                           .layers = 2,
                                                           .width = design->direction_width,
                                                           .extras = TRACK_CUES + LOUDNESS_CUES,
                                                           .hidden = 2 * design->direction_width,
                                                           .outputs = TRACK_COLUMNS});
    s->tells_classes = design->recogniser_width == 0;
    if (!s->tells_classes) {
        return;
    }
    s->classes = declare_decoder(w, "class",
                                 (struct decoder_shape){.bands = SUBBANDS,
                                                        .in = TIMBRE_FEATURES,
                                                        .layers = 4,
                                                        .width = design->class_width,
                                                        .hidden = 4 * design->class_width,
                                                        .outputs = design->classes,
                                                        .dropout = design->dropout});
}

/* x is [any][objects][width]. */
static struct tensor *across_objects(struct tape *tape, const void *data, struct tensor *x,
                                     int objects) {
    const struct steered_block *block = data;
    int tokens = x->rows / objects;
    struct im2col token = cyclic_im2col(tape, x->rows, objects, tokens);
    struct tensor *y = normalise(tape, &block->norm, x);
    struct tensor *mean =
        linear(tape, &block->mean, pool(tape, y, token, tokens, 1 / (float)objects));
    y = activate(tape, GELU, add_picked(tape, linear(tape, &block->own, y), mean, token));
    return add(tape, x, linear(tape, &block->out, y));
}

static struct tensor *run_blocks(struct tape *tape, const struct separator *separator, int first,
                                 int end, const struct steered_input *input, struct tensor *x) {
    for (const struct steered_block *block = separator->block + first;
         block < separator->block + end; block++) {
        x = run_hybrid(tape, &block->along_frequency, x, (struct axis){BANDS, input->steps});
        x = run_hybrid(tape, &block->along_time, x, (struct axis){input->steps, 1});
        x = along_axis(tape, x, (struct axis){input->objects, BANDS * input->steps}, across_objects,
                       block, false);
    }
    return x;
}

/* A token sets its cells' logits, and how far each feature moves them. */
static struct tensor *make_masks(struct tape *tape, const struct mask_head *head,
                                 struct tensor *normal, const struct tensor *features, int cells) {
    struct tensor *logits = modulate(tape, linear(tape, &head->out, normal), features, TOKEN_CELLS);
    return softmax_layer(tape, reshape(tape, logits, cells));
}

struct steered_outputs run_separator(struct tape *tape, const struct separator *s,
                                     const struct steered_input *input) {
    struct steered_outputs outputs = {0};
    int cells = input->power->columns, half = s->blocks / 2;
    struct tensor *x = linear(tape, &s->embedding, input->features);
    x = add_picked(tape, x, table_of(tape, s->bands),
                   cyclic_im2col(tape, x->rows, input->steps, BANDS));
    x = run_blocks(tape, s, 0, half, input, x);
    outputs.draft =
        make_masks(tape, &s->draft, normalise(tape, &s->draft.norm, x), input->features, cells);

    struct tensor *feedback = describe_masks(tape, input, outputs.draft);
    x = run_blocks(tape, s, half, s->blocks, input,
                   add(tape, x, linear(tape, &s->feedback, feedback)));
    x = normalise(tape, &s->final.norm, x);
    outputs.masks = make_masks(tape, &s->final, x, join(tape, feedback, input->features), cells);
    if (input->ages) {
        outputs.courses = run_track_head(tape, &s->courses, input, x, outputs.masks);
        return outputs;
    }
    struct tensor *cues = join(tape, input->cues, describe_loudness(tape, input, outputs.masks));
    outputs.courses = run_decoder(tape, &s->directions, x, cues, input->objects, input->frames);
    if (s->tells_classes) {
        outputs.classes =
            run_decoder(tape, &s->classes, describe_timbre(tape, input, outputs.masks), NULL,
                        input->objects, input->frames);
    }
    return outputs;
}

double presence_logit(const struct steered_outputs *outputs, int object) {
    int frames = outputs->courses->rows / outputs->masks->rows;
    double sum = 0;
    for (int frame = 0; frame < frames; frame++) {
        sum += tensor_row(outputs->courses, object * frames + frame)[PRESENCE];
    }
    return sum / frames;
}

void pool_classes(const struct steered_outputs *outputs, int object, float *weights,
                  float *logits) {
    int frames = outputs->courses->rows / outputs->masks->rows, classes = outputs->classes->columns;
    float sum = 0;
    for (int frame = 0; frame < frames; frame++) {
        weights[frame] = 0.01F + (float)logistic(tensor_row(outputs->courses,
                                                            object * frames + frame)[ACTIVITY]);
        sum += weights[frame];
    }
    memset(logits, 0, classes * sizeof(float));
    for (int frame = 0; frame < frames; frame++) {
        weights[frame] /= sum;
        for (int i = 0; i < classes; i++) {
            logits[i] += weights[frame] * tensor_row(outputs->classes, object * frames + frame)[i];
        }
    }
}
