/* Picks a few microphones of many that tell directions nearly as well. */
#include "array/receiver.h"

/* Two spacings that differ by less than this share of the radius say much the same. */
#define ALIKE 0.2

static double likeness(const struct receiver *receiver, tyto_point a, tyto_point b) {
    return exp(-square(point_distance(a, b) / (ALIKE * receiver->radius)));
}

/* How often the spacings that the candidate would add are there already. */
static double redundancy(const struct receiver *receiver, const int *chosen, int count,
                         int candidate) {
    const tyto_point *at = receiver->position;
    double sum = 0;
    for (int i = 0; i < count; i++) {
        tyto_point spacing = point_minus(at[candidate], at[chosen[i]]);
        for (int j = 0; j < count; j++) {
            sum += likeness(receiver, spacing, point_minus(at[chosen[j]], at[candidate])) / 2;
            for (int k = 0; k < count; k++) {
                sum += likeness(receiver, spacing, point_minus(at[chosen[j]], at[chosen[k]]));
            }
        }
        sum -= 1e-3 * point_length(spacing) / receiver->radius; /* of equals, the widest */
    }
    return sum;
}

int thin_channels(const struct receiver *receiver, int *channel, int count, int most) {
    if (count <= most) {
        return count;
    }
    int chosen[MAX_RECEIVER_CHANNELS] = {channel[0]};
    bool taken[MAX_RECEIVER_CHANNELS] = {true};
    for (int size = 1; size < most; size++) {
        double least = INFINITY;
        int best = 0;
        for (int i = 0; i < count; i++) {
            double own = taken[i] ? INFINITY : redundancy(receiver, chosen, size, channel[i]);
            if (own < least) {
                best = i;
            }
            least = fmin(own, least);
        }
        taken[best] = true;
        chosen[size] = channel[best];
    }
    for (int i = 0, kept = 0; i < count; i++) {
        if (taken[i]) {
            channel[kept++] = channel[i];
        }
    }
    return most;
}
