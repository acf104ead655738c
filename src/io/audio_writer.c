#include "io/audio_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sndfile.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct audio_writer {
    tyto_context *context;
    const char *path;
    SNDFILE *handle;
    SF_INFO info;
    int descriptor; /* negative once it is closed */
    bool keeps_header_true, is_fuma;
};

static void close_file(void *resource) {
    const struct audio_writer *file = resource;
    if (file->handle) {
        sf_close(file->handle);
    }
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
}

static tyto_status cannot_write(const struct audio_writer *file, const char *reason) {
    return FAIL(file->context, TYTO_CANNOT_WRITE, "cannot write %s: %s", file->path, reason);
}

static tyto_status open_writer(struct arena *arena, struct audio_writer draft, const char *path,
                               int mode, struct audio_writer **writer) {
    struct audio_writer *file = *writer = COPY(arena, &draft, 1);
    if (!file) {
        return NO_MEMORY(draft.context);
    }
    int flags = mode == SFM_WRITE ? O_RDWR | O_CREAT | O_TRUNC : O_RDWR;
    file->descriptor = open(path, flags | O_CLOEXEC, 0666);
    if (file->descriptor < 0) {
        return cannot_write(file, strerror(errno));
    }
    file->handle = sf_open_fd(file->descriptor, mode, &file->info, SF_FALSE);
    if (!file->handle) {
        close(file->descriptor);
        return cannot_write(file, sf_strerror(NULL));
    }
    return arena_own(arena, close_file, file) ? TYTO_OK : NO_MEMORY(draft.context);
}

static tyto_status create(tyto_context *context, struct arena *arena, const char *path,
                          const char *temporary, SF_INFO info, struct audio_writer **writer) {
    struct audio_writer draft = {.context = context, .path = path, .info = info};
    TRY(open_writer(arena, draft, temporary, SFM_WRITE, writer));
    sf_command((*writer)->handle, SFC_RF64_AUTO_DOWNGRADE, NULL, SF_TRUE);
    return TYTO_OK;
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
    struct audio_writer draft = {.context = context, .path = path};
    TRY(open_writer(arena, draft, path, SFM_RDWR, writer));
    sf_seek((*writer)->handle, 0, SEEK_END | SFM_WRITE);
    return TYTO_OK;
}

void audio_mark_fuma(struct audio_writer *writer, bool is_fuma) {
    writer->is_fuma = is_fuma;
}

/* Whenever libsndfile writes this header, it calls 4, 6 and 8 channels quad, 5.1 and 7.1, so that
 * an encoder would take a microphone for the LFE. It can neither leave that out nor name B-format.
 */
static tyto_status correct_header(const struct audio_writer *writer) {
    enum { HEADER_BYTES = 128, MASK_AT = 28, MASK_BYTES = 4 };
    static const char extensible[] = "fmt \x28\0\0\0\xfe\xff";
    /* A mask of 0, and then the GUID of B-format in floats. */
    static const unsigned char ending[] = {0,    0,    0,    0,    3,    0,    0,    0, 0x21, 0x07,
                                           0xd3, 0x11, 0x86, 0x44, 0xc8, 0xc1, 0xca, 0, 0,    0};
    char header[HEADER_BYTES];
    ssize_t size = pread(writer->descriptor, header, sizeof header, 0);
    const char *format = size > 0 ? memmem(header, size, extensible, sizeof extensible - 1) : NULL;
    if (format && writer->info.channels > 2 &&
        pwrite(writer->descriptor, ending, writer->is_fuma ? sizeof ending : MASK_BYTES,
               format - header + MASK_AT) < 0) {
        return cannot_write(writer, strerror(errno));
    }
    return TYTO_OK;
}

void audio_keep_header_true(struct audio_writer *writer) {
    writer->keeps_header_true = true;
    sf_command(writer->handle, SFC_SET_UPDATE_HEADER_AUTO, NULL, SF_TRUE);
}

tyto_status audio_write(struct audio_writer *writer, const float *samples, int frames) {
    if (sf_writef_float(writer->handle, samples, frames) != frames) {
        return cannot_write(writer, sf_strerror(writer->handle));
    }
    return writer->keeps_header_true ? correct_header(writer) : TYTO_OK;
}

/* The first frame is written to settle a new file's header, and the last to make the file longer.
 */
tyto_status audio_skip(struct audio_writer *writer, int64_t frames) {
    static const float silence[MAX_CHANNELS];
    if (frames > 1) {
        TRY(audio_write(writer, silence, 1));
    }
    if (frames > 2 && sf_seek(writer->handle, frames - 2, SEEK_CUR | SFM_WRITE) < 0) {
        return cannot_write(writer, sf_strerror(writer->handle));
    }
    return frames > 0 ? audio_write(writer, silence, 1) : TYTO_OK;
}

tyto_status audio_finish(struct audio_writer *writer) {
    int error = sf_close(writer->handle);
    writer->handle = NULL;
    if (error) {
        return cannot_write(writer, sf_error_number(error));
    }
    TRY(correct_header(writer));
    error = close(writer->descriptor);
    writer->descriptor = -1;
    return error ? cannot_write(writer, strerror(errno)) : TYTO_OK;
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
