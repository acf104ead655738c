/* The sounds round a small array: their audio, classes, times and directions. */
#ifndef TYTO_SCENE_H
#define TYTO_SCENE_H

#include "tyto/array.h"
#include "tyto/context.h"
#include "tyto/input.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Read-only once it is loaded, so many streams and threads may share one. */
typedef struct tyto_scene_model tyto_scene_model;

#define TYTO_LOW_LATENCY_MODEL "shipped-low-latency"
/* In place of a model's path: the blind network of Lee and Choi (2025), for the "tetra" array and
 * DCASE's 13 classes. The small build of the library does not have it. */
#define TYTO_DEFT_MAMBA_MODEL "deft-mamba"

/* A NULL path gives the shipped model, and TYTO_LOW_LATENCY_MODEL the causal one, whose streams
 * are at most 0.25 s behind their input. Free it with tyto_scene_model_destroy, after its streams.
 */
tyto_status tyto_scene_model_load(tyto_context *context, const char *path,
                                  tyto_scene_model **model);
void tyto_scene_model_destroy(tyto_scene_model *model);
int tyto_scene_class_count(const tyto_scene_model *model);
const char *tyto_scene_class_name(const tyto_scene_model *model, int index);

/* Azimuth is 0 towards +x and 90 towards +y; elevation is positive towards +z. */
typedef struct tyto_direction {
    double azimuth_deg, elevation_deg;
} tyto_direction;

/* A stretch in which an object sounds, with no pause of half a second or more. */
typedef struct tyto_turn {
    double start_s, end_s;
} tyto_turn;

typedef struct tyto_object {
    int id;          /* from 1, in the order in which the objects begin */
    int class_index; /* among the model's classes; -1 for another one that `classify` gave */
    const char *class_name;
    double confidence; /* in that class, from 0 to 1 */
    bool doubtful;
    double start_s, end_s, active_s;
    tyto_direction direction; /* the mean */
    double level_db; /* dBFS on the first microphone while active; NAN without separation */
    int turn_count;  /* 0 in a callback */
    const tyto_turn *turns;
    const char *speaker; /* the name of the priors' voice that it has; or NULL */
} tyto_object;

/* An object sounds in a frame of 100 ms. */
typedef struct tyto_event {
    int frame, id;
    tyto_direction direction;
    double level_db; /* dBFS on the first microphone; NAN without separation */
} tyto_event;

/* Any may be NULL. They run within tyto_scene_push and tyto_scene_finish, in the order of time.
 * Return false to cancel. */
typedef struct tyto_scene_callbacks {
    void *user;
    /* samples[count][microphones]. Id 0 is the residual; with it, the objects add up to the input.
     * An object's blocks may have gaps, which are silent. */
    bool (*audio)(void *user, int id, int64_t first_sample, const float *samples, int count,
                  int microphones);
    /* `object` is as it stands so far. */
    bool (*event)(void *user, const tyto_event *event, const tyto_object *object);
    /* The object is final, and will not return. */
    bool (*ended)(void *user, const tyto_object *object);
    /* Every 0.3 s: where sound comes from now. These have no object yet, and may prove wrong. */
    bool (*hint)(void *user, int frame, const tyto_direction *directions, int count);
    /* One channel of an object, beamformed and with less reverberation, in the blocks of `audio`.
     */
    bool (*enhanced)(void *user, int id, int64_t first_sample, const float *samples, int count);
    /* Before all else of each input of tyto_scene_inputs. */
    bool (*began)(void *user, double rate_hz);
    /* Gives an object another class than the model's. tyto_scene_inputs asks for each object with
     * its turns, after all of an input's audio and before its results are saved. Set a name, which
     * is copied, and a confidence from 0 to 1; or leave the name NULL to keep the model's. Streams
     * do not call it. */
    bool (*classify)(void *user, const tyto_object *object, const char **class_name,
                     double *confidence);
} tyto_scene_callbacks;

/* The directions within half of `width_deg` of its axis. A width of 0 stands for 40 degrees. */
typedef struct tyto_cone {
    tyto_direction axis;
    double width_deg;
} tyto_cone;

/* An audio file in which one talker speaks for at least a second, and better for ten. */
typedef struct tyto_voice {
    const char *name, *path;
} tyto_voice;

/* What is known of a recording beforehand. All zero is nothing. */
typedef struct tyto_scene_priors {
    /* Both are names with commas between them, where "speech" is all kinds of it and "dcase" the 13
     * classes of DCASE. */
    const char *classes;      /* every object gets one of these */
    const char *only;         /* sounds of other classes stay in the residual */
    int sources;              /* there are at most this many objects */
    const tyto_direction *at; /* one is at each of these */
    int at_count;
    const char
        *orientation; /* a table of time, yaw, pitch and roll; directions are then the room's */
    /* Sound from these cones of the room, such as a television's, stays in the residual. */
    const tyto_cone *ignore;
    int ignore_count;
    /* So does sound from these cones, which turn with the array, such as a robot's own fan. */
    const tyto_cone *ignore_own;
    int ignore_own_count;
    int speakers;             /* there are this many talkers; in a stream, at most this many */
    const tyto_voice *voices; /* the talker who has one of these gets its name */
    int voice_count;
} tyto_scene_priors;

