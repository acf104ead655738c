#include "map/fit/problem.h"

#include "map/fit/tuning.h"

#include <stdlib.h>

#define SILENCE 1e-12 /* of the strongest bin's power */

/* A bin near a strong tone holds little but that tone's leakage, with the phases of the tone's
 * frequency. It would show a source at another place. */
static bool is_leakage(const struct spectra *spectra, const double *power, int bin) {
    enum { REACH = 12 };
    double leaked = 0;
    for (int other = max_int(bin - REACH, 0); other < min_int(bin + REACH + 1, spectra->bins);
         other++) {
        double apart =
            fabs(spectra->frequency[other] - spectra->frequency[bin]) * spectra->block_seconds;
        leaked += power[other] * window_leakage(spectra->lag_loss, apart);
    }
    return leaked > power[bin];
}

struct ranked_bin {
    int index;
    double power;
};

static int by_falling_power(const void *first, const void *second) {
    const struct ranked_bin *a = first, *b = second;
    return a->power != b->power ? (a->power < b->power) - (a->power > b->power)
                                : a->index - b->index;
}

/* Each stretch of the spectrum gives its strongest bin, which finds tones, and its median one,
 * which holds many samples of a room where a tone holds one. */
static int choose_bins(struct ranked_bin *usable, int count, const double *frequency, int *chosen) {
    if (count <= SURVEY_BINS) {
        for (int i = 0; i < count; i++) {
            chosen[i] = usable[i].index;
        }
        return count;
    }
    /* Low bins are spaced closer, as low bands are narrower. */
    double total = 0;
    for (int i = 0; i < count; i++) {
        total += 1 / sqrt(frequency[usable[i].index]);
    }
    int taken = 0;
    for (int first = 0, end = 0; first < count; first = end) {
        int stretches = (SURVEY_BINS - taken) / 2;
        double width = 0;
        while (end < count - 2 * (stretches - 1) &&
               (end < first + 2 || stretches == 1 || width < total / stretches)) {
            width += 1 / sqrt(frequency[usable[end++].index]);
        }
        total -= width;
        qsort(usable + first, end - first, sizeof *usable, by_falling_power);
        chosen[taken++] = usable[first].index;
        chosen[taken++] = usable[(first + end) / 2].index;
    }
    return taken;
}

void problem_add_bins(struct arena *arena, struct fit_problem *problem, const int *index,
                      int count) {
    const struct map_task *task = problem->task;
    count = min_int(count, FIT_MAX_BINS - problem->bins);
    for (int i = 0; i < count; i++) {
        struct fit_bin *bin = &problem->bin[problem->bins];
        *bin = bin_create(arena, problem->microphones);
        if (arena->failed) {
            return;
        }
        bin_load(task, index[i], NULL, bin);
        problem->beam_width =
            fmin(problem->beam_width,
                 beam_width(task->field, task->z, task->spectra->frequency[index[i]]));
        problem->bins++;
    }
}

int problem_nearest_bin(const struct fit_problem *problem, int index) {
    int nearest = 0;
    for (int b = 1; b < problem->bins; b++) {
        if (abs(problem->bin[b].index - index) < abs(problem->bin[nearest].index - index)) {
            nearest = b;
        }
    }
    return nearest;
}

bool problem_create(struct arena *arena, const struct map_task *task, struct fit_problem *problem) {
    const struct geometry *array = &task->field->array;
    const struct spectra *spectra = task->spectra;
    int size = array->count, workers = min_int(task->threads, spectra->bins);
    *problem = (struct fit_problem){
        .task = task,
        .microphones = size,
        .capacity = min_int(FIT_MAX_POINTS, 3 * size / 4),
        .workers = workers,
        .centre = geometry_centroid(array),
        .aperture = geometry_aperture(array),
        .spacing = NEW(arena, double, size *size),
        .usable = NEW(arena, bool, spectra->bins),
        .bin = NEW(arena, struct fit_bin, FIT_MAX_BINS),
        .beam_width = INFINITY,
        .scratch = NEW(arena, double complex, workers *bin_scratch_size(size)),
    };
    double *power = NEW(arena, double, spectra->bins), strongest = 0;
    struct ranked_bin *usable = NEW(arena, struct ranked_bin, spectra->bins);
    if (arena->failed) {
        return false;
    }
    for (int i = 0; i < size * size; i++) {
        problem->spacing[i] = fmax(
            point_distance(array->position[i / size], array->position[i % size]), 1e-9);
    }
    for (int bin = 0; bin < spectra->bins; bin++) {
        power[bin] = spectra_mean_power(spectra, bin);
        strongest = fmax(strongest, power[bin]);
    }
    int count = 0, chosen[FIT_MAX_BINS];
    for (int bin = 0; bin < spectra->bins; bin++) {
        problem->usable[bin] = power[bin] > SILENCE * strongest && !is_leakage(spectra, power, bin);
        if (problem->usable[bin]) {
            usable[count++] = (struct ranked_bin){.index = bin, .power = power[bin]};
        }
    }
    problem_add_bins(arena, problem, chosen, choose_bins(usable, count, spectra->frequency, chosen));
    return !arena->failed;
}
