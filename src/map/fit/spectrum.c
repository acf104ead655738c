#include "map/fit/spectrum.h"

#include "base/parallel.h"
#include "map/fit/noise.h"
#include "map/fit/tuning.h"

/* A bin is refined until a step gains less than this log-likelihood. */
#define TOLERANCE 0.01

/* A problem of one bin, in which the points stay where they are. */
struct bin_fitter {
    struct fit_problem problem;
    struct fit_bin bin;
    struct likelihood likelihood;
    struct refiner refiner;
    struct fit_model model;
};

struct spectrum_work {
    const struct selection *selection;
    struct bin_fitter *fitters; /* [workers] */
    struct bin_powers *spectrum;
    const struct bin_powers *earlier; /* of the model's first points, or NULL */
    int earlier_points;
    const struct residual *residual;
};

static bool fitter_create(struct arena *arena, const struct selection *s, int worker,
                          struct bin_fitter *fitter) {
    fitter->problem = s->problem;
    fitter->problem.bins = 1;
    fitter->problem.workers = 1;
    fitter->problem.capacity = max_int(s->model.count, 1);
    fitter->problem.scratch = problem_scratch(&s->problem, worker);
    fitter->bin = bin_create(arena, s->problem.microphones);
    fitter->model = model_create(arena);
    if (!likelihood_create(arena, &fitter->problem, &fitter->likelihood) ||
        !refiner_create(arena, &fitter->likelihood, 1, &fitter->refiner)) {
        return false;
    }
    const unsigned fixed[FIT_MAX_POINTS] = {0};
    refiner_free(&fitter->refiner, s->model.count, fixed);
    fitter->refiner.usual_reflection = s->model.reflection;
    fitter->refiner.reflection_spread = BIN_REFLECTION_SPREAD;
    return true;
}

static void start_from_earlier(const struct spectrum_work *work, int index, double scale,
                               struct fit_levels *levels) {
    const struct bin_powers *earlier = &work->earlier[index];
    for (int j = 0; j < work->earlier_points; j++) {
        levels->power[j] = fmax(earlier->power[j] / scale, LEAST_POWER);
    }
    levels->noise = earlier->noise / scale;
    levels->samples = earlier->samples;
}

static void fit_bin(const struct spectrum_work *work, int index, struct bin_fitter *fitter) {
    const struct selection *s = work->selection;
    struct bin_powers *found = &work->spectrum[index];
    int nearest = problem_nearest_bin(&s->problem, index), count = s->model.count;
    struct fit_model *model = &fitter->model;
    struct fit_levels *levels = model->levels;
    model_copy(&fitter->problem, &s->model, model);
    *levels = s->model.levels[nearest];
    fitter->problem.bin = &s->problem.bin[nearest];
    bool surveyed = fitter->problem.bin->index == index;
    if (!surveyed) {
        bin_load(s->problem.task, index, fitter->problem.bin->weight, &fitter->bin);
        fitter->problem.bin = &fitter->bin;
        fit_diffuse_field(&fitter->likelihood, model);
    }
    if (work->earlier) {
        start_from_earlier(work, index, fitter->problem.bin->scale, levels);
    }
    if (!surveyed || work->earlier) {
        refine(&fitter->refiner, model, TOLERANCE, 0);
    }
    paths_trace(&fitter->likelihood.paths, model);
    likelihood_excess(&fitter->likelihood, 0, 0, levels, found->expected, found->excess);
    double scale = fitter->problem.bin->scale;
    found->fitted = true;
    found->speckle = work->earlier ? work->earlier[index].speckle : (struct beam_speckle){0};
    found->wavelength = fitter->problem.bin->wavelength;
    found->reflection = model->reflection;
    found->noise = levels->noise * scale;
    found->diffuse = fitter->problem.bin->diffuse;
    found->samples = levels->samples;
    for (int j = 0; j < count; j++) {
        found->power[j] = levels->power[j] * scale;
        found->expected[j] /= scale;
    }
    for (int i = 0; i < count * count; i++) {
        found->excess[i] *= 1 / scale;
    }
}

static void fit_sub_band(void *data, int index, int worker) {
    const struct spectrum_work *work = data;
    const struct fit_problem *problem = &work->selection->problem;
    struct bin_fitter *fitter = &work->fitters[worker];
    struct sub_band *band = &work->residual->band[index];
    if (!work->earlier) {
        sub_band_clear(band, problem->microphones);
    }
    for (int bin = band->first; bin < band->end && !task_cancelled(problem->task); bin++) {
        if (problem->usable[bin]) {
            fit_bin(work, bin, fitter);
            if (band->excess && !work->earlier) {
                sub_band_add(band, &fitter->likelihood, fitter->model.levels);
            }
        }
    }
}

struct bin_powers *fit_spectrum(struct arena *arena, const struct selection *s,
                                const struct residual *residual, const struct bin_powers *earlier,
                                int earlier_points) {
    size_t bins = s->problem.task->csm->bins, count = s->model.count;
    struct arena scratch = {0};
    struct spectrum_work work = {.selection = s,
                                 .residual = residual,
                                 .earlier = earlier,
                                 .earlier_points = earlier_points,
                                 .fitters = NEW(&scratch, struct bin_fitter, s->problem.workers),
                                 .spectrum = NEW(arena, struct bin_powers, bins)};
    double *values = NEW(arena, double, 4 * bins * count);
    double complex *excess = NEW(arena, double complex, bins *count *count);
    struct reading *readings = NEW(arena, struct reading, bins * count);
    bool ready = !arena->failed && !scratch.failed;
    for (int i = 0; i < s->problem.workers && ready; i++) {
        ready = fitter_create(&scratch, s, i, &work.fitters[i]);
    }
    for (size_t bin = 0; bin < bins && ready; bin++) {
        work.spectrum[bin] = (struct bin_powers){.power = values + 4 * bin * count,
                                                 .own = values + (4 * bin + 2) * count,
                                                 .variance = values + (4 * bin + 3) * count,
                                                 .expected = values + (4 * bin + 1) * count,
                                                 .reading = readings + bin * count,
                                                 .excess = excess + bin * count * count};
    }
    if (ready) {
        parallel_for(s->problem.workers, residual->bands, fit_sub_band, &work);
    }
    arena_release(&scratch);
    return ready && !task_cancelled(s->problem.task) ? work.spectrum : NULL;
}

/* What is left of the bin, as a share of it, and the more so the fewer waves it consists of. */
static double leftover(const struct fit_problem *problem, const struct bin_powers *spectrum,
                       int index) {
    return spectrum[index].noise / sqrt(spectrum[index].samples) /
           csm_mean_power(problem->task->csm, index);
}

int overlooked_bins(const struct fit_problem *problem, const struct bin_powers *spectrum, int end,
                    int *index) {
    int worst[FIT_MAX_BINS] = {0};
    double ratio[FIT_MAX_BINS] = {0};
    for (int i = 0; i < end; i++) {
        int nearest = problem_nearest_bin(problem, i);
        double own = spectrum[i].fitted && problem->task->asked[i]
                         ? leftover(problem, spectrum, i) /
                               leftover(problem, spectrum, problem->bin[nearest].index)
                         : 0;
        if (own > ratio[nearest]) {
            ratio[nearest] = own;
            worst[nearest] = i;
        }
    }
    int count = 0;
    for (;; count++) {
        int next = 0;
        for (int b = 1; b < problem->bins; b++) {
            if (ratio[b] > ratio[next]) {
                next = b;
            }
        }
        if (!(ratio[next] > OVERLOOKED_RATIO)) {
            return count;
        }
        index[count] = worst[next];
        ratio[next] = 0;
    }
}
