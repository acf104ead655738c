#include "run/scene/relay.h"

#include "io/json.h"

tyto_direction public_direction(tyto_point direction) {
    return (tyto_direction){azimuth_deg(direction), elevation_deg(direction)};
}

tyto_object public_object(const struct callback_relay *relay, int number) {
    const struct object_record *record = object_table_record(&relay->linker->table, number);
    return (tyto_object){
        .id = number,
        .class_index = record->classification.class_index,
        .class_name = relay->model->label[record->classification.class_index],
        .confidence = record->classification.confidence,
        .doubtful = (record->classification.confidence < SURE_CONFIDENCE),
        .start_s = (double)(relay->first_frame + record->first_frame) / FRAME_RATE,
        .end_s = (relay->first_frame + record->last_frame + 1.0) / FRAME_RATE,
        .active_s = (double)record->active_frames / FRAME_RATE,
        .direction = public_direction(record->direction_sum),
        .level_db =
            (record->power_sum > 0) ? 10 * log10(record->power_sum / record->active_frames) : NAN,
        .speaker = record->speaker,
    };
}

static tyto_status go_on(const struct callback_relay *relay, bool wanted) {
    return wanted ? TYTO_OK : FAIL(relay->context, TYTO_CANCELLED, "cancelled");
}

tyto_status reclassify(const struct callback_relay *relay, struct arena *arena,
                       tyto_object *object) {
    const char *name = NULL;
    double confidence = 0;
    if (relay->callbacks.classify) {
        TRY(go_on(relay,
                  relay->callbacks.classify(relay->callbacks.user, object, &name, &confidence)));
    }
    if (!name) {
        return TYTO_OK;
    }
    if (!name[0] || !(confidence >= 0 && confidence <= 1)) {
        return BAD_ARGUMENT(relay->context,
                            "the classifier gave '%s' with %g, but a class needs a name and a "
                            "probability from 0 to 1",
                            name, confidence);
    }
    object->class_name = valid_utf8(arena, name);
    object->confidence = confidence;
    object->doubtful = confidence < SURE_CONFIDENCE;
    object->class_index = relay->model->network->design.classes - 1;
    while (object->class_index >= 0 &&
           strcmp(relay->model->label[object->class_index], name) != 0) {
        object->class_index--;
    }
    return object->class_name ? TYTO_OK : NO_MEMORY(relay->context);
}

static tyto_status relay_audio(void *user, int number, int64_t first, const float *samples,
                               int count) {
    const struct callback_relay *relay = user;
    return go_on(relay, relay->callbacks.audio(relay->callbacks.user, number, first, samples, count,
                                               relay->linker->settings.channels));
}

static tyto_status relay_enhanced(void *user, int number, int64_t first, const float *samples,
                                  int count) {
    const struct callback_relay *relay = user;
    return go_on(relay,
                 relay->callbacks.enhanced(relay->callbacks.user, number, first, samples, count));
}

static tyto_status relay_event(void *user, const struct event *event, double power) {
    const struct callback_relay *relay = user;
    tyto_object object = public_object(relay, event->source);
    tyto_event told = {.frame = event->frame,
                       .id = event->source,
                       .direction = public_direction(event->direction),
                       .level_db = power > 0 ? 10 * log10(power) : NAN};
    return go_on(relay, relay->callbacks.event(relay->callbacks.user, &told, &object));
}

static tyto_status relay_ended(void *user, int number) {
    const struct callback_relay *relay = user;
    tyto_object object = public_object(relay, number);
    return go_on(relay, relay->callbacks.ended(relay->callbacks.user, &object));
}

static tyto_status relay_hint(void *user, int frame, const tyto_point *directions, int count) {
    const struct callback_relay *relay = user;
    tyto_direction told[MAX_SLOTS];
    for (int i = 0; i < count; i++) {
        told[i] = public_direction(directions[i]);
    }
    return go_on(relay, relay->callbacks.hint(relay->callbacks.user, frame, told, count));
}

struct linker_sink relay_sink(struct callback_relay *relay) {
    const tyto_scene_callbacks *wanted = &relay->callbacks;
    return (struct linker_sink){.user = relay,
                                .audio = wanted->audio ? relay_audio : NULL,
                                .enhanced = wanted->enhanced ? relay_enhanced : NULL,
                                .event = wanted->event ? relay_event : NULL,
                                .ended = wanted->ended ? relay_ended : NULL,
                                .hint = wanted->hint ? relay_hint : NULL};
}
