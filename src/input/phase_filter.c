/* A turn by p is cos(p) times the signal, less sin(p) times its Hilbert transform. That comes from
 * a windowed filter, by overlap-save: each block gives its middle half. */
#include "input/phase_filter.h"

#include "dsp/fft.h"
#include "io/stream.h"

#include <string.h>

/* The filter's blocks last at least this many seconds, so that they resolve 4 Hz. */
#define SHORTEST_BLOCK_S 0.25
enum { SMALLEST_BLOCK = 256, LARGEST_BLOCK = 1 << 16 };

struct phase_filter {
    struct recording raw;
    size_t channels;
    const double *phase;
    int size, hop;
    const struct fft *fft;
    float complex *hilbert, *bins;
    float *block, *turned, *signal; /* [size][channels], [hop][channels] and [size] */
    int64_t index;                  /* of the hop that `turned` holds */
    int64_t end;                    /* of the recording, as far as it is known */
    int64_t next;                   /* the frame at which a stream stands */
};

/* Fills the block from the frame `from` of it on, with zeros outside the recording. */
static tyto_status fill_block(struct phase_filter *f, int64_t start, int from) {
    memset(f->block + from * f->channels, 0, (f->size - from) * f->channels * sizeof(float));
    from = (int)fmax(from, (double)-start);
    int wanted = (int)clamp((double)(f->end - start - from), 0, f->size - from), got = 0;
    if (wanted > 0) {
        TRY(f->raw.read(f->raw.source, start + from, wanted, f->block + from * f->channels, &got));
    }
    if (got < wanted) {
        f->end = start + from + got;
    }
    return TYTO_OK;
}

static void turn_channel(struct phase_filter *f, size_t channel) {
    for (int t = 0; t < f->size; t++) {
        f->signal[t] = f->block[t * f->channels + channel];
    }
    if (f->phase[channel] != 0) {
        float direct = (float)cos(f->phase[channel]), crossed = (float)sin(f->phase[channel]);
        fft_forward(f->fft, f->signal, f->bins);
        for (int bin = 0; bin <= f->size / 2; bin++) {
            f->bins[bin] *= (direct - crossed * f->hilbert[bin]) / (float)f->size;
        }
        fft_inverse(f->fft, f->bins, f->signal);
    }
    for (int t = 0; t < f->hop; t++) {
        f->turned[t * f->channels + channel] = f->signal[f->hop / 2 + t];
    }
}

/* The next hop keeps half of the block, so that a stream is never read twice. */
static tyto_status turn_hop(struct phase_filter *f, int64_t index) {
    bool follows = f->index >= 0 && index == f->index + 1;
    if (follows) {
        memcpy(f->block, f->block + f->hop * f->channels, f->hop * f->channels * sizeof(float));
    }
    f->index = -1;
    TRY(fill_block(f, index * f->hop - f->hop / 2, follows ? f->hop : 0));
    for (size_t channel = 0; channel < f->channels; channel++) {
        turn_channel(f, channel);
    }
    f->index = index;
    return TYTO_OK;
}

static tyto_status read_turned(void *source, int64_t first, int count, float *samples, int *got) {
    struct phase_filter *f = source;
    for (*got = 0; *got < count && first + *got < f->end;) {
        int64_t at = first + *got;
        if (at / f->hop != f->index) {
            TRY(turn_hop(f, at / f->hop));
        }
        int within = (int)(at % f->hop),
            taken = (int)clamp((double)(f->end - at), 0, min_int(count - *got, f->hop - within));
        memcpy(samples + *got * f->channels, f->turned + within * f->channels,
               taken * f->channels * sizeof(float));
        *got += taken;
    }
    return TYTO_OK;
}

static tyto_status read_onwards(void *source, float *samples, int count, int *got) {
    struct phase_filter *f = source;
    TRY(read_turned(f, f->next, count, samples, got));
    f->next += *got;
    return TYTO_OK;
}

/* The ideal transform has the taps 2 / (pi n) at odd n. Blackman's window ends them in the overlap.
 */
static void design_hilbert(struct phase_filter *f) {
    int reach = f->hop / 2;
    for (int n = 1; n < reach; n += 2) {
        double window = 0.42 + 0.5 * cos(PI * n / reach) + 0.08 * cos(2 * PI * n / reach);
        f->signal[n] = (float)(2 / (PI * n) * window);
        f->signal[f->size - n] = -f->signal[n];
    }
    fft_forward(f->fft, f->signal, f->hilbert);
}

tyto_status turn_phases(tyto_context *context, struct arena *arena, const double *phase,
                        struct measurement *measurement) {
    struct recording *recording = &measurement->recording;
    int size = SMALLEST_BLOCK;
    while (size < SHORTEST_BLOCK_S * recording->rate && size < LARGEST_BLOCK) {
        size *= 2;
    }
    size_t channels = measurement->channels;
    struct phase_filter draft = {.raw = *recording,
                                 .channels = channels,
                                 .phase = COPY(arena, phase, channels),
                                 .size = size,
                                 .hop = size / 2,
                                 .fft = fft_create(arena, size),
                                 .hilbert = NEW(arena, float complex, size / 2 + 1),
                                 .bins = NEW(arena, float complex, size / 2 + 1),
                                 .block = NEW(arena, float, size *channels),
                                 .turned = NEW(arena, float, size / 2 * channels),
                                 .signal = NEW(arena, float, size),
                                 .index = -1,
                                 .end = recording->frames};
    struct phase_filter *filter = COPY(arena, &draft, 1);
    if (arena->failed || !filter->fft) {
        return NO_MEMORY(context);
    }
    design_hilbert(filter);
    if (recording->peek) {
        return stream_open(context, arena, read_onwards, filter, measurement);
    }
    recording->read = read_turned;
    recording->source = filter;
    return TYTO_OK;
}
