/* Moving sources in a room. A source's sound is cut into overlapping pieces, each of which gets
 * the early response of its own place, and the late response of the path's middle. */
#ifndef TYTO_SCENE_SIMULATE_RENDER_H
#define TYTO_SCENE_SIMULATE_RENDER_H

#include "nn/tape.h"
#include "scene/simulate/measured_room.h"
#include "scene/simulate/room.h"

enum { PIECE_FRAMES = 2, PIECE_HOP = PIECE_FRAMES * FRAME_SAMPLES, PIECE_FFT = 10240 };

/* Serves many threads. */
struct scene_renderer {
    struct fft *fft;
    struct stft stft;
    float *fade; /* [2 PIECE_HOP] */
};

/* Check the arena. */
struct scene_renderer scene_renderer_create(struct arena *arena);

struct moving_source {
    const float *dry;
    const tyto_point *path; /* [frames + 1]: at the start of each frame, and at the end */
    bool moves;
    double shadow; /* the share of its direct sound that is lost, as when a talker turns away */
    const float *response; /* [channels][taps], in place of the room's; or NULL */
};

struct room_setup {
    const struct listener *listener;
    struct room room;
    int taps; /* of its responses */
    double
        scatter; /* the error of each microphone's response to each source, as a board causes it */
};

/* Adds to the scene's mixture and images. */
void render_sources(struct tape *tape, const struct scene_renderer *renderer,
                    const struct room_setup *setup, const struct moving_source *sources,
                    struct random *random, struct labelled_scene *scene);

/* Turns independent noises[channels][samples] into a diffuse field. */
void make_diffuse(struct tape *tape, const struct scene_renderer *renderer,
                  const struct listener *listener, int samples, float *noises);

#endif
