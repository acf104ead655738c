#include "scene/network/blind.h"

#include "nn/im2col.h"
#include "nn/spectral.h"

/* The label decoders have this many convolutions, each of which halves the bins. */
enum { DECODER_LAYERS = 5 };

static struct decoder declare_slot_decoder(struct weights *w, const char *name,
                                           const struct scene_design *design,
                                           struct decoder_shape shape, int width, int outputs) {
    shape.width = width;
    shape.hidden = 4 * width;
    shape.outputs = design->separates ? outputs : design->slots * outputs;
    return declare_decoder(w, name, shape);
}

void declare_label_decoders(struct weights *w, const struct scene_design *design,
                            struct decoder_shape shape, struct blind_network *network) {
    shape.dropout = design->dropout;
    network->classes =
        declare_slot_decoder(w, "class", design, shape, design->class_width, design->classes + 1);
    shape.dropout = 0;
    network->directions =
        declare_slot_decoder(w, "direction", design, shape, design->direction_width, 3);
}

void declare_blind_blocks(struct weights *w, const struct scene_design *design,
                          enum hybrid_parts along_frequency, struct blind_network *network) {
    for (int i = 0; i < design->blocks; i++) {
        network->along_frequency[i] =
            declare_hybrid(w, part_name(w, "block", i, "frequency"), design, along_frequency);
        network->along_time[i] = declare_hybrid(w, part_name(w, "block", i, "time"), design,
                                                WITH_ATTENTION | WITH_MAMBA);
    }
}

void declare_blind(struct weights *w, const struct scene_design *design,
                   struct blind_network *network) {
    int width = design->width, planes = 2 * design->channels;
    network->encoder = declare_linear(w, "encoder", 9 * planes, width, 1);
    network->encoder_norm = declare_layer_norm(w, "encoder_norm", width, SCENE_EPSILON);
    declare_blind_blocks(w, design, WITH_ATTENTION | WITH_MAMBA, network);
    if (design->separates) {
        network->splitter = declare_linear(w, "splitter", 9 * width, design->slots * width, 1);
        network->audio = declare_linear(w, "audio", 9 * width, planes, 0.3F);
    }
    struct decoder_shape shape = {
        .bands = STFT_BINS, .in = width, .layers = DECODER_LAYERS, .halvings = 2};
    declare_label_decoders(w, design, shape, network);
}

struct tensor *run_blind_blocks(struct tape *tape, const struct blind_network *network,
                                const struct scene_design *design, struct tensor *x, int bands) {
    int steps = x->rows / bands;
    for (int i = 0; i < design->blocks; i++) {
        x = run_hybrid(tape, &network->along_frequency[i], x, (struct axis){bands, steps});
        x = run_hybrid(tape, &network->along_time[i], x, (struct axis){steps, 1});
    }
    return x;
}

struct tensor *slots_first(struct tape *tape, struct tensor *x, int slots) {
    struct im2col order = new_im2col(tape, x->rows, 1);
    for (int row = 0, each = x->rows / slots; row < x->rows; row++) {
        order.index[row] = row % each * slots + row / each;
    }
    return unfold(tape, x, order);
}

/* [slots, if it separates][bands][steps][any] -> [slots][frames][outputs] */
static struct tensor *decode(struct tape *tape, const struct decoder *decoder,
                             const struct scene_design *design, struct tensor *x,
                             struct tensor *extras, int frames) {
    if (design->separates) {
        return run_decoder(tape, decoder, x, extras, design->slots, frames);
    }
    x = run_decoder(tape, decoder, x, extras, 1, frames);
    return slots_first(tape, reshape(tape, x, x->columns / design->slots), design->slots);
}

void decode_labels(struct tape *tape, const struct blind_network *network,
                   const struct scene_design *design, struct tensor *x, struct tensor *extras,
                   int frames, struct blind_outputs *outputs) {
    outputs->classes = decode(tape, &network->classes, design, x, extras, frames);
    outputs->directions =
        activate(tape, TANH, decode(tape, &network->directions, design, x, extras, frames));
}

/* With no audio to give back, the input need not be linear. SELD-Net learns far better from
 * compressed magnitudes, and phases that are relative to the first channel's. */
static void compress(struct tensor *spectrum) {
    for (int row = 0; row < spectrum->rows; row++) {
        float complex *x = (float complex *)tensor_row(spectrum, row);
        float complex turn = conjf(x[0]) * powf(crealf(x[0] * conjf(x[0])) + 1e-6F, -0.85F);
        for (int channel = 0; channel < spectrum->columns / 2; channel++) {
            x[channel] *= turn;
        }
    }
}

struct blind_outputs run_blind(struct tape *tape, const struct blind_network *network,
                               const struct scene_design *design, const struct stft *stft,
                               struct tensor *mixture) {
    int samples = mixture->columns, hops = stft_frames(STFT_SIZE, samples), slots = design->slots;
    struct reach bins = centred(STFT_BINS, 3, 1, 1);
    struct im2col square = image_im2col(tape, 1, bins, centred(hops, 3, 1, 1));
    /* [channels][samples] -> [STFT_BINS][hops][2 channels] */
    struct tensor *x = to_spectrum(tape, stft, mixture);
    if (!design->separates) {
        compress(x);
    }
    /* -> [STFT_BINS][hops][width] */
    x = normalise_whole(tape, &network->encoder_norm, convolve(tape, &network->encoder, x, square));
    x = run_blind_blocks(tape, network, design, x, STFT_BINS);
    struct blind_outputs outputs = {0};
    if (design->separates) {
        /* -> [STFT_BINS][hops][slots][width] */
        x = reshape(tape, convolve(tape, &network->splitter, x, square), design->width);
        /* -> [STFT_BINS][hops][slots][2 channels]. The slots lie between the hops, so a dilation
         * keeps them apart. */
        struct tensor *spectra =
            convolve(tape, &network->audio, x,
                     image_im2col(tape, 1, bins, centred(hops * slots, 3, 1, slots)));
        outputs.audio =
            to_signal(tape, stft, reshape(tape, spectra, slots * spectra->columns), samples);
        /* The decoders take [slots][STFT_BINS][hops][width]. */
        x = slots_first(tape, x, slots);
    } else {
        x = activate(tape, GELU, x);
    }
    decode_labels(tape, network, design, x, NULL, samples / FRAME_SAMPLES, &outputs);
    return outputs;
}
