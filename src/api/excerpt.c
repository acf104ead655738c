#include "api/excerpt.h"

#include "dsp/resample.h"

#define LOWEST_RATE 1000.0
#define HIGHEST_RATE 768000.0
#define LARGEST_SAMPLE 1e12F

tyto_status open_recording(tyto_context *context, struct arena *arena, const char *path,
                           double rate_hz, struct measurement *measurement) {
    TRY(measurement_open(context, arena, path, measurement));
    if (measurement->open_case) {
        return BAD_INPUT(context, "%s holds cross-spectral matrices, not a recording", path);
    }
    double *rate = &measurement->recording.rate;
    *rate = *rate > 0 ? *rate : rate_hz;
    if (*rate == 0) {
        return BAD_INPUT(context, "%s states no sample rate: give --rate", path);
    }
    return *rate >= LOWEST_RATE && *rate <= HIGHEST_RATE
               ? TYTO_OK
               : BAD_INPUT(context, "%s has a sample rate of %g Hz; %g to %g Hz are possible", path,
                           *rate, LOWEST_RATE, HIGHEST_RATE);
}

tyto_status check_samples(tyto_context *context, const char *name, double rate, int64_t first,
                          int count, int channels, const float *samples) {
    for (int64_t i = 0; i < (int64_t)count * channels; i++) {
        if (!(fabsf(samples[i]) < LARGEST_SAMPLE)) {
            int64_t frame = first + i / channels;
            return BAD_INPUT(context, "%s: channel %d has a sample of %g at %.3f s", name,
                             (int)(i % channels), isnan(samples[i]) ? NAN : samples[i],
                             (double)frame / rate);
        }
    }
    return TYTO_OK;
}

tyto_status read_samples(tyto_context *context, const struct measurement *measurement,
                         int64_t first, int count, float *samples, int *got) {
    const struct recording *recording = &measurement->recording;
    size_t channels = measurement->channels;
    *got = 0;
    if (first < recording->frames) {
        TRY(recording->read(recording->source, first, count, samples, got));
    }
    float scale = (float)(1 / recording->full_scale);
    for (size_t i = 0; i < *got * channels; i++) {
        samples[i] *= scale;
    }
    return check_samples(context, measurement->path, recording->rate, first, *got,
                         measurement->channels, samples);
}

static tyto_status read_and_resample(tyto_context *context, struct arena *arena,
                                     const struct measurement *measurement,
                                     const struct excerpt *excerpt) {
    double rate = measurement->recording.rate;
    int count = (int)ceil(excerpt->samples * rate / SCENE_RATE), got = 0;
    float *frames = NEW(arena, float, (size_t)count * measurement->channels),
          *one = NEW(arena, float, count);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    TRY(read_samples(context, measurement, llround((double)excerpt->first * rate / SCENE_RATE),
                     count, frames, &got));
    for (int c = 0; c < excerpt->channels; c++) {
        for (size_t i = 0; i < (size_t)got; i++) {
            one[i] =
                frames[i * measurement->channels + (excerpt->channel ? excerpt->channel[c] : c)];
        }
        if (!resample((struct sampled){one, got, rate},
                      (struct sampled){excerpt->value + (size_t)c * excerpt->samples,
                                       excerpt->samples, SCENE_RATE})) {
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
