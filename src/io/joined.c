/* Consecutive parts of one recording. */
#include "io/readers.h"

struct joined {
    tyto_context *context;
    const struct measurement *parts;
    int count;
};

static tyto_status read_joined(void *source, int64_t first, int count, float *samples, int *got) {
    const struct joined *joined = source;
    *got = 0;
    for (int i = 0; i < joined->count && *got < count; i++) {
        const struct measurement *part = &joined->parts[i];
        const struct recording *recording = &part->recording;
        if (first >= recording->frames) {
            first -= recording->frames;
            continue;
        }
        int wanted = (int)fmin(count - *got, (double)(recording->frames - first)), own = 0;
        TRY(recording->read(recording->source, first, wanted,
                            samples + (size_t)*got * part->channels, &own));
        if (own < wanted && i + 1 < joined->count) {
            return BAD_INPUT(joined->context,
                             "%s is cut short, so the parts after it have no place in time",
                             part->path);
        }
        *got += own;
        first = 0;
    }
    return TYTO_OK;
}

static tyto_status check_part(tyto_context *context, const struct measurement *part,
                              const struct measurement *first) {
    const struct recording *own = &part->recording;
    if (part->open_case || own->frames == ENDLESS) {
        return BAD_INPUT(context, "%s is no recording of a known length, so it cannot be joined",
                         part->path);
    }
    if (part->channels != first->channels || own->rate != first->recording.rate) {
        return BAD_INPUT(context,
                         "%s has %d channels at %g Hz, but %s has %d at %g Hz, so they are not "
                         "parts of one recording",
                         part->path, part->channels, own->rate, first->path, first->channels,
                         first->recording.rate);
    }
    if (own->full_scale != first->recording.full_scale || part->in_pascals != first->in_pascals ||
        part->order != first->order) {
        return BAD_INPUT(context,
                         "%s has another unit or order of channels than %s, so they are not parts "
                         "of one recording",
                         part->path, first->path);
    }
    return TYTO_OK;
}

tyto_status join_recordings(tyto_context *context, struct arena *arena,
                            const struct measurement *parts, int count, struct measurement *whole) {
    const char *path = whole->path;
    struct joined joined = {.context = context, .parts = parts, .count = count};
    *whole = parts[0];
    whole->path = path;
    whole->recording.frames = 0;
    whole->recording.read = read_joined;
    whole->recording.source = COPY(arena, &joined, 1);
    for (int i = 0; i < count; i++) {
        TRY(check_part(context, &parts[i], parts));
        whole->recording.frames += parts[i].recording.frames;
        whole->recording.rewinds &= parts[i].recording.rewinds;
    }
    return arena->failed ? NO_MEMORY(context) : TYTO_OK;
}
