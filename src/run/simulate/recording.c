#include "input/bounds.h"
#include "io/audio_writer.h"
#include "io/file.h"
#include "io/h5_recording.h"
#include "run/simulate/simulate.h"
#include "run/simulate/stage.h"

/* Unless told otherwise, a recording has this rate in Hz. */
#define USUAL_RATE 48000.0
/* Unless told otherwise, a recording lasts this many seconds. */
#define USUAL_SECONDS 5.0
enum { FRAMES_PER_WRITE = 8192 };

struct sample_sink {
    struct h5_file *file; /* or else */
    struct audio_writer *audio;
};

static tyto_status open_sink(struct simulator *simulator, const char *path, int64_t frames,
                             int channels, struct sample_sink *sink) {
    const struct case_space *space = &simulator->space;
    if (has_extension(path, "h5")) {
        TRY(simulator_create_h5(simulator, path, &sink->file));
        h5_write(sink->file, ACOULAR_SAMPLES, H5_FLOAT, (struct h5_shape){2, {frames, channels}},
                 NULL);
        h5_set_number(sink->file, ACOULAR_SAMPLES, ACOULAR_RATE, space->rate);
        return TYTO_OK;
    }
    if (!has_extension(path, "wav") || space->rate != round(space->rate)) {
        return BAD_ARGUMENT(simulator->context,
                            "%s must end in .h5 or, for a rate in whole hertz, in .wav", path);
    }
    const char *temporary = NULL;
    TRY(output_stage(&simulator->output, simulator->output.name, &temporary));
    return audio_create(simulator->context, &simulator->arena, path, temporary, channels,
                        (int)space->rate, &sink->audio);
}

/* 1 for the first tenth of each turn, with edges that are timed between the samples. */
static float tacho_level(const struct motion *motion, int64_t frame) {
    double turns = fabs(course_value(&motion->course, (double)frame / motion->rate).x) / (2 * PI);
    return (float)clamp(0.5 + 100 * (0.05 - fabs(remainder(turns - 0.05, 1))), 0, 1);
}

/* Writes frames[block.frames][channels], of the renderer's piece from `offset` on and what moves.
 */
static bool mix(const struct stage *stage, const struct renderer *renderer, int offset,
                const struct sound_block *block, float *frames) {
    size_t m = renderer->microphones, channels = m + stage->options->with_tacho,
           count = block->frames;
    const float *still = renderer->output + (size_t)offset * renderer->stride;
    for (size_t i = 0; i < m * count; i++) {
        block->samples[i] = still[i % count * renderer->stride + i / count];
    }
    bool done = true;
    for (int j = 0; j < renderer->sources && done; j++) {
        done = !stage->moves[j] || add_moving_sound(&stage->motion, stage->room, stage->point[j],
                                                    &renderer->source_signal[j], block);
    }
    for (size_t t = 0; t < count; t++) {
        for (size_t i = 0; i < channels; i++) {
            frames[t * channels + i] = i < m
                                           ? block->samples[i * count + t]
                                           : tacho_level(&stage->motion, block->first + (int64_t)t);
        }
    }
    return done;
}

static tyto_status render(struct simulator *simulator, const struct stage *stage,
                          struct renderer *renderer, int64_t frames,
                          const struct sample_sink *sink) {
    tyto_context *context = simulator->context;
    size_t size = (size_t)(renderer->microphones + 1) * FRAMES_PER_WRITE;
    struct sound_block block = {.samples = NEW(&simulator->arena, float, size)};
    float *mixed = NEW(&simulator->arena, float, size);
    if (simulator->arena.failed) {
        return NO_MEMORY(context);
    }
    for (; block.first < frames && !(sink->file && sink->file->failed);
         block.first += block.frames) {
        TRY(context_progress(context, "simulating", (double)block.first / (double)frames));
        int offset = (int)(block.first % renderer->frames);
        if (offset == 0) {
            renderer_step(renderer);
        }
        block.frames = (int)fmin((double)(frames - block.first),
                                 min_int(renderer->frames - offset, FRAMES_PER_WRITE));
        if (!mix(stage, renderer, offset, &block, mixed)) {
            return NO_MEMORY(context);
        }
        if (sink->file) {
            h5_write_rows(sink->file, ACOULAR_SAMPLES, H5_FLOAT, block.first, block.frames, mixed);
        } else {
            TRY(audio_write(sink->audio, mixed, block.frames));
        }
    }
    return sink->file ? h5_finish(sink->file) : audio_finish(sink->audio);
}

static tyto_status write_recording(struct simulator *simulator, const tyto_simulation *simulation,
                                   const tyto_recording_options *options, const char *path) {
    tyto_context *context = simulator->context;
    struct case_space *space = &simulator->space;
    TRY(CHECK_BOUNDS(context,
                     {"the number of sources", options->source_count, 1, MOST_PLACED, false}));
    if (!space->measured) {
        space->rate = options->rate_hz > 0 ? options->rate_hz : USUAL_RATE;
    } else if (options->rate_hz > 0 && options->rate_hz != space->rate) {
        return BAD_ARGUMENT(context, "{@responses} fixes the rate at %g Hz", space->rate);
    }
    struct stage stage = {.options = options,
                          .seconds = options->seconds > 0 ? options->seconds : USUAL_SECONDS};
    TRY(set_stage(simulator, simulation, &stage));
    struct random random = random_create(simulation->seed, 0);
    struct renderer renderer;
    if (!renderer_create(&simulator->arena, space, &stage.responses, stage.source_signal,
                         power_of_level(options->noise_db), &random, &renderer)) {
        return NO_MEMORY(context);
    }
    int64_t frames = llround(stage.seconds * space->rate);
    struct sample_sink sink = {0};
    TRY(open_sink(simulator, path, frames, space->array.count + options->with_tacho, &sink));
    TRY(render(simulator, &stage, &renderer, frames, &sink));
    return output_commit(&simulator->output, NULL, NULL);
}

tyto_status simulate_recording(tyto_context *context, const tyto_simulation *simulation,
                               const tyto_recording_options *options, const char *path) {
    struct simulator simulator;
    tyto_status status =
        simulator_open(context, simulation, options->motion.path, path, &simulator);
    if (status == TYTO_OK) {
        status = write_recording(&simulator, simulation, options, path);
    }
    arena_release(&simulator.arena);
    return status;
}
