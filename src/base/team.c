#include "base/team.h"

#include <string.h>

void tyto_context_set_team(tyto_context *context, const tyto_team *team) {
    context->team = team && team->size > 1 ? *team : (tyto_team){.size = 1};
}

void team_sum_floats(const tyto_team *team, float *values, size_t count) {
    if (team->size > 1) {
        team->sum(team->user, values, count, false);
    }
}

void team_sum_doubles(const tyto_team *team, double *values, size_t count) {
    if (team->size > 1) {
        team->sum(team->user, values, count, true);
    }
}

void *parcel_carry(struct parcel *parcel, const void *from, size_t size) {
    size_t stated = from ? size : SIZE_MAX;
    if (!parcel->arena) {
        text_append(&parcel->bytes, &stated, sizeof stated);
        text_append(&parcel->bytes, from ? from : "", from ? size : 0);
        return (void *)from;
    }
    if (parcel->arena->failed) {
        return NULL;
    }
    memcpy(&stated, parcel->bytes.data + parcel->read, sizeof stated);
    parcel->read += sizeof stated + (stated == SIZE_MAX ? 0 : stated);
    return stated == SIZE_MAX
               ? NULL
               : arena_copy(parcel->arena, parcel->bytes.data + parcel->read - stated, stated, 1);
}

const char *parcel_carry_text(struct parcel *parcel, const char *text) {
    return parcel_carry(parcel, text, text && !parcel->arena ? strlen(text) + 1 : 0);
}

tyto_status team_share(tyto_context *context, int owner, struct arena *arena,
                       void (*carry)(struct parcel *, void *), void *data) {
    const tyto_team *team = &context->team;
    if (team->size == 1) {
        return TYTO_OK;
    }
    struct parcel parcel = {0};
    struct arena incoming = {0};
    if (owner == team->rank) {
        carry(&parcel, data);
    }
    size_t size = parcel.bytes.length;
    char *bytes = parcel.bytes.failed ? NULL : parcel.bytes.data;
    if (!parcel.bytes.failed) {
        team->broadcast(team->user, owner, &size, sizeof size);
        bytes = owner == team->rank ? bytes : NEW(&incoming, char, size);
    }
    if (bytes) {
        team->broadcast(team->user, owner, bytes, size);
    }
    if (bytes && owner != team->rank) {
        carry(&(struct parcel){.bytes.data = bytes, .arena = arena}, data);
    }
    text_release(&parcel.bytes);
    arena_release(&incoming);
    return !bytes || arena->failed ? NO_MEMORY(context) : TYTO_OK;
}
