#include "io/audio.h"

#include "io/folder.h"
#include "io/stream.h"

#include <ctype.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FOLDER_CHUNK = 1024 };

struct audio_file {
    tyto_context *context;
    const char *path;
    SNDFILE *handle;
    SF_INFO info;
    int64_t position;
};

struct audio_folder {
    int count;
    struct audio_file *files;
};

struct audio_writer {
    struct audio_file file;
};

static void close_file(void *resource) {
    const struct audio_file *file = resource;
    if (file->handle) {
        sf_close(file->handle);
    }
}

/* libsndfile shortens a cut file without an error, and only its log says so, in lines such as
 * "data : 96000 (should be 4000)". */
static bool is_truncated(SNDFILE *handle) {
    static const char correction[] = " (should be ";
    char log[4096] = "";
    sf_command(handle, SFC_GET_LOG_INFO, log, sizeof log - 1);
    for (const char *at = strstr(log, correction); at; at = strstr(at + 1, correction)) {
        const char *stated = at;
        while (stated > log && isdigit((unsigned char)stated[-1])) {
            stated--;
        }
        if (strtoll(stated, NULL, 10) - 8 > strtoll(at + strlen(correction), NULL, 10)) {
            return true;
        }
    }
    return false;
}

static void warn_truncated(const struct audio_file *file, int64_t frames) {
    context_warn(file->context, "%s is cut short; it is read as far as it goes, %.3f s", file->path,
                 (double)frames / file->info.samplerate);
}

static tyto_status open_file(tyto_context *context, struct arena *arena, const tyto_input *input,
                             const char *path, struct audio_file *file) {
    static const int subtypes[] = {0, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24, SF_FORMAT_PCM_32,
                                   SF_FORMAT_FLOAT};
    *file = (struct audio_file){.context = context, .path = path};
    if (input->raw != TYTO_SAMPLES_NOT_RAW) {
        if ((unsigned)input->raw > TYTO_SAMPLES_F32 || input->rate_hz == 0 || input->channels < 1 ||
            input->channels > MAX_CHANNELS) {
            return BAD_ARGUMENT(context,
                                "raw samples need --sample-format, --rate and --input-channels");
        }
        file->info = (SF_INFO){.samplerate = (int)input->rate_hz,
                               .channels = input->channels,
                               .format = SF_FORMAT_RAW | SF_ENDIAN_LITTLE | subtypes[input->raw]};
    }
    file->handle = sf_open(input->path, SFM_READ, &file->info);
    if (!file->handle) {
        return BAD_INPUT(context, "%s is neither audio nor HDF5 that can be read: %s", path,
                         sf_strerror(NULL));
    }
    if (!arena_own(arena, close_file, file)) {
        return NO_MEMORY(context);
    }
    if (file->info.seekable && is_truncated(file->handle)) {
        warn_truncated(file, file->info.frames);
    }
    return TYTO_OK;
}

static tyto_status read_frames(void *source, int64_t first, int count, float *samples, int *got) {
    struct audio_file *file = source;
    if (first != file->position && sf_seek(file->handle, first, SEEK_SET) < 0) {
        return BAD_INPUT(file->context, "%s: cannot skip to %.3f s: %s", file->path,
                         (double)first / file->info.samplerate, sf_strerror(file->handle));
    }
    *got = (int)sf_readf_float(file->handle, samples, count);
    file->position = first + *got;
    if (*got < count && file->position < file->info.frames && file->info.frames != SF_COUNT_MAX) {
        warn_truncated(file, file->position);
    }
    return TYTO_OK;
}

static int read_block(void *source, float *samples, int count) {
    const struct audio_file *file = source;
    return (int)sf_readf_float(file->handle, samples, count);
}

tyto_status audio_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                       struct measurement *measurement) {
    struct audio_file *file = NEW(arena, struct audio_file, 1);
    if (!file) {
        return NO_MEMORY(context);
    }
    TRY(open_file(context, arena, input, measurement->path, file));
    if (!file->info.seekable && file->info.frames == 0) {
        return BAD_INPUT(
            context,
            "%s has a header that announces no samples; send raw ones, with --sample-format",
            measurement->path);
    }
    measurement->channels = file->info.channels;
    measurement->recording =
        (struct recording){file->info.samplerate, file->info.frames, 1, read_frames, file, NULL};
    return file->info.seekable ? TYTO_OK
                               : stream_open(context, arena, read_block, file, measurement);
}

static tyto_status read_folder(void *source, int64_t first, int count, float *samples, int *got) {
    const struct audio_folder *folder = source;
    for (int done = 0; done < count; done += FOLDER_CHUNK) {
        for (int channel = 0; channel < folder->count && done < count; channel++) {
            float mono[FOLDER_CHUNK];
            int wanted = min_int(FOLDER_CHUNK, count - done), read = 0;
            TRY(read_frames(&folder->files[channel], first + done, wanted, mono, &read));
            for (int i = 0; i < read; i++) {
                samples[(size_t)(done + i) * folder->count + channel] = mono[i];
            }
            count = read < wanted ? done + read : count;
        }
    }
    *got = count;
    return TYTO_OK;
}

