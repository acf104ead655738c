#include "api/channel_tests.h"

#include "api/array_setup.h"
#include "base/text.h"
#include "dsp/welch.h"

#include <float.h>

#define MOST_MATRIX_BYTES 64e6
#define CLIPPED_SHARE 5e-4 /* of the samples */
enum { LEAST_BLOCK = 32, LEAST_BLOCKS = 8 };

struct sampling {
    double block_seconds, highest_hz;
    int blocks;
};

static const struct sampling QUICK = {0.008, 6000, 64}, THOROUGH = {0.02, INFINITY, 1000};

static void begin_health(const struct wiring *wiring, tyto_channel_health *health) {
    for (int i = 0; i < wiring->count; i++) {
        health[i] = (tyto_channel_health){.channel = wiring->channel[i], .level_db = NAN};
    }
}

static tyto_status examine(tyto_context *context, const struct channel_test *test,
                           const struct spectra *spectra, tyto_channel_health *health) {
    tyto_point position[MAX_CHANNELS];
    struct geometry used = wired_geometry(test->geometry, test->wiring, position);
    bool done = examine_channels(&(struct examination){&used, spectra, test->speed, health});
    return done ? TYTO_OK : NO_MEMORY(context);
}

tyto_status test_matrices(tyto_context *context, const struct channel_test *test,
                          const struct spectra *spectra, tyto_channel_health *health) {
    begin_health(test->wiring, health);
    TRY(examine(context, test, spectra, health));
    bool silent = true;
    for (int i = 0; i < spectra->channels; i++) {
        silent &= health[i].level_db == -INFINITY;
    }
    if (silent) {
        context_warn(context, "%s is silent", test->name);
    }
    return TYTO_OK;
}

/* How often a channel's samples reach its extremes. */
struct extremes {
    float low, high;
    long at_low, at_high;
    long held; /* of those, how many followed another */
};

static void note_block(const float *samples, int frames, int stride, struct extremes *e) {
    for (int t = 0; t < frames; t++, samples += stride) {
        float x = *samples;
        if (x >= e->high || x <= e->low) {
            e->held = x > e->high || x < e->low ? 0 : e->held + (t > 0 && x == samples[-stride]);
            e->at_high = x > e->high ? 1 : e->at_high + (x == e->high);
            e->at_low = x < e->low ? 1 : e->at_low + (x == e->low);
            e->high = fmaxf(e->high, x);
            e->low = fminf(e->low, x);
        }
    }
}

/* A tone also returns to its extremes, but does not stay there, and neither does it lie at full
 * scale. A signal of a few quantisation steps does stay, but is tiny. */
static void judge_extremes(const struct extremes *e, double samples, double full_scale,
                           tyto_channel_health *health) {
    double reach = fmaxf(e->high, -e->low) / full_scale, reached = (double)(e->at_low + e->at_high);
    bool often = reached > fmax(CLIPPED_SHARE * samples, 6) && e->high > e->low;
    health->clipped = often && (fabs(reach - 1) < 0.01 || ((double)e->held > 0.02 * reached &&
                                                           (e->high - e->low) / full_scale > 0.02));
    health->fault = e->high == e->low && e->high != 0 ? TYTO_FAULT_STUCK : TYTO_FAULT_NONE;
}

struct sampler {
    tyto_context *context;
    const struct channel_test *test;
    const struct measurement *measurement;
    double rate;
    int64_t first, frames;
    struct sampling sampling;
};

static struct welch *start_welch(const struct sampler *s, struct arena *scratch,
                                 struct arena *results, int block, struct spectra *spectra) {
    int channels = s->test->wiring->count;
    /* The first bin also holds what leaks from an offset. */
    double bins = fmin(fmin(s->sampling.highest_hz / s->rate, 0.5) * block - 2,
                       MOST_MATRIX_BYTES / 16 / square(channels));
    struct welch_settings settings = {.channels = channels,
                                      .block = block,
                                      .hop = block,
                                      .threads = s->context->threads,
                                      .rate = s->rate,
                                      .window = TYTO_WINDOW_HANN,
                                      .bin_count = max_int((int)bins, 1)};
    int *bin = NEW(scratch, int, settings.bin_count);
    for (int i = 0; bin && i < settings.bin_count; i++) {
        bin[i] = i + 2;
    }
    settings.bins = bin;
    return bin ? welch_create(scratch, results, &settings, spectra) : NULL;
}

