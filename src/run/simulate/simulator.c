#include "run/simulate/simulator.h"

#include "input/array_setup.h"
#include "input/bounds.h"
#include "io/h5_setup.h"

enum { MIRACLE_BLOCK = 256 };

static tyto_status open_measured(struct simulator *simulator, const char *path) {
    struct miracle *miracle = &simulator->miracle;
    struct case_space *space = &simulator->space;
    TRY(miracle_open(simulator->context, &simulator->arena, path, miracle));
    const struct geometry *points = &miracle->sources;
    tyto_point centre = geometry_centroid(points);
    *space = monopole_space(&miracle->microphones, centre.z, miracle->speed);
    space->centre = centre;
    space->width = space->height = 0;
    for (int i = 0; i < points->count; i++) {
        space->width = fmax(space->width, 2 * fabs(points->position[i].x - centre.x));
        space->height = fmax(space->height, 2 * fabs(points->position[i].y - centre.y));
    }
    space->rate = miracle->rate;
    space->block = MIRACLE_BLOCK;
    space->blocks_per_second = miracle->rate / MIRACLE_BLOCK;
    space->measured = points->position;
    space->measured_count = points->count;
    if (!(space->aperture > 0 && space->width > 0 && space->height > 0)) {
        return BAD_INPUT(simulator->context, "%s: its microphones or its sources span no area",
                         path);
    }
    return TYTO_OK;
}

tyto_status simulator_open(tyto_context *context, const tyto_simulation *simulation,
                           const char *course_path, const char *path, struct simulator *simulator) {
    *simulator = (struct simulator){
        .context = context, .inputs = {simulation->array.name, simulation->responses, course_path}};
    simulator->output = (struct output){.context = context,
                                        .arena = &simulator->arena,
                                        .kind = "simulation",
                                        .inputs = simulator->inputs,
                                        .input_count = COUNT_OF(simulator->inputs)};
    TRY(output_open_file(&simulator->output, path));
    TRY(CHECK_BOUNDS(context,
                     {"the size of {@distance_m}",
                      simulation->distance_m == INFINITY ? 0 : fabs(simulation->distance_m), 1e-3,
                      LONGEST_M, true}));
    if (simulation->array.channel_count > 0 || simulation->array.exclude_count > 0) {
        return BAD_ARGUMENT(context, "a simulation has one channel for each microphone");
    }
    if (simulation->responses) {
        if (array_is_given(&simulation->array) || simulation->array.aperture_m != 0 ||
            simulation->distance_m != 0 || simulation->speed_of_sound != 0) {
            return BAD_ARGUMENT(
                context, "{@responses} fixes the array, the distance and the speed of sound");
        }
        return open_measured(simulator, simulation->responses);
    }
    tyto_array_options options = simulation->array;
    if (!array_is_given(&options)) {
        options.name = "vogel64";
    }
    struct geometry array;
    TRY(load_named_array(context, &simulator->arena, &options, &array));
    simulator->space = monopole_space(
        &array, simulation->distance_m != 0 ? simulation->distance_m : geometry_aperture(&array),
        simulation->speed_of_sound > 0 ? simulation->speed_of_sound : DEFAULT_SPEED_OF_SOUND);
    return TYTO_OK;
}

tyto_status simulator_create_h5(struct simulator *simulator, const char *path,
                                struct h5_file **file) {
    const struct case_space *space = &simulator->space;
    const char *temporary = NULL;
    TRY(output_stage(&simulator->output, simulator->output.name, &temporary));
    TRY(h5_create(simulator->context, &simulator->arena, path, temporary, file));
    write_setup(*file, &(struct stated_setup){.array = space->array,
                                              .speed = space->speed,
                                              .distance = space->centre.z});
    return TYTO_OK;
}

tyto_status measured_responses(const struct simulator *simulator, struct arena *arena,
                               const int *measured_index, int count, struct responses *responses) {
    int microphones = simulator->space.array.count;
    size_t each = (size_t)microphones * simulator->miracle.taps;
    *responses = (struct responses){.sources = count,
                                    .microphones = microphones,
                                    .taps = simulator->miracle.taps,
                                    .tap = NEW(arena, float, count *each)};
    if (!responses->tap) {
        return NO_MEMORY(simulator->context);
    }
    for (int j = 0; j < count; j++) {
        TRY(miracle_read(&simulator->miracle, measured_index[j], simulator->space.reference,
                         responses->tap + j * each));
    }
    return TYTO_OK;
}
