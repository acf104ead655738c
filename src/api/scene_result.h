/* What was found in scenes, and the files that hold it. */
#ifndef TYTO_API_SCENE_RESULT_H
#define TYTO_API_SCENE_RESULT_H

#include "api/scene_setup.h"
#include "api/stem_files.h"

struct scene_record {
    tyto_scene scene; /* its texts are valid UTF-8; it has no name if the input failed */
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

json_t *hint_json(int frame, const tyto_point *directions, int count);
json_t *event_json(const struct event *event, const tyto_object *object);
json_t *object_json(const tyto_object *object);
json_t *scene_json(const tyto_scene_result *result, const struct scene_record *record);

/* Reads the objects' audio back from `files`. */
tyto_status print_scene_report(tyto_context *context, const tyto_scene_result *result,
                               const struct scene_record *record, const struct event_list *events,
                               const struct stem_files *files, struct text *page);

/* Gives every member of the communicator all records. */
tyto_status join_scenes(tyto_context *context, tyto_scene_result *result);

#endif
