/* Each instruction set's kernels that this processor runs, against plain loops or the baseline. */
#include "base/beam_kernels.h"
#include "check.h"
#include "dsp/complex_kernels.h"
#include "nn/matrix_kernels.h"
#include "nn/row_kernels.h"
#include "nn/scan_kernels.h"
#include "scene/objects/wiener_kernels.h"
#include "scene/spatial_kernels.h"

enum { ROUNDS = 12 };

struct bench {
    enum isa isa;
    struct arena arena;
    struct random random;
};

static float *noise(struct bench *b, size_t count) {
    return random_floats(&b->arena, &b->random, count);
}

static double complex *complex_noise(struct bench *b, size_t count) {
    double complex *values = NEW(&b->arena, double complex, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = random_complex_normal(&b->random);
    }
    return values;
}

static int up_to(struct bench *b, int most) {
    return 1 + random_below(&b->random, most);
}

static void assert_all_near(const float *values, const float *wanted, size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_near(values[i], wanted[i], 1e-4 * (1 + fabsf(wanted[i])));
    }
}

static void real_product(struct bench *b) {
    int rows = up_to(b, 40), columns = up_to(b, 90), depth = up_to(b, 300);
    const float *left = noise(b, rows * depth), *right = noise(b, depth * columns);
    struct product p = {.rows = rows,
                        .columns = columns,
                        .depth = depth,
                        .a = up_to(b, 2) > 1 ? by_rows(left, depth) : transposed(left, rows),
                        .b = up_to(b, 2) > 1 ? by_rows(right, columns) : transposed(right, depth),
                        .out = noise(b, rows * columns),
                        .out_stride = columns,
                        .start = noise(b, columns),
                        .start_stride = 0};
    ISA_TABLE(matrix_kernels, b->isa)->product(&p);
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < columns; j++) {
            double sum = p.start[j];
            for (int k = 0; k < depth; k++) {
                sum +=
                    p.a.at[i * p.a.down + k * p.a.across] * p.b.at[k * p.b.down + j * p.b.across];
            }
            assert_near(p.out[i * columns + j], sum, 1e-4);
        }
    }
}

static void transposition(struct bench *b) {
    int rows = up_to(b, 50), columns = up_to(b, 50), stride = rows + 1;
    const float *from = noise(b, rows * columns), *before = noise(b, columns * stride);
    float *to = COPY(&b->arena, before, columns * stride);
    ISA_TABLE(row_kernels, b->isa)->transpose(rows, columns, from, columns, to, stride);
    for (int i = 0; i < columns * stride; i++) {
        assert_near(to[i], i % stride < rows ? from[i % stride * columns + i / stride] : before[i],
                    0);
    }
}

static void check_product(struct bench *b, int form, double beta) {
    const struct complex_kernels *kernels = ISA_TABLE(complex_kernels, b->isa);
    int m = up_to(b, 40), n = up_to(b, 30), k = up_to(b, 40);
    const double complex *before = complex_noise(b, m * n);
    struct complex_product p = {.m = m,
                                .n = n,
                                .k = k,
                                .alpha = 0.7,
                                .beta = beta,
                                .a = complex_noise(b, m * k),
                                .b = complex_noise(b, k * n),
                                .c = COPY(&b->arena, before, m * n)};
    if (form == 3) {
        kernels->multiply_adjoint(&p);
    } else {
        kernels->multiply(&p, form == 2);
    }
    for (int i = 0; i < m; i++) {
        for (int j = 0; j < n; j++) {
            double complex sum = p.beta * before[j * m + i];
            for (int l = 0; l < k; l++) {
                sum += p.alpha * (form == 3 ? conj(p.a[i * k + l]) : p.a[l * m + i]) *
                       (form == 2 ? conj(p.b[l * n + j]) : p.b[j * k + l]);
            }
            assert_near(cabs(p.c[j * m + i] - sum), 0, 1e-11);
        }
    }
}

static void complex_product(struct bench *b) {
    for (int form = 1; form <= 3; form++) {
        check_product(b, form, 0);
        check_product(b, form, -0.4);
    }
}

