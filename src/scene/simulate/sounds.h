/* Dry clips, and the events that scenes take from them. */
#ifndef TYTO_SCENE_SIMULATE_SOUNDS_H
#define TYTO_SCENE_SIMULATE_SOUNDS_H

#include "base/random.h"
#include "scene/scene.h"

/* Mono at SCENE_RATE, scaled to fill the type. */
struct clip {
    int length;
    const int16_t *sample;
};

struct sound_class {
    int index; /* in labels */
    int clips; /* at least one */
    struct clip *clip;
    bool keeps_pitch; /* a change of pitch could change its class */
};

bool pitch_tells_class(const char *name);

struct sound_bank {
    int classes;
    struct sound_class *class;
    struct sound_class noise; /* may have no clips */
};

/* A random part of a random clip, with unit power while it is active. To `vary` it changes its
 * speed and its spectrum a little. */
void draw_event(const struct sound_class *class, bool vary, struct random *random, int frames,
                float *event);

/* One of `copies` stretches of the same noise that lie far apart. Without clips it is pink. */
void draw_noise(const struct sound_class *noise, struct random *random, int copies, int samples,
                float *signals);

/* A frame is active within 20 dB of the loudest. Writes `active` unless it is NULL, and returns
 * the RMS of those frames. */
double active_level(const float *signal, int frames, bool *active);

void scale_signal(float *signal, size_t samples, double gain);

#endif
