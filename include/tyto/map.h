/* Source positions and levels, band by band. */
#ifndef TYTO_MAP_H
#define TYTO_MAP_H

#include "tyto/array.h"
#include "tyto/context.h"
#include "tyto/input.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tyto_method {
    TYTO_METHOD_AUTO,
    TYTO_METHOD_FIT,
    TYTO_METHOD_CLEAN_SC,
    TYTO_METHOD_DAS,
    TYTO_METHOD_TRANSFORMER,
    TYTO_METHOD_FUNCTIONAL,
    TYTO_METHOD_CAPON,
    TYTO_METHOD_MUSIC,
    TYTO_METHOD_ORTHOGONAL,
    TYTO_METHOD_DAMAS,
    TYTO_METHOD_CMF,
} tyto_method;

/* In place of a model's path: the Transformer of Kujawski and Sarradj (2024), which sees only a
 * matrix's eigenmodes and is not told its frequency. */
#define TYTO_EIGENMODES_MODEL "eigenmodes"

typedef enum tyto_band_width {
    TYTO_BAND_AUTO,
    TYTO_BAND_NARROW,
    TYTO_BAND_THIRD,
    TYTO_BAND_OCTAVE
} tyto_band_width;

typedef enum tyto_window {
    TYTO_WINDOW_HANN,
    TYTO_WINDOW_HAMMING,
    TYTO_WINDOW_BLACKMAN,
    TYTO_WINDOW_RECTANGULAR
} tyto_window;

typedef enum tyto_steering {
    TYTO_STEERING_TRUE_LEVEL,
    TYTO_STEERING_CLASSIC,
    TYTO_STEERING_INVERSE,
    TYTO_STEERING_TRUE_LOCATION
} tyto_steering;

/* The names that the command and the result files use, in enum order and ending in NULL. */
extern const char *const tyto_method_names[],
    *const tyto_band_names[], *const tyto_window_names[], *const tyto_steering_names[];

typedef struct tyto_region {
    double x_min, x_max, y_min, y_max;
} tyto_region;

typedef struct tyto_named_region {
    const char *name;
    tyto_region region;        /* unless it is one of these: */
    const tyto_point *corners; /* a polygon's x and y, */
    int corner_count;
    double radius; /* or with one corner, the circle round it */
} tyto_named_region;

/* How the sources move together: in one of three ways, or if all is zero, not at all. */
typedef struct tyto_motion {
    const tyto_point *velocity; /* m/s */
    const char *path;           /* a table of t, x, y and z; the region's x and y count from it */
    double rpm;                 /* positive from +x towards +y, */
    const tyto_point
        *hub; /* about an axis along z through this x and y; default: the region's middle */
} tyto_motion;

typedef struct tyto_save_options {
    bool no_report;
    bool mirror; /* draw x to the left, as seen from the other side */
    /* A picture from a camera in the middle of the array that looks along its axis, with y up, and
     * the angle from its left edge to its right. */
    const char *photo;
    double field_of_view_deg;
    /* Points whose sound is wanted as audio; a z that is NAN means the source plane. The
     * recordings are read again, so they must be files. */
    const tyto_point *listen;
    int listen_count;
    const char *title, *notes; /* of the report, in UTF-8 */
    bool no_audio;             /* the report holds none of the recording's sound */
    double dynamic_range_db;   /* of the pictures; default: 15 */
    /* The intervals' maps go into this .mp4, .mov, .mkv or .webm file as a film, with the sound
     * unless `no_audio`. It needs no folder, but ffmpeg, through tyto_context_on_program. */
    const char *video;
} tyto_save_options;

