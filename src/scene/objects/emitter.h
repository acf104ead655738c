/* Gives out the objects' audio and events, and fades from each chunk to the next. */
#ifndef TYTO_SCENE_OBJECTS_EMITTER_H
#define TYTO_SCENE_OBJECTS_EMITTER_H

#include "scene/objects/chunker.h"
#include "scene/objects/linker.h"
#include "scene/objects/stems.h"

/* The sound of a chunk's objects. Frames and samples count from the start of the stream. */
struct stems {
    int first_frame, objects;
    int stride;           /* between the rows */
    const float *mixture; /* [channels][stride] */
    struct heard_channels heard;
    struct stem {
        int number;     /* 0 for a sound that stays in the residual */
        int from, to;   /* its audible frames */
        float *samples; /* a row for each channel, and one that is enhanced; or NULL */
    } stem[MAX_SLOTS];
};

struct emitter {
    const struct chunker *chunker;
    const struct linker_sink *sink;
    struct object_table *table;
    struct stem_maker maker;
    struct stft wiener_stft, enhancing_stft;
    int rows;
    struct stems now, before; /* the latter holds only one frame, in `tails` */
    float *tails;
    float *block, *residual; /* one frame */
};

/* Set the first three members before. Check the arena. */
void emitter_start(struct emitter *emitter, struct arena *arena);

/* Makes the objects' stems of mixture[channels][the span's samples], on the tape. It may run for
 * several chunks at once. */
struct stems prepare_stems(struct tape *tape, const struct emitter *emitter,
                           const struct inference *inference, const struct heard_channels *heard,
                           const float *mixture, struct chunk_span span);
/* Then, once each has its number, gives out the chunk's own frames. */
tyto_status emit_chunk(struct emitter *emitter, const struct inference *inference,
                       const struct stems *stems, struct chunk_span span);

#endif
