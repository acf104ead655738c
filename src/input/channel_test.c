#include "input/channel_test.h"

#include "array/health/tuning.h"
#include "base/text.h"

#include <string.h>

/* Channels are tested in stretches of this many seconds, so that a late fault shows. */
#define STRETCH_SECONDS 5.0
/* A channel is left out if it is faulty in this share of the stretches with sound. */
#define LEAST_FAULTY_SHARE 0.1
/* A fault is corrected if it is the same in this share of the stretches with sound. */
#define LEAST_STEADY_SHARE 0.8
enum { STRETCH_BLOCKS = 48, GEOMETRY_TESTS = 3 };

struct tally {
    int faulty, alike; /* stretches; with the fault of the first */
    double gain_db_sum;
    bool has_died;
};

struct recording_test {
    struct monitor *monitor;
    struct geometry array;
    double rate;
    int stride, block, hop;
    float *gathered; /* one block */
    int64_t first, position, stretch_start;
    int fresh;      /* blocks since the last test */
    int with_sound; /* stretches */
    int geometry_tests, geometry_misfits, gain_ties;
    struct tally *tally;
};

static void name_channels(const struct wiring *wiring, tyto_channel_health *health) {
    for (int i = 0; i < wiring->count; i++) {
        health[i] = (tyto_channel_health){.channel = wiring->channel[i]};
    }
}

tyto_status test_matrices(struct channel_test *test, const struct csm *csm) {
    tyto_point position[MAX_CHANNELS];
    struct geometry array = wired_geometry(test->geometry, test->wiring, position);
    struct field_sample sample = {.channels = csm->channels,
                                  .bins = csm->bins,
                                  .frequency = csm->frequency,
                                  .block_seconds = csm->block_seconds,
                                  .snapshots = csm->snapshots,
                                  .stored = csm};
    struct diagnosis diagnosis = {.health = test->health, .tests_geometry = test->tests_geometry};
    name_channels(test->wiring, test->health);
    if (!diagnose(&sample, &array, test->speed, &diagnosis)) {
        return NO_MEMORY(test->context);
    }
    test->gain_tie = diagnosis.gain_tie;
    test->misfits_geometry = diagnosis.geometry_fit < LEAST_GEOMETRY_FIT;
    return TYTO_OK;
}

tyto_status begin_recording_test(struct channel_test *test, struct arena *arena,
                                 const struct measurement *measurement, int64_t first,
                                 int64_t frames, const double *gain) {
    const struct recording *recording = &measurement->recording;
    struct recording_test *r = NEW(arena, struct recording_test, 1);
    tyto_point *position = NEW(arena, tyto_point, test->wiring->count);
    if (arena->failed) {
        return NO_MEMORY(test->context);
    }
    r->array = wired_geometry(test->geometry, test->wiring, position);
    r->monitor =
        monitor_create(arena, &(struct monitor_settings){.array = &r->array,
                                                         .rate = recording->rate,
                                                         .speed = test->speed,
                                                         .full_scale = recording->full_scale,
                                                         .gain = gain,
                                                         .frames = frames,
                                                         .capacity = STRETCH_BLOCKS});
    if (!r->monitor) {
        return NO_MEMORY(test->context);
    }
    double stretches = ceil((double)frames / (STRETCH_SECONDS * recording->rate));
    r->rate = recording->rate;
    r->stride = measurement->channels;
    r->first = first;
    r->block = monitor_block(r->monitor);
    r->hop = max_int(r->block, (int)((double)frames / fmax(stretches, 1) / STRETCH_BLOCKS));
    r->gathered = NEW(arena, float, (size_t)r->block * r->stride);
    r->tally = NEW(arena, struct tally, test->wiring->count);
    test->recording = r;
    name_channels(test->wiring, test->health);
    return arena->failed ? NO_MEMORY(test->context) : TYTO_OK;
}

static bool is_alike(const tyto_channel_health *a, const tyto_channel_health *b) {
    return a->fault == b->fault && fabs(a->gain_db - b->gain_db) < MOST_MISMATCH_DB / 2;
}

static tyto_status test_stretch(struct channel_test *test) {
    struct recording_test *r = test->recording;
    tyto_channel_health health[MAX_CHANNELS];
    struct diagnosis diagnosis = {.health = health,
                                  .tests_geometry = test->tests_geometry &&
                                                    r->geometry_tests < GEOMETRY_TESTS &&
                                                    r->geometry_misfits == r->geometry_tests};
    name_channels(test->wiring, health);
    if (!monitor_diagnose(r->monitor, &diagnosis)) {
        return NO_MEMORY(test->context);
    }
    for (int i = 0; i < test->wiring->count; i++) {
        struct tally *tally = &r->tally[i];
        bool clipped = test->health[i].clipped || health[i].clipped;
        if (health[i].fault != TYTO_FAULT_NONE) {
            if (tally->faulty++ == 0) {
                test->health[i] = health[i];
                test->health[i].start_s =
                    r->with_sound > 0 ? (double)(r->first + r->stretch_start) / r->rate : 0;
            }
            bool alike = is_alike(&health[i], &test->health[i]);
            tally->alike += alike;
            tally->gain_db_sum += alike ? health[i].gain_db : 0;
        }
        tally->has_died = health[i].fault == TYTO_FAULT_DEAD && diagnosis.has_sound;
        test->health[i].clipped = clipped;
    }
    if (test->tests_ambisonics) {
        struct field_sample sample = monitor_sample(r->monitor);
        tally_ambisonics(&sample, &test->ambisonics);
    }
    r->with_sound += diagnosis.has_sound;
    r->gain_ties += diagnosis.gain_tie;
    r->geometry_tests += !isnan(diagnosis.geometry_fit);
    r->geometry_misfits += diagnosis.geometry_fit < LEAST_GEOMETRY_FIT;
    r->stretch_start = r->position;
    r->fresh = 0;
    return TYTO_OK;
}

