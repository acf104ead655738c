/* What was found in scenes, and the files that hold it. */
#ifndef TYTO_API_SCENE_RESULT_H
#define TYTO_API_SCENE_RESULT_H

#include "api/scene_setup.h"
#include "io/audio.h"
#include "io/file.h"

struct audio_span {
    int64_t first, count; /* samples; none if the object has no file */
};

struct scene_record {
    tyto_scene scene; /* its texts are valid UTF-8 */
    double rate;
    int microphones;
    int *channel;
    const char *baffle;      /* NULL where there is no choice */
    struct audio_span *span; /* of each object */
    int warnings;
    const char **warning;
};

struct tyto_scene_result {
    struct arena arena;
    tyto_scene_model *model;
    const char *array_name; /* or NULL */
    int scenes;
    struct scene_record *record;
};

#define OBJECT_FILE "object-%d.wav"
#define RESIDUAL_FILE "residual.wav"

json_t *hint_json(int frame, const tyto_point *directions, int count);
json_t *event_json(const struct event *event, const tyto_object *object);
json_t *object_json(const tyto_object *object);
json_t *scene_json(const tyto_scene_result *result, const struct scene_record *record);

/* The audio files of one input, while they are being written. */
struct stem_files {
    struct output *output;
    int channels, rate;
    bool pad;
    struct text files; /* a struct stem_file for the residual, and then for each object */
};

struct stem_file {
    struct audio_writer *writer; /* NULL before the first samples and after the last */
    const char *temporary;
    struct audio_span span;
};

/* NULL if the object has no file. */
const struct stem_file *stem_file_of(const struct stem_files *files, int number);
tyto_status stem_files_write(struct stem_files *files, int number, int64_t first,
                             const float *samples, int count);
/* A padded file stays open. */
tyto_status stem_files_end(struct stem_files *files, int number);
tyto_status stem_files_finish(struct stem_files *files, int64_t length);

/* Reads the objects' audio back from `files`. */
tyto_status print_scene_report(tyto_context *context, const tyto_scene_result *result,
                               const struct scene_record *record, const struct event_list *events,
                               const struct stem_files *files, struct text *page);

/* The name for an input's results, which clashes with none that is taken. NULL if memory runs out.
 */
const char *free_name(struct arena *arena, const char *path, const char *const *taken, int count);

/* `found` holds the events. Commits the audio too. */
tyto_status save_scene(const tyto_scene_options *options, const tyto_scene_result *result,
                       const struct scene_record *record, const char *name,
                       const struct text *found, const struct stem_files *stems);

/* Gives every member of the team all records. */
tyto_status join_scenes(tyto_context *context, tyto_scene_result *result);

#endif
