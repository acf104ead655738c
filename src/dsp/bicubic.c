#include "dsp/bicubic.h"

enum { TAPS = 4 };

struct taps {
    int node[TAPS];
    float weight[TAPS];
};

static struct taps taps_at(struct sampled_axis axis, int place) {
    double at = axis.first + (axis.last - axis.first) * place / max_int(axis.places - 1, 1);
    int below = (int)at;
    float t = (float)(at - below), u = 1 - t;
    struct taps taps = {.weight = {-t * u * u / 2, u + t * u * (1 - 1.5F * t),
                                   t + t * u * (1 - 1.5F * u), -t * t * u / 2}};
    for (int i = 0; i < TAPS; i++) {
        taps.node[i] = max_int(0, min_int(below + i - 1, axis.nodes - 1));
    }
    return taps;
}

void add_bicubic(struct arena *arena, const float *table, struct sampled_axis outer,
                 struct sampled_axis inner, float *sums) {
    struct arena scratch = {0};
    size_t width = inner.places;
    float *lines = NEW(&scratch, float, outer.nodes *width);
    struct taps *across = NEW(&scratch, struct taps, width);
    arena->failed |= scratch.failed;
    if (scratch.failed) {
        arena_release(&scratch);
        return;
    }
    for (int j = 0; j < inner.places; j++) {
        across[j] = taps_at(inner, j);
    }
    for (int node = 0; node < outer.nodes; node++) {
        const float *line = table + (size_t)node * outer.stride;
        for (int j = 0; j < inner.places; j++) {
            float value = 0;
            for (int i = 0; i < TAPS; i++) {
                value += across[j].weight[i] * line[(size_t)across[j].node[i] * inner.stride];
            }
            lines[node * width + j] = value;
        }
    }
    for (int place = 0; place < outer.places; place++) {
        struct taps taps = taps_at(outer, place);
#pragma omp simd
        for (size_t j = 0; j < width; j++) {
            for (int i = 0; i < TAPS; i++) {
                sums[place * width + j] += taps.weight[i] * lines[taps.node[i] * width + j];
            }
        }
    }
    arena_release(&scratch);
}
