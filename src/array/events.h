/* Sounds by class and direction, in the 100 ms frames of the DCASE challenges. */
#ifndef TYTO_ARRAY_EVENTS_H
#define TYTO_ARRAY_EVENTS_H

#include "array/receiver.h"

enum { FRAME_RATE = 10, MAX_FRAME = 100000000 };

struct event {
    int frame, class_index, source;
    tyto_point direction; /* a unit vector */
};

struct event_list {
    int count;
    struct event *event;
};

#endif
