#include "scene/objects/chunker.h"

#include "scene/objects/tuning.h"

#include <limits.h>

void chunker_start(struct chunker *c, struct arena *arena) {
    c->overlap = c->chunk_frames / 8 * 2;
    c->capacity = samples_between(c, 0, 2 * c->chunk_frames);
    c->buffer = NEW(arena, float, (size_t)c->channels * c->capacity);
    chunker_rewind(c);
}

void chunker_rewind(struct chunker *c) {
    c->base = 0;
    c->received = 0;
    c->next_chunk = 0;
    c->next_hint = c->on_hint ? HINT_FRAMES : INT_MAX;
    c->done = 0;
}

static tyto_status give_chunk(struct chunker *c, int first, int frames, int end) {
    struct chunk_span span = {
        .first = first, .frames = frames, .kept_from = c->done, .kept_to = end};
    TRY(c->on_chunk(c->user, span));
    c->done = end;
    return TYTO_OK;
}

static tyto_status give_next_chunk(struct chunker *c) {
    int first = c->next_chunk, end = first + c->chunk_frames;
    TRY(give_chunk(c, first, c->chunk_frames, end - c->overlap / 2));
    for (int channel = 0; channel < c->channels; channel++) {
        memmove(buffered(c, channel, c->base), buffered(c, channel, first),
                samples_between(c, first, end) * sizeof(float));
    }
    c->base = first;
    c->next_chunk = end - c->overlap;
    return TYTO_OK;
}

static bool is_full(const struct chunker *c) {
    return c->received == frame_start(c, c->next_chunk + c->chunk_frames);
}

tyto_status chunker_push(struct chunker *c, const float *samples, int count) {
    while (count > 0) {
        if (is_full(c)) {
            TRY(give_next_chunk(c));
        }
        int due = min_int(c->next_chunk + c->chunk_frames, c->next_hint);
        int taken = min_int(count, (int)(frame_start(c, due) - c->received));
        for (int channel = 0; channel < c->channels; channel++) {
            float *to = buffered(c, channel, c->base) + (c->received - frame_start(c, c->base));
            for (size_t t = 0; t < (size_t)taken; t++) {
                to[t] = samples[t * c->stride + c->column[channel]];
            }
        }
        samples += (size_t)taken * c->stride;
        count -= taken;
        c->received += taken;
        if (due == c->next_hint && c->received == frame_start(c, due)) {
            c->next_hint += HINT_FRAMES;
            TRY(c->on_hint(c->user, due));
        }
    }
    return c->is_live && is_full(c) ? give_next_chunk(c) : TYTO_OK;
}

tyto_status chunker_finish(struct chunker *c) {
    int end = c->done, filled = (int)(c->received - frame_start(c, c->base));
    while (frame_start(c, end) < c->received) {
        end++;
    }
    for (int channel = 0; channel < c->channels; channel++) {
        memset(buffered(c, channel, c->base) + filled, 0, (c->capacity - filled) * sizeof(float));
    }
    int first = max_int(end - c->chunk_frames, 0);
    return end > 0 ? give_chunk(c, first, max_int(end - first, LEAST_FRAMES), end) : TYTO_OK;
}
