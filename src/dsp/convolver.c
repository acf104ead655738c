#include "dsp/convolver.h"

#include "dsp/fft.h"

#include <math.h>
#include <string.h>

struct convolver {
    int inputs, outputs, size, frames;
    int spacing; /* between spectra, so that each is aligned */
    struct fft *fft;
    float *history;           /* [inputs][size] */
    float complex *responses; /* [inputs][outputs][spacing] */
    float complex *spectra;   /* [inputs][spacing] */
    float complex *mixed;
    float *samples;
};

struct convolver *convolver_create(struct arena *arena, const float *responses, int inputs,
                                   int outputs, int taps) {
    int size = 2048;
    while (size < 2 * taps) {
        size *= 2;
    }
    int spacing = size / 2 + 8;
    struct convolver draft = {
        .inputs = inputs,
        .outputs = outputs,
        .size = size,
        .frames = size - taps,
        .spacing = spacing,
        .fft = fft_create(arena, size),
        .history = NEW(arena, float, (size_t)inputs *size),
        .responses = NEW(arena, float complex, (size_t)inputs *outputs *spacing),
        .spectra = NEW(arena, float complex, (size_t)inputs *spacing),
        .mixed = NEW(arena, float complex, spacing),
        .samples = NEW(arena, float, size),
    };
    struct convolver *convolver = COPY(arena, &draft, 1);
    if (arena->failed) {
        return NULL;
    }
    for (size_t path = 0; path < (size_t)inputs * outputs; path++) {
        for (int i = 0; i < taps; i++) {
            draft.samples[i] = responses[path * taps + i] / (float)size;
        }
        fft_forward(draft.fft, draft.samples, draft.responses + path * spacing);
    }
    return convolver;
}

int convolver_frames(const struct convolver *convolver) {
    return convolver->frames;
}

void convolver_step(struct convolver *convolver, const float *input, float *output) {
    const struct convolver *c = convolver;
    int kept = c->size - c->frames;
    for (size_t in = 0; in < (size_t)c->inputs; in++) {
        float *history = c->history + in * c->size;
        memmove(history, history + c->frames, kept * sizeof *history);
        memcpy(history + kept, input + in * c->frames, c->frames * sizeof *history);
        fft_forward(c->fft, history, c->spectra + in * c->spacing);
    }
    for (int out = 0; out < c->outputs; out++) {
        memset(c->mixed, 0, c->spacing * sizeof *c->mixed);
        for (size_t in = 0; in < (size_t)c->inputs; in++) {
            const float complex *response = c->responses + (in * c->outputs + out) * c->spacing;
            const float complex *spectrum = c->spectra + in * c->spacing;
            for (int bin = 0; bin <= c->size / 2; bin++) {
                c->mixed[bin] += response[bin] * spectrum[bin];
            }
        }
        fft_inverse(c->fft, c->mixed, c->samples);
        for (size_t i = 0; i < (size_t)c->frames; i++) {
            output[i * c->outputs + out] = c->samples[kept + i];
        }
    }
}

void put_delay(double delay, double gain, float *tap) {
    for (int n = (int)ceil(delay) - SINC_REACH; n < delay + SINC_REACH; n++) {
        double angle = PI * (n - delay), phase = angle / SINC_REACH;
        double blackman = 0.42 + 0.5 * cos(phase) + 0.08 * cos(2 * phase);
        tap[n] = (float)(gain * blackman * (angle == 0 ? 1 : sin(angle) / angle));
    }
}
