/* The training and validation losses of a run. */
#ifndef TYTO_OUTPUT_PLOT_LOSS_PICTURE_H
#define TYTO_OUTPUT_PLOT_LOSS_PICTURE_H

#include "base/text.h"
#include "nn/trainer.h"

void draw_loss_picture(const struct run_state *state, struct text *png);

#endif
