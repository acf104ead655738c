/* What a model hears in one chunk. */
#ifndef TYTO_SCENE_OBJECTS_INFERENCE_H
#define TYTO_SCENE_OBJECTS_INFERENCE_H

#include "scene/model.h"
#include "scene/objects/priors.h"

enum { MAX_BAFFLES = 2 };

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

/* A fragment: what one chunk shows of a source. */
struct inferred_object {
    bool *active;          /* [frames]; at least one is */
    tyto_point *direction; /* [frames], in the room */
    double presence;       /* the log-odds that it is a source */
    double power;          /* while it is active */
    int anchor;            /* counted from 1; 0 for none */
    float *class_logits;
    float *voice; /* [EMBEDDING], of unit length; or NULL */
    float *mask;  /* a layer of cells, from a steered model */
    float *audio; /* [channels][samples], from a blind one that separates */
};

struct inference {
    int frames, objects;
    struct inferred_object object[MAX_SLOTS];
};

/* This and preview change the level of the mixture[channels][frames FRAME_SAMPLES]. */
struct inference infer(struct tape *tape, struct front_end *front_end, const struct priors *priors,
                       float *mixture, int first_frame, int frames);

/* What the masks that are not kept had goes to the others and the noise, in proportion. */
void share_out(struct tape *tape, const struct inference *inference, const bool *kept);
void merge_objects(const struct inference *inference, int channels,
                   const struct inferred_object *other, struct inferred_object *object);

/* The locator's word alone: the directions[MAX_SLOTS] that sound in the last `latest` frames. */
int find_hint(struct tape *tape, const struct front_end *front_end, float *mixture, int frames,
              int latest, tyto_point *directions);

#endif
