#include "run/map/case.h"
#include "input/wiring.h"

#define LARGEST_MATRICES_GB 8.0
enum { FEWEST_MICROPHONES = 3 };

tyto_status check_enough_channels(const struct map_input *input, int count) {
    return count >= FEWEST_MICROPHONES
               ? TYTO_OK
               : BAD_INPUT(input->request->context,
                           "%s: a map needs at least %d usable microphones, not %d",
                           input->measurement.path, FEWEST_MICROPHONES, count);
}

tyto_status connect_channels(const struct map_input *input, int channels, double full_scale,
                             struct loaded_case *loaded) {
    double *gain = loaded->gain;
    const struct map_request *request = input->request;
    const struct calibration *calibration = &request->calibration;
    const char *path = input->measurement.path;
    struct wiring *wiring = &loaded->wiring;
    TRY(wire_channels(request->context, path, channels, &input->field.array,
                      &request->options->array, wiring));
    TRY(check_channel_order(request->context, &input->measurement, &request->options->array,
                            wiring));
    TRY(check_enough_channels(input, wiring->count));
    bool per_channel = calibration->count == channels;
    if (calibration->count > 0 && !per_channel && calibration->count != input->field.array.count) {
        return BAD_INPUT(request->context, "%s has %d factors, but %s has %d channels%s",
                         request->options->calibration, calibration->count, path, channels,
                         calibration->count < channels ? ", so the last ones have none" : "");
    }
    if (calibration->basis == PER_VOLT && !input->measurement.in_pascals) {
        return BAD_INPUT(
            request->context,
            "%s has sensitivities in volts, but %s does not say how many volts its full scale "
            "is; give as \"factor\" those volts over the sensitivity in V/Pa",
            request->options->calibration, path);
    }
    for (int i = 0; i < wiring->count; i++) {
        gain[i] =
            calibration->count == 0
                ? 1 / full_scale
                : calibration->factor[per_channel ? wiring->channel[i] : wiring->microphone[i]];
        gain[i] /= calibration->basis == PER_FULL_SCALE ? full_scale : 1;
    }
    loaded->calibrated = input->measurement.in_pascals || calibration->count > 0;
    return TYTO_OK;
}

tyto_status check_memory(const struct map_input *input, const struct loaded_case *loaded) {
    double gigabytes = 16e-9 * loaded->plan.bins * square(loaded->wiring.count);
    if (gigabytes > LARGEST_MATRICES_GB) {
        return BAD_INPUT(input->request->context,
                         "%s: %d bins of %d channels need %.0f GB, and the limit is %g: ask for "
                         "fewer bands or a shorter {@block}",
                         input->measurement.path, loaded->plan.bins, loaded->wiring.count,
                         gigabytes, LARGEST_MATRICES_GB);
    }
    return TYTO_OK;
}

void keep_channels(struct loaded_case *loaded, const int *kept, int count) {
    struct wiring *wiring = &loaded->wiring;
    for (int i = 0; i < count; i++) {
        wiring->channel[i] = wiring->channel[kept[i]];
        wiring->microphone[i] = wiring->microphone[kept[i]];
        loaded->gain[i] = loaded->gain[kept[i]];
    }
    if (count < wiring->count) {
        spectra_keep_channels(&loaded->spectra, kept, count);
    }
    wiring->count = count;
}
