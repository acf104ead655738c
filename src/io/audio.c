#include "io/audio.h"

#include "io/audio_file.h"
#include "io/folder.h"
#include "io/stream.h"

enum { FOLDER_CHUNK = 1024 };

struct audio_folder {
    int count;
    struct audio_file **file;
};

static tyto_status read_pipe(void *source, float *samples, int count, int *got) {
    return audio_file_read(source, 0, count, samples, got);
}

tyto_status audio_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                       struct measurement *measurement) {
    struct audio_file *file = NULL;
    struct audio_format format;
    TRY(audio_file_open(context, arena, input, measurement->path, &file, &format));
    measurement->channels = format.channels;
    measurement->order = format.order;
    measurement->recording = (struct recording){.rate = format.rate,
                                                .frames = format.frames,
                                                .full_scale = 1,
                                                .read = audio_file_read,
                                                .source = file};
    return format.frames == ENDLESS ? stream_open(context, arena, read_pipe, file, measurement)
                                    : TYTO_OK;
}

static tyto_status read_folder(void *source, int64_t first, int count, float *samples, int *got) {
    const struct audio_folder *folder = source;
    for (int done = 0; done < count; done += FOLDER_CHUNK) {
        for (int channel = 0; channel < folder->count && done < count; channel++) {
            float mono[FOLDER_CHUNK];
            int wanted = min_int(FOLDER_CHUNK, count - done), read = 0;
            TRY(audio_file_read(folder->file[channel], first + done, wanted, mono, &read));
            for (int i = 0; i < read; i++) {
                samples[(size_t)(done + i) * folder->count + channel] = mono[i];
            }
            count = read < wanted ? done + read : count;
        }
    }
    *got = count;
    return TYTO_OK;
}

static tyto_status check_matches(tyto_context *context, const char *path,
                                 const struct audio_format *own, const char *first_path,
                                 const struct audio_format *first) {
    if (own->channels != 1) {
        return BAD_INPUT(context, "%s has %d channels, but a folder's files must be mono", path,
                         own->channels);
    }
    if (own->frames == ENDLESS) {
        return BAD_INPUT(context, "%s does not state its length; convert it to WAV", path);
    }
    if (own->rate != first->rate) {
        return BAD_INPUT(context, "%s has a rate of %d Hz, but %s has %d Hz", path, own->rate,
                         first_path, first->rate);
    }
    if (own->frames != first->frames) {
        return BAD_INPUT(context, "%s has a length of %lld samples, but %s has %lld", path,
                         (long long)own->frames, first_path, (long long)first->frames);
    }
    return TYTO_OK;
}

tyto_status audio_open_folder(tyto_context *context, struct arena *arena,
                              struct measurement *measurement) {
    const char *path = measurement->path;
    struct path_list list;
    TRY(list_folder(context, arena, path, LIST_AUDIO, 0, &list));
    int count = list.count;
    struct audio_folder draft = {.count = count, .file = NEW(arena, struct audio_file *, count)};
    struct audio_folder *folder = COPY(arena, &draft, 1);
    struct audio_format *format = NEW(arena, struct audio_format, count);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    if (count == 0 || count > MAX_CHANNELS) {
        return BAD_INPUT(context, "%s holds %d audio files; 1 to %d are possible", path, count,
                         MAX_CHANNELS);
    }
    for (int i = 0; i < count; i++) {
        const char *own = list.path[i];
        TRY(audio_file_open(context, arena, &(tyto_input){.path = own}, own, &folder->file[i],
                            &format[i]));
        TRY(check_matches(context, own, &format[i], list.path[0], &format[0]));
    }
    measurement->channels = count;
    measurement->recording = (struct recording){.rate = format->rate,
                                                .frames = format->frames,
                                                .full_scale = 1,
                                                .read = read_folder,
                                                .source = folder};
    return TYTO_OK;
}
