/* The steered network's loss. Tracks and sources are paired by their sound and their directions. */
#ifndef TYTO_SCENE_STEERED_LOSS_H
#define TYTO_SCENE_STEERED_LOSS_H

#include "scene/steered/separator.h"

/* A mask's error follows from its cells' statistics, so no audio has to be formed. */
struct steered_truth {
    const struct tensor
        *overlaps; /* [sources][cells]: Re(mixture conj(source)); NULL without audio */
    const struct tensor *energies;   /* [sources][1] */
    const struct tensor *directions; /* [sources][frames][3] */
    const struct tensor *classes;    /* [sources][1] */
};

/* The mean of the negative SDR and SI-SDR in dB. Adds `weight` times its gradient, unless that is
 * NULL. `masked` is room for the cells. */
double mask_distortion(const struct tensor *power, const struct steered_truth *truth, int source,
                       const float *mask, float *masked, double weight, float *gradient);
/* Of a row of the courses. Adds to its gradient. */
double shift_loss(const float *track, const float *course, tyto_point wanted, double weight,
                  float *gradient);

/* Writes each object's source, or -1. */
double steered_loss(struct tape *tape, const struct steered_input *input,
                    const struct steered_outputs *outputs, const struct steered_truth *truth,
                    int source_of[MAX_SLOTS]);

#endif
