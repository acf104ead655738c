#include "run/map/input.h"

#include "input/array_setup.h"
#include "input/bounds.h"
#include "input/course_setup.h"
#include "input/open.h"
#include "input/wiring.h"
#include "model/map_model.h"
#include "run/map/phases.h"

#include <string.h>

/* The source plane keeps this many apertures from every microphone. */
#define CLOSEST_APPROACH 1e-3
/* A tracker's noise stays below this distance in metres. */
#define LEAST_PATH_DISTANCE_M 0.05
/* In a region of more beams than this, sources fall between the points of a search. */
#define WIDEST_REGION_BEAMS 600.0
/* Directions are sought round a distance of this many apertures. */
#define FAR_APERTURES 20.0

static tyto_status choose_method(struct arena *arena, struct map_request *request) {
    tyto_context *context = request->context;
    const tyto_map_options *options = request->options;
    request->method = chosen_method(options);
    if (!request->method->needs_model) {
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
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    TRY(check_map_options(context, options));
    TRY(read_course(context, arena, &options->motion, &request->course));
    request->moves = asks_for_motion(options);
    request->course.turns |= options->find_rpm || options->tacho;
    TRY(choose_method(arena, request));
    if (options->surface) {
        request->surface = NEW(arena, struct named_surface, 1);
        if (!request->surface) {
            return NO_MEMORY(context);
        }
        TRY(load_named_surface(context, arena, options, request->surface));
    }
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
    if (!(field->speed >= SLOWEST_SOUND && field->speed <= FASTEST_SOUND)) {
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

tyto_status check_region_size(const struct map_input *input, double frequency) {
    const tyto_map_options *options = input->request->options;
    const tyto_region *region = &input->region;
    if (!options->region || input->surface || gives_directions(input->coordinates) ||
        options->find_distance) {
        return TYTO_OK;
    }
    double side = fmax(region->x_max - region->x_min, region->y_max - region->y_min),
           limit = WIDEST_REGION_BEAMS * beam_width(&input->field, input->z, frequency);
    if (side > limit) {
        return BAD_ARGUMENT(
            input->request->context,
            "{@region} is %g m wide, but the limit is %g beam widths, which are %.3g m "
            "at %.0f Hz. It is in metres: narrow it, ask for lower bands with "
            "{@range_hz}, or map all directions with {@distance_m=inf}",
            side, WIDEST_REGION_BEAMS, limit, frequency);
    }
    return TYTO_OK;
}

static tyto_status set_baffle(struct map_input *input) {
    const tyto_map_options *options = input->request->options;
    struct sound_field *field = &input->field;
    struct rigid_sphere sphere = sphere_of(&field->array);
    if (options->array.baffle == TYTO_BAFFLE_RIGID && sphere.radius == 0) {
        return BAD_INPUT(
            input->request->context,
            "{@array.baffle=rigid}: the microphones do not lie on a sphere round their centroid");
    }
    if (options->array.baffle != TYTO_BAFFLE_OPEN && sphere.radius > 0) {
        field->sphere = sphere;
        field->reference = sphere.centre;
    }
    return TYTO_OK;
}

static tyto_status set_directions(struct map_input *input) {
    const tyto_map_options *options = input->request->options;
    const struct geometry *array = &input->field.array;
    tyto_point centre = geometry_centroid(array);
    input->coordinates = geometry_is_solid(array) ? COORDINATES_GLOBE : COORDINATES_DISC;
    input->z = centre.z + FAR_APERTURES * input->aperture;
    for (int i = 0; i < array->count && input->coordinates == COORDINATES_DISC; i++) {
        if (fabs(array->position[i].z - centre.z) > 0.1 * input->aperture) {
            return BAD_INPUT(
                input->request->context,
                "the array is flat but tilted, and directions need it in the x-y plane");
        }
    }
    if (input->request->moves || options->ground_y_m || options->saving.listen_count > 0) {
        return BAD_ARGUMENT(input->request->context,
                            "%s has its sources at infinity: give {@distance_m}",
                            input->measurement.path);
    }
    double half = input->coordinates == COORDINATES_GLOBE ? 180 : 90;
    input->region = options->region ? *options->region : (tyto_region){-half, half, -90, 90};
    return set_baffle(input);
}

/* A path states it too, at the middle of the time, unless its z only wavers about 0. */
static double stated_distance(const struct map_input *input) {
    const tyto_map_options *options = input->request->options;
    const struct recording *recording = &input->measurement.recording;
    double end_s = fmin(options->stop_s > 0 ? options->stop_s : INFINITY,
                        (double)recording->frames / recording->rate);
    if (recording->peek) {
        end_s = options->start_s + options->interval_s;
    }
    double z = course_value(&input->request->course, (options->start_s + end_s) / 2).z;
    return options->motion.path && fabs(z) > LEAST_PATH_DISTANCE_M
               ? z
               : input->measurement.stated.distance;
}

static tyto_status set_surface(struct map_input *input) {
    const struct map_request *request = input->request;
    TRY(place_surface(request->context, request->arena, request->options, &input->field.array,
                      request->surface));
    input->surface = request->surface->latest;
    input->z = input->surface->z;
    input->region = input->surface->region;
    return set_boundaries(input);
}

static tyto_status set_plane(struct map_input *input) {
    tyto_context *context = input->request->context;
    const tyto_map_options *options = input->request->options;
    const struct geometry *array = &input->field.array;
    input->z = isnan(options->distance_m) ? stated_distance(input) : options->distance_m;
    if (input->z == INFINITY && !options->find_distance) {
        return set_directions(input);
    }
    if (options->find_distance) {
        input->z = geometry_centroid(array).z + 1.01 * input->aperture;
    }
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
    *input = (struct map_input){.request = request, .given = given};
    struct geometry *array = &input->field.array;
    TRY(measurement_open(context, arena, given, &input->measurement));
    input->measurement.in_pascals |=
        input->measurement.may_be_volts && request->calibration.basis == PER_VOLT;
    TRY(choose_array(context, arena, &options->array, &request->array, input->measurement.path,
                     &input->measurement.stated.array, array));
    TRY(follow_channel_shift(context, arena, array->drift, &input->measurement));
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
    if (request->surface) {
        TRY(set_surface(input));
    } else {
        TRY(set_plane(input));
    }
    return correct_recording_phases(input, arena);
}
