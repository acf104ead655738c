/* Scenes from samples in memory. */
#include "array/channel_shift.h"
#include "input/array_setup.h"
#include "input/bounds.h"
#include "options/table.h"
#include "run/scene/poses.h"
#include "run/scene/priors.h"
#include "run/scene/setup.h"

#include <stdlib.h>

struct tyto_scene_stream {
    struct arena arena;
    struct front_end_cache cache;
    struct scene_input input;
    struct callback_relay relay;
    struct shift_tracker tracker; /* it has no context unless the channels may be shifted */
    struct live_poses poses;
    int64_t frames;
    bool closed;
};

static tyto_status start(tyto_context *context, const tyto_scene_model *model,
                         const tyto_array_options *array, tyto_scene_stream *stream) {
    TRY(CHECK_BOUNDS(context,
                     {"the number of channels", stream->input.channels, 1, MAX_CHANNELS, false}));
    TRY(check_options(context, tyto_array_table, array));
    TRY(load_small_array(context, &stream->arena, array, &stream->input.geometry));
    if (stream->input.geometry.count == 0) {
        return BAD_ARGUMENT(context, "a stream needs its array");
    }
    TRY(read_priors(context, &stream->arena, model, &(tyto_scene_priors){0},
                    &stream->input.priors));
    TRY(wire_scene_input(context, array, &stream->input));
    if (expects_channel_shift(context, stream->input.geometry.drift, stream->input.channels)) {
        stream->tracker = (struct shift_tracker){
            .context = context, .input = stream->input.name, .rate = stream->input.rate};
    }
    return link_input(context, &stream->arena, model, array, &stream->input, &stream->cache,
                      relay_sink(&stream->relay), &stream->relay.linker);
}

tyto_status tyto_scene_stream_create(tyto_context *context, const tyto_scene_model *model,
                                     const tyto_array_options *array, double rate_hz, int channels,
                                     const tyto_scene_callbacks *callbacks,
                                     tyto_scene_stream **stream) {
    context_begin(context);
    *stream = calloc(1, sizeof **stream);
    if (!*stream) {
        return NO_MEMORY(context);
    }
    (*stream)->input =
        (struct scene_input){.name = "the stream", .rate = rate_hz, .channels = channels};
    (*stream)->relay = (struct callback_relay){.context = context, .model = model};
    if (callbacks) {
        (*stream)->relay.callbacks = *callbacks;
    }
    tyto_status status = start(context, model, array, *stream);
    if (status != TYTO_OK) {
        tyto_scene_stream_destroy(*stream);
        *stream = NULL;
    }
    return status;
}

void tyto_scene_stream_destroy(tyto_scene_stream *stream) {
    if (stream) {
        arena_release(&stream->arena);
        arena_release(&stream->cache.arena);
        release_poses(&stream->poses);
        free(stream);
    }
}

static tyto_status has_two_orientations(tyto_context *context) {
    return BAD_ARGUMENT(
        context,
        "a stream takes its orientation from {@priors.orientation} or as it runs, not both");
}

tyto_status tyto_scene_stream_set_priors(tyto_scene_stream *stream,
                                         const tyto_scene_priors *priors) {
    tyto_context *context = stream->relay.context;
    if (stream->frames > 0 || stream->closed) {
        return BAD_ARGUMENT(context, "a stream takes its priors before its first samples");
    }
    TRY(check_options(context, tyto_priors_table, priors));
    struct priors read;
    TRY(read_priors(context, &stream->arena, stream->relay.model, priors, &read));
    TRY(check_turning_unit(context, &read, INFINITY));
    if (stream->poses.times.count > 0) {
        if (read.turning.poses > 0) {
            return has_two_orientations(context);
        }
        read.turning = live_turning(&stream->poses);
    }
    read.receiver = stream->input.priors.receiver;
    stream->input.priors = read;
    return TYTO_OK;
}

tyto_status tyto_scene_stream_set_orientation(tyto_scene_stream *stream, double yaw_deg,
                                              double pitch_deg, double roll_deg) {
    tyto_context *context = stream->relay.context;
    struct turning *turning = &stream->input.priors.turning;
    if (!isfinite(yaw_deg + pitch_deg + roll_deg)) {
        return BAD_ARGUMENT(context, "the yaw, the pitch and the roll must be finite");
    }
    if (turning->poses > 0 && stream->poses.times.count == 0) {
        return has_two_orientations(context);
    }
    bool added = add_pose(&stream->poses, (double)stream->frames / stream->input.rate,
                          rotation_of(yaw_deg, pitch_deg, roll_deg));
    *turning = live_turning(&stream->poses);
    return added ? TYTO_OK : NO_MEMORY(context);
}

static tyto_status close_stream(tyto_scene_stream *stream) {
    bool was_closed = stream->closed;
    stream->closed = true;
    return was_closed ? BAD_ARGUMENT(stream->relay.context, "the stream has finished or failed")
                      : TYTO_OK;
}

static tyto_status push(tyto_scene_stream *stream, const float *samples, int count) {
    tyto_context *context = stream->relay.context;
    struct scene_input *input = &stream->input;
    TRY(check_wired_samples(context, input->name, input->rate, stream->frames, count,
                            input->channels, &input->wiring, samples));
    stream->frames += max_int(count, 0);
    return scene_input_push(context, input, stream->relay.linker, samples, count);
}

/* The caller's samples stay as they are. */
static tyto_status push_in_order(tyto_scene_stream *stream, const float *samples, int count) {
    enum { MOST_FRAMES = 256 };
    float copy[MOST_FRAMES * SHIFTED_CHANNELS];
    for (int done = 0, frames = 0; done < count; done += frames) {
        frames = min_int(count - done, MOST_FRAMES);
        memcpy(copy, samples + (size_t)done * SHIFTED_CHANNELS,
               sizeof *copy * frames * SHIFTED_CHANNELS);
        undo_channel_shift(&stream->tracker, copy, frames);
        TRY(push(stream, copy, frames));
    }
    return TYTO_OK;
}

tyto_status tyto_scene_push(tyto_scene_stream *stream, const float *samples, int count) {
    TRY(close_stream(stream));
    TRY((stream->tracker.context ? push_in_order : push)(stream, samples, count));
    stream->closed = false;
    return TYTO_OK;
}

tyto_status tyto_scene_finish(tyto_scene_stream *stream) {
    TRY(close_stream(stream));
    if (stream->tracker.context) {
        finish_shift_tracker(&stream->tracker);
    }
    return scene_input_finish(stream->relay.context, &stream->input, stream->relay.linker);
}
