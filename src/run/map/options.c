#include "run/map/options.h"

#include "input/course_setup.h"
#include "result/map_result.h"
#include "run/map/average.h"

#include <string.h>

enum { MAX_GRID_SIDE = 2001 };

static tyto_status check_frequencies(tyto_context *context, const tyto_map_options *options) {
    const double *range = options->range_hz;
    if (range[0] == 0 && range[1] == 0) {
        return TYTO_OK;
    }
    if (options->frequency_count > 0) {
        return BAD_ARGUMENT(context, "give {@frequencies_hz} or {@range_hz}, not both");
    }
    return CHECK_BOUNDS(context,
                        {"the start of {@range_hz}", range[0], LOWEST_HZ, HIGHEST_HZ, false},
                        {"the end of {@range_hz}", range[1], range[0], HIGHEST_HZ, false});
}

static bool is_shape(tyto_context *context, const tyto_named_region *sum) {
    if (sum->corner_count == 0) {
        return check_region(context, &sum->region) == TYTO_OK;
    }
    double area = 0;
    for (int i = 0; i < sum->corner_count; i++) {
        area += fabs(
            point_cross(point_minus(sum->corners[i], sum->corners[0]),
                        point_minus(sum->corners[(i + 1) % sum->corner_count], sum->corners[0]))
                .z);
    }
    return isfinite(area) &&
           (sum->corner_count == 1 ? sum->radius > 0 && sum->radius < LONGEST_M : area > 0);
}

static tyto_status check_sums(tyto_context *context, const tyto_map_options *o) {
    if ((o->sum_count > 0 || o->difference) && !rows_add_up(chosen_method(o))) {
        return BAD_ARGUMENT(
            context, "the peaks of {@method=%s} do not add up, as {@sums} and {@difference} need",
            tyto_method_names[o->method]);
    }
    for (int i = 0; i < o->sum_count; i++) {
        bool taken =
            !o->sums[i].name || !o->sums[i].name[0] || strcmp(o->sums[i].name, ALL_SOURCES) == 0;
        for (int j = 0; j < i && !taken; j++) {
            taken = strcmp(o->sums[i].name, o->sums[j].name) == 0;
        }
        if (taken || !is_shape(context, &o->sums[i])) {
            return BAD_ARGUMENT(context,
                                "each of {@sums} needs a name of its own other than '" ALL_SOURCES
                                "', and a rectangle with each minimum below its maximum, a circle "
                                "with a radius, or a polygon with an area");
        }
    }
    return TYTO_OK;
}

bool asks_for_motion(const tyto_map_options *o) {
    return !o->still &&
           (motion_is_given(&o->motion) || o->find_velocity || o->find_rpm || o->tacho);
}

static bool lacks_depth(const tyto_save_options *saving) {
    bool lacks = false;
    for (int i = 0; i < saving->listen_count; i++) {
        lacks |= isnan(saving->listen[i].z);
    }
    return lacks;
}

static tyto_status check_situation(tyto_context *context, const tyto_map_options *o) {
    bool moves = asks_for_motion(o), far = o->distance_m == INFINITY;
    bool turns = o->motion.rpm != 0 || o->find_rpm || o->tacho;
    enum method_setting setting = chosen_method(o)->setting;
    bool network = chosen_method(o)->needs_model || o->model;
    const struct {
        bool clashes;
        const char *message;
    } rules[] = {
        {o->surface && (!isnan(o->distance_m) || o->find_distance),
         "give {@surface} or {@distance_m}, not both"},
        {o->surface && (moves || network),
         "{@surface} is for sources that keep still, and not for the Transformer"},
        {o->surface && o->grid_points[0] > 0,
         "with {@surface}, {@grid_step_m} is the longest edge of a face, in metres"},
        {o->surface && lacks_depth(&o->saving), "with {@surface}, {@listen} needs x, y and z"},
        {o->gamma > 0 && setting != SETTING_GAMMA, "{@gamma} is for {@method=functional}"},
        {o->modes > 0 && setting != SETTING_MODES,
         "{@modes} is for {@method=music} and {@method=orthogonal}"},
        {o->iterations > 0 && setting != SETTING_ITERATIONS,
         "{@iterations} is for {@method=damas} and {@method=cmf}"},
        {motion_is_given(&o->motion) + o->find_velocity + o->find_rpm + (o->tacho != NULL) > 1,
         "give only one of {@motion.velocity}, {@motion.path}, {@motion.rpm} and {@tacho}"},
        {o->motion.hub && !turns, "{@motion.hub} goes with {@motion.rpm} or {@tacho}"},
        {o->orders > 0 && (!turns || (o->still && o->find_rpm)),
         "{@orders} needs {@tacho} or {@motion.rpm}; {@find_rpm} is for sources that turn"},
        {o->orders > 0 && (o->interval_s > 0 || o->transients || o->background),
         "{@orders} takes the whole recording as it is, so it goes with none of {@interval_s}, "
         "{@transients} and {@background}"},
        {o->still && (o->orders == 0 || o->motion.hub),
         "{@still} needs {@orders}, and no {@motion.hub}"},
        {o->transients && o->interval_s > 0, "give {@transients} or {@interval_s}, not both"},
        {o->average_s > 0 && (moves || o->interval_s == 0),
         "{@average_s} needs an {@interval_s}, and sources that keep still"},
        {moves && (far || o->find_distance), "moving sources need their {@distance_m} in metres"},
        {moves && (o->background || o->transients || o->saving.listen_count > 0),
         "{@background}, {@transients} and {@listen} are for sources that keep still"},
        {far && (o->ground_y_m || o->shear_layer_z_m || network || o->saving.photo ||
                 o->saving.listen_count > 0),
         "{@ground_y_m}, {@shear_layer_z_m}, {@photo}, {@listen} and the Transformer need a "
         "{@distance_m} in metres"},
        {!far && o->array.baffle == TYTO_BAFFLE_RIGID,
         "{@array.baffle=rigid} gives directions only, so it needs {@distance_m=inf}"},
    };
    for (int i = 0; i < COUNT_OF(rules); i++) {
        if (rules[i].clashes) {
            return BAD_ARGUMENT(context, rules[i].message, 0);
        }
    }
    return CHECK_BOUNDS(context, {"the pulses of {@tacho}", o->tacho_pulses, 1, 1e4, true});
}

tyto_status check_map_options(tyto_context *context, const tyto_map_options *o) {
    TRY(CHECK_BOUNDS(
        context,
        {"{@average_s}", o->average_s, o->interval_s,
         o->interval_s > 0 ? MOST_AVERAGED * o->interval_s : 1e9, true},
        {"{@stop_s}", o->stop_s, o->start_s, 1e9, true},
        {"{@grid_step_m}", o->grid_points[0], 2, MAX_GRID_SIDE, o->grid_points[1] == 0},
        {"{@grid_step_m}", o->grid_points[1], 2, MAX_GRID_SIDE, o->grid_points[0] == 0}));
    TRY(check_region(context, o->region));
    TRY(check_sums(context, o));
    TRY(check_situation(context, o));
    return check_frequencies(context, o);
}
