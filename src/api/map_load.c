#include "api/map_load.h"

#include "dsp/welch.h"
#include "input/channel_test.h"
#include "input/wiring.h"

#define USUAL_BLOCK_SECONDS 0.05
#define TRANSITS_PER_BLOCK 8.0 /* of sound across the array */
#define HIGHEST_HELMHOLTZ 40.0
#define HIGHEST_AUDIBLE_HZ 20000.0
#define LARGEST_MATRICES_GB 8.0
enum { FEWEST_MICROPHONES = 3, FRAMES_PER_READ = 4096 };
enum { FIT_BINS = 112 }; /* that the fit needs to time echoes, however few the bands hold */

tyto_status check_enough_channels(const struct map_input *input, int count) {
    return count >= FEWEST_MICROPHONES
               ? TYTO_OK
               : BAD_INPUT(input->request->context,
                           "%s: a map needs at least %d usable microphones, not %d",
                           input->measurement.path, FEWEST_MICROPHONES, count);
}

tyto_status connect_channels(const struct map_input *input, int channels, double full_scale,
                             struct loaded_case *loaded) {
    double *gain = loaded->gain;
    const struct map_request *request = input->request;
    const struct calibration *calibration = &request->calibration;
    const char *path = input->measurement.path;
    struct wiring *wiring = &loaded->wiring;
    TRY(wire_channels(request->context, path, channels, &input->field.array,
                      &request->options->array, wiring));
    TRY(check_channel_order(request->context, &input->measurement, &request->options->array,
                            wiring));
    TRY(check_enough_channels(input, wiring->count));
    bool per_channel = calibration->count == channels;
    if (calibration->count > 0 && !per_channel && calibration->count != input->field.array.count) {
        return BAD_INPUT(request->context, "%s has %d factors, but %s has %d channels%s",
                         request->options->calibration, calibration->count, path, channels,
                         calibration->count < channels ? ", so the last ones have none" : "");
    }
    if (calibration->basis == PER_VOLT && !input->measurement.in_pascals) {
        return BAD_INPUT(
            request->context,
            "%s has sensitivities in volts, but %s does not say how many volts its full scale "
            "is; give as \"factor\" those volts over the sensitivity in V/Pa",
            request->options->calibration, path);
    }
    for (int i = 0; i < wiring->count; i++) {
        gain[i] =
            calibration->count == 0
                ? 1 / full_scale
                : calibration->factor[per_channel ? wiring->channel[i] : wiring->microphone[i]];
        gain[i] /= calibration->basis == PER_FULL_SCALE ? full_scale : 1;
    }
    loaded->calibrated = input->measurement.in_pascals || calibration->count > 0;
    return TYTO_OK;
}

