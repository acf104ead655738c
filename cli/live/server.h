/* The live page's server. It holds a page and the latest results, and reads no files. */
#ifndef TYTO_CLI_LIVE_SERVER_H
#define TYTO_CLI_LIVE_SERVER_H

#include "options.h"

enum live_page { MAP_PAGE, SCENE_PAGE };

extern const struct flags serve_flags;

bool server_is_wanted(void);
/* Prints the URL, or exits. */
void server_start(enum live_page page);
/* Lets browsers fetch the last results first. */
void server_stop(void);

/* A line of JSON. */
void server_tell(const char *line);
void server_tell_audio(int id, int64_t first_sample, double rate_hz, const float *samples,
                       int count);

/* Waits until an input that could run ahead is due at this time. An earlier time starts anew. */
void keep_pace(double time_s);

#endif
