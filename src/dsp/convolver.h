/* Streams several inputs through a matrix of impulse responses, by overlap-save. */
#ifndef TYTO_DSP_CONVOLVER_H
#define TYTO_DSP_CONVOLVER_H

#include "base/arena.h"

struct convolver;

/* responses is [inputs][outputs][taps]. NULL on failure. */
struct convolver *convolver_create(struct arena *arena, const float *responses, int inputs,
                                   int outputs, int taps);

/* The frames that each step takes and gives: at least `taps`. */
int convolver_frames(const struct convolver *convolver);

/* input is [inputs][frames] and output [frames][outputs]. */
void convolver_step(struct convolver *convolver, const float *input, float *output);

enum { SINC_REACH = 64 };

/* Writes the taps within SINC_REACH of the delay: flat up to 0.95 of the Nyquist frequency. */
void put_delay(double delay, double gain, float *tap);

#endif
