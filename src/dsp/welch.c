#include "dsp/welch.h"

#include "base/parallel.h"
#include "dsp/bands.h"
#include "dsp/complex_kernels.h"
#include "dsp/fft.h"

#include <string.h>

enum {
    /* One matrix product takes at most this many blocks. */
    MAX_BATCH = 96,
    /* A product takes fewer blocks where they would hold more samples than this. */
    BATCH_SAMPLES = 1 << 23,
    /* The buffer has room for this many lengths of a block beside the first. */
    WAITING_BLOCKS = 2,
    FRAME_GROUP = 64
};

struct welch_worker {
    float *windowed;
    float complex *bins; /* of a group of channels */
};

struct welch {
    struct welch_settings settings;
    struct csm *csm;
    struct fft *fft;
    float *window;
    int batch, capacity, filled; /* blocks; frames; frames */
    int stride;                  /* of `pending`: no power of two, to spare the cache */
    float *pending;              /* [channel][stride] */
    int padded;                  /* the channels, in whole groups */
    size_t bin_size;             /* of `transformed`, likewise no power of two */
    float *transformed;          /* [bin][block][real, imaginary][padded] */
    int blocks_in_batch, blocks_waiting;
    struct welch_worker *workers;
    /* These serve the CSM's thirds. */
    float
        *part_weight; /* [bin][real, imaginary]: the A-weighting, halved at the Nyquist frequency */
    int third_end[THIRDS]; /* the bin after each one's last */
    double *block_thirds;  /* [waiting block][channel][THIRDS] */
};

static void prepare_thirds(struct arena *scratch, struct arena *results, int waiting,
                           struct welch *welch) {
    const struct welch_settings *settings = &welch->settings;
    int last = settings->block / 2;
    welch->csm->thirds = NEW(results, double, settings->channels *THIRDS);
    welch->block_thirds = NEW(scratch, double, (size_t)waiting * settings->channels * THIRDS);
    welch->part_weight = NEW(scratch, float, 2 * (last + 1));
    for (int bin = 1; welch->part_weight && bin <= last; bin++) {
        double frequency = bin * settings->rate / settings->block;
        float weight = (float)(a_weighting(frequency) / (2 * bin == settings->block ? 2 : 1));
        welch->part_weight[2 * bin] = welch->part_weight[2 * bin + 1] = weight;
        welch->third_end[third_index(frequency)] = bin + 1;
    }
}

static void sum_thirds(const struct welch *welch, const float complex *bins, double *thirds) {
    const float *parts = (const float *)bins;
    for (int third = 0, first = 1; third < THIRDS; third++) {
        int end = max_int(welch->third_end[third], first);
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int i = 2 * first; i < 2 * end; i++) {
            sum += welch->part_weight[i] * parts[i] * parts[i];
        }
        thirds[third] = sum;
        first = end;
    }
}

