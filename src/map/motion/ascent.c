#include "map/motion/ascent.h"

#include "dsp/linalg.h"
#include "map/motion/tuning.h"

#include <string.h>

/* Derivatives are taken over this many beams. */
#define PROBE_BEAMS (1.0 / 24)
enum { MOST_FREE = 6, MOST_STEPS = 12, MOST_HALVINGS = 4, MOST_DAMPINGS = 12 };
/* The time is cut into this many parts, which are long enough for independent errors. */
enum { PARTS = 32 };

/* Every parameter counts in beams, so that a step of 1 along any blurs about as much. */
struct climb {
    const struct focus *focus;
    struct motion *motion;
    int index, count;
    unsigned axis[MOST_FREE];
    double power;
    double slope[MOST_FREE];
    double bend[MOST_FREE * MOST_FREE];    /* minus the second derivatives */
    double scatter[MOST_FREE * MOST_FREE]; /* the covariance of the slopes */
};

static double rate_per_beam(const struct focus *focus, const struct motion *motion, int index) {
    double beam = focus->task->beam_m, arm = 1;
    if (motion->course.turns) {
        arm = fmax(arm_length(&motion->course, motion->point[index].position), beam);
    }
    return 2 * beam / focus->instants.length_s / arm;
}

static tyto_point scaled_about(tyto_point centre, tyto_point place, double factor) {
    return point_plus(centre, point_scaled(point_minus(place, centre), factor));
}

static void shift(const struct focus *focus, unsigned axis, double beams, struct motion *motion,
                  int index) {
    struct course *course = &motion->course;
    tyto_point *position = &motion->point[index].position;
    double metres = beams * focus->task->beam_m;
    tyto_point step = {axis & (FREE_X | FREE_HUB_X) ? metres : 0,
                       axis & (FREE_Y | FREE_HUB_Y) ? metres : 0, 0};
    if (axis == FREE_RATE) {
        double change = beams * rate_per_beam(focus, motion, index);
        course->rate = point_plus(course->rate, point_scaled(heading_of(course), change));
        motion->origin = course_value(course, focus->origin_s);
    } else if (axis == FREE_DEPTH) {
        tyto_point centre = motion->field->reference;
        double share = 2 * metres / point_distance(*position, centre);
        *position = scaled_about(centre, *position, exp(clamp(share, -0.2, 0.2)));
    } else if (axis & FREE_HUB) {
        course->hub = point_plus(course->hub, step);
        for (struct moving_point *p = motion->point; p < motion->point + motion->points; p++) {
            if (!p->fixed) {
                p->position = point_plus(p->position, step);
            }
        }
    } else {
        *position = point_plus(*position, step);
    }
}

static struct motion stepped(const struct climb *c, const double *step) {
    struct motion motion = *c->motion;
    for (int i = 0; i < c->count; i++) {
        shift(c->focus, c->axis[i], step[i], &motion, c->index);
    }
    return motion;
}

/* Also adds each part's mean power, times `weight`, to each[PARTS] unless that is NULL. */
static double power_after(const struct climb *c, const double *step, double weight, double *each) {
    struct motion motion = stepped(c, step);
    struct instants instants = c->focus->instants;
    double sum = 0;
    for (int k = 0; k < instants.count; k++) {
        double power = centred_beam_power(&motion, c->focus->block, motion.point[c->index],
                                          instant_at(instants, k));
        sum += power;
        if (each) {
            each[k * PARTS / instants.count] += weight * power * PARTS / instants.count;
        }
    }
    return sum / instants.count;
}

static void differentiate(struct climb *c) {
    int n = c->count;
    double each[MOST_FREE][PARTS] = {{0}};
    double ahead[MOST_FREE], weight = 1 / (2 * PROBE_BEAMS * c->power);
    for (int i = 0; i < n; i++) {
        double step[MOST_FREE] = {0};
        step[i] = -PROBE_BEAMS;
        double behind = power_after(c, step, -weight, each[i]);
        step[i] = PROBE_BEAMS;
        ahead[i] = power_after(c, step, weight, each[i]);
        c->slope[i] = (ahead[i] - behind) * weight;
        c->bend[i * n + i] = (2 - (ahead[i] + behind) / c->power) / square(PROBE_BEAMS);
        for (int j = 0; j < i; j++) {
            step[j] = PROBE_BEAMS;
            double both = power_after(c, step, 0, NULL);
            c->bend[j * n + i] =
                ((ahead[i] + ahead[j] - both) / c->power - 1) / square(PROBE_BEAMS);
            step[j] = 0;
        }
        for (int j = 0; j <= i; j++) {
            double sum = 0;
            for (int k = 0; k < PARTS; k++) {
                sum += (each[i][k] - c->slope[i]) * (each[j][k] - c->slope[j]);
            }
            c->scatter[i * n + j] = c->scatter[j * n + i] = sum / (PARTS * (PARTS - 1));
        }
    }
}

