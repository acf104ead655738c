#include "dsp/resample.h"

#include <soxr.h>
#include <string.h>

bool resample(struct sampled from, struct sampled to) {
    size_t done = from.count < to.count ? from.count : to.count;
    soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    if (from.rate == to.rate) {
        memcpy(to.value, from.value, done * sizeof(float));
    } else if (soxr_oneshot(from.rate, to.rate, 1, from.value, from.count, NULL, to.value, to.count,
                            &done, NULL, &quality, NULL)) {
        return false;
    }
    memset(to.value + done, 0, (to.count - done) * sizeof(float));
    return true;
}
