/* Signal processing and linear algebra, against closed forms and exhaustive search. */
#include "check.h"
#include "dsp/assignment.h"
#include "dsp/bands.h"
#include "dsp/bicubic.h"
#include "dsp/eigenmodes.h"
#include "dsp/resample.h"
#include "dsp/stft.h"

static double cheapest(int size, const double *cost, int row, unsigned taken) {
    double least = row == size ? 0 : INFINITY;
    for (int column = 0; column < size && row < size; column++) {
        if (!(taken >> column & 1)) {
            least = fmin(least, cost[row * size + column] +
                                    cheapest(size, cost, row + 1, taken | 1U << column));
        }
    }
    return least;
}

static void assignment_is_the_cheapest(void **state) {
    (void)state;
    struct random random = random_create(1, 0);
    for (int round = 0; round < 200; round++) {
        int size = 1 + round % 6, chosen[6];
        double cost[36], sum = 0;
        for (int i = 0; i < size * size; i++) {
            cost[i] = random_below(&random, 9) - 3; /* with many ties */
        }
        solve_assignment(size, cost, chosen);
        unsigned taken = 0;
        for (int row = 0; row < size; row++) {
            sum += cost[row * size + chosen[row]];
            taken |= 1U << chosen[row];
        }
        assert_int_equal(taken, (1 << size) - 1);
        assert_near(sum, cheapest(size, cost, 0, 0), 0);
    }
}

static void stft_keeps_energy_and_inverts(void **state) {
    (void)state;
    struct arena arena = {0};
    struct random random = random_create(2, 0);
    for (int samples = 1; samples < 400; samples += 37) {
        struct stft stft = stft_create(&arena, 2 * (2 + random_below(&random, 40)));
        int frames = stft_frames(stft.size, samples), values = 2 * frames * stft.bins;
        float *signal = random_floats(&arena, &random, samples),
              *back = NEW(&arena, float, samples);
        float *scratch = NEW(&arena, float, stft_scratch_size(&stft));
        struct spectrum_view view = {
            .at = NEW(&arena, float, values), .bin = 2 * frames, .frame = 2, .imaginary = 1};
        stft_forward(&stft, signal, samples, scratch, view);
        double energy = 0;
        for (int i = 0; i < values; i++) {
            energy += square(view.at[i]) * (i < view.bin || i >= values - view.bin ? 1 : 2);
        }
        stft_inverse(&stft, view, scratch, back, samples);
        for (int t = 0; t < samples; t++) {
            assert_near(back[t], signal[t], 1e-5);
            energy -= square(signal[t]);
        }
        assert_near(energy, 0, 1e-5 * samples);
    }
    arena_release(&arena);
}

static void resampling_keeps_a_tones_phase(void **state) {
    (void)state;
    static float from[4410], to[1600];
    for (int t = 0; t < COUNT_OF(from); t++) {
        from[t] = (float)sin(2 * M_PI * 1234 * t / 44100);
    }
    assert_true(resample((struct sampled){from, COUNT_OF(from), 44100},
                         (struct sampled){to, COUNT_OF(to), 16000}));
    for (int t = 200; t < COUNT_OF(to) - 200; t++) {
        assert_near(to[t], sin(2 * M_PI * 1234 * t / 16000), 2e-3);
    }
}

static void bands_adjoin_and_have_nominal_names(void **state) {
    (void)state;
    const double names[] = {1000, 1250, 1600, 2000, 2500, 3150, 4000, 5000, 6300, 8000, 10000};
    for (int i = 0; i < COUNT_OF(names); i++) {
        struct band band = band_numbered(TYTO_BAND_THIRD, i);
        assert_near(band.name_hz, names[i], 1e-9);
        assert_near(band.low_hz, 1000 * exp2((i - 0.5) / 3), 1e-9);
        assert_near(band.high_hz, band_numbered(TYTO_BAND_THIRD, i + 1).low_hz, 1e-9);
        assert_int_equal(band_number(TYTO_BAND_THIRD, names[i]), i);
    }
    assert_near(tyto_a_weighting_db(1000), 0, 0.01);
    assert_near(tyto_a_weighting_db(100), -19.1, 0.05);
    assert_near(tyto_a_weighting_db(10000), -2.5, 0.05);
}

