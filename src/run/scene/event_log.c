#include "run/scene/event_log.h"

#include <errno.h>
#include <string.h>

static void close_file(void *file) {
    fclose(file);
}

tyto_status open_temporary(tyto_context *context, struct arena *arena, FILE **file) {
    *file = tmpfile();
    if (!*file) {
        return FAIL(context, TYTO_CANNOT_WRITE, "cannot make a temporary file: %s",
                    strerror(errno));
    }
    return arena_own(arena, close_file, *file) ? TYTO_OK : NO_MEMORY(context);
}

tyto_status open_event_log(tyto_context *context, struct arena *arena, struct event_log *log) {
    TRY(open_temporary(context, arena, &log->events));
    return open_temporary(context, arena, &log->powers);
}

void log_event(struct event_log *log, const struct event *event, float power) {
    fwrite(event, sizeof *event, 1, log->events);
    fwrite(&power, sizeof power, 1, log->powers);
    log->count++;
}

static bool read_back(FILE *file, void *items, size_t size, size_t count) {
    return !ferror(file) && fseek(file, 0, SEEK_SET) == 0 &&
           fread(items, size, count, file) == count;
}

tyto_status read_event_log(tyto_context *context, struct arena *arena, const struct event_log *log,
                           struct scene_frames *frames) {
    struct event *events = NEW(arena, struct event, log->count);
    float *powers = NEW(arena, float, log->count);
    TRY(arena->failed ? NO_MEMORY(context) : TYTO_OK);
    frames->events = (struct event_list){.count = log->count, .event = events};
    frames->power = powers;
    return read_back(log->events, events, sizeof *events, log->count) &&
                   read_back(log->powers, powers, sizeof *powers, log->count)
               ? TYTO_OK
               : FAIL(context, TYTO_CANNOT_WRITE, "cannot write the events to a temporary file");
}
