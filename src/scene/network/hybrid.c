#include "scene/network/hybrid.h"

#include "nn/im2col.h"

/* The gated convolution has this many taps, as in the paper. */
enum { GATE_TAPS = 3 };

struct hybrid declare_hybrid(struct weights *w, const char *name, const struct scene_design *design,
                             enum hybrid_parts parts) {
    int width = design->width;
    struct hybrid layer = {.parts = parts,
                           .unfold = parts & WITH_ATTENTION ? design->unfold : 1,
                           .causal = design->causal};
    if (parts & WITH_ATTENTION) {
        layer.gate_norm =
            declare_layer_norm(w, part_name(w, name, -1, "gate_norm"), width, SCENE_EPSILON);
        layer.gate = declare_linear(w, part_name(w, name, -1, "gate"),
                                    GATE_TAPS * layer.unfold * width, 2 * width, 1);
        layer.attention_norm =
            declare_layer_norm(w, part_name(w, name, -1, "attention_norm"), width, SCENE_EPSILON);
        layer.attention = declare_attention(w, part_name(w, name, -1, "attention"), width,
                                            design->heads, design->head_width);
    }
    if (parts & WITH_MAMBA) {
        layer.mamba_norm =
            declare_layer_norm(w, part_name(w, name, -1, "mamba_norm"), width, SCENE_EPSILON);
        for (int way = 0; way < 2; way++) {
            layer.mixer[way] = declare_mamba(w, part_name(w, name, way, "mixer"), width,
                                             design->mamba_width, design->mamba_state);
        }
        layer.hidden =
            declare_linear(w, part_name(w, name, -1, "hidden"), 2 * width, design->hidden, 1);
        layer.out = declare_linear(w, part_name(w, name, -1, "out"), design->hidden, width, 1);
    }
    if (layer.unfold > 1) {
        layer.fold =
            declare_linear(w, part_name(w, name, -1, "fold"), layer.unfold * width, width, 1);
    }
    return layer;
}

/* [lines][length][width] -> [lines][length - unfold + 1][width]. One convolution gates another. */
static struct tensor *gated_convolution(struct tape *tape, const struct hybrid *layer,
                                        struct tensor *x, int length) {
    int lines = x->rows / length;
    struct tensor *y = normalise(tape, &layer->gate_norm, x);
    if (layer->unfold > 1) {
        y = unfold(tape, y, line_im2col(tape, lines, unpadded(length, layer->unfold)));
    }
    struct im2col taps = line_im2col(tape, lines, centred(y->rows / lines, GATE_TAPS, 1, 1));
    y = gate(tape, MISH, convolve(tape, &layer->gate, y, taps));
    return layer->unfold > 1 ? y : add(tape, x, y);
}

/* [lines][length][width] -> the same. Two mixers run side by side, and two linear layers join them.
 */
static struct tensor *mamba_feed_forward(struct tape *tape, const struct hybrid *layer,
                                         struct tensor *x, int length) {
    struct tensor *y = normalise(tape, &layer->mamba_norm, x);
    struct tensor *forward = mamba(tape, &layer->mixer[0], y, length, false);
    y = join(tape, forward, mamba(tape, &layer->mixer[1], y, length, !layer->causal));
    y = activate(tape, MISH, linear(tape, &layer->hidden, y));
    return add(tape, x, linear(tape, &layer->out, y));
}

/* [lines][length][width] -> the same */
static struct tensor *run_sequences(struct tape *tape, const void *data, struct tensor *x,
                                    int length) {
    const struct hybrid *layer = data;
    int reach = layer->unfold - 1, shorter = length - reach;
    struct tensor *y = x;
    if (layer->parts & WITH_ATTENTION) {
        y = gated_convolution(tape, layer, y, length);
        y = add(tape, y,
                self_attention(tape, &layer->attention, normalise(tape, &layer->attention_norm, y),
                               shorter));
    }
    if (layer->parts & WITH_MAMBA) {
        y = mamba_feed_forward(tape, layer, y, shorter);
    }
    if (reach == 0) {
        return y;
    }
    /* A transposed convolution is a plain one with full padding. */
    struct reach padded = {.length = shorter,
                           .taps = layer->unfold,
                           .stride = 1,
                           .dilation = 1,
                           .before = reach,
                           .after = reach};
    return add(tape, x,
               convolve(tape, &layer->fold, y, line_im2col(tape, x->rows / length, padded)));
}

/* [any][axis.length][axis.inner][width] -> the same */
struct tensor *run_hybrid(struct tape *tape, const struct hybrid *layer, struct tensor *x,
                          struct axis axis) {
    /* At the paper's size, what the backward pass needs would fill tens of gigabytes. */
    return along_axis(tape, x, axis, run_sequences, layer, layer->unfold > 1);
}
