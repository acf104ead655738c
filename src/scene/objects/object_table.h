/* The objects of a whole recording, and which of them each chunk's objects are. */
#ifndef TYTO_SCENE_OBJECTS_OBJECT_TABLE_H
#define TYTO_SCENE_OBJECTS_OBJECT_TABLE_H

#include "base/vector.h"
#include "scene/objects/inference.h"

enum { MAX_REMEMBERED = 32, LONGEST_PAUSE = 60 * FRAME_RATE };

/* Objects are numbered from 1. */
struct object_record {
    int first_frame, last_frame, active_frames;
    int class_index;
    double confidence;
    tyto_point direction_sum, last_direction;
    double power_sum; /* of the first channel, over the active frames */
};

/* All zero but `classes` is empty. Release `records` at the end. */
struct object_table {
    int classes;
    struct vector records; /* of struct object_record */
    struct remembered {
        int number; /* 0 if the place is free */
        float class_sum[MAX_CLASSES];
    } remembered[MAX_REMEMBERED];
};

static inline int object_table_count(const struct object_table *table) {
    return table->records.count;
}

static inline struct object_record *object_table_record(const struct object_table *table,
                                                        int number) {
    return (struct object_record *)table->records.items + number - 1;
}

/* How alike a chunk's object and a known one sound where the chunks overlap: from -1 to 1, or NAN
 * if that does not tell. */
typedef double (*overlap_likeness)(const void *data, int object, int number);

/* Writes each heard object's number, or 0 if it is new. */
void object_table_recognise(const struct object_table *table, const struct inference *inference,
                            int first_frame, overlap_likeness likeness, const void *data,
                            int *numbers);

/* For a flat receiver that stands in for a solid one: puts each heard object on the side of the
 * known one that it may be, and drops the others. */
void object_table_unfold(const struct object_table *table, const struct receiver *flat,
                         struct inference *inference);

/* Gives the new number, or 0 if memory runs out. `forgotten` gets the number of the object that had
 * to make room, or 0. */
int object_table_admit(struct object_table *table, int frame, int *forgotten);

void object_table_note(struct object_table *table, int number, int frame, tyto_point direction,
                       const float *class_chance, double power);

/* Forgets one object that has been silent since `frame` and gives its number, or 0. */
int object_table_forget(struct object_table *table, int frame);

#endif
