#include "scene/residual_scan.h"

#include "dsp/fft.h"
#include "dsp/linalg.h"
#include "dsp/window.h"
#include "scene/locate/sphere.h"
#include "scene/locate/tuning.h"

/* A block lasts about this many seconds, as the locator's do. */
#define BLOCK_S 0.016
/* Sound above this frequency, in Hz, is scarcely heard, and is not scanned. */
#define HIGHEST_HZ 16000.0
/* Bands count as their loudness does, which grows with this power of their energy (Stevens). */
#define LOUDNESS_EXPONENT 0.3
/* A band has two bins. The first begins at bin 3, near 200 Hz, below which a small array is deaf to
 * direction. */
enum { BAND_BINS = 2, FIRST_BIN = 3, MOST_ENTRIES = MAX_SCANNED_CHANNELS * MAX_SCANNED_CHANNELS };

/* All but `power` is whitened against a diffuse field. */
struct band {
    float whitening[MOST_ENTRIES];
    float *steering;      /* [channels][real, imaginary][directions], of unit length */
    float *diffuse_share; /* [directions]: what each beam takes of a diffuse field */
    float complex covariance[MOST_ENTRIES]; /* the upper triangle, less the objects' cells */
    double trace, power;                    /* of all cells; the latter on the first channel */
};

struct residual_scan {
    struct receiver receiver;
    int size, filled, bands, directions;
    tyto_point direction[DIRECTIONS];
    struct band *band;
    struct fft *fft;
    float *window, *windowed;
    float *pending;         /* [channels + 1][size] */
    float complex *spectra; /* [channels + 1][size], of which half is used */
};

/* Writes s^H C s for the steering vector s of each direction, and gives the trace of C. */
static double steer(const struct residual_scan *scan, const struct band *band,
                    const float complex *covariance, float *beam) {
    int m = scan->receiver.count, count = scan->directions;
    double trace = 0;
    memset(beam, 0, count * sizeof *beam);
    for (int i = 0; i < m; i++) {
        trace += crealf(covariance[i * m + i]);
        for (int j = i; j < m; j++) {
            const float *a = band->steering + 2 * i * count, *b = band->steering + 2 * j * count;
            float complex entry = (i == j ? 1.0F : 2.0F) * covariance[i * m + j];
            float real = crealf(entry), imaginary = cimagf(entry);
#pragma omp simd
            for (int d = 0; d < count; d++) {
                beam[d] += real * (a[d] * b[d] + a[count + d] * b[count + d]) -
                           imaginary * (a[d] * b[count + d] - a[count + d] * b[d]);
            }
        }
    }
    return trace;
}

static void prepare_band(const struct residual_scan *scan, double frequency,
                         double complex *responses, struct band *band) {
    int m = scan->receiver.count, count = scan->directions;
    double diffuse[MOST_ENTRIES], values[MAX_SCANNED_CHANNELS];
    diffuse_covariance(&scan->receiver, frequency, diffuse);
    symmetric_power(m, diffuse, SENSOR_NOISE, -0.5, values, band->whitening);
    plane_wave_responses(&scan->receiver, frequency, scan->direction, count, responses);
    for (int d = 0; d < count; d++) {
        double complex white[MAX_SCANNED_CHANNELS] = {0};
        for (int i = 0; i < m * m; i++) {
            white[i / m] += band->whitening[i] * responses[d * m + i % m];
        }
        double scale = 1 / sqrt(real_dot(white, white, m));
        for (int i = 0; i < m; i++) {
            band->steering[2 * i * count + d] = (float)(scale * creal(white[i]));
            band->steering[(2 * i + 1) * count + d] = (float)(scale * cimag(white[i]));
        }
    }
    /* With W = (D + e I)^(-1/2), the whitened diffuse field is W D W = I - e W W. */
    float complex white_diffuse[MOST_ENTRIES] = {0};
    for (int i = 0; i < m * m; i++) {
        white_diffuse[i] = i / m == i % m;
        for (int k = 0; k < m; k++) {
            white_diffuse[i] -= (float)SENSOR_NOISE * band->whitening[i / m * m + k] *
                                band->whitening[k * m + i % m];
        }
    }
    float trace = (float)steer(scan, band, white_diffuse, band->diffuse_share);
    for (int d = 0; d < count; d++) {
        band->diffuse_share[d] /= trace;
    }
}

