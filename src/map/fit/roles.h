/* What each point of a fit is: a source, a part of one, or an echo of one. */
#ifndef TYTO_MAP_FIT_ROLES_H
#define TYTO_MAP_FIT_ROLES_H

#include "map/fit/coherence.h"

/* A source goes by its strongest point, and a group by one of its sources. */
struct role {
    int source; /* that the point is part of, or an echo of */
    int group;
    bool echo, extended;
    bool radiator; /* a coherent source of some size, whose directivity changes with frequency */
    double delay;      /* of an echo, in seconds after its source */
    double power;      /* over all bins */
    double wavelength; /* at which it is heard most clearly */
};

/* Writes one role for each point of the model. False if memory runs out. */
bool assign_roles(struct arena *arena, const struct selection *s,
                  const struct bin_powers *spectrum, struct role *roles);

#endif
