#include "api/scene_result.h"

enum { SILENT_FLOATS = 4 * MAX_CHANNELS };

static int count_files(const struct stem_files *files) {
    return (int)(files->files.length / sizeof(struct stem_file));
}

static struct stem_file *file_at(const struct stem_files *files, int number) {
    return (struct stem_file *)(void *)files->files.data + number;
}

const struct stem_file *stem_file_of(const struct stem_files *files, int number) {
    return number < count_files(files) && file_at(files, number)->temporary ? file_at(files, number)
                                                                            : NULL;
}

static tyto_status open_stem(struct stem_files *files, int number, int64_t first) {
    struct output *output = files->output;
    while (count_files(files) <= number && !files->files.failed) {
        text_append(&files->files, &(struct stem_file){0}, sizeof(struct stem_file));
    }
    const char *name =
        number > 0 ? arena_format(output->arena, OBJECT_FILE, number) : RESIDUAL_FILE;
    const char *path = name ? arena_format(output->arena, "%s/%s", output->folder, name) : NULL;
    if (!path || files->files.failed) {
        return NO_MEMORY(output->context);
    }
    struct stem_file *file = file_at(files, number);
    file->span.first = files->pad ? 0 : first;
    TRY(output_stage(output, name, &file->temporary));
    return audio_create(output->context, output->arena, path, file->temporary, files->channels,
                        files->rate, &file->writer);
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
    struct stem_file *file = file_at(files, number);
    TRY(fill_up_to(files, file, first));
    file->span.count += count;
    return audio_write(file->writer, samples, count);
}

static tyto_status close_stem(struct stem_file *file) {
    struct audio_writer *writer = file->writer;
    file->writer = NULL;
    return writer ? audio_finish(writer) : TYTO_OK;
}

tyto_status stem_files_end(struct stem_files *files, int number) {
    return stem_file_of(files, number) && !files->pad ? close_stem(file_at(files, number))
                                                      : TYTO_OK;
}

tyto_status stem_files_finish(struct stem_files *files, int64_t length) {
    for (int number = 0; number < count_files(files); number++) {
        struct stem_file *file = file_at(files, number);
        TRY(file->writer && files->pad ? fill_up_to(files, file, length) : TYTO_OK);
        TRY(close_stem(file));
    }
    return TYTO_OK;
}
