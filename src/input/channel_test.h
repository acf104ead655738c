/* Tests the channels of a whole case, and says what follows. */
#ifndef TYTO_INPUT_CHANNEL_TEST_H
#define TYTO_INPUT_CHANNEL_TEST_H

#include "array/channels.h"
#include "array/health/coincident.h"
#include "array/health/monitor.h"
#include "io/measurement.h"

#define GEOMETRY_MISFIT                                                                            \
    "the sound does not fit the geometry: no source explains the delays between the channels. "    \
    "Check the array, the order of its channels and the speed of sound"

/* Set the members down to `tests_geometry`. */
struct channel_test {
    tyto_context *context;
    const char *name;
    const struct geometry *geometry;
    const struct wiring *wiring;
    double speed;
    bool tests_ambisonics, tests_geometry;

    tyto_channel_health health[MAX_CHANNELS]; /* of each wired channel, at the end */
    bool gain_tie, misfits_geometry;
    struct ambisonic_tally ambisonics;
    struct recording_test *recording;
};

tyto_status test_matrices(struct channel_test *test, const struct csm *csm);

/* A recording is tested stretch by stretch, as its `frames` from `first` on pass. `gain` is each
 * wired channel's, or NULL. */
tyto_status begin_recording_test(struct channel_test *test, struct arena *arena,
                                 const struct measurement *measurement, int64_t first,
                                 int64_t frames, const double *gain);
tyto_status test_samples(struct channel_test *test, const float *samples, int count);
/* A fault that comes and goes cannot be corrected, and counts as a misfit. */
tyto_status end_recording_test(struct channel_test *test);

/* As in "is 1.2 ms late". Empty for a sound channel. */
void describe_health(const tyto_channel_health *health, char *text, size_t size);

/* Warns of any fault, and of what `factor` does about it. */
void warn_of_health(tyto_context *context, const char *name, const tyto_channel_health *health,
                    double factor);

#endif
