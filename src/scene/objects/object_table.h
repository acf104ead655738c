/* The objects of a whole recording, as they have been given out. */
#ifndef TYTO_SCENE_OBJECTS_OBJECT_TABLE_H
#define TYTO_SCENE_OBJECTS_OBJECT_TABLE_H

#include "base/vector.h"
#include "scene/objects/profile.h"

/* A class is doubtful below this confidence. */
#define SURE_CONFIDENCE 0.8

/* Objects are numbered from 1. */
struct object_record {
    int first_frame, last_frame, active_frames;
    struct classification classification;
    const char *speaker; /* or NULL */
    tyto_point direction_sum;
    double power_sum; /* of the first channel, over the active frames */
    bool has_ended;
};

/* All zero is empty. Release `records` at the end. */
struct object_table {
    struct vector records; /* of struct object_record */
};

static inline int object_table_count(const struct object_table *table) {
    return table->records.count;
}

static inline struct object_record *object_table_record(const struct object_table *table,
                                                        int number) {
    return (struct object_record *)table->records.items + number - 1;
}

/* Gives the new number, or 0 if memory runs out. */
static inline int object_table_admit(struct object_table *table, int frame) {
    vector_append(&table->records,
                  &(struct object_record){.first_frame = frame, .last_frame = frame},
                  sizeof(struct object_record));
    return table->records.failed ? 0 : object_table_count(table);
}

#endif
