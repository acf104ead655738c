/* Order tracking: each microphone's amplitude at the multiples of a shaft's rate of turn.
 *
 * A frame spans a fixed number of turns, under a Hann window in the angle. Its Fourier transform
 * over that angle holds each order in three bins, however the rate changes within it. */
#ifndef TYTO_MAP_ORDERS_DEMODULATE_H
#define TYTO_MAP_ORDERS_DEMODULATE_H

#include "array/course.h"
#include "base/arena.h"

enum { BINS_OF_ORDER = 3 };

struct order_frame {
    double first_turn, start_s, end_s, middle_s;
    double turns_per_s;
    int orders; /* So many lie below the Nyquist frequency. */
    /* [orders][BINS_OF_ORDER][real, imaginary][channels]. The squares of an order's bins add up to
     * its mean square. */
    float *amplitude;
};

struct order_spectra {
    int channels, orders, frames;
    double step; /* Order i is (i + 1) times this. */
    double rate_hz;
    struct order_frame *frame;
};

/* Gives how many turns a frame spans. */
double turns_of_frame(double step);

/* Given all but the frames, plans those that fit between two times. Gives the bytes that their
 * amplitudes will take. Check the arena. */
double plan_order_frames(struct arena *arena, const struct course *shaft, double start_s,
                         double end_s, struct order_spectra *spectra);
/* Check the arena. */
void allocate_order_frames(struct arena *arena, struct order_spectra *spectra);

/* Adds samples[count][channels], of which the first left its source at `first_s`. False if memory
 * runs out. */
bool demodulate_orders(const struct course *shaft, const float *samples, int count, double first_s,
                       const struct order_spectra *spectra);

#endif
