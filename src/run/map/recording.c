#include "run/map/recording.h"
#include "dsp/welch.h"

#define USUAL_BLOCK_SECONDS 0.05
#define TRANSITS_PER_BLOCK 8.0 /* of sound across the array */
#define HIGHEST_HELMHOLTZ 40.0
#define HIGHEST_AUDIBLE_HZ 20000.0
enum { FRAMES_PER_READ = 4096 };
enum { FIT_BINS = 112 }; /* that the fit needs to time echoes, however few the bands hold */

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
    struct available_bins available = {.input = input->measurement.path,
                                       .frequency = frequency,
                                       .bins = bins,
                                       .bin_width = width,
                                       .nyquist = loaded->rate / 2};
    TRY(plan_bands(input->request->context, arena, &bands, &available, &loaded->plan));
    for (int i = 0; i < loaded->plan.bins; i++) {
        loaded->plan.bin[i]++; /* the available ones start at FFT bin 1 */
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

tyto_status load_recording(const struct map_input *input, struct arena *arena,
                           struct arena *scratch, int index, struct channel_test *test,
                           struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    const tyto_map_options *options = input->request->options;
    const struct measurement *measurement = &input->measurement;
    TRY(connect_channels(input, measurement->channels, measurement->recording.full_scale, loaded));
    loaded->rate = measurement->recording.rate;
    TRY(find_stretch(input, index, &loaded->start, &loaded->frames));
    if (loaded->start > 0 && loaded->frames <= 0) {
        return BAD_INPUT(context, "%s ends before {@start_s}", measurement->path);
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
