/* A scene's sound for its report: the first microphone, at 16 kHz and at a level for listening. */
#ifndef TYTO_OUTPUT_SCENE_PREVIEWS_H
#define TYTO_OUTPUT_SCENE_PREVIEWS_H

#include "output/scene/stem_files.h"

#define PREVIEW_FOLDER "listen"
#define PREVIEW_PREFIX "preview-"

/* Gives an object with the members "mixture", "residual" and each object's number; none without
 * audio files. Short sound lies within it, and long sound is staged in PREVIEW_FOLDER. */
tyto_status make_previews(const struct stem_files *files, const struct scene_record *record,
                          json_t **previews);

#endif