struct welch *welch_create(struct arena *scratch, struct arena *results,
                           const struct welch_settings *settings, struct csm *csm) {
    int channels = settings->channels, block = settings->block, bins = settings->bin_count;
    struct welch *welch = NEW(scratch, struct welch, 1);
    struct welch_worker *workers = NEW(scratch, struct welch_worker, settings->threads);
    if (scratch->failed) {
        return NULL;
    }
    *welch = (struct welch){.settings = *settings, .csm = csm, .workers = workers};
    welch->batch = max_int(1, min_int(MAX_BATCH, BATCH_SAMPLES / block / channels));
    /* Few blocks wait for their transform, so that they are still in the cache. */
    int waiting = min_int(welch->batch, max_int(1, WAITING_BLOCKS * block / settings->hop));
    welch->batch = welch->batch / waiting * waiting;
    welch->capacity = block + (waiting - 1) * settings->hop;
    welch->stride = round_up(welch->capacity, 32) + 16;
    welch->fft = fft_create(scratch, block);
    welch->window = NEW(scratch, float, block);
    welch->pending = NEW(scratch, float, (size_t)channels * welch->stride);
    welch->padded = round_up(channels, CHANNEL_GROUP);
    welch->bin_size = (size_t)2 * welch->padded * welch->batch + CHANNEL_GROUP;
    welch->transformed = NEW(scratch, float, bins * welch->bin_size);
    for (int i = 0; i < settings->threads; i++) {
        workers[i].windowed = NEW(scratch, float, block);
        workers[i].bins = NEW(scratch, float complex, CHANNEL_GROUP *round_up(block / 2 + 1, 8));
    }
    *csm = (struct csm){
        .channels = channels,
        .bins = bins,
        .frequency = NEW(results, double, bins),
        .matrix = NEW(results, double complex, (size_t)bins *channels *channels),
        .block_seconds = block / settings->rate,
        .lag_loss = window_lag_loss(settings->window),
    };
    if (settings->with_thirds) {
        prepare_thirds(scratch, results, waiting, welch);
    }
    if (scratch->failed || results->failed) {
        return NULL;
    }
    /* A fresh page that is read before it is written faults twice, and stalls every thread. */
    memset(csm->matrix, 0, sizeof *csm->matrix * bins * channels * channels);
    for (int i = 0; i < block; i++) {
        welch->window[i] = (float)window_value(settings->window, i, block);
    }
    for (int bin = 0; bin < bins; bin++) {
        csm->frequency[bin] = settings->bins[bin] * settings->rate / block;
    }
    return welch;
}

/* One block of a group of channels, so that each bin's results fill cache lines. */
static void transform_group(void *data, int index, int worker) {
    const struct welch *welch = data;
    const struct welch_settings *settings = &welch->settings;
    const struct welch_worker *own = &welch->workers[worker];
    int block = index % welch->blocks_waiting,
        first = index / welch->blocks_waiting * CHANNEL_GROUP;
    int spacing = round_up(settings->block / 2 + 1, 8);
    double number = welch->csm->snapshots + welch->blocks_in_batch + block;
    const struct welch_span *span = settings->span;
    float weight =
        span ? (float)sqrt(fmax(fmin(number + 0.5, span->to) - fmax(number - 0.5, span->from), 0))
             : 1;
    for (int k = 0; k < min_int(CHANNEL_GROUP, settings->channels - first); k++) {
        const float *samples =
            welch->pending + (size_t)(first + k) * welch->stride + block * settings->hop;
#pragma omp simd
        for (int i = 0; i < settings->block; i++) {
            own->windowed[i] = samples[i] * welch->window[i] * weight;
        }
        fft_forward(welch->fft, own->windowed, own->bins + k * spacing);
        if (settings->with_thirds) {
            size_t row = (size_t)block * settings->channels + first + k;
            sum_thirds(welch, own->bins + k * spacing, welch->block_thirds + row * THIRDS);
        }
    }
    float *real =
        welch->transformed + (size_t)(welch->blocks_in_batch + block) * 2 * welch->padded + first;
    for (int bin = 0; bin < settings->bin_count; bin++, real += welch->bin_size) {
        const float *from = (const float *)(own->bins + settings->bins[bin]);
        float parts[2][CHANNEL_GROUP];
        for (int k = 0; k < CHANNEL_GROUP; k++) {
            parts[0][k] = from[2 * k * spacing];
            parts[1][k] = from[2 * k * spacing + 1];
        }
        memcpy(real, parts[0], sizeof parts[0]);
        memcpy(real + welch->padded, parts[1], sizeof parts[1]);
    }
}

/* Each batch is summed in single precision and the batches in double, so length costs no
 * accuracy. Until the finish, a row of a matrix holds its real parts and then its imaginary ones.
 */
static void accumulate_bin(void *data, int bin, int worker) {
    (void)worker;
    const struct welch *welch = data;
    complex_kernels()->add_outer_products(
        welch->settings.channels, welch->padded, welch->blocks_in_batch,
        welch->transformed + bin * welch->bin_size, (double *)csm_matrix(welch->csm, bin));
}

