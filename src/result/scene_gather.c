/* Joins the scenes that the ranks have analysed. */
#include "base/communicator.h"
#include "result/scene_result.h"

static void carry_record(struct message *message, void *data) {
    struct scene_record *record = data;
    const struct scene_record *sent = message_carry(message, record, sizeof *record);
    *record = sent ? *sent : (struct scene_record){0};
    tyto_scene *scene = &record->scene;
    scene->input = message_carry_text(message, scene->input);
    scene->name = message_carry_text(message, scene->name);
    record->baffle = message_carry_text(message, record->baffle);
    CARRY(message, record->channel, record->microphones);
    CARRY(message, record->span, scene->object_count);
    tyto_object *objects =
        message_carry(message, scene->objects, scene->object_count * sizeof *objects);
    scene->objects = objects;
    for (int i = 0; objects && i < scene->object_count; i++) {
        objects[i].class_name = message_carry_text(message, objects[i].class_name);
        objects[i].speaker = message_carry_text(message, objects[i].speaker);
        objects[i].turns =
            message_carry(message, objects[i].turns, objects[i].turn_count * sizeof(tyto_turn));
    }
    scene->residual.directional =
        message_carry(message, scene->residual.directional,
                      scene->residual.directional_count * sizeof(tyto_directional_sound));
    CARRY(message, record->warning, record->warnings);
    for (int i = 0; record->warning && i < record->warnings; i++) {
        record->warning[i] = message_carry_text(message, record->warning[i]);
    }
}

tyto_status join_scenes(tyto_context *context, tyto_scene_result *result) {
    for (int i = 0; i < result->scenes; i++) {
        TRY(broadcast_message(context, rank_of_item(context, i), &result->arena, carry_record,
                              &result->record[i]));
    }
    return TYTO_OK;
}
