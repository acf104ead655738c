/* Random scenes. */
#ifndef TYTO_SCENE_SIMULATE_DRAW_H
#define TYTO_SCENE_SIMULATE_DRAW_H

#include "scene/simulate/render.h"
#include "scene/simulate/sounds.h"

/* Each pair is the range of a uniform draw. */
struct scene_ranges {
    int sources[2];
    double width[2], height[2]; /* of the room */
    double reverberation[2];    /* seconds, by Sabine's formula */
    double snr_db[2];
    double moving;     /* the share of sources that do */
    double off_centre; /* how far the array may be from the middle, as a share of the room */
    double uneven;     /* how much the walls differ in absorption */
    double gain_db;    /* the microphones' largest deviation in gain */
    bool hiss;         /* the microphones have noise of their own */
    bool vary_sounds;
};

/* Those of Lee and Choi (2025), with one to five sources. */
struct scene_ranges paper_ranges(void);
/* Rooms and devices that are less tidy. */
struct scene_ranges wide_ranges(void);

struct scene_plan {
    const struct scene_renderer *renderer;
    const struct listener *listener;
    const struct sound_bank *sounds;
    struct scene_ranges ranges;
    int frames, image_channels;
};

/* The scene lies on the tape. Its mixture peaks at one half. */
void draw_scene(struct tape *tape, const struct scene_plan *plan, struct random *random,
                struct labelled_scene *scene);

#endif
