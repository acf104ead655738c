/* Joins the scenes that the members of a team have analysed. */
#include "api/scene_result.h"
#include "base/team.h"

static void carry_record(struct parcel *parcel, void *data) {
    struct scene_record *record = data;
    const struct scene_record *sent = parcel_carry(parcel, record, sizeof *record);
    *record = sent ? *sent : (struct scene_record){0};
    tyto_scene *scene = &record->scene;
    scene->input = parcel_carry_text(parcel, scene->input);
    scene->name = parcel_carry_text(parcel, scene->name);
    record->baffle = parcel_carry_text(parcel, record->baffle);
    CARRY(parcel, record->channel, record->microphones);
    CARRY(parcel, record->span, scene->object_count);
    tyto_object *objects =
        parcel_carry(parcel, scene->objects, scene->object_count * sizeof *objects);
    scene->objects = objects;
    for (int i = 0; objects && i < scene->object_count; i++) {
        objects[i].class_name = parcel_carry_text(parcel, objects[i].class_name);
    }
    CARRY(parcel, record->warning, record->warnings);
    for (int i = 0; record->warning && i < record->warnings; i++) {
        record->warning[i] = parcel_carry_text(parcel, record->warning[i]);
    }
}

tyto_status join_scenes(tyto_context *context, tyto_scene_result *result) {
    for (int i = 0; i < result->scenes; i++) {
        TRY(team_share(context, team_owner(context, i), &result->arena, carry_record,
                       &result->record[i]));
    }
    return TYTO_OK;
}
