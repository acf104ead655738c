#include "io/audio_file.h"

#include "io/container.h"
#include "io/file_kind.h"

#include <sndfile.h>
#include <string.h>

/* A file may join this many recordings, which bounds the search for them. */
enum { MOST_RUNS = 4096 };
/* An Ogg stream names its codec within this many bytes of its start. */
enum { OGG_HEAD_BYTES = 1024 };
/* A pipe's decoder may go back over this many bytes, so they are kept. */
enum { STREAMED_BYTES = 1 << 20 };

struct stretch {
    int64_t start, bytes;
};

struct audio_file {
    tyto_context *context;
    const char *name;
    struct byte_source *source;
    SNDFILE *handle;
    SF_INFO info;
    int64_t frame; /* the next to be read */
    bool little_s24, streaming, other_format;

    /* libsndfile sees these stretches of the source, end to end. A pipe has its current one, and
     * `passed` bytes before it. */
    struct stretch *stretch;
    int stretches;
    int64_t passed, length, position;
    struct audio_run run;
    int frame_bytes; /* 0 unless the stretches are bare samples */
};

static int64_t whole_frames(const struct audio_file *file, int64_t bytes) {
    return bytes - bytes % max_int(file->frame_bytes, 1);
}

static struct stretch stretch_of_run(const struct audio_file *file) {
    const struct audio_run *run = &file->run;
    int64_t most = source_is_pipe(file->source) ? UNKNOWN_END : file->source->size - run->trailer;
    int64_t end = run->end < most ? run->end : most;
    return (struct stretch){.start = run->start,
                            .bytes = end > run->start ? whole_frames(file, end - run->start) : 0};
}

static bool extend_pipe(struct audio_file *file) {
    enum sequel sequel = follow_audio_run(file->source, &file->run);
    file->other_format = sequel == SEQUEL_OTHER_FORMAT;
    if (sequel != SEQUEL_SAMPLES && sequel != SEQUEL_RUN) {
        return false;
    }
    file->passed += sequel == SEQUEL_RUN ? file->stretch->bytes : 0;
    *file->stretch = stretch_of_run(file);
    return true;
}

static size_t read_stretch(struct audio_file *file, void *bytes, int64_t count) {
    int64_t offset = file->position - file->passed;
    const struct stretch *stretch = file->stretch, *last = stretch + file->stretches - 1;
    for (; stretch < last && offset >= stretch->bytes; stretch++) {
        offset -= stretch->bytes;
    }
    while (offset >= stretch->bytes) {
        if (!source_is_pipe(file->source) || !file->frame_bytes || !extend_pipe(file)) {
            return 0;
        }
        offset = file->position - file->passed;
    }
    if (file->streaming) {
        source_forget(file->source,
                      stretch->start + offset - (file->frame_bytes ? 0 : STREAMED_BYTES));
    }
    int64_t at = stretch->start + offset, left = stretch->bytes - offset;
    if (count > left) {
        count = left;
    }
    if (file->streaming && file->run.trailer > 0) {
        int64_t before =
            source_reach(file->source, at + count + file->run.trailer) - file->run.trailer;
        count = before > at ? before - at : 0;
    }
    return source_read(file->source, at, bytes, count);
}

static sf_count_t view_read(void *bytes, sf_count_t count, void *user) {
    struct audio_file *file = user;
    sf_count_t done = 0;
    for (size_t got = 1; done < count && got > 0; done += (sf_count_t)got) {
        got = read_stretch(file, (char *)bytes + done, count - done);
        file->position += (int64_t)got;
    }
    if (!file->frame_bytes) {
        correct_header(&file->run, file->length, file->position - done, bytes, done);
    }
    return done;
}

static sf_count_t view_seek(sf_count_t offset, int whence, void *user) {
    struct audio_file *file = user;
    int64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->position : file->length;
    if (offset < -from || offset > UNKNOWN_END - from) {
        return -1;
    }
    file->position = from + offset;
    return file->position;
}

