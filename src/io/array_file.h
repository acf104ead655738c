/* Geometry and calibration files: Acoular's XML, or CSV. */
#ifndef TYTO_IO_ARRAY_FILE_H
#define TYTO_IO_ARRAY_FILE_H

#include "array/geometry.h"
#include "base/arena.h"
#include "base/context.h"

/* Positions are as written. `unit` is the one that the header names, or AUTO. */
tyto_status read_geometry(tyto_context *context, struct arena *arena, const char *path,
                          struct geometry *geometry, tyto_unit *unit);

/* The factors that turn each channel's samples into pascals. None is zero. */
struct calibration {
    int count;
    double *factor;
};

tyto_status read_calibration(tyto_context *context, struct arena *arena, const char *path,
                             struct calibration *calibration);

#endif
