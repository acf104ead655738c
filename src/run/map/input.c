#include "run/map/input.h"

#include "input/array_setup.h"
#include "input/bounds.h"
#include "input/open.h"
#include "model/map_model.h"
#include "result/map_result.h"
#include "run/map/case.h"

#include <string.h>

#define CLOSEST_APPROACH 1e-3 /* apertures, from the source plane to a microphone */
enum { MAX_GRID_SIDE = 2001, MAX_SUMS = 100 };

static tyto_status check_frequencies(tyto_context *context, const tyto_map_options *options) {
    const double *range = options->range_hz;
    for (int i = 0; i < options->frequency_count; i++) {
        TRY(CHECK_BOUNDS(
            context, {"{@frequencies_hz}", options->frequencies_hz[i], 0.01, HIGHEST_HZ, false}));
    }
    if (range[0] == 0 && range[1] == 0) {
        return TYTO_OK;
    }
    if (options->frequency_count > 0) {
        return BAD_ARGUMENT(context, "give {@frequencies_hz} or {@range_hz}, not both");
    }
    return CHECK_BOUNDS(context, {"the start of {@range_hz}", range[0], 0.01, HIGHEST_HZ, false},
                        {"the end of {@range_hz}", range[1], range[0], HIGHEST_HZ, false});
}

static tyto_status check_sums(tyto_context *context, const tyto_map_options *o) {
    TRY(CHECK_BOUNDS(context, {"the number of {@sums} regions", o->sum_count, 0, MAX_SUMS, false}));
    if ((o->sum_count > 0 || o->difference) && o->method == TYTO_METHOD_DAS) {
        return BAD_ARGUMENT(
            context, "the peaks of {@method=das} do not add up, as {@sums} and {@difference} need");
    }
    for (int i = 0; i < o->sum_count; i++) {
        bool taken =
            !o->sums[i].name || !o->sums[i].name[0] || strcmp(o->sums[i].name, ALL_SOURCES) == 0;
        for (int j = 0; j < i && !taken; j++) {
            taken = strcmp(o->sums[i].name, o->sums[j].name) == 0;
        }
        if (taken || check_region(context, &o->sums[i].region) != TYTO_OK) {
            return BAD_ARGUMENT(context,
                                "{@sums} is NAME=XMIN,XMAX,YMIN,YMAX, with a name of its own other "
                                "than '" ALL_SOURCES "', and each minimum below its maximum");
        }
    }
    return TYTO_OK;
}

static tyto_status check_options(tyto_context *context, const tyto_map_options *o) {
    TRY(CHECK_BOUNDS(
        context,
        {"{@distance_m}", isnan(o->distance_m) ? 0 : o->distance_m, -LONGEST_M, LONGEST_M, false},
        SPEED_BOUNDS(o->speed_of_sound), {"{@interval_s}", o->interval_s, 0.01, 1e9, true},
        {"{@block}", o->block, MIN_BLOCK, MAX_BLOCK, true},
        {"{@overlap_percent}", o->overlap_percent, 0, 95, false},
        {"{@start_s}", o->start_s, 0, 1e9, false}, {"{@stop_s}", o->stop_s, o->start_s, 1e9, true},
        {"{@grid_step_m}", o->grid_step_m, 1e-6, LONGEST_M, true},
        {"{@grid_step_m}", o->grid_points[0], 2, MAX_GRID_SIDE, o->grid_points[1] == 0},
        {"{@grid_step_m}", o->grid_points[1], 2, MAX_GRID_SIDE, o->grid_points[0] == 0},
        {"{@method}", o->method, 0, TYTO_METHOD_TRANSFORMER, false},
        {"{@band}", o->band, 0, TYTO_BAND_OCTAVE, false},
        {"{@window}", o->window, 0, TYTO_WINDOW_RECTANGULAR, false},
        {"{@steering}", o->steering, 0, TYTO_STEERING_TRUE_LOCATION, false}));
    TRY(check_region(context, o->region));
    if (o->reference && !(point_dot(*o->reference, *o->reference) < square(LONGEST_M))) {
        return BAD_ARGUMENT(context, "{@reference} must lie within %g m", LONGEST_M);
    }
    TRY(check_sums(context, o));
    return check_frequencies(context, o);
}

