/* The sound of a simulated source that moves. */
#ifndef TYTO_MAP_MOTION_RENDER_H
#define TYTO_MAP_MOTION_RENDER_H

#include "map/motion/emission.h"
#include "map/shoebox.h"

/* Reflections up to this order move with their source. */
enum { MOVING_ORDER = 2 };

/* Adds to the block. The emitter's power holds at the reference, for the point at rest at
 * `position`. `room` may be NULL. False if memory runs out. */
bool add_moving_sound(const struct motion *motion, const struct shoebox *room, tyto_point position,
                      const struct source_signal *source_signal, const struct sound_block *block);

#endif
