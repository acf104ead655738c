#include "output/folder/output.h"

#include "io/file.h"
#include "io/folder.h"
#include "output/bare_names.h"
#include "output/folder/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORD_FOLDER ".tyto"
#define JOURNAL_NAME "findings.jsonl"

static tyto_status cannot_write(const struct output *output, const char *path) {
    return FAIL(output->context, TYTO_CANNOT_WRITE, "cannot write %s: %s", path, strerror(errno));
}

static void join(const char *folder, const char *name, char path[PATH_MAX]) {
    format_into(path, PATH_MAX, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                name);
}

const char *output_path(const struct output *output, const char *name) {
    char path[PATH_MAX];
    join(output->folder, name, path);
    return arena_format(output->arena, "%s", path);
}

static void close_journal(void *resource) {
    const struct output *output = resource;
    if (output->journal >= 0) {
        close(output->journal);
    }
}

static void remove_if_empty(void *folder) {
    rmdir(folder);
}

static void release_lock(void *lock) {
    unlock_folder(lock);
}

tyto_status output_open(struct output *output) {
    struct arena *arena = output->arena;
    if (output->folder[0] == '\0') {
        return BAD_ARGUMENT(output->context, "the output folder has an empty name");
    }
    if (strlen(output->folder) > PATH_MAX - 3 * NAME_MAX) {
        return BAD_ARGUMENT(output->context, "the output folder has too long a name");
    }
    output->overwrite |= output->context->overwrite;
    output->journal = -1;
    output->record_path =
        output->name
            ? arena_format(arena, "%s/" RECORD_FOLDER "/%s-%016" PRIx64 ".json", output->folder,
                           output->kind, digest_text(0, output->name))
            : arena_format(arena, "%s/" RECORD_FOLDER "/%s.json", output->folder, output->kind);
    if (!output->record_path || !record_read(arena, output->record_path, &output->earlier) ||
        !arena_own(arena, close_journal, output)) {
        return NO_MEMORY(output->context);
    }
    return can_make_parents(output->record_path) ? TYTO_OK : cannot_write(output, output->folder);
}

tyto_status output_open_file(struct output *output, const char *path) {
    char *folder = arena_format(output->arena, "%s", path);
    if (!folder) {
        return NO_MEMORY(output->context);
    }
    output->folder = dirname(folder);
    output->name = file_name(path);
    if (output->name[0] == '\0' || strchr(output->name, '/')) {
        return BAD_ARGUMENT(output->context, "'%s' is not the name of a file", path);
    }
    if (!is_folder(output->folder)) {
        errno = ENOENT;
        return cannot_write(output, path);
    }
    TRY(output_open(output));
    return output_claim(output, output->name);
}

static bool is_input(const struct output *output, const char *path) {
    struct stat target, input;
    if (stat(path, &target) != 0) {
        return false;
    }
    for (int i = 0; i < output->input_count; i++) {
        if (output->inputs[i] && stat(output->inputs[i], &input) == 0 &&
            input.st_dev == target.st_dev && input.st_ino == target.st_ino) {
            return true;
        }
    }
    return false;
}

/* Gives the first part of the name before a slash that is there and is no true folder. */
static bool is_obstructed(const struct output *output, const char *name, char path[PATH_MAX]) {
    join(output->folder, name, path);
    char *within = path + strlen(path) - strlen(name);
    for (char *slash = strchr(within, '/'); slash; slash = strchr(slash + 1, '/')) {
        struct stat status;
        *slash = '\0';
        if (lstat(path, &status) == 0 && !S_ISDIR(status.st_mode)) {
            return true;
        }
        *slash = '/';
    }
    return false;
}

static bool is_unchanged(const struct output *output, const struct recorded_file *file,
                         uint64_t *digest) {
    char path[PATH_MAX];
    return strlen(file->name) < 2 * (size_t)NAME_MAX && !is_obstructed(output, file->name, path) &&
           digest_file(path, digest) && (*digest == file->digest || *digest == file->replaced);
}

bool output_owns(const struct output *output, const char *name) {
    const struct recorded_file *file = record_find(&output->earlier, name);
    uint64_t digest = 0;
    return file && is_unchanged(output, file, &digest);
}

tyto_status output_claim(const struct output *output, const char *name) {
    tyto_context *context = output->context;
    char path[PATH_MAX], room[PATH_MAX];
    if (is_obstructed(output, name, path)) {
        return FAIL(
            context, TYTO_CANNOT_WRITE,
            "%s is a file or a link, where the results need a folder; choose another output", path);
    }
    memcpy(room, path, sizeof room);
    const char *parent = dirname(room);
    /* Audio there would be read as further channels. */
    if ((strchr(name, '/') || has_extension(name, "wav")) && is_input(output, parent)) {
        return FAIL(context, TYTO_CANNOT_WRITE,
                    "%s is an input, and results would be written into it; choose another output",
                    parent);
    }
    struct stat status;
    if (lstat(path, &status) != 0) {
        return errno == ENOENT && can_make_parents(path) ? TYTO_OK : cannot_write(output, path);
    }
    if (is_input(output, path)) {
        return FAIL(context, TYTO_CANNOT_WRITE,
                    "%s is an input, and would be overwritten; choose another output", path);
    }
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        return FAIL(context, TYTO_CANNOT_WRITE, "%s exists and is not a plain file", path);
    }
    if (output->overwrite || output_owns(output, name)) {
        return TYTO_OK;
    }
    return FAIL(context, TYTO_CANNOT_WRITE,
                "%s %s, and would be replaced: choose another output, or give {@overwrite}", path,
                record_find(&output->earlier, name) ? "has changed since tyto wrote it"
                                                    : "is not on record as tyto's own");
}

