/* The options of a mapping and of a CSM. run/map/options.c has the rules that join several of them.
 */
#include "options/rows.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { MOST_SUMS = 100, MOST_CORNERS = 512 };

static bool read_grid(tyto_context *context, const tyto_option *option, const char *text,
                      void *structure) {
    tyto_map_options *options = structure;
    char *sides = arena_format(&context->settings, "%s", text);
    char *times = sides ? strchr(sides, 'x') : NULL;
    if (!times) {
        return read_by_type(context, option, text, options) && options->grid_step_m > 0;
    }
    *times = ',';
    double points[2];
    if (!read_numbers(sides, 2, 2, points) || !is_int(points[0]) || !is_int(points[1])) {
        return false;
    }
    options->grid_points[0] = (int)points[0];
    options->grid_points[1] = (int)points[1];
    return points[0] > 0 && points[1] > 0;
}

static bool read_tacho(tyto_context *context, const tyto_option *option, const char *text,
                       void *structure) {
    tyto_map_options *options = structure;
    double given[2] = {0, 1};
    if (!read_numbers(text, option->least, option->most, given) || !is_int(given[0]) ||
        !is_int(given[1])) {
        return false;
    }
    options->tacho = COPY(&context->settings, &(int){(int)given[0]}, 1);
    options->tacho_pulses = (int)given[1];
    return options->tacho && options->tacho_pulses > 0;
}

/* The form names the axis, as "y=M" does. */
static bool read_plane(tyto_context *context, const tyto_option *option, const char *text,
                       void *options) {
    return strncmp(text, option->form, 2) == 0 && read_by_type(context, option, text + 2, options);
}

/* Four numbers are a rectangle, three a circle, and further pairs a polygon. */
static bool read_sum(tyto_context *context, const tyto_option *option, const char *text,
                     void *options) {
    const char *equals = strrchr(text, '=');
    double given[2 * MOST_CORNERS] = {0};
    int count = equals ? read_numbers(equals + 1, option->least, option->most, given) : 0;
    if (count == 0 || (count > 3 && count % 2 == 1)) {
        return false;
    }
    tyto_point *corners = NEW(&context->settings, tyto_point, count / 2);
    tyto_named_region sum = {
        .name = arena_format(&context->settings, "%.*s", (int)(equals - text), text),
        .region = {given[0], given[1], given[2], given[3]},
        .corners = corners,
        .corner_count = count == 4 ? 0 : count / 2,
        .radius = given[2]};
    for (int i = 0; corners && i < sum.corner_count; i++) {
        corners[i] = (tyto_point){given[2 * i], given[2 * i + 1], 0};
    }
    return !context->settings.failed && append_item(context, option, options, &sum);
}

#define PREFIX ""
#define OPTIONS tyto_save_options
const tyto_option tyto_save_table[] = {
    {"mirror", NULL, "draw the pictures as seen from the other side", SWITCH(mirror)},
    {"photo", "FILE", "draw the maps over this picture from the array's middle", INPUT(photo),
     .needs = "output,video"},
    {"field-of-view", "DEG", "the photo's angle from left to right", NUMBER(field_of_view_deg),
     BETWEEN(1, 170, "degrees"), .needs = "photo"},
    {"listen", "X,Y[,Z]", "write the sound from this point", ITEMS(listen, listen_count, 2, 3),
     METRES, .initial = NAN, .needs = "output"},
    {"video", "FILE", "write the intervals' maps as a film with the sound, through ffmpeg",
     OUTPUT(video)},
    {"dynamic-range", "DB", "the range of the pictures' colours; default: 15",
     NUMBER(dynamic_range_db), BETWEEN(1, 40, "dB")},
    {"title", "TEXT", "the report's title", TEXT(title)},
    {"notes", "TEXT", "what stands below the title", TEXT(notes)},
    {"no-audio", NULL, "leave the sound out of the report and the film", SWITCH(no_audio)},
    {"no-report", NULL, "leave out report.html", SWITCH(no_report)},
    {END},
};
#undef OPTIONS