/* Of L L^H, whose determinant is known, and may be too small for a double. */
static void inverse(struct bench *b) {
    const struct complex_kernels *kernels = ISA_TABLE(complex_kernels, b->isa);
    int size = up_to(b, 30);
    double complex *lower = complex_noise(b, size * size),
                   *matrix = NEW(&b->arena, double complex, size *size);
    double scale = pow(10, -up_to(b, 12)), wanted = 0, log_determinant = 0;
    for (int i = 0; i < size; i++) {
        lower[i * size + i] = 6 + cabs(lower[i * size + i]);
        wanted += 2 * log(scale * creal(lower[i * size + i]));
    }
    for (int i = 0; i < size * size; i++) {
        for (int k = 0; k <= min_int(i / size, i % size); k++) {
            matrix[i] +=
                scale * scale * lower[k * size + i % size] * conj(lower[k * size + i / size]);
        }
    }
    double complex *inverted = COPY(&b->arena, matrix, size * size);
    assert_true(kernels->invert_positive(size, inverted, &log_determinant));
    assert_near(log_determinant, wanted, 1e-8);
    for (int i = 0; i < size * size; i++) {
        assert_near(kernels->real_dot(matrix + i / size * size, inverted + i % size * size, size),
                    i / size == i % size, 1e-9);
    }
    matrix[size * size - 1] *= -1;
    assert_false(kernels->invert_positive(size, matrix, &log_determinant));
}

/* Of values laid out as [rows][real, imaginary][stride]. */
static double complex split_entry(const float *x, int stride, int row, int column) {
    return x[2 * row * stride + column] + I * x[(2 * row + 1) * stride + column];
}

static void outer_products(struct bench *b) {
    int channels = up_to(b, 3 * CHANNEL_GROUP), stride = 3 * CHANNEL_GROUP, count = up_to(b, 20);
    const float *x = noise(b, count * 2 * stride);
    double *sums = NEW(&b->arena, double, 2 * channels * channels);
    ISA_TABLE(complex_kernels, b->isa)->add_outer_products(channels, stride, count, x, sums);
    for (int i = 0; i < channels; i++) {
        for (int j = 0; j <= i; j++) {
            double complex sum = 0;
            for (int t = 0; t < count; t++) {
                sum += split_entry(x, stride, t, i) * conj(split_entry(x, stride, t, j));
            }
            assert_near(sums[2 * i * channels + j], creal(sum), 1e-4);
            assert_near(sums[(2 * i + 1) * channels + j], cimag(sum), 1e-4);
        }
    }
}

static void beams(struct bench *b) {
    const struct beam_kernels *kernels = ISA_TABLE(beam_kernels, b->isa);
    int rows = ROW_BLOCK * up_to(b, 6);
    float *length = noise(b, rows * TILE), *gain = noise(b, rows * TILE),
          *tile = noise(b, 2 * rows * TILE);
    float *v = noise(b, 2 * rows), *lower = NEW(&b->arena, float, 2 * rows * rows),
          *power = noise(b, 2 * TILE);
    const float complex *source = (const float complex *)v;
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j <= i; j++) {
            ((float complex *)lower)[i * rows + j] =
                source[i] * conjf(source[j]) / (i == j ? 2 : 1);
        }
    }
    kernels->steer_tile(rows, length, gain, 0.1F, tile);
    kernels->hermitian_form(rows, lower, tile, power);
    kernels->rank_one_form(rows, v, NEW(&b->arena, float, rows), tile, power + TILE);
    for (int point = 0; point < TILE; point++) {
        double complex beam = 0;
        for (int i = 0; i < rows; i++) {
            beam +=
                gain[i * TILE + point] * cexp(20 * I * M_PI * length[i * TILE + point]) * source[i];
        }
        assert_near(power[point], square(cabs(beam)), 1e-3);
        assert_near(power[TILE + point], square(cabs(beam)), 1e-3);
    }
}

