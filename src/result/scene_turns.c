#include "result/scene_turns.h"

#include "array/events.h"

/* A pause of this many frames ends a turn. */
enum { SHORTEST_PAUSE = 5 };

struct turn {
    int number, first, end;
};

void release_turn_log(struct turn_log *log) {
    vector_release(&log->turns);
    vector_release(&log->latest);
}

bool log_frame(struct turn_log *log, int number, int frame) {
    while (log->latest.count < number && !log->latest.failed) {
        vector_append(&log->latest, &(int){-1}, sizeof(int));
    }
    if (log->latest.failed) {
        return false;
    }
    int *latest = (int *)log->latest.items + number - 1;
    struct turn *turns = log->turns.items;
    if (*latest >= 0 && frame - turns[*latest].end < SHORTEST_PAUSE) {
        turns[*latest].end = frame + 1;
        return true;
    }
    *latest = log->turns.count;
    vector_append(&log->turns, &(struct turn){.number = number, .first = frame, .end = frame + 1},
                  sizeof(struct turn));
    return !log->turns.failed;
}

void hand_out_turns(const struct turn_log *log, struct arena *arena, tyto_object *objects,
                    int count) {
    const struct turn *turns = log->turns.items;
    tyto_turn *all = NEW(arena, tyto_turn, log->turns.count);
    int *next = NEW(arena, int, count + 1);
    if (arena->failed) {
        return;
    }
    for (int i = 0; i < log->turns.count; i++) {
        objects[turns[i].number - 1].turn_count++;
    }
    for (int i = 0; i < count; i++) {
        objects[i].turns = all + next[i];
        next[i + 1] = next[i] + objects[i].turn_count;
    }
    for (int i = 0; i < log->turns.count; i++) {
        all[next[turns[i].number - 1]++] =
            (tyto_turn){.start_s = (double)turns[i].first / FRAME_RATE,
                        .end_s = (double)turns[i].end / FRAME_RATE};
    }
}