static sf_count_t view_tell(void *user) {
    return ((const struct audio_file *)user)->position;
}

static sf_count_t view_length(void *user) {
    return ((const struct audio_file *)user)->length;
}

static void close_view(void *resource) {
    struct audio_file *file = resource;
    if (file->handle) {
        sf_close(file->handle);
        file->handle = NULL;
    }
}

static tyto_status open_view(struct audio_file *file) {
    static SF_VIRTUAL_IO calls = {
        .get_filelen = view_length, .seek = view_seek, .read = view_read, .tell = view_tell};
    close_view(file);
    file->position = 0;
    file->handle = sf_open_virtual(&calls, SFM_READ, &file->info, file);
    if (file->handle) {
        return TYTO_OK;
    }
    return BAD_INPUT(file->context, "%s is in no format that can be read%s: %s", file->name,
                     source_is_pipe(file->source) ? " from a pipe" : "",
                     file->source->error ? strerror(file->source->error) : sf_strerror(NULL));
}

/* 0 for compressed samples. */
static int sample_bytes(int format) {
    switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_PCM_U8:
    case SF_FORMAT_ULAW:
    case SF_FORMAT_ALAW:
        return 1;
    case SF_FORMAT_PCM_16:
        return 2;
    case SF_FORMAT_PCM_24:
        return 3;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_FLOAT:
        return 4;
    case SF_FORMAT_DOUBLE:
        return 8;
    default:
        return 0;
    }
}

static void warn_of_length(const struct audio_file *file, int64_t frames, bool longer) {
    context_warn(file->context,
                 longer ? "%s is longer than its header says; all %.3f s are read"
                        : "%s is cut short; it is read as far as it goes, %.3f s",
                 file->name, (double)frames / file->info.samplerate);
}

static tyto_status refuse_other_format(const struct audio_file *file) {
    return BAD_INPUT(file->context, "%s joins recordings of different formats; give them apart",
                     file->name);
}

static tyto_status list_stretches(struct audio_file *file) {
    bool longer = false;
    file->length = file->stretch->bytes;
    for (enum sequel sequel; (sequel = follow_audio_run(file->source, &file->run));) {
        if (sequel == SEQUEL_OTHER_FORMAT) {
            return refuse_other_format(file);
        }
        if (sequel == SEQUEL_RUN && file->stretches++ == MOST_RUNS) {
            return BAD_INPUT(file->context, "%s joins more than %d recordings", file->name,
                             MOST_RUNS);
        }
        struct stretch *last = &file->stretch[file->stretches - 1];
        file->length -= last->bytes;
        *last = stretch_of_run(file);
        file->length += last->bytes;
        longer |= !file->run.guessed;
    }
    if (longer || (!file->run.guessed && file->run.end > file->source->size)) {
        warn_of_length(file, file->length / file->frame_bytes, longer);
    }
    return TYTO_OK;
}

/* Opens the run's samples, and any that follow, as raw ones of this encoding. */
static tyto_status open_samples(struct audio_file *file, int encoding) {
    file->info = (SF_INFO){.samplerate = file->info.samplerate,
                           .channels = file->info.channels,
                           .format = SF_FORMAT_RAW | encoding};
    file->frame_bytes = sample_bytes(encoding) * file->info.channels;
    *file->stretch = stretch_of_run(file);
    file->length = UNKNOWN_END;
    if (!source_is_pipe(file->source)) {
        TRY(list_stretches(file));
    }
    return open_view(file);
}