static void accumulate_batch(struct welch *welch) {
    parallel_for(welch->settings.threads, welch->settings.bin_count, accumulate_bin, welch);
    welch->csm->snapshots += welch->blocks_in_batch;
    welch->blocks_in_batch = 0;
}

static void consume_whole_blocks(struct welch *welch) {
    const struct welch_settings *settings = &welch->settings;
    if (welch->filled < settings->block) {
        return;
    }
    welch->blocks_waiting = (welch->filled - settings->block) / settings->hop + 1;
    parallel_for(settings->threads, welch->blocks_waiting * welch->padded / CHANNEL_GROUP,
                 transform_group, welch);
    int thirds = settings->with_thirds ? settings->channels * THIRDS : 0;
    for (int block = 0; block < welch->blocks_waiting; block++) {
        for (int i = 0; i < thirds; i++) {
            welch->csm->thirds[i] += welch->block_thirds[(size_t)block * thirds + i];
        }
    }
    welch->blocks_in_batch += welch->blocks_waiting;
    if (welch->blocks_in_batch == welch->batch) {
        accumulate_batch(welch);
    }
    int used = welch->blocks_waiting * settings->hop;
    welch->filled -= used;
    for (int channel = 0; channel < settings->channels; channel++) {
        float *row = welch->pending + (size_t)channel * welch->stride;
        memmove(row, row + used, welch->filled * sizeof *row);
    }
}

void welch_push(struct welch *welch, const float *samples, int frames, int stride,
                const int *picked) {
    while (frames > 0) {
        int count = min_int(min_int(frames, FRAME_GROUP), welch->capacity - welch->filled);
        for (int channel = 0; channel < welch->settings.channels; channel++) {
            const float *column = samples + (picked ? picked[channel] : channel);
            float *row = welch->pending + (size_t)channel * welch->stride + welch->filled;
            for (int i = 0; i < count; i++) {
                row[i] = column[i * stride];
            }
        }
        welch->filled += count;
        samples += count * stride;
        frames -= count;
        if (welch->filled == welch->capacity) {
            consume_whole_blocks(welch);
        }
    }
}

void welch_finish(struct welch *welch, const double *gain) {
    consume_whole_blocks(welch);
    if (welch->blocks_in_batch > 0) {
        accumulate_batch(welch);
    }
    const struct welch_settings *settings = &welch->settings;
    struct csm *csm = welch->csm;
    if (settings->span) {
        csm->snapshots = settings->span->blocks;
    }
    double window_energy = 0;
    for (int i = 0; i < settings->block; i++) {
        window_energy += square(welch->window[i]);
    }
    int channels = settings->channels;
    for (int i = 0; csm->thirds && i < channels * THIRDS && csm->snapshots > 0; i++) {
        csm->thirds[i] *= 2 * square(gain ? gain[i / THIRDS] : 1) /
                          (settings->block * window_energy * csm->snapshots);
    }
    for (int bin = 0; bin < csm->bins && csm->snapshots > 0; bin++) {
        bool has_mirror = settings->bins[bin] != 0 && 2 * settings->bins[bin] != settings->block;
        double scale = (has_mirror ? 2 : 1) / (settings->block * window_energy * csm->snapshots);
        double complex *matrix = csm_matrix(csm, bin);
        for (int i = 0; i < channels; i++) {
            double row[2 * MAX_CHANNELS];
            memcpy(row, matrix + i * channels, channels * sizeof *matrix);
            row[channels + i] = 0;
            for (int j = 0; j <= i; j++) {
                matrix[i * channels + j] =
                    CMPLX(row[j], row[channels + j]) * (scale * (gain ? gain[i] * gain[j] : 1));
                matrix[j * channels + i] = conj(matrix[i * channels + j]);
            }
        }
    }
}
