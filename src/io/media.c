/* The sound in video files and the like, which ffmpeg decodes into a temporary file. */
#include "io/readers.h"

#include "base/temporary.h"
#include "io/audio.h"
#include "io/json.h"
#include "io/program.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A video may have this many sound tracks. */
enum { MOST_TRACKS = 64 };

/* With the format named, no playlist can pass for it, and with this list no other protocol opens.
 */
#define INPUT_ARGUMENTS(media)                                                                     \
    "-v", "error", "-protocol_whitelist", "file", "-f", (media)->kind->demuxer, "-i", (media)->url

struct media {
    tyto_context *context;
    struct arena *arena;
    const char *path, *url;
    const struct file_kind *kind;
    int tracks;
    struct sound_track {
        int channels;
        const char *rate;
    } track[MOST_TRACKS];
};

/* Runs a program, and gives the descriptor of what it printed. */
static tyto_status run(const struct media *m, const char *const *arguments, int *output) {
    tyto_context *context = m->context;
    struct program_run done;
    TRY(have_program_run(context, m->arena, "decoding", arguments, &done));
    *output = done.output;
    if (done.status < 0) {
        return BAD_INPUT(context,
                         "%s is %s, which needs ffmpeg, but %s cannot be started; install ffmpeg",
                         m->path, m->kind->name, arguments[0]);
    }
    const char *complaint = done.complaint;
    if (done.status != 0) {
        return BAD_INPUT(context, "%s cannot be decoded%s by %s: %s", m->path,
                         strstr(complaint, "No space") ? " into TMPDIR" : "", arguments[0],
                         complaint);
    }
    if (complaint[0] != '\0') {
        context_warn(context, "%s may be damaged, as ffmpeg says: %s", m->path, complaint);
    }
    return TYTO_OK;
}

static tyto_status list_tracks(struct media *m) {
    const char *const arguments[] = {"ffprobe",
                                     INPUT_ARGUMENTS(m),
                                     "-select_streams",
                                     "a",
                                     "-show_entries",
                                     "stream=channels,sample_rate",
                                     "-of",
                                     "json",
                                     NULL};
    int output = -1;
    TRY(run(m, arguments, &output));
    const json_t *streams =
        json_object_get(json_owned(m->arena, json_loadfd(output, 0, NULL)), "streams");
    if (json_array_size(streams) == 0) {
        return BAD_INPUT(m->context, "%s has no sound track", m->path);
    }
    if (json_array_size(streams) > MOST_TRACKS) {
        return BAD_INPUT(m->context, "%s has more than the limit of %d sound tracks", m->path,
                         MOST_TRACKS);
    }
    for (m->tracks = 0; m->tracks < (int)json_array_size(streams); m->tracks++) {
        struct sound_track *track = &m->track[m->tracks];
        track->rate = "";
        json_unpack(json_array_get(streams, m->tracks), "{s?i s?s}", "channels", &track->channels,
                    "sample_rate", &track->rate);
    }
    return TYTO_OK;
}

/* Gives the filter that picks the sound. Professional cameras write a mono track for each input.
 * Others write the microphones into one track, beside a stereo mix. */
static tyto_status choose_tracks(const struct media *m, const char *wanted, const char **filter) {
    int widest = 0, ties = 0;
    bool are_inputs = !wanted;
    for (int i = 0; i < m->tracks; i++) {
        are_inputs &= m->track[i].channels == 1 && strcmp(m->track[i].rate, m->track->rate) == 0;
        if (m->track[i].channels > m->track[widest].channels) {
            widest = i;
            ties = 0;
        }
        ties += m->track[i].channels == m->track[widest].channels;
    }
    if (are_inputs) {
        *filter = "";
        for (int i = 0; i < m->tracks && *filter; i++) {
            /* In layouts that overlap, amerge keeps the order of its inputs. */
            *filter =
                arena_format(m->arena, "[0:a:%d]channelmap=0:mono[t%d];%s[t%d]", i, i, *filter, i);
        }
        *filter = *filter ? arena_format(m->arena, "%samerge=inputs=%d", *filter, m->tracks) : NULL;
        return *filter ? TYTO_OK : NO_MEMORY(m->context);
    }
    char *end = NULL;
    long chosen = wanted ? strtol(wanted, &end, 10) : widest;
    if (wanted ? *end != '\0' || chosen < 0 || chosen >= m->tracks : ties > 1) {
        return BAD_INPUT(
            m->context,
            "%s has %d sound track%s; give the number of one, from 0, as {@input.variable}",
            m->path, m->tracks, m->tracks > 1 ? "s" : "");
    }
    if (!wanted && m->tracks > 1) {
        context_note(m->context, "of the sound tracks of %s, the one with %d channels is read",
                     m->path, m->track[widest].channels);
    }
    *filter = arena_format(m->arena, "[0:a:%ld]anull", chosen);
    return *filter ? TYTO_OK : NO_MEMORY(m->context);
}

tyto_status media_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                       const struct file_kind *kind, struct measurement *measurement) {
    if (!context->run_program) {
        return BAD_INPUT(context,
                         "%s is %s, which needs ffmpeg; convert it to WAV, or let the library have "
                         "ffmpeg run with tyto_context_on_program",
                         input->path, kind->name);
    }
    struct media m = {.context = context,
                      .arena = arena,
                      .path = input->path,
                      .url = arena_format(arena, "file:%s", input->path),
                      .kind = kind};
    struct byte_source *source = NEW(arena, struct byte_source, 1);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    const char *filter = NULL;
    TRY(list_tracks(&m));
    TRY(choose_tracks(&m, input->variable, &filter));
    /* AU has no limit on its length, and says nothing of where loudspeakers stand. */
    const char *const arguments[] = {"ffmpeg",          "-nostdin", INPUT_ARGUMENTS(&m),
                                     "-filter_complex", filter,     "-c:a",
                                     "pcm_f32be",       "-f",       "au",
                                     "pipe:1",          NULL};
    int output = -1;
    TRY(run(&m, arguments, &output));
    int own = fcntl(output, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (own < 0) {
        return temporary_failed(context);
    }
    TRY(source_adopt(context, arena, own, source));
    return audio_open_source(context, arena, input, source, measurement);
}