tyto_status check_memory(const struct map_input *input, const struct loaded_case *loaded) {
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

static struct channel_test *new_channel_test(struct arena *arena, const struct map_input *input,
                                             int index, const struct loaded_case *loaded) {
    struct channel_test *test = NEW(arena, struct channel_test, 1);
    if (test) {
        test->context = input->request->context;
        test->name = input->measurement.path;
        test->geometry = &input->field.array;
        test->wiring = &loaded->wiring;
        test->speed = input->field.speed * (1 - point_length(input->field.mach));
        test->tests_geometry = index == 0 && point_length(input->field.mach) == 0;
    }
    return test;
}

static tyto_status mend_channels(const struct map_input *input, const struct channel_test *test,
                                 struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    struct spectra *spectra = &loaded->spectra;
    bool trusts = input->request->options->array.trust_channels, mended = false, silent = true;
    int kept[MAX_CHANNELS] = {0}, count = 0;
    double factor[MAX_CHANNELS] = {0};
    if (test->gain_tie && !trusts) {
        return BAD_INPUT(
            context,
            "%s: half of the channels have another gain than the rest, and the sound does not "
            "tell which is right; give --calibration, or --exclude the wrong ones",
            test->name);
    }
    for (int i = 0; i < loaded->wiring.count; i++) {
        double power = 0;
        for (int bin = 0; bin < spectra->bins; bin++) {
            power += auto_power(spectra, bin, i);
        }
        silent &= !(power > 0);
        factor[i] = trusts && power > 0 ? 1 : mending_factor(&test->health[i]);
        warn_of_health(context, test->name, &test->health[i], factor[i]);
        mended |= factor[i] != 0 && factor[i] != 1;
        loaded->gain[i] *= factor[i];
        kept[count] = i;
        count += factor[i] != 0;
    }
    if (silent) {
        context_warn(context, "%s is silent", test->name);
    }
    if (test->misfits_geometry) {
        context_warn(context, "%s: " GEOMETRY_MISFIT, test->name);
    }
    TRY(check_enough_channels(input, count));
    for (int bin = 0; bin < spectra->bins && mended; bin++) {
        double complex *matrix = spectra_matrix(spectra, bin);
        for (int i = 0; i < spectra->channels * spectra->channels; i++) {
            matrix[i] *= factor[i / spectra->channels] * factor[i % spectra->channels];
        }
    }
    keep_channels(loaded, kept, count);
    return TYTO_OK;
}

static struct band_request recording_request(const struct map_input *input, double rate) {
    const tyto_region *region = &input->region;
    double half = fmax(region->x_max - region->x_min, region->y_max - region->y_min) / 2;
    double sine_span = 2 * half / hypot(half, input->z),
           lowest = input->field.speed / input->aperture;
    double limit = fmin(HIGHEST_HELMHOLTZ * lowest, fmax(HIGHEST_AUDIBLE_HZ, 4 * lowest));
    double highest = aliasing_frequency(&input->field, sine_span, limit);
    struct band_request request =
        request_of_recording(input->request->options, lowest, highest, rate / 2);
    if (input->request->method == TYTO_METHOD_FIT) {
        request.support_low = lowest;
        request.support_high = highest;
        request.support_bins = FIT_BINS;
    }
    return request;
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

static tyto_status read_checked(const struct map_input *input, const struct loaded_case *loaded,
                                int64_t first, int count, float *samples, int *got) {
    const struct measurement *measurement = &input->measurement;
    TRY(measurement->recording.read(measurement->recording.source, first, count, samples, got));
    return check_wired_samples(input->request->context, measurement->path, loaded->rate, first,
                               *got, measurement->channels, &loaded->wiring, samples);
}

static tyto_status stream(const struct map_input *input, struct welch *welch,
                          struct channel_test *test, float *samples, struct loaded_case *loaded) {
    int64_t first = loaded->start, frames = loaded->frames;
    tyto_context *context = input->request->context;
    struct live_watch *watch = input->request->watch;
    const struct measurement *measurement = &input->measurement;
    int64_t done = 0;
    for (int wanted = 0, got = 0; done < frames && got == wanted; done += got) {
        wanted = frames - done < FRAMES_PER_READ ? (int)(frames - done) : FRAMES_PER_READ;
        TRY(context_progress(context, "reading", (double)done / (double)frames));
        TRY(live_absorb(watch, read_checked(input, loaded, first + done, wanted, samples, &got)));
        if (live_has_ended(watch)) {
            break;
        }
        welch_push(welch, samples, got, measurement->channels, loaded->wiring.channel);
        TRY(test_samples(test, samples, got));
    }
    loaded->seconds = (double)done / loaded->rate;
    if (done < loaded->block) {
        return BAD_INPUT(context, "%s is cut off before its first block ends", measurement->path);
    }
    if (done < frames && !measurement->recording.peek) {
        context_warn(context, "%s is cut off at %.3f s, and is read that far", measurement->path,
                     (double)(first + done) / loaded->rate);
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
    struct available_bins available = {input->measurement.path, frequency, bins, width,
                                       loaded->rate / 2};
    TRY(plan_bands(input->request->context, arena, &bands, &available, &loaded->plan));
    for (int i = 0; i < loaded->plan.bins; i++) {
        loaded->plan.bin[i]++; /* the available starts at FFT bin 1 */
    }
    return check_memory(input, loaded);
}

static tyto_status find_stretch(const struct map_input *input, int index, int64_t *first,
                                int64_t *frames) {
    const tyto_map_options *options = input->request->options;
    const struct recording *recording = &input->measurement.recording;
    double start = options->start_s + index * options->interval_s;
    double stop = fmin(options->stop_s > 0 ? options->stop_s : INFINITY,
                       options->interval_s > 0 ? start + options->interval_s : INFINITY);
    *first = (int64_t)fmin(round(start * recording->rate), (double)ENDLESS);
    *frames = (int64_t)fmin(round(stop * recording->rate),
                            fmin((double)recording->frames, (double)ENDLESS)) -
              *first;
    int count = 0;
    bool ends = false;
    TRY(recording->peek ? recording->peek(recording->source, *first, &count, &ends) : TYTO_OK);
    *frames = ends && count < *frames ? count : *frames;
    return TYTO_OK;
}

tyto_status find_case(const struct map_input *input, int index, double *done) {
    const struct measurement *measurement = &input->measurement;
    double interval = input->request->options->interval_s * measurement->recording.rate;
    *done = index < measurement->cases ? (index + 1.0) / measurement->cases : -1;
    if (interval > 0 && !measurement->open_case) {
        int64_t first = 0, frames = 0;
        TRY(find_stretch(input, index, &first, &frames));
        /* A remnant would give a poorer case than the others. */
        *done = index == 0 || (double)frames >= interval / 2
                    ? (double)(first + frames) / fmax((double)measurement->recording.frames, 1)
                    : -1;
    }
    return TYTO_OK;
}

static tyto_status load_recording(const struct map_input *input, struct arena *arena,
                                  struct arena *scratch, int index, struct channel_test *test,
                                  struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    const tyto_map_options *options = input->request->options;
    const struct measurement *measurement = &input->measurement;
    TRY(connect_channels(input, measurement->channels, measurement->recording.full_scale, loaded));
    loaded->rate = measurement->recording.rate;
    TRY(find_stretch(input, index, &loaded->start, &loaded->frames));
    if (loaded->start > 0 && loaded->frames <= 0) {
        return BAD_INPUT(context, "%s ends before --start", measurement->path);
    }
    TRY(plan_recording(input, arena, scratch, loaded->frames, loaded));
    TRY(begin_recording_test(test, scratch, measurement, loaded->start, loaded->frames,
                             loaded->gain));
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
    TRY(stream(input, welch, test, samples, loaded));
    welch_finish(welch, loaded->gain);
    return end_recording_test(test);
}

static tyto_status load_and_mend(const struct map_input *input, struct arena *arena,
                                 struct arena *scratch, int index, struct loaded_case *loaded) {
    struct channel_test *test = new_channel_test(scratch, input, index, loaded);
    TRY(test ? TYTO_OK : NO_MEMORY(input->request->context));
    if (input->measurement.open_case) {
        TRY(load_stored(input, arena, scratch, index, loaded));
        TRY(test_matrices(test, &loaded->spectra));
        TRY(index == 0 ? check_phase_sign(input, loaded) : TYTO_OK);
    } else {
        TRY(load_recording(input, arena, scratch, index, test, loaded));
    }
    return mend_channels(input, test, loaded);
}

tyto_status load_case(const struct map_input *input, struct arena *arena, int index,
                      struct loaded_case *loaded) {
    *loaded = (struct loaded_case){0};
    struct arena scratch = {0};
    tyto_status status = load_and_mend(input, arena, &scratch, index, loaded);
    arena_release(&scratch);
    return status;
}
