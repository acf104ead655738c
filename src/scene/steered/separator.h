/* DeFT-Mamba blocks and decoders that run once for each track, with shared weights. */
#ifndef TYTO_SCENE_STEERED_SEPARATOR_H
#define TYTO_SCENE_STEERED_SEPARATOR_H

#include "scene/network/hybrid.h"
#include "scene/steered/track_head.h"

struct steered_block {
    struct hybrid along_frequency, along_time;
    struct norm norm; /* this and the rest: across the objects */
    struct linear own, mean, out;
};

struct mask_head {
    struct norm norm;
    struct linear out;
};

/* Halfway through the blocks it drafts masks, whose feedback informs the rest. */
struct separator {
    int blocks;
    struct linear embedding, feedback;
    const struct parameter *bands;
    struct steered_block block[MAX_BLOCKS];
    struct mask_head draft, final;
    struct decoder directions, classes;
    struct track_head courses; /* of a causal one, in place of `directions` */
    bool tells_classes;        /* or else a recogniser does */
};

void declare_separator(struct weights *weights, const struct scene_design *design,
                       struct separator *separator);

struct steered_outputs {
    struct tensor *draft, *masks; /* [objects][cells]; what they leave is the noise */
    struct tensor *courses;       /* [objects][frames][COURSE_COLUMNS] */
    struct tensor *classes;       /* [objects][frames][classes]: logits; or NULL */
};

struct steered_outputs run_separator(struct tape *tape, const struct separator *separator,
                                     const struct steered_input *input);

double presence_logit(const struct steered_outputs *outputs, int object);

/* An object's class logits are the mean of its frames', by these weights[frames] of activity. */
void pool_classes(const struct steered_outputs *outputs, int object, float *weights, float *logits);

#endif
