/* Times each kind of layer of a blind scene model, forwards and backwards, on one thread.
 *
 *     bench-layers MODEL
 *
 * Prints a line for each: its name, then the seconds and the operations of its matrix products in
 * one case of training. */
#include "model/scene_model.h"
#include "nn/im2col.h"
#include "nn/spectral.h"

#include <omp.h>
#include <stdio.h>

enum layer {
    NORMS,
    GATE,
    ATTENTION,
    MAMBA,
    FEED_FORWARD,
    FOLD,
    SPLITTER,
    DECODERS,
    TRANSFORMS,
    LAYERS
};
static const char *const names[LAYERS] = {"Layer norms",
                                          "Gated convolution",
                                          "Attention",
                                          "Mamba-2",
                                          "Feed-forward",
                                          "Transposed convolution",
                                          "Splitter and audio decoder",
                                          "Class and direction decoders",
                                          "Inverse STFT"};

struct timing {
    const struct scene_model *model;
    enum layer layer;
    int length; /* of a sequence in a block */
    double seconds, operations;
};

static struct tensor *noise(struct tape *tape, int rows, int columns) {
    struct tensor *x = new_tensor(tape, rows, columns);
    for (size_t i = 0; i < tensor_size(x); i++) {
        x->value[i] = (float)random_uniform(&tape->random, -1, 1);
    }
    return x;
}

static double product_operations(const struct linear *layer, int rows) {
    return 2.0 * rows * (double)parameter_size(layer->weight);
}

static struct tensor *counted(struct timing *t, const struct linear *layer, struct tensor *y) {
    t->operations += product_operations(layer, y->rows);
    return y;
}

static struct tensor *run_block_layer(struct tape *tape, struct timing *t, struct tensor *x) {
    const struct hybrid *h = t->model->blind.along_time;
    const struct scene_design *design = &t->model->design;
    int length = t->length, reach = h->unfold - 1;
    switch (t->layer) {
    case NORMS:
        return normalise(tape, &h->gate_norm,
                         normalise(tape, &h->attention_norm, normalise(tape, &h->mamba_norm, x)));
    case GATE:
        x = unfold(tape, x, line_im2col(tape, 1, unpadded(length, h->unfold)));
        x = convolve(tape, &h->gate, x, line_im2col(tape, 1, centred(x->rows, 3, 1, 1)));
        return gate(tape, MISH, counted(t, &h->gate, x));
    case ATTENTION:
        t->operations += 4.0 * length * length * design->heads * design->head_width;
        return counted(
            t, &h->attention.out,
            self_attention(tape, &h->attention, counted(t, &h->attention.in, x), length));
    case MAMBA:
        for (int way = 0; way < 2; way++) {
            x = mamba(tape, &h->mixer[way], counted(t, &h->mixer[way].in, x), length, way);
            counted(t, &h->mixer[way].out, x);
        }
        return x;
    case FEED_FORWARD:
        x = counted(t, &h->hidden, linear(tape, &h->hidden, join(tape, x, x)));
        return counted(t, &h->out, linear(tape, &h->out, activate(tape, MISH, x)));
    default:
        return counted(t, &h->fold,
                       convolve(tape, &h->fold, x,
                                line_im2col(tape, 1,
                                            (struct reach){.length = length,
                                                           .taps = h->unfold,
                                                           .stride = 1,
                                                           .dilation = 1,
                                                           .before = reach,
                                                           .after = reach})));
    }
}

static struct tensor *decode(struct tape *tape, struct timing *t, const struct decoder *decoder,
                             struct tensor *x) {
    const struct scene_design *design = &t->model->design;
    int bands = STFT_BINS, steps = x->rows / design->slots / bands;
    for (int i = 0; i < decoder->shape.layers; i++) {
        bands = (bands + 1) / 2;
        if (i < decoder->shape.halvings) {
            steps = (steps + 1) / 2;
        }
        t->operations +=
            product_operations(&decoder->convolution[i], design->slots * bands * steps);
    }
    return run_decoder(tape, decoder, x, NULL, design->slots, design->frames);
}

static int count_hops(const struct scene_design *design) {
    return stft_frames(STFT_SIZE, design->frames * FRAME_SAMPLES);
}