/* The outer product of a tile's first vector, as a matrix and as a triangle. */
static void outer_product_and_norm(struct bench *b) {
    const struct beam_kernels *kernels = ISA_TABLE(beam_kernels, b->isa);
    int rows = ROW_BLOCK * up_to(b, 6);
    float *tile = noise(b, 2 * rows * TILE), *lower = NEW(&b->arena, float, 2 * rows * rows),
          forms[TILE], norms[TILE];
    kernels->add_outer_product(rows, 0.3F, tile, lower);
    kernels->hermitian_form(rows, lower, tile, forms);
    kernels->triangular_norm(rows, lower, tile, norms);
    for (int point = 0; point < TILE; point++) {
        double complex overlap = 0;
        double norm = 0;
        for (int i = 0; i < rows; i++) {
            const float *row = tile + 2 * i * TILE;
            overlap += CMPLX(row[0], -row[TILE]) * CMPLX(row[point], row[TILE + point]);
            double complex product = 0;
            for (int j = 0; j < rows; j++) {
                product += ((float complex *)lower)[i * rows + j] *
                           CMPLX(tile[2 * j * TILE + point], tile[(2 * j + 1) * TILE + point]);
            }
            norm += square(cabs(product));
        }
        assert_near(forms[point], 0.3 * square(cabs(overlap)), 1e-4 * (1 + forms[point]));
        assert_near(norms[point], norm, 1e-4 * (1 + norm));
    }
}

static double plain_activation(enum activation kind, double x) {
    const double values[] = {[GELU] = x * erfc(-x / sqrt(2)) / 2,
                             [MISH] = x * tanh(log1p(exp(x))),
                             [SOFTPLUS] = log1p(exp(x)),
                             [SIGMOID] = 1 / (1 + exp(-x)),
                             [TANH] = tanh(x),
                             [LOG_ONE_PLUS] = log1p(x),
                             [EXPONENTIAL] = exp(x)};
    return values[kind];
}

static void activations(struct bench *b) {
    for (enum activation kind = GELU; kind <= EXPONENTIAL; kind++) {
        int count = up_to(b, 70);
        float *x = noise(b, count), *y = noise(b, count);
        for (int i = 0; i < count; i++) {
            x[i] = 30 * x[i] * x[i] * (kind == LOG_ONE_PLUS ? 1 : x[i]);
        }
        ISA_TABLE(row_kernels, b->isa)->activate(kind, count, x, y, NULL);
        for (int i = 0; i < count; i++) {
            double wanted = plain_activation(kind, x[i]);
            assert_near(y[i], wanted, 1e-5 * (1 + fabs(wanted)));
        }
    }
}

static void softmax_and_norm(struct bench *b) {
    enum { STRIDE = 80 };
    const struct row_kernels *kernels = ISA_TABLE(row_kernels, b->isa);
    int count = 1 + up_to(b, STRIDE - 1);
    float *x = noise(b, STRIDE), *probabilities = COPY(&b->arena, x, STRIDE),
          *normal = noise(b, count);
    struct row_norm norm = {.rows = 1,
                            .columns = count,
                            .epsilon = 0,
                            .x = x,
                            .gain = noise(b, count),
                            .bias = noise(b, count),
                            .mean = noise(b, 1),
                            .inverse_deviation = noise(b, 1)};
    kernels->softmax(1, count, STRIDE, 3, probabilities);
    kernels->normalise(&norm, normal);
    double total = 0, mean = 0, mean_square = 0;
    for (int i = 0; i < count; i++) {
        total += exp(3.0 * x[i]);
        mean += (double)x[i] / count;
        mean_square += square(x[i]) / count;
    }
    for (int i = 0; i < count; i++) {
        assert_near(probabilities[i], exp(3.0 * x[i]) / total, 1e-5);
        assert_near(normal[i],
                    norm.gain[i] * (x[i] - mean) / sqrt(mean_square - square(mean)) + norm.bias[i],
                    1e-4);
    }
}

