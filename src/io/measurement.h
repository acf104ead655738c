/* An input of any supported format: a recording, or stored cross-spectral matrices. */
#ifndef TYTO_IO_MEASUREMENT_H
#define TYTO_IO_MEASUREMENT_H

#include "array/geometry.h"
#include "base/arena.h"
#include "base/context.h"

#include <complex.h>

/* What a file says about how it was measured. */
struct stated_setup {
    struct geometry array; /* no microphones if unstated */
    double speed;          /* 0 if unstated */
    double distance;       /* NAN if unstated */
    tyto_point mach;       /* of a uniform flow */
};

struct recording {
    double rate;       /* 0 if unstated */
    int64_t frames;    /* as the header says */
    double full_scale; /* the sample value that is 0 dBFS */
    /* Reads up to `count` frames into samples[count][channels]; fewer where the file ends. */
    tyto_status (*read)(void *source, int64_t first, int count, float *samples, int *got);
    void *source;
};

struct stored_case {
    const char *name; /* its group in a data set, or NULL */
    int channels, bins;
    double *frequency;    /* in the file's order */
    double bin_width;     /* 0 unless the bins form an even spectrum */
    double snapshots;     /* 0 if unstated */
    double block_seconds; /* 0 if unstated */
    double to_power;      /* from the stored values to mean squares per bin */
    /* Reads matrix[i][j] = E[p_i conj(p_j)]. */
    tyto_status (*read)(void *source, int bin, double complex *matrix);
    void *source;
};

struct measurement {
    const char *path;
    struct stated_setup stated;
    bool in_pascals;
    int cases;
    /* For a recording, which is one case: */
    int channels;
    struct recording recording;
    /* For stored matrices, else NULL. A case stays open until its arena is released. */
    tyto_status (*open_case)(void *source, struct arena *arena, int index,
                             struct stored_case *found);
    void *source;
};

enum { MAX_STORED_BINS = 1 << 17 };

/* Tells the format by content. The input stays open until the arena is released. */
tyto_status measurement_open(tyto_context *context, struct arena *arena, const char *path,
                             struct measurement *measurement);

#endif
