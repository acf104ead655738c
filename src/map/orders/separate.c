#include "map/orders/separate.h"

#include "dsp/bands.h"
#include "dsp/linalg.h"

#include <string.h>

/* A microphone's gain and phase are taken to be good to this share of its pressure: about 1 dB and
 * 6 degrees. That bounds how alike two sources may look and still be told apart. */
#define MICROPHONE_ERROR 0.1
/* A level is given if it is this many times its floor. Noise in three bins reaches that once in
 * 100,000 times. */
#define LEAST_OVER_FLOOR 6.0
/* This share of the number of microphones on the diagonal lets two sources share a place. */
#define DIAGONAL_LOAD 1e-9
/* A source this many beams from a louder one is taken for a part of it, as the ranking does. */
#define SAME_PLACE_BEAMS 0.5
enum { MOST_SPEEDS = 51 };

/* These are the means over the frames of one speed, for one source and order. */
struct order_fit {
    double power, noise, floor;
};

struct speed {
    int frames;
    const struct order_frame **frame;
    double turns_per_s, time_s; /* These are the means over the frames. */
};

struct separation {
    const struct order_spectra *spectra;
    int count;
    double unit_power;
    bool is_tracked[MOST_TRACKED_SOURCES];
    double *delay_s, *gain;   /* [count][channels], from the reference to each microphone */
    double complex *steering; /* [count][channels] */
    double complex *heard;    /* [BINS_OF_ORDER][channels] */
};

static void trace_sources(struct separation *s, const struct sound_field *field,
                          const tyto_point *places, double beam_m) {
    for (int i = 0; i < s->count; i++) {
        s->is_tracked[i] = true;
        for (int louder = 0; louder < i; louder++) {
            s->is_tracked[i] &=
                !s->is_tracked[louder] ||
                point_distance(places[i], places[louder]) > SAME_PLACE_BEAMS * beam_m;
        }
    }
    for (int i = 0; i < s->count * field->array.count; i++) {
        tyto_point place = places[i / field->array.count],
                   microphone = field->array.position[i % field->array.count];
        s->delay_s[i] =
            (path_length(field, place, microphone) - path_length(field, place, field->reference)) /
            field->speed;
        s->gain[i] = reference_spreading(field, place) / spreading_length(field, place, microphone);
    }
}

/* Loads what the microphones hear, and gives the sum of its squares. */
static double hear_order(const struct separation *s, const struct order_frame *frame, int order) {
    int channels = s->spectra->channels;
    for (int bin = 0; bin < BINS_OF_ORDER; bin++) {
        const float *parts = frame->amplitude + (order * BINS_OF_ORDER + bin) * 2 * channels;
        for (int m = 0; m < channels; m++) {
            s->heard[bin * channels + m] = CMPLX(parts[m], parts[channels + m]);
        }
    }
    return real_dot(s->heard, s->heard, BINS_OF_ORDER * channels);
}

/* Fits the chosen sources at once, by least squares, to one order of one frame, and adds this share
 * of the result to each one's fit. */
