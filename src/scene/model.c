#include "scene/model.h"

#include "scene/locate/tuning.h"
#include "scene/simulate/sounds.h"

void declare_scene_model(struct arena *arena, struct scene_model *model) {
    model->weights.arena = arena;
    model->stft = stft_create(arena, STFT_SIZE);
    if (model->design.banded) {
        sphere_init(&model->sphere);
        model->beams = manifold_create(arena, &model->sphere, &model->receiver);
        declare_banded(&model->weights, &model->design, &model->blind);
        return;
    }
    if (!model->design.steered) {
        declare_blind(&model->weights, &model->design, &model->blind);
        return;
    }
    model->vote_stft = stft_create(arena, VOTE_STFT_SIZE);
    sphere_init(&model->sphere);
    model->locator =
        declare_locator(&model->weights, model->design.locator_width, model->design.causal);
    declare_separator(&model->weights, &model->design, &model->separator);
    if (model->design.recogniser_width > 0) {
        model->recogniser = declare_recogniser(&model->weights, &model->design);
    }
}

double set_unit_power(float *mixture, int channels, int frames) {
    size_t size = (size_t)channels * frames * FRAME_SAMPLES;
    double energy = 0;
#pragma omp simd reduction(+ : energy)
    for (size_t i = 0; i < size; i++) {
        energy += (double)mixture[i] * mixture[i];
    }
    double gain = energy > 1e-50 ? sqrt((double)size / energy) : 0;
    scale_signal(mixture, size, gain);
    return gain;
}

struct track_point *choose_tracks(struct tape *tape, const struct scene_model *model,
                                  const struct manifold *manifold, const struct tensor *map,
                                  int *count) {
    int frames = map->rows / DIRECTIONS;
    struct track_point *tracks = find_tracks(tape, manifold, map, model->design.slots);
    *count = 1;
    for (int i = 0; i < model->design.slots * frames; i++) {
        if (tracks[i].confidence > LEAST_CONFIDENCE) {
            *count = i / frames + 1;
        }
    }
    return tracks;
}