/* A mapping and a CSM both have these rows. */
#define SPAN_ROWS                                                                                  \
    {"start", "S", "skip the recording up to here", NUMBER(start_s), BETWEEN(0, 1e9, "s")}, {      \
        "stop", "S", "skip the recording from here on; it also ends a capture", NUMBER(stop_s),    \
            BETWEEN(1e-6, 1e9, "s")                                                                \
    }
#define WELCH_ROWS                                                                                 \
    {"block", "N", "the samples of a transform; default: about 50 ms", INTEGER(block),             \
     BETWEEN(MIN_BLOCK, MAX_BLOCK, NULL)},                                                         \
        {"window", NULL, "the window of a block; default: hann",                                   \
         CHOICE(window, tyto_window_names)},                                                       \
    {                                                                                              \
        "overlap", "PERCENT", "the overlap of the blocks; default: 50", NUMBER(overlap_percent),   \
            BETWEEN(0, 95, "percent"), .initial = 50                                               \
    }

#define OPTIONS tyto_csm_options
const tyto_option tyto_csm_table[] = {
    WELCH_ROWS,
    SPAN_ROWS,
    {"range", "LOW,HIGH", "give only the bins between these frequencies", NUMBERS(range_hz, 2, 2),
     BETWEEN(0, HIGHEST_HZ, "Hz")},
    {"channels", "N,N-N,...", "give only these channels, from 0, in this order",
     CHANNELS(channels, channel_count), .most_items = MAX_CHANNELS},
    {END},
};
#undef OPTIONS

static const char *const diagonal_names[] = {"remove", "keep", NULL};

