#include "scene/spatial_kernels.h"

#include "base/fast_math.h"

enum { VOTE_VECTORS = 4 };

static void filter(int count, const float *a, const float *b, float *sum) {
#pragma omp simd
    for (int i = 0; i < count; i++) {
        sum[2 * i] += a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
        sum[2 * i + 1] += a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
    }
}

static void power(int rows, int frames, const float *x, float *out) {
    for (int t = 0; t < frames; t += LANES) {
        vfloat sum = {0};
        for (int row = 0; row < rows; row++) {
            sum += vload(x + row * frames + t) * vload(x + row * frames + t);
        }
        vstore(out + t, sum);
    }
}

static void to_unit(int rows, int frames, const float *energy, float *x) {
    for (int t = 0; t < frames; t += LANES) {
        float scale[LANES];
        for (int i = 0; i < LANES; i++) {
            scale[i] = 1 / sqrtf(energy[t + i] + 1e-12F);
        }
        for (int row = 0; row < rows; row++) {
            vstore(x + row * frames + t, vload(x + row * frames + t) * vload(scale));
        }
    }
}

/* Positive floats compare as their bits do, so the index can ride in the lowest ones. */
static INLINED void vote_by(int vectors, int channels, int frames, const float *x,
                            const float *steering, const int *listed, int count, int *best,
                            float *fit) {
    for (int t = 0; t < frames; t += vectors * LANES) {
        vint most[VOTE_VECTORS] = {{0}};
        for (int i = 0; i < count; i++) {
            const float *a = steering + listed[i] * 2 * channels, *row = x + t;
            vfloat real[VOTE_VECTORS] = {{0}}, imaginary[VOTE_VECTORS] = {{0}};
            for (int c = 0; c < channels; c++, a += 2, row += 2 * frames) {
                UNROLLED for (int v = 0; v < vectors; v++) {
                    vfloat x_real = vload(row + v * LANES),
                           x_imaginary = vload(row + frames + v * LANES);
                    real[v] = real[v] + a[0] * x_real + a[1] * x_imaginary;
                    imaginary[v] = imaginary[v] + a[0] * x_imaginary - a[1] * x_real;
                }
            }
            UNROLLED for (int v = 0; v < vectors; v++) {
                vint value = (vint)(real[v] * real[v] + imaginary[v] * imaginary[v] + 1e-9F);
                value = (value & -MAX_VOTE_DIRECTIONS) | listed[i];
                vint larger = value > most[v];
                most[v] = (value & larger) | (most[v] & ~larger);
            }
        }
        for (int v = 0; v < vectors; v++) {
            vint index = most[v] & (MAX_VOTE_DIRECTIONS - 1);
            memcpy(best + t + v * LANES, &index, sizeof index);
            vstore(fit + t + v * LANES, (vfloat)most[v]);
        }
    }
}

static void vote(int channels, int frames, const float *x, const float *steering, const int *listed,
                 int count, int *best, float *fit) {
    /* Most arrays have four channels, whose values then stay in the registers. */
    if (frames == SHORT_STRIDE && channels == 4) {
        vote_by(SHORT_STRIDE / LANES, 4, frames, x, steering, listed, count, best, fit);
    } else if (channels == 4) {
        vote_by(VOTE_VECTORS / 2, 4, frames, x, steering, listed, count, best, fit);
    } else if (frames == SHORT_STRIDE) {
        vote_by(SHORT_STRIDE / LANES, channels, frames, x, steering, listed, count, best, fit);
    } else {
        vote_by(VOTE_VECTORS, channels, frames, x, steering, listed, count, best, fit);
    }
}

static void likeness(int channels, int frames, int count, const float *a, const float *b,
                     float *out) {
    for (int first = 0; first < count; first += LANES) {
        int t = max_int(min_int(first, count - LANES), 0);
        vfloat real = {0}, imaginary = {0};
        for (int at = t; at < 2 * channels * frames; at += 2 * frames) {
            real += vload(a + at) * vload(b + at) + vload(a + at + frames) * vload(b + at + frames);
            imaginary +=
                vload(a + at) * vload(b + at + frames) - vload(a + at + frames) * vload(b + at);
        }
        vstore(out + t, real * real + imaginary * imaginary);
    }
}

static void calibrate(int count, float exponent, float *fit) {
#pragma omp simd
    for (int i = 0; i < count; i++) {
        float rest = fit[i] < 0.9999F ? 1 - fit[i] : 1e-4F;
        fit[i] = 1 - fast_exp(exponent * fast_log(rest));
    }
}

static void logarithm(int count, const float *x, float floor, float *out) {
#pragma omp simd
    for (int i = 0; i < count; i++) {
        out[i] = fast_log((x[i] > 0 ? x[i] : 0) + floor);
    }
}

const struct spatial_kernels THIS_TABLE(spatial_kernels) = {
    .filter = filter,
    .power = power,
    .to_unit = to_unit,
    .vote = vote,
    .likeness = likeness,
    .calibrate = calibrate,
    .logarithm = logarithm,
};
