/* Dry clips, and the events that scenes take from them. */
#ifndef TYTO_SCENE_SIMULATE_SOUNDS_H
#define TYTO_SCENE_SIMULATE_SOUNDS_H

#include "base/random.h"
#include "scene/scene.h"

/* Mono at SCENE_RATE, scaled to fill the type. */
struct clip {
    int length;
    const int16_t *sample;
    int origin; /* the same for clips of one talker or thing, which are next to each other */
    const char *path;
};

/* Fills in a clip's length and samples when it is first drawn. */
struct clip_reader {
    void (*read)(void *user, struct clip *clip);
    void *user;
};

struct sound_class {
    int index; /* in labels */
    int clips; /* at least one */
    struct clip *clip;
    bool is_speech;                   /* so a change of pitch could change its class */
    const struct clip_reader *reader; /* NULL if all clips have been read */
};

struct sound_bank {
    int classes;
    struct sound_class *class;
    struct sound_class noise; /* may have no clips */
};

/* With a probability that grows as the class's number of clips to this power. */
const struct sound_class *draw_class(const struct sound_bank *bank, double power,
                                     struct random *random);
/* A class of speech, if there is one. */
const struct sound_class *draw_voice(const struct sound_bank *bank, struct random *random);
/* A clip of the same origin, which may be the clip itself. */
const struct clip *draw_sibling(const struct sound_class *class, const struct clip *clip,
                                struct random *random);

struct playback {
    const struct clip *clip;
    double speed;
    double sway; /* of the speed, as a share of it: a livelier intonation */
    bool coloured;
};

struct playback draw_playback(const struct sound_class *class, bool vary, struct random *random);
/* A random part of it that has sound, with unit power while it is active. */
void play_event(const struct playback *playback, struct random *random, int frames, float *event);

/* A random part of a random clip, with unit power while it is active. To `vary` it changes its
 * speed and its spectrum a little. */
void draw_event(const struct sound_class *class, bool vary, struct random *random, int frames,
                float *event);

/* Now and then adds a second event of the class, unless that is speech, and says if it did. `spare`
 * is as long as the event. */
bool add_chorus(const struct sound_class *class, struct random *random, int frames, float *spare,
                float *event);

/* One of `copies` stretches of the same noise that lie far apart. Without clips it is pink. */
void draw_noise(const struct sound_class *noise, struct random *random, int copies, int samples,
                float *signals);

/* A frame is active within 20 dB of the loudest. Writes `active` unless it is NULL, and returns
 * the RMS of those frames. */
double active_level(const float *signal, int frames, bool *active);

void scale_signal(float *signal, size_t samples, double gain);

#endif
