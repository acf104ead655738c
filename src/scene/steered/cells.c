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
