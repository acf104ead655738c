/* Folders of measured room responses. */
#ifndef TYTO_INPUT_ROOM_FOLDER_H
#define TYTO_INPUT_ROOM_FOLDER_H

#include "base/arena.h"
#include "base/context.h"
#include "scene/simulate/measured_room.h"

/* Each of its folders has sources.csv, the files that it names, and array.csv unless they are
 * ambisonic. An array of more than `most_channels` is thinned out. */
tyto_status load_rooms(tyto_context *context, struct arena *arena, const char *folder,
                       int most_channels, struct room_bank *bank);

#endif
