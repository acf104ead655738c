#include "io/h5_recording.h"

struct h5_recording {
    const struct h5_file *file;
    struct h5_array samples;
    bool transposed;
};

/* Channel by channel, since the file has a row for each. */
static tyto_status read_transposed(const struct h5_recording *recording, hsize_t first, int count,
                                   float *samples) {
    enum { CHUNK = 4096 };
    hsize_t channels = recording->samples.shape.size[0];
    for (hsize_t channel = 0; channel < channels; channel++) {
        for (int done = 0; done < count; done += CHUNK) {
            float row[CHUNK];
            int frames = min_int(CHUNK, count - done);
            TRY(h5_read(recording->file, &recording->samples, (hsize_t[]){channel, first + done},
                        (hsize_t[]){1, frames}, H5_FLOAT, row));
            for (int i = 0; i < frames; i++) {
                samples[(done + i) * channels + channel] = row[i];
            }
        }
    }
    return TYTO_OK;
}

static tyto_status read_frames(void *source, int64_t first, int count, float *samples, int *got) {
    const struct h5_recording *recording = source;
    *got = count;
    if (recording->transposed) {
        return read_transposed(recording, first, count, samples);
    }
    return h5_read(recording->file, &recording->samples, (hsize_t[]){first, 0},
                   (hsize_t[]){count, recording->samples.shape.size[1]}, H5_FLOAT, samples);
}

tyto_status h5_recording_open(const struct h5_file *file, struct arena *arena, const char *name,
                              const char *rate_name, struct measurement *measurement) {
    tyto_context *context = file->context;
    struct h5_recording *recording = NEW(arena, struct h5_recording, 1);
    if (!recording) {
        return NO_MEMORY(context);
    }
    recording->file = file;
    TRY(h5_open_array(file, arena, name, &recording->samples));
    const struct h5_shape *shape = &recording->samples.shape;
    if (shape->rank != 2 || recording->samples.is_complex) {
        return BAD_INPUT(context, "%s: %s is not a real array of shape (samples, channels)",
                         file->path, name);
    }
    recording->transposed = shape->size[1] > shape->size[0] && shape->size[0] > 1;
    hsize_t frames = shape->size[recording->transposed],
            channels = shape->size[!recording->transposed];
    if (channels < 1 || channels > MAX_CHANNELS || frames > INT64_MAX) {
        return BAD_INPUT(context, "%s: %s has %llu channels; 1 to %d are possible", file->path,
                         name, channels, MAX_CHANNELS);
    }
    if (recording->transposed) {
        context_warn(context, "%s: %s is transposed; it is read as %llu channels of %llu samples",
                     file->path, name, channels, frames);
    }
    int bits = recording->samples.integer_bits;
    double rate = 0;
    h5_attribute(file, name, rate_name, 1, &rate);
    measurement->channels = (int)channels;
    measurement->in_pascals = bits == 0;
    measurement->recording = (struct recording){.rate = rate > 0 && isfinite(rate) ? rate : 0,
                                                .frames = (int64_t)frames,
                                                .full_scale = bits ? exp2(bits - 1) : 1,
                                                .read = read_frames,
                                                .source = recording,
                                                .peek = 0};
    return TYTO_OK;
}
