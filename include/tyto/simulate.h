/* Simulated measurements with known sources. */
#ifndef TYTO_SIMULATE_H
#define TYTO_SIMULATE_H

#include "tyto/array.h"
#include "tyto/context.h"
#include "tyto/map.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tyto_simulation_mode {
    TYTO_SIMULATE_WISHART,  /* matrices drawn as if from a finite recording */
    TYTO_SIMULATE_ANALYTIC, /* their expected values */
    TYTO_SIMULATE_TIME      /* Welch's matrices of simulated signals */
} tyto_simulation_mode;

typedef enum tyto_domain {
    TYTO_DOMAIN_PAPER,    /* monopoles in free field */
    TYTO_DOMAIN_MISMATCH, /* with gain and phase errors of about 1 dB and 7 degrees */
    TYTO_DOMAIN_GROUND    /* with those, and a floor that reflects 0.7 of the pressure */
} tyto_domain;

/* In enum order, ending in NULL. */
extern const char *const tyto_simulation_mode_names[], *const tyto_domain_names[];

/* A zero or NULL asks for the default. */
typedef struct tyto_simulation {
    tyto_array_options array; /* default: vogel64 */
    const char *responses;    /* a MIRACLE file, in place of the array and of monopoles */
    double distance_m;        /* default: one aperture; INFINITY gives a recording plane waves */
    double speed_of_sound;
    uint64_t seed;
} tyto_simulation;

typedef struct tyto_dataset_options {
    tyto_simulation_mode mode;
    tyto_domain domain;
    int cases;
    const double *frequencies; /* default: Helmholtz numbers 2.1875, 4.0625 and 8.125 */
    int frequency_count;
    bool helmholtz; /* the frequencies are Helmholtz numbers, not hertz */
} tyto_dataset_options;

/* Random cases after Table 1 of Kujawski and Sarradj (2024), as an AcouPipe HDF5 file. */
tyto_status tyto_simulate_dataset(tyto_context *context, const tyto_simulation *simulation,
                                  const tyto_dataset_options *options, const char *path);

typedef struct tyto_placed_source {
    double x_m,
        y_m; /* at the middle of the time; for a plane wave, azimuth and elevation in degrees */
    double level_db; /* SPL of its direct sound there, over all frequencies, at the reference */
    double tone_hz;  /* 0 for white noise */
    double knock_s;  /* unless 0, it sounds once, from then on, and the level is its exposure */
    bool fixed;      /* it keeps still while the others move */
} tyto_placed_source;

typedef struct tyto_recording_options {
    const tyto_placed_source *sources;
    int source_count;
    double noise_db;        /* SPL of each microphone's own white noise; -INFINITY for none */
    double seconds;         /* default: 5 */
    double rate_hz;         /* default: 48000, or that of the responses */
    tyto_motion motion;     /* a source's x and y count from a path; the hub's default is 0, 0 */
    double last_rpm;        /* to which the rate of turn changes evenly */
    bool with_tacho;        /* a further channel pulses once a turn */
    const double *room;     /* the walls: the least and the greatest x, then y, then z */
    double reverberation_s; /* of that room; default: 0.5 */
} tyto_recording_options;

/* Samples in pascals: Acoular's HDF5 layout for a path in .h5, a float WAV for one in .wav. */
tyto_status tyto_simulate_recording(tyto_context *context, const tyto_simulation *simulation,
                                    const tyto_recording_options *options, const char *path);

/* A zero or NULL asks for the default. */
typedef struct tyto_scene_simulation {
    tyto_array_options array; /* default: tetra, which is open unless its baffle is RIGID */
    const char *sounds;       /* a folder of clips for each class, and noise/ */
    int scenes;               /* default: 10 */
    double seconds;           /* default: 4 */
    /* Each points to the two ends of a range. The defaults are 1 to 5, 0.2 to 0.6 and 6 to 30. */
    const double *sources, *reverberation_s, *snr_db;
    bool still; /* no source moves */
    bool wide;  /* as the shipped model learns from: meetings and homes, heard by flawed microphones
                 */
    uint64_t seed;
} tyto_scene_simulation;

/* Writes mix/NAME.wav, images/NAME/source-N.wav, labels/NAME.csv and classes.txt, at 16 kHz. The
 * folder must hold no other scenes, unless the context overwrites. */
tyto_status tyto_simulate_scenes(tyto_context *context, const tyto_scene_simulation *simulation,
                                 const char *folder);

#ifdef __cplusplus
}
#endif
#endif