static tyto_status choose_method(struct arena *arena, struct map_request *request) {
    tyto_context *context = request->context;
    const tyto_map_options *options = request->options;
    request->method = options->method != TYTO_METHOD_AUTO ? options->method
                      : options->model                    ? TYTO_METHOD_TRANSFORMER
                                                          : TYTO_METHOD_FIT;
    if (request->method != TYTO_METHOD_TRANSFORMER) {
        return options->model || options->raw_estimates
                   ? BAD_ARGUMENT(context,
                                  "{@model} and {@raw_estimates} are for {@method=transformer}")
                   : TYTO_OK;
    }
    if (options->find_distance) {
        return BAD_ARGUMENT(context,
                            "a Transformer serves one distance, so it takes no {@find_distance}");
    }
    struct model_file file;
    struct learner learner;
    TRY(job_open_model(context, arena, &map_job, options->model, &file));
    TRY(job_load(context, arena, &map_job, &file, &learner));
    request->model = learner.job;
    request->model_name = file.tensors.path;
    return TYTO_OK;
}

tyto_status map_request_create(tyto_context *context, struct arena *arena,
                               const tyto_map_options *options, struct map_request *request) {
    *request = (struct map_request){.context = context,
                                    .options = options,
                                    .arena = arena,
                                    .watch = NEW(arena, struct live_watch, 1),
                                    .background = NEW(arena, struct loaded_case, 1)};
    TRY(arena->failed ? NO_MEMORY(context) : TYTO_OK);
    TRY(check_options(context, options));
    TRY(choose_method(arena, request));
    TRY(load_named_array(context, arena, &options->array, &request->array));
    return options->calibration
               ? read_calibration(context, arena, options->calibration, &request->calibration)
               : TYTO_OK;
}

static tyto_status set_medium(struct map_input *input) {
    tyto_context *context = input->request->context;
    const tyto_map_options *options = input->request->options;
    const struct stated_setup *stated = &input->measurement.stated;
    struct sound_field *field = &input->field;
    field->speed = options->speed_of_sound > 0 ? options->speed_of_sound
                   : stated->speed != 0        ? stated->speed
                                               : DEFAULT_SPEED_OF_SOUND;
    if (!(field->speed >= 10 && field->speed <= 2e4)) {
        return BAD_INPUT(context, "%s states a speed of sound of %g m/s: give {@speed_of_sound}",
                         input->measurement.path, field->speed);
    }
    if (stated->flow_unknown && !options->mach) {
        return BAD_INPUT(context,
                         "%s states Mach %g,%g,%g in a flow that is not uniform: give {@mach} and, "
                         "for an open jet, {@shear_layer_z_m}; {@mach=0,0,0} ignores the flow",
                         input->measurement.path, stated->mach.x, stated->mach.y, stated->mach.z);
    }
    field->mach = options->mach ? *options->mach : stated->mach;
    double mach = sqrt(point_dot(field->mach, field->mach));
    if (!(mach < 1)) {
        return options->mach
                   ? BAD_ARGUMENT(context, "{@mach} is %g, but the flow must be below Mach 1", mach)
                   : BAD_INPUT(context, "%s states Mach %g, but the flow must be below Mach 1",
                               input->measurement.path, mach);
    }
    return TYTO_OK;
}

