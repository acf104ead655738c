/* When each object sounds, gathered from its frames. */
#ifndef TYTO_RESULT_SCENE_TURNS_H
#define TYTO_RESULT_SCENE_TURNS_H

#include "base/arena.h"
#include "base/vector.h"
#include "tyto/scene.h"

/* All zero is empty. */
struct turn_log {
    struct vector turns;  /* of every object, by their starts */
    struct vector latest; /* of int: each object's last turn */
};

void release_turn_log(struct turn_log *log);

/* Frames come in order, and so do the numbers of new objects. False if memory runs out. */
bool log_frame(struct turn_log *log, int number, int frame);

/* Sets the objects' turns. Check the arena. */
void hand_out_turns(const struct turn_log *log, struct arena *arena, tyto_object *objects,
                    int count);

#endif
