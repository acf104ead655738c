#include "output/map/film.h"

#include "base/parallel.h"
#include "input/excerpt.h"
#include "input/wiring.h"
#include "io/audio_writer.h"
#include "io/file.h"
#include "io/program.h"
#include "output/map/save.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LEAST_FRAME_RATE 25.0 /* Some players stall on fewer frames a second. */
#define SOUND_PEAK 0.7        /* This share of full scale leaves room for a codec's overshoot. */
enum { FRAMES_AT_ONCE = 32, SAMPLES_PER_READ = 4096 };

static const struct film_format {
    const char *extension, *container, *video_codec, *audio_codec;
} formats[] = {
    {"mp4", "mp4", "libx264", "aac"},
    {"mov", "mov", "libx264", "aac"},
    {"mkv", "matroska", "libx264", "aac"},
    {"webm", "webm", "libvpx-vp9", "libopus"},
};

static tyto_status run_ffmpeg(const struct film *film, const char *const *arguments) {
    tyto_context *context = film->output.context;
    if (!context->run_program) {
        return BAD_ARGUMENT(context, "{@video} needs ffmpeg; let the library have it run with "
                                     "tyto_context_on_program");
    }
    struct program_run run;
    TRY(have_program_run(context, film->output.arena, "encoding", arguments, &run));
    if (run.status < 0) {
        return FAIL(context, TYTO_CANNOT_WRITE,
                    "{@video} needs ffmpeg, which cannot be started; install ffmpeg");
    }
    if (run.status != 0) {
        return FAIL(context, TYTO_CANNOT_WRITE, "ffmpeg cannot write %s: %s", film->options->video,
                    run.complaint);
    }
    return TYTO_OK;
}

tyto_status film_open(tyto_context *context, struct arena *arena, const tyto_map_result *result,
                      const tyto_input *input, const tyto_save_options *options,
                      struct film *film) {
    *film = (struct film){.output = {.context = context, .arena = arena, .kind = "film"},
                          .result = result,
                          .options = options,
                          .input = input};
    for (int i = 0; i < COUNT_OF(formats); i++) {
        if (has_extension(options->video, formats[i].extension)) {
            film->format = &formats[i];
        }
    }
    if (!film->format) {
        return BAD_ARGUMENT(context, "{@video} must end in .mp4, .mov, .mkv or .webm, not '%s'",
                            options->video);
    }
    if (result->options.interval_s == 0) {
        return BAD_ARGUMENT(context, "{@video} shows the intervals' maps, so it needs one, such as "
                                     "{@interval_s=0.1}");
    }
    if (result->input_count != 1 || is_stream(input) || !(input->path || input->samples)) {
        return BAD_ARGUMENT(context, "{@video} takes one recording, and no stream or device");
    }
    TRY(guard_inputs(&film->output, result, options));
    TRY(open_band_view(context, arena, options, &film->view));
    TRY(output_open_file(&film->output, options->video));
    return run_ffmpeg(film, (const char *const[]){"ffmpeg", "-version", NULL});
}

static void remove_file(void *path) {
    unlink(path);
}

/* Gives a path beside the film's draft, whose file goes with the arena. NULL if that fails. */
static const char *ingredient_path(struct arena *arena, const char *draft, const char *extension) {
    char *path = arena_format(arena, "%.*s/ingredient.%s", (int)(strrchr(draft, '/') - draft),
                              draft, extension);
    return path && arena_own(arena, remove_file, path) ? path : NULL;
}

struct reel {
    const struct band_view *view;
    int count;
    const struct case_record *record[FRAMES_AT_ONCE];
    struct text png[FRAMES_AT_ONCE];
};

static void draw_frame(void *data, int index, int worker) {
    (void)worker;
    struct reel *reel = data;
    draw_overall(reel->record[index], reel->view, &reel->png[index]);
}

static tyto_status append_reel(const struct film *film, struct reel *reel, FILE *file) {
    tyto_context *context = film->output.context;
    parallel_for(context->threads, reel->count, draw_frame, reel);
    tyto_status status = TYTO_OK;
    for (struct text *png = reel->png; png < reel->png + reel->count; png++) {
        if (png->failed) {
            status = NO_MEMORY(context);
        } else if (fwrite(png->data, 1, png->length, file) != png->length || fflush(file) != 0) {
            status = FAIL(context, TYTO_CANNOT_WRITE, "cannot write the frames of %s: %s",
                          film->options->video, strerror(errno));
        }
        text_release(png);
    }
    return status;
}

static void close_file(void *file) {
    fclose(file);
}

/* Writes one picture for each interval. One without a map repeats the last that had one. */
static tyto_status write_frames(const struct film *film, const char *path) {
    tyto_context *context = film->output.context;
    const struct case_record *shown = film->result->first;
    if (isnan(overall_peak(shown))) {
        return BAD_INPUT(context, "no band of %s is mapped, so there is no film", shown->input);
    }
    FILE *file = fopen(path, "wbe");
    if (!file || !arena_own(film->output.arena, close_file, file)) {
        return FAIL(context, TYTO_CANNOT_WRITE, "cannot write %s: %s", path, strerror(errno));
    }
    for (const struct case_record *record = shown; record;) {
        TRY(context_progress(context, "filming", (double)record->index / film->result->cases));
        struct reel reel = {.view = &film->view};
        for (; record && reel.count < FRAMES_AT_ONCE; record = next_case(record)) {
            if (!isnan(overall_peak(record))) {
                shown = record;
            }
            reel.record[reel.count++] = shown;
        }
        TRY(append_reel(film, &reel, file));
    }
    return TYTO_OK;
}

