#include "api/map_load.h"

#include "dsp/linalg.h"
#include "dsp/welch.h"

#include <stdlib.h>

#define USUAL_BLOCK_SECONDS 0.05
#define TRANSITS_PER_BLOCK 8.0 /* of sound across the array */
#define HIGHEST_HELMHOLTZ 40.0
#define HIGHEST_AUDIBLE_HZ 20000.0
#define LARGEST_MATRICES_GB 8.0
#define LARGEST_SAMPLE 1e15F /* whose products still fit a float */
enum { FEWEST_MICROPHONES = 3, FRAMES_PER_READ = 4096 };

tyto_status check_enough_channels(const struct map_input *input, int count) {
    return count >= FEWEST_MICROPHONES
               ? TYTO_OK
               : BAD_INPUT(input->request->context,
                           "%s: a map needs at least %d usable microphones, not %d",
                           input->measurement.path, FEWEST_MICROPHONES, count);
}

/* Wires the channels and gives each its gain. */
static tyto_status connect_channels(const struct map_input *input, int channels, double full_scale,
                                    struct loaded_case *loaded) {
    double *gain = loaded->gain;
    const struct map_request *request = input->request;
    const struct calibration *calibration = &request->calibration;
    const char *path = input->measurement.path;
    struct wiring *wiring = &loaded->wiring;
    TRY(wire_channels(request->context, path, channels, &input->field.array,
                      &request->options->array, wiring));
    TRY(check_enough_channels(input, wiring->count));
    bool per_channel = calibration->count == channels;
    if (calibration->count > 0 && !per_channel && calibration->count != input->field.array.count) {
        return BAD_INPUT(request->context, "%s has %d factors, but %s has %d channels%s",
                         request->options->calibration, calibration->count, path, channels,
                         calibration->count < channels ? ", so the last ones have none" : "");
    }
    for (int i = 0; i < wiring->count; i++) {
        gain[i] =
            calibration->count == 0
                ? 1 / full_scale
                : calibration->factor[per_channel ? wiring->channel[i] : wiring->microphone[i]];
    }
    loaded->calibrated = input->measurement.in_pascals || calibration->count > 0;
    return TYTO_OK;
}

static tyto_status check_memory(const struct map_input *input, const struct loaded_case *loaded) {
    double gigabytes = 16e-9 * loaded->plan.bins * square(loaded->wiring.count);
    if (gigabytes > LARGEST_MATRICES_GB) {
        return BAD_INPUT(input->request->context,
                         "%s: %d bins of %d channels need %.0f GB, and the limit is %g: ask for "
                         "fewer bands or a shorter --block",
                         input->measurement.path, loaded->plan.bins, loaded->wiring.count,
                         gigabytes, LARGEST_MATRICES_GB);
    }
    return TYTO_OK;
}

static struct band_request recording_request(const struct map_input *input, double rate) {
    const tyto_region *region = &input->region;
    double half = fmax(region->x_max - region->x_min, region->y_max - region->y_min) / 2;
    double sine_span = 2 * half / hypot(half, input->z),
           lowest = input->field.speed / input->aperture;
    double limit = fmin(HIGHEST_HELMHOLTZ * lowest, fmax(HIGHEST_AUDIBLE_HZ, 4 * lowest));
    return request_of_recording(input->request->options, lowest,
                                aliasing_frequency(&input->field, sine_span, limit), rate / 2);
}

static tyto_status choose_block(const struct map_input *input, const struct band_request *bands,
                                int64_t frames, struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    int asked = input->request->options->block, least = asked > 0 ? asked : MIN_BLOCK;
    if (frames < least) {
        return BAD_INPUT(context, "%s has %lld samples to analyse, fewer than one block of %d",
                         input->measurement.path, (long long)frames, least);
    }
    double transit = input->aperture / input->field.speed;
    double needed = loaded->rate * fmax(TRANSITS_PER_BLOCK * transit, 1 / request_bin_width(bands));
    double exponent = fmax(round(log2(USUAL_BLOCK_SECONDS * loaded->rate)), ceil(log2(needed)));
    int usual = (int)clamp(exp2(exponent), MIN_BLOCK, MAX_BLOCK);
    loaded->block = asked > 0 ? asked : usual;
    while (loaded->block > frames) {
        loaded->block /= 2;
    }
    if (asked == 0 && loaded->block < usual) {
        context_warn(context, "%s is short, so its blocks have %d samples instead of %d",
                     input->measurement.path, loaded->block, usual);
    }
    return TYTO_OK;
}

