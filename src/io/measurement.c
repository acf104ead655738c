#include "io/measurement.h"

#include <math.h>

double even_spacing(const double *frequency, int bins) {
    double spacing = bins > 1 ? (frequency[bins - 1] - frequency[0]) / (bins - 1) : 0;
    for (int bin = 1; bin < bins; bin++) {
        if (!(fabs(frequency[bin] - frequency[bin - 1] - spacing) < 0.01 * spacing)) {
            return 0;
        }
    }
    return spacing;
}
