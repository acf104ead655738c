#include "dsp/peaks.h"

#include "base/sorting.h"

#include <math.h>

/* A room's answer to a noise has peaks nearly this far above the bins round them. */
#define LEAST_PROMINENCE 10.0
/* A mean of N snapshots scatters too, and needs this over N more. */
#define SCATTER_PROMINENCE 60.0
#define FLOOR_QUANTILE 0.3 /* The lower bins lie between the tones of a dense harmonic series. */
/* A tone's main lobe reaches this many bins to each side, as under a Hann window. */
enum { LOBE = 2 };
/* The floor beside a peak is taken from up to this many bins away. */
enum { FLOOR_REACH = 10 };
/* A tone's power is gathered from up to this many bins to each side. */
enum { WIDEST = 6 };
/* Close tones share out their bins in this many rounds. */
enum { ROUNDS = 8 };

static double power_at(const struct power_spectrum *s, int bin) {
    return bin >= 0 && bin < s->bins ? s->power[bin] : NAN;
}

/* The higher of the two sides counts, so that the edge of a noise is no tone. */
static double floor_at(const struct power_spectrum *s, const double *power, int bin) {
    double floor = NAN;
    for (int side = -1; side <= 1; side += 2) {
        double values[FLOOR_REACH];
        int count = 0;
        for (int apart = LOBE; apart <= FLOOR_REACH; apart++) {
            if (!isnan(power_at(s, bin + side * apart))) {
                values[count++] = power[bin + side * apart];
            }
        }
        if (count > 0) {
            floor = fmax(floor, fmax(quantile(values, count, FLOOR_QUANTILE), 0));
        }
    }
    return floor;
}

/* The share of a bin that belongs to this peak, and not to the ones beside it. */
static double share_of(const struct power_spectrum *s, const struct peak *peaks, int count, int own,
                       int bin) {
    double sum = 0;
    for (int i = max_int(own - 1, 0); i <= min_int(own + 1, count - 1); i++) {
        double farther = square(bin - peaks[i].place) - square(bin - peaks[own].place);
        sum += peaks[i].power * exp(fmin(-farther / (2 * s->lobe_variance), 100));
    }
    return peaks[own].power / sum;
}

/* A tone that wanders is wider than the window's lobe, and reaches down to the noise. */
static void measure(const struct power_spectrum *s, struct peak *peaks, int count, int own) {
    struct peak *peak = &peaks[own];
    double power = 0, moment = 0;
    for (int side = -1; side <= 1; side += 2) {
        for (int apart = side > 0; apart <= WIDEST; apart++) {
            int bin = peak->bin + side * apart;
            double excess = power_at(s, bin) - peak->floor;
            bool falls = power_at(s, bin) < power_at(s, bin - side);
            if (!(excess > 0) || (apart > LOBE && !falls)) {
                break;
            }
            excess *= share_of(s, peaks, count, own, bin);
            power += excess;
            moment += excess * bin;
        }
    }
    if (power > 0) {
        peak->power = power;
        peak->place = moment / power;
    }
}

int find_peaks(const struct power_spectrum *s, struct peak *peaks) {
    int count = 0;
    for (int bin = 1; bin + 1 < s->bins; bin++) {
        if (s->power[bin] > s->power[bin - 1] && s->power[bin] >= s->power[bin + 1]) {
            double floor = floor_at(s, s->power, bin), noise = floor_at(s, s->with_noise, bin);
            if (s->power[bin] > (LEAST_PROMINENCE + SCATTER_PROMINENCE / s->snapshots) * noise) {
                peaks[count++] = (struct peak){
                    .bin = bin, .place = bin, .power = s->power[bin] - floor, .floor = floor};
            }
        }
    }
    /* Close tones share their bins out by expectation and maximisation. */
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < count; i++) {
            measure(s, peaks, count, i);
        }
    }
    return count;
}
