#include "output/scene/lists.h"

#include "io/cells.h"
#include "io/dcase.h"
#include "scene/scene.h"

#include <stdlib.h>

void print_dcase_list(struct text *text, const struct scene_frames *frames, bool cartesian) {
    for (int i = 0; i < frames->events.count; i++) {
        struct event event = frames->events.event[i];
        event.class_index = frames->listed_class[event.source - 1];
        if (event.class_index >= 0) {
            print_event(text, &event, cartesian);
        }
    }
}

void print_tracks(struct text *text, const tyto_scene *scene, const struct scene_frames *frames) {
    text_print(text, "time_s,id,class,azimuth_deg,elevation_deg,level_dbfs,speaker\n");
    for (int i = 0; i < frames->events.count; i++) {
        const struct event *event = &frames->events.event[i];
        text_print(text, "%.1f,%d,", (double)event->frame / FRAME_RATE, event->source);
        print_text_cell(text, scene->objects[event->source - 1].class_name);
        text_print(text, ",%.1f,%.1f,", azimuth_deg(event->direction),
                   elevation_deg(event->direction));
        if (frames->power[i] > 0) {
            text_print(text, "%.1f", 10 * log10((double)frames->power[i]));
        }
        text_print(text, ",");
        if (scene->objects[event->source - 1].speaker) {
            print_text_cell(text, scene->objects[event->source - 1].speaker);
        }
        text_print(text, "\n");
    }
}

/* Blanks part the fields. */
static void print_field(struct text *text, const char *name) {
    for (; *name; name++) {
        text_append(text, (unsigned char)*name <= ' ' ? "_" : name, 1);
    }
}

void print_rttm(struct text *text, const tyto_scene *scene) {
    int *done = calloc(scene->object_count + 1, sizeof *done);
    text->failed |= !done;
    while (done) {
        const tyto_object *next = NULL;
        for (const tyto_object *o = scene->objects; o < scene->objects + scene->object_count; o++) {
            if (done[o->id] < o->turn_count && strcasestr(o->class_name, "speech") &&
                (!next || o->turns[done[o->id]].start_s < next->turns[done[next->id]].start_s)) {
                next = o;
            }
        }
        if (!next) {
            break;
        }
        tyto_turn turn = next->turns[done[next->id]++];
        text_print(text, "SPEAKER ");
        print_field(text, scene->name);
        text_print(text, " 1 %.3f %.3f <NA> <NA> ", turn.start_s,
                   fmin(turn.end_s, scene->start_s + scene->duration_s) - turn.start_s);
        if (next->speaker) {
            print_field(text, next->speaker);
        } else {
            text_print(text, "object-%d", next->id);
        }
        text_print(text, " <NA> <NA>\n");
    }
    free(done);
}
