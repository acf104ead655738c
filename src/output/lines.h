/* Findings as JSON lines. */
#ifndef TYTO_OUTPUT_LINES_H
#define TYTO_OUTPUT_LINES_H

#include "base/context.h"
#include "io/json.h"
#include "tyto/input.h"

/* Gives the callback the object's members after its "type". Takes over the object. */
tyto_status tell_line(tyto_context *context, tyto_line_callback callback, void *user,
                      const char *type, json_t *object);

#endif
