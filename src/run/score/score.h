/* Compares results on disk with their truth. Both scores start as zeros. */
#ifndef TYTO_RUN_SCORE_SCORE_H
#define TYTO_RUN_SCORE_SCORE_H

#include "result/scores.h"

/* The score has its inputs. */
tyto_status score_mapping(tyto_context *context, struct arena *arena,
                          const tyto_array_options *options, tyto_map_score *score);
tyto_status score_scenes(tyto_context *context, const char *reference, const char *prediction,
                         int classes, tyto_scene_score *score);

#endif
