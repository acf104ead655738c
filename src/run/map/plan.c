#include "run/map/plan.h"

#define USUAL_BLOCK_SECONDS 0.05
#define TRANSITS_PER_BLOCK 8.0 /* of sound across the array */
#define SOLID_REACH 4.0 /* an array that listens all round needs only this part of a wavelength */
#define HIGHEST_HELMHOLTZ 40.0
#define HIGHEST_AUDIBLE_HZ 20000.0
enum { FIT_BINS = 112 }; /* that the fit needs to time echoes, however few the bands hold */

struct band_request recording_request(const struct map_input *input, double rate) {
    const tyto_region *region = &input->region;
    double half = fmax(region->x_max - region->x_min, region->y_max - region->y_min) / 2;
    double sine_span = input->chart == CHART_PLANE ? 2 * half / hypot(half, input->z) : 2,
           lowest = input->field.speed / input->aperture /
                    (input->chart == CHART_GLOBE ? SOLID_REACH : 1);
    double limit = fmin(HIGHEST_HELMHOLTZ * lowest, fmax(HIGHEST_AUDIBLE_HZ, 4 * lowest));
    double highest = input->chart == CHART_GLOBE
                         ? fmin(SOLID_REACH * lowest * sqrt(input->field.array.count) / 2, limit)
                         : aliasing_frequency(&input->field, sine_span, limit);
    struct band_request request =
        request_of_recording(input->request->options, lowest, highest, rate / 2);
    if (input->request->method == TYTO_METHOD_FIT) {
        request.support_low = lowest;
        request.support_high = highest;
        request.support_bins = FIT_BINS;
    }
    return request;
}

static tyto_status choose_block(const struct map_input *input, const struct band_request *bands,
                                int64_t frames, struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    int asked = input->request->options->block, least = asked > 0 ? asked : MIN_BLOCK;
    if (frames < least) {
        return BAD_INPUT(context, "%s has %lld samples to analyse, fewer than one block of %d",
                         input->measurement.path, (long long)frames, least);
    }
    double transit = input->aperture / input->field.speed;
    double needed = loaded->rate * fmax(TRANSITS_PER_BLOCK * transit, 1 / request_bin_width(bands));
    double exponent = fmax(round(log2(USUAL_BLOCK_SECONDS * loaded->rate)), ceil(log2(needed)));
    int usual = (int)clamp(exp2(exponent), MIN_BLOCK, MAX_BLOCK);
    loaded->block = asked > 0 ? asked : usual;
    while (loaded->block > frames) {
        loaded->block /= 2;
    }
    if (asked == 0 && loaded->block < usual) {
        context_warn(context, "%s is short, so its blocks have %d samples instead of %d",
                     input->measurement.path, loaded->block, usual);
    }
    return TYTO_OK;
}

tyto_status plan_recording(const struct map_input *input, struct arena *arena,
                           struct arena *scratch, int64_t frames, struct loaded_case *loaded) {
    struct band_request bands = recording_request(input, loaded->rate);
    TRY(choose_block(input, &bands, frames, loaded));
    int bins = loaded->block / 2;
    double width = loaded->rate / loaded->block, *frequency = NEW(scratch, double, bins);
    if (!frequency) {
        return NO_MEMORY(input->request->context);
    }
    for (int i = 0; i < bins; i++) {
        frequency[i] = (i + 1) * width;
    }
    struct available_bins available = {.input = input->measurement.path,
                                       .frequency = frequency,
                                       .bins = bins,
                                       .bin_width = width,
                                       .nyquist = loaded->rate / 2};
    TRY(plan_bands(input->request->context, arena, &bands, &available, &loaded->plan));
    for (int i = 0; i < loaded->plan.bins; i++) {
        loaded->plan.bin[i]++; /* the available ones start at FFT bin 1 */
    }
    return check_memory(input, loaded);
}

struct welch_settings welch_settings_of(const struct map_input *input,
                                        const struct loaded_case *loaded) {
    const tyto_map_options *options = input->request->options;
    return (struct welch_settings){
        .channels = loaded->wiring.count,
        .block = loaded->block,
        .hop = max_int(1, (int)lround(loaded->block * (1 - options->overlap_percent / 100))),
        .threads = input->request->context->threads,
        .rate = loaded->rate,
        .window = options->window,
        .bins = loaded->plan.bin,
        .bin_count = loaded->plan.bins,
    };
}