static int reference_channel(const struct case_record *record) {
    const struct geometry *array = &record->field.array;
    int nearest = 0;
    for (int i = 1; i < array->count; i++) {
        if (point_distance(array->position[i], record->field.reference) <
            point_distance(array->position[nearest], record->field.reference)) {
            nearest = i;
        }
    }
    return record->channel[nearest];
}

/* Writes what the microphone nearest to the reference hears, and gives half of its swing. */
static tyto_status write_sound(const struct film *film, const char *path, double *amplitude) {
    tyto_context *context = film->output.context;
    struct arena *arena = film->output.arena;
    const struct case_record *first = film->result->first, *last = film->result->last;
    struct measurement *measurement = NEW(arena, struct measurement, 1);
    if (!measurement) {
        return NO_MEMORY(context);
    }
    TRY(open_recording(context, arena, film->input, measurement));
    TRY(follow_channel_shift(context, arena, first->field.array.drift, measurement));
    struct wiring wiring = {.count = 1, .channel = {reference_channel(first)}};
    if (wiring.channel[0] >= measurement->channels) {
        return BAD_INPUT(context, "%s has changed since it was mapped", first->input);
    }
    float *samples = NEW(arena, float, SAMPLES_PER_READ * measurement->channels);
    if (!samples) {
        return NO_MEMORY(context);
    }
    struct audio_writer *writer = NULL;
    TRY(audio_create(context, arena, film->options->video, path, 1, (int)lround(first->rate),
                     &writer));
    double low = INFINITY, high = -INFINITY;
    int64_t end = llround((last->start + last->seconds) * first->rate);
    int got = 1;
    for (int64_t at = llround(first->start * first->rate); at < end && got > 0; at += got) {
        int wanted = (int)fmin(SAMPLES_PER_READ, (double)(end - at));
        TRY(read_samples(context, measurement, &wiring, at, wanted, samples, &got));
        for (int i = 0; i < got; i++) {
            samples[i] = samples[i * measurement->channels + wiring.channel[0]];
            low = fmin(low, samples[i]);
            high = fmax(high, samples[i]);
        }
        TRY(audio_write(writer, samples, got));
    }
    *amplitude = (high - low) / 2;
    return audio_finish(writer);
}

#define ADD(...)                                                                                   \
    add_words(arguments, &count, (const char *const[]){__VA_ARGS__},                               \
              COUNT_OF(((const char *const[]){__VA_ARGS__})))

static void add_words(const char **arguments, int *count, const char *const *words, int more) {
    memcpy(arguments + *count, words, more * sizeof *words);
    *count += more;
}

/* `sound` may be NULL. With "file:" before it, no path can pass for an option or a protocol. */
static tyto_status encode(const struct film *film, const char *frames, const char *sound,
                          double amplitude, const char *draft) {
    enum { MOST_ARGUMENTS = 48 };
    struct arena *arena = film->output.arena;
    double per_second = 1 / film->result->options.interval_s;
    const char *arguments[MOST_ARGUMENTS] = {0};
    int count = 0;
    const char *frame_rate = arena_format(arena, "%.9g", per_second),
               *frame_url = arena_format(arena, "file:%s", frames);
    ADD("ffmpeg", "-nostdin", "-v", "error", "-y");
    ADD("-f", "image2pipe", "-c:v", "png", "-framerate", frame_rate, "-i", frame_url);
    if (sound) {
        /* The high-pass takes away any offset, which the gain would otherwise clip. */
        const char *sound_url = arena_format(arena, "file:%s", sound),
                   *filter = arena_format(arena, "highpass=f=10,volume=%.6g",
                                          amplitude > 0 ? SOUND_PEAK / amplitude : 1);
        ADD("-f", "wav", "-i", sound_url, "-af", filter, "-ar", "48000");
        ADD("-c:a", film->format->audio_codec);
    }
    /* The usual pixel format needs an even width and height. */
    const char *filter = arena_format(arena, "pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white,fps=%g",
                                      fmax(LEAST_FRAME_RATE, round(per_second))),
               *threads = arena_format(arena, "%d", film->output.context->threads),
               *url = arena_format(arena, "file:%s", draft);
    ADD("-vf", filter, "-pix_fmt", "yuv420p", "-c:v", film->format->video_codec, "-crf", "20");
    ADD("-threads", threads, "-f", film->format->container, url);
    return arena->failed ? NO_MEMORY(film->output.context) : run_ffmpeg(film, arguments);
}

tyto_status film_save(struct film *film) {
    struct output *output = &film->output;
    const struct case_record *first = film->result->first;
    if (first->rate == 0) {
        return BAD_INPUT(output->context, "%s holds matrices, but {@video} needs a recording",
                         first->input);
    }
    /* All frames have one colour scale, so that a quiet moment looks quiet. */
    for (const struct case_record *record = first; record; record = next_case(record)) {
        film->view.top_power = fmax(film->view.top_power, overall_peak(record));
    }
    const char *draft = NULL;
    output->origin = film->result->origin;
    TRY(output_stage(output, output->name, &draft));
    const char *frames = ingredient_path(output->arena, draft, "png");
    const char *sound = ingredient_path(output->arena, draft, "wav");
    if (!frames || !sound) {
        return NO_MEMORY(output->context);
    }
    TRY(write_frames(film, frames));
    double amplitude = 0;
    bool has_sound = !film->options->no_audio;
    if (has_sound) {
        TRY(write_sound(film, sound, &amplitude));
    }
    TRY(encode(film, frames, has_sound ? sound : NULL, amplitude, draft));
    TRY(output_commit(output, NULL, NULL));
    if (has_sound) {
        context_note(output->context, "%s holds the recording's sound; {@no_audio} leaves it out",
                     film->options->video);
    }
    return TYTO_OK;
}
