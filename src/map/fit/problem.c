#include "map/fit/problem.h"

#include "base/parallel.h"
#include "map/fit/tuning.h"

#include <stdlib.h>

/* A bin with less than this share of the strongest one's power holds only rounding errors. */
#define SILENCE 1e-12

/* A bin near a strong tone holds little but that tone's leakage, with the phases of the tone's
 * frequency. It would show a source at another place. */
static bool is_leakage(const struct csm *csm, const double *power, int bin) {
    enum { REACH = 12 };
    double leaked = 0;
    for (int other = max_int(bin - REACH, 0); other < min_int(bin + REACH + 1, csm->bins);
         other++) {
        double apart = fabs(csm->frequency[other] - csm->frequency[bin]) * csm->block_seconds;
        leaked += power[other] * window_leakage(csm->lag_loss, apart);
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
static int choose_bins(struct ranked_bin *usable, int count, int most, const double *frequency,
                       int *chosen) {
    if (count <= most) {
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
        int stretches = (most - taken) / 2;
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

static int by_index(const void *first, const void *second) {
    return *(const int *)first - *(const int *)second;
}

/* The bins that were asked for get at least half of the places, however few they are. */
static int choose_survey(const struct fit_problem *problem, const double *power,
                         struct ranked_bin *usable, int *chosen) {
    const struct map_task *task = problem->task;
    int count = 0, asked = 0;
    for (int pass = 0; pass < 2; pass++) {
        asked = count;
        for (int bin = 0; bin < task->csm->bins; bin++) {
            if (problem->usable[bin] && task->asked[bin] == (pass == 0)) {
                usable[count++] = (struct ranked_bin){.index = bin, .power = power[bin]};
            }
        }
    }
    if (asked == 0) {
        return 0;
    }
    int places = max_int(SURVEY_BINS / 2, round_up(SURVEY_BINS * asked / count, 2));
    int taken = choose_bins(usable, asked, places, task->csm->frequency, chosen);
    int left = (SURVEY_BINS - taken) / 2 * 2;
    if (left > 0) {
        taken +=
            choose_bins(usable + asked, count - asked, left, task->csm->frequency, chosen + taken);
    }
    qsort(chosen, taken, sizeof *chosen, by_index);
    return taken;
}

struct loading {
    struct fit_problem *problem;
    const int *index;
};

static void load_bin(void *data, int i, int worker) {
    (void)worker;
    const struct loading *loading = data;
    const struct fit_problem *problem = loading->problem;
    bin_load(problem->task, loading->index[i], NULL, &problem->bin[problem->bins + i]);
}

void problem_add_bins(struct arena *arena, struct fit_problem *problem, const int *index,
                      int count) {
    const struct map_task *task = problem->task;
    count = min_int(count, FIT_MAX_BINS - problem->bins);
    for (int i = 0; i < count; i++) {
        double beam = beam_width(task->field, task->z, task->csm->frequency[index[i]]);
        problem->beam_width = fmin(problem->beam_width, beam);
        problem->bin[problem->bins + i] = bin_create(arena, problem->microphones);
    }
    if (!arena->failed) {
        parallel_for(problem->workers, count, load_bin,
                     &(struct loading){.problem = problem, .index = index});
        problem->bins += count;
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

static tyto_point line_axis(const struct geometry *array) {
    tyto_point longest = {0};
    for (int i = 1; i < array->count && geometry_is_linear(array); i++) {
        tyto_point line = point_minus(array->position[i], array->position[0]);
        line.z = 0;
        if (point_length(line) > point_length(longest)) {
            longest = line;
        }
    }
    return point_unit(longest);
}

static tyto_region bounds_of(const struct grid *view) {
    double reach =
        (view->z - view->centre.z) * (view->coordinates == COORDINATES_DISC ? PI / 2 : PI);
    tyto_point c = view->centre;
    return view->coordinates == COORDINATES_PLANE
               ? view->region
               : (tyto_region){c.x - reach, c.x + reach, c.y - reach, c.y + reach};
}

bool problem_create(struct arena *arena, const struct map_task *task, struct fit_problem *problem) {
    const struct geometry *array = &task->field->array;
    const struct csm *csm = task->csm;
    int size = array->count, workers = min_int(task->threads, csm->bins);
    *problem = (struct fit_problem){
        .task = task,
        .microphones = size,
        .capacity = min_int(FIT_MAX_POINTS, 3 * size / 4),
        .workers = workers,
        .centre = geometry_centroid(array),
        .aperture = geometry_aperture(array),
        .axis = line_axis(array),
        .spacing = NEW(arena, double, size *size),
        .patch = NEW(arena, int, size *PATCH_MICROPHONES),
        .usable = NEW(arena, bool, csm->bins),
        .bin = NEW(arena, struct fit_bin, FIT_MAX_BINS),
        .beam_width = INFINITY,
        .scratch = NEW(arena, double complex, workers *bin_scratch_size(size)),
    };
    problem->view = (struct grid){.region = task->region,
                                  .z = task->z,
                                  .coordinates = task->coordinates,
                                  .centre = problem->centre};
    problem->bounds = bounds_of(&problem->view);
    double *power = NEW(arena, double, csm->bins), strongest = 0;
    struct ranked_bin *usable = NEW(arena, struct ranked_bin, csm->bins);
    if (arena->failed) {
        return false;
    }
    for (int i = 0; i < size * size; i++) {
        problem->spacing[i] =
            fmax(point_distance(array->position[i / size], array->position[i % size]), 1e-9);
    }
    for (int i = 0; i < size; i++) {
        tyto_point offset = point_minus(array->position[i], problem->centre);
        problem->mean_square_radius +=
            (square(offset.x) + square(offset.y)) / square(problem->aperture) / size;
        int *patch = problem->patch + i * PATCH_MICROPHONES;
        patch[0] = i;
        geometry_neighbours(array, i, min_int(PATCH_MICROPHONES, size) - 1, patch + 1);
    }
    for (int bin = 0; bin < csm->bins; bin++) {
        power[bin] = csm_mean_power(csm, bin);
        strongest = fmax(strongest, power[bin]);
    }
    for (int bin = 0; bin < csm->bins; bin++) {
        problem->usable[bin] = power[bin] > SILENCE * strongest && !is_leakage(csm, power, bin);
    }
    int chosen[FIT_MAX_BINS];
    problem_add_bins(arena, problem, chosen, choose_survey(problem, power, usable, chosen));
    return !arena->failed;
}