tyto_status test_samples(struct channel_test *test, const float *samples, int count) {
    struct recording_test *r = test->recording;
    while (count > 0) {
        int within = (int)(r->position % r->hop);
        int taken = min_int(count, (within < r->block ? r->block : r->hop) - within);
        if (within < r->block) {
            memcpy(r->gathered + (size_t)within * r->stride, samples,
                   sizeof *samples * taken * r->stride);
        }
        samples += (size_t)taken * r->stride;
        count -= taken;
        r->position += taken;
        if (within < r->block && within + taken == r->block) {
            monitor_take(r->monitor, r->gathered, test->wiring->channel, r->stride);
            if (++r->fresh == STRETCH_BLOCKS) {
                TRY(test_stretch(test));
            }
        }
    }
    return TYTO_OK;
}

tyto_status end_recording_test(struct channel_test *test) {
    struct recording_test *r = test->recording;
    if (r->fresh > STRETCH_BLOCKS / 16) {
        TRY(test_stretch(test));
    }
    for (int i = 0; i < test->wiring->count; i++) {
        const struct tally *tally = &r->tally[i];
        tyto_channel_health *health = &test->health[i];
        if (tally->faulty < LEAST_FAULTY_SHARE * r->with_sound && !tally->has_died) {
            *health = (tyto_channel_health){.channel = health->channel, .clipped = health->clipped};
        } else if (tally->faulty > 0 && correction_factor(health) != 0) {
            bool steady = tally->alike >= LEAST_STEADY_SHARE * r->with_sound;
            health->gain_db = steady ? tally->gain_db_sum / tally->alike : 0;
            health->fault = steady            ? health->fault
                            : tally->has_died ? TYTO_FAULT_DEAD
                                              : TYTO_FAULT_MISFIT;
        }
    }
    test->gain_tie = 2 * r->gain_ties > r->with_sound;
    test->misfits_geometry = r->geometry_tests > 0 && r->geometry_misfits == r->geometry_tests;
    return TYTO_OK;
}

void describe_health(const tyto_channel_health *health, char *text, size_t size) {
    static const char *const phrases[] = {
        [TYTO_FAULT_NONE] = "",
        [TYTO_FAULT_DEAD] = "is dead",
        [TYTO_FAULT_STUCK] = "is stuck at one value",
        [TYTO_FAULT_NOISE_ONLY] = "is noise only: it shares no sound with the others",
        [TYTO_FAULT_INVERTED] = "is inverted",
        [TYTO_FAULT_LATE] = "is late or early, with others",
        [TYTO_FAULT_GAIN] = "is",
        [TYTO_FAULT_NOISY] = "is noisy, as from wind",
        [TYTO_FAULT_MISFIT] = "is at odds with the sound that its neighbours hear"};
    struct text words = {0};
    if (health->fault == TYTO_FAULT_DUPLICATED) {
        text_print(&words, "is a duplicate of channel %d", health->other);
    } else if (health->fault == TYTO_FAULT_LATE && !isnan(health->delay_s)) {
        text_print(&words, "is about %.2g ms %s", 1e3 * fabs(health->delay_s),
                   health->delay_s > 0 ? "late" : "early");
    } else {
        text_print(&words, "%s", phrases[health->fault]);
    }
    if (health->gain_db != 0 && correction_factor(health) != 0) {
        text_print(&words, "%s %.0f dB too %s", health->fault == TYTO_FAULT_GAIN ? "" : " and",
                   fabs(health->gain_db), health->gain_db > 0 ? "loud" : "quiet");
    }
    if (health->start_s > 0 && health->fault != TYTO_FAULT_NONE) {
        text_print(&words, " after %.0f s", floor(health->start_s));
    }
    if (health->clipped) {
        text_print(&words, health->fault == TYTO_FAULT_NONE ? "is clipped" : " and clipped");
    }
    format_into(text, size, "%s", words.length > 0 && !words.failed ? words.data : "");
    text_release(&words);
}

void warn_of_health(tyto_context *context, const char *name, const tyto_channel_health *health,
                    double factor) {
    char fault[128];
    describe_health(health, fault, sizeof fault);
    if (fault[0]) {
        context_warn(context, "%s: channel %d %s%s", name, health->channel, fault,
                     factor == 0   ? ", and is left out"
                     : factor != 1 ? ", and is corrected for the analysis"
                                   : "");
    }
}
