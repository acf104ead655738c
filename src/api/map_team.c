/* Joins the cases that the members of a team have mapped. */
#include "api/map_result.h"

#include "base/team.h"

static void carry_case(struct parcel *parcel, struct case_record *record) {
    int size = record->field.array.count, points = grid_size(&record->grid),
        bins = record->spectra.bins;
    record->input = parcel_carry_text(parcel, record->input);
    record->group = parcel_carry_text(parcel, record->group);
    CARRY(parcel, record->field.array.position, size);
    CARRY(parcel, record->channel, size);
    CARRY(parcel, record->gain, size);
    CARRY(parcel, record->spectra.frequency, bins);
    CARRY(parcel, record->spectra.padding, bins);
    CARRY(parcel, record->spectra.matrix, (size_t)bins * size * size);
    CARRY(parcel, record->ranking, record->ranked);
    CARRY(parcel, record->echo, record->echoes);
    CARRY(parcel, record->band, record->bands);
    for (int i = 0; record->band && i < record->bands; i++) {
        CARRY(parcel, record->band[i].rows, record->band[i].band.source_count);
        record->band[i].band.sources = record->band[i].rows;
        CARRY(parcel, record->band[i].das, points);
        CARRY(parcel, record->band[i].points, points);
    }
}

struct joining {
    tyto_map_result *result;
    struct case_record *own; /* the next of this member's */
    int input;
};

static void carry_input(struct parcel *parcel, void *data) {
    struct joining *j = data;
    for (;;) {
        struct case_record *record =
            !parcel->arena && j->own && j->own->input_index == j->input ? j->own : NULL;
        if (!CARRY(parcel, record, 1)) {
            return;
        }
        j->own = parcel->arena ? j->own : record->next;
        carry_case(parcel, record);
        if (record->band) {
            append_case(j->result, record);
        }
    }
}

static void carry_warnings(struct parcel *parcel, void *data) {
    tyto_context *context = data;
    const struct warning_list *list = &context->warnings;
    CARRY(parcel, list, 1);
    tyto_warning_callback callback = context->on_warning;
    context->on_warning = NULL; /* the owner has told of them */
    for (int i = 0; parcel->arena && list && i < list->count; i++) {
        context_warn(context, "%s", list->message[i]);
    }
    context->on_warning = callback;
}

tyto_status join_cases(tyto_context *context, tyto_map_result *result, int inputs) {
    if (context->team.size == 1) {
        return TYTO_OK;
    }
    struct joining joining = {result, result->first, 0};
    result->first = result->last = NULL;
    result->cases = result->bands = result->skipped = 0;
    for (; joining.input < inputs; joining.input++) {
        int before = result->cases;
        TRY(team_share(context, team_owner(context, joining.input), &result->findings, carry_input,
                       &joining));
        result->skipped += result->cases == before;
    }
    for (int rank = 1; rank < context->team.size; rank++) {
        TRY(team_share(context, rank, &result->findings, carry_warnings, context));
    }
    return TYTO_OK;
}
