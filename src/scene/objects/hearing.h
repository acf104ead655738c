/* What a model hears in one chunk. */
#ifndef TYTO_SCENE_OBJECTS_HEARING_H
#define TYTO_SCENE_OBJECTS_HEARING_H

#include "scene/model.h"

enum { MAX_BAFFLES = 2 };
#define SURE_CONFIDENCE 0.6 /* below it, a class is doubtful */

/* A model and an array. Where the array may be open or on a sphere, the sound so far decides. */
struct ear {
    const struct scene_model *model;
    int channels, baffles;
    const struct manifold *manifold[MAX_BAFFLES]; /* none for a blind model */
    double evidence[MAX_BAFFLES];
};

static inline int likeliest_baffle(const struct ear *ear) {
    return ear->baffles > 1 && ear->evidence[1] > ear->evidence[0];
}

struct heard_object {
    bool *active;          /* [frames]; at least one is */
    tyto_point *direction; /* [frames] */
    float *class_chance;
    float *mask;  /* a layer of cells, from a steered model */
    float *audio; /* [channels][samples], from a blind one that separates */
};

int count_active(const struct heard_object *object, int frames);
bool has_sure_class(const struct heard_object *object, int classes);

struct hearing {
    int frames, objects;
    struct heard_object object[MAX_SLOTS];
};

/* Both change the level of the mixture[channels][frames FRAME_SAMPLES]. */
struct hearing hear(struct tape *tape, struct ear *ear, float *mixture, int frames);

/* The locator's word alone: the directions[MAX_SLOTS] that sound in the last `latest` frames. */
int glance(struct tape *tape, const struct ear *ear, float *mixture, int frames, int latest,
           tyto_point *directions);

#endif