static tyto_status check_samples(const struct map_input *input, const struct loaded_case *loaded,
                                 const float *samples, int frames, int64_t first) {
    int channels = input->measurement.channels, suspects = 0;
    for (int i = 0; i < frames * channels; i++) {
        suspects += !(fabsf(samples[i]) < LARGEST_SAMPLE);
    }
    for (int frame = 0; frame < frames && suspects > 0; frame++) {
        for (int i = 0; i < loaded->wiring.count; i++) {
            float sample = samples[frame * channels + loaded->wiring.channel[i]];
            if (!(fabsf(sample) < LARGEST_SAMPLE)) {
                return BAD_INPUT(input->request->context,
                                 "%s: channel %d has a sample that is %s at %.3f s; leave the "
                                 "channel out with --exclude",
                                 input->measurement.path, loaded->wiring.channel[i],
                                 isnan(sample) ? "NaN" : "infinite or huge",
                                 (double)(first + frame) / loaded->rate);
            }
        }
    }
    return TYTO_OK;
}

static tyto_status stream(const struct map_input *input, struct welch *welch, float *samples,
                          int64_t first, int64_t frames, struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    const struct measurement *measurement = &input->measurement;
    int64_t done = 0;
    for (int wanted = 0, got = 0; done < frames && got == wanted; done += got) {
        wanted = frames - done < FRAMES_PER_READ ? (int)(frames - done) : FRAMES_PER_READ;
        TRY(context_progress(context, "reading", (double)done / (double)frames));
        TRY(measurement->recording.read(measurement->recording.source, first + done, wanted,
                                        samples, &got));
        TRY(check_samples(input, loaded, samples, got, first + done));
        welch_push(welch, samples, got, measurement->channels, loaded->wiring.channel);
    }
    loaded->seconds = (double)done / loaded->rate;
    if (done < loaded->block) {
        return BAD_INPUT(context, "%s is cut off before its first block ends", measurement->path);
    }
    if (done < frames) {
        context_warn(context, "%s is cut off at %.3f s, and is read that far", measurement->path,
                     (double)(first + done) / loaded->rate);
    }
    return TYTO_OK;
}

static tyto_status find_rate(const struct map_input *input, struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    double stated = input->measurement.recording.rate, given = input->request->options->rate_hz;
    loaded->rate = given > 0 ? given : stated;
    if (!(loaded->rate >= 1 && loaded->rate <= 1e8)) {
        return BAD_INPUT(context, "%s states no usable sample rate (sample_freq): give --rate",
                         input->measurement.path);
    }
    if (stated > 0 && loaded->rate != stated) {
        context_warn(context, "%s states %g Hz, but --rate %g is used", input->measurement.path,
                     stated, given);
    }
    return TYTO_OK;
}

static tyto_status plan_recording(const struct map_input *input, struct arena *arena,
                                  struct arena *scratch, int64_t frames,
                                  struct loaded_case *loaded) {
    struct band_request bands = recording_request(input, loaded->rate);
    TRY(choose_block(input, &bands, frames, loaded));
    int bins = loaded->block / 2;
    double width = loaded->rate / loaded->block, *frequency = NEW(scratch, double, bins);
    if (!frequency) {
        return NO_MEMORY(input->request->context);
    }
    for (int i = 0; i < bins; i++) {
        frequency[i] = (i + 1) * width;
    }
    struct bin_supply supply = {input->measurement.path, frequency, bins, width, loaded->rate / 2};
    TRY(plan_bands(input->request->context, arena, &bands, &supply, &loaded->plan));
    for (int i = 0; i < loaded->plan.bins; i++) {
        loaded->plan.bin[i]++; /* the supply starts at FFT bin 1 */
    }
    return check_memory(input, loaded);
}

