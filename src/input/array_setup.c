#include "input/array_setup.h"

#include "array/presets.h"
#include "array/propagation.h"
#include "input/bounds.h"
#include "input/open.h"
#include "io/array_file.h"
#include "io/file_kind.h"
#include "io/measurement.h"
#include "scene/locate/manifold.h"

#ifndef TYTO_SMALL
#include "io/h5.h"
#endif

#include <string.h>
#include <unistd.h>

/* A geometry that spans more than this many metres was probably written in another unit. */
#define LARGEST_LIKELY_APERTURE 10.0
/* An array for scenes spans at least this many metres. */
#define SMALLEST_RECEIVER 0.005
/* An array for scenes spans at most this many metres. */
#define LARGEST_RECEIVER 0.5
/* A pair needs only the angle to its line, and keeps its directions up to this many metres. */
#define LARGEST_PAIR 1.05
enum { MOST_AMBISONIC_CHANNELS = 256 };

/* Applies the unit, the aperture and the yaw. `origin` names the geometry in errors, and `metres`
 * is the unit that it states, or 0. */
static tyto_status adjust(tyto_context *context, const tyto_array_options *options,
                          const char *origin, double metres, struct geometry *geometry) {
    if (options->unit != TYTO_UNIT_AUTO) {
        metres = metres_per_unit(options->unit);
    }
    for (int i = 0; i < geometry->count; i++) {
        if (!point_is_finite(geometry->position[i])) {
            return BAD_INPUT(context, "%s: microphone %d has no finite position", origin, i);
        }
    }
    double written = geometry_aperture(geometry);
    if (!(written > 1e-6 && written < LONGEST_M)) {
        return BAD_INPUT(context, "%s: its %d microphone%s span %g, which is no array", origin,
                         geometry->count, geometry->count == 1 ? "" : "s", written);
    }
    if (metres == 0 && options->aperture_m == 0 && written > LARGEST_LIKELY_APERTURE) {
        return BAD_INPUT(context,
                         "%s: the array would be %.4g m across; give {@array.unit=mm} or "
                         "{@array.unit=cm}, or {@array.unit=m} if that is right",
                         origin, written);
    }
    if (!(metres > 0)) {
        metres = 1;
    }
    double scale = options->aperture_m > 0 ? options->aperture_m / written : metres;
    geometry->seen_from_behind = is_uma16(geometry, metres) && options->flip == TYTO_FLIP_NONE;
    geometry_transform(geometry, scale, options->flip, options->yaw_deg);
    return TYTO_OK;
}

#ifndef TYTO_SMALL
static tyto_status load_carried_array(tyto_context *context, struct arena *arena,
                                      const tyto_array_options *options, struct geometry *named) {
    struct measurement measurement;
    TRY(measurement_open(context, arena, &(tyto_input){.path = options->name}, &measurement));
    *named = measurement.stated.array;
    return named->count > 0
               ? adjust(context, options, options->name, 0, named)
               : BAD_INPUT(context, "%s does not say where its microphones are", options->name);
}
#endif