static tyto_status open_raw(struct audio_file *file, const tyto_input *input, bool has_header) {
    static const int subtypes[] = {
        [TYTO_SAMPLES_S16] = SF_FORMAT_PCM_16,       [TYTO_SAMPLES_S24] = SF_FORMAT_PCM_24,
        [TYTO_SAMPLES_S32] = SF_FORMAT_PCM_32,       [TYTO_SAMPLES_F32] = SF_FORMAT_FLOAT,
        [TYTO_SAMPLES_S24_IN_32] = SF_FORMAT_PCM_32,
    };
    file->info = (SF_INFO){.samplerate = (int)input->rate_hz, .channels = input->channels};
    file->little_s24 = input->raw == TYTO_SAMPLES_S24_IN_32;
    if (!has_header) {
        file->run = (struct audio_run){.end = UNKNOWN_END, .guessed = true};
    }
    return open_samples(file, SF_ENDIAN_LITTLE | subtypes[input->raw]);
}

static bool mentions(const unsigned char head[OGG_HEAD_BYTES], const char *text) {
    return memmem(head, OGG_HEAD_BYTES, text, strlen(text)) != NULL;
}

/* Ogg has an order of its own for surround sound, which some encoders apply and others ignore. */
static enum channel_order ogg_order(struct audio_file *file) {
    enum { SEGMENTS_AT = 26, FAMILY_AT = 18 };
    unsigned char head[OGG_HEAD_BYTES] = {0};
    source_read(file->source, 0, head, sizeof head);
    bool is_opus = (file->info.format & SF_FORMAT_SUBMASK) == SF_FORMAT_OPUS;
    bool surround = !is_opus || head[SEGMENTS_AT] != 1 || head[SEGMENTS_AT + 2 + FAMILY_AT] == 1;
    bool keeps_order =
        (mentions(head, "ENCODER=libsndfile") || mentions(head, "Processed by SoX")) &&
        !mentions(head, "Lavf");
    return surround && !keeps_order ? ORDER_PERHAPS_VORBIS : ORDER_PLAIN;
}

/* Only audio can be read as it comes. libsndfile would take MATLAB's arrays for 44.1 kHz. */
static tyto_status refuse_other_kinds(const struct audio_file *file) {
    unsigned char head[HEAD_BYTES];
    size_t size = source_read(file->source, 0, head, sizeof head);
    struct file_kind kind = kind_of_head(head, size);
    if (kind.family == FILE_FOREIGN) {
        return refuse_foreign(file->context, file->name, &kind);
    }
    return kind.family == FILE_OTHER
               ? TYTO_OK
               : BAD_INPUT(file->context,
                           "%s is %s, which can be read only as an input of its own, by its path",
                           file->name, kind.name);
}

