/* The layout of a folder of labelled scenes. */
#ifndef TYTO_INPUT_SCENE_SET_H
#define TYTO_INPUT_SCENE_SET_H

#include "input/sound_folder.h"

#define MIXTURE_FOLDER "mix"
#define IMAGE_FOLDER "images"
#define LABEL_FOLDER "labels"
#define CLASS_LIST "classes.txt"
#define IMAGE_NAME "%s/source-%d.wav" /* of the scene's name and the source's number */

enum { SEARCH_DEPTH = 3 }; /* of folders, for recordings and labels */

/* From the folder's list, or else DCASE's. */
tyto_status name_recorded_classes(tyto_context *context, struct arena *arena, const char *folder,
                                  struct class_names *names);

#endif
