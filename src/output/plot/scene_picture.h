/* The pictures of a scene. */
#ifndef TYTO_OUTPUT_PLOT_SCENE_PICTURE_H
#define TYTO_OUTPUT_PLOT_SCENE_PICTURE_H

#include "array/events.h"
#include "output/plot/canvas.h"
#include "tyto/scene.h"

/* When each object sounds, and its azimuth and elevation, over one time axis. */
void draw_scene_picture(const tyto_scene *scene, const struct event_list *events, struct text *png);

struct spectrogram {
    int bins, hops;
    const float *power; /* [bins][hops] */
    double start_s, end_s, top_hz;
};

void draw_spectrogram(const struct spectrogram *spectrogram, struct text *png);

#endif
