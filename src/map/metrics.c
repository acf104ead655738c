#include "map/metrics.h"

#include "dsp/assignment.h"

#include <stdlib.h>

/* The paper sums a source's level within this many apertures. */
#define REGION_RADIUS 0.05

_Static_assert((int)MAX_TRUE_SOURCES <= (int)MAX_ASSIGNMENT, "every true source needs a slot");

static double plane_distance(struct plane_source a, struct plane_source b) {
    return sqrt(square(a.x - b.x) + square(a.y - b.y));
}

static int nearest_truth(const struct plane_source *truth, int truths, struct plane_source point) {
    int nearest = 0;
    for (int j = 1; j < truths; j++) {
        if (plane_distance(truth[j], point) < plane_distance(truth[nearest], point)) {
            nearest = j;
        }
    }
    return nearest;
}

double assigned_loss(const struct plane_source *truth, int truths,
                     const struct plane_source *estimate, int estimates, int *target) {
    if (estimates < 1) {
        return 0;
    }
    /* Seats that the true sources do not claim go to whichever is nearest. */
    int claimed = estimates / truths * truths, seat[MAX_ASSIGNMENT];
    double cost[MAX_ASSIGNMENT * MAX_ASSIGNMENT], share[MAX_TRUE_SOURCES] = {0}, loss = 0;
    for (int i = 0; i < estimates; i++) {
        target[i] = nearest_truth(truth, truths, estimate[i]);
        for (int s = 0; s < estimates; s++) {
            int owner = s < claimed ? s % truths : target[i];
            cost[i * estimates + s] = plane_distance(estimate[i], truth[owner]);
        }
    }
    solve_assignment(estimates, cost, seat);
    for (int i = 0; i < estimates; i++) {
        if (seat[i] < claimed) {
            target[i] = seat[i] % truths;
        }
        share[target[i]] += estimate[i].share;
        loss += plane_distance(estimate[i], truth[target[i]]);
    }
    for (int j = 0; j < truths; j++) {
        loss += square(truth[j].share - share[j]);
    }
    return loss;
}

static double total_power(const tyto_source *source, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += source[i].power;
    }
    return sum;
}

static struct plane_source on_plane(tyto_source source, double aperture, double total) {
    return (struct plane_source){.x = source.position.x / aperture,
                                 .y = source.position.y / aperture,
                                 .share = source.power / total};
}

double set_loss(const struct source_list *truth, const struct source_list *found, double aperture) {
    static const tyto_source centre = {.power = 1};
    int slots = max_int(ESTIMATE_SLOTS, truth->count), target[MAX_TRUE_SOURCES];
    int used = min_int(max_int(found->count, 1), slots);
    const tyto_source *listed = found->count > 0 ? found->source : &centre;
    struct plane_source wanted[MAX_TRUE_SOURCES], estimate[MAX_TRUE_SOURCES];
    for (int j = 0; j < truth->count; j++) {
        wanted[j] = on_plane(truth->source[j], aperture, total_power(truth->source, truth->count));
    }
    for (int slot = 0; slot < slots; slot++) {
        int owner = slot % used, copies = slots / used + (owner < slots % used);
        estimate[slot] = on_plane(listed[owner], aperture, copies * total_power(listed, used));
    }
    return assigned_loss(wanted, truth->count, estimate, slots, target);
}

static double distance_in_plane(const tyto_source *a, const tyto_source *b) {
    return hypot(a->position.x - b->position.x, a->position.y - b->position.y);
}

double level_errors(const struct source_list *truth, const struct source_list *found,
                    double aperture, double *specific) {
    double in_regions = 0;
    for (int j = 0; j < truth->count; j++) {
        const tyto_source *source = &truth->source[j];
        double radius = REGION_RADIUS * aperture, power = 0;
        for (int other = 0; other < truth->count; other++) {
            if (other != j) {
                radius = fmin(radius, distance_in_plane(source, &truth->source[other]) / 2);
            }
        }
        for (int i = 0; i < found->count; i++) {
            power +=
                distance_in_plane(source, &found->source[i]) <= radius ? found->source[i].power : 0;
        }
        specific[j] = 10 * log10(power / source->power);
        in_regions += power;
    }
    return in_regions > 0 ? 10 * log10(in_regions / total_power(found->source, found->count))
                          : -INFINITY;
}

static int by_falling_power(const void *first, const void *second) {
    const tyto_source *a = first, *b = second;
    return (a->power < b->power) - (a->power > b->power);
}

void sort_strongest_first(struct source_list *sources) {
    if (sources->count > 1) {
        qsort(sources->source, sources->count, sizeof *sources->source, by_falling_power);
    }
}

static void count_error(struct level_histogram *histogram, double error_db) {
    histogram->total++;
    if (isfinite(error_db)) {
        double bin = clamp(round(error_db), -HISTOGRAM_REACH_DB, HISTOGRAM_REACH_DB);
        histogram->count[(int)bin + HISTOGRAM_REACH_DB]++;
    } else {
        histogram->infinite++;
    }
}

void tally_case(struct score_tally *tally, const struct source_list *truth,
                const struct source_list *found, double aperture) {
    const double rounding_db = 1e-9;
    double specific[MAX_TRUE_SOURCES], inverse = level_errors(truth, found, aperture, specific);
    tally->cases++;
    tally->loss += set_loss(truth, found, aperture);
    tally->right_counts += found->count == truth->count;
    tally->with_stray_power += found->count > 0 && inverse < -rounding_db;
    count_error(&tally->inverse, inverse);
    for (int j = 0; j < truth->count; j++) {
        tally->within_1db += fabs(specific[j]) <= 1;
        count_error(&tally->specific, specific[j]);
    }
}