/* A circulant matrix has the Fourier vectors as its modes. */
static void eigenmodes_of_a_circulant_matrix(void **state) {
    (void)state;
    enum { SIZE = 48, STRONG = 5 };
    struct arena arena = {0};
    double complex *matrix = NEW(&arena, double complex, SIZE *SIZE);
    for (int i = 0; i < SIZE; i++) {
        for (int j = 0; j < SIZE; j++) {
            matrix[i * SIZE + j] = i == j ? 1e-3 : 0;
            for (int k = 0; k < STRONG; k++) {
                matrix[i * SIZE + j] +=
                    exp2(-k) / SIZE * cexp(2 * I * M_PI * (k + 1) * (i - j) / SIZE);
            }
        }
    }
    struct eigenmodes modes;
    assert_true(find_eigenmodes(
        SIZE, matrix, NEW(&arena, double complex, eigenmodes_scratch_size(SIZE)), &modes));
    for (int k = 0; k < STRONG; k++) {
        const double complex *vector = modes.vector + k * SIZE;
        assert_near(modes.value[k], exp2(-k) + 1e-3, 1e-8);
        assert_near(cabs(vector[0]), 1 / sqrt(SIZE), 1e-6);
        assert_near(carg(vector[1] / vector[0]), 2 * M_PI * (k + 1) / SIZE, 1e-6);
    }
    arena_release(&arena);
}

static void random_numbers_have_their_moments(void **state) {
    (void)state;
    enum { DRAWS = 40000 };
    struct random random = random_create(3, 0);
    double normal = 0, gamma = 0, gamma_spread = 0, rayleigh = 0;
    for (int i = 0; i < DRAWS; i++) {
        normal += pow(random_normal(&random), 4);
        gamma += random_gamma(&random, 3.5);
        gamma_spread += square(random_gamma(&random, 3.5) - 3.5);
        rayleigh += random_rayleigh(&random, 5);
    }
    assert_near(normal / DRAWS, 3, 0.2);
    assert_near(gamma / DRAWS, 3.5, 0.04);
    assert_near(gamma_spread / DRAWS, 3.5, 0.15);
    assert_near(rayleigh / DRAWS, 5 * sqrt(M_PI / 2), 0.07);
}

static double quadratic(double x, double y) {
    return 1 + x * (0.5 * x - y) + y * (2 - 0.3 * y);
}

static void bicubic_is_exact_for_quadratics(void **state) {
    (void)state;
    enum { NX = 7, NY = 6, ROWS = 9, COLUMNS = 13 };
    float table[NX][NY], sums[ROWS][COLUMNS] = {{0}};
    for (int x = 0; x < NX; x++) {
        for (int y = 0; y < NY; y++) {
            table[x][y] = (float)quadratic(x, y);
        }
    }
    struct arena arena = {0};
    add_bicubic(&arena, table[0], (struct sampled_axis){NX, NY, ROWS, 1, 5},
                (struct sampled_axis){NY, 1, COLUMNS, 1, 4}, sums[0]);
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < COLUMNS; j++) {
            assert_near(sums[i][j], quadratic(1 + i / 2.0, 1 + j / 4.0), 1e-4);
        }
    }
    arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assignment_is_the_cheapest),
        cmocka_unit_test(stft_keeps_energy_and_inverts),
        cmocka_unit_test(resampling_keeps_a_tones_phase),
        cmocka_unit_test(bicubic_is_exact_for_quadratics),
        cmocka_unit_test(bands_adjoin_and_have_nominal_names),
        cmocka_unit_test(eigenmodes_of_a_circulant_matrix),
        cmocka_unit_test(random_numbers_have_their_moments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
