/* Where the samples lie in WAV, RF64, Wave64, AIFF, CAF and AU. libsndfile decodes them, but trusts
 * the header's length, which pipes and recorders that died get wrong. */
#ifndef TYTO_IO_CONTAINER_H
#define TYTO_IO_CONTAINER_H

#include "io/byte_source.h"

#define UNKNOWN_END (INT64_MAX / 4)
enum { FORMAT_BYTES = 16 };

struct audio_run {
    int64_t start, end;    /* of the samples, as the header has it */
    int64_t container_end; /* likewise */
    int64_t trailer;       /* bytes at the source's end that are no samples */
    int64_t caf_size_at;   /* where CAF states the length; otherwise 0 */
    bool guessed;          /* the length is a placeholder */
    bool extended;         /* the samples have gone on past it */
    bool little_s24;       /* ALSA's 24 bits, low in four bytes */
    unsigned char format[FORMAT_BYTES];
};

/* For a container that begins at `at`. False if there is none of these. */
bool find_audio_run(struct byte_source *source, int64_t at, struct audio_run *run);

/* libsndfile refuses a CAF file whose length is open or too long. This corrects that in `count`
 * bytes from `at`, for a source of this size. */
void correct_header(const struct audio_run *run, int64_t size, int64_t at, void *bytes,
                    int64_t count);

enum sequel {
    SEQUEL_NONE,
    SEQUEL_SAMPLES, /* they go on, and run->end has moved */
    SEQUEL_RUN,     /* another container, as arecord begins every 2 GiB; it is now the run */
    SEQUEL_OTHER_FORMAT
};

/* Looks at what follows the run. A pipe is skipped up to there, unless the samples go on. */
enum sequel follow_audio_run(struct byte_source *source, struct audio_run *run);

#endif
