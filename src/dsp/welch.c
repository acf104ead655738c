#include "dsp/welch.h"

#include "base/parallel.h"
#include "dsp/fft.h"

#include <cblas.h>
#include <string.h>

enum {
    MAX_BATCH = 64,          /* blocks per matrix product */
    BATCH_SAMPLES = 1 << 23, /* fewer blocks where they would hold more samples than this */
    FRAME_GROUP = 64
};

struct welch_worker {
    float *windowed;
    float complex *bins, *product;
};

struct welch {
    struct welch_settings settings;
    struct spectra *spectra;
    struct fft *fft;
    float *window;
    int batch, capacity, filled; /* blocks; frames; frames */
    int stride;                  /* of `pending`: no power of two, to spare the cache */
    float *pending;              /* [channel][stride] */
    float complex *transformed;  /* [bin][channel][block] */
    int blocks_in_batch;
    struct welch_worker *workers;
};

struct welch *welch_create(struct arena *scratch, struct arena *results,
                           const struct welch_settings *settings, struct spectra *spectra) {
    int channels = settings->channels, block = settings->block, bins = settings->bin_count;
    struct welch *welch = NEW(scratch, struct welch, 1);
    struct welch_worker *workers = NEW(scratch, struct welch_worker, settings->threads);
    if (scratch->failed) {
        return NULL;
    }
    *welch = (struct welch){.settings = *settings, .spectra = spectra, .workers = workers};
    welch->batch = max_int(1, min_int(MAX_BATCH, BATCH_SAMPLES / block / channels));
    welch->capacity = block + (welch->batch - 1) * settings->hop;
    welch->stride = round_up(welch->capacity, 32) + 16;
    welch->fft = fft_create(scratch, block);
    welch->window = NEW(scratch, float, block);
    welch->pending = NEW(scratch, float, (size_t)channels * welch->stride);
    welch->transformed = NEW(scratch, float complex, (size_t)bins *channels * welch->batch);
    for (int i = 0; i < settings->threads; i++) {
        workers[i].windowed = NEW(scratch, float, block);
        workers[i].bins = NEW(scratch, float complex, 8 * round_up(block / 2 + 1, 8));
        workers[i].product = NEW(scratch, float complex, channels *channels);
    }
    *spectra = (struct spectra){
        .channels = channels,
        .bins = bins,
        .frequency = NEW(results, double, bins),
        .matrix = NEW(results, double complex, (size_t)bins *channels *channels),
        .block_seconds = block / settings->rate,
        .lag_loss = window_lag_loss(settings->window),
    };
    if (scratch->failed || results->failed) {
        return NULL;
    }
    for (int i = 0; i < block; i++) {
        welch->window[i] = (float)window_value(settings->window, i, block);
    }
    for (int bin = 0; bin < bins; bin++) {
        spectra->frequency[bin] = settings->bins[bin] * settings->rate / block;
    }
    return welch;
}

/* Eight blocks at a time, so that each bin's results fill a cache line. */
static void transform_channel(void *data, int channel, int worker) {
    const struct welch *welch = data;
    const struct welch_settings *settings = &welch->settings;
    const struct welch_worker *own = &welch->workers[worker];
    const float *samples = welch->pending + (size_t)channel * welch->stride;
    int spacing = round_up(settings->block / 2 + 1, 8);
    for (int first = 0; first < welch->blocks_in_batch; first += 8) {
        int count = min_int(8, welch->blocks_in_batch - first);
        for (int k = 0; k < count; k++) {
            const float *block = samples + (first + k) * settings->hop;
            for (int i = 0; i < settings->block; i++) {
                own->windowed[i] = block[i] * welch->window[i];
            }
            fft_forward(welch->fft, own->windowed, own->bins + k * spacing);
        }
        for (int bin = 0; bin < settings->bin_count; bin++) {
            float complex *row =
                welch->transformed + ((size_t)bin * settings->channels + channel) * welch->batch;
            for (int k = 0; k < count; k++) {
                row[first + k] = own->bins[k * spacing + settings->bins[bin]];
            }
        }
    }
}

/* Each batch is summed in single precision and the batches in double, so length costs no
 * accuracy. */
static void accumulate_bin(void *data, int bin, int worker) {
    const struct welch *welch = data;
    int channels = welch->settings.channels;
    float complex *product = welch->workers[worker].product;
    cblas_cherk(CblasRowMajor, CblasLower, CblasNoTrans, channels, welch->blocks_in_batch, 1,
                welch->transformed + (size_t)bin * channels * welch->batch, welch->batch, 0,
                product, channels);
    double complex *sum = spectra_matrix(welch->spectra, bin);
    for (int i = 0; i < channels; i++) {
        for (int j = 0; j <= i; j++) {
            sum[i * channels + j] += product[i * channels + j];
        }
    }
}

static void consume_whole_blocks(struct welch *welch) {
    const struct welch_settings *settings = &welch->settings;
    if (welch->filled < settings->block) {
        return;
    }
    welch->blocks_in_batch = (welch->filled - settings->block) / settings->hop + 1;
    parallel_for(settings->threads, settings->channels, transform_channel, welch);
    parallel_for(settings->threads, settings->bin_count, accumulate_bin, welch);
    welch->spectra->snapshots += welch->blocks_in_batch;
    int used = welch->blocks_in_batch * settings->hop;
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
    const struct welch_settings *settings = &welch->settings;
    struct spectra *spectra = welch->spectra;
    double window_energy = 0;
    for (int i = 0; i < settings->block; i++) {
        window_energy += square(welch->window[i]);
    }
    int channels = settings->channels;
    for (int bin = 0; bin < spectra->bins && spectra->snapshots > 0; bin++) {
        bool has_mirror = settings->bins[bin] != 0 && 2 * settings->bins[bin] != settings->block;
        double scale =
            (has_mirror ? 2 : 1) / (settings->block * window_energy * spectra->snapshots);
        double complex *matrix = spectra_matrix(spectra, bin);
        for (int i = 0; i < channels; i++) {
            for (int j = 0; j <= i; j++) {
                matrix[i * channels + j] *= scale * (gain ? gain[i] * gain[j] : 1);
                matrix[j * channels + i] = conj(matrix[i * channels + j]);
            }
        }
    }
}
