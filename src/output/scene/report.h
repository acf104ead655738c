/* A scene's page, and the sound that it holds. */
#ifndef TYTO_OUTPUT_SCENE_REPORT_H
#define TYTO_OUTPUT_SCENE_REPORT_H

#include "output/scene/lists.h"
#include "output/scene/stem_files.h"

#define PREVIEW_FOLDER "listen"
#define PREVIEW_PREFIX "preview-"

enum previewed { PREVIEW_NOTHING, PREVIEW_OBJECTS, PREVIEW_ALL };

/* The mixture and the residual hold what `priors.only` leaves out, so with it they are not shown.
 */
enum previewed choose_previewed(const tyto_scene_options *options);

/* Gives an object with each object's number as a member, and for all sound "mixture" and
 * "residual" too. Each is the first microphone, at 16 kHz and at a level for listening. Short sound
 * lies within it, and long sound is staged in PREVIEW_FOLDER. */
tyto_status make_previews(const struct stem_files *files, const struct scene_record *record,
                          enum previewed previewed, json_t **previews);

/* Gives an object with each object's number as a member, and 0 for the residual. Speech can be read
 * from a spectrogram, so only the sounds that are previewed have one. */
tyto_status make_spectrograms(const struct stem_files *files, const struct scene_record *record,
                              enum previewed previewed, json_t **spectrograms);

/* Also notes in the record whether the page holds sound. */
tyto_status print_scene_report(const struct stem_files *files, const tyto_scene_result *result,
                               struct scene_record *record, const struct scene_frames *frames,
                               enum previewed previewed, struct text *page);

#endif
