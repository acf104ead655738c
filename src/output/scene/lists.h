/* A scene's frames and turns, in the lists that other tools read. */
#ifndef TYTO_OUTPUT_SCENE_LISTS_H
#define TYTO_OUTPUT_SCENE_LISTS_H

#include "array/events.h"
#include "base/text.h"
#include "tyto/scene.h"

/* Both are in dBFS on the first microphone. */
struct frame_levels {
    float residual_db, input_db;
};

struct scene_frames {
    struct event_list events;
    const float *power;      /* of each event; 0 without separation */
    const int *listed_class; /* of each object in the DCASE list, or -1 to leave it out */
    const struct frame_levels *levels;
    int level_count; /* of frames; 0 without separation or without a report */
};

void print_dcase_list(struct text *text, const struct scene_frames *frames, bool cartesian);
void print_tracks(struct text *text, const tyto_scene *scene, const struct scene_frames *frames);
/* The turns of the talkers. */
void print_rttm(struct text *text, const tyto_scene *scene);

#endif
