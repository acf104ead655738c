/* Tests of an array and of its channels. */
#ifndef TYTO_CHECK_H
#define TYTO_CHECK_H

#include "tyto/array.h"
#include "tyto/context.h"
#include "tyto/input.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tyto_fault {
    TYTO_FAULT_NONE,
    TYTO_FAULT_DEAD,       /* silent, or far quieter than the rest */
    TYTO_FAULT_STUCK,      /* at one value */
    TYTO_FAULT_DUPLICATED, /* the same as `other` */
    TYTO_FAULT_NOISE_ONLY, /* shares no sound with the rest */
    TYTO_FAULT_INVERTED,
    TYTO_FAULT_LATE, /* or early, by more than the spacing allows; `delay_s` is NAN if it is long */
    TYTO_FAULT_GAIN, /* louder than its neighbours by `gain_db` */
    TYTO_FAULT_NOISY, /* has loud noise of its own at low frequencies, as from wind */
    TYTO_FAULT_MISFIT /* does not fit the sound field in some other way */
} tyto_fault;

/* In enum order, ending in NULL. */
extern const char *const tyto_fault_names[];

typedef struct tyto_channel_health {
    int channel; /* in the input */
    tyto_fault fault;
    bool clipped;
    int other;
    double delay_s;
    double level_db; /* -INFINITY for silence */
    double gain_db;  /* 0 unless its gain is off; an inverted channel's may be */
    double start_s;  /* from when on it has the fault */
} tyto_channel_health;

/* A zero or NULL asks for the default. */
typedef struct tyto_check_options {
    tyto_array_options array;
    const tyto_point *source; /* where the one loud source was; then the geometry is tested too */
    double speed_of_sound;
    const char
        *folder; /* saves there as tyto_check_save does, but refuses a clash before the work */
} tyto_check_options;

typedef struct tyto_check_findings {
    double aperture_m, least_spacing_m;
    double usable_hz[2]; /* from one wavelength across the array up to aliasing */
    bool calibrated;     /* levels are dB SPL, not dBFS */
    int channel_count;
    const tyto_channel_health *channels;
    /* With a source: how well the sound fits it, from 0 to 1, as the array is described and as
     * `remedy` would have it. That holds options of the command, and is NULL if none helps. */
    double fit, mended_fit;
    const char *remedy;
    bool sound;         /* nothing is amiss */
    const char *misfit; /* why the sound does not fit the array as a whole, or NULL */
} tyto_check_findings;

typedef struct tyto_check tyto_check;

/* Of a data set it tests the first case. Free the result with tyto_check_destroy. */
tyto_status tyto_check_input(tyto_context *context, const tyto_input *input,
                             const tyto_check_options *options, tyto_check **check);
void tyto_check_destroy(tyto_check *check);

const tyto_check_findings *tyto_check_findings_of(const tyto_check *check);

/* Free the text with tyto_text_free. */
tyto_status tyto_check_text(tyto_context *context, const tyto_check *check, tyto_format format,
                            char **text);

/* Writes check.json, microphones.png, channels.png and channels.csv into the folder. */
tyto_status tyto_check_save(tyto_context *context, const tyto_check *check, const char *folder);

#ifdef __cplusplus
}
#endif

#endif
