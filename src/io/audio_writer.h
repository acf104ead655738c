/* Writing audio files, through libsndfile. */
#ifndef TYTO_IO_AUDIO_WRITER_H
#define TYTO_IO_AUDIO_WRITER_H

#include "base/arena.h"
#include "base/context.h"
#include "base/text.h"

/* A float WAV file, which becomes RF64 past 4 GiB. It goes to `temporary`; errors name `path`. */
struct audio_writer;

tyto_status audio_create(tyto_context *context, struct arena *arena, const char *path,
                         const char *temporary, int channels, int rate,
                         struct audio_writer **writer);
/* Opens such a file again, at its end. */
tyto_status audio_append(tyto_context *context, struct arena *arena, const char *path,
                         struct audio_writer **writer);
/* A mono file of 16 bits, which any browser plays. */
tyto_status audio_create_plain(tyto_context *context, struct arena *arena, const char *path,
                               const char *temporary, int rate, struct audio_writer **writer);
/* Says whether the channels are B-format in FuMa's order. */
void audio_mark_fuma(struct audio_writer *writer, bool is_fuma);
/* Updates the header with every write, so that the file can be read if the process is killed. */
void audio_keep_header_true(struct audio_writer *writer);
tyto_status audio_write(struct audio_writer *writer, const float *samples, int frames);
/* Adds silence, which takes neither time nor room on a disk that can leave holes. */
tyto_status audio_skip(struct audio_writer *writer, int64_t frames);
tyto_status audio_finish(struct audio_writer *writer);

/* Appends a mono file of 16 bits. */
void print_wav(struct text *bytes, const float *samples, int count, int rate);

#endif
