/* Work that processes share. Without a team, a process is its only member. */
#ifndef TYTO_BASE_TEAM_H
#define TYTO_BASE_TEAM_H

#include "base/arena.h"
#include "base/context.h"
#include "base/text.h"

static inline bool team_leads(const tyto_context *context) {
    return context->team.rank == 0;
}

static inline int team_owner(const tyto_context *context, int item) {
    return item % context->team.size;
}

static inline bool team_owns(const tyto_context *context, int item) {
    return team_owner(context, item) == context->team.rank;
}

void team_sum_floats(const tyto_team *team, float *values, size_t count);
void team_sum_doubles(const tyto_team *team, double *values, size_t count);

/* Moves structures from one member to all. The owner and the others make the same calls of
 * parcel_carry. */
struct parcel {
    struct text bytes;
    size_t read;
    struct arena *arena; /* for what arrives; NULL on the owner's side */
};

/* Gives `from` itself on the owner's side, and its copy on the other. A NULL stays NULL. */
void *parcel_carry(struct parcel *parcel, const void *from, size_t size);
const char *parcel_carry_text(struct parcel *parcel, const char *text);
#define CARRY(parcel, pointer, count)                                                              \
    ((pointer) = parcel_carry(parcel, pointer, sizeof *(pointer) * (size_t)(count)))

/* Calls carry(parcel, data) on each member, with the sending in between. */
tyto_status team_share(tyto_context *context, int owner, struct arena *arena,
                       void (*carry)(struct parcel *, void *), void *data);

#endif
