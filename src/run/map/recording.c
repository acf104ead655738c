#include "run/map/recording.h"

#include "run/map/plan.h"

enum { FRAMES_PER_READ = 4096 };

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

static tyto_status find_span(const struct map_input *input, int64_t *first, int64_t *frames) {
    const tyto_map_options *options = input->request->options;
    const struct recording *recording = &input->measurement.recording;
    double start = options->start_s, stop = options->stop_s > 0 ? options->stop_s : INFINITY;
    *first = (int64_t)fmin(round(start * recording->rate), (double)ENDLESS);
    *frames = (int64_t)fmin(round(stop * recording->rate),
                            fmin((double)recording->frames, (double)ENDLESS)) -
              *first;
    int count = 0;
    bool ends = false;
    if (recording->peek) {
        TRY(recording->peek(recording->source, *first, &count, &ends));
    }
    if (ends && count < *frames) {
        *frames = count;
    }
    return TYTO_OK;
}

tyto_status load_recording(const struct map_input *input, struct arena *arena,
                           struct arena *scratch, struct channel_test *test,
                           struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    const struct measurement *measurement = &input->measurement;
    TRY(connect_channels(input, measurement->channels, measurement->recording.full_scale, loaded));
    loaded->rate = measurement->recording.rate;
    TRY(find_span(input, &loaded->start, &loaded->frames));
    if (loaded->start > 0 && loaded->frames <= 0) {
        return BAD_INPUT(context, "%s ends before {@start_s}", measurement->path);
    }
    TRY(plan_recording(input, arena, scratch, loaded->frames, loaded));
    TRY(begin_recording_test(test, scratch, measurement, loaded->start, loaded->frames,
                             loaded->gain));
    struct welch_settings settings = welch_settings_of(input, loaded);
    struct welch *welch = welch_create(scratch, arena, &settings, &loaded->csm);
    float *samples = NEW(scratch, float, FRAMES_PER_READ * measurement->channels);
    if (!welch || !samples) {
        return NO_MEMORY(context);
    }
    TRY(stream(input, welch, test, samples, loaded));
    welch_finish(welch, loaded->gain);
    return end_recording_test(test);
}
