#include "array/channels.h"

static bool contains(const int *list, int count, int value) {
    for (int i = 0; i < count; i++) {
        if (list[i] == value) {
            return true;
        }
    }
    return false;
}

static tyto_status check_exist(tyto_context *context, const char *input, int input_channels,
                               const int *list, int count) {
    for (int i = 0; i < count; i++) {
        if (list[i] < 0 || list[i] >= input_channels) {
            return BAD_INPUT(context, "%s has no channel %d: its %d channels count from 0", input,
                             list[i], input_channels);
        }
    }
    return TYTO_OK;
}

static tyto_status wire_listed(tyto_context *context, const char *input, int input_channels,
                               int microphones, const tyto_array_options *options,
                               struct wiring *wiring) {
    bool subset = options->channel_count < microphones && input_channels == microphones;
    if (options->channel_count != microphones && !subset) {
        return BAD_INPUT(
            context,
            "{@array.channels} lists %d of the %d channels of %s, but the array has %d microphones",
            options->channel_count, input_channels, input, microphones);
    }
    for (int i = 0; i < options->channel_count; i++) {
        if (contains(options->channels, i, options->channels[i])) {
            return BAD_ARGUMENT(context, "{@array.channels} lists %d twice", options->channels[i]);
        }
        wiring->channel[i] = options->channels[i];
        wiring->microphone[i] = subset ? options->channels[i] : i;
    }
    wiring->count = options->channel_count;
    return TYTO_OK;
}

static tyto_status wire_in_order(tyto_context *context, const char *input, int input_channels,
                                 const struct geometry *geometry, struct wiring *wiring) {
    bool whole_stream = input_channels == geometry->stream_channels;
    if (!whole_stream && input_channels != geometry->count) {
        return BAD_INPUT(context, "%s has %d channel%s, but the array has %d microphones%s", input,
                         input_channels, input_channels == 1 ? "" : "s", geometry->count,
                         input_channels > geometry->count ? "; pick them with {@array.channels}"
                                                          : "");
    }
    for (int i = 0; i < geometry->count; i++) {
        wiring->microphone[i] = i;
        wiring->channel[i] = i + (whole_stream ? geometry->first_channel : 0);
    }
    wiring->count = geometry->count;
    return TYTO_OK;
}

static tyto_status check_apart(tyto_context *context, const char *name,
                               const struct geometry *geometry, const struct wiring *wiring) {
    double least = 1e-5 * geometry_aperture(geometry); /* 0 for ambisonics */
    for (int i = 0; i < wiring->count; i++) {
        tyto_point at = geometry->position[wiring->microphone[i]];
        for (int j = 0; j < i; j++) {
            if (point_distance(at, geometry->position[wiring->microphone[j]]) < least) {
                return BAD_INPUT(
                    context,
                    "%s: microphones %d and %d, counted from 0, are both at (%g, %g, "
                    "%g) m; correct the geometry, or leave one out with {@array.exclude}",
                    name, wiring->microphone[j], wiring->microphone[i], at.x, at.y, at.z);
            }
        }
    }
    return TYTO_OK;
}

tyto_status wire_channels(tyto_context *context, const char *input, int input_channels,
                          const struct geometry *geometry, const tyto_array_options *options,
                          struct wiring *wiring) {
    TRY(check_exist(context, input, input_channels, options->channels, options->channel_count));
    TRY(check_exist(context, input, input_channels, options->exclude, options->exclude_count));
    if (options->channel_count > 0) {
        TRY(wire_listed(context, input, input_channels, geometry->count, options, wiring));
    } else {
        TRY(wire_in_order(context, input, input_channels, geometry, wiring));
    }
    int kept = 0;
    for (int i = 0; i < wiring->count; i++) {
        if (!contains(options->exclude, options->exclude_count, wiring->channel[i])) {
            wiring->microphone[kept] = wiring->microphone[i];
            wiring->channel[kept++] = wiring->channel[i];
        }
    }
    wiring->count = kept;
    return check_apart(context, options->name ? options->name : input, geometry, wiring);
}

struct geometry wired_geometry(const struct geometry *geometry, const struct wiring *wiring,
                               tyto_point *position) {
    for (int i = 0; position && i < wiring->count; i++) {
        position[i] = geometry->position[wiring->microphone[i]];
    }
    return (struct geometry){.count = wiring->count,
                             .position = position,
                             .drift = geometry->drift,
                             .directional = geometry->directional,
                             .seen_from_behind = geometry->seen_from_behind};
}

tyto_status check_wired_samples(tyto_context *context, const char *input, double rate,
                                int64_t first, int count, int stride, const struct wiring *wiring,
                                const float *samples) {
    const float largest = 1e15F; /* whose products still fit a float */
    int suspect = 0;
    for (int64_t i = 0; i < (int64_t)count * stride; i++) {
        suspect |= !(fabsf(samples[i]) < largest);
    }
    for (int frame = 0; frame < count && suspect; frame++, samples += stride) {
        for (int i = 0; i < (wiring ? wiring->count : stride); i++) {
            int channel = wiring ? wiring->channel[i] : i;
            if (!(fabsf(samples[channel]) < largest)) {
                return BAD_INPUT(context, "%s: channel %d has a sample that is %s at %.3f s%s",
                                 input, channel,
                                 isnan(samples[channel]) ? "NaN" : "infinite or huge",
                                 (double)(first + frame) / rate,
                                 wiring ? "; leave the channel out with {@array.exclude}" : "");
            }
        }
    }
    return TYTO_OK;
}
