/* The readers that open a recording with one call. Each fills a measurement. */
#ifndef TYTO_IO_READERS_H
#define TYTO_IO_READERS_H

#include "io/file_kind.h"
#include "io/measurement.h"

/* Opens measurement->path through WavPack's own library. ffmpeg 5 cannot decode channels that feed
 * no loudspeakers. */
tyto_status wavpack_open(tyto_context *context, struct arena *arena,
                         struct measurement *measurement);

/* Opens the sound of a video or the like, which ffmpeg decodes into a temporary file. The library
 * starts no program itself, but asks its caller to. */
tyto_status media_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                       const struct file_kind *kind, struct measurement *measurement);

/* Opens a recording in a file of arrays. Its rate is 0 unless the file states it. */
tyto_status numeric_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                         enum file_family family, struct measurement *measurement);

/* Joins the consecutive parts of one recording. They must outlive the whole, which keeps its own
 * path. */
tyto_status join_recordings(tyto_context *context, struct arena *arena,
                            const struct measurement *parts, int count, struct measurement *whole);

#endif
