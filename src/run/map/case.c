#include "run/map/case.h"

#include "base/parallel.h"
#include "dsp/linalg.h"
#include "dsp/welch.h"
#include "input/wiring.h"

#define FEW_SNAPSHOTS 5.0 /* For each microphone. With fewer, an inverse CSM is off by 1 dB. */
#define LEAST_PIVOT 1e-11 /* Of the mean auto-power. What lies below it is rounding error. */
enum { FEWEST_MICROPHONES = 3 };

tyto_status check_enough_channels(const struct map_input *input, int count) {
    return count >= FEWEST_MICROPHONES
               ? TYTO_OK
               : BAD_INPUT(input->request->context,
                           "%s: a map needs at least %d usable microphones, not %d",
                           input->measurement.path, FEWEST_MICROPHONES, count);
}

/* A tacho channel may be one more than the array has, or take a microphone's place. */
static tyto_status leave_out_tacho(const struct map_input *input, int channels, int *list,
                                   tyto_array_options *array) {
    int tacho = *input->request->options->tacho;
    if (tacho < 0 || tacho >= channels) {
        return BAD_INPUT(input->request->context,
                         "%s has no channel %d for {@tacho}: its %d channels count from 0",
                         input->measurement.path, tacho, channels);
    }
    if (array->channel_count == 0 && channels == input->field.array.count + 1) {
        for (int i = 0; i < channels - 1; i++) {
            list[i] = i + (i >= tacho);
        }
        array->channels = list;
        array->channel_count = channels - 1;
        return TYTO_OK;
    }
    int count = min_int(array->exclude_count, MAX_CHANNELS - 1);
    for (int i = 0; i < count; i++) {
        list[i] = array->exclude[i];
    }
    list[count] = tacho;
    array->exclude = list;
    array->exclude_count = count + 1;
    return TYTO_OK;
}

tyto_status connect_channels(const struct map_input *input, int channels, double full_scale,
                             struct loaded_case *loaded) {
    double *gain = loaded->gain;
    const struct map_request *request = input->request;
    const struct calibration *calibration = &request->calibration;
    const char *path = input->measurement.path;
    struct wiring *wiring = &loaded->wiring;
    tyto_array_options array = request->options->array;
    int beside_tacho[MAX_CHANNELS];
    if (request->options->tacho) {
        TRY(leave_out_tacho(input, channels, beside_tacho, &array));
    }
    TRY(wire_channels(request->context, path, channels, &input->field.array, &array, wiring));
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
    loaded->region = input->region;
    loaded->z = input->z;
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

struct rank_test {
    const struct loaded_case *loaded;
    _Atomic bool singular, failed;
};

static void test_rank(void *data, int bin, int worker) {
    (void)worker;
    struct rank_test *test = data;
    const struct csm *csm = &test->loaded->csm;
    int size = csm->channels;
    double power = csm_mean_power(csm, bin);
    if (!test->loaded->plan.asked[bin] || !(power > 0)) {
        return;
    }
    struct arena arena = {0};
    double complex *factor = COPY(&arena, csm_matrix(csm, bin), size * size);
    if (!factor) {
        test->failed = true;
    } else if (!factor_positive(size, factor) ||
               norm2(factor[size * size - 1]) < LEAST_PIVOT * power) {
        test->singular = true;
    }
    arena_release(&arena);
}

tyto_status check_invertible(const struct map_input *input, const struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    const struct csm *csm = &loaded->csm;
    const char *path = input->measurement.path, *title = input->request->method->title;
    if (csm->snapshots > 0 && csm->snapshots < csm->channels) {
        return BAD_INPUT(context,
                         "%s has %.0f blocks, but %s needs at least one for each of its %d "
                         "microphones: give a shorter {@block}, or another {@method}",
                         path, csm->snapshots, title, csm->channels);
    }
    struct rank_test test = {.loaded = loaded};
    parallel_for(context->threads, csm->bins, test_rank, &test);
    if (test.failed) {
        return NO_MEMORY(context);
    }
    if (test.singular) {
        return BAD_INPUT(context,
                         "%s has a matrix without an inverse, which %s needs. That comes of fewer "
                         "blocks than microphones, of sound without any noise, or of subtracted "
                         "noise: give another {@method}",
                         path, title);
    }
    if (csm->snapshots > 0 && csm->snapshots < FEW_SNAPSHOTS * csm->channels) {
        context_warn(context,
                     "%s has few blocks for its microphones, so %s reads at least %.1f dB too low; "
                     "a shorter {@block} gives more",
                     path, title, -10 * log10(1 - (csm->channels - 1) / csm->snapshots));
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
        csm_keep_channels(&loaded->csm, kept, count);
        csm_keep_channels(&loaded->background, kept, count);
    }
    wiring->count = count;
}
