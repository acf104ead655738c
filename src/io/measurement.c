#include "io/measurement.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

double even_spacing(const double *frequency, int bins) {
    double spacing = bins > 1 ? (frequency[bins - 1] - frequency[0]) / (bins - 1) : 0;
    for (int bin = 1; bin < bins; bin++) {
        if (!(fabs(frequency[bin] - frequency[bin - 1] - spacing) < 0.01 * spacing)) {
            return 0;
        }
    }
    return spacing;
}

bool is_stream(const tyto_input *input) {
    if (is_in_memory(input) || !input->path) {
        return input->read != NULL;
    }
    struct stat status;
    return strcmp(input->path, "-") == 0 || (stat(input->path, &status) == 0 &&
                                             !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}
