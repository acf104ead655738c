#include "io/container.h"

#include <stdlib.h>
#include <string.h>

/* A size in a RIFF header wraps round at this many bytes, since it has 32 bits. */
#define SIZE_WRAP ((int64_t)1 << 32)
/* A chunk is told by this many bytes of its name. */
enum { ID_BYTES = 4 };
/* The audio is sought among at most this many chunks, which ends the walk through a damaged file.
 */
enum { MOST_CHUNKS = 1000 };
/* This is the format tag of integer samples in a WAV file. */
enum { WAVE_PCM = 1 };
/* Fewer bytes than this after the audio are padding or a tag, and not a further recording. */
enum { LEAST_SEQUEL_BYTES = 1024 };

struct layout {
    const char *magic, *audio_id, *format_id;
    int first_chunk, id_bytes, size_bytes, alignment;
    int audio_skip; /* from the chunk's body to its samples */
    bool big_endian, size_counts_head;
};

static const struct layout LAYOUTS[] = {
    {.magic = "RIFF",
     .audio_id = "data",
     .format_id = "fmt ",
     .first_chunk = 12,
     .id_bytes = 4,
     .size_bytes = 4,
     .alignment = 2},
    {.magic = "RF64",
     .audio_id = "data",
     .format_id = "fmt ",
     .first_chunk = 12,
     .id_bytes = 4,
     .size_bytes = 4,
     .alignment = 2},
    {.magic = "RIFX",
     .audio_id = "data",
     .format_id = "fmt ",
     .first_chunk = 12,
     .id_bytes = 4,
     .size_bytes = 4,
     .alignment = 2,
     .big_endian = true},
    {.magic = "riff",
     .audio_id = "data",
     .format_id = "fmt ",
     .first_chunk = 40,
     .id_bytes = 16,
     .size_bytes = 8,
     .alignment = 8,
     .size_counts_head = true},
    {.magic = "FORM",
     .audio_id = "SSND",
     .format_id = "",
     .first_chunk = 12,
     .id_bytes = 4,
     .size_bytes = 4,
     .alignment = 2,
     .audio_skip = 8,
     .big_endian = true},
    {.magic = "caff",
     .audio_id = "data",
     .format_id = "desc",
     .first_chunk = 8,
     .id_bytes = 4,
     .size_bytes = 8,
     .alignment = 1,
     .audio_skip = 4,
     .big_endian = true},
};

/* Past the end it reads zeros, and it gives at most UNKNOWN_END. */
static int64_t read_number(struct byte_source *source, int64_t at, int size, bool big_endian) {
    unsigned char bytes[sizeof(uint64_t)] = {0};
    uint64_t value = 0;
    source_read(source, at, bytes, size);
    for (int i = 0; i < size; i++) {
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    }
    return value < UNKNOWN_END ? (int64_t)value : UNKNOWN_END;
}

static bool has_id(struct byte_source *source, int64_t at, const char *id) {
    char found[ID_BYTES];
    size_t length = strlen(id);
    return length > 0 && source_read(source, at, found, length) == length &&
           memcmp(found, id, length) == 0;
}

/* Writers that cannot seek put nothing there, or about 2 or 4 GiB, or the most that fits. */
static void set_length(struct audio_run *run, int64_t bytes) {
    run->guessed = bytes <= 0 || (bytes >= 0x7E000000 && bytes <= 0x80000000) ||
                   (bytes > SIZE_WRAP - 0x10000 && bytes < SIZE_WRAP) || bytes > UNKNOWN_END / 2;
    run->end = bytes > UNKNOWN_END / 2 ? UNKNOWN_END : run->start + (bytes > 0 ? bytes : 0);
}

static bool walk_chunks(struct byte_source *source, int64_t at, const struct layout *layout,
                        struct audio_run *run) {
    int head = layout->id_bytes + layout->size_bytes;
    int64_t chunk = at + layout->first_chunk, long_size = -1;
    int64_t outer =
        read_number(source, at + layout->id_bytes, layout->size_bytes, layout->big_endian);
    run->container_end = at + outer + (layout->size_counts_head ? 0 : head);
    for (int i = 0; i < MOST_CHUNKS && chunk < UNKNOWN_END; i++) {
        int64_t body = chunk + head;
        int64_t size =
            read_number(source, body - layout->size_bytes, layout->size_bytes, layout->big_endian);
        size -= layout->size_counts_head ? head : 0;
        if (has_id(source, chunk, layout->audio_id)) {
            run->start = body + layout->audio_skip;
            if (strcmp(layout->audio_id, "SSND") == 0) {
                run->start += read_number(source, body, 4, true);
            }
            if (strcmp(layout->magic, "caff") == 0) {
                run->caf_size_at = body - layout->size_bytes;
            }
            set_length(run, (long_size >= 0 ? long_size : size) - (run->start - body));
            return true;
        }
        if (has_id(source, chunk, "ds64")) {
            run->container_end = at + head + read_number(source, body, 8, false);
            long_size = read_number(source, body + 8, 8, false);
        } else if (has_id(source, chunk, layout->format_id)) {
            source_read(source, body, run->format, sizeof run->format);
            int64_t tag = read_number(source, body, 2, false),
                    channels = read_number(source, body + 2, 2, false),
                    frame = read_number(source, body + 12, 2, false),
                    bits = read_number(source, body + 14, 2, false);
            run->little_s24 = tag == WAVE_PCM && bits == 24 && frame == 4 * channels;
        }
        if (size < 0) {
            return false;
        }
        chunk = body + (size + layout->alignment - 1) / layout->alignment * layout->alignment;
    }
    return false;
}

