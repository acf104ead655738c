/* The sound from a point, as it would be at the reference: a delay-and-sum beam in time. */
#ifndef TYTO_OUTPUT_MAP_LISTEN_H
#define TYTO_OUTPUT_MAP_LISTEN_H

#include "output/folder/output.h"
#include "result/map_result.h"

#define LISTEN_FILE "listen-%d-%d.wav"

/* Stages the LISTEN_FILE of each case and point. */
tyto_status save_listening(struct output *output, const tyto_map_result *result,
                           const tyto_save_options *options);

/* A few seconds of each of the loudest sources that keep still in a file, for the report. */
tyto_status hear_sources(tyto_context *context, const tyto_map_result *result, json_t **sounds);

#endif
