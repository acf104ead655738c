#include "input/open.h"

#include "io/acoupipe.h"
#include "io/aiaa.h"
#include "io/audio.h"
#include "io/file.h"
#include "io/h5_recording.h"
#include "io/h5_setup.h"
#include "io/stream.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define HIGHEST_RATE 1e8

static tyto_status open_file(tyto_context *context, struct arena *arena, const tyto_input *input,
                             struct measurement *measurement) {
    const char *path = input->path;
    bool is_folder = false;
    struct stat status;
    if (strcmp(path, "-") == 0) {
        measurement->path = "standard input";
        return audio_open(context, arena, input, measurement);
    }
    TRY(check_readable(context, path, &is_folder));
    if (is_folder) {
        return audio_open_folder(context, arena, measurement);
    }
    if (input->raw != TYTO_SAMPLES_NOT_RAW || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode) || !is_h5_file(path)) {
        return audio_open(context, arena, input, measurement);
    }
    struct h5_file *file = NULL;
    TRY(h5_open(context, arena, path, &file));
    if (is_aiaa(file)) {
        return aiaa_open(file, arena, measurement);
    }
    TRY(read_setup(file, arena, &measurement->stated));
    if (h5_has(file, ACOULAR_SAMPLES)) {
        return h5_recording_open(file, arena, ACOULAR_SAMPLES, ACOULAR_RATE, measurement);
    }
    return acoupipe_open(file, arena, measurement);
}

tyto_status measurement_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                             struct measurement *measurement) {
    *measurement = (struct measurement){
        .path = input->path ? input->path : "memory", .cases = 1, .stated.distance = NAN};
    if (!input->path && !is_in_memory(input)) {
        return BAD_ARGUMENT(context, "an input has neither a path nor values");
    }
    if (input->rate_hz != 0 && !(input->rate_hz >= 1 && input->rate_hz <= HIGHEST_RATE)) {
        return BAD_ARGUMENT(context, "{@input.rate_hz} must be between 1 and %g, not %g",
                            HIGHEST_RATE, input->rate_hz);
    }
    TRY((is_in_memory(input) ? memory_open : open_file)(context, arena, input, measurement));
    if (input->conjugate && !measurement->open_case) {
        return BAD_ARGUMENT(context,
                            "{@input.conjugate} is for stored matrices, but %s is a recording",
                            measurement->path);
    }
    measurement->conjugate = input->conjugate;
    double stated = measurement->recording.rate,
           rate = input->rate_hz != 0 ? input->rate_hz : stated;
    if (!measurement->open_case && !(rate >= 1 && rate <= HIGHEST_RATE)) {
        return BAD_INPUT(context,
                         "%s states no usable sample rate (sample_freq): give {@input.rate_hz}",
                         measurement->path);
    }
    if (stated > 0 && rate != stated) {
        context_warn(context, "%s states %g Hz, but {@input.rate_hz=%g} is used", measurement->path,
                     stated, rate);
    }
    measurement->recording.rate = rate;
    return TYTO_OK;
}
