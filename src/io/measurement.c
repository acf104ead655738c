#include "io/measurement.h"

#include "io/acoupipe.h"
#include "io/aiaa.h"
#include "io/audio.h"
#include "io/file.h"
#include "io/h5_recording.h"
#include "io/h5_setup.h"

tyto_status measurement_open(tyto_context *context, struct arena *arena, const char *path,
                             struct measurement *measurement) {
    *measurement = (struct measurement){.path = path, .cases = 1, .stated.distance = NAN};
    bool is_folder = false;
    TRY(check_readable(context, path, &is_folder));
    if (is_folder) {
        return audio_open_folder(context, arena, measurement);
    }
    if (!is_h5_file(path)) {
        return audio_open(context, arena, measurement);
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
