/* DCASE task 3 label files. */
#ifndef TYTO_IO_DCASE_H
#define TYTO_IO_DCASE_H

#include "array/events.h"
#include "base/arena.h"
#include "base/context.h"
#include "base/text.h"

/* Polar or Cartesian, with or without a header, source numbers and distances. The events are
 * sorted by frame, and keep the file's order within one. An empty file has none. */
tyto_status read_events(tyto_context *context, struct arena *arena, const char *path,
                        struct event_list *list);

tyto_status check_classes(tyto_context *context, const char *path, const struct event_list *list,
                          int classes);

/* One row, in whole degrees or in the seven columns of the official scorer. */
void print_event(struct text *text, const struct event *event, bool cartesian);

#endif
