#include "output/lines.h"
#include <stdlib.h>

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
