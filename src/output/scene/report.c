/* The page that shows one scene. */
#include "output/scene/report.h"
#include "input/excerpt.h"
#include "io/folder.h"
#include "output/html.h"
#include "output/plot/scene_picture.h"
#include "scene/simulate/sounds.h"
#include "scene/spatial_kernels.h"

/* These keep the page below about 10 MB. */
#define LONGEST_SAMPLE_S 20.0
#define ALL_SAMPLES_S 120.0
enum { MOST_SAMPLES = 24, LINE = 512 };

static void print_overview(struct text *page, const tyto_scene_result *result,
                           const struct scene_record *record) {
    const tyto_scene *scene = &record->scene;
    char line[LINE];
    format_into(line, LINE, "Sounds in %s", scene->name);
    html_begin(page, line);
    html_warnings(page, record->warning, record->warnings);
    text_print(page, "<dl>\n<dt>Recording<dd>%.1f s at %g Hz\n<dt>Array</dt>", scene->duration_s,
               record->rate);
    format_into(line, LINE, "%d microphones (%s%s%s)", record->microphones,
                result->array_name ? file_name(result->array_name) : "from the input",
                record->baffle ? ", " : "", record->baffle ? record->baffle : "");
    html_element(page, "dd", line);
    text_print(page, "<dt>Model</dt>");
    html_element(page, "dd", file_name(result->model->name));
    text_print(page, "</dl>\n");
    if (scene->object_count == 0) {
        text_print(page, "<p>No sound stands out from the background.\n");
        return;
    }
    text_print(
        page,
        "<table>\n<tr><th>Object<th>Class<th>Confidence<th>Start (s)<th>End (s)<th>Azimuth (deg)"
        "<th>Elevation (deg)<th>Level (dBFS)\n");
    for (const tyto_object *o = scene->objects; o < scene->objects + scene->object_count; o++) {
        text_print(page, "<tr><td>%d", o->id);
        format_into(line, LINE, "%s%s", o->class_name, o->doubtful ? " (doubtful)" : "");
        html_element(page, "td", line);
        text_print(page, "<td>%.2f<td>%.1f<td>%.1f<td>%ld<td>%ld", o->confidence, o->start_s,
                   o->end_s, lround(o->direction.azimuth_deg), lround(o->direction.elevation_deg));
        html_number_cell(page, 1, o->level_db);
    }
    text_print(page, "</table>\n");
}

struct sample {
    const struct stft *stft;
    struct excerpt excerpt;
    struct spectrogram spectrogram;
    struct text png;
};

static void draw_sample(struct tape *tape, void *data) {
    struct sample *s = data;
    struct channel_spectra spectra =
        transform_channels(tape, s->stft, s->excerpt.value, 1, s->excerpt.samples);
    float *power = TAPE_NEW(tape, float, STFT_BINS *spectra.stride);
    for (int bin = 0; bin < STFT_BINS; bin++) {
        spatial_kernels()->power(2, spectra.stride, bin_of(&spectra, bin),
                                 power + bin * spectra.frames);
    }
    s->spectrogram.hops = spectra.frames;
    s->spectrogram.power = power;
    draw_spectrogram(&s->spectrogram, &s->png);
}

static void set_peak(float *signal, int samples) {
    float peak = 1e-30F;
    for (int i = 0; i < samples; i++) {
        peak = fmaxf(peak, fabsf(signal[i]));
    }
    scale_signal(signal, samples, 0.8 / peak);
}

static tyto_status print_sample(tyto_context *context, struct arena *arena,
                                const struct scene_record *record, const tyto_object *object,
                                const struct stem_file *file, double most_seconds,
                                struct text *page) {
    double file_start = (double)file->span.first / record->rate,
           file_end = file_start + (double)file->span.count / record->rate;
    double start = fmax(file_start, object->start_s - 0.5),
           end = fmin(fmin(file_end, object->end_s + 1), start + most_seconds);
    struct stft stft = stft_create(arena, STFT_SIZE);
    struct sample s = {.stft = &stft,
                       .excerpt = {.first = llround((start - file_start) * SCENE_RATE),
                                   .samples = max_int((int)((end - start) * SCENE_RATE), 1),
                                   .channels = 1,
                                   .channel = NULL,
                                   .value = NULL},
                       .spectrogram = {.bins = STFT_BINS,
                                       .hops = 0,
                                       .power = NULL,
                                       .start_s = start,
                                       .end_s = fmax(end, start + 1e-3),
                                       .top_hz = SCENE_RATE / 2.0}};
    s.excerpt.value = NEW(arena, float, s.excerpt.samples);
    struct measurement audio;
    TRY(arena->failed ? NO_MEMORY(context)
                      : open_recording(context, arena, &(tyto_input){.path = file->path}, &audio));
    TRY(read_excerpt(context, &audio, &s.excerpt));
    set_peak(s.excerpt.value, s.excerpt.samples);
    struct tape tape = {0};
    struct text wav = {0};
    page->failed |= !tape_run(&tape, draw_sample, &s);
    arena_release(&tape.arena);
    print_wav(&wav, s.excerpt.value, s.excerpt.samples, SCENE_RATE);
    char title[LINE];
    format_into(title, LINE, "Object %d: %s%s", object->id, object->class_name,
                object->doubtful ? " (doubtful)" : "");
    text_print(page, "<section>\n");
    html_png(page, &s.png, title);
    text_print(page, "<div>\n");
    html_element(page, "h3", title);
    html_wav(page, &wav);
    text_print(page,
               "<p class=note>%.1f to %.1f s of " OBJECT_FILE
               ": the first microphone, at 16 kHz and at full volume.\n"
               "</div>\n</section>\n",
               start, end, object->id);
    text_release(&s.png);
    text_release(&wav);
    return TYTO_OK;
}

tyto_status print_scene_report(tyto_context *context, const tyto_scene_result *result,
                               const struct scene_record *record, const struct event_list *events,
                               const struct stem_files *files, struct text *page) {
    const tyto_scene *scene = &record->scene;
    print_overview(page, result, record);
    if (scene->object_count > 0) {
        struct text png = {0};
        draw_scene_picture(scene, events, &png);
        text_print(page, "<h2>Times and directions</h2>\n<p class=wide>");
        html_png(page, &png, "When each object sounds, and its azimuth and elevation over time");
        text_release(&png);
    }
    int shown = stem_file_of(files, 1) ? min_int(scene->object_count, MOST_SAMPLES) : 0;
    text_print(page, "%s", shown > 0 ? "<h2>Sound</h2>\n" : "");
    for (int i = 0; i < shown && stem_file_of(files, i + 1); i++) {
        struct arena arena = {0};
        tyto_status status =
            print_sample(context, &arena, record, &scene->objects[i], stem_file_of(files, i + 1),
                         fmin(LONGEST_SAMPLE_S, ALL_SAMPLES_S / shown), page);
        arena_release(&arena);
        TRY(status);
    }
    if (shown > 0 && shown < scene->object_count) {
        text_print(page, "<p class=note>The other %d objects are in their files.\n",
                   scene->object_count - shown);
    }
    html_end(page);
    return TYTO_OK;
}
