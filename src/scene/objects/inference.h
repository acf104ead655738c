/* What a model hears in one chunk. */
#ifndef TYTO_SCENE_OBJECTS_INFERENCE_H
#define TYTO_SCENE_OBJECTS_INFERENCE_H

#include "scene/model.h"

enum { MAX_BAFFLES = 2 };
#define SURE_CONFIDENCE 0.6 /* below it, a class is doubtful */

/* A model and an array. Where the array may be open or on a sphere, the sound so far decides. */
struct front_end {
    const struct scene_model *model;
    int channels, baffles;
    const struct manifold *manifold[MAX_BAFFLES]; /* none for a blind model */
    double evidence[MAX_BAFFLES];
};

static inline int likeliest_baffle(const struct front_end *front_end) {
    return front_end->baffles > 1 && front_end->evidence[1] > front_end->evidence[0];
}

struct inferred_object {
    bool *active;          /* [frames]; at least one is */
    tyto_point *direction; /* [frames] */
    float *class_chance;
    float *mask;  /* a layer of cells, from a steered model */
    float *audio; /* [channels][samples], from a blind one that separates */
};

int count_active(const struct inferred_object *object, int frames);
bool has_sure_class(const struct inferred_object *object, int classes);

struct inference {
    int frames, objects;
    struct inferred_object object[MAX_SLOTS];
};

/* Both change the level of the mixture[channels][frames FRAME_SAMPLES]. */
struct inference infer(struct tape *tape, struct front_end *front_end, float *mixture, int frames);

/* The locator's word alone: the directions[MAX_SLOTS] that sound in the last `latest` frames. */
int preview(struct tape *tape, const struct front_end *front_end, float *mixture, int frames,
            int latest, tyto_point *directions);

#endif
