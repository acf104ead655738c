#include "map/transformer/network.h"

#include "map/transformer/tokens.h"
#include "nn/im2col.h"
#include "nn/layers.h"

/* Layer normalisation adds this to a variance. Stored models were trained with it. */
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
    if (shape->filters > 0) {
        model->filters =
            declare_linear(w, "filters", 2 * model->domain.array.count, shape->filters, 1.5F);
        model->places = declare_parameter(w, "embedding", "places", MAX_MODES + ESTIMATE_SLOTS,
                                          shape->width, (struct start_range){-0.5F, 0.5F});
    }
    if (inputs != shape->width || shape->filters > 0) {
        model->embedding = declare_linear(w, "embedding", inputs + shape->filters, shape->width, 1);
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
        model->head =
            declare_linear(w, "head", shape->width, OUTPUT_COLUMNS, shape->filters > 0 ? 0.5F : 0);
    }
}

static int sequence_length(const struct network_shape *shape) {
    return ESTIMATE_SLOTS + (shape->filters > 0 ? MAX_MODES : 0);
}

/* [modes][token width] -> [modes][filters]: |w^H v|^2 for each filter w and eigenvector v. The real
 * part of w^H v is one real product, and the imaginary part is the same product with v turned. */
static struct tensor *filter_powers(struct tape *tape, const struct map_model *model,
                                    const struct tensor *tokens) {
    int m = model->domain.array.count;
    struct tensor *parts = new_constant(tape, 2 * tokens->rows, 2 * m);
    for (int row = 0; row < tokens->rows; row++) {
        const float *vector = tensor_row(tokens, row);
        float *plain = tensor_row(parts, 2 * row), *turned = plain + 2 * m;
        for (int i = 0; i < m; i++) {
            plain[i] = vector[i];
            plain[m + i] = vector[m + i];
            turned[i] = vector[m + i];
            turned[m + i] = -vector[i];
        }
    }
    return complex_power(tape, linear(tape, &model->filters, parts));
}

/* [cases][modes][token width] -> [cases][modes, queries][width] */
static struct tensor *embed_with_queries(struct tape *tape, const struct map_model *model,
                                         struct tensor *tokens) {
    int length = sequence_length(&model->shape), rows = tokens->rows / MAX_MODES * length;
    struct tensor *modes =
        linear(tape, &model->embedding, join(tape, tokens, filter_powers(tape, model, tokens)));
    struct im2col spaced = new_im2col(tape, rows, 1);
    for (int row = 0; row < rows; row++) {
        spaced.index[row] = row % length < MAX_MODES ? row / length * MAX_MODES + row % length : -1;
    }
    return add_picked(tape, unfold(tape, modes, spaced), table_of(tape, model->places),
                      cyclic_im2col(tape, rows, 1, length));
}

/* [cases][modes, queries][width] -> [cases][queries][width] */
static struct tensor *pick_queries(struct tape *tape, const struct network_shape *shape,
                                   struct tensor *x) {
    int length = sequence_length(shape);
    struct im2col queries = new_im2col(tape, x->rows / length * ESTIMATE_SLOTS, 1);
    for (int row = 0; row < queries.rows; row++) {
        queries.index[row] = row / ESTIMATE_SLOTS * length + MAX_MODES + row % ESTIMATE_SLOTS;
    }
    return unfold(tape, x, queries);
}

static struct tensor *encode(struct tape *tape, const struct network_shape *shape,
                             const struct encoder_layer *layer, struct tensor *x) {
    struct tensor *y = normalise(tape, &layer->attention_norm, x);
    y = self_attention(tape, &layer->attention, y, sequence_length(shape));
    x = add(tape, x, dropout(tape, shape->dropout, y));
    y = activate(tape, GELU, linear(tape, &layer->up, normalise(tape, &layer->mlp_norm, x)));
    y = linear(tape, &layer->down, dropout(tape, shape->dropout, y));
    if (!shape->anchored && shape->filters == 0) {
        y = activate(tape, GELU, y); /* as the paper has it */
    }
    return add(tape, x, dropout(tape, shape->dropout, y));
}

struct tensor *run_map_network(struct tape *tape, const struct map_model *model,
                               struct tensor *tokens) {
    const struct network_shape *shape = &model->shape;
    struct tensor *x = tokens;
    if (shape->filters > 0) {
        x = embed_with_queries(tape, model, tokens);
    } else if (model->embedding.weight) {
        x = linear(tape, &model->embedding, tokens);
    }
    for (int i = 0; i < shape->layers; i++) {
        x = encode(tape, shape, &model->layer[i], x);
    }
    if (shape->filters > 0) {
        x = pick_queries(tape, shape, x);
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
