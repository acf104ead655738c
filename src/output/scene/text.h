/* Scenes as a table, as CSV and as JSON. */
#ifndef TYTO_OUTPUT_SCENE_TEXT_H
#define TYTO_OUTPUT_SCENE_TEXT_H

#include "io/json.h"
#include "result/scene_result.h"

json_t *hint_json(int frame, const tyto_point *directions, int count);
json_t *event_json(const struct event *event, double power, const tyto_object *object);
json_t *object_json(const tyto_object *object);
json_t *residual_json(const tyto_residual *residual);
/* Prints its level and its sound from one direction, as a part of a sentence. */
void describe_residual(struct text *text, const tyto_residual *residual);
json_t *scene_json(const tyto_scene_result *result, const struct scene_record *record);

void print_scenes(struct text *text, const tyto_scene_result *result, tyto_format format);

#endif
