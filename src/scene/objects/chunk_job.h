/* One chunk on its way through the linker, and the work on it that needs no other chunk. */
#ifndef TYTO_SCENE_OBJECTS_CHUNK_JOB_H
#define TYTO_SCENE_OBJECTS_CHUNK_JOB_H

#include "scene/objects/emitter.h"
#include "scene/objects/fragments.h"

/* What it points to lies on its tape, but for the first three. */
struct chunk_job {
    const struct emitter *emitter;
    const struct priors *priors;
    float *sound; /* [channels][the span's samples] */
    struct tape tape;
    struct chunk_span span;
    int filled; /* This many of those samples lie before the stream's end. */
    struct channel_selection selection;
    float *mixture; /* This is what the model heard, or NULL if the array was not fit for that. */
    struct inference inference;
    struct chunk_turns turns;           /* of its fragments */
    struct cluster *cluster[MAX_SLOTS]; /* of its objects, once they are gathered */
    struct stems stems;
    bool failed; /* Memory has run out. */
};

/* Copies the span's sound, and forgets the chunk before. */
void begin_job(struct chunk_job *job, struct chunk_span span,
               const struct channel_selection *selection);

/* The heard channels at the model's rate, of `frames` frames from `first` on. */
float *model_input(struct tape *tape, const struct chunker *chunker,
                   const struct heard_channels *heard, struct chunk_view sound, int first,
                   int frames);

/* Each is the body of a parallel loop over jobs. The first finds the fragments, and the second
 * makes the stems of the objects that have been gathered from them. */
void infer_job(void *jobs, int index, int worker);
void separate_job(void *jobs, int index, int worker);

#endif
