/* The spectrograms of a scene's report, from the first channel of its audio files. */
#include "output/scene/report.h"

#include "dsp/sonogram.h"
#include "input/excerpt.h"
#include "output/html.h"

/* A level is stored in steps of this many dB, which no eye tells apart. */
#define STEP_DB 0.5
/* The lowest step stands for this many dB of full scale in a bin. The highest is then above 0. */
#define LOWEST_DB (-120.0)
/* The rows end at this frequency in Hz, or at half the sample rate. */
#define HIGHEST_HZ 16000.0
/* The mel scale is linear up to about this frequency, in Hz. */
#define MEL_CORNER_HZ 700.0
/* A picture has this many rows on the mel scale, about one for each pixel of its lane. */
enum { ROWS = 48 };
/* A sound that lasts the whole recording needs no more than this many columns on a screen. */
enum { COLUMNS_OF_WHOLE = 1600 };
/* An audio file is read this many frames at a time. */
enum { FRAMES_AT_ONCE = 4096 };

static tyto_status read_sonogram(tyto_context *context, struct arena *arena,
                                 const struct stem_file *file, struct sonogram *sonogram) {
    struct measurement audio;
    TRY(open_recording(context, arena, &(tyto_input){.path = file->path}, &audio));
    struct sonographer *sonographer = sonographer_create(arena, sonogram);
    float *block = NEW(arena, float, (size_t)FRAMES_AT_ONCE *audio.channels);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    int64_t at = 0;
    for (const struct sounding *own = file->sounding; own; own = own->next) {
        int64_t first = own->span.first - file->span.first, end = first + own->span.count;
        sonographer_skip(sonographer, first - at);
        at = first;
        for (int got = 1; at < end && got > 0; at += got) {
            TRY(read_samples(context, &audio, NULL, at,
                             (int)fmin(FRAMES_AT_ONCE, (double)(end - at)), block, &got));
            sonographer_push(sonographer, block, got, audio.channels);
        }
    }
    sonographer_skip(sonographer, file->span.count - at);
    return TYTO_OK;
}

static double top_hz(const struct sonogram *sonogram) {
    return fmin(sonogram->rate / 2, HIGHEST_HZ);
}

static int first_bin_of_row(const struct sonogram *sonogram, int row) {
    double hz = MEL_CORNER_HZ * expm1(log1p(top_hz(sonogram) / MEL_CORNER_HZ) * row / ROWS);
    return (int)lround(hz / sonogram->rate * SONOGRAM_SIZE);
}

/* Appends the rows of `count` columns together, from the lowest up. */
static void print_column(struct text *bytes, const struct sonogram *sonogram, int first,
                         int count) {
    for (int row = 0; row < ROWS; row++) {
        int low = first_bin_of_row(sonogram, row),
            bins = max_int(first_bin_of_row(sonogram, row + 1) - low, 1);
        double sum = 0;
        for (int i = 0; i < count * bins; i++) {
            sum += sonogram->power[first + i / bins][low + i % bins];
        }
        /* Under a Hann window, a sine of full scale gives a quarter of the block's size. */
        double power =
            sum / count / bins / sonogram->blocks_per_column / square(SONOGRAM_SIZE / 4.0);
        unsigned char step =
            (unsigned char)clamp((10 * log10(power) - LOWEST_DB) / STEP_DB, 0, 255);
        text_append(bytes, (const char *)&step, 1);
    }
}

static json_t *sonogram_json(const struct sonogram *sonogram, double whole_s) {
    double column_s = sonogram_column_s(sonogram);
    int columns =
        (int)((sonogram->blocks + sonogram->blocks_per_column - 1) / sonogram->blocks_per_column);
    int joined = (int)ceil(whole_s / COLUMNS_OF_WHOLE / column_s);
    struct text bytes = {0};
    for (int first = 0; first < columns; first += joined) {
        print_column(&bytes, sonogram, first, min_int(joined, columns - first));
    }
    return json_pack("{sf sf si sf sf sf so}", "start_s", sonogram->start_s, "column_s",
                     joined * column_s, "rows", ROWS, "top_hz", top_hz(sonogram), "corner_hz",
                     MEL_CORNER_HZ, "step_db", STEP_DB, "levels", data_url("", &bytes));
}

static tyto_status add_spectrogram(const struct stem_files *files,
                                   const struct scene_record *record, int number,
                                   struct arena *arena, json_t *spectrograms) {
    tyto_context *context = files->output->context;
    const struct stem_file *file = stem_file_of(files, number);
    struct sonogram *sonogram = NEW(arena, struct sonogram, 1);
    const char *key = arena_format(arena, "%d", number);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    sonogram->rate = record->rate;
    sonogram->start_s = (double)file->span.first / record->rate;
    TRY(read_sonogram(context, arena, file, sonogram));
    return json_object_set_new(spectrograms, key,
                               sonogram_json(sonogram, record->scene.duration_s)) == 0
               ? TYTO_OK
               : NO_MEMORY(context);
}

tyto_status make_spectrograms(const struct stem_files *files, const struct scene_record *record,
                              enum previewed previewed, json_t **spectrograms) {
    *spectrograms = json_owned(files->output->arena, json_object());
    for (int number = previewed == PREVIEW_ALL ? 0 : 1;
         number < files->count && previewed != PREVIEW_NOTHING; number++) {
        if (stem_file_of(files, number)) {
            struct arena arena = {0};
            tyto_status status = add_spectrogram(files, record, number, &arena, *spectrograms);
            arena_release(&arena);
            TRY(status);
        }
    }
    return TYTO_OK;
}