static tyto_status load_recording(const struct map_input *input, struct arena *arena,
                                  struct arena *scratch, struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    const tyto_map_options *options = input->request->options;
    const struct measurement *measurement = &input->measurement;
    double length = (double)measurement->recording.frames;
    TRY(connect_channels(input, measurement->channels, measurement->recording.full_scale, loaded));
    TRY(find_rate(input, loaded));
    double first = round(options->start_s * loaded->rate);
    double end = options->stop_s > 0 ? fmin(round(options->stop_s * loaded->rate), length) : length;
    if (first > 0 && first >= length) {
        return BAD_INPUT(context, "%s ends at %.3f s, before --start", measurement->path,
                         length / loaded->rate);
    }
    TRY(plan_recording(input, arena, scratch, (int64_t)(end - first), loaded));
    struct welch_settings settings = {
        .channels = loaded->wiring.count,
        .block = loaded->block,
        .hop = max_int(1, (int)lround(loaded->block * (1 - options->overlap_percent / 100))),
        .threads = context->threads,
        .rate = loaded->rate,
        .window = options->window,
        .bins = loaded->plan.bin,
        .bin_count = loaded->plan.bins,
    };
    struct welch *welch = welch_create(scratch, arena, &settings, &loaded->spectra);
    float *samples = NEW(scratch, float, FRAMES_PER_READ * measurement->channels);
    if (!welch || !samples) {
        return NO_MEMORY(context);
    }
    TRY(stream(input, welch, samples, (int64_t)first, (int64_t)(end - first), loaded));
    welch_finish(welch, loaded->gain);
    return TYTO_OK;
}

struct stored_line {
    double frequency;
    int index; /* in the file */
};

static int by_frequency(const void *first, const void *second) {
    const struct stored_line *a = first, *b = second;
    return (a->frequency > b->frequency) - (a->frequency < b->frequency);
}

/* Leaves the plan's bins as indices into the file. */
static tyto_status plan_stored(const struct map_input *input, struct arena *arena,
                               struct arena *scratch, const struct stored_case *stored,
                               struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    struct stored_line *lines = NEW(scratch, struct stored_line, stored->bins);
    double *rising = NEW(scratch, double, stored->bins);
    if (scratch->failed) {
        return NO_MEMORY(context);
    }
    struct bin_supply supply = {input->measurement.path, rising, 0, stored->bin_width, 0};
    for (int i = 0; i < stored->bins; i++) {
        if (stored->frequency[i] > 0) {
            lines[supply.bins++] = (struct stored_line){stored->frequency[i], i};
        }
    }
    qsort(lines, supply.bins, sizeof *lines, by_frequency);
    for (int i = 0; i < supply.bins; i++) {
        rising[i] = lines[i].frequency;
        if (i > 0 && rising[i] == rising[i - 1]) {
            return BAD_INPUT(context, "%s has two matrices at %g Hz", supply.input, rising[i]);
        }
    }
    struct band_request bands = request_of_stored(input->request->options);
    TRY(plan_bands(context, arena, &bands, &supply, &loaded->plan));
    for (int i = 0; i < loaded->plan.bins; i++) {
        loaded->plan.bin[i] = lines[loaded->plan.bin[i]].index;
    }
    return check_memory(input, loaded);
}

static tyto_status check_matrix(const struct map_input *input, const struct loaded_case *loaded,
                                int bin) {
    const double complex *matrix = spectra_matrix(&loaded->spectra, bin);
    int size = loaded->spectra.channels;
    double total = 0, asymmetry = 0;
    for (int i = 0; i < size; i++) {
        for (int j = 0; j <= i; j++) {
            total += norm2(matrix[i * size + j]) + norm2(matrix[j * size + i]);
            asymmetry += norm2(matrix[i * size + j] - conj(matrix[j * size + i]));
        }
    }
    const char *fault = !(total < 1e60)            ? "has values that are NaN, infinite or huge"
                        : asymmetry > 1e-4 * total ? "is not Hermitian"
                        : total > 0 && spectra_mean_power(&loaded->spectra, bin) <= 0
                            ? "has no power on its diagonal"
                            : NULL;
    return fault ? BAD_INPUT(input->request->context, "%s: the matrix%s%s at %g Hz %s",
                             input->measurement.path, loaded->group ? " of group " : "",
                             loaded->group ? loaded->group : "", loaded->spectra.frequency[bin],
                             fault)
                 : TYTO_OK;
}

