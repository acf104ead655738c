#include "scene/locate/manifold.h"

#include "dsp/linalg.h"
#include "nn/matrix_kernels.h"
#include "scene/locate/tuning.h"
#include "scene/spatial_kernels.h"

_Static_assert((int)DIRECTIONS <= (int)MAX_VOTE_DIRECTIONS, "an index fits the vote");

static void prepare_bin(struct manifold *manifold, int bin, double complex *responses) {
    const struct receiver *receiver = &manifold->receiver;
    int m = receiver->count;
    double covariance[MAX_STEERED_CHANNELS * MAX_STEERED_CHANNELS], values[MAX_STEERED_CHANNELS];
    float *whitening = manifold->whitening + bin * m * m;
    diffuse_covariance(receiver, bin_frequency(bin), covariance);
    symmetric_power(m, covariance, SENSOR_NOISE, -0.5, values, whitening);
    double sum = 0, square_sum = 0;
    for (int i = 0; i < m; i++) {
        sum += values[i] / (values[i] + SENSOR_NOISE);
        square_sum += square(values[i] / (values[i] + SENSOR_NOISE));
    }
    manifold->freedom[bin] = (float)(square(sum) / square_sum);

    plane_wave_responses(receiver, bin_frequency(bin), manifold->sphere->direction, DIRECTIONS,
                         responses);
    float *steering = manifold->steering + (size_t)bin * DIRECTIONS * 2 * m;
    for (int d = 0; d < DIRECTIONS; d++, steering += 2 * m) {
        double complex white[MAX_STEERED_CHANNELS] = {0};
        double length2 = 0;
        for (int i = 0; i < m; i++) {
            for (int j = 0; j < m; j++) {
                white[i] += whitening[i * m + j] * responses[d * m + j];
            }
            length2 += norm2(white[i]);
        }
        double scale = 1 / sqrt(length2);
        for (int i = 0; i < m; i++) {
            steering[2 * i] = (float)(scale * creal(white[i]));
            steering[2 * i + 1] = (float)(scale * cimag(white[i]));
        }
    }
}

struct manifold *manifold_create(struct arena *arena, const struct sphere *sphere,
                                 const struct receiver *receiver) {
    size_t m = receiver->count;
    struct manifold draft = {.receiver = *receiver, .sphere = sphere};
    draft.whitening = NEW(arena, float, m *m *STFT_BINS);
    draft.steering = NEW(arena, float, 2 * m * STFT_BINS * DIRECTIONS);
    double complex *responses = NEW(arena, double complex, m *DIRECTIONS);
    if (arena->failed) {
        return NULL;
    }
    for (int bin = 0; bin < STFT_BINS; bin++) {
        prepare_bin(&draft, bin, responses);
    }
    for (int d = 0; d < DIRECTIONS; d++) {
        tyto_point u = sphere->direction[d];
        draft.is_listed[d] = angle_deg(u, fold_direction(receiver, u)) < LISTED_WITHIN;
        if (draft.is_listed[d]) {
            draft.listed[draft.listed_count++] = d;
        }
    }
    return COPY(arena, &draft, 1);
}

struct channel_spectra transform_channels(struct tape *tape, const struct stft *stft,
                                          const float *signals, int channels, int samples) {
    int frames = stft_frames(stft->size, samples);
    struct channel_spectra spectra = {.channels = channels,
                                      .bins = stft->bins,
                                      .frames = frames,
                                      .stride = round_up(frames, FRAME_BLOCK),
                                      .value = NULL};
    spectra.value = tape_zeros(tape, (size_t)stft->bins * 2 * channels * spectra.stride);
    float *scratch = TAPE_NEW(tape, float, stft_scratch_size(stft));
    for (int i = 0; i < channels; i++) {
        stft_forward(stft, signals + (size_t)i * samples, samples, scratch,
                     channel_view(&spectra, i));
    }
    return spectra;
}

void whiten_bin(const struct manifold *manifold, int manifold_bin,
                const struct channel_spectra *spectra, int bin, float *unit, float *energy) {
    int m = spectra->channels, row = 2 * spectra->stride;
    product_into(m, row, m, by_rows(manifold->whitening + manifold_bin * m * m, m),
                 by_rows(bin_of(spectra, bin), row), unit, row, false);
    spatial_kernels()->power(2 * m, spectra->stride, unit, energy);
    spatial_kernels()->to_unit(2 * m, spectra->stride, energy, unit);
}
