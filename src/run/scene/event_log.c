#include "run/scene/event_log.h"

#include "base/temporary.h"

#include <errno.h>

tyto_status open_event_log(tyto_context *context, struct arena *arena, struct event_log *log) {
    TRY(open_temporary(context, arena, &log->events));
    return open_temporary(context, arena, &log->powers);
}

void log_event(struct event_log *log, const struct event *event, float power) {
    if (fwrite(event, sizeof *event, 1, log->events) != 1 ||
        fwrite(&power, sizeof power, 1, log->powers) != 1) {
        log->error = errno;
    }
    log->count++;
}

static bool read_back(FILE *file, void *items, size_t size, size_t count) {
    return fseek(file, 0, SEEK_SET) == 0 && fread(items, size, count, file) == count;
}

tyto_status read_event_log(tyto_context *context, struct arena *arena, const struct event_log *log,
                           struct scene_frames *frames) {
    struct event *events = NEW(arena, struct event, log->count);
    float *powers = NEW(arena, float, log->count);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    frames->events = (struct event_list){.count = log->count, .event = events};
    frames->power = powers;
    errno = log->error;
    return !log->error && read_back(log->events, events, sizeof *events, log->count) &&
                   read_back(log->powers, powers, sizeof *powers, log->count)
               ? TYTO_OK
               : temporary_failed(context);
}
