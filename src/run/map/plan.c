#include "run/map/plan.h"

#include "run/map/notable_sound.h"
#include "run/map/stretch.h"

/* A block lasts at least this many transits of sound across the array. */
#define TRANSITS_PER_BLOCK 8.0
/* An array that listens all round may be this many times smaller than a wavelength. */
#define SOLID_REACH 4.0
/* The default bands end at this Helmholtz number. */
#define HIGHEST_HELMHOLTZ 40.0
#define HIGHEST_AUDIBLE_HZ 20000.0
/* An added band lies at least at this share of the array's usual lowest frequency. */
#define LOWEST_ADDED 0.25
#define ADDED_BYTES 1e9 /* The matrices of all added bands stay within this. */
/* The fit needs this many bins to time echoes, however few the bands hold. */
enum { FIT_BINS = 112 };
enum { TONE_BINS = 3 }; /* A tone on the edge of the bands spreads over this many beyond it. */

static double lowest_usual(const struct map_input *input) {
    return input->field.speed / input->aperture /
           (input->coordinates == COORDINATES_GLOBE ? SOLID_REACH : 1);
}

/* Up to this frequency, one band's map has no grating lobes. */
static double highest_unambiguous(const struct map_input *input, double limit) {
    if (input->coordinates == COORDINATES_GLOBE) {
        return fmin(SOLID_REACH * lowest_usual(input) * sqrt(input->field.array.count) / 2, limit);
    }
    const tyto_region *region = &input->region;
    double half = fmax(region->x_max - region->x_min, region->y_max - region->y_min) / 2;
    double sine_span =
        input->coordinates == COORDINATES_PLANE ? 2 * half / hypot(half, input->z) : 2;
    return aliasing_frequency(&input->field, sine_span, limit);
}

struct band_request recording_request(const struct map_input *input, double rate) {
    double lowest = lowest_usual(input);
    double highest = highest_unambiguous(
        input, fmin(HIGHEST_HELMHOLTZ * lowest, fmax(HIGHEST_AUDIBLE_HZ, 4 * lowest)));
    struct band_request request =
        request_of_recording(input->request->options, lowest, highest, rate / 2);
    if (is_fit(input->request->method)) {
        request.support_low = lowest;
        request.support_high = highest;
        request.support_bins = FIT_BINS;
        request.margin_bins = TONE_BINS;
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

/* Grating lobes move with frequency, so they mislead only the methods that map each band alone. */
static void drop_unmappable(const struct map_input *input, const struct band_request *usual,
                            double nyquist, double share[THIRDS]) {
    double highest = usual->high;
    for (int i = 0; i < THIRDS; i++) {
        highest = fmax(highest, share[i] > 0 ? third_at(i).name_hz : 0);
    }
    if (!is_fit(input->request->method) && highest > usual->high) {
        highest = highest_unambiguous(input, 1.01 * highest);
    }
    for (int i = 0; i < THIRDS; i++) {
        double name = third_at(i).name_hz;
        bool is_usual = name >= usual->low && name <= usual->high;
        if (is_usual || name > fmin(highest, nyquist) ||
            name < LOWEST_ADDED * lowest_usual(input)) {
            share[i] = 0;
        }
    }
}

/* Takes the thirds with the largest shares first, as far as their matrices have room. */
static third_set take_affordable(const struct map_input *input, const struct loaded_case *loaded,
                                 double share[THIRDS]) {
    const tyto_map_options *options = input->request->options;
    /* A background is not averaged, and its bands must be the same. */
    bool averages = options->average_s > 0 && !options->background;
    double copies = 1 + (averages ? options->average_s / options->interval_s : 0);
    double bytes_per_hz = copies * sizeof(double complex) * square(loaded->wiring.count) *
                          loaded->block / loaded->rate;
    double room_hz = ADDED_BYTES / bytes_per_hz;
    third_set taken = 0;
    for (int turn = 0; turn < THIRDS; turn++) {
        int best = 0;
        for (int i = 1; i < THIRDS; i++) {
            if (share[i] > share[best]) {
                best = i;
            }
        }
        double width = third_at(best).high_hz - third_at(best).low_hz;
        if (share[best] > 0 && width <= room_hz) {
            taken |= (third_set)1 << best;
            room_hz -= width;
        }
        share[best] = 0;
    }
    return taken;
}

/* The default bands take in the notable sound beyond the array's usual range. A model has its own
 * range, and the search for a motion needs a wide beam. */
static tyto_status choose_added(const struct map_input *input, const struct band_request *usual,
                                struct loaded_case *loaded) {
    const struct map_request *request = input->request;
    if (loaded->added_is_chosen || usual->asked || request->model || request->moves) {
        return TYTO_OK;
    }
    double share[THIRDS] = {0};
    if (request->options->difference || request->options->background) {
        /* Inputs that are compared need the same bands, whichever of them has the sound. */
        for (int i = 0; i < THIRDS; i++) {
            share[i] = third_at(i).name_hz <= loaded->rate / 2 ? THIRDS - i : 0;
        }
    } else {
        TRY(find_notable_sound(input, loaded, share));
    }
    drop_unmappable(input, usual, loaded->rate / 2, share);
    loaded->added = take_affordable(input, loaded, share);
    if (input->cursor) {
        /* Each later stretch starts as a copy of this case, and so gets the same bands. */
        input->cursor->wired.added = loaded->added;
        input->cursor->wired.added_is_chosen = true;
    }
    return TYTO_OK;
}

tyto_status plan_recording(const struct map_input *input, struct arena *arena,
                           struct arena *scratch, int64_t frames, struct loaded_case *loaded) {
    struct band_request bands = recording_request(input, loaded->rate);
    TRY(choose_block(input, &bands, frames, loaded));
    TRY(choose_added(input, &bands, loaded));
    bands.added = loaded->added;
    /* The bin at the Nyquist frequency has no phase. */
    int bins = loaded->block / 2 - (bands.added != 0);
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
        .hop = welch_hop(loaded->block, options->overlap_percent),
        .threads = input->request->context->threads,
        .rate = loaded->rate,
        .window = options->window,
        .bins = loaded->plan.bin,
        .bin_count = loaded->plan.bins,
        .with_thirds = true,
    };
}
