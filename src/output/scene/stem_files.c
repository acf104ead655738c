#include "output/scene/stem_files.h"

#include <string.h>

enum { SILENT_FLOATS = 4 * MAX_CHANNELS };

const char *stem_name(const struct output *output, int number) {
    return number > 0 ? arena_format(output->arena, "%s/" OBJECT_FILE, output->name, number)
                      : arena_format(output->arena, "%s/" RESIDUAL_FILE, output->name);
}

const struct stem_file *stem_file_of(const struct stem_files *files, int number) {
    return number < files->count && files->file[number].path ? &files->file[number] : NULL;
}

/* Gives the file's true path. */
static tyto_status make_room(struct stem_files *files, int number, const char **path) {
    struct output *output = files->output;
    const char *name = stem_name(output, number);
    if (number >= files->count) {
        struct stem_file *more = NEW(output->arena, struct stem_file, 2 * number + 1);
        if (more && files->count > 0) {
            memcpy(more, files->file, files->count * sizeof *more);
        }
        files->file = more;
        files->count = more ? 2 * number + 1 : 0;
    }
    *path = name ? output_path(output, name) : NULL;
    return *path && files->file ? TYTO_OK : NO_MEMORY(output->context);
}

tyto_status stem_files_adopt(struct stem_files *files, int number, struct audio_span span) {
    const char *path = NULL;
    TRY(make_room(files, number, &path));
    files->file[number] = (struct stem_file){.path = path, .span = span};
    return TYTO_OK;
}

static tyto_status open_stem(struct stem_files *files, int number, int64_t first) {
    struct output *output = files->output;
    const char *path = NULL;
    TRY(make_room(files, number, &path));
    struct stem_file *file = &files->file[number];
    file->span.first = files->pad ? 0 : first;
    TRY(output_stage(output, stem_name(output, number), &file->path));
    TRY(audio_create(output->context, output->arena, path, file->path, files->channels, files->rate,
                     &file->writer));
    if (output->unfinished) {
        audio_keep_header_true(file->writer);
    }
    return TYTO_OK;
}

static tyto_status fill_up_to(const struct stem_files *files, struct stem_file *file, int64_t end) {
    static const float silence[SILENT_FLOATS];
    int most = SILENT_FLOATS / files->channels;
    for (int64_t missing; (missing = end - file->span.first - file->span.count) > 0;) {
        int count = missing < most ? (int)missing : most;
        TRY(audio_write(file->writer, silence, count));
        file->span.count += count;
    }
    return TYTO_OK;
}

tyto_status stem_files_write(struct stem_files *files, int number, int64_t first,
                             const float *samples, int count) {
    TRY(stem_file_of(files, number) ? TYTO_OK : open_stem(files, number, first));
    struct stem_file *file = &files->file[number];
    TRY(fill_up_to(files, file, first));
    file->span.count += count;
    return audio_write(file->writer, samples, count);
}

tyto_status stem_files_end(struct stem_files *files, int number) {
    if (!stem_file_of(files, number) || !files->file[number].writer) {
        return TYTO_OK;
    }
    struct audio_writer *writer = files->file[number].writer;
    files->file[number].writer = NULL;
    return audio_finish(writer);
}

/* Files are padded one at a time, as a process may have only so many open. */
tyto_status stem_files_finish(struct stem_files *files, int64_t length) {
    for (int number = 0; number < files->count; number++) {
        struct stem_file *file = &files->file[number];
        if (file->path && files->pad) {
            TRY(file->writer ? TYTO_OK
                             : audio_append(files->output->context, files->output->arena,
                                            file->path, &file->writer));
            TRY(fill_up_to(files, file, length));
        }
        TRY(stem_files_end(files, number));
    }
    return TYTO_OK;
}