static tyto_status sample(const struct sampler *s, struct arena *scratch, struct arena *results,
                          struct spectra *spectra, tyto_channel_health *health) {
    const struct recording *recording = &s->measurement->recording;
    const struct wiring *wiring = s->test->wiring;
    int64_t frames = s->frames;
    if (recording->peek) {
        int count = 0;
        bool ends = false;
        TRY(recording->peek(recording->source, s->first, &count, &ends));
        frames = count < frames ? count : frames;
    }
    int block = (int)clamp(exp2(round(log2(s->sampling.block_seconds * s->rate))), 4 * LEAST_BLOCK,
                           8192),
        stride = s->measurement->channels;
    while (block > LEAST_BLOCK && frames / block < 2 * LEAST_BLOCKS) {
        block /= 2;
    }
    int blocks = frames / block < s->sampling.blocks ? (int)(frames / block) : s->sampling.blocks;
    *spectra = (struct spectra){0};
    begin_health(wiring, health);
    if (blocks < LEAST_BLOCKS) {
        return TYTO_OK;
    }
    struct welch *welch = start_welch(s, scratch, results, block, spectra);
    float *samples = NEW(scratch, float, (size_t)block *stride);
    struct extremes *extremes = NEW(scratch, struct extremes, wiring->count);
    if (!welch || scratch->failed) {
        return NO_MEMORY(s->context);
    }
    for (int b = 0, got = block; b < blocks && got == block; b++) {
        int64_t at = s->first + frames / blocks * b;
        TRY(recording->read(recording->source, at, block, samples, &got));
        TRY(check_wired_samples(s->context, s->test->name, s->rate, at, got, stride, wiring,
                                samples));
        for (int i = 0; i < wiring->count && got == block; i++) {
            extremes[i] = b > 0 ? extremes[i] : (struct extremes){.low = FLT_MAX, .high = -FLT_MAX};
            note_block(samples + wiring->channel[i], block, stride, &extremes[i]);
        }
        welch_push(welch, samples, got, stride, wiring->channel);
    }
    welch_finish(welch, NULL);
    for (int i = 0; i < wiring->count; i++) {
        judge_extremes(&extremes[i], (double)block * blocks, recording->full_scale, &health[i]);
    }
    return spectra->snapshots > 0 ? examine(s->context, s->test, spectra, health) : TYTO_OK;
}

tyto_status test_recording(tyto_context *context, const struct channel_test *test,
                           const struct measurement *measurement, int64_t first, int64_t frames,
                           tyto_channel_health *health) {
    struct arena scratch = {0};
    struct spectra spectra;
    tyto_status status =
        sample(&(struct sampler){context, test, measurement, measurement->recording.rate, first,
                                 frames, QUICK},
               &scratch, &scratch, &spectra, health);
    arena_release(&scratch);
    return status;
}

tyto_status study_recording(tyto_context *context, struct arena *arena,
                            const struct channel_test *test, const struct measurement *measurement,
                            struct spectra *spectra, tyto_channel_health *health) {
    struct arena scratch = {0};
    const struct recording *recording = &measurement->recording;
    tyto_status status = sample(&(struct sampler){context, test, measurement, recording->rate, 0,
                                                  recording->frames, THOROUGH},
                                &scratch, arena, spectra, health);
    arena_release(&scratch);
    return status;
}

void describe_health(const tyto_channel_health *health, char *text, size_t size) {
    static const char *const phrases[] = {"",
                                          "is dead",
                                          "is stuck at one value",
                                          "",
                                          "is noise only: it shares no sound with the others",
                                          "is inverted"};
    const char *clipped = !health->clipped                   ? ""
                          : health->fault == TYTO_FAULT_NONE ? "is clipped"
                                                             : " and clipped";
    if (health->fault == TYTO_FAULT_DUPLICATED) {
        format_into(text, size, "is a duplicate of channel %d%s", health->other, clipped);
    } else if (health->fault == TYTO_FAULT_LATE) {
        format_into(text, size, "is about %.2g ms %s%s", 1e3 * fabs(health->delay_s),
                    health->delay_s > 0 ? "late" : "early", clipped);
    } else {
        format_into(text, size, "%s%s", phrases[health->fault], clipped);
    }
}

int judge_channel(tyto_context *context, const struct channel_test *test,
                  const tyto_channel_health *health, bool may_invert) {
    char fault[128];
    describe_health(health, fault, sizeof fault);
    bool trusted = is_ambisonic(test->options) ||
                   (test->options->trust_channels && health->level_db != -INFINITY);
    int factor = health->fault == TYTO_FAULT_NONE || trusted          ? 1
                 : health->fault == TYTO_FAULT_INVERTED && may_invert ? -1
                                                                      : 0;
    if (fault[0]) {
        context_warn(context, "%s: channel %d %s%s", test->name, health->channel, fault,
                     factor == 0  ? ", and is left out"
                     : factor < 0 ? ", and is turned back for the analysis"
                                  : "");
    }
    return factor;
}