static void fit_frame(const struct separation *s, const struct order_frame *frame, int order,
                      const int *chosen, int count, double share, struct order_fit *fits) {
    int channels = s->spectra->channels;
    double total = hear_order(s, frame, order), log_determinant = 0;
    double hertz = (order + 1) * s->spectra->step * frame->turns_per_s;
    for (int i = 0; i < count * channels; i++) {
        int path = chosen[i / channels] * channels + i % channels;
        s->steering[i] = s->gain[path] * cexp(-2 * PI * I * hertz * s->delay_s[path]);
    }
    double complex inverse[MOST_TRACKED_SOURCES * MOST_TRACKED_SOURCES],
        beams[MOST_TRACKED_SOURCES * BINS_OF_ORDER], own[MOST_TRACKED_SOURCES * BINS_OF_ORDER];
    multiply(ADJOINT, AS_IS, count, count, channels, 1, s->steering, s->steering, 0, inverse);
    for (int i = 0; i < count; i++) {
        inverse[i * (count + 1)] += DIAGONAL_LOAD * channels;
    }
    if (!invert_positive(count, inverse, &log_determinant)) {
        return;
    }
    multiply(ADJOINT, AS_IS, count, BINS_OF_ORDER, channels, 1, s->steering, s->heard, 0, beams);
    multiply(AS_IS, AS_IS, count, BINS_OF_ORDER, count, 1, inverse, beams, 0, own);
    /* What the sources leave shows the noise of one microphone, which the fit amplifies. */
    double left = fmax(total - real_dot(beams, own, count * BINS_OF_ORDER), 0) / (channels - count);
    for (int i = 0; i < count; i++) {
        struct order_fit *fit = &fits[chosen[i]];
        double amplification = share * creal(inverse[i * (count + 1)]);
        for (int bin = 0; bin < BINS_OF_ORDER; bin++) {
            fit->power += share * norm2(own[bin * count + i]);
        }
        fit->noise += amplification * left;
        fit->floor += amplification * LEAST_OVER_FLOOR *
                      fmax(left, square(MICROPHONE_ERROR) * total / channels);
    }
}

static void fit_speed(const struct separation *s, const struct speed *speed, int order,
                      const int *chosen, int count, struct order_fit *fits) {
    memset(fits, 0, MOST_TRACKED_SOURCES * sizeof *fits);
    for (int i = 0; i < speed->frames && count > 0; i++) {
        fit_frame(s, speed->frame[i], order, chosen, count, 1.0 / speed->frames, fits);
    }
}

static bool stands_out(const struct order_fit *fit) {
    return fit->power > fit->floor;
}

/* Leaves out the source that stands out least, again and again, until all that remain stand out.
 * Of sources that look alike at a low frequency, the one that fits best so gets their sound. */
static void eliminate_sources(const struct separation *s, const struct speed *speed, int order,
                              int *chosen, int count, struct order_fit *fits) {
    while (count > 0) {
        int least = 0;
        for (int i = 1; i < count; i++) {
            const struct order_fit *own = &fits[chosen[i]], *other = &fits[chosen[least]];
            if (own->power * other->floor < other->power * own->floor) {
                least = i;
            }
        }
        if (stands_out(&fits[chosen[least]])) {
            return;
        }
        chosen[least] = chosen[--count];
        fit_speed(s, speed, order, chosen, count, fits);
    }
}

static void set_power(tyto_order_level *level, double power, double unit_power) {
    level->power = power;
    level->level_db = 10 * log10(power / unit_power);
    level->level_dba = level->level_db + a_weighting_db(level->frequency_hz);
}

/* Gives every source its level of one order at one speed. Their levels lie `stride` apart, after
 * that of the microphones. */
static void share_out(const struct separation *s, const struct speed *speed, int order,
                      tyto_order_level *levels, int stride) {
    double mean = 0;
    for (int i = 0; i < speed->frames; i++) {
        if (order >= speed->frame[i]->orders) {
            return;
        }
        mean += hear_order(s, speed->frame[i], order) / (speed->frames * s->spectra->channels);
    }
    set_power(levels, mean, s->unit_power);
    int chosen[MOST_TRACKED_SOURCES], count = 0;
    for (int i = 0; i < s->count; i++) {
        if (s->is_tracked[i]) {
            chosen[count++] = i;
        }
    }
    struct order_fit of_all[MOST_TRACKED_SOURCES], of_few[MOST_TRACKED_SOURCES];
    fit_speed(s, speed, order, chosen, count, of_all);
    memcpy(of_few, of_all, sizeof of_few);
    eliminate_sources(s, speed, order, chosen, count, of_few);
    for (int i = 0; i < s->count; i++) {
        tyto_order_level *level = levels + (i + 1) * stride;
        const struct order_fit *fit = stands_out(&of_all[i]) ? &of_all[i] : &of_few[i];
        if (stands_out(fit)) {
            set_power(level, fit->power - fit->noise, s->unit_power);
            level->doubtful = fit != &of_all[i];
        }
        if (s->is_tracked[i]) {
            level->floor_db = 10 * log10((of_all[i].floor - of_all[i].noise) / s->unit_power);
        }
    }
}

