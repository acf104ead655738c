/* Measured impulse responses in the layout of the MIRACLE data set. */
#ifndef TYTO_IO_MIRACLE_H
#define TYTO_IO_MIRACLE_H

#include "array/geometry.h"
#include "io/h5.h"

struct miracle {
    struct h5_file *file;
    struct h5_array responses;
    struct geometry microphones, sources;
    int taps;
    double rate, speed;
};

tyto_status miracle_open(tyto_context *context, struct arena *arena, const char *path,
                         struct miracle *miracle);

/* Reads one source's taps[microphones][taps], which are finite, and not all zero at `reference`. */
tyto_status miracle_read(const struct miracle *miracle, int source, int reference, float *taps);

#endif