tyto_status output_claim_all(const struct output *output, const char *const *names, int count) {
    for (int i = 0; i < count; i++) {
        TRY(output_claim(output, names[i]));
    }
    return TYTO_OK;
}

/* Another run may have written the set before the lock was won. */
static tyto_status hold_lock(struct output *output) {
    if (output->lock.path) {
        return TYTO_OK;
    }
    const char *path = arena_format(output->arena, "%s.drafts", output->record_path);
    if (!path) {
        return NO_MEMORY(output->context);
    }
    TRY(lock_folder(output->context, path, &output->lock));
    return arena_own(output->arena, release_lock, &output->lock) &&
                   record_read(output->arena, output->record_path, &output->earlier)
               ? TYTO_OK
               : NO_MEMORY(output->context);
}

static tyto_status begin_drafts(struct output *output) {
    if (!output->drafts && output->unfinished) {
        char prefix[PATH_MAX];
        join(output->folder, output->unfinished, prefix);
        output->drafts = make_numbered_folder(output->arena, prefix);
        if (!output->drafts) {
            TRY(cannot_write(output, prefix));
        }
        return arena_own(output->arena, remove_if_empty, (void *)output->drafts)
                   ? TYTO_OK
                   : NO_MEMORY(output->context);
    }
    if (!output->drafts) {
        TRY(hold_lock(output));
        output->drafts = output->lock.path;
    }
    return TYTO_OK;
}

tyto_status output_stage(struct output *output, const char *name, const char **draft) {
    if (!name) {
        return NO_MEMORY(output->context);
    }
    TRY(begin_drafts(output));
    struct recorded_file entry = {.next = output->written.first,
                                  .name = arena_format(output->arena, "%s", name),
                                  .origin = output->origin};
    struct recorded_file *file = COPY(output->arena, &entry, 1);
    *draft = arena_format(output->arena, "%s/%s", output->drafts, file_name(name));
    if (output->arena->failed) {
        return NO_MEMORY(output->context);
    }
    int descriptor = open(*draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return cannot_write(output, *draft);
    }
    close(descriptor);
    output->written.first = file;
    return TYTO_OK;
}

tyto_status output_print(struct output *output, const char *name, output_printer *print,
                         const void *subject) {
    const char *draft = NULL;
    char path[PATH_MAX];
    TRY(output_stage(output, name, &draft));
    join(output->folder, name, path);
    FILE *file = fopen(draft, "wb");
    if (!file) {
        return cannot_write(output, path);
    }
    struct text text = {.file = file};
    print(&text, subject);
    text_append(&text, "", 0);
    bool written = !ferror(file), printed = !text.failed;
    text_release(&text);
    if (fclose(file) != 0 || !written) {
        return cannot_write(output, path);
    }
    return printed ? TYTO_OK : NO_MEMORY(output->context);
}

struct bytes {
    const void *start;
    size_t size;
};

static void print_bytes(struct text *text, const void *subject) {
    const struct bytes *bytes = subject;
    text->failed |= bytes->size > 0 && fwrite(bytes->start, bytes->size, 1, text->file) < 1;
}

tyto_status output_write(struct output *output, const char *name, const void *bytes, size_t size) {
    return output_print(output, name, print_bytes, &(struct bytes){bytes, size});
}

tyto_status output_write_text(struct output *output, const char *name, struct text *text) {
    tyto_status status = text->failed ? NO_MEMORY(output->context)
                                      : output_write(output, name, text->data, text->length);
    text_release(text);
    return status;
}

tyto_status output_write_json(struct output *output, const char *name, json_t *value) {
    struct text text = {0};
    json_print(&text, json_with_bare_names(value, output->inputs, output->input_count));
    return output_write_text(output, name, &text);
}

tyto_status output_adopt(struct output *output, const char *name) {
    char path[PATH_MAX];
    TRY(hold_lock(output));
    struct recorded_file file = {
        .next = output->earlier.first, .name = name, .origin = output->origin};
    join(output->folder, name, path);
    if (!output_owns(output, name) && digest_file(path, &file.digest)) {
        output->earlier.first = COPY(output->arena, &file, 1);
    }
    return output->arena->failed ? NO_MEMORY(output->context) : TYTO_OK;
}

