/* What a model hears in one chunk. */
#ifndef TYTO_SCENE_OBJECTS_INFERENCE_H
#define TYTO_SCENE_OBJECTS_INFERENCE_H

#include "scene/objects/recognition.h"

enum { MAX_BAFFLES = 2 };
/* Above the model's sub-bands, a mask has bands of this many bins. The last has all the rest. */
enum { TREBLE_BANDS = 32, TREBLE_BAND_BINS = 16 };

static inline int count_treble_cells(int frames) {
    return TREBLE_BANDS * count_steps(frames) * STEP_HOPS;
}

/* A model and an array. Where the array may be open or on a sphere, the sound so far decides. */
struct front_end {
    const struct scene_model *model;
    int channels, baffles;
    const struct manifold *manifold[MAX_BAFFLES]; /* none for a blind model */
    double evidence[MAX_BAFFLES];
    bool is_settled; /* No more evidence is sought. */
};

static inline bool weighs_baffles(const struct front_end *front_end) {
    return front_end->baffles > 1 && !front_end->is_settled;
}

static inline int likeliest_baffle(const struct front_end *front_end) {
    return front_end->baffles > 1 && front_end->evidence[1] > front_end->evidence[0];
}

static inline struct tape inference_tape(const struct scene_model *model) {
    return (struct tape){.weights = model->weights.value, .bfloat16 = isa_has_bfloat16()};
}

/* A fragment: what one chunk shows of a source. */
struct inferred_object {
    bool *active;          /* [frames]; at least one is */
    tyto_point *direction; /* [frames], in the room */
    double presence;       /* the log-odds that it is a source */
    int anchor;            /* counted from 1; 0 for none */
    int track;             /* which the parts of a split one share */
    struct description description;
    float *mask;   /* a layer of cells, from a steered model */
    float *treble; /* [TREBLE_BANDS][hops], for a sound above what the model hears; or NULL */
    float *audio;  /* [channels][samples], from a blind one that separates */
};

struct inference {
    int frames, objects;
    struct inferred_object object[MAX_SLOTS];
};

struct inferred_object new_fragment(struct tape *tape, int frames);
/* Turns its directions into the room's, and notes the anchor at which it lies. */
void place_in_room(const struct priors *priors, int first_frame, int frames,
                   struct inferred_object *object);

/* This and find_hint change the level of the mixture[channels][frames FRAME_SAMPLES]. */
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
