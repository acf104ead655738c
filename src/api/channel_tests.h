/* Runs the tests of the channels on an input, and says what follows from them. */
#ifndef TYTO_API_CHANNEL_TESTS_H
#define TYTO_API_CHANNEL_TESTS_H

#include "array/channels.h"
#include "array/health.h"
#include "io/measurement.h"

struct channel_test {
    const char *name;
    const struct geometry *geometry;
    const struct wiring *wiring;
    double speed;
    const tyto_array_options *options;
};

/* All write health[wiring->count]. */

tyto_status test_matrices(tyto_context *context, const struct channel_test *test,
                          const struct spectra *spectra, tyto_channel_health *health);

/* Reads blocks from all over the `frames` that begin at `first`. */
tyto_status test_recording(tyto_context *context, const struct channel_test *test,
                           const struct measurement *measurement, int64_t first, int64_t frames,
                           tyto_channel_health *health);

/* The same with more and longer blocks, whose spectra go into the arena. They have no bins if the
 * recording is too short. */
tyto_status study_recording(tyto_context *context, struct arena *arena,
                            const struct channel_test *test, const struct measurement *measurement,
                            struct spectra *spectra, tyto_channel_health *health);

/* As in "is 1.2 ms late". Empty for a sound channel. */
void describe_health(const tyto_channel_health *health, char *text, size_t size);

/* Warns of any fault, and gives the channel's factor: 1, 0 to leave it out, or -1. */
int judge_channel(tyto_context *context, const struct channel_test *test,
                  const tyto_channel_health *health, bool may_invert);

#endif
