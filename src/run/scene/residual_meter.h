/* Measures what stays in a scene's residual: its level, and when it holds sound from one direction.
 */
#ifndef TYTO_RUN_SCENE_RESIDUAL_METER_H
#define TYTO_RUN_SCENE_RESIDUAL_METER_H

#include "output/scene/lists.h"
#include "run/scene/setup.h"
#include "scene/residual_scan.h"

/* Set the first four members. What they point to must outlive it. */
struct residual_meter {
    const struct scene_input *input;
    const struct linker *linker;
    double start_s;    /* where in the input the linker's time begins */
    bool keeps_levels; /* of each frame, for the report */

    struct arena arena; /* of the scans */
    int scans;          /* There is one for each baffle that the array may have. */
    struct residual_scan *scan[MAX_BAFFLES];
    struct heard_channels heard; /* that the scans take */
    struct vector objects; /* of float: their sum on the first channel, ahead of the residual */
    int64_t samples;
    int frames;
    struct metered_energy {
        double residual, input;
        int64_t samples;
    } frame, window, whole;
    struct vector levels;  /* of struct frame_levels */
    struct vector windows; /* of those that hold sound from one direction */
};

void release_residual_meter(struct residual_meter *meter);

/* Takes what a linker's sink gets. False if memory runs out. */
bool meter_audio(struct residual_meter *meter, int number, int64_t first, const float *samples,
                 int count);

/* Ends the measurement. The result lies in the arena, which is to be checked. */
tyto_residual finish_residual_meter(struct residual_meter *meter, struct arena *arena);

#endif
