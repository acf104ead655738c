#include "base/beam_kernels.h"

#include "base/simd.h"

#include <math.h>

/* Both phasor kernels reduce the angle to half a turn either way, take Taylor series of a
 * fraction of it, and double the angle back. That needs no branch on the quadrant. */

static void phasors(int count, const double *length, const double *gain, double wavelength,
                    double complex *out) {
    double *parts = (double *)out, per_metre = 1 / wavelength;
#pragma omp simd
    for (int i = 0; i < count; i++) {
        double turns = length[i] * per_metre;
        turns -= (turns + 0x1.8p52) - 0x1.8p52;
        double angle = turns * (-2 * PI / 4), angle2 = angle * angle, sine = 1, cosine = 1;
        UNROLLED for (int n = 14; n > 0; n -= 2) {
            sine = 1 - sine * angle2 * (1.0 / (n * (n + 1)));
            cosine = 1 - cosine * angle2 * (1.0 / (n * (n - 1)));
        }
        sine *= angle;
        double half_sine = 2 * sine * cosine, half_cosine = 1 - 2 * sine * sine;
        parts[2 * i] = gain[i] * (1 - 2 * half_sine * half_sine);
        parts[2 * i + 1] = gain[i] * 2 * half_sine * half_cosine;
    }
}

static void trace(int count, const tyto_point *receivers, tyto_point source, tyto_point mach,
                  double *length, double *slopes) {
    const double *at = (const double *)receivers;
    double beta2 = 1 - mach.x * mach.x - mach.y * mach.y - mach.z * mach.z, stretch = 1 / beta2;
#pragma omp simd
    for (long i = 0; i < count; i++) {
        double x = at[3 * i] - source.x, y = at[3 * i + 1] - source.y, z = at[3 * i + 2] - source.z;
        double along = mach.x * x + mach.y * y + mach.z * z;
        double root = sqrt(along * along + beta2 * (x * x + y * y + z * z)), inverse = 1 / root;
        length[i] = (root - along) * stretch;
        slopes[i] = (mach.x * length[i] - x) * inverse;
        slopes[count + i] = (mach.y * length[i] - y) * inverse;
        slopes[2L * count + i] = (mach.z * length[i] - z) * inverse;
    }
}

static void aim_tile(int rows, const float *microphones, const float *x, const float *y,
                     float *length, float *gain) {
    float energy[TILE] = {0};
    for (int row = 0; row < rows; row++) {
        const float *at = microphones + 3 * row;
#pragma omp simd
        for (int i = 0; i < TILE; i++) {
            float dx = x[i] - at[0], dy = y[i] - at[1];
            length[row * TILE + i] = sqrtf(dx * dx + dy * dy + at[2] * at[2]);
            gain[row * TILE + i] = 1 / length[row * TILE + i];
            energy[i] += gain[row * TILE + i] * gain[row * TILE + i];
        }
    }
    for (int i = 0; i < TILE; i++) {
        energy[i] = 1 / sqrtf(energy[i]);
    }
    for (int at = 0; at < rows * TILE; at += LANES) {
        vstore(gain + at, vload(gain + at) * vload(energy + at % TILE));
    }
}

static void steer_tile(int rows, const float *length, const float *gain, float wavelength,
                       float *tile) {
    float per_metre = 1 / wavelength;
    for (int row = 0; row < rows; row++) {
        for (int lane = 0; lane < TILE; lane += LANES) {
            vfloat turns = vload(length + row * TILE + lane) * per_metre;
            vfloat angle = (turns - vround(turns)) * (float)-PI, angle2 = angle * angle;
            vfloat sine = 1 - angle2 * (1.0F / 110), cosine = 1 - angle2 * (1.0F / 90);
            UNROLLED for (int n = 8; n > 0; n -= 2) {
                sine = 1 - sine * (angle2 * (1.0F / (float)(n * (n + 1))));
                cosine = 1 - cosine * (angle2 * (1.0F / (float)(n * (n - 1))));
            }
            sine *= angle;
            vfloat scale = vload(gain + row * TILE + lane);
            vstore(tile + 2 * row * TILE + lane, scale * (1 - 2 * sine * sine));
            vstore(tile + (2 * row + 1) * TILE + lane, scale * 2 * sine * cosine);
        }
    }
}

/* Adds the rows from `top` on of L h to one block of sums. */
static INLINED void multiply_block(int rows, int top, const float *lower, const float *h,
                                   vfloat real[ROW_BLOCK], vfloat imaginary[ROW_BLOCK]) {
    for (int column = 0; column < top + ROW_BLOCK; column++) {
        vfloat h_real = vload(h + 2 * column * TILE);
        vfloat h_imaginary = vload(h + (2 * column + 1) * TILE);
        UNROLLED for (int i = 0; i < ROW_BLOCK; i++) {
            const float *c = lower + 2 * ((top + i) * rows + column);
            real[i] = real[i] + c[0] * h_real - c[1] * h_imaginary;
            imaginary[i] = imaginary[i] + c[0] * h_imaginary + c[1] * h_real;
        }
    }
}

