/* The audio files of one scene, while they are being written. */
#ifndef TYTO_OUTPUT_SCENE_STEM_FILES_H
#define TYTO_OUTPUT_SCENE_STEM_FILES_H

#include "io/audio_writer.h"
#include "output/folder/output.h"
#include "result/scene_result.h"

#define OBJECT_FILE "object-%d.wav"
#define ENHANCED_FILE "object-%d-enhanced.wav"
#define RESIDUAL_FILE "residual.wav"

/* An object that recurs for hours is mostly silence, which its readers skip. */
struct sounding {
    struct audio_span span;
    struct sounding *next;
};

struct stem_file {
    struct audio_writer *writer; /* NULL while it is closed */
    const char *path;            /* where it can be read now; NULL if there is no such file */
    struct audio_span span;
    struct sounding *sounding, *last_sounding; /* An adopted file has none. */
};

/* The files go into the folder that is named as the output's set. */
struct stem_files {
    struct output *output;
    int channels, rate;
    bool pad, enhanced, is_fuma;
    int64_t start; /* the input's sample at which the analysis, and so a padded file, begins */
    int count, open;
    struct stem_file *file; /* the residual's, and then each object's */
};

/* The name within the output. NULL if memory runs out. */
const char *stem_name(const struct stem_files *files, int number);

/* NULL if the object has no file. */
const struct stem_file *stem_file_of(const struct stem_files *files, int number);
tyto_status stem_files_write(struct stem_files *files, int number, int64_t first,
                             const float *samples, int count);
tyto_status stem_files_end(struct stem_files *files, int number);
tyto_status stem_files_finish(struct stem_files *files, int64_t end);

/* Takes over an earlier run's file. */
tyto_status stem_files_adopt(struct stem_files *files, int number, struct audio_span span);

#endif
