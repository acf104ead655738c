/* Writing a set of results into a folder, so that nothing is lost. Files are drafted apart and then
 * take their places together. Only files on the set's record, unchanged since, are replaced or
 * removed, and those of another origin move to a folder earlier-N. */
#ifndef TYTO_OUTPUT_FOLDER_OUTPUT_H
#define TYTO_OUTPUT_FOLDER_OUTPUT_H

#include "base/text.h"
#include "output/folder/folders.h"
#include "output/folder/record.h"

/* Set the members down to `unfinished`, and call output_open. It must stay where it is until the
 * arena is released, which discards the drafts. */
struct output {
    tyto_context *context;
    struct arena *arena;
    const char *folder;
    const char *kind, *name;   /* of the set; the name is NULL if a folder has one of the kind */
    const char *const *inputs; /* never replaced; any may be NULL */
    int input_count;
    struct origin origin;
    bool overwrite; /* as the context's, for this set */
    /* For results that cannot be made again: drafts lie in a folder UNFINISHED-N, in the open, and
     * stay there unless they are committed. */
    const char *unfinished;

    struct record earlier, written;
    const char *record_path, *drafts;
    struct locked_folder lock;
    int journal; /* a descriptor, or -1 */
};

/* Reads the record and checks that the folder can be written. It makes nothing. */
tyto_status output_open(struct output *output);
/* The same for a set of one file, whose `name` it sets and claims. */
tyto_status output_open_file(struct output *output, const char *path);

/* NULL if memory runs out. */
const char *output_path(const struct output *output, const char *name);
/* Whether the file is on the record, and unchanged. */
bool output_owns(const struct output *output, const char *name);
/* Fails if this file may not be written. Call it before the work, to refuse early. */
tyto_status output_claim(const struct output *output, const char *name);
tyto_status output_claim_all(const struct output *output, const char *const *names, int count);

/* Gives the path at which to write the draft. A NULL name means that memory ran out. */
tyto_status output_stage(struct output *output, const char *name, const char **draft);
tyto_status output_write(struct output *output, const char *name, const void *bytes, size_t size);
/* Also releases the text. */
tyto_status output_write_text(struct output *output, const char *name, struct text *text);
/* Writes what `print` appends to a text, without holding all of that in memory. */
typedef void output_printer(struct text *text, const void *subject);
tyto_status output_print(struct output *output, const char *name, output_printer *print,
                         const void *subject);
/* Takes over the value, and writes it without the folders of the inputs. */
tyto_status output_write_json(struct output *output, const char *name, json_t *value);
/* Puts a file that is there on the earlier record, as it is now. */
tyto_status output_adopt(struct output *output, const char *name);
/* Adds a line to the unfinished folder's journal, which a commit removes. */
tyto_status output_journal(struct output *output, const char *line);

/* Whether an earlier file that is not written again stays. */
typedef bool (*output_keeper)(const void *user, const struct recorded_file *file);

/* `keeps` may be NULL. The record gets `written.note`. */
tyto_status output_commit(struct output *output, output_keeper keeps, const void *user);

#endif
