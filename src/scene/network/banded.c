#include "scene/network/banded.h"

#include "nn/im2col.h"
#include "scene/steered/feedback.h"

/* The label decoders have this many convolutions, fewer than the paper's since tokens are coarser
 * than bins. */
enum { DECODER_LAYERS = 3 };

void declare_banded(struct weights *w, const struct scene_design *design,
                    struct blind_network *network) {
    int width = design->width;
    network->encoder = declare_linear(w, "encoder", BEAM_FEATURES * TOKEN_CELLS, width, 1.5F);
    network->bands =
        declare_parameter(w, "encoder", "bands", BANDS, width, (struct start_range){-0.5F, 0.5F});
    declare_blind_blocks(w, design, WITH_ATTENTION, network);
    network->final_norm = declare_layer_norm(w, "final_norm", width, SCENE_EPSILON);
    struct decoder_shape shape = {.bands = BANDS, .in = width, .layers = DECODER_LAYERS};
    if (design->separates) {
        network->splitter = declare_linear(w, "splitter", width, design->slots * width, 1.5F);
        network->audio = declare_linear(w, "audio", width, TOKEN_CELLS + BEAM_FEATURES, 0.2F);
        shape.in += TOKEN_CELLS;
        shape.extras = LOUDNESS_CUES;
    }
    declare_label_decoders(w, design, shape, network);
}

/* [slots][tokens][width] -> [slots][cells]. A token sets its cells' logits, and how far each of
 * their features moves them. What the slots leave is the noise. */
static struct tensor *decode_masks(struct tape *tape, const struct blind_network *network,
                                   struct tensor *x, struct tensor *features) {
    struct tensor *basis = unfold(tape, features, cyclic_im2col(tape, x->rows, 1, features->rows));
    struct tensor *logits = modulate(tape, linear(tape, &network->audio, x), basis, TOKEN_CELLS);
    return softmax_layer(tape, reshape(tape, logits, features->rows * TOKEN_CELLS));
}

struct blind_outputs run_banded(struct tape *tape, const struct blind_network *network,
                                const struct scene_design *design, struct tensor *features,
                                struct tensor *power, int frames) {
    int steps = features->rows / BANDS;
    /* [BANDS][steps][features] -> [BANDS][steps][width] */
    struct tensor *x = linear(tape, &network->encoder, features);
    x = add_picked(tape, x, table_of(tape, network->bands),
                   cyclic_im2col(tape, x->rows, steps, BANDS));
    x = normalise(tape, &network->final_norm, run_blind_blocks(tape, network, design, x, BANDS));
    struct blind_outputs outputs = {0};
    if (!design->separates) {
        decode_labels(tape, network, design, activate(tape, GELU, x), NULL, frames, &outputs);
        return outputs;
    }
    /* -> [slots][BANDS][steps][width] */
    x = reshape(tape, activate(tape, GELU, linear(tape, &network->splitter, x)), design->width);
    x = slots_first(tape, x, design->slots);
    outputs.masks = decode_masks(tape, network, x, features);

    /* The other decoders also hear what each slot's mask lets through. */
    struct steered_input heard = {
        .objects = design->slots, .frames = frames, .steps = steps, .power = power};
    decode_labels(tape, network, design,
                  join(tape, x, describe_masked_levels(tape, &heard, outputs.masks)),
                  describe_loudness(tape, &heard, outputs.masks), frames, &outputs);
    return outputs;
}