/* The twins test the best set's scan, so the others need only agree with each other. */
static void scan(struct bench *b) {
    struct scan_shape shape = {.length = up_to(b, 20),
                               .inner = SCAN_HEAD * up_to(b, 3),
                               .state = SCAN_HEAD / 2 * up_to(b, 3),
                               .stride = 160,
                               .reverse = up_to(b, 2) > 1};
    size_t inputs = shape.length * shape.stride, outputs = shape.length * shape.inner,
           each = SCAN_TAPS * shape.stride;
    const float *in = noise(b, inputs), *d_out = noise(b, outputs), *parameter[SCAN_PARAMETERS];
    float *scratch = noise(b, scan_scratch_size(&shape)), *result[2];
    for (int i = 0; i < SCAN_PARAMETERS; i++) {
        parameter[i] = noise(b, each);
    }
    size_t size = outputs + inputs + SCAN_PARAMETERS * each;
    for (int side = 0; side < 2; side++) {
        const struct scan_kernels *kernels = ISA_TABLE(scan_kernels, side ? b->isa : isa_best());
        float *d_parameter[SCAN_PARAMETERS];
        result[side] = NEW(&b->arena, float, size);
        for (int i = 0; i < SCAN_PARAMETERS; i++) {
            d_parameter[i] = result[side] + outputs + inputs + i * each;
        }
        kernels->forward(&shape, parameter, in, scratch, result[side]);
        kernels->backward(&shape, parameter, in, scratch, d_out, result[side] + outputs,
                          d_parameter);
    }
    assert_all_near(result[1], result[0], size);
}

static void votes(struct bench *b) {
    enum { CHOICES = 9 };
    int channels = 2 + up_to(b, 6), listed[CHOICES], best[FRAME_BLOCK];
    float *x = noise(b, 2 * channels * FRAME_BLOCK), *fit = noise(b, FRAME_BLOCK);
    const float *steering = noise(b, 2 * channels * CHOICES);
    for (int i = 0; i < CHOICES; i++) {
        listed[i] = i;
    }
    ISA_TABLE(spatial_kernels, b->isa)
        ->vote(channels, FRAME_BLOCK, x, steering, listed, CHOICES, best, fit);
    for (int frame = 0; frame < FRAME_BLOCK; frame++) {
        for (int choice = 0; choice < CHOICES; choice++) {
            double complex beam = 0;
            for (int i = 0; i < channels; i++) {
                beam += conj(split_entry(steering, 1, choice * channels + i, 0)) *
                        split_entry(x, FRAME_BLOCK, i, frame);
            }
            double lead = fit[frame] / square(cabs(beam)) - 1;
            assert_true(lead > -1e-3 && (choice != best[frame] || lead < 1e-3));
        }
    }
}

static void wiener_shares(struct bench *b) {
    struct part_spectra ours = {.parts = up_to(b, WIENER_PARTS),
                                .channels = up_to(b, WIENER_CHANNELS),
                                .frames = 20 + up_to(b, 20),
                                .stride = 2 * WIENER_BIN_BLOCK},
                        baseline = ours;
    size_t part = (size_t)ours.channels * ours.frames * 2 * ours.stride, size = ours.parts * part;
    const float *given = noise(b, size);
    ours.value = memcpy(noise(b, size), given, size * sizeof *given);
    baseline.value = memcpy(noise(b, size), given, size * sizeof *given);
    ISA_TABLE(wiener_kernels, b->isa)->share_out(&ours);
    wiener_kernels_baseline.share_out(&baseline);
    assert_all_near(ours.value, baseline.value, size);
    for (size_t i = 0; i < part; i++) {
        double lost = 0;
        for (size_t at = i; at < size; at += part) {
            lost += given[at] - ours.value[at];
        }
        assert_near(lost, 0, 1e-4);
    }
}

static void on_every_set(void **state) {
    void (*const *check)(struct bench *) = *state;
    for (enum isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
        for (int round = 0; round < ROUNDS; round++) {
            struct bench bench = {.isa = isa, .random = random_create(1, round)};
            (*check)(&bench);
            arena_release(&bench.arena);
        }
    }
}

#define EVERY_SET(check)                                                                           \
    {                                                                                              \
#check, on_every_set, NULL, NULL, (void (*[])(struct bench *)) {                           \
            check                                                                                  \
        }                                                                                          \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_SET(real_product),
        EVERY_SET(complex_product),
        EVERY_SET(outer_products),
        EVERY_SET(beams),
        EVERY_SET(outer_product_and_norm),
        EVERY_SET(activations),
        EVERY_SET(softmax_and_norm),
        EVERY_SET(scan),
        EVERY_SET(votes),
        EVERY_SET(inverse),
        EVERY_SET(wiener_shares),
        EVERY_SET(transposition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
