#include "run/map/interval.h"

#include "run/map/gate.h"
#include "run/map/plan.h"
#include "run/map/stretch.h"

/* At most this many seconds of a stream with moving sources are held in memory. */
#define LONGEST_MOVING_STREAM_S 10.0
/* This many more seconds are held, for the sound's way and a tacho's pulses. */
#define MOVING_MEMORY_S 2.0
/* The sound before an impact is taken off it only if it lasts this many seconds. */
#define SHORTEST_REST_S 0.04
/* An impact fades in and out over this many seconds. */
#define IMPACT_FADE_S 3e-3
enum { FRAMES_PER_TEST = 4096 };

struct reading {
    struct cursor *cursor;
    struct channel_test *test; /* sees the stretch as it passes; or NULL */
    int block;
};

static tyto_status read_interval(void *source, struct gate *gate, int64_t first, int count,
                                 float *samples) {
    const struct reading *r = source;
    struct cursor *c = r->cursor;
    TRY(settle_end(c, first, first + count, r->block));
    gate->end = c->stretch.end;
    gate->close = c->window.end;
    TRY(window_read(&c->window, first, count, samples));
    int from = (int)clamp((double)(gate->first - first), 0, count),
        to = (int)clamp((double)(gate->end - first), from, count);
    return test_samples(r->test, samples + (size_t)from * gate->stride, to - from);
}

static tyto_status read_plain(void *source, struct gate *gate, int64_t first, int count,
                              float *samples) {
    (void)gate;
    return window_read(source, first, count, samples);
}

struct gate plain_gate(const struct map_input *input, const struct loaded_case *loaded,
                       int64_t first, int64_t end) {
    return (struct gate){.first = first,
                         .end = end,
                         .open = first,
                         .close = end,
                         .column = loaded->wiring.channel,
                         .stride = input->measurement.channels,
                         .gain = loaded->gain,
                         .read = read_plain,
                         .source = &input->cursor->window};
}

static tyto_status test_frames(const struct map_input *input, struct arena *scratch,
                               struct channel_test *test, int64_t first, int64_t end) {
    float *samples = NEW(scratch, float, FRAMES_PER_TEST * input->measurement.channels);
    if (!samples) {
        return NO_MEMORY(test->context);
    }
    for (int64_t at = first; at < end; at += FRAMES_PER_TEST) {
        int count = (int)fmin(FRAMES_PER_TEST, (double)(end - at));
        TRY(context_progress(test->context, "reading",
                             (double)(at - first) / (double)(end - first)));
        TRY(window_read(&input->cursor->window, at, count, samples));
        TRY(test_samples(test, samples, count));
    }
    return TYTO_OK;
}

/* All of the gate's energy counts for the impact's own time. */
static tyto_status measure_impact(const struct map_input *input, struct arena *arena,
                                  struct loaded_case *loaded) {
    const struct stretch *s = &input->cursor->stretch;
    int64_t fade = llround(IMPACT_FADE_S * loaded->rate), before = s->first - s->lead;
    struct gate gate = plain_gate(input, loaded, before - fade, s->end + fade);
    double frames = (double)(gate.end - gate.first), own = (double)(s->end - s->first);
    if ((double)s->rest >= SHORTEST_REST_S * loaded->rate && !input->request->options->background) {
        struct gate rest = plain_gate(input, loaded, before - s->rest, before);
        TRY(measure_gate(input, arena, &rest, loaded, &loaded->background));
        /* A fade passes three eighths of its length. */
        double lost = 1.25 * (double)fade;
        csm_scale(&loaded->background, (frames - lost) / own / (1 - lost / (double)s->rest));
    }
    TRY(measure_gate(input, arena, &gate, loaded, &loaded->csm));
    csm_scale(&loaded->csm, frames / own);
    return TYTO_OK;
}

static tyto_status hold_moving_stream(const struct map_input *input, int block) {
    struct cursor *c = input->cursor;
    double rate = input->measurement.recording.rate;
    if (!input->measurement.recording.peek) {
        return settle_end(c, c->stretch.end, c->stretch.end, block);
    }
    int64_t most = c->stretch.first + llround(LONGEST_MOVING_STREAM_S * rate);
    c->window.memory = (int64_t)(fmin((double)(c->stretch.end - c->stretch.first),
                                      LONGEST_MOVING_STREAM_S * rate) +
                                 MOVING_MEMORY_S * rate);
    TRY(settle_end(c, c->stretch.first, most, block));
    return c->stretch.end <= most + block
               ? TYTO_OK
               : BAD_INPUT(
                     input->request->context,
                     "%s is a stream, so moving sources need an {@interval_s} of at most %g s",
                     input->measurement.path, LONGEST_MOVING_STREAM_S);
}

static tyto_status plan_stretch(const struct map_input *input, struct arena *arena,
                                struct arena *scratch, struct loaded_case *loaded) {
    struct cursor *c = input->cursor;
    double interval = input->request->options->interval_s * loaded->rate;
    /* All cases get the same bins. */
    double frames =
        fmin(interval > 0 ? round(interval) : INFINITY, (double)(c->window.end - c->window.start));
    TRY(plan_recording(input, arena, scratch, (int64_t)frames, loaded));
    c->window.memory =
        (int64_t)fmax((double)c->window.memory, 3.0 * loaded->block + loaded->rate / 2);
    return input->request->moves ? hold_moving_stream(input, loaded->block) : TYTO_OK;
}

tyto_status load_stretch(const struct map_input *input, struct arena *arena, struct arena *scratch,
                         struct channel_test *test, struct loaded_case *loaded) {
    struct cursor *c = input->cursor;
    const struct stretch *s = &c->stretch;
    *loaded = c->wired;
    loaded->rate = input->measurement.recording.rate;
    TRY(plan_stretch(input, arena, scratch, loaded));
    int64_t first = s->first - s->rest;
    struct channel_test *running = test;
    if (c->average) {
        TRY(go_on_testing(c->average, input, &c->wired, test, first, s->end, &running));
    } else {
        TRY(begin_recording_test(test, scratch, &input->measurement, first, s->end - first,
                                 loaded->gain));
    }
    if (c->finder || input->request->moves) {
        TRY(test_frames(input, scratch, test, first, s->end));
        if (c->finder) {
            TRY(measure_impact(input, arena, loaded));
        }
    } else {
        struct reading reading = {.cursor = c, .test = running, .block = loaded->block};
        struct gate gate = plain_gate(input, loaded, s->first, s->end);
        gate.open = c->window.start;
        gate.close = c->window.end;
        gate.read = read_interval;
        gate.source = &reading;
        TRY(measure_gate(input, arena, &gate, loaded, &loaded->csm));
    }
    loaded->start = s->first;
    loaded->frames = s->end - s->first;
    loaded->seconds = (double)loaded->frames / loaded->rate;
    return c->average ? take_average(c->average, test, loaded) : end_recording_test(test);
}
