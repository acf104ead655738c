/* Impulse responses of a shoebox room: image sources, then a random tail with their statistics. */
#ifndef TYTO_SCENE_SIMULATE_ROOM_H
#define TYTO_SCENE_SIMULATE_ROOM_H

#include "base/random.h"
#include "scene/scene.h"

enum { PULSE_TAPS = 32, PULSE_SHAPES = 128 };

/* A receiver, ready to be put into rooms. */
struct listener {
    struct receiver receiver;
    /* One arrival's response: by its delay within a sample or, on a sphere, by its angle. */
    float pulse[PULSE_SHAPES + 1][PULSE_TAPS];
    float *diffuse_root; /* [STFT_BINS][channels][channels]: mixes noises into a diffuse field */
};

/* NULL on failure. */
struct listener *listener_create(struct arena *arena, const struct receiver *receiver);

struct room {
    tyto_point size;
    tyto_point reflection; /* of pressure, at the walls across x, y and z */
    tyto_point centre;     /* of the array */
    double table_depth,
        table_reflection; /* of a table below it, which only the direct sound meets */
    double dulling;       /* per second: how fast the late sound loses its high frequencies */
};

/* The reflection factor that gives this reverberation time by Sabine's formula. */
double sabine_reflection(tyto_point size, double seconds);

/* response is [channels][stride], of which `taps` may be written. A source at 1 m has gain 1. */
struct response_buffer {
    float *response;
    int taps, stride;
};

/* Both add to the buffer: the paths of up to four reflections, and all others. `shadow` is the
 * share of the direct sound that is lost. The latter needs an empty buffer. */
void add_early_response(const struct listener *listener, const struct room *room, tyto_point source,
                        double shadow, struct response_buffer buffer);
void add_late_response(const struct listener *listener, const struct room *room, tyto_point source,
                       struct random *random, struct response_buffer buffer);

tyto_point random_direction(struct random *random);

#endif
