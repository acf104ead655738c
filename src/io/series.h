/* Tables of named quantities over time, with the units that their headings state. */
#ifndef TYTO_IO_SERIES_H
#define TYTO_IO_SERIES_H

#include "array/turning.h"
#include "base/arena.h"
#include "base/context.h"

enum { SERIES_QUANTITIES = 3 };

struct series_unit {
    const char *name;
    double factor;
};

struct series_layout {
    const char *name[SERIES_QUANTITIES]; /* in the order of a table without a header */
    const struct series_unit *units;     /* ends in one without a name; no unit has the factor 1 */
    const char *const *aliases; /* what else the quantities may be called; it ends in NULL */
};

struct series {
    int rows;
    double *time_s;                                  /* rising */
    double (*value)[SERIES_QUANTITIES];              /* 0 for a quantity that has no column */
    bool time_has_unit, has_unit[SERIES_QUANTITIES]; /* Their headings state one. */
};

tyto_status read_series(tyto_context *context, struct arena *arena, const char *path,
                        const struct series_layout *layout, struct series *series);

/* Reads a table of an array's yaw, pitch and roll over time. */
tyto_status read_turning(tyto_context *context, struct arena *arena, const char *path,
                         struct turning *turning);

#endif
