/* Text that the library hands to its caller. */
#ifndef TYTO_API_TEXT_H
#define TYTO_API_TEXT_H

#include "base/context.h"
#include "base/text.h"

/* The caller frees it with tyto_text_free. */
static inline tyto_status hand_over_text(tyto_context *context, struct text *built, char **text) {
    if (built->failed) {
        text_release(built);
        return NO_MEMORY(context);
    }
    *text = built->data;
    return TYTO_OK;
}

#endif
