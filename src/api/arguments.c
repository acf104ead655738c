#include "api/arguments.h"

#include <stdlib.h>

tyto_status check_bounds(tyto_context *context, const struct bounded *values, int count) {
    for (const struct bounded *b = values; b < values + count; b++) {
        bool within = b->value >= b->low && b->value <= b->high;
        if (!within && !(b->zero_is_default && b->value == 0)) {
            return BAD_ARGUMENT(context, "%s must be between %g and %g, not %g", b->option, b->low,
                                b->high, b->value);
        }
    }
    return TYTO_OK;
}

tyto_status hand_over_text(tyto_context *context, struct text *built, char **text) {
    if (built->failed) {
        text_release(built);
        return NO_MEMORY(context);
    }
    *text = built->data;
    return TYTO_OK;
}

tyto_status check_region(tyto_context *context, const tyto_region *region) {
    if (region && !(region->x_min < region->x_max && region->x_max - region->x_min < LONGEST_M &&
                    region->y_min < region->y_max && region->y_max - region->y_min < LONGEST_M)) {
        return BAD_ARGUMENT(context,
                            "--region is XMIN,XMAX,YMIN,YMAX, each minimum below its maximum");
    }
    return TYTO_OK;
}

tyto_status tell_line(tyto_context *context, tyto_line_callback callback, void *user,
                      const char *type, json_t *object) {
    json_t *whole = json_updated(json_pack("{ss}", "type", type), object);
    char *line = json_dumps(whole, JSON_COMPACT | JSON_REAL_PRECISION(7));
    json_decref(whole);
    tyto_status status = !line                  ? NO_MEMORY(context)
                         : callback(user, line) ? TYTO_OK
                                                : FAIL(context, TYTO_CANCELLED, "cancelled");
    free(line);
    return status;
}
