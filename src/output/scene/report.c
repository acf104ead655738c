/* The page that shows one scene. */
#include "output/scene/report.h"

#include "io/folder.h"
#include "output/html.h"
#include "output/scene/text.h"

EMBED_FILE(scene_report_html, TYTO_PAGES "/scene_report.html");

enum { LINE = 512 };
/* A frame that is quieter than this many dB of full scale, as a silent one is, is drawn there. */
#define QUIETEST_DB (-200.0F)

static void print_objects(struct text *page, const tyto_scene *scene) {
    text_print(page, "<h2>Objects</h2>\n");
    if (scene->object_count == 0) {
        text_print(page, "<p>No sound stands out from the background.\n");
        return;
    }
    text_print(
        page,
        "<div class=scrolls><table id=objects>\n<tr><th>Object<th>Class<th>Confidence<th>Start "
        "(s)<th>End (s)<th>Azimuth (deg)<th>Elevation (deg)<th>Level (dBFS)\n");
    for (const tyto_object *o = scene->objects; o < scene->objects + scene->object_count; o++) {
        char line[LINE];
        text_print(page, "<tr><td>%d", o->id);
        format_into(line, LINE, "%s%s", o->class_name, o->doubtful ? " (doubtful)" : "");
        html_element(page, "td", line);
        text_print(page, "<td>%.2f<td>%.1f<td>%.1f<td>%ld<td>%ld", o->confidence, o->start_s,
                   o->end_s, lround(o->direction.azimuth_deg), lround(o->direction.elevation_deg));
        html_number_cell(page, 1, o->level_db);
    }
    text_print(page, "</table></div>\n");
}

static void print_setup(struct text *page, const tyto_scene_result *result,
                        const struct scene_record *record) {
    char line[LINE];
    text_print(page, "<h2>Set-up</h2>\n<dl>\n<dt>Recording<dd>%.1f s at %g Hz\n<dt>Array</dt>",
               record->scene.duration_s, record->rate);
    format_into(line, LINE, "%d microphones (%s%s%s)", record->microphones,
                result->array_name ? file_name(result->array_name) : "from the input",
                record->baffle ? ", " : "", record->baffle ? record->baffle : "");
    html_element(page, "dd", line);
    if (record->note) {
        text_print(page, "<dt>Note</dt>");
        html_element(page, "dd", record->note);
    }
    text_print(page, "<dt>Model</dt>");
    html_element(page, "dd", file_name(result->model->name));
    text_print(page, "</dl>\n");
}

/* Each object's frames, as the frame, the azimuth and the elevation of each in turn. Frames count
 * from the one before. */
static json_t *objects_json(struct arena *arena, const tyto_scene *scene,
                            const struct event_list *events) {
    struct text *lists = NEW(arena, struct text, scene->object_count);
    int *last = NEW(arena, int, scene->object_count);
    if (arena->failed) {
        return NULL;
    }
    for (const struct event *event = events->event; event < events->event + events->count;
         event++) {
        text_print(&lists[event->source - 1], "%d %ld %ld ", event->frame - last[event->source - 1],
                   lround(azimuth_deg(event->direction)), lround(elevation_deg(event->direction)));
        last[event->source - 1] = event->frame;
    }
    json_t *objects = json_array();
    for (int i = 0; i < scene->object_count; i++) {
        const tyto_object *o = &scene->objects[i];
        objects = json_appended(
            objects, lists[i].failed
                         ? NULL
                         : json_pack("{si ss* ss sb ss}", "id", o->id, "speaker", o->speaker,
                                     "class", o->class_name, "doubtful", o->doubtful, "frames",
                                     lists[i].data ? lists[i].data : ""));
        text_release(&lists[i]);
    }
    return objects;
}

/* The levels of each frame, in whole dB with blanks between them. */
static json_t *levels_json(const struct scene_frames *frames) {
    struct text residual = {0}, input = {0};
    for (int i = 0; i < frames->level_count; i++) {
        text_print(&residual, "%ld ", lroundf(fmaxf(frames->levels[i].residual_db, QUIETEST_DB)));
        text_print(&input, "%ld ", lroundf(fmaxf(frames->levels[i].input_db, QUIETEST_DB)));
    }
    json_t *levels = NULL;
    if (!residual.failed && !input.failed) {
        levels = json_pack("{ss? ss?}", "residual", residual.data, "input", input.data);
    }
    text_release(&residual);
    text_release(&input);
    return levels;
}

static void print_residual(struct text *page, const tyto_residual *residual) {
    if (!isfinite(residual->level_db)) {
        return;
    }
    text_print(page, "<h2>Residual</h2>\n<p id=residual>The residual has ");
    describe_residual(page, residual);
    text_print(page, ".\n");
}

tyto_status print_scene_report(const struct stem_files *files, const tyto_scene_result *result,
                               struct scene_record *record, const struct scene_frames *frames,
                               enum previewed previewed, struct text *page) {
    const struct output *output = files->output;
    const tyto_scene *scene = &record->scene;
    tyto_context *context = output->context;
    struct arena *arena = output->arena;
    const char *caveats[MAX_WARNINGS] = {0},
               *title = arena_format(arena, "Sounds in %s", scene->name);
    for (int i = 0; i < record->warnings; i++) {
        caveats[i] = valid_utf8(arena, context->warnings.caveat[i]);
    }
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    json_t *previews = NULL, *spectrograms = NULL;
    TRY(make_previews(files, record, previewed, &previews));
    TRY(make_spectrograms(files, record, previewed, &spectrograms));
    record->report_has_sound = json_object_size(previews) > 0;
    html_begin(page, title);
    if (record->report_has_sound) {
        html_sound_notice(page, json_object_get(previews, "mixture") ? "the whole recording"
                                                                     : "that of each object");
    }
    html_data(page,
              json_pack("{sf sf so sO sO so so}", "start_s", scene->start_s, "duration_s",
                        scene->duration_s, "objects", objects_json(arena, scene, &frames->events),
                        "previews", previews, "spectrograms", spectrograms, "levels",
                        levels_json(frames), "residual", residual_json(&scene->residual)));
    text_print(page, "%s", scene_report_html);
    print_objects(page, scene);
    print_residual(page, &scene->residual);
    print_setup(page, result, record);
    html_caveats(page, caveats, record->warnings, output->inputs, output->input_count);
    html_end(page);
    return TYTO_OK;
}
