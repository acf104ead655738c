#include "run/scene/poses.h"

#include <string.h>

/* A pose is kept for this many seconds, which is more than the longest chunk and its wait. */
#define KEPT_S 30.0
/* The step from one pose to the next takes this many seconds, far less than a sample. */
#define STEP_S 1e-6

void release_poses(struct live_poses *poses) {
    vector_release(&poses->times);
    vector_release(&poses->rotations);
}

static void append(struct live_poses *poses, double time_s, struct rotation rotation) {
    vector_append(&poses->times, &time_s, sizeof time_s);
    vector_append(&poses->rotations, &rotation, sizeof rotation);
}

/* The older half goes at once, so that a pose costs the same however long the stream runs. */
static void forget_old(struct live_poses *poses, double now_s) {
    double *times = poses->times.items;
    struct rotation *rotations = poses->rotations.items;
    int half = poses->times.count / 2, kept = poses->times.count - half;
    if (half > 0 && times[half] < now_s - KEPT_S) {
        memmove(times, times + half, kept * sizeof *times);
        memmove(rotations, rotations + half, kept * sizeof *rotations);
        poses->times.count = poses->rotations.count = kept;
    }
}

bool add_pose(struct live_poses *poses, double time_s, struct rotation rotation) {
    struct turning earlier = live_turning(poses);
    if (earlier.poses > 0 && earlier.time_s[earlier.poses - 1] == time_s) {
        ((struct rotation *)poses->rotations.items)[earlier.poses - 1] = rotation;
        return true;
    }
    struct rotation held = turning_at(&earlier, time_s);
    forget_old(poses, time_s);
    if (time_s > 0) {
        append(poses, time_s - STEP_S, held);
    }
    append(poses, time_s, rotation);
    return !poses->times.failed && !poses->rotations.failed;
}

struct turning live_turning(const struct live_poses *poses) {
    return (struct turning){.poses = min_int(poses->times.count, poses->rotations.count),
                            .time_s = poses->times.items,
                            .rotation = poses->rotations.items};
}
