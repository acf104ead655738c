#include "map/signals.h"

#include "dsp/fft.h"
#include "dsp/linalg.h"
#include "dsp/welch.h"

#include <string.h>

struct responses monopole_responses(struct arena *arena, const struct case_space *space,
                                    const tyto_point *microphones, const tyto_point *sources,
                                    int count) {
    /* No microphone's path differs from the reference's by more than the aperture. */
    double samples_per_metre = space->rate / space->speed;
    int m = space->array.count;
    int lead = SINC_REACH + (int)ceil(1.1 * space->aperture * samples_per_metre);
    struct responses responses = {
        .sources = count, .microphones = m, .taps = 2 * lead + 1, .lead = lead};
    responses.tap = NEW(arena, float, (size_t)count *m *responses.taps);
    for (int path = 0; responses.tap && path < count * m; path++) {
        double to_reference = point_distance(sources[path / m], microphones[space->reference]);
        double length = point_distance(sources[path / m], microphones[path % m]);
        double delay = lead + (length - to_reference) * samples_per_metre;
        float *tap = responses.tap + (size_t)path * responses.taps;
        put_delay(delay, to_reference / length, tap);
    }
    return responses;
}

struct responses sphere_responses(struct arena *arena, const struct case_space *space,
                                  const struct rigid_sphere *sphere, const tyto_point *sources,
                                  int count) {
    int m = space->array.count;
    int taps =
        2 << (int)ceil(log2(2 * SINC_REACH + 10 * sphere->radius * space->rate / space->speed));
    struct responses responses = {.sources = count,
                                  .microphones = m,
                                  .taps = taps,
                                  .lead = taps / 2,
                                  .tap = NEW(arena, float, (size_t)count *m *taps),
                                  .direct_unit = true};
    struct fft *fft = fft_create(arena, taps);
    float complex *bins = NEW(arena, float complex, taps / 2 + 1);
    struct sphere_wave *wave = NEW(arena, struct sphere_wave, taps / 2 + 1);
    for (int bin = 1; bin <= taps / 2 && !arena->failed; bin++) {
        wave[bin] = sphere_wave(sphere->radius, space->speed * taps / bin / space->rate);
    }
    for (int path = 0; path < count * m && !arena->failed; path++) {
        double cosine = sphere_cosine(sphere, space->array.position[path % m], sources[path / m]);
        bins[0] = 1.0F / (float)taps;
        for (int bin = 1; bin <= taps / 2; bin++) {
            double complex unused;
            double taper = square(sin(PI / 2 * fmin(40 * (0.5 - (double)bin / taps), 1)));
            bins[bin] = (float complex)(sphere_wave_at(&wave[bin], cosine, &unused) /
                                        wave[bin].free_field * (bin % 2 ? -taper : taper) / taps);
        }
        fft_inverse(fft, bins, responses.tap + (size_t)path * taps);
    }
    return responses;
}

double response_power(const float *tap, int taps, double turns_per_sample) {
    double complex turn = cexp(-2 * PI * I * turns_per_sample), sum = 0;
    for (int n = taps - 1; n >= 0; n--) {
        sum = sum * turn + tap[n];
    }
    return norm2(sum);
}

static const float *reference_response(const struct case_space *space,
                                       const struct responses *responses, int source) {
    return responses->tap +
           ((size_t)source * responses->microphones + space->reference) * responses->taps;
}

static double passed_power(const float *tap, int taps, double tone_turns) {
    if (tone_turns > 0) {
        return response_power(tap, taps, tone_turns);
    }
    double energy = 0;
    for (int n = 0; n < taps; n++) {
        energy += square(tap[n]);
    }
    return energy;
}