tyto_status load_named_array(tyto_context *context, struct arena *arena,
                             const tyto_array_options *options, struct geometry *named) {
    *named = (struct geometry){0};
    const char *name = options->name;
    if (options->positions) {
        TRY(CHECK_BOUNDS(context, {"the number of microphones", options->position_count, 1,
                                   MAX_CHANNELS, false}));
        *named =
            (struct geometry){.count = options->position_count,
                              .position = COPY(arena, options->positions, options->position_count)};
        return named->position ? adjust(context, options, "the array", 0, named)
                               : NO_MEMORY(context);
    }
    if (!name) {
        return TYTO_OK;
    }
    if (is_named(options, STEREO_NAME) && options->aperture_m == 0) {
        return BAD_ARGUMENT(context, "give the distance between the stereo microphones, in metres, "
                                     "with {@array.aperture_m}");
    }
    if (preset_geometry(arena, name, named)) {
        if (options->channel_count > 0) { /* the user says where the microphones are */
            named->drift = DRIFT_NONE;
        }
        tyto_array_options in_metres = *options;
        in_metres.unit = TYTO_UNIT_M;
        return arena->failed ? NO_MEMORY(context) : adjust(context, &in_metres, name, 1, named);
    }
    if (is_ambisonic(options)) {
        return BAD_ARGUMENT(context, "ambisonics has no microphone positions, which a map needs");
    }
    if (!strpbrk(name, "./") && access(name, F_OK) != 0) {
        return BAD_INPUT(context, "%s is neither a file nor one of the presets " PRESET_NAMES,
                         name);
    }
#ifndef TYTO_SMALL
    if (kind_of_file(name).family == FILE_OTHER && is_h5_file(name)) {
        return load_carried_array(context, arena, options, named);
    }
#endif
    double metres = 0;
    bool has_unit = options->unit != TYTO_UNIT_AUTO || options->aperture_m > 0;
    TRY(read_geometry(context, arena, name, has_unit, named, &metres));
    return adjust(context, options, name, metres, named);
}

static bool positions_differ(const struct geometry *a, const struct geometry *b) {
    double tolerance = 0.01 * geometry_aperture(a);
    bool differ = a->count != b->count;
    for (int i = 0; i < a->count && !differ; i++) {
        differ = point_distance(a->position[i], b->position[i]) > tolerance;
    }
    return differ;
}

tyto_status choose_array(tyto_context *context, struct arena *arena,
                         const tyto_array_options *options, const struct geometry *named,
                         const char *input, const struct geometry *carried,
                         struct geometry *geometry) {
    if (named->count > 0) {
        if (carried->count > 0 && positions_differ(named, carried)) {
            context_warn(context, "%s carries other microphone positions than %s, which is used",
                         input, options->name ? options->name : "the array given");
        }
        *geometry = *named;
        return TYTO_OK;
    }
    if (carried->count == 0) {
        return BAD_ARGUMENT(context,
                            "%s does not say where its microphones are: give {@array.name}", input);
    }
    *geometry = *carried;
    geometry->position = COPY(arena, carried->position, carried->count);
    return geometry->position ? adjust(context, options, input, 0, geometry) : NO_MEMORY(context);
}

bool is_named(const tyto_array_options *options, const char *name) {
    return !options->positions && options->name && strcmp(options->name, name) == 0;
}

bool is_ambisonic(const tyto_array_options *options) {
    return is_named(options, AMBISONIC_NAME) || is_named(options, FUMA_NAME) ||
           is_named(options, HIGHER_ORDER_NAME);
}

tyto_status load_small_array(tyto_context *context, struct arena *arena,
                             const tyto_array_options *options, struct geometry *named) {
    if (!is_ambisonic(options)) {
        return load_named_array(context, arena, options, named);
    }
    if (options->flip != TYTO_FLIP_NONE) {
        return BAD_ARGUMENT(context,
                            "{@array.flip} is for microphone positions, which ambisonics has not");
    }
    *named =
        (struct geometry){.count = 4, .position = NEW(arena, tyto_point, MOST_AMBISONIC_CHANNELS)};
    return named->position ? TYTO_OK : NO_MEMORY(context);
}

tyto_status fit_ambisonic_order(tyto_context *context, const tyto_array_options *options,
                                const char *input, int channels, struct geometry *geometry) {
    if (!is_named(options, HIGHER_ORDER_NAME)) {
        return TYTO_OK;
    }
    geometry->count = options->channel_count > 0 ? options->channel_count : channels;
    int root = (int)lround(sqrt(geometry->count));
    if (root < 2 || root * root != geometry->count || geometry->count > MOST_AMBISONIC_CHANNELS) {
        return BAD_INPUT(
            context, "%s gives %d channels, but ambisonics has 4, 9, 16 or another square up to %d",
            input, geometry->count, MOST_AMBISONIC_CHANNELS);
    }
    return options->exclude_count == 0
               ? TYTO_OK
               : BAD_ARGUMENT(
                     context,
                     "ambisonics needs all of its channels, so it takes no {@array.exclude}");
}

