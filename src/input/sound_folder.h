/* Folders of dry clips, with a folder for each class and one called "noise". */
#ifndef TYTO_INPUT_SOUND_FOLDER_H
#define TYTO_INPUT_SOUND_FOLDER_H

#include "base/arena.h"
#include "base/context.h"
#include "scene/simulate/sounds.h"

/* Clips are sought this many folders deep within a class's. */
enum { CLIP_DEPTH = 4 };

/* In the order of their numbers. They are valid UTF-8. */
struct class_names {
    int count;
    const char **name;
};

struct class_names dcase_classes(void);

/* DCASE's names come first, in its order, and the others in natural order. If there are no others,
 * all 13 are listed, so that they keep DCASE's numbers. */
tyto_status name_classes(tyto_context *context, struct arena *arena, const char *folder,
                         struct class_names *names);

/* Reads each clip when it is first drawn, which must be on the caller's thread. */
struct lazy_reader {
    struct clip_reader reader;
    tyto_context *context;
    struct arena *arena;
    int clips;
    bool has_failed; /* A clip was bad or silent, and the bank must be loaded whole. */
};

/* Every class in the folder must be one of `names`. Without `lazy`, all clips are read now. */
tyto_status load_sounds(tyto_context *context, struct arena *arena, const char *folder,
                        struct class_names names, struct lazy_reader *lazy,
                        struct sound_bank *bank);

/* Leaves the clip empty if it is silent. Of several channels, it takes the loudest: their mean
 * could cancel. */
tyto_status load_clip(tyto_context *context, struct arena *arena, struct arena *scratch,
                      const char *path, struct clip *clip);

#endif
