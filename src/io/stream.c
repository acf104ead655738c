#include "io/stream.h"

#include <math.h>
#include <string.h>

/* A stream can be read again this many seconds back. */
#define PEEK_SECONDS 0.4
/* What can be read again is limited to this many values, for streams with very many channels. */
enum { MOST_PEEKED_VALUES = 1 << 24 };

struct stream {
    tyto_context *context;
    const char *name;
    block_reader read;
    void *user;
    size_t channels;
    int capacity, held; /* frames of the window, */
    int64_t base;       /* which begins here and ends where the reader stands */
    float *window;
    bool ended;
};

static tyto_status pull(struct stream *s, float *samples, int count, int *got) {
    for (*got = 0; *got < count && !s->ended;) {
        int more = 0;
        TRY(s->read(s->user, samples + *got * s->channels, count - *got, &more));
        s->ended = more == 0;
        *got += more;
    }
    return TYTO_OK;
}

static tyto_status move_window(struct stream *s, int64_t first) {
    if (first < s->base) {
        return BAD_INPUT(s->context, "%s is a stream, and cannot be read again", s->name);
    }
    while (s->base + s->held < first && !s->ended) {
        s->base += s->held;
        TRY(pull(s, s->window, (int)fmin(s->capacity, (double)(first - s->base)), &s->held));
    }
    int passed = (int)fmin(s->held, (double)(first - s->base));
    s->held -= passed;
    s->base = first;
    memmove(s->window, s->window + passed * s->channels, s->held * s->channels * sizeof(float));
    return TYTO_OK;
}

static tyto_status peek(void *source, int64_t first, int *count, bool *ends) {
    struct stream *s = source;
    TRY(move_window(s, first));
    TRY(pull(s, s->window + s->held * s->channels, s->capacity - s->held, count));
    s->held += *count;
    *count = s->held;
    *ends = s->ended;
    return TYTO_OK;
}

static tyto_status read_stream(void *source, int64_t first, int count, float *samples, int *got) {
    struct stream *s = source;
    if (first >= s->base && first + count <= s->base + s->held) {
        memcpy(samples, s->window + (first - s->base) * s->channels,
               count * s->channels * sizeof(float));
        *got = count;
        return TYTO_OK;
    }
    TRY(move_window(s, first));
    memcpy(samples, s->window, s->held * s->channels * sizeof(float));
    TRY(pull(s, samples + s->held * s->channels, count - s->held, got));
    *got += s->held;
    s->base += *got;
    s->held = 0;
    return TYTO_OK;
}

tyto_status stream_open(tyto_context *context, struct arena *arena, block_reader read, void *user,
                        struct measurement *measurement) {
    struct recording *recording = &measurement->recording;
    struct stream draft = {.context = context,
                           .name = measurement->path,
                           .read = read,
                           .user = user,
                           .channels = measurement->channels};
    draft.capacity = (int)clamp(PEEK_SECONDS * recording->rate, 1024,
                                (double)MOST_PEEKED_VALUES / measurement->channels);
    draft.window = NEW(arena, float, draft.capacity *draft.channels);
    *recording = (struct recording){.rate = recording->rate,
                                    .frames = ENDLESS,
                                    .full_scale = 1,
                                    .read = read_stream,
                                    .source = COPY(arena, &draft, 1),
                                    .peek = peek};
    return arena->failed ? NO_MEMORY(context) : TYTO_OK;
}

static tyto_status read_memory(void *source, int64_t first, int count, float *samples, int *got) {
    const tyto_input *input = source;
    *got = (int)clamp((double)(input->frames - first), 0, count);
    memcpy(samples, input->samples + first * input->channels,
           sizeof(float) * *got * input->channels);
    return TYTO_OK;
}

struct feeder {
    tyto_context *context;
    const char *name;
    const tyto_input *input;
};

static tyto_status read_fed(void *source, float *samples, int count, int *got) {
    const struct feeder *feeder = source;
    *got = feeder->input->read(feeder->input->user, samples, count);
    return *got >= 0 && *got <= count
               ? TYTO_OK
               : BAD_INPUT(feeder->context, "%s cannot be read any further", feeder->name);
}

static tyto_status read_matrix(void *source, int bin, double complex *matrix) {
    const tyto_input *input = source;
    size_t entries = (size_t)input->channels * input->channels;
    memcpy(matrix, input->matrices + 2 * entries * bin, entries * sizeof *matrix);
    return TYTO_OK;
}

static tyto_status open_matrices(void *source, struct arena *arena, int index,
                                 struct stored_case *found) {
    (void)arena, (void)index;
    const tyto_input *input = source;
    /* Two lines are no sign of a spectrum. */
    double spacing = input->bins > 2 ? even_spacing(input->frequencies_hz, input->bins) : 0;
    *found = (struct stored_case){.channels = input->channels,
                                  .bins = input->bins,
                                  .frequency = input->frequencies_hz,
                                  .bin_width = spacing,
                                  .snapshots = input->snapshots,
                                  .block_seconds = spacing > 0 ? 1 / spacing : 0,
                                  .to_power = 1,
                                  .read = read_matrix,
                                  .source = source};
    return TYTO_OK;
}

tyto_status memory_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                        struct measurement *measurement) {
    if (input->channels < 1 || input->channels > MAX_CHANNELS) {
        return BAD_INPUT(context, "%s has %d channels; 1 to %d are possible", measurement->path,
                         input->channels, MAX_CHANNELS);
    }
    measurement->channels = input->channels;
    measurement->in_pascals = input->in_pascals;
    if (input->matrices) {
        bool usable = input->frequencies_hz && input->bins >= 1 && input->bins <= MAX_STORED_BINS;
        for (int bin = 0; bin < input->bins && usable; bin++) {
            usable = isfinite(input->frequencies_hz[bin]);
        }
        measurement->open_case = open_matrices;
        measurement->source = (void *)input;
        return usable ? TYTO_OK
                      : BAD_INPUT(context, "%s needs 1 to %d finite frequencies", measurement->path,
                                  MAX_STORED_BINS);
    }
    measurement->recording = (struct recording){.rate = input->rate_hz,
                                                .frames = input->frames,
                                                .full_scale = 1,
                                                .read = read_memory,
                                                .source = (void *)input,
                                                .peek = NULL};
    if (!input->read) {
        return TYTO_OK;
    }
    struct feeder feeder = {.context = context, .name = measurement->path, .input = input};
    return stream_open(context, arena, read_fed, COPY(arena, &feeder, 1), measurement);
}
