#include "dsp/rank.h"

#include "base/common.h"

#include <math.h>

/* The spread of the noise can be told from no fewer eigenvalues than this. */
enum { FEWEST_NOISE_VALUES = 2 };

/* Noise eigenvalues follow the Marchenko-Pastur law, whose upper edge follows from their mean and
 * variance. The margin covers the scatter of the largest one and of those two estimates. */
static double noise_edge(double sum, double sum_of_squares, int count) {
    double mean = sum / count, spread = sqrt(fmax(sum_of_squares / count / square(mean) - 1, 0));
    double margin = 1.05 + 4.0 / count + 30.0 / square(count);
    return mean * square(1 + margin * spread);
}

struct signal_rank signal_rank_of_largest(const double *values, int known, int size, double sum,
                                          double sum_of_squares, double zero) {
    for (int rank = known; rank > 0; rank--) {
        int count = size - rank;
        if (count >= max_int(FEWEST_NOISE_VALUES, size / 4) &&
            values[rank - 1] > noise_edge(sum, sum_of_squares, count) + zero) {
            return (struct signal_rank){rank, sum / count};
        }
        double value = fmax(values[rank - 1], zero);
        sum += value;
        sum_of_squares += square(value);
    }
    return (struct signal_rank){0, sum / size};
}
