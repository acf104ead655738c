#include "session.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ZERO_CELSIUS 273.15
#define SPEED_AT_ZERO_CELSIUS 331.3 /* in dry air */

static tyto_map_options options;
static tyto_save_options saving;
static const char *folder;
static double celsius = NAN;
static int diagonal;
static struct numbers frequencies = {.least = 1, .most = MAX_LISTED},
                      range = {.least = 2, .most = 2}, region = {.least = 4, .most = 4},
                      mach = {.least = 3, .most = 3}, reference = {.least = 3, .most = 3};

static bool read_grid(const struct flag *flag, const char *text) {
    (void)flag;
    char *end = NULL;
    long nx = strtol(text, &end, 10);
    if (*end != 'x') {
        return read_positive(&(struct flag){.target = &options.grid_step_m}, text);
    }
    options.grid_points[0] = (int)nx;
    return nx > 0 && nx < INT_MAX &&
           read_count(&(struct flag){.target = &options.grid_points[1]}, end + 1);
}

static const char *const diagonal_names[] = {"remove", "keep", NULL};

static const struct flag flags[] = {
    {"distance", "M", "z of the source plane", read_double, &options.distance_m, NULL},
    {"output", "DIR", "write tables, maps, pictures and report.html there", read_string, &folder,
     NULL},
    {"method", "", "default: auto", read_choice, &options.method, tyto_method_names},
    {"model", "FILE", "a Transformer from 'tyto train map'", read_string, &options.model, NULL},
    {"raw", NULL, "list its ten estimates, with none merged", read_switch, &options.raw_estimates,
     NULL},
    {"freq", "HZ,...", "the bands that hold these frequencies", read_numbers, &frequencies, NULL},
    {"range", "LOW,HIGH", "all bands between these, in Hz", read_numbers, &range, NULL},
    {"band", "", "default: narrow with --freq or stored matrices, else third", read_choice,
     &options.band, tyto_band_names},
    {"region", "XMIN,XMAX,YMIN,YMAX", "where to look, in m", read_numbers, &region, NULL},
    {"speed-of-sound", "M/S", "default: what the input states, or 343", read_positive,
     &options.speed_of_sound, NULL},
    {"temperature", "CELSIUS", "of dry air, in place of the speed", read_double, &celsius, NULL},
    {"mach", "X,Y,Z", "uniform flow", read_numbers, &mach, NULL},
    {"reference", "X,Y,Z", "where levels apply; default: the central microphone", read_numbers,
     &reference, NULL},
    {"calibration", "FILE", "pascals per sample unit of each channel, XML or CSV", read_string,
     &options.calibration, NULL},
    {"start", "S", "skip the recording up to here", read_double, &options.start_s, NULL},
    {"stop", "S", "and from here", read_positive, &options.stop_s, NULL},
    {"rate", "HZ", "for a file that states no sample rate", read_positive, &options.rate_hz, NULL},
    {"block", "N", "samples; default: about 50 ms", read_count, &options.block, NULL},
    {"window", "", "default: hann", read_choice, &options.window, tyto_window_names},
    {"overlap", "PERCENT", "default: 50", read_double, &options.overlap_percent, NULL},
    {"grid", "STEP|NXxNY", "spacing of the maps in m, or their points", read_grid, NULL, NULL},
    {"steering", "", "of the maps; default: true-level", read_choice, &options.steering,
     tyto_steering_names},
    {"diagonal", "", "of the matrix, in the maps; default: remove", read_choice, &diagonal,
     diagonal_names},
    {"mirror", NULL, "draw the pictures as seen from the other side", read_switch, &saving.mirror,
     NULL},
    {"no-report", NULL, "leave out report.html", read_switch, &saving.no_report, NULL},
    {0},
};

static const struct command command = {
    "map",
    "INPUT... --array A --distance M [-o DIR]\n\n"
    "Finds the sources in each band. An INPUT is a multichannel audio file, a folder of mono\n"
    "files, or HDF5 as Acoular, AcouPipe or the AIAA benchmarks write it.",
    (const struct flag *const[]){array_flags, channel_flags, flags, format_flags, thread_flags,
                                 NULL},
    1,
    INT_MAX,
};

static const tyto_point *point_of(const struct numbers *numbers, tyto_point *point) {
    *point = (tyto_point){numbers->value[0], numbers->value[1], numbers->value[2]};
    return numbers->count > 0 ? point : NULL;
}

static void apply_temperature(void) {
    if (options.speed_of_sound > 0) {
        usage_error(command.name, "give --speed-of-sound or --temperature, not both");
    }
    if (celsius < -100 || celsius > 200) {
        usage_error(command.name, "--temperature is in degrees Celsius, from -100 to 200");
    }
    options.speed_of_sound = SPEED_AT_ZERO_CELSIUS * sqrt(1 + celsius / ZERO_CELSIUS);
}

int run_map(int argc, char **argv) {
    static tyto_point flow, level_point;
    static tyto_region area;
    options = tyto_map_defaults();
    int inputs = parse_command_line(&command, argc, argv);
    if (!isnan(celsius)) {
        apply_temperature();
    }
    tyto_context *context = session_begin();
    area = (tyto_region){region.value[0], region.value[1], region.value[2], region.value[3]};
    options.array = session.array;
    options.frequencies_hz = frequencies.value;
    options.frequency_count = frequencies.count;
    memcpy(options.range_hz, range.value, sizeof options.range_hz);
    options.region = region.count > 0 ? &area : NULL;
    options.mach = point_of(&mach, &flow);
    options.reference = point_of(&reference, &level_point);
    options.keep_diagonal = diagonal == 1;
    options.with_maps = folder != NULL;

    tyto_map_result *result = NULL;
    tyto_status status =
        tyto_map_files(context, (const char *const *)argv, inputs, &options, &result);
    if (status == TYTO_OK && folder) {
        status = tyto_map_save(context, result, folder, &saving);
    }
    if (status == TYTO_OK) {
        char *text = NULL;
        status = tyto_map_text(context, result, session.format, &text);
        session_print(text);
    }
    tyto_map_destroy(result);
    return session_end(context, command.name, status);
}
