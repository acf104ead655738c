/* The grid-free likelihood fit: one list of sources for all the bands of a case. */
#ifndef TYTO_MAP_FIT_H
#define TYTO_MAP_FIT_H

#include "map/account.h"
#include "map/grid.h"
#include "map/task.h"

struct case_fit;

/* Uses every bin of the task's CSM, whatever its band. NULL if memory runs out, or the task is
 * cancelled. */
struct case_fit *fit_case(struct arena *arena, const struct map_task *task);

/* Shares are of the band's power, averaged over the microphones. */
struct fit_summary {
    double unexplained; /* by the sources listed */
    double misfit;      /* that no point explains, but that is not the microphones' own noise */
    double outside;     /* from sources beyond the region, which are not listed */
    tyto_point strongest_outside;
    double reflection; /* NAN without a ground */
    bool directional;  /* some source's level changes much across the array */
    bool extended;     /* some source is a line or a panel */
    bool coherent;     /* some sources share a group */
};

/* Lists the sources that are heard in the task's band, under numbers that hold for the whole case
 * but have no order yet. Runs on many threads at once. False if memory runs out. */
bool fit_band(struct arena *arena, const struct case_fit *fit, const struct map_task *task,
              struct source_list *sources, struct fit_summary *summary);

/* `summary` is what fit_band has given for the task's band. */
struct sound_parts fit_band_parts(const struct case_fit *fit, const struct map_task *task,
                                  const struct fit_summary *summary);

/* The band's power at the reference that comes from a region but has no row, or 0 unless that is
 * beyond chance. The places lie evenly over the region. Check the arena. */
double fit_unlisted_power(struct arena *arena, const struct case_fit *fit,
                          const struct map_task *task, const tyto_point *places, int count);

/* The A-weighted power, averaged over the microphones, below which a source with the spectrum of
 * the remaining sound could have been missed. NAN for silence. */
double fit_floor(const struct case_fit *fit);

/* The tones within these bands, with their frequencies, powers and sources. Check the arena. */
struct tone_list fit_tones(struct arena *arena, const struct case_fit *fit,
                           const struct mapped_band *bands, int band_count);

/* Under the same numbers. Check the arena. */
struct echo_list fit_echoes(struct arena *arena, const struct case_fit *fit);

#endif
