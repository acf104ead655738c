#include "scene/objects/chunk_overlap.h"

#include "scene/objects/stems.h"
#include "scene/objects/tuning.h"

struct chunk_overlap chunk_overlap_create(struct arena *arena, int overlap) {
    return (struct chunk_overlap){.overlap = overlap,
                                  .tails = NEW(arena, float, MAX_SLOTS *overlap *FRAME_SAMPLES)};
}

static double correlation(int count, const float *a, double a_power, const float *b,
                          double b_power) {
    double a_energy = row_kernels()->dot(count, a, a), b_energy = row_kernels()->dot(count, b, b);
    return a_energy > TELLING * count * a_power && b_energy > TELLING * count * b_power
               ? row_kernels()->dot(count, a, b) / sqrt(a_energy * b_energy)
               : NAN;
}

struct likeness compare_overlap(struct tape *tape, struct chunk_overlap *chunk_overlap,
                                const struct stft *stft, const struct inference *inference,
                                const float *channel, int first_frame) {
    int samples = inference->frames * FRAME_SAMPLES, count = chunk_overlap->overlap * FRAME_SAMPLES;
    float *stem[MAX_SLOTS];
    double power[MAX_SLOTS] = {0};
    struct likeness likeness = {0};
    struct stem_maker maker = {
        .rate = SCENE_RATE, .stft = *stft, .channels = 1, .heard = {.count = 1}};
    make_stems(tape, &maker, inference, channel, samples, stem);
    for (int i = 0; i < inference->objects; i++) {
        power[i] = stem[i] ? row_kernels()->dot(samples, stem[i], stem[i]) / (float)samples : 0;
        for (int j = 0; j < chunk_overlap->count; j++) {
            likeness.value[i][j] =
                stem[i] ? correlation(
                              count, chunk_overlap->tails + j * count, chunk_overlap->power[j],
                              stem[i] + (chunk_overlap->first_frame - first_frame) * FRAME_SAMPLES,
                              power[i])
                        : NAN;
        }
    }
    chunk_overlap->first_frame = first_frame + inference->frames - chunk_overlap->overlap;
    chunk_overlap->count = samples >= count ? inference->objects : 0;
    for (int i = 0; i < chunk_overlap->count && stem[i]; i++) {
        chunk_overlap->power[i] = power[i];
        memcpy(chunk_overlap->tails + i * count, stem[i] + samples - count, count * sizeof(float));
    }
    return likeness;
}
