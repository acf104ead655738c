/* The hot loop of the multichannel Wiener filter. */
#ifndef TYTO_SCENE_OBJECTS_WIENER_KERNELS_H
#define TYTO_SCENE_OBJECTS_WIENER_KERNELS_H

#include "base/isa.h"
#include "scene/scene.h"

enum { WIENER_CHANNELS = 8, WIENER_PARTS = MAX_SLOTS + 1, WIENER_BIN_BLOCK = 16 };

/* The parts that add up to a mixture. */
struct part_spectra {
    int parts, channels, frames;
    int stride;   /* the bins, padded with zeros to a multiple of WIENER_BIN_BLOCK */
    float *value; /* [parts][channels][frames][real, imaginary][stride] */
};

static inline float *part_row(const struct part_spectra *s, int part, int channel, int frame) {
    return s->value + (((size_t)part * s->channels + channel) * s->frames + frame) * 2 * s->stride;
}

struct wiener_kernels {
    /* Shares the sum of the parts out among them again. */
    void (*share_out)(const struct part_spectra *spectra);
};

extern const struct wiener_kernels wiener_kernels_baseline, wiener_kernels_avx2,
    wiener_kernels_avx512;

static inline const struct wiener_kernels *wiener_kernels(void) {
    return ISA_TABLE(wiener_kernels, isa_best());
}

#endif
