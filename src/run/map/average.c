#include "run/map/average.h"

#include <string.h>

/* A running average tests its channels anew after this many seconds. */
#define TEST_SECONDS 2.0
/* A running average may hold this many gigabytes of matrices. */
#define LARGEST_AVERAGE_GB 4.0

static void release(void *resource) {
    struct running_average *average = resource;
    arena_release(&average->arena);
    arena_release(&average->test_arena);
}

struct running_average *running_average_create(struct arena *arena,
                                               const tyto_map_options *options) {
    struct running_average *average = NEW(arena, struct running_average, 1);
    if (!average || !arena_own(arena, release, average)) {
        return NULL;
    }
    average->capacity =
        (int)clamp(round(options->average_s / options->interval_s), 1, MOST_AVERAGED);
    return average;
}

tyto_status go_on_testing(struct running_average *average, const struct map_input *input,
                          const struct loaded_case *wired, const struct channel_test *wanted,
                          int64_t first, int64_t end, struct channel_test **test) {
    *test = &average->running;
    if (average->test_end > 0) {
        return TYTO_OK;
    }
    /* The first is as short as an interval, so that there is a finding at once. */
    double least = average->taken > 0 ? TEST_SECONDS * input->measurement.recording.rate : 0;
    average->test_end = first + (int64_t)fmax((double)(end - first), least);
    arena_release(&average->test_arena);
    average->running = *wanted;
    average->running.wiring = &wired->wiring;
    average->running.tests_geometry = wanted->tests_geometry && average->taken > 0;
    return begin_recording_test(*test, &average->test_arena, &input->measurement, first,
                                average->test_end - first, wired->gain);
}

static tyto_status hand_on_findings(struct running_average *average, int64_t end,
                                    struct channel_test *test) {
    if (end >= average->test_end) {
        TRY(end_recording_test(&average->running));
        average->finished = average->running;
        average->test_end = 0;
    }
    memcpy(test->health, average->finished.health, sizeof test->health);
    test->gain_tie = average->finished.gain_tie;
    test->misfits_geometry = average->finished.misfits_geometry;
    return TYTO_OK;
}

tyto_status take_average(struct running_average *average, struct channel_test *test,
                         struct loaded_case *loaded) {
    struct csm *csm = &loaded->csm;
    size_t size = (size_t)csm->bins * csm->channels * csm->channels;
    if (16e-9 * (double)size * average->capacity > LARGEST_AVERAGE_GB) {
        return BAD_ARGUMENT(
            test->context,
            "{@average_s} needs more than %g GB: ask for fewer bands or a longer {@interval_s}",
            LARGEST_AVERAGE_GB);
    }
    struct averaged_interval *own = &average->interval[average->taken % average->capacity];
    if (!own->matrix) {
        own->matrix = NEW(&average->arena, double complex, size);
    }
    size_t thirds = (size_t)csm->channels * THIRDS;
    if (!own->thirds) {
        own->thirds = NEW(&average->arena, double, thirds);
    }
    if (average->arena.failed) {
        return NO_MEMORY(test->context);
    }
    memcpy(own->matrix, csm->matrix, size * sizeof *own->matrix);
    memcpy(own->thirds, csm->thirds, thirds * sizeof *own->thirds);
    own->frames = (double)loaded->frames;
    own->snapshots = csm->snapshots;
    int count = min_int(++average->taken, average->capacity);
    double frames = 0;
    csm->snapshots = 0;
    for (int i = 0; i < count; i++) {
        frames += average->interval[i].frames;
        csm->snapshots += average->interval[i].snapshots;
    }
    memset(csm->matrix, 0, size * sizeof *csm->matrix);
    memset(csm->thirds, 0, thirds * sizeof *csm->thirds);
    for (const struct averaged_interval *each = average->interval; each < average->interval + count;
         each++) {
        double share = each->frames / frames;
        for (size_t i = 0; i < size; i++) {
            csm->matrix[i] += share * each->matrix[i];
        }
        for (size_t i = 0; i < thirds; i++) {
            csm->thirds[i] += share * each->thirds[i];
        }
    }
    return hand_on_findings(average, loaded->start + loaded->frames, test);
}
