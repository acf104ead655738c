#include "output/scene/stem_files.h"

#include <string.h>

/* At most this many objects' files are open at once, well within a process's usual limit. */
enum { MOST_OPEN = 64 };

const char *stem_name(const struct stem_files *files, int number) {
    const struct output *output = files->output;
    return number == 0 ? arena_format(output->arena, "%s/" RESIDUAL_FILE, output->name)
           : files->enhanced
               ? arena_format(output->arena, "%s/" ENHANCED_FILE, output->name, number)
               : arena_format(output->arena, "%s/" OBJECT_FILE, output->name, number);
}

const struct stem_file *stem_file_of(const struct stem_files *files, int number) {
    return number < files->count && files->file[number].path ? &files->file[number] : NULL;
}

/* Gives the file's true path. */
static tyto_status make_room(struct stem_files *files, int number, const char **path) {
    struct output *output = files->output;
    const char *name = stem_name(files, number);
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
    file->span.first = files->pad ? files->start : first;
    TRY(output_stage(output, stem_name(files, number), &file->path));
    TRY(audio_create(output->context, output->arena, path, file->path, files->channels, files->rate,
                     &file->writer));
    files->open++;
    audio_mark_fuma(file->writer, files->is_fuma);
    if (output->unfinished) {
        audio_keep_header_true(file->writer);
    }
    return TYTO_OK;
}

static tyto_status fill_up_to(struct stem_file *file, int64_t end) {
    int64_t missing = end - file->span.first - file->span.count;
    file->span.count += missing > 0 ? missing : 0;
    return audio_skip(file->writer, missing);
}

static bool note_sound(struct arena *arena, struct stem_file *file, int64_t first, int count) {
    struct sounding *last = file->last_sounding;
    if (last && last->span.first + last->span.count == first) {
        last->span.count += count;
        return true;
    }
    file->last_sounding = COPY(arena, (&(struct sounding){.span = {first, count}}), 1);
    *(last ? &last->next : &file->sounding) = file->last_sounding;
    return file->last_sounding != NULL;
}

static tyto_status reopen(struct stem_files *files, struct stem_file *file) {
    if (file->writer) {
        return TYTO_OK;
    }
    files->open++;
    TRY(audio_append(files->output->context, files->output->arena, file->path, &file->writer));
    audio_mark_fuma(file->writer, files->is_fuma);
    return TYTO_OK;
}

/* A process may have only so many files open. */
static tyto_status close_stalest(struct stem_files *files) {
    int stalest = 0;
    int64_t earliest = INT64_MAX;
    for (int number = 1; number < files->count; number++) {
        const struct stem_file *file = &files->file[number];
        if (file->writer && file->span.first + file->span.count < earliest) {
            earliest = file->span.first + file->span.count;
            stalest = number;
        }
    }
    return stem_files_end(files, stalest);
}

tyto_status stem_files_write(struct stem_files *files, int number, int64_t first,
                             const float *samples, int count) {
    if (!stem_file_of(files, number)) {
        TRY(open_stem(files, number, first));
    }
    struct stem_file *file = &files->file[number];
    TRY(reopen(files, file));
    TRY(fill_up_to(file, first));
    if (!note_sound(files->output->arena, file, first, count)) {
        return NO_MEMORY(files->output->context);
    }
    file->span.count += count;
    TRY(audio_write(file->writer, samples, count));
    return files->open > MOST_OPEN ? close_stalest(files) : TYTO_OK;
}

tyto_status stem_files_end(struct stem_files *files, int number) {
    if (!stem_file_of(files, number) || !files->file[number].writer) {
        return TYTO_OK;
    }
    struct audio_writer *writer = files->file[number].writer;
    files->file[number].writer = NULL;
    files->open--;
    return audio_finish(writer);
}

tyto_status stem_files_finish(struct stem_files *files, int64_t end) {
    for (int number = 0; number < files->count; number++) {
        struct stem_file *file = &files->file[number];
        if (file->path && files->pad) {
            TRY(reopen(files, file));
            TRY(fill_up_to(file, end));
        }
        TRY(stem_files_end(files, number));
    }
    return TYTO_OK;
}