bool renderer_create(struct arena *arena, const struct case_space *space,
                     const struct responses *responses, const struct source_signal *source_signals,
                     double noise_power, struct random *random, struct renderer *renderer) {
    int count = responses->sources, m = responses->microphones, stride = m + count;
    size_t taps = responses->taps;
    *renderer = (struct renderer){
        .sources = count,
        .microphones = m,
        .stride = stride,
        .source_signal = COPY(arena, source_signals, count),
        .rate = space->rate,
        .lead = responses->lead,
        .noise_amplitude = sqrt(noise_power),
        .random = random,
    };
    float *paths = NEW(arena, float, taps *count *stride);
    if (arena->failed) {
        return false;
    }
    for (int j = 0; j < count; j++) {
        const float *at_reference = reference_response(space, responses, j);
        float *own = paths + taps * j * stride;
        memcpy(own, responses->tap + taps * j * m, taps * m * sizeof *own);
        memcpy(own + taps * (m + j), at_reference, taps * sizeof *own);
        renderer->source_signal[j].seed = random_bits(random);
        renderer->source_signal[j].power /=
            responses->direct_unit
                ? 1
                : passed_power(at_reference, responses->taps, source_signals[j].tone / space->rate);
    }
    renderer->convolver = convolver_create(arena, paths, count, stride, responses->taps);
    if (!renderer->convolver) {
        return false;
    }
    renderer->frames = convolver_frames(renderer->convolver);
    renderer->input = NEW(arena, float, (size_t)count * renderer->frames);
    renderer->output = NEW(arena, float, (size_t)stride * renderer->frames);
    if (arena->failed) {
        return false;
    }
    renderer->position = -renderer->frames;
    renderer_step(renderer); /* lets the responses ring in */
    return true;
}

static void add_noise(struct random *random, double amplitude, float *samples, int count) {
    for (int i = 0; i < count; i += 2) {
        double complex pair = amplitude * sqrt(2.0) * random_complex_normal(random);
        samples[i] += (float)creal(pair);
        if (i + 1 < count) {
            samples[i + 1] += (float)cimag(pair);
        }
    }
}

void renderer_step(struct renderer *renderer) {
    size_t frames = renderer->frames;
    for (int j = 0; j < renderer->sources; j++) {
        const struct source_signal *source_signal = &renderer->source_signal[j];
        read_source_signal(source_signal, renderer->rate,
                           renderer->position + renderer->lead -
                               llround(source_signal->delay_s * renderer->rate),
                           renderer->frames, renderer->input + j * frames);
    }
    renderer->position += renderer->frames;
    convolver_step(renderer->convolver, renderer->input, renderer->output);
    for (size_t n = 0; n < frames && renderer->noise_amplitude > 0; n++) {
        add_noise(renderer->random, renderer->noise_amplitude,
                  renderer->output + n * renderer->stride, renderer->microphones);
    }
}

/* The matrices of the microphones and of the sources alone, in one. */
static bool analyse_case(struct arena *arena, const struct case_space *space, int snapshots,
                         struct renderer *renderer, const int *fft_bins, int bin_count,
                         struct csm *csm) {
    struct welch_settings settings = {
        .channels = renderer->stride,
        .block = space->block,
        .hop = space->block / 2,
        .threads = 1,
        .rate = space->rate,
        .window = TYTO_WINDOW_HANN,
        .bins = fft_bins,
        .bin_count = bin_count,
    };
    struct welch *welch = welch_create(arena, arena, &settings, csm);
    if (!welch) {
        return false;
    }
    for (int left = (snapshots + 1) * settings.hop; left > 0; left -= renderer->frames) {
        renderer_step(renderer);
        welch_push(welch, renderer->output, min_int(left, renderer->frames), renderer->stride,
                   NULL);
    }
    welch_finish(welch, NULL);
    return true;
}

bool welch_case(const struct case_space *space, const struct source_case *drawn,
                const struct responses *responses, struct random *random, const int *fft_bins,
                int bin_count, const struct case_bin *bins, double *expected) {
    struct source_signal source_signals[MAX_CASE_SOURCES] = {{0}};
    for (int j = 0; j < drawn->count; j++) {
        source_signals[j].power = drawn->power[j];
    }
    struct arena arena = {0};
    struct renderer renderer;
    struct csm csm;
    bool done = renderer_create(&arena, space, responses, source_signals, drawn->noise_power,
                                random, &renderer) &&
                analyse_case(&arena, space, drawn->snapshots, &renderer, fft_bins, bin_count, &csm);
    int m = space->array.count, size = m + drawn->count;
    for (int bin = 0; done && bin < bin_count; bin++) {
        const double complex *matrix = csm_matrix(&csm, bin);
        for (int i = 0; i < m; i++) {
            memcpy(bins[bin].matrix + i * m, matrix + i * size, m * sizeof *matrix);
            bins[bin].noise_power[i] = drawn->noise_power * bin_share(space);
        }
        for (int j = 0; j < drawn->count; j++) {
            bins[bin].source_power[j] = creal(matrix[(m + j) * (size + 1)]);
            expected[bin * drawn->count + j] =
                renderer.source_signal[j].power * bin_share(space) *
                response_power(reference_response(space, responses, j), responses->taps,
                               (double)fft_bins[bin] / space->block);
        }
    }
    arena_release(&arena);
    return done;
}
