/* Positions in HDF5 files, and the root attributes in which tyto's own files state their set-up. */
#ifndef TYTO_IO_H5_SETUP_H
#define TYTO_IO_H5_SETUP_H

#include "io/h5.h"
#include "io/measurement.h"

/* A data set of shape (points, 3) or (3, points); the former if both fit. */
tyto_status read_points(const struct h5_file *file, struct arena *arena, const char *name,
                        int limit, struct geometry *points);

tyto_status read_setup(const struct h5_file *file, struct arena *arena, struct stated_setup *setup);
void write_setup(struct h5_file *file, const struct stated_setup *setup);

#endif