/* Away from the peak, the step is damped until it leads uphill, and is at most half a beam. False
 * if the derivatives are of no use. */
static bool newton_step(const struct climb *c, double *step) {
    int n = c->count;
    for (int tries = 0; tries < MOST_DAMPINGS; tries++) {
        double matrix[MOST_FREE * MOST_FREE], longest = 0;
        memcpy(matrix, c->bend, sizeof matrix);
        memcpy(step, c->slope, sizeof c->slope);
        for (int i = 0; i < n && tries > 0; i++) {
            matrix[i * n + i] += 1e-4 * pow(4, tries);
        }
        if (eliminate(n, n, matrix, step)) {
            back_substitute(n, n, matrix, step);
            for (int i = 0; i < n; i++) {
                longest = fmax(longest, fabs(step[i]));
            }
            /* A broad peak, as of a low tone, allows a longer step. */
            if (longest <= fmax(0.5, 0.5 / sqrt(fmax(c->bend[0], 1e-2)))) {
                return true;
            }
        }
    }
    return false;
}

/* Gives the length of the step, which is 0 if none gains. */
static double take_step(struct climb *c) {
    double step[MOST_FREE] = {0};
    differentiate(c);
    for (int tries = 0, found = newton_step(c, step); found && tries < MOST_HALVINGS; tries++) {
        double power = power_after(c, step, 0, NULL), length = 0;
        for (int i = 0; i < c->count; i++) {
            length = hypot(length, step[i]);
        }
        if (power > c->power || length < HARMLESS_BEAMS) {
            *c->motion = stepped(c, step);
            c->power = power;
            return length;
        }
        for (int i = 0; i < c->count; i++) {
            step[i] /= 2;
        }
    }
    return 0;
}

/* Of the sum of some parameters, in square beams: the sandwich estimate. */
static double variance_of(const struct climb *c, unsigned axes) {
    int n = c->count;
    double matrix[MOST_FREE * MOST_FREE], weight[MOST_FREE], variance = 0;
    memcpy(matrix, c->bend, sizeof matrix);
    for (int i = 0; i < n; i++) {
        weight[i] = (c->axis[i] & axes) != 0;
    }
    if (!eliminate(n, n, matrix, weight)) {
        return 0;
    }
    back_substitute(n, n, matrix, weight);
    for (int i = 0; i < n * n; i++) {
        variance += weight[i / n] * c->scatter[i] * weight[i % n];
    }
    return variance;
}

struct summit ascend(const struct focus *focus, unsigned free, struct motion *motion, int index) {
    struct climb c = {.focus = focus, .motion = motion, .index = index};
    for (unsigned axis = FREE_X; axis <= FREE_HUB_Y; axis *= 2) {
        if (free & axis) {
            c.axis[c.count++] = axis;
        }
    }
    c.power = mean_beam_power(motion, focus->block, motion->point[index], focus->instants);
    double beam = focus->task->beam_m, length = INFINITY, moved = 0;
    for (int i = 0; i < MOST_STEPS && length > HARMLESS_BEAMS && c.power > 0; i++) {
        length = take_step(&c);
        moved += length;
    }
    return (struct summit){.power = c.power,
                           .moved = moved * beam,
                           .variance_x = variance_of(&c, FREE_X | FREE_HUB_X) * square(beam),
                           .variance_y = variance_of(&c, FREE_Y | FREE_HUB_Y) * square(beam),
                           .variance_rate = variance_of(&c, FREE_RATE) *
                                            square(rate_per_beam(focus, motion, index))};
}

double power_at_depth(const struct focus *focus, const struct motion *motion, int index,
                      double beams) {
    struct motion deeper = *motion;
    shift(focus, FREE_DEPTH, beams, &deeper, index);
    return mean_beam_power(&deeper, focus->block, deeper.point[index], focus->instants);
}

void scale_pass(const struct focus *focus, double factor, struct motion *motion) {
    tyto_point centre = motion->field->reference;
    motion->course.rate = point_scaled(motion->course.rate, factor);
    motion->origin = course_value(&motion->course, focus->origin_s);
    for (struct moving_point *p = motion->point; p < motion->point + motion->points; p++) {
        if (!p->fixed) {
            /* The sound leaves a farther point sooner. */
            double sooner_s =
                (factor - 1) * point_distance(p->position, centre) / motion->field->speed;
            p->position = point_plus(scaled_about(centre, p->position, factor),
                                     point_scaled(motion->course.rate, sooner_s));
        }
    }
}