/* The array must lie wholly on one side of each plane. */
static tyto_status set_boundaries(struct map_input *input) {
    tyto_context *context = input->request->context;
    const double *shear = input->request->options->shear_layer_z_m,
                 *ground = input->request->options->ground_y_m;
    struct sound_field *field = &input->field;
    if (!shear && !input->request->options->mach && input->measurement.stated.has_shear_layer) {
        shear = &input->measurement.stated.shear_z;
    }
    field->has_shear_layer = shear != NULL;
    field->shear_z = shear ? *shear : 0;
    field->has_ground = ground != NULL;
    field->ground_y = ground ? *ground : 0;
    TRY(CHECK_BOUNDS(context, {"{@shear_layer_z_m}", field->shear_z, -LONGEST_M, LONGEST_M, false},
                     {"{@ground_y_m}", field->ground_y, -LONGEST_M, LONGEST_M, false}));
    if (shear && (field->mach.z != 0 || point_length(field->mach) == 0)) {
        return BAD_ARGUMENT(context,
                            "{@shear_layer_z_m} needs a flow along the layer: {@mach=X,Y,0}");
    }
    input->z += shear && input->request->options->find_distance ? fmax(*shear, 0) : 0;
    double side = geometry_centroid(&field->array).y > field->ground_y ? 1 : -1;
    for (int i = 0; i < field->array.count; i++) {
        tyto_point at = field->array.position[i];
        if (shear && !((*shear - at.z) * (input->z - *shear) > 0)) {
            return BAD_ARGUMENT(
                context, "the shear layer, z = %g m, must lie between the array and the sources",
                *shear);
        }
        if (ground && side * (at.y - *ground) < 0) {
            return BAD_ARGUMENT(context,
                                "the ground, y = %g m, cuts through the array, at microphone %d",
                                *ground, i);
        }
    }
    return TYTO_OK;
}

tyto_status choose_region(const struct map_input *input, double z, tyto_region *region) {
    const struct sound_field *field = &input->field;
    const tyto_region *given = input->request->options->region;
    *region = given ? *given : usual_region(&field->array, z);
    if (field->has_ground && geometry_centroid(&field->array).y > field->ground_y) {
        region->y_min = fmax(region->y_min, field->ground_y);
    } else if (field->has_ground) {
        region->y_max = fmin(region->y_max, field->ground_y);
    }
    return region->y_min < region->y_max
               ? TYTO_OK
               : BAD_ARGUMENT(input->request->context, "the region lies beyond the ground");
}

static tyto_status set_plane(struct map_input *input) {
    tyto_context *context = input->request->context;
    const tyto_map_options *options = input->request->options;
    const struct geometry *array = &input->field.array;
    input->z =
        isnan(options->distance_m) ? input->measurement.stated.distance : options->distance_m;
    input->z =
        options->find_distance ? geometry_centroid(array).z + 1.01 * input->aperture : input->z;
    if (!(fabs(input->z) <= LONGEST_M)) {
        return BAD_ARGUMENT(context,
                            "%s does not say how far away its sources are: give {@distance_m}",
                            input->measurement.path);
    }
    for (int i = 0; i < array->count; i++) {
        if (fabs(array->position[i].z - input->z) < CLOSEST_APPROACH * input->aperture) {
            return BAD_ARGUMENT(context,
                                "the source plane, z = %g m, runs through microphone %d: give "
                                "another {@distance_m}",
                                input->z, i);
        }
    }
    TRY(set_boundaries(input));
    return choose_region(input, input->z, &input->region);
}

tyto_status map_input_open(const struct map_request *request, struct arena *arena,
                           const tyto_input *given, struct map_input *input) {
    tyto_context *context = request->context;
    const tyto_map_options *options = request->options;
    *input = (struct map_input){.request = request};
    struct geometry *array = &input->field.array;
    TRY(measurement_open(context, arena, given, &input->measurement));
    TRY(choose_array(context, arena, &options->array, &request->array, input->measurement.path,
                     &input->measurement.stated.array, array));
    input->aperture = geometry_aperture(array);
    input->field.reference = options->reference
                                 ? *options->reference
                                 : array->position[geometry_central_microphone(array)];
    if (geometry_is_upright(array)) {
        return BAD_INPUT(
            context,
            "%s stands upright, in a plane along z, but a map looks along z. Turn it into the "
            "x-y plane: if it faces +y, write -x, z and y as x, y and z; if it faces +x, y, z and "
            "x",
            options->array.name ? options->array.name : "the array");
    }
    if (geometry_is_linear(array)) {
        context_warn(context,
                     "the microphones lie on one line, so positions across it are not determined");
    }
    TRY(set_medium(input));
    return set_plane(input);
}
