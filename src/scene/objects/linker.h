/* Follows the objects of a recording of any length: chunk by chunk, or with a causal model, block
 * by block. */
#ifndef TYTO_SCENE_OBJECTS_LINKER_H
#define TYTO_SCENE_OBJECTS_LINKER_H

#include "base/context.h"
#include "scene/objects/channel_selection.h"
#include "scene/objects/clusters.h"
#include "scene/objects/object_table.h"

#include <stdio.h>

/* samples[count][channels] */
typedef tyto_status (*audio_receiver)(void *user, int number, int64_t first, const float *samples,
                                      int count);

/* Calls come in the order of time. Any may be NULL, and a failure ends the stream. */
struct linker_sink {
    void *user;
    audio_receiver audio;    /* object 0 is the residual, which has no gaps */
    audio_receiver enhanced; /* one channel, in the same blocks as the object's audio */
    /* The class is the object's likeliest so far, and the power that of its first channel. */
    tyto_status (*event)(void *user, const struct event *event, double power);
    /* The object will not return. */
    tyto_status (*ended)(void *user, int number);
    /* Provisional directions, as soon as the frame has arrived. */
    tyto_status (*hint)(void *user, int frame, const tyto_point *directions, int count);
};

struct linker_settings {
    struct channel_selection selection;
    /* Is shown the sound every few seconds, and may change the channel selection. */
    tyto_status (*tune)(void *selector, const struct chunk_view *chunk,
                        struct channel_selection *selection);
    void *selector;
    double rate;
    int channels, threads;
    const int *column; /* of each channel in the blocks that are pushed */
    int stride;        /* of those blocks */
    const struct priors *priors;
    FILE *spool; /* an empty one for two passes, or NULL for one */
    struct linker_sink sink;
};

/* The first member of either kind. What the settings point to must outlive it. */
struct linker {
    /* TYTO_NO_MEMORY comes without a message, and so does a failure of the spool. With a spool, the
     * same samples are pushed and finished twice. */
    tyto_status (*push)(struct linker *linker, const float *samples, int count);
    tyto_status (*finish)(struct linker *linker);
    struct linker_settings settings;
    struct channel_selection selection;
    struct object_table table;
    bool spool_failed;
};

/* Tells the sink, unless the number is 0 or it has been told. */
static inline tyto_status end_object(const struct linker *linker, int number) {
    const struct linker_sink *sink = &linker->settings.sink;
    if (number == 0 || object_table_record(&linker->table, number)->has_ended) {
        return TYTO_OK;
    }
    object_table_record(&linker->table, number)->has_ended = true;
    return sink->ended ? sink->ended(sink->user, number) : TYTO_OK;
}

/* Brings the class and the name of the cluster's object up to date, if it has one. */
static inline void describe_object(const struct linker *linker, const struct clusters *clusters,
                                   const struct cluster *cluster) {
    if (cluster->number > 0) {
        struct object_record *record = object_table_record(&linker->table, cluster->number);
        record->classification = name_profile(clusters->priors, &cluster->profile);
        record->speaker = name_talker(clusters, cluster);
    }
}

/* Counts the frame for its object, and tells the sink. The event's class is filled in. */
static inline tyto_status give_event(const struct object_table *table,
                                     const struct linker_sink *sink, struct event event,
                                     double power) {
    struct object_record *record = object_table_record(table, event.source);
    record->last_frame = event.frame;
    record->active_frames++;
    record->direction_sum = point_plus(record->direction_sum, event.direction);
    record->power_sum += power;
    event.class_index = record->classification.class_index;
    return sink->event ? sink->event(sink->user, &event, power) : TYTO_OK;
}

#endif
