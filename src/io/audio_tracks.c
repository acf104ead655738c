#include "io/audio_tracks.h"

#include "io/audio.h"
#include "io/folder.h"
#include "io/readers.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Each track is read this many frames at a time. */
enum { PIECE_FRAMES = 1024 };
/* A recorder numbers the parts of a track with this many digits. */
enum { PART_DIGITS = 4 };
/* A folder may hold this many files, which allows for several parts of each channel. */
enum { MOST_FILES = 4 * MAX_CHANNELS };

/* Field recorders call their files T001_Tr1, T001_Tr3_4 for a linked pair, and T001_TrL_R or
 * T001_LR for a stereo mix. A mono LR is rather the left rear microphone. Past their largest size,
 * the names end in a number such as _0002. */
#define TRACK_NAMES "*Tr+([0-9_])"
#define PAIR_NAMES "*Tr+([0-9])?([-_])+([0-9])"
#define MIX_NAMES "?(*[-_ .])@(Tr[LR]|?(Tr)Mix?([-_])?(L|R|LR))"
#define PART_NAMES "@(" TRACK_NAMES "|" MIX_NAMES "|*L?([-_])R)[-_][0-9][0-9][0-9][0-9]"

struct track {
    struct measurement audio;
    int part;
    bool is_named_mix, is_named_pair;
};

struct track_set {
    int count, channels;
    const struct measurement **track;
};

static bool matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static tyto_status open_track(tyto_context *context, struct arena *arena, const char *path,
                              struct track *track) {
    char *stem = path_stem(arena, path);
    if (!stem) {
        return NO_MEMORY(context);
    }
    *track = (struct track){.audio = {.path = path}};
    if (matches(PART_NAMES, stem)) {
        char *number = stem + strlen(stem) - PART_DIGITS;
        track->part = (int)strtol(number, NULL, 10);
        number[-1] = '\0';
    }
    track->is_named_mix = matches(MIX_NAMES, stem);
    track->is_named_pair = matches(PAIR_NAMES, stem);
    return audio_open(context, arena, &(tyto_input){.path = path}, &track->audio);
}

static bool is_microphones(const struct track *track) {
    return !track->is_named_mix &&
           (track->audio.channels == 1 || (track->audio.channels == 2 && track->is_named_pair));
}

static tyto_status read_tracks(void *source, int64_t first, int count, float *samples, int *got) {
    const struct track_set *set = source;
    for (int done = 0; done < count; done += PIECE_FRAMES) {
        for (int i = 0, channel = 0; i < set->count && done < count; i++) {
            const struct recording *track = &set->track[i]->recording;
            float piece[2 * PIECE_FRAMES];
            int width = set->track[i]->channels, wanted = min_int(PIECE_FRAMES, count - done),
                read = 0;
            TRY(track->read(track->source, first + done, wanted, piece, &read));
            for (int side = 0; side < width; side++, channel++) {
                for (int t = 0; t < read; t++) {
                    samples[(size_t)(done + t) * set->channels + channel] = piece[t * width + side];
                }
            }
            if (read < wanted) {
                count = done + read;
            }
        }
    }
    *got = count;
    return TYTO_OK;
}

static tyto_status check_matches(tyto_context *context, const struct measurement *own,
                                 const struct measurement *first) {
    if (own->recording.frames == ENDLESS) {
        return BAD_INPUT(context, "%s does not state its length; convert it to WAV", own->path);
    }
    if (own->recording.rate != first->recording.rate) {
        return BAD_INPUT(context, "%s has a rate of %g Hz, but %s has %g Hz", own->path,
                         own->recording.rate, first->path, first->recording.rate);
    }
    if (own->recording.frames != first->recording.frames) {
        return BAD_INPUT(context, "%s has a length of %lld samples, but %s has %lld", own->path,
                         (long long)own->recording.frames, first->path,
                         (long long)first->recording.frames);
    }
    return TYTO_OK;
}

