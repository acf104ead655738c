/* What every mapping method takes and gives. */
#ifndef TYTO_MAP_TASK_H
#define TYTO_MAP_TASK_H

#include "array/propagation.h"
#include "base/arena.h"
#include "base/parallel.h"
#include "dsp/bands.h"
#include "dsp/csm.h"
#include "map/grid.h"

struct map_task {
    const struct sound_field *field;
    const struct csm *csm;
    const bool *asked;       /* [bins]: in a band; the others only help to find the sources */
    const struct band *band; /* has at least one bin; NULL for work on the whole case */
    tyto_region region;
    double z;
    enum coordinate_system coordinates; /* of both, as in a grid */
    const struct surface
        *surface;      /* Sources lie on this in place of the plane, unless it is NULL. */
    bool free_range;   /* sources may lie off that plane */
    bool speed_stated; /* by the user or the input, and so taken as exact */
    bool wanders; /* the sources were followed along an inexact course, or may move within a running
                     average */
    const struct csm *background; /* that was subtracted, or NULL */
    int threads;
    /* Asked during long work, with 0 for `worker` on the task's own thread. May be NULL. */
    bool (*cancelled)(void *user, int worker);
    void *user;
};

struct source_list {
    int count;
    tyto_source *source;
};

struct echo_list {
    int count;
    tyto_echo *echo;
};

struct tone_list {
    int count;
    tyto_tone *tone;
};

/* A band that was mapped, with what was found in it. */
struct mapped_band {
    const struct band *band;
    const struct source_list *rows;
};

static inline bool task_cancelled(const struct map_task *task) {
    return task->cancelled && task->cancelled(task->user, parallel_on_calling_thread() ? 0 : 1);
}

/* `bin` counts from the band's first. */
static inline double task_frequency(const struct map_task *task, int bin) {
    return task->csm->frequency[task->band->first + bin];
}

static inline double task_wavelength(const struct map_task *task, int bin) {
    return task->field->speed / task_frequency(task, bin);
}

static inline double task_weight(const struct map_task *task, int bin) {
    return band_weight(task->band, task_frequency(task, bin));
}

static inline const double complex *task_matrix(const struct map_task *task, int bin) {
    return csm_matrix(task->csm, task->band->first + bin);
}

static inline double task_bin_power(const struct map_task *task, int bin) {
    return csm_mean_power(task->csm, task->band->first + bin);
}

/* What a bin adds to the band's mean squared pressure, averaged over the microphones. */
static inline double task_bin_share(const struct map_task *task, int bin) {
    double padding = task->csm->padding ? task->csm->padding[task->band->first + bin] : 0;
    return task_weight(task, bin) * fmax(task_bin_power(task, bin) - padding, 0);
}

/* The band's mean squared pressure, averaged over the microphones. */
static inline double task_mean_power(const struct map_task *task) {
    double sum = 0;
    for (int bin = 0; bin < task->band->count; bin++) {
        sum += task_bin_share(task, bin);
    }
    return sum;
}

#endif
