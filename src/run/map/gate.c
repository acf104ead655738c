#include "run/map/gate.h"

#include "run/map/plan.h"

/* A fade of this many seconds keeps a rumble out of the bands above 500 Hz. */
#define FADE_S 3e-3
/* The sound is read in pieces of this many seconds. */
#define READ_S 0.25

struct gating {
    struct gate *gate;
    struct welch_settings settings;
    struct welch_span span;
    int64_t start; /* of the first block */
    double fade;
};

/* A squared window of n cosines adds up evenly at 2n + 1 steps to a block. */
static int even_hop(const struct welch_settings *settings) {
    int steps = settings->window == TYTO_WINDOW_BLACKMAN      ? 5
                : settings->window == TYTO_WINDOW_RECTANGULAR ? 2
                                                              : 3;
    return settings->block / max_int(steps, (settings->block + settings->hop - 1) / settings->hop);
}

static bool opens(const struct gate *gate) {
    return gate->first <= gate->open;
}

static bool closes(const struct gate *gate) {
    return gate->end >= gate->close;
}

static int64_t last_needed(const struct gating *g) {
    return g->gate->end +
           (closes(g->gate) ? g->settings.block : (g->settings.block + g->settings.hop) / 2 + 1);
}

static void set_span(struct gating *g) {
    const struct gate *gate = g->gate;
    double middle = (double)g->start + g->settings.block / 2.0, hop = g->settings.hop;
    g->span =
        (struct welch_span){.from = opens(gate) ? -INFINITY : ((double)gate->first - middle) / hop,
                            .to = closes(gate) ? INFINITY : ((double)gate->end - middle) / hop,
                            .blocks = (double)(gate->end - gate->first) / hop};
}

static void fade_edges(const struct gating *g, int64_t first, int count, float *samples) {
    const struct gate *gate = g->gate;
    for (int t = 0; t < count; t++, samples += gate->stride) {
        double inside =
            fmin((double)(first + t - gate->open), (double)(gate->close - 1 - first - t)) + 0.5;
        if (inside < g->fade) {
            float gain = inside > 0 ? (float)square(sin(PI / 2 * inside / g->fade)) : 0;
            for (int i = 0; i < gate->stride; i++) {
                samples[i] *= gain;
            }
        }
    }
}

static tyto_status measure_in(const struct map_input *input, struct arena *arena,
                              struct arena *scratch, struct gating *g, struct csm *csm) {
    struct gate *gate = g->gate;
    tyto_context *context = input->request->context;
    int most = (int)ceil(READ_S * g->settings.rate);
    struct welch *welch = welch_create(scratch, arena, &g->settings, csm);
    float *samples = NEW(scratch, float, (size_t)most * gate->stride);
    if (!welch || !samples) {
        return NO_MEMORY(context);
    }
    for (int64_t at = g->start; at < last_needed(g);) {
        int count = (int)fmin(most, (double)(last_needed(g) - at));
        TRY(context_progress(context, "reading",
                             (double)(at - g->start) / (double)(last_needed(g) - g->start)));
        TRY(gate->read(gate->source, gate, at, count, samples));
        fade_edges(g, at, count, samples);
        set_span(g);
        welch_push(welch, samples, count, gate->stride, gate->column);
        at += count;
    }
    welch_finish(welch, gate->gain);
    return TYTO_OK;
}

tyto_status measure_gate(const struct map_input *input, struct arena *arena, struct gate *gate,
                         const struct loaded_case *loaded, struct csm *csm) {
    struct gating g = {
        .gate = gate, .settings = welch_settings_of(input, loaded), .fade = FADE_S * loaded->rate};
    int block = loaded->block, hop = max_int(even_hop(&g.settings), 1);
    g.settings.hop = hop;
    g.settings.span = &g.span;
    double earliest = (double)gate->first - (opens(gate) ? block : (block + hop) / 2.0);
    g.start = hop * (int64_t)floor(earliest / hop);
    struct arena scratch = {0};
    tyto_status status = measure_in(input, arena, &scratch, &g, csm);
    arena_release(&scratch);
    double frames = (double)(gate->end - gate->first);
    csm->snapshots = fmax(2 * frames / block, 1);
    /* A fade cuts each microphone's sound at another point of it, as a block's window does. */
    csm->lag_loss.quadratic +=
        (opens(gate) + closes(gate)) * square(PI * block) / (16 * g.fade * frames);
    return status;
}
