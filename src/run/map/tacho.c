#include "run/map/tacho.h"

#include "map/motion/tacho.h"
#include "run/map/stretch.h"

/* Pulses count too within this many seconds round a stretch. */
#define MARGIN_S 0.25
/* At either end, a stretch may go without a pulse for this many of their distances. */
#define LONGEST_GAP 3.0
enum { FRAMES_PER_READ = 4096, FEWEST_PULSES = 3 };

static void widen_range(struct pulse_finder *finder, const float *samples, int count,
                        size_t stride) {
    for (size_t t = 0; t < (size_t)count; t++) {
        finder->low = fmin(finder->low, samples[t * stride]);
        finder->high = fmax(finder->high, samples[t * stride]);
    }
}

/* Once for its range, and once for its pulses. */
static tyto_status read_pulses(const struct map_input *input, float *samples,
                               struct pulse_finder *finder) {
    struct cursor *c = input->cursor;
    int channels = input->measurement.channels, channel = *input->request->options->tacho;
    int64_t margin = llround(MARGIN_S * input->measurement.recording.rate);
    int64_t first =
        c->stretch.first - margin > c->window.start ? c->stretch.first - margin : c->window.start;
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t at = first; at < c->stretch.end + margin && at < c->window.end;
             at += FRAMES_PER_READ) {
            TRY(window_read(&c->window, at, FRAMES_PER_READ, samples));
            int count = (int)clamp((double)(c->window.end - at), 0, FRAMES_PER_READ);
            if (pass == 0) {
                widen_range(finder, samples + channel, count, channels);
            } else {
                find_pulses(finder, samples + channel, count, channels, at);
            }
        }
    }
    return finder->times.failed ? NO_MEMORY(input->request->context) : TYTO_OK;
}

static tyto_status check_pulses(const struct map_input *input, const double *times, int count) {
    const struct stretch *s = &input->cursor->stretch;
    tyto_context *context = input->request->context;
    const char *path = input->measurement.path;
    int channel = *input->request->options->tacho;
    double rate = input->measurement.recording.rate;
    if (count < FEWEST_PULSES ||
        times[0] - (double)s->first > LONGEST_GAP * (times[1] - times[0]) ||
        (double)s->end - times[count - 1] > LONGEST_GAP * (times[count - 1] - times[count - 2])) {
        return BAD_INPUT(
            context, "%s: the %d pulses of channel %d do not cover the time from %.2f to %.2f s",
            path, count, channel, (double)s->first / rate, (double)s->end / rate);
    }
    int uneven = find_uneven_pulse(times, count);
    return uneven == 0
               ? TYTO_OK
               : BAD_INPUT(
                     context,
                     "%s: channel %d has uneven pulses at %.3f s, so it misses some or is no tacho",
                     path, channel, times[uneven] / rate);
}

static tyto_status make_knots(const struct map_input *input, struct arena *arena,
                              const struct vector *times, double pulses_a_turn,
                              struct knots *knots) {
    TRY(check_pulses(input, times->items, times->count));
    double *time_s = COPY(arena, (const double *)times->items, times->count);
    tyto_point *angle = NEW(arena, tyto_point, times->count);
    for (int i = 0; i < times->count && !arena->failed; i++) {
        time_s[i] /= input->measurement.recording.rate;
        angle[i].x = 2 * PI * i / pulses_a_turn;
    }
    *knots = (struct knots){.count = times->count, .time_s = time_s, .value = angle};
    return arena->failed ? NO_MEMORY(input->request->context) : TYTO_OK;
}

tyto_status read_tacho(const struct map_input *input, struct arena *arena, double pulses_a_turn,
                       struct knots *knots) {
    struct pulse_finder finder = {.low = INFINITY, .high = -INFINITY};
    float *samples = NEW(arena, float, FRAMES_PER_READ * input->measurement.channels);
    tyto_status status =
        samples ? read_pulses(input, samples, &finder) : NO_MEMORY(input->request->context);
    if (status == TYTO_OK) {
        status = make_knots(input, arena, &finder.times, pulses_a_turn, knots);
    }
    vector_release(&finder.times);
    return status;
}