bool find_audio_run(struct byte_source *source, int64_t at, struct audio_run *run) {
    *run = (struct audio_run){0};
    if (has_id(source, at, ".snd")) {
        run->start = at + read_number(source, at + 4, 4, true);
        set_length(run, read_number(source, at + 8, 4, true));
        source_read(source, at + 12, run->format, 12);
        return run->start > at;
    }
    for (const struct layout *layout = LAYOUTS; layout < LAYOUTS + COUNT_OF(LAYOUTS); layout++) {
        if (has_id(source, at, layout->magic)) {
            return walk_chunks(source, at, layout, run);
        }
    }
    return false;
}

void correct_header(const struct audio_run *run, int64_t size, int64_t at, void *bytes,
                    int64_t count) {
    enum { SIZE_BYTES = 8 };
    if (run->caf_size_at == 0 || (run->end <= size && run->end < UNKNOWN_END)) {
        return;
    }
    int64_t body = run->caf_size_at + SIZE_BYTES,
            length = size < UNKNOWN_END ? size - body : INT32_MAX;
    for (int i = 0; i < SIZE_BYTES; i++) {
        int64_t index = run->caf_size_at + i - at;
        if (index >= 0 && index < count) {
            ((unsigned char *)bytes)[index] = (unsigned char)(length >> 8 * (SIZE_BYTES - 1 - i));
        }
    }
}

static bool is_chunk_id(struct byte_source *source, int64_t at) {
    unsigned char id[ID_BYTES] = {0};
    source_read(source, at, id, sizeof id);
    for (int i = 0; i < ID_BYTES; i++) {
        if (id[i] < ' ' || id[i] > '~') {
            return false;
        }
    }
    return true;
}

/* What editors append without counting it in the header. */
static bool is_tag(struct byte_source *source, int64_t at) {
    static const char *const ids[] = {"LIST",  "list", "id3 ", "ID3 ", "ID3\2", "ID3\3",
                                      "ID3\4", "APET", "bext", "iXML", "axml",  "cue ",
                                      "smpl",  "_PMX", "JUNK", "junk"};
    for (int i = 0; i < COUNT_OF(ids); i++) {
        if (has_id(source, at, ids[i])) {
            return true;
        }
    }
    return !source_is_pipe(source) && is_chunk_id(source, at) &&
           llabs(at + 8 + read_number(source, at + 4, 4, false) - source->size) <= 1;
}

/* A recorder may reserve room, which stays zero. */
static int64_t end_of_content(struct byte_source *source, int64_t from) {
    unsigned char block[4096];
    for (int64_t end = source->size; end > from;) {
        int64_t start = end - from > (int64_t)sizeof block ? end - (int64_t)sizeof block : from;
        for (size_t i = source_read(source, start, block, end - start); i > 0; i--) {
            if (block[i - 1] != 0) {
                /* Zeros may also be the last sample's high bytes, or a silent last channel. */
                return source->size - (start + (int64_t)i) < LEAST_SEQUEL_BYTES
                           ? source->size
                           : start + (int64_t)i;
            }
        }
        end = start;
    }
    return from;
}

static enum sequel next_container(struct byte_source *source, int64_t at, struct audio_run *run) {
    struct audio_run next;
    if (!find_audio_run(source, at, &next)) {
        return SEQUEL_NONE;
    }
    if (memcmp(next.format, run->format, sizeof next.format) != 0) {
        return SEQUEL_OTHER_FORMAT;
    }
    /* Into a pipe, libsndfile writes its header twice before the samples, and once after them. */
    if (run->end == run->start && at == run->start && next.guessed) {
        next.trailer = next.start - at;
    }
    *run = next;
    return SEQUEL_RUN;
}

enum sequel follow_audio_run(struct byte_source *source, struct audio_run *run) {
    enum { MOST_PADDING = 7 };
    int64_t end = run->end;
    char byte = 0;
    if (end >= UNKNOWN_END || source_read(source, end, &byte, 1) == 0) {
        return SEQUEL_NONE;
    }
    for (int64_t at = end; at <= end + MOST_PADDING; at++) {
        enum sequel sequel = next_container(source, at, run);
        if (sequel != SEQUEL_NONE) {
            return sequel;
        }
        bool announced = !run->guessed && run->container_end >= at + 8 && is_chunk_id(source, at);
        if (announced && run->container_end < UNKNOWN_END) {
            source_forget(source, run->container_end);
            return next_container(source, run->container_end, run);
        }
        if (announced || is_tag(source, at)) {
            return SEQUEL_NONE;
        }
        if (source_read(source, at, &byte, 1) == 0 || byte != 0) {
            break;
        }
    }
    int64_t content = source_is_pipe(source) ? UNKNOWN_END : end_of_content(source, end);
    if (content < end + LEAST_SEQUEL_BYTES ||
        source_read(source, end + LEAST_SEQUEL_BYTES - 1, &byte, 1) == 0) {
        return SEQUEL_NONE;
    }
    /* A size of 32 bits may have wrapped round, and then the chunks come a multiple later. */
    run->end = end + SIZE_WRAP < content ? end + SIZE_WRAP : content;
    run->container_end += SIZE_WRAP;
    run->extended = true;
    return SEQUEL_SAMPLES;
}
