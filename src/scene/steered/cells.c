#include "scene/steered/cells.h"

#include <string.h>

static float *subband_start(struct cell_layer layer, int subband) {
    return layer.at + (size_t)(subband / BAND_SUBBANDS) * layer.steps * layer.columns +
           subband % BAND_SUBBANDS * STEP_HOPS;
}

void put_subband(struct cell_layer layer, int subband, const float *hops) {
    float *at = subband_start(layer, subband);
    for (int step = 0; step < layer.steps; step++, at += layer.columns, hops += STEP_HOPS) {
        memcpy(at, hops, STEP_HOPS * sizeof(float));
    }
}

void get_subband(struct cell_layer layer, int subband, float *hops) {
    const float *at = subband_start(layer, subband);
    for (int step = 0; step < layer.steps; step++, at += layer.columns, hops += STEP_HOPS) {
        memcpy(hops, at, STEP_HOPS * sizeof(float));
    }
}

void put_block(const struct tensor *part, int lines, int block, struct tensor *whole) {
    size_t length = tensor_size(part) / lines, stride = tensor_size(whole) / lines;
    for (int line = 0; line < lines; line++) {
        memcpy(whole->value + line * stride + block * length, part->value + line * length,
               length * sizeof(float));
    }
}

struct tensor *get_block(struct tape *tape, const struct tensor *whole, int lines, int steps,
                         int block) {
    size_t stride = tensor_size(whole) / lines, length = stride / steps * BLOCK_STEPS;
    struct tensor *part = new_tensor(tape, whole->rows, whole->columns / steps * BLOCK_STEPS);
    for (int line = 0; line < lines; line++) {
        memcpy(part->value + line * length, whole->value + line * stride + block * length,
               length * sizeof(float));
    }
    return part;
}
