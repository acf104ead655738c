#include "scene/objects/spool.h"

void spool_bytes(struct spool *spool, void *bytes, size_t size) {
    size_t done = spool->failed       ? 0
                  : spool->is_reading ? fread(bytes, 1, size, spool->file)
                                      : fwrite(bytes, 1, size, spool->file);
    spool->failed = done < size || spool->failed;
    if (spool->failed && spool->is_reading) {
        memset(bytes, 0, size);
    }
}

static void *spool_array(struct spool *spool, struct tape *tape, void *values, size_t size) {
    if (spool->is_reading) {
        values = tape_alloc(tape, size);
    }
    spool_bytes(spool, values, size);
    return values;
}

/* A byte of each cell's root leaves errors below -45 dB. */
static float *spool_mask(struct spool *spool, struct tape *tape, float *mask, int cells) {
    uint8_t *codes = TAPE_NEW(tape, uint8_t, cells);
    for (int i = 0; i < cells && !spool->is_reading; i++) {
        codes[i] = (uint8_t)(UINT8_MAX * sqrtf(fminf(mask[i], 1)) + 0.5F);
    }
    spool_bytes(spool, codes, cells);
    if (spool->is_reading) {
        mask = TAPE_NEW(tape, float, cells);
    }
    for (int i = 0; i < cells && spool->is_reading; i++) {
        mask[i] = (float)(codes[i] * codes[i]) / (UINT8_MAX * UINT8_MAX);
    }
    return mask;
}

void spool_inference(struct spool *spool, struct tape *tape, int heard_channels,
                     struct inference *inference) {
    size_t frames = inference->frames;
    spool_bytes(spool, &inference->objects, sizeof inference->objects);
    for (struct inferred_object *o = inference->object; o < inference->object + inference->objects;
         o++) {
        bool has[] = {o->mask != NULL, o->audio != NULL, o->treble != NULL};
        spool_bytes(spool, has, sizeof has);
        spool_bytes(spool, &o->presence, sizeof o->presence);
        o->active = spool_array(spool, tape, o->active, frames * sizeof *o->active);
        o->direction = spool_array(spool, tape, o->direction, frames * sizeof *o->direction);
        o->mask = has[0] ? spool_mask(spool, tape, o->mask, count_cells(inference->frames)) : NULL;
        o->treble = has[2]
                        ? spool_mask(spool, tape, o->treble, count_treble_cells(inference->frames))
                        : NULL;
        o->audio = has[1] ? spool_array(spool, tape, o->audio,
                                        sizeof(float) * heard_channels * frames * FRAME_SAMPLES)
                          : NULL;
    }
}
