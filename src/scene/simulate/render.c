#include "scene/simulate/render.h"

#include "nn/matrix_kernels.h"
#include "nn/row_kernels.h"
#include "scene/spatial_kernels.h"

#include <string.h>

enum {
    SCATTER_TAPS = 5,
    EARLY_TAPS = PIECE_FFT - 2 * PIECE_HOP,
    /* A spectrum takes this many floats, with those that align the next. */
    LINE = PIECE_FFT + 16,
};

struct scene_renderer scene_renderer_create(struct arena *arena) {
    struct scene_renderer renderer = {.fft = fft_create(arena, PIECE_FFT),
                                      .stft = stft_create(arena, STFT_SIZE),
                                      .fade = NEW(arena, float, 2 * PIECE_HOP)};
    for (int i = 0; renderer.fade && i < 2 * PIECE_HOP; i++) {
        renderer.fade[i] = (float)(square(sin(PI / 2 * i / PIECE_HOP)) / PIECE_FFT);
    }
    return renderer;
}

struct rendering {
    const struct scene_renderer *renderer;
    const struct room_setup *setup;
    struct labelled_scene *scene;
    size_t samples;
    int pieces, parts; /* of the sound, and of the late response */
    float *time, *sum; /* a line each */
    float *dry;        /* [pieces] lines */
    bool *sounding;    /* [pieces] */
    float *late;       /* [channels][parts] lines */
    float *early;      /* [channels][EARLY_TAPS] */
    float *rest;       /* [pieces][channels] lines: all sources, in channels without images */
};

static void transform(const struct rendering *r, const float *values, int count, float *line) {
    memcpy(r->time, values, count * sizeof(float));
    memset(r->time + count, 0, (PIECE_FFT - count) * sizeof(float));
    fft_forward(r->renderer->fft, r->time, (float complex *)line);
}

static void add_piece(const struct rendering *r, float *line, int piece, float *signal) {
    int start = (piece - 1) * PIECE_HOP, from = max_int(-start, 0);
    int to = min_int(PIECE_FFT, (int)r->samples - start);
    fft_inverse(r->renderer->fft, (float complex *)line, r->time);
    row_kernels()->add(to - from, r->time + from, signal + start + from);
}

static void cut_into_pieces(const struct rendering *r, const float *dry) {
    for (int piece = 0; piece < r->pieces; piece++) {
        int start = (piece - 1) * PIECE_HOP, from = max_int(-start, 0);
        int count = min_int(2 * PIECE_HOP, (int)r->samples - start) - from;
        memset(r->time, 0, PIECE_FFT * sizeof(float));
        row_kernels()->times(count, dry + start + from, r->renderer->fade + from, r->time + from,
                             false);
        r->sounding[piece] = row_kernels()->dot(PIECE_FFT, r->time, r->time) > 1e-20F;
        if (r->sounding[piece]) {
            fft_forward(r->renderer->fft, r->time, (float complex *)(r->dry + piece * LINE));
        }
    }
}

static void scatter(const struct rendering *r, struct random *random, float *response, int taps) {
    float weight[SCATTER_TAPS];
    for (int i = 0; i < SCATTER_TAPS; i++) {
        weight[i] = (float)(r->setup->scatter * random_normal(random));
    }
    memcpy(r->time, response, taps * sizeof(float));
    for (int i = 0; i < SCATTER_TAPS; i++) {
        for (int t = i; t < taps; t++) {
            response[t] += weight[i] * r->time[t - i];
        }
    }
}

static void simulate_late(const struct rendering *r, const struct moving_source *source,
                          struct random *random, struct response_buffer buffer) {
    const struct room_setup *setup = r->setup;
    int points = r->scene->frames + 1;
    tyto_point middle = {0};
    for (int i = 0; i < points; i++) {
        middle = point_plus(middle, point_scaled(source->path[i], 1.0 / points));
    }
    add_late_response(setup->listener, &setup->room, middle, random, buffer);
    if (source->moves) {
        return;
    }
    buffer.taps = buffer.stride;
    add_early_response(setup->listener, &setup->room, middle, source->shadow, buffer);
    for (int i = 0; i < r->scene->channels && setup->scatter > 0; i++) {
        scatter(r, random, buffer.response + i * buffer.stride, PIECE_HOP);
    }
}

/* A still source's early response joins the late one. */
static void prepare_late(struct tape *tape, const struct rendering *r,
                         const struct moving_source *source, struct random *random) {
    const struct room_setup *setup = r->setup;
    int stride = r->parts * PIECE_HOP;
    struct response_buffer buffer = {.response =
                                         tape_zeros(tape, (size_t)r->scene->channels * stride),
                                     .taps = setup->taps,
                                     .stride = stride};
    for (int i = 0; i < r->scene->channels && source->response; i++) {
        memcpy(buffer.response + i * stride, source->response + i * setup->taps,
               setup->taps * sizeof(float));
    }
    if (!source->response) {
        simulate_late(r, source, random, buffer);
    }
    for (size_t i = 0; i < (size_t)r->scene->channels * r->parts; i++) {
        transform(r, buffer.response + i * PIECE_HOP, PIECE_HOP, r->late + i * LINE);
    }
}