struct residual_scan *residual_scan_create(struct arena *arena, const struct receiver *receiver,
                                           double rate) {
    struct residual_scan *scan = NEW(arena, struct residual_scan, 1);
    if (!scan) {
        return NULL;
    }
    int m = receiver->count, size = (int)exp2(round(log2(BLOCK_S * rate)));
    scan->receiver = *receiver;
    scan->size = size;
    scan->bands = (int)(fmin(HIGHEST_HZ / rate, 0.5) * size - FIRST_BIN) / BAND_BINS;
    for (int d = 0; d < DIRECTIONS; d++) {
        tyto_point u = lattice_direction(d, DIRECTIONS), folded = fold_direction(receiver, u);
        if (angle_deg(u, folded) < LISTED_WITHIN) {
            scan->direction[scan->directions++] = folded;
        }
    }
    scan->band = NEW(arena, struct band, scan->bands);
    scan->fft = fft_create(arena, size);
    scan->window = NEW(arena, float, size);
    scan->windowed = NEW(arena, float, size);
    scan->pending = NEW(arena, float, (m + 1) * size);
    scan->spectra = NEW(arena, float complex, (m + 1) * size);
    double complex *responses = NEW(arena, double complex, m * scan->directions);
    for (int b = 0; b < scan->bands && !arena->failed; b++) {
        struct band *band = &scan->band[b];
        band->steering = NEW(arena, float, 2 * m * scan->directions);
        band->diffuse_share = NEW(arena, float, scan->directions);
        if (!arena->failed) {
            prepare_band(scan, (FIRST_BIN + BAND_BINS * (b + 0.5) - 0.5) * rate / size, responses,
                         band);
        }
    }
    for (int i = 0; i < size && !arena->failed; i++) {
        scan->window[i] = (float)window_value(TYTO_WINDOW_HANN, i, size);
    }
    return arena->failed ? NULL : scan;
}

/* What a mask leaves of an object also comes from one direction, so the objects' cells count less.
 */
static void add_cell(const struct residual_scan *scan, int bin, struct band *band) {
    int m = scan->receiver.count;
    const float complex *cell = scan->spectra + bin;
    double own = norm2(cell[0]), others = norm2(cell[m * scan->size]);
    if (!(own > 0)) {
        return;
    }
    float weight = (float)square(own / (own + others));
    float complex white[MAX_SCANNED_CHANNELS] = {0};
    for (int i = 0; i < m; i++) {
        for (int j = 0; j < m; j++) {
            white[i] += band->whitening[i * m + j] * cell[j * scan->size];
        }
        band->trace += norm2(white[i]);
    }
    for (int i = 0; i < m; i++) {
        for (int j = i; j < m; j++) {
            band->covariance[i * m + j] += weight * white[i] * conjf(white[j]);
        }
    }
    band->power += own;
}

static void add_block(struct residual_scan *scan) {
    int size = scan->size;
    for (int row = 0; row <= scan->receiver.count; row++) {
        float *pending = scan->pending + row * size;
        for (int i = 0; i < size; i++) {
            scan->windowed[i] = pending[i] * scan->window[i];
        }
        fft_forward(scan->fft, scan->windowed, scan->spectra + row * size);
        memcpy(pending, pending + size / 2, size / 2 * sizeof *pending);
    }
    scan->filled = size / 2;
    for (int i = 0; i < scan->bands * BAND_BINS; i++) {
        add_cell(scan, FIRST_BIN + i, &scan->band[i / BAND_BINS]);
    }
}

void scan_sample(struct residual_scan *scan, const float *residual, float objects) {
    int m = scan->receiver.count;
    for (int i = 0; i < m; i++) {
        scan->pending[i * scan->size + scan->filled] = residual[i];
    }
    scan->pending[m * scan->size + scan->filled++] = objects;
    if (scan->filled == scan->size) {
        add_block(scan);
    }
}

/* The peak is the centre of the directions near the best one that reach 80 % of its share. */
static struct scan_peak find_peak(const struct residual_scan *scan, const double *share) {
    int best = 0;
    for (int d = 0; d < scan->directions; d++) {
        if (share[d] > share[best]) {
            best = d;
        }
    }
    tyto_point sum = {0};
    for (int d = 0; d < scan->directions; d++) {
        if (angle_deg(scan->direction[d], scan->direction[best]) < MEASURED_DEG) {
            sum = point_plus(
                sum, point_scaled(scan->direction[d], fmax(share[d] - 0.8 * share[best], 0)));
        }
    }
    return (struct scan_peak){.direction = point_unit(sum), .share = share[best]};
}

/* A beam's excess over a diffuse field is set against the excess that one plane wave would give. */
struct scan_peak take_scan_peak(struct residual_scan *scan) {
    double excess[DIRECTIONS] = {0}, most[DIRECTIONS] = {0};
    for (struct band *band = scan->band; band < scan->band + scan->bands; band++) {
        float beam[DIRECTIONS];
        double kept = steer(scan, band, band->covariance, beam),
               loudness = pow(band->power, LOUDNESS_EXPONENT);
        for (int d = 0; d < scan->directions && band->trace > 0; d++) {
            excess[d] += loudness / band->trace * (beam[d] - band->diffuse_share[d] * kept);
            most[d] += loudness * (1 - band->diffuse_share[d]);
        }
        memset(band->covariance, 0, sizeof band->covariance);
        band->trace = band->power = 0;
    }
    for (int d = 0; d < scan->directions; d++) {
        excess[d] = most[d] > 0 ? excess[d] / most[d] : 0;
    }
    return find_peak(scan, excess);
}