/* Start from tyto_map_defaults. A zero or NULL that is not explained asks for the default. */
typedef struct tyto_map_options {
    tyto_array_options array;
    double distance_m;  /* z of the source plane; NAN takes the input's, and INFINITY gives
                           directions only */
    bool find_distance; /* in its place: sources lie at any positive z */
    tyto_method method;
    const char *model;  /* a Transformer in place of the shipped one; AUTO then means it */
    bool raw_estimates; /* list its ten estimates of each bin as they are, with none merged */

    const double *frequencies_hz; /* the bands that hold these, */
    int frequency_count;
    double range_hz[2]; /* or those whose names lie in this range */
    tyto_band_width band;

    const tyto_region *region;
    double grid_step_m; /* either the spacing of the maps, */
    int grid_points[2]; /* or their points along x and y */
    tyto_steering steering;
    bool keep_diagonal;
    bool with_maps;     /* beamform every band, as tyto_map_save needs */
    bool with_matrices; /* keep them, for tyto_map_save to write */

    const tyto_named_region *sums; /* whose spectra are wanted, beside that of all sources */
    int sum_count;
    bool difference; /* also give each case's spectra less those of the first */

    double speed_of_sound;
    const tyto_point *mach;        /* uniform flow, as a share of the speed of sound */
    const double *shear_layer_z_m; /* the flow is an open jet, with the array outside this plane */
    const double *ground_y_m;      /* a plane that reflects */
    const char *background;        /* a run without the sources, which is subtracted */
    const tyto_point *reference;   /* where power is stated */
    const char *calibration;       /* XML or CSV file of factors from samples to pascals */

    int block;
    double overlap_percent; /* 0 means none */
    tyto_window window;
    double start_s, stop_s;
    double interval_s; /* each stretch of this length is a case of its own */

    /* Gets each case as soon as it is mapped. Unless `with_maps`, the result then keeps none, so
     * that a stream can go on for ever. */
    tyto_line_callback on_line;
    void *line_user;

    /* Saves the result there, as tyto_map_save does. Unlike that call, it refuses a clash before
     * the work, and keeps what a stream has given however that ends. It implies `with_maps`. */
    const char *folder;
    tyto_save_options saving;

    bool transients; /* each impact is a case of its own */
    tyto_motion motion;
    bool find_velocity, find_rpm; /* in place of the motion's; the former along x */
    const int *tacho;             /* or the input's channel with the rotor's pulses, */
    int tacho_pulses;             /* of which a turn has this many; default: 1 */

    /* Each interval is mapped from the sound of this last time: a running average. Only one case in
     * each second then keeps its maps. */
    double average_s;
    /* As `on_line`, but each line has what a page draws: the `Case` of web/map_data.js. */
    tyto_line_callback on_view;
    void *view_user;
    /* This is told each case's start just before `on_view` is, and gets `view_user` too. */
    void (*before_view)(void *user, double start_s);

    const double *temperature_celsius; /* That of dry air gives the speed of sound, if that is 0. */

    /* The next three are for single methods, and their defaults are Acoular's. */
    double gamma;   /* This is functional beamforming's exponent, from 1 to 1000; default: 1. */
    int modes;      /* MUSIC and orthogonal beamforming take so many for sources; default: 1. */
    int iterations; /* These are DAMAS's sweeps and CMF's steps; default: 100 and 500. */

    int array_cases; /* The first so many cases keep all that tyto_map_array gives. */

    /* This is an STL, OBJ or PLY mesh or a table of points, on which to map in place of a plane. It
     * lies towards +z in the array's coordinates. The region and the sums then take its own x and
     * y, and `grid_step_m` is the longest edge of a face. */
    const char *surface;
    tyto_unit surface_unit;           /* AUTO means what a table's header states, or else metres. */
    const tyto_point *surface_origin; /* The file's origin lies here, in metres; default: at 0. */

    /* The orders of the shaft up to this one are tracked against its rate of turn, which `tacho` or
     * the motion's rpm gives; 0 tracks none. The sources turn with the shaft, */
    int orders;
    bool still;        /* unless they keep still, as on a gearbox or an engine. */
    double order_step; /* The orders lie this far apart; default: 1. */
} tyto_map_options;

/* Why a source is doubtful. Its sound is there all the same, and counts in the totals. */
typedef enum tyto_doubt {
    TYTO_DOUBT_NONE,
    TYTO_DOUBT_ECHO,      /* It is a later copy of another source, as a wall would make one. */
    TYTO_DOUBT_RANGE,     /* Its wave comes from much farther than the plane, or from behind. */
    TYTO_DOUBT_PLACE,     /* It is a lone tone in a room, which may come from elsewhere. */
    TYTO_DOUBT_ELECTRICAL /* It reaches all channels at once, as hum or crosstalk does. */
} tyto_doubt;

