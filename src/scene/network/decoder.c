#include "scene/network/decoder.h"

#include "nn/im2col.h"
#include "scene/network/hybrid.h"

struct decoder declare_decoder(struct weights *w, const char *name, struct decoder_shape shape) {
    struct decoder decoder = {.shape = shape};
    int bands = shape.bands, width = shape.in;
    for (int i = 0; i < shape.layers; i++) {
        decoder.convolution[i] = declare_linear(w, part_name(w, name, i, "convolution"), 9 * width,
                                                (i + 1) * shape.width, 2.4F);
        width = (i + 1) * shape.width;
        bands = (bands + 1) / 2;
    }
    decoder.gather =
        declare_linear(w, part_name(w, name, -1, "gather"), bands * width, 2 * shape.hidden, 2);
    decoder.norm =
        declare_layer_norm(w, part_name(w, name, -1, "norm"), 2 * shape.hidden, SCENE_EPSILON);
    decoder.gru = declare_gru(w, part_name(w, name, -1, "gru"), 2 * shape.hidden + shape.extras,
                              shape.hidden);
    decoder.out =
        declare_linear(w, part_name(w, name, -1, "out"), 2 * shape.hidden, shape.outputs, 1);
    return decoder;
}

/* Each frame sees the steps before and after its middle. */
static struct im2col frame_im2col(struct tape *tape, int objects, int steps, int frames) {
    struct im2col im2col = new_im2col(tape, objects * frames, 2);
    for (int i = 0; i < 2 * im2col.rows; i++) {
        int row = i / 2, middle = row % frames * FRAME_SAMPLES + (FRAME_SAMPLES - STFT_SIZE) / 2;
        im2col.index[i] = row / frames * steps + min_int(middle / STEP_SAMPLES + i % 2, steps - 1);
    }
    return im2col;
}

struct tensor *run_decoder(struct tape *tape, const struct decoder *decoder, struct tensor *x,
                           struct tensor *extras, int objects, int frames) {
    const struct decoder_shape *shape = &decoder->shape;
    int bands = shape->bands, steps = x->rows / objects / bands;
    /* [objects][bands][steps][in] -> [objects][fewer bands][fewer steps][layers width] */
    for (int i = 0; i < shape->layers; i++) {
        struct reach down = centred(bands, 3, 2, 1),
                     across = centred(steps, 3, i < shape->halvings ? 2 : 1, 1);
        x = convolve(tape, &decoder->convolution[i], x, image_im2col(tape, objects, down, across));
        x = activate(tape, GELU, x);
        bands = reach_outputs(down);
        steps = reach_outputs(across);
    }
    /* -> [objects][steps][2 hidden] */
    x = convolve(tape, &decoder->gather, x,
                 image_im2col(tape, objects, unpadded(bands, bands), unpadded(steps, 1)));
    x = activate(tape, GELU, normalise(tape, &decoder->norm, x));
    /* -> [objects][frames][2 hidden] */
    x = dropout(tape, shape->dropout, average(tape, x, frame_im2col(tape, objects, steps, frames)));
    x = add(tape, x, gru(tape, &decoder->gru, extras ? join(tape, x, extras) : x, frames));
    /* -> [objects][frames][outputs] */
    return linear(tape, &decoder->out, x);
}
