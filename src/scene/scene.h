/* The units in which scenes are simulated and analysed. */
#ifndef TYTO_SCENE_SCENE_H
#define TYTO_SCENE_SCENE_H

#include "array/events.h"
#include "dsp/stft.h"

#include <string.h>

enum {
    SCENE_RATE = 16000,
    /* Labels have one row for this many samples. */
    FRAME_SAMPLES = SCENE_RATE / FRAME_RATE,
    STFT_SIZE = 512,
    STFT_HOP = STFT_SIZE / 2,
    STFT_BINS = STFT_SIZE / 2 + 1,
    MAX_SLOTS = 8,
    MAX_CLASSES = 256
};

static inline double bin_frequency(int bin) {
    return (double)bin * SCENE_RATE / STFT_SIZE;
}

/* The name in a model of the class that has all sounds of no other. */
#define OTHER_CLASS "other"

static inline bool is_speech(const char *class_name) {
    return strstr(class_name, "speech") != NULL;
}

/* The channels of an input that are analysed, with the gains that correct them. */
struct heard_channels {
    int count;
    int channel[MAX_RECEIVER_CHANNELS];
    float gain[MAX_RECEIVER_CHANNELS];
};

/* A mixture with its truth. */
struct labelled_scene {
    int channels, frames, sources;
    float *mixture;     /* [channels][samples] */
    int image_channels; /* the first ones; 0 if the sources' sound is unknown */
    float *images;      /* [sources][image_channels][samples] */
    int class_index[MAX_SLOTS];
    tyto_point *direction; /* [sources][frames]; zero where the source is silent */
};

static inline bool is_active(tyto_point direction) {
    return point_dot(direction, direction) > 0;
}

#endif
