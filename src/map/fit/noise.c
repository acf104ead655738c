#include "map/fit/noise.h"

#include "base/parallel.h"
#include "base/sorting.h"
#include "map/fit/tuning.h"

struct noise_fit {
    const struct likelihood *likelihood;
    struct fit_model *model;
    double *left; /* [bins][M], over what is usual in that bin */
    double waves[FIT_MAX_BINS];
};

/* Into the last matrix of the worker's scratch. */
static double complex *steer(const struct noise_fit *fit, int bin, int worker) {
    const struct fit_problem *problem = fit->likelihood->problem;
    int m = problem->microphones;
    double complex *vectors = problem_scratch(problem, worker) + bin_scratch_size(m) - m * m;
    likelihood_steer(fit->likelihood, &problem->bin[bin], vectors);
    return vectors;
}

static void rescale(struct fit_model *model, int bin, double factor) {
    for (int j = 0; j < model->count; j++) {
        model->levels[bin].power[j] *= factor;
    }
}

/* Where a source's beam falls on the array, all neighbours hear more and are left with more. That
 * is no fault of theirs. */
static void discount_loud_patches(const struct noise_fit *fit, int bin, double *left) {
    const struct fit_problem *problem = fit->likelihood->problem;
    int m = problem->microphones, patch = min_int(PATCH_MICROPHONES, m);
    double heard[MAX_CHANNELS] = {0};
    for (int i = 0; i < m; i++) {
        heard[i] = auto_power(problem->task->csm, problem->bin[bin].index, i);
    }
    double usual = quantile(heard, m, USUAL_QUANTILE);
    for (int i = 0; i < m && usual > 0; i++) {
        double nearby[PATCH_MICROPHONES] = {0};
        for (int k = 0; k < patch; k++) {
            nearby[k] = heard[problem->patch[i * PATCH_MICROPHONES + k]];
        }
        left[i] /= fmax(quantile(nearby, patch, 0.5) / usual, 1);
    }
}

static void measure_bin(void *data, int bin, int worker) {
    struct noise_fit *fit = data;
    const struct fit_problem *problem = fit->likelihood->problem;
    int m = problem->microphones;
    double *left = fit->left + bin * m;
    fit->waves[bin] =
        bin_measure_microphones(problem->task, steer(fit, bin, worker), fit->model->count,
                                problem_scratch(problem, worker), &problem->bin[bin], left);
    discount_loud_patches(fit, bin, left);
    double usual = quantile(left, m, USUAL_QUANTILE);
    for (int i = 0; i < m && usual > 0; i++) {
        left[i] /= usual;
    }
}

/* A microphone that is noisy, or that hears the sources unlike the others, is left with more than
 * they are. As in Student's t regression, that counts by how many waves show it, here in the bins
 * within an octave: one wave alone has loud places of its own. */
static void choose_weights(const struct noise_fit *fit, int bin, double *weight) {
    const struct fit_problem *problem = fit->likelihood->problem;
    int m = problem->microphones;
    double ratio[MAX_CHANNELS] = {0}, waves = 0;
    for (int other = 0; other < problem->bins; other++) {
        double octaves = log2(problem->bin[other].wavelength / problem->bin[bin].wavelength);
        double count = fmax(1 - fabs(octaves), 0) * fit->waves[other];
        for (int i = 0; i < m; i++) {
            ratio[i] += count * (fit->left[other * m + i] - 1);
        }
        waves += count;
    }
    bool uneven = false;
    for (int i = 0; i < m; i++) {
        /* Few waves leave some microphones next to nothing by chance. */
        ratio[i] =
            1 + fmax(ratio[i], waves < FEW_WAVES ? 0 : -0.9 * waves) / (waves + PRIOR_SAMPLES);
        uneven |= ratio[i] > UNEVEN_NOISE_RATIO;
    }
    for (int i = 0; i < m; i++) {
        weight[i] = uneven ? 1 / sqrt(ratio[i]) : 1;
    }
}

bool weigh_microphones(struct arena *arena, struct likelihood *likelihood,
                       struct fit_model *model) {
    const struct fit_problem *problem = likelihood->problem;
    struct noise_fit fit = {.likelihood = likelihood,
                            .model = model,
                            .left = NEW(arena, double, problem->bins * problem->microphones)};
    if (!fit.left) {
        return false;
    }
    paths_trace(&likelihood->paths, model);
    parallel_for(problem->workers, problem->bins, measure_bin, &fit);
    bool changed = false;
    for (int b = 0; b < problem->bins; b++) {
        struct fit_bin *bin = &problem->bin[b];
        double weight[MAX_CHANNELS] = {0}, change = 0, scale = bin->scale;
        choose_weights(&fit, b, weight);
        for (int i = 0; i < problem->microphones; i++) {
            change = fmax(change, fabs(log(weight[i] / bin->weight[i])));
        }
        if (change > NOISE_CHANGE) {
            bin_set_weights(problem->task, weight, bin);
            rescale(model, b, scale / bin->scale);
            changed = true;
        }
    }
    return changed;
}

static void whiten_bin(void *data, int bin, int worker) {
    struct noise_fit *fit = data;
    const struct fit_problem *problem = fit->likelihood->problem;
    if (task_cancelled(problem->task)) {
        return;
    }
    double scale = problem->bin[bin].scale;
    bin_fit_diffuse_field(problem->task, problem->spacing, steer(fit, bin, worker),
                          fit->model->count, problem_scratch(problem, worker), &problem->bin[bin]);
    rescale(fit->model, bin, scale / problem->bin[bin].scale);
}

void fit_diffuse_field(struct likelihood *likelihood, struct fit_model *model) {
    paths_trace(&likelihood->paths, model);
    parallel_for(likelihood->problem->workers, likelihood->problem->bins, whiten_bin,
                 &(struct noise_fit){.likelihood = likelihood, .model = model});
}