static tyto_status load_stored(const struct map_input *input, struct arena *arena,
                               struct arena *scratch, int index, struct loaded_case *loaded) {
    struct stored_case stored;
    double *gain = loaded->gain;
    TRY(input->measurement.open_case(input->measurement.source, scratch, index, &stored));
    loaded->group = stored.name;
    TRY(connect_channels(input, stored.channels, 1, loaded));
    TRY(plan_stored(input, arena, scratch, &stored, loaded));
    size_t size = loaded->wiring.count, bins = loaded->plan.bins;
    struct spectra *spectra = &loaded->spectra;
    *spectra = (struct spectra){
        .channels = loaded->wiring.count,
        .bins = loaded->plan.bins,
        .frequency = NEW(arena, double, bins),
        .matrix = NEW(arena, double complex, bins *size *size),
        .snapshots = stored.snapshots >= 1 ? stored.snapshots : 0,
        .block_seconds = stored.block_seconds > 0 ? stored.block_seconds : 0,
        .lag_loss = window_lag_loss(TYTO_WINDOW_HANN),
    };
    double complex *whole = NEW(scratch, double complex, stored.channels *stored.channels);
    if (arena->failed || !whole) {
        return NO_MEMORY(input->request->context);
    }
    for (size_t i = 0; i < size; i++) {
        gain[i] *= sqrt(stored.to_power);
    }
    for (int bin = 0; bin < spectra->bins; bin++) {
        spectra->frequency[bin] = stored.frequency[loaded->plan.bin[bin]];
        TRY(stored.read(stored.source, loaded->plan.bin[bin], whole));
        matrix_pick(whole, stored.channels, loaded->wiring.channel, gain, spectra->channels,
                    spectra_matrix(spectra, bin));
        TRY(check_matrix(input, loaded, bin));
    }
    return TYTO_OK;
}

void keep_channels(struct loaded_case *loaded, const int *kept, int count) {
    struct wiring *wiring = &loaded->wiring;
    for (int i = 0; i < count; i++) {
        wiring->channel[i] = wiring->channel[kept[i]];
        wiring->microphone[i] = wiring->microphone[kept[i]];
        loaded->gain[i] = loaded->gain[kept[i]];
    }
    if (count < wiring->count) {
        spectra_keep_channels(&loaded->spectra, kept, count);
    }
    wiring->count = count;
}

static tyto_status drop_silent_channels(const struct map_input *input, struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    const char *path = input->measurement.path;
    struct wiring *wiring = &loaded->wiring;
    int kept[MAX_CHANNELS], count = 0;
    for (int i = 0; i < wiring->count; i++) {
        if (!spectra_channel_is_silent(&loaded->spectra, i)) {
            kept[count++] = i;
        }
    }
    if (count == 0) {
        context_warn(context, "%s is silent", path);
    }
    if (count == 0 || count == wiring->count) {
        return TYTO_OK;
    }
    if (count < FEWEST_MICROPHONES) {
        return BAD_INPUT(context, "%s: all but %d of its channels are zero", path, count);
    }
    for (int i = 0, next = 0; i < wiring->count; i++) {
        if (next < count && kept[next] == i) {
            wiring->channel[next] = wiring->channel[i];
            wiring->microphone[next++] = wiring->microphone[i];
        } else {
            context_warn(context, "%s: channel %d is all zeros, and is left out", path,
                         wiring->channel[i]);
        }
    }
    wiring->count = count;
    spectra_keep_channels(&loaded->spectra, kept, count);
    return TYTO_OK;
}

tyto_status load_case(const struct map_input *input, struct arena *arena, int index,
                      struct loaded_case *loaded) {
    *loaded = (struct loaded_case){0};
    struct arena scratch = {0};
    tyto_status status = input->measurement.open_case
                             ? load_stored(input, arena, &scratch, index, loaded)
                             : load_recording(input, arena, &scratch, loaded);
    arena_release(&scratch);
    return status == TYTO_OK ? drop_silent_channels(input, loaded) : status;
}
