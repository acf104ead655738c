/* NumPy's arrays and archives, universal files and tables of samples. Other kinds would only test
 * the libraries that read them. */
#include "harness.h"
#include "io/readers.h"

enum { MOST_FRAMES = 64 };

tyto_status read_fuzzed(tyto_context *context, struct arena *arena, const char *path) {
    static float samples[MOST_FRAMES * MAX_CHANNELS];
    enum file_family family = kind_of_file(path).family;
    if (family != FILE_NUMPY && family != FILE_ZIP && family != FILE_UFF && family != FILE_TEXT) {
        return TYTO_OK;
    }
    struct measurement measurement = {.path = path};
    const struct recording *recording = &measurement.recording;
    int got = 0;
    numeric_open(context, arena, &(tyto_input){.path = path, .variable = "m*"}, family,
                 &measurement);
    TRY(numeric_open(context, arena, &(tyto_input){.path = path}, family, &measurement));
    TRY(recording->read(recording->source, 0, MOST_FRAMES, samples, &got));
    return recording->read(recording->source, recording->frames - 1, MOST_FRAMES, samples, &got);
}
