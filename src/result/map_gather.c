/* Joins the cases that the ranks have mapped. */
#include "result/map_result.h"

#include "base/communicator.h"

static void carry_case(struct message *message, int sums, struct case_record *record) {
    int size = record->field.array.count, points = grid_size(&record->grid),
        bins = record->csm.bins;
    record->input = message_carry_text(message, record->input);
    record->group = message_carry_text(message, record->group);
    CARRY(message, record->field.array.position, size);
    CARRY(message, record->channel, size);
    CARRY(message, record->gain, size);
    CARRY(message, record->sonogram, 1);
    CARRY(message, record->csm.frequency, bins);
    CARRY(message, record->csm.padding, bins);
    CARRY(message, record->csm.matrix, (size_t)bins * size * size);
    CARRY(message, record->ranking, record->ranked);
    CARRY(message, record->echo, record->echoes);
    CARRY(message, record->tone, record->tones);
    CARRY(message, record->run_up.level, count_order_levels(&record->run_up));
    CARRY(message, record->band, record->bands);
    for (int i = 0; record->band && i < record->bands; i++) {
        CARRY(message, record->band[i].rows, record->band[i].band.source_count);
        record->band[i].band.sources = record->band[i].rows;
        CARRY(message, record->band[i].unlisted, sums);
        CARRY(message, record->band[i].das, points);
        CARRY(message, record->band[i].map, points);
    }
}

struct joining {
    tyto_map_result *result;
    struct case_record *own; /* the next of this rank's */
    int input;
};

/* What comes after the mapping needs its faces, and not its tree. */
static const struct surface *carry_surface(struct message *message, const struct surface *given) {
    struct surface *surface = message_carry(message, given, sizeof *given);
    if (surface) {
        CARRY(message, surface->mesh.face, surface->mesh.count);
    }
    if (surface && message->arena) {
        surface->images = (struct face_tree){0};
    }
    return surface;
}

static void carry_input(struct message *message, void *data) {
    struct joining *j = data;
    const struct surface *surface = NULL; /* All cases of an input share it. */
    for (;;) {
        struct case_record *record =
            !message->arena && j->own && j->own->input_index == j->input ? j->own : NULL;
        if (!CARRY(message, record, 1)) {
            return;
        }
        if (!message->arena) {
            j->own = record->next;
        }
        if (!surface) {
            surface = carry_surface(message, record->grid.surface);
        }
        record->grid.surface = surface;
        carry_case(message, j->result->options.sum_count, record);
        if (record->band) {
            append_case(j->result, record);
        }
    }
}

static void carry_warnings(struct message *message, void *data) {
    tyto_context *context = data;
    const struct warning_list *list = &context->warnings;
    CARRY(message, list, 1);
    tyto_warning_callback callback = context->on_warning;
    context->on_warning = NULL; /* the owner has told of them */
    for (int i = 0; message->arena && list && i < list->count; i++) {
        context_warn(context, "%s", list->message[i]);
    }
    context->on_warning = callback;
}

tyto_status join_cases(tyto_context *context, tyto_map_result *result, int inputs) {
    if (context->communicator.size == 1) {
        return TYTO_OK;
    }
    struct joining joining = {.result = result, .own = result->first, .input = 0};
    result->first = result->last = NULL;
    result->cases = result->bands = result->skipped = 0;
    for (; joining.input < inputs; joining.input++) {
        int before = result->cases;
        TRY(broadcast_message(context, rank_of_item(context, joining.input), &result->findings,
                              carry_input, &joining));
        result->skipped += result->cases == before;
    }
    for (int rank = 1; rank < context->communicator.size; rank++) {
        TRY(broadcast_message(context, rank, &result->findings, carry_warnings, context));
    }
    return TYTO_OK;
}
