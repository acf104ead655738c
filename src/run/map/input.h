/* An open input with its set-up: array, medium, source plane and region. */
#ifndef TYTO_RUN_MAP_INPUT_H
#define TYTO_RUN_MAP_INPUT_H

#include "array/course.h"
#include "array/propagation.h"
#include "input/live.h"
#include "io/array_file.h"
#include "io/measurement.h"
#include "map/grid.h"
#include "map/methods/table.h"
#include "run/map/options.h"
#include "run/map/surface_setup.h"

/* The options, with the files that they name. */
struct map_request {
    tyto_context *context;
    const tyto_map_options *options;
    const struct map_method *method;
    const struct map_model *model; /* NULL unless that needs one */
    const char *model_name;
    struct geometry array;          /* no microphones unless named */
    struct calibration calibration; /* no factors unless named */
    bool moves;
    struct course course;          /* as far as it is stated */
    struct named_surface *surface; /* NULL unless named */
    struct arena *arena;
    struct live_watch *watch;
    const struct map_saver *saver;  /* NULL unless this process is to save the result */
    struct loaded_case *background; /* has no channels until the first case needs it */
};

struct map_input {
    const struct map_request *request;
    const tyto_input *given;
    struct measurement measurement;
    struct sound_field field; /* of the whole array */
    int index;
    double aperture, z; /* the latter is a guess if the distance is to be found */
    tyto_region region;
    enum coordinate_system coordinates; /* of both, as in a grid */
    const struct surface *surface;      /* This is NULL, or gives z and the region. */
    struct cursor *cursor;              /* NULL unless its cases are stretches */
};

tyto_status map_request_create(tyto_context *context, struct arena *arena,
                               const tyto_map_options *options, struct map_request *request);
tyto_status map_input_open(const struct map_request *request, struct arena *arena,
                           const tyto_input *given, struct map_input *input);

/* For sources at z. It ends at the ground. */
tyto_status choose_region(const struct map_input *input, double z, tyto_region *region);
/* Refuses a region that is too many beams wide, at this frequency, for its sources to be found. */
tyto_status check_region_size(const struct map_input *input, double frequency);

#endif
