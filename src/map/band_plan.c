#include "map/band_plan.h"

#include <math.h>
#include <stdlib.h>

/* Frequencies that differ by this share differ only by rounding. */
#define NAME_TOLERANCE 1e-6
/* A stored line may lie off the frequency asked for by this share. */
#define LINE_TOLERANCE 0.06
enum { BINS_PER_BAND = 4, BINS_BELOW_LINE = 10 };

static struct band_request request_of(const tyto_map_options *options, tyto_band_width usual) {
    bool listed = options->frequency_count > 0;
    return (struct band_request){
        .width = options->band != TYTO_BAND_AUTO ? options->band
                 : listed                        ? TYTO_BAND_NARROW
                                                 : usual,
        .frequency = options->frequencies_hz,
        .count = options->frequency_count,
        .low = options->range_hz[0],
        .high = options->range_hz[1],
        .asked = listed || options->range_hz[1] > 0,
    };
}

struct band_request request_of_stored(const tyto_map_options *options) {
    struct band_request request = request_of(options, TYTO_BAND_NARROW);
    if (!request.asked) {
        request.high = INFINITY;
    }
    return request;
}

struct band_request request_of_recording(const tyto_map_options *options, double low, double high,
                                         double nyquist) {
    struct band_request request = request_of(options, TYTO_BAND_THIRD);
    if (request.asked) {
        return request;
    }
    int top = band_number(request.width, fmin(high, nyquist));
    while (band_numbered(request.width, top).high_hz > nyquist ||
           band_numbered(request.width, top).name_hz > high) {
        top--;
    }
    request.high = band_numbered(request.width, top).name_hz;
    request.low = fmin(low, request.high);
    return request;
}

double request_bin_width(const struct band_request *request) {
    double lowest = request->count > 0 ? INFINITY : request->low;
    for (int i = 0; i < request->count; i++) {
        lowest = fmin(lowest, request->frequency[i]);
    }
    if (request->width == TYTO_BAND_NARROW) {
        return lowest / BINS_BELOW_LINE;
    }
    struct band band = band_numbered(request->width, band_number(request->width, lowest));
    return (band.high_hz - band.low_hz) / BINS_PER_BAND;
}

static struct band band_holding(tyto_band_width width, double frequency,
                                const struct available_bins *available) {
    if (width != TYTO_BAND_NARROW) {
        struct band band = band_numbered(width, band_number(width, frequency));
        band_find_bins(&band, available->frequency, available->bins, available->bin_width);
        return band;
    }
    int bin = nearest_bin(available->frequency, available->bins, frequency);
    double reach = available->bin_width > 0 ? available->bin_width / 2 : LINE_TOLERANCE * frequency;
    bool near = fabs(available->frequency[bin] - frequency) <= reach * (1 + NAME_TOLERANCE);
    return near && (available->nyquist == 0 || frequency <= available->nyquist)
               ? band_of_bin(available->frequency, bin, available->bin_width)
               : (struct band){.name_hz = frequency, .low_hz = frequency, .high_hz = frequency};
}

static bool is_added(const struct band_request *request, double name) {
    int middle = third_index(name);
    int reach = request->width == TYTO_BAND_OCTAVE;
    bool added = false;
    for (int i = max_int(middle - reach, 0); i <= min_int(middle + reach, THIRDS - 1); i++) {
        added |= request->added >> i & 1;
    }
    return added;
}

static bool in_range(const struct band_request *request, double name) {
    return (name >= request->low * (1 - NAME_TOLERANCE) &&
            name <= request->high * (1 + NAME_TOLERANCE)) ||
           is_added(request, name);
}

/* Counts the bands, and writes them unless `bands` is NULL. */
static int list_bands(const struct band_request *request, const struct available_bins *available,
                      struct band *bands) {
    struct band unused;
    int count = 0;
    if (request->count > 0) {
        for (; count < request->count && bands; count++) {
            bands[count] = band_holding(request->width, request->frequency[count], available);
        }
        return request->count;
    }
    if (request->width == TYTO_BAND_NARROW) {
        for (int bin = 0; bin < available->bins; bin++) {
            if (in_range(request, available->frequency[bin])) {
                *(bands ? &bands[count] : &unused) =
                    band_of_bin(available->frequency, bin, available->bin_width);
                count++;
            }
        }
        return count;
    }
    double low = request->low > 0 ? request->low : available->frequency[0];
    double high = isinf(request->high) ? available->frequency[available->bins - 1] : request->high;
    if (request->added) {
        low = fmin(low, available->frequency[0]);
        high = fmax(high, available->frequency[available->bins - 1]);
    }
    for (int n = band_number(request->width, low); n <= band_number(request->width, high); n++) {
        struct band band = band_numbered(request->width, n);
        band_find_bins(&band, available->frequency, available->bins, available->bin_width);
        if (in_range(request, band.name_hz) && (request->asked || band.count > 0)) {
            *(bands ? &bands[count] : &unused) = band;
            count++;
        }
    }
    return count;
}

static int by_name(const void *first, const void *second) {
    const struct band *a = first, *b = second;
    return (a->name_hz > b->name_hz) - (a->name_hz < b->name_hz);
}

