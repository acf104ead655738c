#include "map/motion/drift.h"

#include "map/motion/tuning.h"

#include <stdlib.h>

double rotor_radius(const struct motion *motion, const struct motion_task *task) {
    double radius = task->beam_m;
    for (int j = 0; j < motion->points; j++) {
        if (!motion->point[j].fixed) {
            radius = fmax(radius, arm_length(&motion->course, motion->point[j].position));
        }
    }
    return radius;
}

/* Over all instants, and over the even less the odd ones. */
struct lead_power {
    double sum, difference;
};

static struct lead_power power_ahead(const struct motion *motion, const struct sound_block *block,
                                     double lead) {
    struct motion ahead = *motion;
    ahead.origin.x -= lead;
    struct instants instants = instants_in(motion, block, SCAN_INSTANTS);
    struct lead_power total = {0};
    for (const struct moving_point *point = motion->point; point < motion->point + motion->points;
         point++) {
        double weight = point->fixed ? 0 : point->power / motion->point[0].power;
        for (int k = 0; k < instants.count && weight > STRONG_SHARE; k++) {
            double power = weight / instants.count *
                           centred_beam_power(&ahead, block, *point, instant_at(instants, k));
            total.sum += power;
            total.difference += k % 2 ? -power : power;
        }
    }
    return total;
}

static double peak_of(const struct lead_power *at, int sign) {
    return parabola_peak(at[-1].sum + sign * at[-1].difference, at[0].sum + sign * at[0].difference,
                         at[1].sum + sign * at[1].difference);
}

/* The best of some steps to each side, and on from there while the power rises. */
struct lead measure_lead(const struct motion *motion, const struct motion_task *task,
                         const struct sound_block *block) {
    enum { TRIED = 3, FARTHEST = 24 };
    double step = task->beam_m / rotor_radius(motion, task) / 3;
    struct lead_power powers[2 * FARTHEST + 1], *power = powers + FARTHEST;
    int best = 0;
    for (int reach = 0; reach <= FARTHEST && (reach <= TRIED || abs(best) == reach - 1); reach++) {
        for (int i = -reach; i <= reach; i += max_int(2 * reach, 1)) {
            power[i] = power_ahead(motion, block, i * step);
            if (power[i].sum > power[best].sum) {
                best = i;
            }
        }
    }
    if (abs(best) == FARTHEST || !(power[best].sum > OVER_FLOOR * block_power(motion, block))) {
        return (struct lead){NAN, NAN};
    }
    const struct lead_power *at = power + best;
    return (struct lead){.angle = (best + peak_of(at, 0)) * step,
                         .error = (peak_of(at, 1) - peak_of(at, -1)) / 2 * step};
}
