#include "base/sorting.h"

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double quantile(const double *values, int count, double share) {
    double sorted[MAX_CHANNELS];
    memcpy(sorted, values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, rising);
    return sorted[min_int((int)(share * count), count - 1)];
}

double median_of(double *values, int count) {
    qsort(values, count, sizeof *values, rising);
    return values[count / 2];
}