static tyto_band_state state_of(tyto_context *context, const struct band_request *request,
                                const struct band *band, const struct available_bins *available) {
    bool is_one_bin = band->bin_width == 0;
    if (available->nyquist > 0 && band->low_hz >= available->nyquist) {
        context_warn(context, "%s: the %g Hz band lies above the Nyquist frequency, %g Hz",
                     available->input, band->name_hz, available->nyquist);
        return TYTO_BAND_ABOVE_NYQUIST;
    }
    if (band->count == 0) {
        context_warn(context, "%s: the %g Hz band holds no bin; the nearest is at %g Hz",
                     available->input, band->name_hz,
                     available->frequency[nearest_bin(available->frequency, available->bins,
                                                      band->name_hz)]);
        return TYTO_BAND_NO_BIN;
    }
    double top = available->frequency[available->bins - 1] + available->bin_width / 2;
    if (!is_one_bin && band->high_hz > top && !request->added) {
        context_warn(context,
                     "%s: the %g Hz band reaches past the last bin, and counts only up to %g Hz",
                     available->input, band->name_hz, available->frequency[available->bins - 1]);
    }
    return TYTO_BAND_MAPPED;
}

enum need { UNUSED, SUPPORT, ASKED };

/* Widens every stretch of needed bins, two bins upward for each downward: high ones see sharper. */
static void add_support(const struct band_request *request, const struct available_bins *available,
                        int count, enum need *need) {
    for (int pass = 0; count < request->support_bins && pass < 3 * request->support_bins; pass++) {
        int step = pass % 3 == 2 ? -1 : 1;
        /* Against the direction of growth, so that a stretch gains one bin. */
        for (int bin = step > 0 ? available->bins - 1 : 0;
             bin - step >= 0 && bin - step < available->bins; bin -= step) {
            if (need[bin] == UNUSED && need[bin - step] != UNUSED &&
                available->frequency[bin] >= request->support_low &&
                available->frequency[bin] <= request->support_high) {
                need[bin] = SUPPORT;
                count++;
            }
        }
    }
}

static void add_margins(int margin, int bins, enum need *need) {
    for (int bin = 0; bin < bins; bin++) {
        int end = need[bin] == ASKED ? min_int(bin + margin + 1, bins) : 0;
        for (int other = max_int(bin - margin, 0); other < end; other++) {
            if (need[other] == UNUSED) {
                need[other] = SUPPORT;
            }
        }
    }
}

/* Neighbouring bands share the bin on their edge. */
static void gather_bins(const struct band_request *request, const struct available_bins *available,
                        enum need *need, struct band_plan *plan) {
    int asked = 0;
    for (const struct band *band = plan->band; band < plan->band + plan->bands; band++) {
        for (int bin = band->first; bin < band->first + band->count; bin++) {
            asked += need[bin] == UNUSED;
            need[bin] = ASKED;
        }
    }
    add_support(request, available, asked, need);
    add_margins(request->margin_bins, available->bins, need);
    for (int bin = 0; bin < available->bins; bin++) {
        if (need[bin] != UNUSED) {
            plan->asked[plan->bins] = need[bin] == ASKED;
            plan->bin[plan->bins++] = bin;
        }
    }
    int place = 0;
    for (struct band *band = plan->band; band < plan->band + plan->bands; band++) {
        while (band->count > 0 && plan->bin[place] < band->first) {
            place++;
        }
        band->first = place;
    }
}

tyto_status plan_bands(tyto_context *context, struct arena *arena,
                       const struct band_request *request, const struct available_bins *available,
                       struct band_plan *plan) {
    if (available->bins == 0) {
        return BAD_INPUT(context, "%s has no frequency above 0 Hz", available->input);
    }
    int listed = list_bands(request, available, NULL);
    *plan = (struct band_plan){
        .width = request->width,
        .band = NEW(arena, struct band, listed),
        .state = NEW(arena, tyto_band_state, listed),
        .bin = NEW(arena, int, available->bins),
        .asked = NEW(arena, bool, available->bins),
    };
    enum need *need = NEW(arena, enum need, available->bins);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    list_bands(request, available, plan->band);
    qsort(plan->band, listed, sizeof *plan->band, by_name);
    for (int i = 0; i < listed; i++) {
        if (i == 0 || plan->band[i].name_hz != plan->band[plan->bands - 1].name_hz) {
            struct band *band = &plan->band[plan->bands];
            *band = plan->band[i];
            plan->state[plan->bands] = state_of(context, request, band, available);
            if (plan->state[plan->bands++] != TYTO_BAND_MAPPED) {
                band->count = 0;
            }
        }
    }
    gather_bins(request, available, need, plan);
    if (plan->bins == 0) {
        return BAD_INPUT(
            context, "%s has nothing in the bands asked for: its %d frequenc%s from %g to %g Hz",
            available->input, available->bins, available->bins == 1 ? "y runs" : "ies run",
            available->frequency[0], available->frequency[available->bins - 1]);
    }
    return TYTO_OK;
}