tyto_status output_journal(struct output *output, const char *line) {
    char path[PATH_MAX];
    TRY(begin_drafts(output));
    join(output->drafts, JOURNAL_NAME, path);
    if (output->journal < 0) {
        output->journal = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    return dprintf(output->journal, "%s\n", line) > 0 ? TYTO_OK : cannot_write(output, path);
}

static tyto_status seal_draft(const struct output *output, struct recorded_file *file) {
    char draft[PATH_MAX];
    join(output->drafts, file_name(file->name), draft);
    int descriptor = open(draft, O_RDONLY | O_CLOEXEC);
    bool on_disk = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL);
    if (descriptor >= 0) {
        close(descriptor);
    }
    if (!on_disk || !digest_file(draft, &file->digest)) {
        return cannot_write(output, draft);
    }
    file->replaced = file->digest;
    return output_claim(output, file->name);
}

static tyto_status move_file(const struct output *output, const char *from, const char *folder,
                             const char *name) {
    char to[PATH_MAX];
    join(folder, name, to);
    return make_parents(to) && rename(from, to) == 0 ? TYTO_OK : cannot_write(output, to);
}

static void remove_emptied_folder(const struct output *output, const char *name) {
    char path[PATH_MAX];
    join(output->folder, name, path);
    if (strchr(name, '/')) {
        rmdir(dirname(path)); /* unless it holds more */
    }
}

static bool has_room_for(const char *folder, const struct recorded_file *files) {
    for (const struct recorded_file *file = files; file; file = file->next) {
        char path[PATH_MAX];
        struct stat status;
        join(folder, file->name, path);
        if (lstat(path, &status) == 0 || errno == ENOTDIR || errno == EACCES) {
            return false;
        }
    }
    return true;
}

/* The first file chooses the folder for all that follow it. The scenes of a batch share one. */
static tyto_status set_aside(const struct output *output, const struct recorded_file *file,
                             const char **aside) {
    char path[PATH_MAX];
    for (int number = 1; !*aside; number++) {
        format_into(path, sizeof path, EARLIER_PREFIX "%d", number);
        const char *folder = output_path(output, path);
        if (!folder) {
            return NO_MEMORY(output->context);
        }
        if (has_room_for(folder, file)) {
            *aside = folder;
            bool is_unknown = same_origin(file->origin, (struct origin){output->origin.place, 0});
            context_notify(output->context, "%s held the results of %s%s%s; they are now in %s",
                           output->folder, is_unknown ? "an earlier release" : "other input",
                           output->name ? " as " : "", output->name ? output->name : "", folder);
        }
    }
    join(output->folder, file->name, path);
    TRY(move_file(output, path, *aside, file->name));
    remove_emptied_folder(output, file->name);
    return TYTO_OK;
}

static tyto_status remove_file(const struct output *output, const char *name) {
    char path[PATH_MAX];
    join(output->folder, name, path);
    if (unlink(path) != 0) {
        return cannot_write(output, path);
    }
    remove_emptied_folder(output, name);
    return TYTO_OK;
}

/* Moves the entries of the files that stay to the new record. Changed files are the user's now. */
static tyto_status clear_earlier(struct output *output, output_keeper keeps, const void *user) {
    struct recorded_file **end = &output->written.first;
    while (*end) {
        end = &(*end)->next;
    }
    const char *aside = NULL;
    for (struct recorded_file *file; (file = output->earlier.first);) {
        output->earlier.first = file->next;
        struct recorded_file *successor = record_find(&output->written, file->name);
        char path[PATH_MAX];
        uint64_t digest = 0;
        if (!is_unchanged(output, file, &digest)) {
            continue;
        }
        join(output->folder, file->name, path);
        if (!successor && (is_input(output, path) || (keeps && keeps(user, file)))) {
            *file = (struct recorded_file){
                .name = file->name, .origin = file->origin, .digest = digest, .replaced = digest};
            *end = file;
            end = &file->next;
        } else if (!same_origin(file->origin, output->origin)) {
            TRY(set_aside(output, file, &aside));
        } else if (successor) {
            successor->replaced = digest;
        } else {
            TRY(remove_file(output, file->name));
        }
    }
    return TYTO_OK;
}

static tyto_status store_record(const struct output *output) {
    char draft[PATH_MAX];
    join(output->lock.path, RECORD_FOLDER, draft);
    bool stored = output->written.first ? record_write(&output->written, draft) &&
                                              rename(draft, output->record_path) == 0
                                        : unlink(output->record_path) == 0 || errno == ENOENT;
    return stored ? TYTO_OK : cannot_write(output, output->record_path);
}

tyto_status output_commit(struct output *output, output_keeper keeps, const void *user) {
    char draft[PATH_MAX];
    int drafts = 0;
    TRY(hold_lock(output));
    for (struct recorded_file *file = output->written.first; file; file = file->next, drafts++) {
        TRY(seal_draft(output, file));
    }
    TRY(clear_earlier(output, keeps, user));
    /* With both digests on record, a run that is killed among the moves blocks no later one. */
    TRY(store_record(output));
    for (struct recorded_file *file = output->written.first; file && drafts > 0;
         file = file->next, drafts--) {
        join(output->drafts, file_name(file->name), draft);
        TRY(move_file(output, draft, output->folder, file->name));
        file->replaced = file->digest;
    }
    if (output->journal >= 0) {
        join(output->drafts, JOURNAL_NAME, draft);
        unlink(draft);
    }
    return store_record(output);
}