/* A source in one band, or one of the points of an extended source. */
typedef struct tyto_source {
    tyto_point position; /* at the middle of the case; NAN for a direction only */
    double power;        /* of its direct sound, and a given ground's echo, at the reference */
    double level_db;     /* dB SPL if the band is `calibrated`, else 10 log10(power) */
    double direct_power; /* without the ground's echo; NAN unless there is a ground */
    /* Half the width of a 95 % interval along each axis; NAN where it is not estimated. Those of x
     * and y hold at this z. That of z is INFINITY if the array sees only that the source is at
     * least this far away. */
    tyto_point uncertainty;
    int source;    /* its number in all bands of the case; 1 is the loudest, A-weighted */
    int group;     /* the same for sources that are coherent with each other */
    bool extended; /* a line or a panel, whose rows share one number */
    double azimuth_deg, elevation_deg; /* from the array's centroid */
    /* Re 1 pW, of a monopole that gives this direct sound through air that absorbs as in ISO
     * 9613-1. NAN unless the band is calibrated and the distance known. */
    double sound_power_db;
    double region_x, region_y; /* what decides whether it lies in a region */
    bool fixed;                /* it keeps still beside sources that move */
    /* Half the width of the level's 95 % interval, or NAN where it is not estimated. In a ranked
     * source it is that of `level_dba`. */
    double level_uncertainty_db;
    double a_weighting_db; /* What A-weighting adds to the level, with each bin's own weight. */
    tyto_doubt doubt;
    bool directional;   /* Its level changes much across the array; in a null it is the mean over
                           that. */
    tyto_point ends[2]; /* These are the ends of a line, and NAN for any other source. */
} tyto_source;

/* A source over all the bands of a case that were mapped. */
typedef struct tyto_ranked_source {
    int case_index;
    tyto_source overall; /* an extended source is at its centre of power */
    double level_dba, sound_power_dba;
    double share;               /* of the sum of all sources, weighted as they are ranked */
    double start_s, duration_s; /* of the case; an impact starts as it reaches the reference */
    double time_s;              /* at which an impact left its source; NAN for other cases */
    double exposure_db, exposure_dba; /* the levels of that energy within 1 s; NAN for matrices */
    /* A line's levels, less 10 log10 of its length in metres; NAN for any other source. */
    double level_per_metre_db, level_per_metre_dba;
    double loudest_band_hz; /* This band has most of its power, weighted as it is ranked. */
} tyto_ranked_source;

/* A later copy of a source's sound. It is in no row and no level. */
typedef struct tyto_echo {
    int case_index;
    int source;          /* 0 if that lies outside the region */
    tyto_point position; /* of the mirror image */
    double delay_s;      /* NAN if the bands do not show it */
    double relative_db;  /* its level less that of the source, over the array */
    double azimuth_deg, elevation_deg;
} tyto_echo;

/* How the A-weighted sound at the microphones divides. The six shares run from 0 to 1, and add up
 * to 1 unless there is silence. One that cannot be known is NAN, and counts as 0. */
typedef struct tyto_account {
    int case_index;
    double level_dba; /* This is their mean over the whole spectrum, less any background. */
    double listed;    /* This is the direct sound of the sources that have rows. */
    double room;      /* These are echoes and reverberation. */
    double outside_region;
    double outside_bands; /* Of stored matrices only the bands are read, so this is then NAN. */
    double noise;         /* This is what each microphone has alone, as from flow or electronics. */
    double unexplained;
    double floor_dba;        /* A source below this level could have been missed. It may be NAN. */
    double outside_bands_hz; /* This third octave has most of `outside_bands`; NAN without any. */
} tyto_account;

/* A peak in the spectrum of a source. Its power is part of that source's rows. */
typedef struct tyto_tone {
    int case_index;
    int source;          /* It is 0 if no listed source has the tone. */
    bool outside_region; /* It comes from there. If not, a tone without a source has no place. */
    double frequency_hz;
    /* These are at the reference or, without a source, the means over the microphones. */
    double power, level_db, level_dba;
    double order; /* This is its frequency over the rate of turn, or NAN if that is unknown. */
} tyto_tone;

/* The sound at one multiple of a shaft's rate of turn, while that was about `rpm`. */
typedef struct tyto_order_level {
    int source; /* It is 0 for the mean over the microphones. */
    double order, rpm, frequency_hz;
    double time_s; /* This is the mean of the times at which the shaft had that rate. */
    /* These are at the reference. They are NAN if nothing stands out, and above the Nyquist
     * frequency. */
    double power, level_db, level_dba;
    /* Below this, a source cannot be told from the noise and the others; NAN for source 0. */
    double floor_db;
    bool doubtful; /* Its level lies below that floor, and is given as it fits best of them all. */
} tyto_order_level;

