/* From the array options, and what an input carries, to microphone positions in metres. */
#ifndef TYTO_API_ARRAY_SETUP_H
#define TYTO_API_ARRAY_SETUP_H

#include "array/geometry.h"
#include "base/arena.h"
#include "base/context.h"

/* The preset or file that the options name; no microphones if they name none. */
tyto_status load_named_array(tyto_context *context, struct arena *arena,
                             const tyto_array_options *options, struct geometry *named);

/* The named array, or else the one that `input` carries. */
tyto_status choose_array(tyto_context *context, struct arena *arena,
                         const tyto_array_options *options, const struct geometry *named,
                         const char *input, const struct geometry *carried,
                         struct geometry *geometry);

#endif