static struct tensor *run_outer_layer(struct tape *tape, struct timing *t, struct tensor *x) {
    const struct blind_network *network = &t->model->blind;
    const struct scene_design *design = &t->model->design;
    struct reach bins = centred(STFT_BINS, 3, 1, 1);
    int hops = count_hops(design), slots = design->slots;
    if (t->layer == SPLITTER) {
        x = convolve(tape, &network->splitter, x,
                     image_im2col(tape, 1, bins, centred(hops, 3, 1, 1)));
        x = reshape(tape, counted(t, &network->splitter, x), design->width);
        return counted(t, &network->audio,
                       convolve(tape, &network->audio, x,
                                image_im2col(tape, 1, bins, centred(hops * slots, 3, 1, slots))));
    }
    if (t->layer == DECODERS) {
        return join(tape, decode(tape, t, &network->classes, x),
                    decode(tape, t, &network->directions, x));
    }
    return to_signal(tape, &t->model->stft, x, design->frames * FRAME_SAMPLES);
}

static void pass(struct tape *tape, void *data) {
    struct timing *t = data;
    const struct scene_design *design = &t->model->design;
    bool in_block = t->layer <= FOLD;
    int cells = STFT_BINS * count_hops(design);
    struct tensor *x =
        noise(tape,
              in_block               ? t->length
              : t->layer == DECODERS ? cells * design->slots
                                     : cells,
              t->layer == TRANSFORMS ? 2 * design->channels * design->slots : design->width);
    t->operations = 0;
    double began = omp_get_wtime();
    struct tensor *y = (in_block ? run_block_layer : run_outer_layer)(tape, t, x);
    /* A block that unfolds runs its forward pass twice, to save memory. */
    int forwards = in_block && design->unfold > 1 ? 2 : 1;
    double forward = omp_get_wtime() - began;
    y->gradient = noise(tape, y->rows, y->columns)->value;
    began = omp_get_wtime();
    tape_backward(tape);
    t->seconds = fmin(t->seconds, forwards * forward + omp_get_wtime() - began);
    t->operations *= forwards + 2;
}

static bool print_layer(struct tape *tape, const struct scene_model *model, enum layer layer) {
    const int lengths[] = {STFT_BINS, count_hops(&model->design)};
    bool in_block = layer <= FOLD;
    double seconds = 0, operations = 0;
    for (int axis = 0; axis < (in_block ? 2 : 1); axis++) {
        struct timing t = {.model = model,
                           .layer = layer,
                           .length = lengths[axis],
                           .seconds = INFINITY,
                           .operations = 0};
        for (int round = 0; round < (in_block ? 200 : 4); round++) {
            if (!tape_run(tape, pass, &t)) {
                return false;
            }
        }
        int calls = in_block ? model->design.blocks * lengths[1 - axis] : 1;
        seconds += calls * t.seconds;
        operations += calls * t.operations;
    }
    return printf("%s,%g,%g\n", names[layer], seconds, operations) > 0;
}

int main(int argc, char **argv) {
    static struct tape tape;
    struct model_file file;
    struct learner learner;
    tyto_context *context = tyto_context_create();
    if (argc != 2 || !context ||
        model_open(context, &tape.arena, argv[1], scene_job.name, &file) != TYTO_OK ||
        job_load(context, &tape.arena, &scene_job, &file, &learner) != TYTO_OK) {
        fprintf(stderr, "usage: bench-layers MODEL\n%s\n",
                context ? tyto_context_error(context) : "");
        return 2;
    }
    const struct scene_model *model = learner.job;
    tape.weights = model->weights.value;
    tape.gradient = NEW(&tape.arena, float, model->weights.size);
    tape.random = random_create(0, 0);
    bool going = tape.gradient && !model->design.steered && model->design.separates &&
                 model->design.blocks > 0 && model->design.unfold > 1;
    for (enum layer layer = NORMS; layer < LAYERS && going; layer++) {
        going = print_layer(&tape, model, layer);
    }
    if (!going) {
        fputs("bench-layers: the model is not of the paper's design, or memory ran out\n", stderr);
    }
    return !going;
}
