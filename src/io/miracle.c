#include "io/miracle.h"

#include "io/h5_setup.h"

/* A list of positions may have this many entries; MIRACLE has 4096. */
enum { MAX_POINTS = 1 << 20 };
/* A response may have this many samples, 8 s at MIRACLE's rate. */
enum { MAX_TAPS = 1 << 18 };

static tyto_status read_mean(const struct h5_file *file, struct arena *arena, const char *name,
                             double *mean) {
    struct h5_numbers numbers;
    TRY(h5_read_numbers(file, arena, name, MAX_POINTS, &numbers));
    *mean = 0;
    for (int i = 0; i < numbers.count; i++) {
        *mean += numbers.value[i] / numbers.count;
    }
    return *mean > 0 ? TYTO_OK
                     : BAD_INPUT(file->context, "%s: %s is not positive", file->path, name);
}

tyto_status miracle_open(tyto_context *context, struct arena *arena, const char *path,
                         struct miracle *miracle) {
    TRY(h5_open(context, arena, path, &miracle->file));
    const struct h5_file *file = miracle->file;
    TRY(h5_open_array(file, arena, "data/impulse_response", &miracle->responses));
    TRY(read_points(file, arena, "data/location/receiver", MAX_CHANNELS, &miracle->microphones));
    TRY(read_points(file, arena, "data/location/source", MAX_POINTS, &miracle->sources));
    TRY(read_mean(file, arena, "metadata/sampling_rate", &miracle->rate));
    TRY(read_mean(file, arena, "metadata/c0", &miracle->speed));
    const struct h5_shape *shape = &miracle->responses.shape;
    if (shape->rank != 3 || shape->size[0] != (hsize_t)miracle->sources.count ||
        shape->size[1] != (hsize_t)miracle->microphones.count || shape->size[2] < 1 ||
        shape->size[2] > MAX_TAPS) {
        return BAD_INPUT(
            context,
            "%s: data/impulse_response must have the shape (%d, %d, taps), with up to %d taps",
            path, miracle->sources.count, miracle->microphones.count, MAX_TAPS);
    }
    miracle->taps = (int)shape->size[2];
    return TYTO_OK;
}

tyto_status miracle_read(const struct miracle *miracle, int source, int reference, float *taps) {
    const struct h5_file *file = miracle->file;
    TRY(h5_read(file, &miracle->responses, (hsize_t[]){source, 0, 0},
                (hsize_t[]){1, miracle->microphones.count, miracle->taps}, H5_FLOAT, taps));
    bool heard = false;
    for (int i = 0; i < miracle->microphones.count * miracle->taps; i++) {
        if (!isfinite(taps[i])) {
            return BAD_INPUT(file->context, "%s: the response of source %d holds NaN or infinity",
                             file->path, source);
        }
        heard |= taps[i] != 0 && i / miracle->taps == reference;
    }
    return heard ? TYTO_OK
                 : BAD_INPUT(file->context, "%s: source %d has no response at microphone %d",
                             file->path, source, reference);
}