/* Sorts the frames into even classes, which are at least 1 % apart, and gives how many have any.
 * `listed` has room for all frames. */
static int classify_speeds(const struct order_spectra *spectra, const struct order_frame **listed,
                           struct speed speeds[MOST_SPEEDS]) {
    const struct order_frame *end = spectra->frame + spectra->frames;
    double slowest = INFINITY, fastest = 0;
    for (const struct order_frame *frame = spectra->frame; frame < end; frame++) {
        slowest = fmin(slowest, frame->turns_per_s);
        fastest = fmax(fastest, frame->turns_per_s);
    }
    double width = fmax((fastest - slowest) / (MOST_SPEEDS - 1), 0.01 * fastest);
    int count = 0;
    for (int step = 0; step < MOST_SPEEDS; step++) {
        struct speed speed = {.frame = listed};
        for (const struct order_frame *frame = spectra->frame; frame < end; frame++) {
            if (lround((frame->turns_per_s - slowest) / width) == step) {
                speed.frame[speed.frames++] = frame;
                speed.turns_per_s += (frame->turns_per_s - speed.turns_per_s) / speed.frames;
                speed.time_s += (frame->middle_s - speed.time_s) / speed.frames;
            }
        }
        if (speed.frames > 0) {
            speeds[count++] = speed;
            listed += speed.frames;
        }
    }
    return count;
}

static void separate_in(struct arena *arena, const struct separation *s,
                        const struct order_frame **listed, struct run_up *run_up) {
    struct speed speeds[MOST_SPEEDS];
    run_up->speeds = classify_speeds(s->spectra, listed, speeds);
    run_up->level = NEW(arena, tyto_order_level, count_order_levels(run_up));
    int of_source = run_up->orders * run_up->speeds;
    for (int i = 0; run_up->level && i < of_source; i++) {
        const struct speed *speed = &speeds[i % run_up->speeds];
        int index = i / run_up->speeds;
        double order = (index + 1) * s->spectra->step;
        for (int source = 0; source < run_up->sources; source++) {
            run_up->level[source * of_source + i] =
                (tyto_order_level){.source = source,
                                   .order = order,
                                   .rpm = 60 * speed->turns_per_s,
                                   .frequency_hz = order * speed->turns_per_s,
                                   .time_s = speed->time_s,
                                   .power = NAN,
                                   .level_db = NAN,
                                   .level_dba = NAN,
                                   .floor_db = NAN};
        }
        share_out(s, speed, index, &run_up->level[i], of_source);
    }
}

struct run_up separate_orders(struct arena *arena, const struct order_spectra *spectra,
                              const struct sound_field *field, const tyto_point *places, int count,
                              double beam_m, double unit_power) {
    struct arena scratch = {0};
    int channels = spectra->channels;
    struct separation s = {.spectra = spectra,
                           .count = count,
                           .unit_power = unit_power,
                           .delay_s = NEW(&scratch, double, count *channels),
                           .gain = NEW(&scratch, double, count *channels),
                           .steering = NEW(&scratch, double complex, count *channels),
                           .heard = NEW(&scratch, double complex, BINS_OF_ORDER *channels)};
    struct run_up run_up = {.sources = count + 1, .orders = spectra->orders};
    const struct order_frame **listed = NEW(&scratch, const struct order_frame *, spectra->frames);
    if (!scratch.failed) {
        trace_sources(&s, field, places, beam_m);
        separate_in(arena, &s, listed, &run_up);
    }
    arena->failed |= scratch.failed;
    arena_release(&scratch);
    return arena->failed ? (struct run_up){0} : run_up;
}
