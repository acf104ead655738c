/* Shares each order out among sources at known places, and averages it by the rate of turn. */
#ifndef TYTO_MAP_ORDERS_SEPARATE_H
#define TYTO_MAP_ORDERS_SEPARATE_H

#include "array/propagation.h"
#include "map/orders/demodulate.h"
#include "tyto/map.h"

enum { MOST_TRACKED_SOURCES = 16 };

/* The levels of a run-up lie on a lattice. */
struct run_up {
    int sources;        /* Source 0 is the mean over the microphones, and counts among these. */
    int orders, speeds; /* The speeds rise. */
    tyto_order_level *level; /* [sources][orders][speeds] */
};

static inline int count_order_levels(const struct run_up *run_up) {
    return run_up->sources * run_up->orders * run_up->speeds;
}

/* Gives the levels of one order of a source, at all speeds. */
static inline tyto_order_level *order_cut(const struct run_up *run_up, int source, int order) {
    return run_up->level + (source * run_up->orders + order) * run_up->speeds;
}

/* Source i + 1 is at places[i], which a beam of this width has found. A power of `unit_power` is 0
 * dB. Check the arena. */
struct run_up separate_orders(struct arena *arena, const struct order_spectra *spectra,
                              const struct sound_field *field, const tyto_point *places, int count,
                              double beam_m, double unit_power);

#endif
