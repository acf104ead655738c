/* The measured responses of one array in one room. */
#ifndef TYTO_SCENE_SIMULATE_MEASURED_ROOM_H
#define TYTO_SCENE_SIMULATE_MEASURED_ROOM_H

#include "array/receiver.h"

struct seat {
    tyto_point direction;
    const float *response; /* [channels][taps], with unit energy in the first channel */
};

struct measured_room {
    struct receiver receiver;
    int taps, seats;
    struct seat *seat;
};

struct room_bank {
    int rooms;
    struct measured_room *room;
};

#endif