typedef struct tyto_scene_stream tyto_scene_stream;

/* The stream keeps the context, and reports through it. Free it with tyto_scene_stream_destroy. */
tyto_status tyto_scene_stream_create(tyto_context *context, const tyto_scene_model *model,
                                     const tyto_array_options *array, double rate_hz, int channels,
                                     const tyto_scene_callbacks *callbacks,
                                     tyto_scene_stream **stream);
void tyto_scene_stream_destroy(tyto_scene_stream *stream);
/* Before the first samples. */
tyto_status tyto_scene_stream_set_priors(tyto_scene_stream *stream,
                                         const tyto_scene_priors *priors);

/* Says how the array is turned in its room, from the next sample that is pushed until the next
 * call. Directions are then the room's. The array is rolled about x, then pitched so that its x
 * axis rises, and then yawed about z, all in degrees. Call it between pushes, as often as a sensor
 * gives a pose. */
tyto_status tyto_scene_stream_set_orientation(tyto_scene_stream *stream, double yaw_deg,
                                              double pitch_deg, double roll_deg);

/* samples[count][channels], in blocks of any size. After a failure or the finish, a stream can only
 * be destroyed. */
tyto_status tyto_scene_push(tyto_scene_stream *stream, const float *samples, int count);
tyto_status tyto_scene_finish(tyto_scene_stream *stream);

/* All zero is valid for inputs that carry their geometry. */
typedef struct tyto_scene_options {
    tyto_array_options array;
    const char *model;  /* NULL for the shipped one */
    const char *folder; /* for the results; NULL writes nothing */
    bool pad;           /* object files are as long as the input */
    bool no_audio, no_report;
    bool cartesian; /* event lists have the official DCASE scorer's seven columns */
    /* Either may be told of everything: of a stream as it is found, and of a file once all of it
     * has been heard. */
    const tyto_scene_callbacks *callbacks;
    tyto_line_callback on_line;
    void *line_user;
    tyto_scene_priors priors;
    bool enhance; /* also write each object's enhanced file */
    /* Analyse causally, so that events and audio are at most 0.25 s behind the input. `model` must
     * then be a causal one, and NULL gives the shipped one of that kind. */
    bool low_latency;
    bool no_report_audio; /* leave the sound out of the report, although its files are written */
    /* Only this part of each input is analysed, and a stop_s above 0 also ends a stream. The start
     * moves on to a whole frame of 100 ms. Times and samples still count from the input's start. */
    double start_s, stop_s;
} tyto_scene_options;

/* A stretch in which the residual holds sound from one direction. It may be a source that was
 * missed, or one that was to be left out. The times are whole half seconds from the start of the
 * analysis. */
typedef struct tyto_directional_sound {
    double start_s, end_s;
    tyto_direction direction;
    double
        level_db; /* This is the whole residual's in that time, in dBFS on the first microphone. */
} tyto_directional_sound;

/* What no object has. Both levels are in dBFS on the first microphone, over the whole duration.
 * They are -INFINITY for silence, and NAN if the model does not separate. */
typedef struct tyto_residual {
    double level_db, input_level_db;
    int directional_count;
    const tyto_directional_sound *directional;
} tyto_residual;

typedef struct tyto_scene {
    const char *input, *name; /* the name of its results in the folder; NULL if it failed */
    double duration_s;
    int object_count;
    const tyto_object *objects;
    double start_s; /* where in the input the analysed duration_s begins */
    tyto_residual residual;
} tyto_scene;

typedef struct tyto_scene_result tyto_scene_result;

/* A data set's folder stands for its mixtures, and tyto_scene_of counts those.
 * Each input's results take the place of an earlier run's on that input as soon as they are whole.
 * A stream's are saved however it ends. If some inputs fail and others do not, the call gives
 * TYTO_BAD_INPUT and a result. Free the result with tyto_scene_destroy. */
tyto_status tyto_scene_inputs(tyto_context *context, const tyto_input *inputs, int input_count,
                              const tyto_scene_options *options, tyto_scene_result **result);
void tyto_scene_destroy(tyto_scene_result *result);

/* The result owns it. NULL past the last input. */
const tyto_scene *tyto_scene_of(const tyto_scene_result *result, int input);

/* Free the text with tyto_text_free. */
tyto_status tyto_scene_text(tyto_context *context, const tyto_scene_result *result,
                            tyto_format format, char **text);

#ifdef __cplusplus
}
#endif

#endif