typedef enum tyto_band_state {
    TYTO_BAND_MAPPED, /* which may find no source */
    TYTO_BAND_NO_BIN,
    TYTO_BAND_ABOVE_NYQUIST,
    TYTO_BAND_BEYOND_MODEL
} tyto_band_state;

typedef struct tyto_band {
    int case_index;
    double frequency_hz, low_hz, high_hz;
    tyto_band_state state;
    bool calibrated;
    double mean_level_db; /* over the microphones; -INFINITY for silence */
    double unexplained;   /* share of their power that the sources leave; NAN unless fitted */
    bool extended;        /* some of its sources are */
    double reflection, ground_y_m; /* NAN unless a ground was given */
    int source_count;
    const tyto_source *sources; /* strongest first */
} tyto_band;

typedef struct tyto_map_result tyto_map_result;

tyto_map_options tyto_map_defaults(void);

/* Free the result with tyto_map_destroy. If some inputs fail and others do not, the call gives
 * TYTO_BAD_INPUT and the others' result; a failed input still takes up a case number. */
tyto_status tyto_map_inputs(tyto_context *context, const tyto_input *inputs, int input_count,
                            const tyto_map_options *options, tyto_map_result **result);
void tyto_map_destroy(tyto_map_result *result);

/* Bands come case by case, in rising frequency. The result owns them. */
int tyto_map_band_count(const tyto_map_result *result);
const tyto_band *tyto_map_band(const tyto_map_result *result, int index);

/* Likewise case by case, and the loudest first: A-weighted or, where most of the sources' power is
 * ultrasound, unweighted. A method whose rows are peaks ranks nothing. */
int tyto_map_ranked_count(const tyto_map_result *result);
const tyto_ranked_source *tyto_map_ranked(const tyto_map_result *result, int index);
int tyto_map_echo_count(const tyto_map_result *result);
const tyto_echo *tyto_map_echo(const tyto_map_result *result, int index);
/* Case by case, in rising frequency. Only the fit finds tones. */
int tyto_map_tone_count(const tyto_map_result *result);
const tyto_tone *tyto_map_tone(const tyto_map_result *result, int index);
/* Gives a case's order levels and their count, by source, then by order, then in rising rpm. The
 * result owns them. There are none unless `orders` was given. */
const tyto_order_level *tyto_map_orders(const tyto_map_result *result, int case_index, int *count);
/* There is one for each case that the result keeps. */
int tyto_map_account_count(const tyto_map_result *result);
const tyto_account *tyto_map_account(const tyto_map_result *result, int index);

/* The arrays of a case, with their shapes. The last index varies fastest. */
typedef enum tyto_map_part {
    /* (bands, x, y), or (bands, points) for a grid without a shape. This is the method's map, in
     * the unit of `power`. A method without a grid has its rows laid on one. */
    TYTO_MAP_VALUES,
    /* (points, 3), in metres and in the maps' order. Directions are unit vectors, and NAN beyond
     * the horizon. */
    TYTO_MAP_POINTS,
    /* (bins, microphones, microphones, 2): the real and imaginary parts of E[p_i conj(p_j)], in the
     * unit of `power`. It has the bins of the bands, and the microphones that were used. */
    TYTO_MAP_CSM,
    TYTO_MAP_FREQUENCIES /* (bins), in Hz */
} tyto_map_part;

/* Writes an array's shape and, unless `values` is NULL, its numbers. `index` counts the cases as in
 * tyto_map_account. It gives the number of dimensions, or 0 if the result does not have the array:
 * that needs `array_cases`, or else `with_maps` or `with_matrices`. */
int tyto_map_array(const tyto_map_result *result, int index, tyto_map_part part, int shape[4],
                   double *values);

/* The sum of the band's sources in a region or, with NULL, of all. */
double tyto_band_power(const tyto_band *band, const tyto_region *region);
/* What IEC 61672 adds to a level. */
double tyto_a_weighting_db(double frequency_hz);

/* Free the text with tyto_text_free. */
tyto_status tyto_map_text(tyto_context *context, const tyto_map_result *result, tyto_format format,
                          char **text);

/* Writes the tables, maps.h5, the pictures and report.html into the folder, in place of an earlier
 * run's on the same inputs. Results of other inputs move to a folder earlier-N. */
tyto_status tyto_map_save(tyto_context *context, const tyto_map_result *result, const char *folder,
                          const tyto_save_options *options);

#ifdef __cplusplus
}
#endif
#endif