static void hermitian_form(int rows, const float *lower, const float *tile, float *out) {
    for (int lane = 0; lane < TILE; lane += LANES) {
        const float *h = tile + lane;
        vfloat total = {0};
        for (int top = 0; top < rows; top += ROW_BLOCK) {
            vfloat real[ROW_BLOCK] = {{0}}, imaginary[ROW_BLOCK] = {{0}};
            multiply_block(rows, top, lower, h, real, imaginary);
            UNROLLED for (int i = 0; i < ROW_BLOCK; i++) {
                total += real[i] * vload(h + 2 * (top + i) * TILE) +
                         imaginary[i] * vload(h + (2 * (top + i) + 1) * TILE);
            }
        }
        vstore(out + lane, 2 * total);
    }
}

static void triangular_norm(int rows, const float *lower, const float *tile, float *out) {
    for (int lane = 0; lane < TILE; lane += LANES) {
        vfloat total = {0};
        for (int top = 0; top < rows; top += ROW_BLOCK) {
            vfloat real[ROW_BLOCK] = {{0}}, imaginary[ROW_BLOCK] = {{0}};
            multiply_block(rows, top, lower, tile + lane, real, imaginary);
            UNROLLED for (int i = 0; i < ROW_BLOCK; i++) {
                total += real[i] * real[i] + imaginary[i] * imaginary[i];
            }
        }
        vstore(out + lane, total);
    }
}

/* One row of a block, in a vector whose width is the same for every instruction set. */
typedef float block_row
    __attribute__((vector_size(2 * ROW_BLOCK * sizeof(float)), aligned(sizeof(float)), may_alias));

static void add_outer_product(int rows, float scale, const float *lane, float *lower) {
    /* Row i gains conj(h) times the real part of h[i], and j conj(h) times its imaginary part. */
    block_row conjugate[MAX_CHANNELS / ROW_BLOCK], turned[MAX_CHANNELS / ROW_BLOCK];
    for (int block = 0; block < rows / ROW_BLOCK; block++) {
        float real[ROW_BLOCK], imaginary[ROW_BLOCK];
        block_row own = {0}, own_turned = {0};
        UNROLLED for (int i = 0; i < ROW_BLOCK; i++) {
            real[i] = lane[2 * (block * ROW_BLOCK + i) * TILE];
            imaginary[i] = lane[(2 * (block * ROW_BLOCK + i) + 1) * TILE];
            own[2 * i] = own_turned[2 * i + 1] = real[i];
            own[2 * i + 1] = -imaginary[i];
            own_turned[2 * i] = imaginary[i];
        }
        conjugate[block] = scale * own;
        turned[block] = scale * own_turned;
        for (int column = 0; column <= block; column++) {
            float share = column < block ? 1 : 0.5F;
            block_row first = share * conjugate[column], second = share * turned[column];
            UNROLLED for (int i = 0; i < ROW_BLOCK; i++) {
                block_row *row = (block_row *)(lower + 2 * (block * ROW_BLOCK + i) * rows);
                row[column] = row[column] + real[i] * first + imaginary[i] * second;
            }
        }
    }
}

static void rank_one_form(int rows, const float *v, const float *own, const float *tile,
                          float *out) {
    for (int lane = 0; lane < TILE; lane += LANES) {
        vfloat real = {0}, imaginary = {0}, diagonal = {0};
        for (int row = 0; row < rows; row++) {
            vfloat h_real = vload(tile + 2 * row * TILE + lane);
            vfloat h_imaginary = vload(tile + (2 * row + 1) * TILE + lane);
            real += v[2 * row] * h_real + v[2 * row + 1] * h_imaginary;
            imaginary += v[2 * row + 1] * h_real - v[2 * row] * h_imaginary;
            diagonal += own[row] * (h_real * h_real + h_imaginary * h_imaginary);
        }
        vstore(out + lane, real * real + imaginary * imaginary - diagonal);
    }
}

const struct beam_kernels THIS_TABLE(beam_kernels) = {
    .phasors = phasors,
    .trace = trace,
    .aim_tile = aim_tile,
    .steer_tile = steer_tile,
    .hermitian_form = hermitian_form,
    .triangular_norm = triangular_norm,
    .add_outer_product = add_outer_product,
    .rank_one_form = rank_one_form,
};
