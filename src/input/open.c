#include "input/open.h"

#include "input/bounds.h"
#include "io/acoupipe.h"
#include "io/aiaa.h"
#include "io/audio.h"
#include "io/audio_tracks.h"
#include "io/file.h"
#include "io/folder.h"
#include "io/h5_recording.h"
#include "io/h5_setup.h"
#include "io/readers.h"
#include "io/stream.h"

#include <math.h>
#include <string.h>

enum { MOST_PARTS = 1000 };

static tyto_status open_hdf5(tyto_context *context, struct arena *arena, const tyto_input *input,
                             struct measurement *measurement) {
    const char *variable = input->variable;
    struct h5_file *file = NULL;
    TRY(h5_open(context, arena, input->path, &file));
    if (!variable && is_aiaa(file)) {
        return aiaa_open(file, arena, measurement);
    }
    TRY(read_setup(file, arena, &measurement->stated));
    if (h5_has(file, ACOULAR_SAMPLES) &&
        (!variable || strcmp(variable + (variable[0] == '/'), ACOULAR_SAMPLES) == 0)) {
        return h5_recording_open(file, arena, ACOULAR_SAMPLES, ACOULAR_RATE, measurement);
    }
    return !variable && is_acoupipe(file)
               ? acoupipe_open(file, arena, measurement)
               : numeric_open(context, arena, input, FILE_OTHER, measurement);
}

static tyto_status open_file(tyto_context *context, struct arena *arena, const tyto_input *input,
                             struct measurement *measurement) {
    const char *path = input->path;
    bool is_folder = false;
    if (strcmp(path, "-") == 0) {
        measurement->path = "standard input";
        return audio_open(context, arena, input, measurement);
    }
    TRY(check_readable(context, path, &is_folder));
    if (is_folder) {
        return open_tracks(context, arena, measurement);
    }
    if (input->raw != TYTO_SAMPLES_NOT_RAW || is_stream(input)) {
        return audio_open(context, arena, input, measurement);
    }
    struct file_kind kind = kind_of_file(path);
    switch (kind.family) {
    case FILE_OTHER:
        return (is_h5_file(path) ? open_hdf5 : audio_open)(context, arena, input, measurement);
    case FILE_WAVPACK:
        return wavpack_open(context, arena, measurement);
    case FILE_MEDIA:
        return media_open(context, arena, input, &kind, measurement);
    case FILE_FOREIGN:
        return refuse_foreign(context, path, &kind);
    default:
        return numeric_open(context, arena, input, kind.family, measurement);
    }
}

static struct measurement unopened(const char *path) {
    return (struct measurement){.path = path ? path : "memory", .cases = 1, .stated.distance = NAN};
}

/* A shell puts take-10 before take-2. */
static void warn_of_order(tyto_context *context, const struct path_list *list) {
    const char *early = NULL, *late = NULL;
    for (int i = 1; i < list->count; i++) {
        if (strcmp(list->path[i - 1], list->path[i]) >= 0) {
            return;
        }
        if (strverscmp(list->path[i - 1], list->path[i]) > 0) {
            early = list->path[i - 1];
            late = list->path[i];
        }
    }
    if (early) {
        context_warn(context,
                     "%s is joined before %s, as given; their folder alone would be read in the "
                     "order of their numbers",
                     early, late);
    }
}

static tyto_status open_parts(tyto_context *context, struct arena *arena, const tyto_input *input,
                              struct measurement *measurement) {
    struct path_list list = {.count = input->part_count, .path = (const char **)input->parts};
    if (list.count == 1 && is_folder(list.path[0]) && !holds_tracks(list.path[0])) {
        TRY(list_folder(context, arena, input->parts[0], LIST_AUDIO, 0, &list));
    }
    if (list.count < 1 || list.count > MOST_PARTS) {
        return BAD_INPUT(context, "%s has %d parts to join; 1 to %d are possible", input->path,
                         list.count, MOST_PARTS);
    }
    struct measurement *parts = NEW(arena, struct measurement, list.count);
    if (!parts) {
        return NO_MEMORY(context);
    }
    for (int i = 0; i < list.count; i++) {
        tyto_input part = *input;
        part.path = list.path[i];
        parts[i] = unopened(part.path);
        if (is_stream(&part)) {
            return BAD_ARGUMENT(context, "{@input.parts} takes files, and %s is a stream",
                                part.path);
        }
        TRY(open_file(context, arena, &part, &parts[i]));
    }
    warn_of_order(context, &list);
    return join_recordings(context, arena, parts, list.count, measurement);
}

static tyto_status check_description(tyto_context *context, const tyto_input *input) {
    if (!input->path && !is_in_memory(input)) {
        return BAD_ARGUMENT(context, "an input has neither a path nor values");
    }
    return TYTO_OK;
}

tyto_status measurement_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                             struct measurement *measurement) {
    *measurement = unopened(input->path);
    TRY(check_description(context, input));
    if (is_in_memory(input)) {
        TRY(memory_open(context, arena, input, measurement));
    } else if (input->part_count > 0) {
        TRY(open_parts(context, arena, input, measurement));
    } else {
        TRY(open_file(context, arena, input, measurement));
    }
    if (input->conjugate && !measurement->open_case) {
        return BAD_ARGUMENT(context,
                            "{@input.conjugate} is for stored matrices, but %s is a recording",
                            measurement->path);
    }
    measurement->conjugate = input->conjugate;
    double stated = measurement->recording.rate,
           rate = input->rate_hz != 0 ? input->rate_hz : stated;
    if (!measurement->open_case && !(rate >= 1 && rate <= HIGHEST_RATE_HZ)) {
        return BAD_INPUT(context, "%s states no usable sample rate: give {@input.rate_hz}",
                         measurement->path);
    }
    if (stated > 0 && rate != stated) {
        context_warn(context, "%s states %g Hz, but {@input.rate_hz=%g} is used", measurement->path,
                     stated, rate);
    }
    measurement->recording.rate = rate;
    return TYTO_OK;
}