static void render_piece(const struct rendering *r, const struct moving_source *source, int piece,
                         float *spare, float *image) {
    const struct labelled_scene *scene = r->scene;
    bool follows = source->moves && r->sounding[piece], heard = false;
    if (follows) {
        memset(r->early, 0, sizeof(float) * scene->channels * EARLY_TAPS);
        add_early_response(r->setup->listener, &r->setup->room,
                           source->path[min_int(piece * PIECE_FRAMES, scene->frames)],
                           source->shadow,
                           (struct response_buffer){
                               .response = r->early, .taps = EARLY_TAPS, .stride = EARLY_TAPS});
    }
    for (int channel = 0; channel < scene->channels; channel++) {
        bool own = channel < scene->image_channels;
        float *sum = own ? memset(r->sum, 0, LINE * sizeof(float))
                         : r->rest + ((size_t)piece * scene->channels + channel) * LINE;
        for (int part = 0; part < r->parts && part <= piece; part++) {
            const float *response = r->late + (channel * r->parts + part) * LINE;
            if (part == 0 && follows) {
                transform(r, r->early + channel * EARLY_TAPS, EARLY_TAPS, spare);
                row_kernels()->add(LINE, response, spare);
                response = spare;
            }
            if (r->sounding[piece - part]) {
                spatial_kernels()->filter(PIECE_FFT / 2 + 1, r->dry + (piece - part) * LINE,
                                          response, sum);
                heard = true;
            }
        }
        if (own && heard) {
            add_piece(r, sum, piece, image + channel * r->samples);
        }
    }
}

void render_sources(struct tape *tape, const struct scene_renderer *renderer,
                    const struct room_setup *setup, const struct moving_source *sources,
                    struct random *random, struct labelled_scene *scene) {
    struct rendering r = {.renderer = renderer, .setup = setup, .scene = scene};
    size_t channels = scene->channels;
    r.samples = (size_t)scene->frames * FRAME_SAMPLES;
    r.pieces = (scene->frames + PIECE_FRAMES - 1) / PIECE_FRAMES + 1;
    r.parts = (setup->taps + PIECE_HOP - 1) / PIECE_HOP;
    r.time = TAPE_NEW(tape, float, LINE);
    r.sum = TAPE_NEW(tape, float, LINE);
    r.dry = TAPE_NEW(tape, float, (size_t)r.pieces *LINE);
    r.sounding = TAPE_NEW(tape, bool, r.pieces);
    r.late = tape_zeros(tape, channels * r.parts * LINE);
    r.early = TAPE_NEW(tape, float, channels *EARLY_TAPS);
    r.rest = scene->image_channels < scene->channels ? tape_zeros(tape, r.pieces * channels * LINE)
                                                     : NULL;
    float *spare = tape_zeros(tape, LINE);
    for (int s = 0; s < scene->sources; s++) {
        float *image = scene->images + s * r.samples * scene->image_channels;
        cut_into_pieces(&r, sources[s].dry);
        prepare_late(tape, &r, &sources[s], random);
        for (int piece = 0; piece < r.pieces; piece++) {
            render_piece(&r, &sources[s], piece, spare, image);
        }
        row_kernels()->add(r.samples * scene->image_channels, image, scene->mixture);
    }
    for (int piece = 0; r.rest && piece < r.pieces; piece++) {
        for (size_t channel = scene->image_channels; channel < channels; channel++) {
            add_piece(&r, r.rest + (piece * channels + channel) * LINE, piece,
                      scene->mixture + channel * r.samples);
        }
    }
}

void make_diffuse(struct tape *tape, const struct scene_renderer *renderer,
                  const struct listener *listener, int samples, float *noises) {
    int m = listener->receiver.count, frames = stft_frames(STFT_SIZE, samples), row = 2 * frames;
    size_t each = (size_t)m * row;
    /* Each bin's result goes where the bin before it was. */
    float *mixed = TAPE_NEW(tape, float, (STFT_BINS + 1) * each), *spectra = mixed + each;
    float *scratch = TAPE_NEW(tape, float, stft_scratch_size(&renderer->stft));
    for (size_t i = 0; i < (size_t)m; i++) {
        stft_forward(
            &renderer->stft, noises + i * samples, samples, scratch,
            (struct spectrum_view){
                .at = spectra + i * row, .bin = (ptrdiff_t)each, .frame = 2, .imaginary = 1});
    }
    for (int bin = 0; bin < STFT_BINS; bin++) {
        product_into(m, row, m, by_rows(listener->diffuse_root + bin * m * m, m),
                     by_rows(spectra + bin * each, row), mixed + bin * each, row, false);
    }
    for (size_t i = 0; i < (size_t)m; i++) {
        stft_inverse(&renderer->stft,
                     (struct spectrum_view){
                         .at = mixed + i * row, .bin = (ptrdiff_t)each, .frame = 2, .imaginary = 1},
                     scratch, noises + i * samples, samples);
    }
}
