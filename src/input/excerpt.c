#include "input/excerpt.h"

#include "dsp/resample.h"
#include "input/open.h"

tyto_status open_recording(tyto_context *context, struct arena *arena, const tyto_input *input,
                           struct measurement *measurement) {
    TRY(measurement_open(context, arena, input, measurement));
    return measurement->open_case
               ? BAD_INPUT(context, "%s holds cross-spectral matrices, not a recording",
                           measurement->path)
               : TYTO_OK;
}

tyto_status read_samples(tyto_context *context, const struct measurement *measurement,
                         const struct wiring *wiring, int64_t first, int count, float *samples,
                         int *got) {
    const struct recording *recording = &measurement->recording;
    size_t channels = measurement->channels;
    *got = 0;
    if (first < recording->frames) {
        TRY(recording->read(recording->source, first,
                            (int)fmin(count, (double)(recording->frames - first)), samples, got));
    }
    float scale = (float)(1 / recording->full_scale);
    for (size_t i = 0; i < *got * channels; i++) {
        samples[i] *= scale;
    }
    return check_wired_samples(context, measurement->path, recording->rate, first, *got,
                               measurement->channels, wiring, samples);
}

static tyto_status read_and_resample(tyto_context *context, struct arena *arena,
                                     const struct measurement *measurement,
                                     const struct excerpt *excerpt) {
    double rate = measurement->recording.rate;
    if (rate < 1000 || excerpt->samples * rate / SCENE_RATE * measurement->channels > 1e9) {
        return BAD_INPUT(context, "%s has too low a sample rate, or too many samples",
                         measurement->path);
    }
    int count = (int)ceil(excerpt->samples * rate / SCENE_RATE), got = 0;
    float *frames = NEW(arena, float, (size_t)count * measurement->channels),
          *one = NEW(arena, float, count);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    TRY(read_samples(context, measurement, NULL,
                     llround((double)excerpt->first * rate / SCENE_RATE), count, frames, &got));
    for (int c = 0; c < excerpt->channels; c++) {
        for (size_t i = 0; i < (size_t)got; i++) {
            one[i] =
                frames[i * measurement->channels + (excerpt->channel ? excerpt->channel[c] : c)];
        }
        if (!resample((struct sampled){.value = one, .count = got, .rate = rate},
                      (struct sampled){.value = excerpt->value + (size_t)c * excerpt->samples,
                                       .count = excerpt->samples,
                                       .rate = SCENE_RATE})) {
            return NO_MEMORY(context);
        }
    }
    return TYTO_OK;
}

tyto_status read_excerpt(tyto_context *context, const struct measurement *measurement,
                         const struct excerpt *excerpt) {
    struct arena arena = {0};
    tyto_status status = read_and_resample(context, &arena, measurement, excerpt);
    arena_release(&arena);
    return status;
}
