#include "map/transformer/network.h"

#include "map/transformer/tokens.h"

#define NORM_EPSILON 1e-6F

static struct encoder_layer declare_layer(struct weights *w, const struct network_shape *shape,
                                          int index) {
    struct encoder_layer layer;
    layer.attention_norm = declare_layer_norm(w, part_name(w, "layers", index, "attention_norm"),
                                              shape->width, NORM_EPSILON);
    layer.attention = declare_attention(w, part_name(w, "layers", index, "attention"), shape->width,
                                        shape->heads, shape->head_width);
    layer.mlp_norm = declare_layer_norm(w, part_name(w, "layers", index, "mlp_norm"), shape->width,
                                        NORM_EPSILON);
    layer.up =
        declare_linear(w, part_name(w, "layers", index, "up"), shape->width, shape->hidden, 1);
    layer.down =
        declare_linear(w, part_name(w, "layers", index, "down"), shape->hidden, shape->width, 1);
    return layer;
}

void declare_map_network(struct arena *arena, struct map_model *model) {
    const struct network_shape *shape = &model->shape;
    struct weights *w = &model->weights;
    *w = (struct weights){.arena = arena};
    int inputs = token_width(shape, model->domain.array.count);
    if (inputs != shape->width) {
        model->embedding = declare_linear(w, "embedding", inputs, shape->width, 1);
    }
    for (int i = 0; i < shape->layers; i++) {
        model->layer[i] = declare_layer(w, shape, i);
    }
    model->final_norm = declare_layer_norm(w, "final_norm", shape->width, NORM_EPSILON);
    if (shape->head_hidden > 0) {
        model->head_hidden =
            declare_linear(w, "head_hidden", ESTIMATE_SLOTS * shape->width, shape->head_hidden, 1);
        model->head =
            declare_linear(w, "head", shape->head_hidden, ESTIMATE_SLOTS * OUTPUT_COLUMNS, 0.3F);
    } else {
        model->head = declare_linear(w, "head", shape->width, OUTPUT_COLUMNS, 0);
    }
}

static struct tensor *encode(struct tape *tape, const struct network_shape *shape,
                             const struct encoder_layer *layer, struct tensor *x) {
    struct tensor *y = normalise(tape, &layer->attention_norm, x);
    y = self_attention(tape, &layer->attention, y, ESTIMATE_SLOTS);
    x = add(tape, x, dropout(tape, shape->dropout, y));
    y = activate(tape, GELU, linear(tape, &layer->up, normalise(tape, &layer->mlp_norm, x)));
    y = linear(tape, &layer->down, dropout(tape, shape->dropout, y));
    y = shape->anchored ? y : activate(tape, GELU, y);
    return add(tape, x, dropout(tape, shape->dropout, y));
}

struct tensor *run_map_network(struct tape *tape, const struct map_model *model,
                               struct tensor *tokens) {
    const struct network_shape *shape = &model->shape;
    struct tensor *x = model->embedding.weight ? linear(tape, &model->embedding, tokens) : tokens;
    for (int i = 0; i < shape->layers; i++) {
        x = encode(tape, shape, &model->layer[i], x);
    }
    x = normalise(tape, &model->final_norm, x);
    if (shape->head_hidden > 0) {
        x = linear(tape, &model->head_hidden, reshape(tape, x, ESTIMATE_SLOTS * shape->width));
        x = dropout(tape, shape->dropout, activate(tape, GELU, x));
    }
    return reshape(tape, linear(tape, &model->head, x), OUTPUT_COLUMNS);
}

void read_estimates(const float *outputs, const float *starts, struct plane_source *estimates) {
    double largest = -INFINITY, sum = 0;
    for (int slot = 0; slot < ESTIMATE_SLOTS; slot++) {
        const float *out = outputs + slot * OUTPUT_COLUMNS, *start = starts + slot * START_COLUMNS;
        estimates[slot] =
            (struct plane_source){.x = start[START_X] + start[START_REACH] * out[OUTPUT_X],
                                  .y = start[START_Y] + start[START_REACH] * out[OUTPUT_Y],
                                  .share = start[START_LOGIT] + out[OUTPUT_LOGIT]};
        largest = fmax(largest, estimates[slot].share);
    }
    for (int slot = 0; slot < ESTIMATE_SLOTS; slot++) {
        estimates[slot].share = exp(estimates[slot].share - largest);
        sum += estimates[slot].share;
    }
    for (int slot = 0; slot < ESTIMATE_SLOTS; slot++) {
        estimates[slot].share /= sum;
    }
}
