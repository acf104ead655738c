#include "io/audio_writer.h"

#include <sndfile.h>
#include <sys/mman.h>
#include <unistd.h>

struct audio_writer {
    tyto_context *context;
    const char *path;
    SNDFILE *handle;
    SF_INFO info;
};

static void close_file(void *resource) {
    const struct audio_writer *file = resource;
    if (file->handle) {
        sf_close(file->handle);
    }
}

static tyto_status cannot_write(const struct audio_writer *file, const char *reason) {
    return FAIL(file->context, TYTO_CANNOT_WRITE, "cannot write %s: %s", file->path, reason);
}

static tyto_status create(tyto_context *context, struct arena *arena, const char *path,
                          const char *temporary, SF_INFO info, struct audio_writer **writer) {
    *writer = NEW(arena, struct audio_writer, 1);
    if (!*writer) {
        return NO_MEMORY(context);
    }
    struct audio_writer *file = *writer;
    *file = (struct audio_writer){.context = context, .path = path, .info = info};
    file->handle = sf_open(temporary, SFM_WRITE, &file->info);
    if (!file->handle) {
        return cannot_write(file, sf_strerror(NULL));
    }
    sf_command(file->handle, SFC_RF64_AUTO_DOWNGRADE, NULL, SF_TRUE);
    return arena_own(arena, close_file, file) ? TYTO_OK : NO_MEMORY(context);
}

tyto_status audio_create(tyto_context *context, struct arena *arena, const char *path,
                         const char *temporary, int channels, int rate,
                         struct audio_writer **writer) {
    SF_INFO info = {
        .samplerate = rate, .channels = channels, .format = SF_FORMAT_RF64 | SF_FORMAT_FLOAT};
    return create(context, arena, path, temporary, info, writer);
}

tyto_status audio_create_plain(tyto_context *context, struct arena *arena, const char *path,
                               const char *temporary, int rate, struct audio_writer **writer) {
    SF_INFO info = {.samplerate = rate, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
    return create(context, arena, path, temporary, info, writer);
}

tyto_status audio_append(tyto_context *context, struct arena *arena, const char *path,
                         struct audio_writer **writer) {
    *writer = NEW(arena, struct audio_writer, 1);
    if (!*writer) {
        return NO_MEMORY(context);
    }
    struct audio_writer *file = *writer;
    *file = (struct audio_writer){.context = context, .path = path};
    file->handle = sf_open(path, SFM_RDWR, &file->info);
    if (!file->handle) {
        return cannot_write(file, sf_strerror(NULL));
    }
    sf_seek(file->handle, 0, SEEK_END | SFM_WRITE);
    return arena_own(arena, close_file, file) ? TYTO_OK : NO_MEMORY(context);
}

void audio_keep_header_true(struct audio_writer *writer) {
    sf_command(writer->handle, SFC_SET_UPDATE_HEADER_AUTO, NULL, SF_TRUE);
}

tyto_status audio_write(struct audio_writer *writer, const float *samples, int frames) {
    if (sf_writef_float(writer->handle, samples, frames) != frames) {
        return cannot_write(writer, sf_strerror(writer->handle));
    }
    return TYTO_OK;
}

tyto_status audio_finish(struct audio_writer *writer) {
    int error = sf_close(writer->handle);
    writer->handle = NULL;
    return error ? cannot_write(writer, sf_error_number(error)) : TYTO_OK;
}

void print_wav(struct text *bytes, const float *samples, int count, int rate) {
    SF_INFO info = {.samplerate = rate, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
    int memory = memfd_create("wav", MFD_CLOEXEC);
    SNDFILE *handle = memory < 0 ? NULL : sf_open_fd(memory, SFM_WRITE, &info, SF_FALSE);
    bytes->failed |= !handle || sf_writef_float(handle, samples, count) != count;
    if (handle) {
        sf_close(handle);
    }
    char block[4096];
    for (ssize_t at = 0, got; handle && (got = pread(memory, block, sizeof block, at)) > 0;
         at += got) {
        text_append(bytes, block, got);
    }
    if (memory >= 0) {
        close(memory);
    }
}