/* Lays the tracks of one part side by side. */
static tyto_status open_part(tyto_context *context, struct arena *arena, const struct track *tracks,
                             int count, int number, struct measurement *part) {
    struct track_set set = {.track = NEW(arena, const struct measurement *, count)};
    if (!set.track) {
        return NO_MEMORY(context);
    }
    bool rewinds = true;
    for (const struct track *track = tracks; track < tracks + count; track++) {
        if (track->part == number && is_microphones(track)) {
            set.track[set.count++] = &track->audio;
            set.channels += track->audio.channels;
            rewinds &= track->audio.recording.rewinds;
            TRY(check_matches(context, &track->audio, set.track[0]));
            part->path = set.track[0]->path;
            part->recording = track->audio.recording;
        }
    }
    part->channels = set.channels;
    part->recording.read = read_tracks;
    part->recording.source = COPY(arena, &set, 1);
    part->recording.rewinds = rewinds;
    return arena->failed ? NO_MEMORY(context) : TYTO_OK;
}

/* Gives the lowest number of a part above `after`, or -1. */
static int next_part(const struct track *tracks, int count, int after) {
    int next = -1;
    for (const struct track *track = tracks; track < tracks + count; track++) {
        if (is_microphones(track) && track->part > after && (next < 0 || track->part < next)) {
            next = track->part;
        }
    }
    return next;
}

static tyto_status leave_out_mix(tyto_context *context, const char *folder,
                                 const struct track *tracks, int count) {
    const struct track *mix = NULL;
    int mixes = 0, channels = 0;
    for (const struct track *track = tracks; track < tracks + count; track++) {
        if (is_microphones(track)) {
            channels += track->audio.channels;
        } else if (mixes++ == 0 || track->audio.channels > mix->audio.channels) {
            mix = track;
        }
    }
    if (mix && (channels < 2 || mix->audio.channels > 2)) {
        return BAD_INPUT(context,
                         "%s has %d channel%s and is no track of a take, but a folder's files must "
                         "be mono; {@input.parts} reads whole files as the parts of one recording",
                         mix->audio.path, mix->audio.channels, mix->audio.channels > 1 ? "s" : "");
    }
    if (mix) {
        context_note(context, "%s is read without %s%s, which is taken for the recorder's mix",
                     folder, file_name(mix->audio.path), mixes > 1 ? " and its like" : "");
    }
    return TYTO_OK;
}

tyto_status open_tracks(tyto_context *context, struct arena *arena,
                        struct measurement *measurement) {
    const char *folder = measurement->path;
    struct path_list list;
    TRY(list_folder(context, arena, folder, LIST_AUDIO, 0, &list));
    if (list.count == 0 || list.count > MOST_FILES) {
        return BAD_INPUT(context, "%s holds %d audio files; 1 to %d are possible", folder,
                         list.count, MOST_FILES);
    }
    struct track *tracks = NEW(arena, struct track, list.count);
    struct measurement *parts = NEW(arena, struct measurement, list.count);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    for (int i = 0; i < list.count; i++) {
        TRY(open_track(context, arena, list.path[i], &tracks[i]));
    }
    TRY(leave_out_mix(context, folder, tracks, list.count));
    int count = 0;
    for (int number = -1; (number = next_part(tracks, list.count, number)) >= 0; count++) {
        parts[count] = *measurement;
        TRY(open_part(context, arena, tracks, list.count, number, &parts[count]));
    }
    if (parts->channels > MAX_CHANNELS) {
        return BAD_INPUT(context, "%s holds %d channels; 1 to %d are possible", folder,
                         parts->channels, MAX_CHANNELS);
    }
    return join_recordings(context, arena, parts, count, measurement);
}

bool holds_tracks(const char *folder) {
    enum { TRIED_FILES = 8 }; /* the parts of a mix may come before the first track */
    struct arena arena = {0};
    struct path_list files = {0};
    tyto_context *quiet = NEW(&arena, tyto_context, 1);
    bool holds = false;
    if (quiet && list_folder(quiet, &arena, folder, LIST_AUDIO, 0, &files) == TYTO_OK) {
        for (int i = 0; i < min_int(files.count, TRIED_FILES) && !holds; i++) {
            struct track track;
            holds = open_track(quiet, &arena, files.path[i], &track) == TYTO_OK &&
                    is_microphones(&track);
        }
    }
    arena_release(&arena);
    return holds;
}
