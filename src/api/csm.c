#include "run/csm.h"
#include "options/table.h"

#include <stdlib.h>

struct owned_csm {
    tyto_csm csm; /* It comes first, so that the caller's pointer is that of the whole. */
    struct arena arena;
};

tyto_csm_options tyto_csm_defaults(void) {
    tyto_csm_options options = {0};
    set_initial_options(tyto_csm_table, &options);
    return options;
}

tyto_status tyto_csm_input(tyto_context *context, const tyto_input *input,
                           const tyto_csm_options *options, tyto_csm **csm) {
    context_begin(context);
    *csm = NULL;
    TRY(check_options(context, tyto_csm_table, options));
    TRY(check_inputs(context, input, 1));
    struct owned_csm *owned = calloc(1, sizeof *owned);
    if (!owned) {
        return NO_MEMORY(context);
    }
    tyto_status status = average_recording(context, &owned->arena, input, options, &owned->csm);
    if (status == TYTO_OK) {
        *csm = &owned->csm;
    } else {
        tyto_csm_destroy(&owned->csm);
    }
    return status;
}

void tyto_csm_destroy(tyto_csm *csm) {
    struct owned_csm *owned = (struct owned_csm *)csm;
    if (owned) {
        arena_release(&owned->arena);
        free(owned);
    }
}
