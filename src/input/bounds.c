#include "input/bounds.h"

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

tyto_status check_region(tyto_context *context, const tyto_region *region) {
    if (region && !(region->x_min < region->x_max && region->x_max - region->x_min < LONGEST_M &&
                    region->y_min < region->y_max && region->y_max - region->y_min < LONGEST_M)) {
        return BAD_ARGUMENT(context,
                            "{@region} is XMIN,XMAX,YMIN,YMAX, each minimum below its maximum");
    }
    return TYTO_OK;
}
