#include "dsp/fft.h"

#include <fftw3.h>

struct fft {
    fftwf_plan forward, inverse;
};

/* FFTW's planner is not thread-safe, hence the critical sections. */

static void destroy_plans(void *resource) {
    struct fft *fft = resource;
#pragma omp critical(tyto_fft_planner)
    {
        fftwf_destroy_plan(fft->forward);
        fftwf_destroy_plan(fft->inverse);
    }
}

struct fft *fft_create(struct arena *arena, int size) {
    struct fft *fft = NEW(arena, struct fft, 1);
    float *samples = NEW(arena, float, size);
    float complex *bins = NEW(arena, float complex, size / 2 + 1);
    if (arena->failed) {
        return NULL;
    }
#pragma omp critical(tyto_fft_planner)
    {
        /* Measured plans would make results differ from run to run. */
        fft->forward = fftwf_plan_dft_r2c_1d(size, samples, bins, FFTW_ESTIMATE);
        fft->inverse = fftwf_plan_dft_c2r_1d(size, bins, samples, FFTW_ESTIMATE);
    }
    return arena_own(arena, destroy_plans, fft) ? fft : NULL;
}

void fft_forward(const struct fft *fft, float *samples, float complex *bins) {
    fftwf_execute_dft_r2c(fft->forward, samples, bins);
}

void fft_inverse(const struct fft *fft, float complex *bins, float *samples) {
    fftwf_execute_dft_c2r(fft->inverse, bins, samples);
}