#define OPTIONS tyto_map_options
const tyto_option tyto_map_table[] = {
    {GROUP(array, tyto_array_table), .without = "speed-of-sound"},
    {"distance", "M|auto|inf",
     "z at which sources are expected; auto expects none, inf gives directions", NUMBER(distance_m),
     METRES, .initial = NAN, .may_be_infinite = true, OR_AUTO(find_distance)},
    {"surface", "FILE", "map on this STL, OBJ or PLY mesh, or table of points", INPUT(surface)},
    {"surface-unit", NULL, "the unit of that file; default: m",
     CHOICE(surface_unit, tyto_unit_names), .needs = "surface"},
    {"surface-origin", "X,Y,Z", "where its origin lies in the array's coordinates",
     POINTER(surface_origin, 3, 3), METRES, .needs = "surface"},
    {"output", "DIR", "write tables, maps, pictures and report.html there", OUTPUT(folder)},
    {"method", NULL, "how sources are found; default: auto", CHOICE(method, tyto_method_names)},
    {"model", "FILE|eigenmodes", "a Transformer from 'tyto train map', or the paper's",
     INPUT(model)},
    {"raw", NULL, "list a Transformer's ten estimates, with none merged", SWITCH(raw_estimates)},
    {"gamma", "G", "functional beamforming's exponent; default: 1", NUMBER(gamma),
     BETWEEN(1, 1000, NULL)},
    {"modes", "N", "how many sources music and orthogonal take there to be; default: 1",
     INTEGER(modes), BETWEEN(1, MAX_CHANNELS, NULL)},
    {"iterations", "N", "the sweeps of damas or the steps of cmf; default: 100 and 500",
     INTEGER(iterations), BETWEEN(1, 1e4, NULL)},
    {"freq", "HZ,...", "map the bands that hold these frequencies",
     LIST(frequencies_hz, frequency_count), BETWEEN(LOWEST_HZ, HIGHEST_HZ, "Hz")},
    {"range", "LOW,HIGH", "map all bands between these frequencies", NUMBERS(range_hz, 2, 2),
     BETWEEN(LOWEST_HZ, HIGHEST_HZ, "Hz")},
    {"band", NULL, "default: narrow for given frequencies or stored matrices, else third",
     CHOICE(band, tyto_band_names)},
    {"region", "XMIN,XMAX,YMIN,YMAX", "where to look, in m, or in degrees for directions",
     POINTER(region, 4, 4)},
    {"speed-of-sound", "M/S", "the speed of sound; default: what the input states, or 343",
     NUMBER(speed_of_sound), SPEED_OF_SOUND},
    {"temperature", "CELSIUS", "that of dry air, in place of the speed of sound",
     POINTER(temperature_celsius, 1, 1), BETWEEN(-100, 200, "degrees Celsius"),
     .excludes = "speed-of-sound"},
    {"mach", "X,Y,Z", "uniform flow, as a share of the speed of sound", POINTER(mach, 3, 3)},
    {"shear-layer", "z=M", "the flow is an open jet, with the array outside this plane",
     POINTER(shear_layer_z_m, 1, 1), METRES, .read = read_plane, .keyword = "shear_layer_z"},
    {"ground", "y=M", "a plane that reflects", POINTER(ground_y_m, 1, 1), METRES,
     .read = read_plane, .keyword = "ground_y"},
    {"background", "INPUT", "a run without the sources, to subtract", INPUT(background)},
    {"sum", "NAME=SHAPE",
     "give the spectrum of XMIN,XMAX,YMIN,YMAX, X,Y,RADIUS or X1,Y1,X2,Y2,X3,Y3,...",
     ITEMS(sums, sum_count, 3, 2 * MOST_CORNERS), .most_items = MOST_SUMS, .read = read_sum,
     .keyword = "sums"},
    {"difference", NULL, "give each case's spectra less those of the first", SWITCH(difference)},
    {"reference", "X,Y,Z", "where levels apply; default: the central microphone",
     POINTER(reference, 3, 3), METRES},
    {"calibration", "FILE", "pascals per sample unit of each channel, and any phases",
     INPUT(calibration)},
    SPAN_ROWS,
    {"interval", "S", "map each such stretch apart; default: 1 for JSON lines from -",
     NUMBER(interval_s), BETWEEN(0.01, 1e9, "s")},
    {"average", "S", "map each interval from the sound of this last time", NUMBER(average_s),
     BETWEEN(0.01, 1e9, "s")},
    {"transients", NULL, "find the impacts, and map each apart", SWITCH(transients)},
    {"velocity", "VX,VY,VZ|auto", "the sources pass by, in m/s; auto finds a speed along x",
     POINTER(motion.velocity, 3, 3), VELOCITY, OR_AUTO(find_velocity)},
    {"path", "FILE", "the sources follow this table of t, x, y and z", INPUT(motion.path)},
    {"rpm", "R|auto", "the sources turn about z, from +x towards +y", NUMBER(motion.rpm), RPM,
     OR_AUTO(find_rpm)},
    {"tacho", "CHANNEL[,PULSES]", "the sources turn as this channel pulses; default: once a turn",
     POINTER(tacho, 1, 2), .read = read_tacho},
    {"orders", "N", "track each source's orders up to this one against the rate of turn",
     INTEGER(orders), BETWEEN(1, 1000, NULL)},
    {"order-step", "STEP",
     "the spacing of those orders, as 0.5 for a four-stroke engine; default: 1", NUMBER(order_step),
     BETWEEN(0.1, 1, NULL), .needs = "orders"},
    {"still", NULL, "the sources keep still, and only the shaft turns", SWITCH(still),
     .needs = "orders"},
    {"hub", "X,Y", "the middle of the turn; default: that of the region", POINTER(motion.hub, 2, 2),
     METRES},
    WELCH_ROWS,
    {"grid", "STEP|NXxNY", "the spacing of the maps in m, or their points", NUMBER(grid_step_m),
     BETWEEN(1e-6, LONGEST_M, "m"), .read = read_grid},
    {"steering", NULL, "the steering vectors of the maps; default: true-level",
     CHOICE(steering, tyto_steering_names)},
    {"diagonal", NULL, "whether the maps keep the matrix's diagonal; default: they do not",
     SWITCH(keep_diagonal), .choices = diagonal_names, .keyword = "keep_diagonal"},
    {"with-maps", NULL, "beamform every band", SWITCH(with_maps), .hidden = true},
    {"array-cases", "N", "keep the arrays of so many cases", INTEGER(array_cases),
     BETWEEN(0, INT_MAX, NULL), .hidden = true},
    {"save-csm", NULL, "write the matrices as AIAA CsmEss", SWITCH(with_matrices),
     .needs = "output"},
    {GROUP(saving, tyto_save_table)},
    {END},
};
