/* WavPack, through its own library. */
#include "io/readers.h"

#include <string.h>
#include <wavpack/wavpack.h>

/* WavPack's library asks for this many bytes for its error message. */
enum { REASON_SIZE = 81 };

struct wavpack {
    tyto_context *context;
    const char *path;
    WavpackContext *file;
    size_t channels;
    float scale; /* of integers; 0 for floats */
};

static void close_file(void *file) {
    WavpackCloseFile(file);
}

static tyto_status read_frames(void *source, int64_t first, int count, float *samples, int *got) {
    const struct wavpack *w = source;
    bool is_there =
        first == WavpackGetSampleIndex64(w->file) || WavpackSeekSample64(w->file, first);
    *got = is_there ? (int)WavpackUnpackSamples(w->file, (int32_t *)(void *)samples, count) : 0;
    if (!is_there || WavpackGetNumErrors(w->file) > 0) {
        return BAD_INPUT(w->context, "%s is damaged or cut short, near sample %lld", w->path,
                         (long long)first);
    }
    for (size_t i = 0; w->scale > 0 && i < *got * w->channels; i++) {
        int32_t value = 0;
        memcpy(&value, &samples[i], sizeof value);
        samples[i] = (float)value * w->scale;
    }
    return TYTO_OK;
}

tyto_status wavpack_open(tyto_context *context, struct arena *arena,
                         struct measurement *measurement) {
    /* The library takes any name that begins with a dash for standard input. */
    const char *path = measurement->path,
               *plain = arena_format(arena, "%s%s", path[0] == '-' ? "./" : "", path);
    if (!plain) {
        return NO_MEMORY(context);
    }
    char reason[REASON_SIZE] = "";
    WavpackContext *file = WavpackOpenFileInput(plain, reason, OPEN_NORMALIZE, 0);
    if (!file) {
        return BAD_INPUT(context, "%s is WavPack that cannot be read: %s", path, reason);
    }
    if (!arena_own(arena, close_file, file)) {
        return NO_MEMORY(context);
    }
    int channels = WavpackGetNumChannels(file);
    int64_t frames = WavpackGetNumSamples64(file);
    if (channels < 1 || channels > MAX_CHANNELS || frames < 0) {
        return BAD_INPUT(context, "%s states no length, or is beyond the limit of %d channels",
                         path, MAX_CHANNELS);
    }
    struct wavpack w = {.context = context, .path = path, .file = file, .channels = channels};
    if (!(WavpackGetMode(file) & MODE_FLOAT)) {
        w.scale = exp2f((float)(1 - 8 * WavpackGetBytesPerSample(file)));
    }
    measurement->channels = channels;
    measurement->recording = (struct recording){.rate = WavpackGetSampleRate(file),
                                                .frames = frames,
                                                .full_scale = 1,
                                                .read = read_frames,
                                                .source = COPY(arena, &w, 1)};
    return arena->failed ? NO_MEMORY(context) : TYTO_OK;
}
