#include "output/scene/text.h"

#include "output/scene/columns.h"
#include "output/scene/stem_files.h"

/* A line for a reader lists this many of the residual's stretches; objects.json has all. */
enum { LISTED_STRETCHES = 4 };

void describe_residual(struct text *text, const tyto_residual *residual) {
    int count = residual->directional_count;
    text_print(text, "%.1f dBFS, %.0f %% of the input's energy, with %ssound from one direction",
               residual->level_db,
               100 * pow(10, (residual->level_db - residual->input_level_db) / 10),
               count == 0 ? "no " : "");
    for (int i = 0; i < min_int(count, LISTED_STRETCHES); i++) {
        const tyto_directional_sound *sound = &residual->directional[i];
        text_print(text, "%s %.1f-%.1f s (azimuth %ld)", i == 0 ? " at" : ",", sound->start_s,
                   sound->end_s, lround(sound->direction.azimuth_deg));
    }
    if (count > LISTED_STRETCHES) {
        text_print(text, " and %d more", count - LISTED_STRETCHES);
    }
}

static void print_table(struct text *text, const tyto_scene *scene) {
    text_print(text, "%s: %d object%s in %.1f s\n", scene->input, scene->object_count,
               scene->object_count == 1 ? "" : "s", scene->duration_s);
    if (scene->object_count > 0) {
        text_print(text, "object  start (s)  end (s)  azimuth (deg)  elevation (deg)  level (dBFS) "
                         " confidence  class\n");
    }
    for (const tyto_object *o = scene->objects; o < scene->objects + scene->object_count; o++) {
        text_print(text, "%6d %10.1f %8.1f %14ld %16ld", o->id, o->start_s, o->end_s,
                   lround(o->direction.azimuth_deg), lround(o->direction.elevation_deg));
        if (isnan(o->level_db)) {
            text_print(text, "%14s", "");
        } else {
            text_print(text, " %13.1f", o->level_db);
        }
        text_print(text, " %11.2f  %s%s%s%s\n", o->confidence, o->class_name,
                   o->doubtful ? " (doubtful)" : "", o->speaker ? ": " : "",
                   o->speaker ? o->speaker : "");
    }
    if (isfinite(scene->residual.level_db)) {
        text_print(text, "residual: ");
        describe_residual(text, &scene->residual);
        text_print(text, "\n");
    }
}

static json_t *direction_json(tyto_point direction) {
    return json_pack("{sfsf}", "azimuth_deg", round(10 * azimuth_deg(direction)) / 10,
                     "elevation_deg", round(10 * elevation_deg(direction)) / 10);
}

json_t *hint_json(int frame, const tyto_point *directions, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        list = json_appended(list, direction_json(directions[i]));
    }
    return json_pack("{sfso}", "time_s", (frame + 1.0) / FRAME_RATE, "directions", list);
}

json_t *event_json(const struct event *event, double power, const tyto_object *object) {
    return json_updated(json_pack("{sf si ss sf sb so ss*}", "time_s",
                                  (double)event->frame / FRAME_RATE, "id", object->id, "class",
                                  object->class_name, "confidence", object->confidence, "doubtful",
                                  object->doubtful, "level_dbfs", json_finite(10 * log10(power)),
                                  "speaker", object->speaker),
                        direction_json(event->direction));
}

json_t *object_json(const tyto_object *o) {
    return row_json(&sound_object_table, &(struct object_row){.object = o});
}

static json_t *turns_json(const tyto_object *object) {
    json_t *list = json_array();
    for (const tyto_turn *turn = object->turns; turn < object->turns + object->turn_count; turn++) {
        list = json_appended(list,
                             json_pack("{sf sf}", "start_s", turn->start_s, "end_s", turn->end_s));
    }
    return list;
}

json_t *residual_json(const tyto_residual *residual) {
    if (isnan(residual->level_db)) {
        return json_null();
    }
    json_t *list = json_array();
    for (int i = 0; i < residual->directional_count; i++) {
        const tyto_directional_sound *s = &residual->directional[i];
        list = json_appended(list, json_pack("{sf sf sf sf so}", "start_s", s->start_s, "end_s",
                                             s->end_s, "azimuth_deg", s->direction.azimuth_deg,
                                             "elevation_deg", s->direction.elevation_deg,
                                             "level_dbfs", json_finite(s->level_db)));
    }
    return json_pack("{so so so}", "level_dbfs", json_finite(residual->level_db),
                     "input_level_dbfs", json_finite(residual->input_level_db), "directional",
                     list);
}

json_t *scene_json(const tyto_scene_result *result, const struct scene_record *record) {
    const tyto_scene *scene = &record->scene;
    const struct scene_model *network = result->model->network;
    json_t *objects = json_array();
    for (int i = 0; i < scene->object_count; i++) {
        const struct audio_span *span = &record->span[i];
        json_t *file = span->count > 0 ? json_sprintf(OBJECT_FILE, i + 1) : json_null();
        json_t *enhanced =
            span->count > 0 && record->enhanced ? json_sprintf(ENHANCED_FILE, i + 1) : json_null();
        objects = json_appended(
            objects, json_updated(object_json(&scene->objects[i]),
                                  json_pack("{so sI sI so so}", "file", file, "start_sample",
                                            (json_int_t)span->first, "samples",
                                            (json_int_t)span->count, "enhanced_file", enhanced,
                                            "turns", turns_json(&scene->objects[i]))));
    }
    return json_pack(
        "{ss ss ss ss ss? ss? so sf sf so so ss? so sf so}", "tyto", tyto_version(), "input",
        scene->input, "name", scene->name, "model", result->model->name, "array",
        result->array_name, "baffle", record->baffle, "channels",
        json_integers(record->channel, record->microphones), "rate_hz", record->rate, "duration_s",
        scene->duration_s, "classes", json_texts(result->model->label, network->design.classes),
        "warnings", json_texts(record->warning, record->warnings), "note", record->note, "objects",
        objects, "start_s", scene->start_s, "residual", residual_json(&scene->residual));
}

void print_scenes(struct text *text, const tyto_scene_result *result, tyto_format format) {
    if (format == TYTO_FORMAT_JSON) {
        json_t *scenes = json_array();
        for (int i = 0; i < result->scenes; i++) {
            if (result->record[i].scene.name) {
                scenes = json_appended(scenes, scene_json(result, &result->record[i]));
            }
        }
        json_print(text, json_pack("{so}", "scenes", scenes));
        return;
    }
    struct column_order order = order_columns(&sound_object_table);
    bool csv = format == TYTO_FORMAT_CSV;
    text_print(text, "%s", ""); /* Without any scene, there is still a string. */
    if (csv) {
        print_csv_header(text, &order);
    }
    for (int i = 0; i < result->scenes; i++) {
        const tyto_scene *scene = &result->record[i].scene;
        if (scene->name && !csv) {
            text_print(text, "%s", text->length > 0 ? "\n" : "");
            print_table(text, scene);
        }
        for (int j = 0; scene->name && csv && j < scene->object_count; j++) {
            print_csv_row(text, &order, &(struct object_row){&scene->objects[j], scene});
        }
    }
}