static tyto_status check_matches(const struct audio_file *file, const struct audio_file *first) {
    const SF_INFO *own = &file->info, *other = &first->info;
    if (own->channels != 1) {
        return BAD_INPUT(file->context, "%s has %d channels, but a folder's files must be mono",
                         file->path, own->channels);
    }
    if (own->samplerate != other->samplerate) {
        return BAD_INPUT(file->context, "%s has a rate of %d Hz, but %s has %d Hz", file->path,
                         own->samplerate, first->path, other->samplerate);
    }
    if (own->frames != other->frames) {
        return BAD_INPUT(file->context, "%s has a length of %lld samples, but %s has %lld",
                         file->path, (long long)own->frames, first->path, (long long)other->frames);
    }
    return TYTO_OK;
}

tyto_status audio_open_folder(tyto_context *context, struct arena *arena,
                              struct measurement *measurement) {
    const char *path = measurement->path;
    struct path_list list;
    TRY(list_folder(context, arena, path, LIST_AUDIO, 0, &list));
    int count = list.count;
    struct audio_folder draft = {count, NEW(arena, struct audio_file, count)};
    struct audio_folder *folder = COPY(arena, &draft, 1);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    if (count == 0 || count > MAX_CHANNELS) {
        return BAD_INPUT(context, "%s holds %d audio files; 1 to %d are possible", path, count,
                         MAX_CHANNELS);
    }
    for (struct audio_file *file = folder->files; file < folder->files + count; file++) {
        const char *own = list.path[file - folder->files];
        TRY(open_file(context, arena, &(tyto_input){.path = own}, own, file));
        TRY(check_matches(file, folder->files));
    }
    const SF_INFO *info = &folder->files[0].info;
    measurement->channels = count;
    measurement->recording =
        (struct recording){info->samplerate, info->frames, 1, read_folder, folder, 0};
    return TYTO_OK;
}

static tyto_status cannot_write(const struct audio_file *file, const char *reason) {
    return FAIL(file->context, TYTO_CANNOT_WRITE, "cannot write %s: %s", file->path, reason);
}

tyto_status audio_create(tyto_context *context, struct arena *arena, const char *path,
                         const char *temporary, int channels, int rate,
                         struct audio_writer **writer) {
    *writer = NEW(arena, struct audio_writer, 1);
    if (!*writer) {
        return NO_MEMORY(context);
    }
    struct audio_file *file = &(*writer)->file;
    *file = (struct audio_file){
        .context = context,
        .path = path,
        .info = {.samplerate = rate,
                 .channels = channels,
                 .format = SF_FORMAT_RF64 | SF_FORMAT_FLOAT},
    };
    file->handle = sf_open(temporary, SFM_WRITE, &file->info);
    if (!file->handle) {
        return cannot_write(file, sf_strerror(NULL));
    }
    sf_command(file->handle, SFC_RF64_AUTO_DOWNGRADE, NULL, SF_TRUE);
    return arena_own(arena, close_file, file) ? TYTO_OK : NO_MEMORY(context);
}

tyto_status audio_append(tyto_context *context, struct arena *arena, const char *path,
                         struct audio_writer **writer) {
    *writer = NEW(arena, struct audio_writer, 1);
    if (!*writer) {
        return NO_MEMORY(context);
    }
    struct audio_file *file = &(*writer)->file;
    *file = (struct audio_file){.context = context, .path = path};
    file->handle = sf_open(path, SFM_RDWR, &file->info);
    if (!file->handle) {
        return cannot_write(file, sf_strerror(NULL));
    }
    sf_seek(file->handle, 0, SEEK_END | SFM_WRITE);
    return arena_own(arena, close_file, file) ? TYTO_OK : NO_MEMORY(context);
}

void audio_keep_header_true(struct audio_writer *writer) {
    sf_command(writer->file.handle, SFC_SET_UPDATE_HEADER_AUTO, NULL, SF_TRUE);
}

tyto_status audio_write(struct audio_writer *writer, const float *samples, int frames) {
    if (sf_writef_float(writer->file.handle, samples, frames) != frames) {
        return cannot_write(&writer->file, sf_strerror(writer->file.handle));
    }
    return TYTO_OK;
}

tyto_status audio_finish(struct audio_writer *writer) {
    int error = sf_close(writer->file.handle);
    writer->file.handle = NULL;
    return error ? cannot_write(&writer->file, sf_error_number(error)) : TYTO_OK;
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
