/* The poses of an array that are told as a stream runs. Each holds until the next. */
#ifndef TYTO_RUN_SCENE_POSES_H
#define TYTO_RUN_SCENE_POSES_H

#include "array/turning.h"
#include "base/vector.h"

/* All zero is an array that has not turned. */
struct live_poses {
    struct vector times, rotations;
};

void release_poses(struct live_poses *poses);
/* The times never fall. False if memory runs out. */
bool add_pose(struct live_poses *poses, double time_s, struct rotation rotation);
/* It is valid until the next pose is added. */
struct turning live_turning(const struct live_poses *poses);

#endif
