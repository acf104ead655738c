#include "map/fit/extent.h"

#include "map/clusters.h"

#define COHERENT_SHARE 0.04 /* of the power, in the model's eigenvalues beyond the data's */
#define LINE_THINNESS 0.06  /* its deviation across, over that along */
#define LINE_UNEVENNESS 0.3 /* the deviation of the steps between neighbours, over their mean */
enum { LEAST_ON_LINE = 5, MOST_IN_CLUSTER = 11 };

bool has_coherent_sources(struct likelihood *likelihood, const struct fit_model *model) {
    const struct fit_problem *problem = likelihood->problem;
    double snapshots = problem->task->spectra->snapshots, sum = 0;
    paths_trace(&likelihood->paths, model);
    for (int i = 0; i < problem->bins; i++) {
        const struct fit_bin *bin = &problem->bin[i];
        double values[FIT_MAX_SOURCES];
        if (model->count > bin->rank && bin->rank > 0 &&
            (snapshots == 0 || snapshots > 2 * model->count) &&
            model_eigenvalues(likelihood, i, 0, &model->levels[i], values)) {
            for (int j = bin->rank; j < model->count; j++) {
                sum += bin->weight * bin->scale * fmax(values[j] - bin->noise_spread, 0) /
                       problem->microphones;
            }
        }
    }
    return sum > COHERENT_SHARE * problem->power;
}

static double thinness(const tyto_point *point, int count) {
    tyto_point mean =
        geometry_centroid(&(struct geometry){.count = count, .position = (tyto_point *)point});
    double xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < count; i++) {
        tyto_point offset = point_minus(point[i], mean);
        xx += offset.x * offset.x;
        xy += offset.x * offset.y;
        yy += offset.y * offset.y;
    }
    double apart = hypot(xx - yy, 2 * xy);
    return sqrt(fmax(xx + yy - apart, 0) / (xx + yy + apart));
}

static double unevenness(const tyto_point *point, int count) {
    double mean = 0, mean_square = 0;
    for (int i = 0; i < count; i++) {
        double nearest = INFINITY;
        for (int j = 0; j < count; j++) {
            nearest = j == i ? nearest : fmin(nearest, point_distance(point[i], point[j]));
        }
        mean += nearest / count;
        mean_square += square(nearest) / count;
    }
    return sqrt(fmax(mean_square / square(mean) - 1, 0));
}

bool looks_extended(const struct fit_problem *problem, const struct fit_model *model,
                    bool coherent) {
    int cluster[FIT_MAX_SOURCES];
    double beam = beam_width(problem->task->field, problem->task->z, problem->frequency);
    int clusters = find_clusters(model->position, model->count, CLUSTER_BEAMS * beam, cluster);
    bool extended = (model->count == problem->capacity && model->count > MOST_IN_CLUSTER) ||
                    (coherent && model->count > 2 * problem->rank);
    for (int c = 0; c < clusters && !extended; c++) {
        tyto_point point[FIT_MAX_SOURCES];
        int count = 0;
        for (int j = 0; j < model->count; j++) {
            point[count] = model->position[j];
            count += cluster[j] == c;
        }
        extended = count > MOST_IN_CLUSTER || (count > 1 && coherent) ||

                   (count >= LEAST_ON_LINE && thinness(point, count) < LINE_THINNESS &&
                    unevenness(point, count) < LINE_UNEVENNESS);
    }
    return extended;
}
