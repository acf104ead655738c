#include "tyto/check.h"
#include "api/text.h"
#include "options/table.h"
#include "output/check.h"
#include "run/check.h"
#include <stdlib.h>

tyto_status tyto_check_input(tyto_context *context, const tyto_input *input,
                             const tyto_check_options *options, tyto_check **check) {
    context_begin(context);
    *check = NULL;
    TRY(check_options(context, tyto_check_table, options));
    TRY(check_inputs(context, input, 1));
    *check = calloc(1, sizeof **check);
    tyto_status status = *check ? check_input(context, input, options, *check) : NO_MEMORY(context);
    if (status != TYTO_OK) {
        tyto_check_destroy(*check);
        *check = NULL;
    }
    return status;
}

void tyto_check_destroy(tyto_check *check) {
    if (check) {
        arena_release(&check->arena);
        free(check);
    }
}

const tyto_check_findings *tyto_check_findings_of(const tyto_check *check) {
    return &check->findings;
}

tyto_status tyto_check_text(tyto_context *context, const tyto_check *check, tyto_format format,
                            char **text) {
    context_begin(context);
    *text = NULL;
    struct text built = {0};
    print_check(&built, check, format);
    return hand_over_text(context, &built, text);
}

tyto_status tyto_check_save(tyto_context *context, const tyto_check *check, const char *folder) {
    context_begin(context);
    return visit_check_folder(context, check, folder, true);
}
