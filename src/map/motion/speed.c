#include "map/motion/speed.h"

#include "map/motion/beam_history.h"
#include "map/motion/tuning.h"

#include <string.h>

/* Lines are tried within this many times the length that the array has in view. */
enum { MOST_VIEWS = 30 };

struct line_search {
    struct beam_history history;
    double origin_s;
    double first; /* the history's column of the region's first, at that time */
    int width;    /* the region's columns */
    float *sum;   /* [width][rows] */
};

/* The highest sum along any line of that speed through the region. */
static double line_peak(const struct line_search *s, double speed) {
    const struct beam_history *h = &s->history;
    int size = s->width * h->rows;
    memset(s->sum, 0, sizeof *s->sum * size);
    for (int k = 0; k < h->instants.count; k++) {
        double travel = speed * (instant_at(h->instants, k) - s->origin_s);
        int start = (int)lround(clamp(s->first + travel / h->step, -s->width, h->columns));
        const float *power = h->power + (size_t)k * history_places(h);
        int end = min_int(s->width, h->columns - start) * h->rows;
#pragma omp simd
        for (int i = max_int(-start, 0) * h->rows; i < end; i++) {
            s->sum[i] += power[start * h->rows + i];
        }
    }
    float most = 0;
    for (int i = 0; i < size; i++) {
        if (s->sum[i] > most) {
            most = s->sum[i];
        }
    }
    return most;
}

static double half_extent(const tyto_region *r, tyto_point direction) {
    return (fabs(direction.x) * (r->x_max - r->x_min) + fabs(direction.y) * (r->y_max - r->y_min)) /
           2;
}

/* The part of the body's track that is nearest to the array. */
static struct rectangle view_of(const struct motion *motion, const struct motion_task *task,
                                tyto_point along) {
    tyto_point middle = task_middle(task), eye = motion->field->reference;
    struct rectangle view = {.along = along,
                             .across = point_unit(point_cross((tyto_point){0, 0, 1}, along))};
    view.middle =
        point_plus(middle, point_scaled(along, point_dot(along, point_minus(eye, middle))));
    view.half_length = fmax(point_distance(view.middle, eye), task->beam_m);
    view.half_width = fmin(half_extent(&task->region, view.across), 2 * view.half_length);
    return view;
}

bool find_speed(const struct motion *motion, const struct motion_task *task,
                const struct sound_block *block, double origin_s, double *speed) {
    double stated = point_length(motion->course.rate);
    tyto_point along = heading_of(&motion->course);
    struct arena arena = {0};
    struct line_search s = {
        .history = record_beam_history(&arena, motion, task, block, view_of(motion, task, along)),
        .origin_s = origin_s};
    const struct beam_history *h = &s.history;
    double half = fmin(half_extent(&task->region, along), MOST_VIEWS * h->columns * h->step / 2);
    double offset = point_dot(along, point_minus(task_middle(task), h->area.middle));
    s.first = (h->columns - 1) / 2.0 + (offset - half) / h->step;
    s.width = (int)ceil(2 * half / h->step) + 1;
    s.sum = NEW(&arena, float, s.width * h->rows);
    double fastest = clamp(stated * (1 + 2 * STATED_RATE_ERROR),
                           FASTEST_FOUND_MACH * motion->field->speed, motion->field->speed);
    struct rate_scores scores = new_rate_scores(&arena, fastest, h->step / h->instants.length_s);
    bool done = !arena.failed;
    if (done) {
        for (int i = -scores.side; i <= scores.side; i++) {
            /* The noise of a sum grows with the root of the time that a line stays in view. */
            double views = fabs(i * scores.step) * h->instants.length_s / (h->columns * h->step);
            scores.score[i] = line_peak(&s, i * scores.step) * sqrt(fmax(views, 1));
        }
        calibrate_scores(&scores);
        struct rate_peak best = highest_peak(&scores), near = peak_near(&scores, stated);
        *speed = stated > 0 && near.score > RIVAL_SHARE * best.score ? near.rate : best.rate;
        /* A fixed source that swells and fades says nothing against a stated speed. */
        if (stated > 0 && fabs(*speed) * h->instants.length_s < 2 * task->beam_m) {
            *speed = NAN;
        }
    }
    arena_release(&arena);
    return done;
}