static tyto_status open_declared(struct audio_file *file, bool has_header,
                                 enum channel_order *order) {
    bool is_pipe = source_is_pipe(file->source);
    if (!has_header) {
        TRY(refuse_other_kinds(file));
    }
    /* Shown a pipe's samples, libsndfile would wait for their end to look for more chunks. */
    *file->stretch =
        (struct stretch){.bytes = is_pipe && has_header ? file->run.start : UNKNOWN_END};
    if (!is_pipe && has_header && file->run.container_end >= file->run.end) {
        file->stretch->bytes = file->run.container_end; /* and it refuses a second header */
    }
    file->length = is_pipe ? UNKNOWN_END : file->source->size;
    TRY(open_view(file));
    int format = file->info.format, subtype = format & SF_FORMAT_SUBMASK;
    if ((format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG) {
        *order = ogg_order(file);
    } else if (sf_command(file->handle, SFC_WAVEX_GET_AMBISONIC, NULL, 0) ==
               SF_AMBISONIC_B_FORMAT) {
        *order = ORDER_FUMA;
    }
    if (!has_header) {
        return TYTO_OK;
    }
    if (sample_bytes(format) == 0) {
        if (is_pipe) {
            return BAD_INPUT(file->context,
                             "%s has compressed samples, which cannot be read from a pipe in this "
                             "container; give the file",
                             file->name);
        }
        if (!file->run.guessed && file->run.end > file->source->size) {
            warn_of_length(file, file->info.frames, false);
        }
        return TYTO_OK;
    }
    bool swapped = sf_command(file->handle, SFC_RAW_DATA_NEEDS_ENDSWAP, NULL, 0);
    bool little = swapped != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    file->little_s24 = file->run.little_s24;
    return open_samples(file, (little ? SF_ENDIAN_LITTLE : SF_ENDIAN_BIG) |
                                  (file->little_s24 ? SF_FORMAT_PCM_32 : subtype));
}

tyto_status audio_file_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                            struct byte_source *source, const char *name,
                            struct audio_file **opened, struct audio_format *format) {
    if (input->raw != TYTO_SAMPLES_NOT_RAW && ((unsigned)input->raw > TYTO_SAMPLES_S24_IN_32 ||
                                               input->rate_hz == 0 || input->channels == 0)) {
        return BAD_ARGUMENT(
            context, "raw samples need {@input.raw}, {@input.rate_hz} and {@input.channels}");
    }
    struct audio_file *file = NEW(arena, struct audio_file, 1);
    if (!file) {
        return NO_MEMORY(context);
    }
    *file = (struct audio_file){.context = context,
                                .name = name,
                                .source = source,
                                .stretch = NEW(arena, struct stretch, MOST_RUNS),
                                .stretches = 1};
    if (!arena_own(arena, close_view, file) || arena->failed) {
        return NO_MEMORY(context);
    }
    enum channel_order order = ORDER_PLAIN;
    bool has_header = find_audio_run(file->source, 0, &file->run);
    if (input->raw == TYTO_SAMPLES_NOT_RAW) {
        TRY(open_declared(file, has_header, &order));
    } else {
        TRY(open_raw(file, input, has_header));
    }
    file->streaming = source_is_pipe(file->source);
    *opened = file;
    bool endless = file->streaming || file->info.frames >= ENDLESS;
    *format = (struct audio_format){.rate = file->info.samplerate,
                                    .channels = file->info.channels,
                                    .frames = endless ? ENDLESS : file->info.frames,
                                    .order = order,
                                    .is_uncompressed = file->frame_bytes > 0};
    return TYTO_OK;
}

/* The high byte of such a sample may be anything. */
static int read_little_s24(const struct audio_file *file, float *samples, int count) {
    _Static_assert(sizeof(int) == sizeof(float), "the integers are converted in place");
    int got = (int)sf_readf_int(file->handle, (int *)(void *)samples, count);
    for (size_t i = 0; i < (size_t)got * file->info.channels; i++) {
        uint32_t bits = 0;
        memcpy(&bits, &samples[i], sizeof bits);
        samples[i] = (float)(int32_t)(bits << 8) * 0x1p-31F;
    }
    return got;
}

static bool has_ended_early(struct audio_file *file) {
    if (!file->frame_bytes) {
        return file->frame < file->info.frames && file->info.frames < ENDLESS;
    }
    return file->streaming ? !file->run.guessed && !file->run.extended &&
                                 file->position - file->passed < file->stretch->bytes
                           : file->frame < file->info.frames;
}

tyto_status audio_file_read(void *opened, int64_t first, int count, float *samples, int *got) {
    struct audio_file *file = opened;
    if (!file->streaming && file->info.frames < ENDLESS && first != file->frame) {
        if (sf_seek(file->handle, first, SEEK_SET) < 0) {
            return BAD_INPUT(file->context, "%s: cannot skip to %.3f s: %s", file->name,
                             (double)first / file->info.samplerate, sf_strerror(file->handle));
        }
        file->frame = first;
    }
    *got = file->little_s24 ? read_little_s24(file, samples, count)
                            : (int)sf_readf_float(file->handle, samples, count);
    file->frame += *got;
    if (file->source->error) {
        return BAD_INPUT(file->context, "%s: %s", file->name, strerror(file->source->error));
    }
    if (file->other_format) {
        return refuse_other_format(file);
    }
    if (*got < count && has_ended_early(file)) {
        warn_of_length(file, file->frame, false);
    }
    return TYTO_OK;
}
