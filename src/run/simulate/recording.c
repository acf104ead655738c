#include "input/bounds.h"
#include "io/audio_writer.h"
#include "io/file.h"
#include "io/h5_recording.h"
#include "run/simulate/simulate.h"
#include "run/simulate/simulator.h"

#include <string.h>

#define USUAL_RATE 48000.0
#define USUAL_SECONDS 5.0
enum { MOST_PLACED = 64 };

static double power_of(double level_db) {
    return PASCAL2_AT_0_DB * pow(10, level_db / 10);
}

static tyto_status place_sources(struct simulator *simulator, const tyto_recording_options *options,
                                 struct emitter *emitters, struct responses *responses) {
    const struct case_space *space = &simulator->space;
    tyto_point points[MOST_PLACED];
    int measured_index[MOST_PLACED];
    for (int j = 0; j < options->source_count; j++) {
        const tyto_placed_source *source = &options->sources[j];
        TRY(CHECK_BOUNDS(simulator->context,
                         {"a source's x", source->x_m, -LONGEST_M, LONGEST_M, false},
                         {"a source's y", source->y_m, -LONGEST_M, LONGEST_M, false},
                         {"a source's level", source->level_db, -100, 200, false},
                         {"a source's tone", source->tone_hz, 0.01, 0.475 * space->rate, true}));
        emitters[j] = (struct emitter){power_of(source->level_db), source->tone_hz};
        points[j] = (tyto_point){source->x_m, source->y_m, space->centre.z};
        measured_index[j] = nearest_measured(space, points[j]);
        for (int i = 0; i < space->array.count; i++) {
            if (point_distance(points[j], space->array.position[i]) < 1e-3 * space->aperture) {
                return BAD_ARGUMENT(simulator->context, "source %d lies on microphone %d", j + 1,
                                    i);
            }
        }
        if (space->measured) {
            tyto_point moved = space->measured[measured_index[j]];
            context_warn(simulator->context,
                         "source %d is at the nearest measured point, x = %.4f m, y = %.4f m",
                         j + 1, moved.x, moved.y);
        }
    }
    if (space->measured) {
        return measured_responses(simulator, &simulator->arena, measured_index,
                                  options->source_count, responses);
    }
    *responses = monopole_responses(&simulator->arena, space, space->array.position, points,
                                    options->source_count);
    return simulator->arena.failed ? NO_MEMORY(simulator->context) : TYTO_OK;
}

struct sample_sink {
    struct h5_file *file; /* or else */
    struct audio_writer *audio;
};

static tyto_status open_sink(struct simulator *simulator, const char *path, int64_t frames,
                             struct sample_sink *sink) {
    const struct case_space *space = &simulator->space;
    if (has_extension(path, "h5")) {
        TRY(simulator_create_h5(simulator, path, &sink->file));
        h5_write(sink->file, ACOULAR_SAMPLES, H5_FLOAT,
                 (struct h5_shape){2, {frames, space->array.count}}, NULL);
        h5_set_number(sink->file, ACOULAR_SAMPLES, ACOULAR_RATE, space->rate);
        return TYTO_OK;
    }
    if (!has_extension(path, "wav") || space->rate != round(space->rate)) {
        return BAD_ARGUMENT(simulator->context,
                            "%s must end in .h5 or, for a rate in whole hertz, in .wav", path);
    }
    const char *temporary = NULL;
    TRY(output_stage(&simulator->output, simulator->output.name, &temporary));
    return audio_create(simulator->context, &simulator->arena, path, temporary, space->array.count,
                        (int)space->rate, &sink->audio);
}

static tyto_status render(tyto_context *context, struct renderer *renderer, int64_t frames,
                          const struct sample_sink *sink) {
    size_t microphones = renderer->microphones;
    for (int64_t done = 0; done < frames && !(sink->file && sink->file->failed);
         done += renderer->frames) {
        TRY(context_progress(context, "simulating", (double)done / (double)frames));
        renderer_step(renderer);
        int count = frames - done < renderer->frames ? (int)(frames - done) : renderer->frames;
        for (size_t n = 0; n < (size_t)count; n++) {
            memmove(renderer->output + n * microphones, renderer->output + n * renderer->stride,
                    microphones * sizeof(float));
        }
        if (sink->file) {
            h5_write_rows(sink->file, ACOULAR_SAMPLES, H5_FLOAT, done, count, renderer->output);
        } else {
            TRY(audio_write(sink->audio, renderer->output, count));
        }
    }
    return sink->file ? h5_finish(sink->file) : audio_finish(sink->audio);
}

static tyto_status write_recording(struct simulator *simulator, uint64_t seed,
                                   const tyto_recording_options *options, const char *path) {
    tyto_context *context = simulator->context;
    struct case_space *space = &simulator->space;
    TRY(CHECK_BOUNDS(context,
                     {"the number of sources", options->source_count, 1, MOST_PLACED, false},
                     {"{@seconds}", options->seconds, 1e-3, 1e6, true},
                     {"{@rate_hz}", options->rate_hz, 1000, 1e6, true},
                     {"{@noise_db}", options->noise_db, -INFINITY, 200, false}));
    if (!space->measured) {
        space->rate = options->rate_hz > 0 ? options->rate_hz : USUAL_RATE;
    } else if (options->rate_hz > 0 && options->rate_hz != space->rate) {
        return BAD_ARGUMENT(context, "{@responses} fixes the rate at %g Hz", space->rate);
    }
    struct emitter emitters[MOST_PLACED];
    struct responses responses;
    TRY(place_sources(simulator, options, emitters, &responses));
    struct random random = random_create(seed, 0);
    struct renderer renderer;
    if (!renderer_create(&simulator->arena, space, &responses, emitters,
                         power_of(options->noise_db), &random, &renderer)) {
        return NO_MEMORY(context);
    }
    int64_t frames =
        llround((options->seconds > 0 ? options->seconds : USUAL_SECONDS) * space->rate);
    struct sample_sink sink = {0};
    TRY(open_sink(simulator, path, frames, &sink));
    TRY(render(context, &renderer, frames, &sink));
    return output_commit(&simulator->output, NULL, NULL);
}

tyto_status simulate_recording(tyto_context *context, const tyto_simulation *simulation,
                               const tyto_recording_options *options, const char *path) {
    struct simulator simulator;
    tyto_status status = simulator_open(context, simulation, path, &simulator);
    status =
        status == TYTO_OK ? write_recording(&simulator, simulation->seed, options, path) : status;
    arena_release(&simulator.arena);
    return status;
}
