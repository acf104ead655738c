/* A scene's page. */
#ifndef TYTO_OUTPUT_SCENE_REPORT_H
#define TYTO_OUTPUT_SCENE_REPORT_H

#include "array/events.h"
#include "output/scene/stem_files.h"

/* Reads the objects' audio back from `files`. */
tyto_status print_scene_report(tyto_context *context, const tyto_scene_result *result,
                               const struct scene_record *record, const struct event_list *events,
                               const struct stem_files *files, struct text *page);

#endif
