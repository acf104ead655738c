/* A scene's sound for its report's players. */
#include "output/scene/report.h"

#include "input/excerpt.h"
#include "output/html.h"

/* Up to this many seconds of all sounds together lie within the page, which keeps it below 10 MB.
 */
#define EMBEDDED_SECONDS 200.0
/* An object is played at this level in dBFS, the customary one for speech. */
#define LISTENING_DB (-26.0)
/* A preview lasts at most this many seconds, which a WAV file of 4 GiB holds. */
#define LONGEST_PREVIEW_S 1.3e5
/* A long preview is made this many samples at a time. */
enum { PIECE = 30 * SCENE_RATE };
/* This number stands for the sum of the objects and the residual. */
enum { MIXTURE = -1 };

struct preview {
    const struct stem_files *files;
    const struct scene_record *record;
    struct arena arena;
    const char *key;
    int64_t first, count; /* at SCENE_RATE */
    float *samples, *spare;
    int heard_from, heard_to; /* The last piece is silent outside these. */
};

static struct audio_span resampled(const struct preview *p, struct audio_span span) {
    double ratio = SCENE_RATE / p->record->rate;
    return (struct audio_span){
        .first = llround((double)span.first * ratio),
        .count = llround(fmin((double)span.count * ratio, LONGEST_PREVIEW_S * SCENE_RATE))};
}

/* Adds a stretch of the file, as far as it lies in the piece that begins at `first`. */
static tyto_status add_stretch(struct preview *p, const struct stem_file *file,
                               struct audio_span stretch, int64_t first, int count, float *sum) {
    tyto_context *context = p->files->output->context;
    int skipped = (int)clamp((double)(stretch.first - first), 0, count),
        end = (int)clamp((double)(stretch.first + stretch.count - first), 0, count);
    struct excerpt excerpt = {.first = first + skipped - resampled(p, file->span).first,
                              .samples = end - skipped,
                              .channels = 1,
                              .value = p->spare};
    if (excerpt.samples <= 0) {
        return TYTO_OK;
    }
    p->heard_from = min_int(p->heard_from, skipped);
    p->heard_to = max_int(p->heard_to, end);
    struct arena arena = {0};
    struct measurement audio;
    tyto_status status = open_recording(context, &arena, &(tyto_input){.path = file->path}, &audio);
    if (status == TYTO_OK) {
        status = read_excerpt(context, &audio, &excerpt);
    }
    arena_release(&arena);
    for (int i = 0; i < excerpt.samples && status == TYTO_OK; i++) {
        sum[skipped + i] += p->spare[i];
    }
    return status;
}

/* The mixture and the residual keep the proportions of the loudest object. */
static float gain_of(const tyto_scene *scene, int number) {
    double level_db = -INFINITY;
    for (const tyto_object *o = scene->objects; o < scene->objects + scene->object_count; o++) {
        if (number <= 0 || o->id == number) {
            level_db = fmax(level_db, o->level_db);
        }
    }
    return isfinite(level_db) ? (float)pow(10, (LISTENING_DB - level_db) / 20) : 1;
}

static tyto_status read_piece(struct preview *p, int number, int64_t at, int count, float *piece) {
    p->heard_from = count;
    p->heard_to = 0;
    for (int stem = 0; stem < p->files->count; stem++) {
        const struct stem_file *file =
            number == MIXTURE || stem == number ? stem_file_of(p->files, stem) : NULL;
        for (const struct sounding *own = file ? file->sounding : NULL; own; own = own->next) {
            TRY(add_stretch(p, file, resampled(p, own->span), p->first + at, count, piece));
        }
    }
    float gain = gain_of(&p->record->scene, number);
    p->heard_from = min_int(p->heard_from, p->heard_to);
    for (int i = p->heard_from; i < p->heard_to; i++) {
        piece[i] = limited(gain * piece[i], 1);
    }
    return TYTO_OK;
}

/* Leaves the samples as zeros, for the next piece. */
static tyto_status write_piece(const struct preview *p, struct audio_writer *writer, int count) {
    int heard = p->heard_to - p->heard_from;
    TRY(audio_skip(writer, p->heard_from));
    TRY(audio_write(writer, p->samples + p->heard_from, heard));
    memset(p->samples + p->heard_from, 0, heard * sizeof *p->samples);
    return audio_skip(writer, count - p->heard_to);
}

static tyto_status make_preview(struct preview *p, int number, bool embeds, json_t *previews) {
    struct output *output = p->files->output;
    struct audio_span span = resampled(p, stem_file_of(p->files, max_int(number, 0))->span);
    p->first = span.first;
    p->count = span.count;
    p->key = number > 0    ? arena_format(&p->arena, "%d", number)
             : number == 0 ? "residual"
                           : "mixture";
    p->samples = NEW(&p->arena, float, embeds ? p->count : PIECE);
    p->spare = NEW(&p->arena, float, PIECE);
    if (p->arena.failed) {
        return NO_MEMORY(output->context);
    }
    struct audio_writer *writer = NULL;
    if (!embeds) {
        const char *name =
                       arena_format(output->arena, "%s/" PREVIEW_FOLDER "/" PREVIEW_PREFIX "%s.wav",
                                    output->name, p->key),
                   *draft = NULL;
        TRY(output_stage(output, name, &draft));
        TRY(audio_create_plain(output->context, &p->arena, name, draft, SCENE_RATE, &writer));
    }
    for (int64_t at = 0; at < p->count; at += PIECE) {
        int count = (int)fmin(PIECE, (double)(p->count - at));
        TRY(read_piece(p, number, at, count, p->samples + (embeds ? at : 0)));
        if (writer) {
            TRY(write_piece(p, writer, count));
        }
    }
    if (writer) {
        TRY(audio_finish(writer));
    }
    struct text wav = {0};
    if (embeds) {
        print_wav(&wav, p->samples, (int)p->count, SCENE_RATE);
    }
    json_t *source = embeds ? data_url("audio/wav", &wav)
                            : json_sprintf(PREVIEW_FOLDER "/" PREVIEW_PREFIX "%s.wav", p->key);
    return json_object_set_new(
               previews, p->key,
               json_pack("{so sf}", "src", source, "start_s", (double)p->first / SCENE_RATE)) == 0
               ? TYTO_OK
               : NO_MEMORY(output->context);
}

enum previewed choose_previewed(const tyto_scene_options *options) {
    if (options->no_audio || options->no_report_audio) {
        return PREVIEW_NOTHING;
    }
    return options->priors.only ? PREVIEW_OBJECTS : PREVIEW_ALL;
}

tyto_status make_previews(const struct stem_files *files, const struct scene_record *record,
                          enum previewed previewed, json_t **previews) {
    *previews = json_owned(files->output->arena, json_object());
    if (previewed == PREVIEW_NOTHING) {
        return TYTO_OK;
    }
    int first = previewed == PREVIEW_ALL ? MIXTURE : 1;
    double seconds = 0;
    for (int number = first; number < files->count; number++) {
        const struct stem_file *file = stem_file_of(files, max_int(number, 0));
        seconds += file ? (double)file->span.count / record->rate : 0;
    }
    for (int number = first; number < files->count; number++) {
        struct preview preview = {.files = files, .record = record};
        tyto_status status =
            stem_file_of(files, max_int(number, 0))
                ? make_preview(&preview, number, seconds <= EMBEDDED_SECONDS, *previews)
                : TYTO_OK;
        arena_release(&preview.arena);
        TRY(status);
    }
    return TYTO_OK;
}
