/* Keeps what the first pass over a file has inferred, for the second. */
#ifndef TYTO_SCENE_OBJECTS_SPOOL_H
#define TYTO_SCENE_OBJECTS_SPOOL_H

#include "scene/objects/inference.h"

#include <stdio.h>

struct spool {
    FILE *file;
    bool is_reading, failed;
};

/* Each writes, or reads what the same call wrote. */
void spool_bytes(struct spool *spool, void *bytes, size_t size);
/* Only what the stems and events need. `inference->frames` must be set. */
void spool_inference(struct spool *spool, struct tape *tape, int heard_channels,
                     struct inference *inference);

#endif
