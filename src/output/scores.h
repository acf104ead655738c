/* Scores as text and as files. */
#ifndef TYTO_OUTPUT_SCORES_H
#define TYTO_OUTPUT_SCORES_H

#include "base/text.h"
#include "result/scores.h"

void print_map_score(struct text *text, const tyto_map_score *score, tyto_format format);
tyto_status save_map_score(tyto_context *context, const tyto_map_score *score, const char *folder);
void print_scene_score(struct text *text, const tyto_scene_score *score, tyto_format format);

#endif
