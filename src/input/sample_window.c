#include "input/sample_window.h"

#include <stdlib.h>
#include <string.h>

enum { FRAMES_PER_READ = 4096 };

static int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

void release_sample_window(void *window) {
    free(((struct sample_window *)window)->samples);
}

static float *frame_at(const struct sample_window *w, int64_t frame) {
    return w->samples + (frame - w->base) * w->measurement->channels;
}

static tyto_status make_room(struct sample_window *w, int64_t first, int64_t end) {
    size_t frame_size = w->measurement->channels * sizeof(float);
    bool jumps = first > w->base + w->held + (w->measurement->recording.peek ? w->memory : 0);
    if (first < w->base || jumps || w->held == 0) {
        w->base = first;
        w->held = 0;
    }
    int64_t dropped = earlier(first - w->memory - w->base, w->held);
    if (end - w->base > w->capacity && dropped > 0) {
        memmove(w->samples, frame_at(w, w->base + dropped), (w->held - dropped) * frame_size);
        w->base += dropped;
        w->held -= dropped;
    }
    if (end - w->base > w->capacity) {
        int64_t capacity = (end - w->base) * 3 / 2;
        float *larger = realloc(w->samples, capacity * frame_size);
        if (!larger) {
            return NO_MEMORY(w->context);
        }
        w->samples = larger;
        w->capacity = capacity;
    }
    return TYTO_OK;
}

static tyto_status read_checked(const struct sample_window *w, int64_t first, int count, int *got) {
    const struct measurement *m = w->measurement;
    TRY(m->recording.read(m->recording.source, first, count, frame_at(w, first), got));
    return check_wired_samples(w->context, m->path, m->recording.rate, first, *got, m->channels,
                               w->wiring, frame_at(w, first));
}

static tyto_status read_more(struct sample_window *w, int count) {
    const struct measurement *m = w->measurement;
    int64_t first = w->base + w->held;
    int got = 0;
    TRY(live_absorb(w->watch, read_checked(w, first, count, &got)));
    if (live_has_ended(w->watch)) {
        got = 0;
    }
    w->held += got;
    if (got < count) {
        w->end = first + got;
    }
    if (got < count && !m->recording.peek) {
        context_warn(w->context, "%s is cut off at %.3f s, and is read that far", m->path,
                     (double)w->end / m->recording.rate);
    }
    int64_t fresh = w->start + w->drawn;
    if (w->sonographer && fresh >= first && fresh < first + got) {
        sonographer_push(w->sonographer, frame_at(w, fresh) + w->drawn_channel,
                         (int)(first + got - fresh), m->channels);
        w->drawn = first + got - w->start;
    }
    return TYTO_OK;
}

tyto_status window_reach(struct sample_window *w, int64_t first, int64_t end) {
    first = later(first, w->start);
    if (first >= earlier(end, w->end)) {
        return TYTO_OK;
    }
    TRY(make_room(w, first, earlier(end, w->end)));
    for (int64_t missing; (missing = earlier(end, w->end) - w->base - w->held) > 0;) {
        TRY(read_more(w, (int)earlier(missing, FRAMES_PER_READ)));
    }
    return TYTO_OK;
}

tyto_status window_read(struct sample_window *w, int64_t first, int count, float *samples) {
    size_t channels = w->measurement->channels;
    TRY(window_reach(w, first, first + count));
    int64_t from = later(first, w->start), to = earlier(first + count, w->end);
    if (to - from < count) {
        memset(samples, 0, count * channels * sizeof(float));
    }
    if (from < to) {
        memcpy(samples + (from - first) * channels, frame_at(w, from),
               (to - from) * channels * sizeof(float));
    }
    return TYTO_OK;
}
