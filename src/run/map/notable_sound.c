#include "run/map/notable_sound.h"

#include "base/sorting.h"
#include "dsp/welch.h"
#include "run/map/stretch.h"

/* A source 18 dB below the loudest one has about this share in its own strongest third octave. */
#define NOTABLE_SHARE 0.004
#define CERTAIN_DEVIATIONS 6.0 /* Chance gives no coherence this far above its mean. */
#define STREAM_SECONDS 1.0     /* This much of a stream's first case is looked at, at most. */
enum { MOST_MICROPHONES = 16, FEWEST_BLOCKS = 8, MOST_BLOCKS = 96, LONGEST_BLOCK = 4096 };

static bool is_file(const struct map_input *input) {
    return !input->measurement.recording.peek;
}

/* Finds the frames that can be read now, and again later. */
static tyto_status find_span(const struct map_input *input, const struct loaded_case *loaded,
                             int64_t *first, int64_t *frames) {
    const struct recording *recording = &input->measurement.recording;
    struct cursor *cursor = input->cursor;
    if (cursor && is_file(input)) {
        *first = cursor->window.start;
        *frames = cursor->window.end - *first;
    } else if (cursor) {
        *first = cursor->stretch.first;
        *frames =
            (int64_t)fmin((double)(cursor->stretch.end - *first), STREAM_SECONDS * loaded->rate);
        /* The case is read after this look at it, so the window has to keep all of it. */
        if (cursor->window.memory < *frames) {
            cursor->window.memory = *frames;
        }
    } else {
        *first = loaded->start;
        *frames = loaded->frames;
    }
    if (!cursor && !is_file(input)) {
        int count = 0;
        bool ends = false;
        TRY(recording->peek(recording->source, *first, &count, &ends));
        *frames = (int64_t)fmin((double)*frames, count);
    }
    return TYTO_OK;
}

/* What is wrong with a file is said when its cases are read. */
static tyto_status read_block(const struct map_input *input, int64_t first, int count,
                              float *samples, bool *whole) {
    const struct recording *recording = &input->measurement.recording;
    if (input->cursor && !is_file(input)) {
        *whole = true;
        return window_read(&input->cursor->window, first, count, samples);
    }
    int got = 0;
    *whole =
        recording->read(recording->source, first, count, samples, &got) == TYTO_OK && got == count;
    return TYTO_OK;
}

/* The blocks do not overlap, so that their number says what coherence chance gives. */
static tyto_status measure_sample(const struct map_input *input, const struct loaded_case *loaded,
                                  struct arena *arena, struct csm *csm) {
    int64_t first = 0, frames = 0;
    TRY(find_span(input, loaded, &first, &frames));
    int block = min_int(loaded->block, LONGEST_BLOCK);
    while (block > MIN_BLOCK && frames < (int64_t)FEWEST_BLOCKS * block) {
        block /= 2;
    }
    int channels = min_int(loaded->wiring.count, MOST_MICROPHONES), column[MOST_MICROPHONES];
    for (int i = 0; i < channels; i++) {
        column[i] = loaded->wiring.channel[i * loaded->wiring.count / channels];
    }
    int *bins = NEW(arena, int, block / 2 - 1);
    float *samples = NEW(arena, float, (size_t)block * input->measurement.channels);
    if (arena->failed) {
        return NO_MEMORY(input->request->context);
    }
    for (int i = 0; i < block / 2 - 1; i++) {
        bins[i] = i + 1;
    }
    struct welch_settings settings = {.channels = channels,
                                      .block = block,
                                      .hop = block,
                                      .threads = input->request->context->threads,
                                      .rate = loaded->rate,
                                      .window = TYTO_WINDOW_HANN,
                                      .bins = bins,
                                      .bin_count = block / 2 - 1};
    struct welch *welch = welch_create(arena, arena, &settings, csm);
    if (!welch) {
        return NO_MEMORY(input->request->context);
    }
    int blocks = (int)fmin(MOST_BLOCKS, floor((double)frames / block));
    bool whole = true;
    for (int i = 0; i < blocks && whole; i++) {
        TRY(read_block(input, first + frames / blocks * i, block, samples, &whole));
        welch_push(welch, samples, whole ? block : 0, input->measurement.channels, column);
    }
    double gain[MOST_MICROPHONES];
    for (int i = 0; i < channels; i++) {
        gain[i] = loaded->gain[i * loaded->wiring.count / channels];
    }
    welch_finish(welch, gain);
    return TYTO_OK;
}

/* The mean of the pairs' squared coherence, less what chance gives. */
static double excess_coherence(const struct csm *csm, int bin) {
    double sum = 0;
    for (int a = 0; a < csm->channels; a++) {
        for (int b = 0; b < a; b++) {
            double complex value = coherency(csm, bin, a, b);
            sum += square(creal(value)) + square(cimag(value));
        }
    }
    return sum / (csm->channels * (csm->channels - 1) / 2.0) - 1 / csm->snapshots;
}

/* One faulty channel must not decide. */
static double median_power(const struct csm *csm, int bin) {
    double power[MOST_MICROPHONES];
    for (int i = 0; i < csm->channels; i++) {
        power[i] = auto_power(csm, bin, i);
    }
    return median_of(power, csm->channels);
}

/* The root of the coherence is the share of a bin that is sound. A bin in which that is certain
 * counts alone, as a tone must, and the others are pooled. */
static double common_power(const struct csm *csm, const struct band *band) {
    double pairs = csm->channels * (csm->channels - 1) / 2.0;
    double chance = CERTAIN_DEVIATIONS / csm->snapshots / sqrt(pairs);
    double certain = 0, pooled = 0, coherence = 0, count = 0;
    for (int bin = band->first; bin < band->first + band->count; bin++) {
        double frequency = csm->frequency[bin], excess = excess_coherence(csm, bin);
        double power = band_weight(band, frequency) * median_power(csm, bin);
        if (!is_ultrasound(frequency)) {
            power *= a_weighting(frequency);
        }
        if (excess > 2 * chance) {
            certain += power * sqrt(excess);
        } else {
            pooled += power;
            coherence += excess;
            count++;
        }
    }
    /* Neighbouring bins are alike, so only every second one is news. */
    return certain + (coherence > chance * sqrt(2 * count) ? pooled * sqrt(coherence / count) : 0);
}

static void share_out(const struct csm *csm, double share[THIRDS]) {
    double audible = 0, all = 0;
    for (int i = 0; i < THIRDS; i++) {
        struct band band = third_at(i);
        band_find_bins(&band, csm->frequency, csm->bins, 1 / csm->block_seconds);
        share[i] = common_power(csm, &band);
        audible += is_ultrasound(band.name_hz) ? 0 : share[i];
        all += share[i];
    }
    /* Ultrasound does not mask what can be heard, unless that is next to nothing beside it. */
    audible = fmax(audible, NOTABLE_SHARE * all);
    for (int i = 0; i < THIRDS; i++) {
        share[i] /= is_ultrasound(third_at(i).name_hz) ? all : audible;
        if (!(share[i] > NOTABLE_SHARE)) {
            share[i] = 0;
        }
    }
}

tyto_status find_notable_sound(const struct map_input *input, const struct loaded_case *loaded,
                               double share[THIRDS]) {
    struct arena arena = {0};
    struct csm csm = {0};
    tyto_status status = measure_sample(input, loaded, &arena, &csm);
    if (status == TYTO_OK && csm.snapshots > 1) {
        share_out(&csm, share);
    }
    arena_release(&arena);
    return status;
}
