#include "map/correlation_kernels.h"

#include "base/simd.h"

/* Each microphone's lags for one vector of points. Those of a pair then fall into a window of two
 * vectors round the difference of the wholes, if the two reaches are short. */
struct lags {
    vfloat *rest;
    int whole[MAX_CHANNELS];
    float reach[MAX_CHANNELS];
};

static void split_lags(const struct correlations *table, const float *length, struct lags *lags) {
    vfloat common = {0};
    for (int i = 0; i < table->end; i++) {
        common += vload(length + i * TILE) * (1.0F / (float)table->end);
    }
    for (int i = 0; i < table->end; i++) {
        vfloat lag = (vload(length + i * TILE) - common) * table->lags_per_metre;
        float whole = vround(lag * 0 + vsum(lag) * (1.0F / LANES))[0];
        vfloat rest = lag - whole;
        lags->rest[i] = rest;
        lags->whole[i] = (int)whole;
        lags->reach[i] = vmax(vselect(rest < 0, -rest, rest));
    }
}

static INLINED vfloat spline(vfloat before, vfloat at, vfloat after, vfloat offset) {
    vfloat bend = (before + after) - 2 * at;
    return at + 0.125F * bend + (0.5F * offset) * (offset * bend + (after - before));
}

static INLINED vfloat look_up_near(const float *centre, vfloat lag) {
    vfloat nearest = vround(lag), low = vload(centre - LANES), high = vload(centre);
    vint index = __builtin_convertvector(nearest, vint) + LANES;
    return spline(vshuffle(low, high, index - 1), vshuffle(low, high, index),
                  vshuffle(low, high, index + 1), lag - nearest);
}

static INLINED vfloat look_up_far(const float *centre, vfloat lag) {
    vfloat nearest = vround(lag), before = {0}, at = {0}, after = {0};
    vint index = __builtin_convertvector(nearest, vint);
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        before[lane] = centre[index[lane] - 1];
        at[lane] = centre[index[lane]];
        after[lane] = centre[index[lane] + 1];
    }
    return spline(before, at, after, lag - nearest);
}

static void look_up(const struct correlations *table, const float *length, const float *gain,
                    float *sums) {
    vfloat rest[MAX_CHANNELS];
    struct lags lags = {.rest = rest};
    for (int lane = 0; lane < TILE; lane += LANES) {
        split_lags(table, length + lane, &lags);
        const float *row = table->zero_lag;
        vfloat total = vload(sums + lane);
        for (int i = table->first; i < table->end; i++) {
            vfloat sum = {0}, own = lags.rest[i];
            float room = LANES - 2 - lags.reach[i];
            for (int j = 0; j < i; j++, row += table->stride) {
                const float *centre = row + (lags.whole[i] - lags.whole[j]);
                vfloat lag = own - lags.rest[j];
                sum +=
                    vload(gain + j * TILE + lane) *
                    (lags.reach[j] < room ? look_up_near(centre, lag) : look_up_far(centre, lag));
            }
            total += sum * vload(gain + i * TILE + lane);
        }
        vstore(sums + lane, total);
    }
}

const struct correlation_kernels THIS_TABLE(correlation_kernels) = {.look_up = look_up};
