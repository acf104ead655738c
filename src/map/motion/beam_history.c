#include "map/motion/beam_history.h"

#include "base/parallel.h"
#include "base/sorting.h"
#include "map/fit/tuning.h"
#include "map/motion/tuning.h"

#include <string.h>

/* A normal distribution's standard deviation is this many median absolute deviations. */
#define DEVIATION_PER_MAD 1.48
enum { USUAL_PLACES = 1500, MOST_PLACES = 15000, MOST_RATES = 100000, PARTS = 8 };

struct recording_job {
    struct beam_history history;
    const struct motion *motion;
    const struct sound_block *block;
    tyto_point *place;
};

tyto_point history_place(const struct beam_history *h, int index) {
    int column = index / h->rows - h->columns / 2, row = index % h->rows - h->rows / 2;
    return point_plus(h->area.middle, point_plus(point_scaled(h->area.along, column * h->step),
                                                 point_scaled(h->area.across, row * h->step)));
}

static void record_part(void *data, int part, int worker) {
    (void)worker;
    const struct recording_job *job = data;
    const struct beam_history *h = &job->history;
    size_t places = history_places(h), instants = h->instants.count;
    size_t first = part * places / PARTS, end = (part + 1) * places / PARTS;
    for (size_t k = 0; k < instants; k++) {
        double time_s = instant_at(h->instants, (int)k);
        for (size_t i = first; i < end; i++) {
            struct moving_point point = {.position = job->place[i], .fixed = true};
            h->power[k * places + i] = (float)beam_power(job->motion, job->block, point, time_s);
        }
    }
    for (size_t i = first; i < end; i++) {
        double sum = 0, heard = 1e-9;
        for (size_t k = 0; k < instants; k++) {
            sum += h->power[k * places + i];
            heard += h->power[k * places + i] > 0;
        }
        h->mean[i] = (float)(sum / heard);
        for (size_t k = 0; k < instants; k++) {
            if (h->power[k * places + i] > 0) {
                h->power[k * places + i] -= h->mean[i];
            }
        }
    }
}

/* Only a rough rate is needed, so the places may lie a whole beam apart where they would be many.
 */
static double choose_step(const struct motion_task *task, struct rectangle area) {
    double size = 4 * area.half_length * fmax(area.half_width, task->beam_m);
    double step = clamp(sqrt(size / USUAL_PLACES), SEARCH_STEP_BEAMS * task->beam_m, task->beam_m);
    return fmin(fmax(step, sqrt(size / MOST_PLACES)), area.half_length / 2);
}

struct beam_history record_beam_history(struct arena *arena, const struct motion *motion,
                                        const struct motion_task *task,
                                        const struct sound_block *block, struct rectangle area) {
    struct beam_history h = {.instants = instants_in(motion, block, HISTORY_INSTANTS),
                             .area = area,
                             .step = choose_step(task, area)};
    h.instants.start_s -=
        arrival_time(motion, (struct moving_point){.position = area.middle, .fixed = true}, 0);
    h.columns = 2 * (int)fmin(round(area.half_length / h.step), MOST_PLACES) + 1;
    h.rows = 2 * (int)fmin(round(area.half_width / h.step), (double)MOST_PLACES / h.columns) + 1;
    size_t places = history_places(&h);
    h.mean = NEW(arena, float, places);
    h.power = NEW(arena, float, places *HISTORY_INSTANTS);
    struct recording_job job = {h, motion, block, NEW(arena, tyto_point, places)};
    if (!arena->failed) {
        for (size_t i = 0; i < places; i++) {
            job.place[i] = history_place(&h, (int)i);
        }
        parallel_for(task->threads, PARTS, record_part, &job);
    }
    return h;
}

/* Spare values for one side follow the scores. */
struct rate_scores new_rate_scores(struct arena *arena, double fastest, double step) {
    int side = (int)clamp(fastest / step, 8, MOST_RATES);
    double *score = NEW(arena, double, 3 * side + 1);
    return (struct rate_scores){.side = side, .step = step, .score = score ? score + side : NULL};
}

static double outlier_limit(const double *score, int count, double *spare) {
    memcpy(spare, score, count * sizeof *spare);
    double median = median_of(spare, count);
    for (int i = 0; i < count; i++) {
        spare[i] = fabs(spare[i] - median);
    }
    return median + SHARPNESS_DEVIATIONS * DEVIATION_PER_MAD * median_of(spare, count);
}

/* A body raises the scores of most rates in its own sense, so the other sense shows the noise. */
void calibrate_scores(struct rate_scores *scores) {
    int side = scores->side;
    double *spare = scores->score + side + 1;
    scores->least = fmin(outlier_limit(scores->score - side, side, spare),
                         outlier_limit(scores->score + 1, side, spare));
}

static struct rate_peak peak_between(const struct rate_scores *scores, double low, double high) {
    struct rate_peak best = {.rate = NAN};
    double last = fmin(ceil(high), scores->side - 1);
    for (int i = (int)clamp(floor(low), 1 - scores->side, scores->side); i <= last; i++) {
        const double *at = scores->score + i;
        if (at[0] > fmax(scores->least, best.score) && at[0] >= fmax(at[-1], at[1])) {
            best =
                (struct rate_peak){(i + parabola_peak(at[-1], at[0], at[1])) * scores->step, at[0]};
        }
    }
    return best;
}

struct rate_peak highest_peak(const struct rate_scores *scores) {
    return peak_between(scores, -scores->side, scores->side);
}

struct rate_peak peak_near(const struct rate_scores *scores, double rate) {
    double middle = rate / scores->step, reach = STATED_RATE_ERROR * fabs(middle);
    return peak_between(scores, middle - reach, middle + reach);
}