tyto_status make_scene_receiver(tyto_context *context, const tyto_array_options *options,
                                const struct geometry *geometry, struct receiver *receiver) {
    const char *name = options->name ? options->name : "the array";
    int least = MIN_STEERED_CHANNELS, most = MAX_RECEIVER_CHANNELS;
    if (is_ambisonic(options)) {
        *receiver = ambisonic_receiver(options->yaw_deg);
        return geometry->count >= receiver->count
                   ? TYTO_OK
                   : BAD_INPUT(context, "ambisonics needs all four of its channels");
    }
    if (geometry->count < least || geometry->count > most) {
        return BAD_INPUT(context, "%s leaves %d microphones, but %d to %d are possible%s", name,
                         geometry->count, least, most,
                         geometry->count > most ? "; pick some with {@array.channels}" : "");
    }
    /* In another medium, it hears as an array of another size does in air. */
    double scale =
        options->speed_of_sound > 0 ? DEFAULT_SPEED_OF_SOUND / options->speed_of_sound : 1;
    double aperture = geometry_aperture(geometry);
    double smallest = is_named(options, XY_NAME) ? 0 : SMALLEST_RECEIVER;
    double largest = geometry->count == 2 ? LARGEST_PAIR : LARGEST_RECEIVER;
    if (aperture * scale < smallest || aperture * scale > largest) {
        return BAD_INPUT(context,
                         "%s is %.3g m across, but scenes need an array of %.3g to %.3g m; check "
                         "{@array.unit} and {@speed_of_sound}",
                         name, aperture, SMALLEST_RECEIVER / scale, largest / scale);
    }
    tyto_point position[MAX_RECEIVER_CHANNELS];
    for (int i = 0; i < geometry->count; i++) {
        position[i] = point_scaled(geometry->position[i], scale);
    }
    const struct geometry in_air = {.count = geometry->count, .position = position};
    if (is_named(options, XY_NAME) || is_named(options, BINAURAL_NAME)) {
        *receiver = pair_receiver(
            &in_air, is_named(options, XY_NAME) ? RECEIVER_CARDIOID : RECEIVER_RIGID,
            direction_of(options->yaw_deg + (options->flip == TYTO_FLIP_X ? 180 : 0), 0));
        return TYTO_OK;
    }
    *receiver = open_receiver(&in_air);
    if (is_named(options, A_FORMAT_NAME)) {
        receiver->kind = RECEIVER_CARDIOID;
        if (geometry->count != 4) {
            return BAD_INPUT(context, "A-format needs all four of its channels");
        }
    }
    if (options->baffle == TYTO_BAFFLE_RIGID && !make_rigid(receiver)) {
        return BAD_INPUT(context,
                         "{@array.baffle=rigid}: the microphones of %s do not lie on a sphere "
                         "round their centroid",
                         name);
    }
    return TYTO_OK;
}

tyto_status load_receiver(tyto_context *context, struct arena *arena,
                          const tyto_array_options *options, struct receiver *receiver) {
    struct geometry named;
    TRY(load_small_array(context, arena, options, &named));
    if (is_ambisonic(options) && !is_named(options, AMBISONIC_NAME)) {
        return BAD_ARGUMENT(context, "simulation and training use {@array.name=" AMBISONIC_NAME "}"
                                     ", whose models serve FuMa and higher orders too");
    }
    return named.count > 0 ? make_scene_receiver(context, options, &named, receiver)
                           : BAD_ARGUMENT(context, "say with {@array.name} which array it is");
}

tyto_region usual_region(const struct geometry *array, double z) {
    double aperture = geometry_aperture(array);
    /* An array that is laid out round the origin has its axis there. */
    tyto_point axis = geometry_centroid(array);
    if (hypot(axis.x, axis.y) < 0.1 * aperture) {
        axis.x = axis.y = 0;
    }
    double half = fmax(aperture, fabs(z - axis.z)) / 2;
    return (tyto_region){axis.x - half, axis.x + half, axis.y - half, axis.y + half};
}
