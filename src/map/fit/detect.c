#include "map/fit/detect.h"

#include "map/fit/speckle.h"
#include "map/fit/tuning.h"
#include "map/raster.h"

enum { MOST_SCANS = 5, PEAKS_PER_SCAN = 12, SIDE = 4 };
/* The last climb has this step, and covers one step of the climb before it. */
#define LAST_STEP_BEAMS (1.0 / 24)

struct detector {
    struct arena *arena;
    struct selection *selection;
    const struct bin_powers *spectrum;
    struct smear smear; /* of the points that the spectrum has */
    /* The points and their errors that have been taken out. Each costs the residual a dimension. */
    int deflated;
    struct speckle speckle;
    struct scan_area area[MOST_BANDS]; /* the region, as finely as each band needs it */
    float *map[MOST_LAYERS];
};

static const struct scan_area *area_of_layer(const struct detector *d, int layer) {
    int band = 0;
    while (band + 1 < d->speckle.bands &&
           d->speckle.layer[band].end <= d->speckle.layer[layer].first) {
        band++;
    }
    return &d->area[band];
}

static double beam_at(const struct fit_problem *problem, double wavelength) {
    const struct map_task *task = problem->task;
    return beam_width(task->field, task->z, task->field->speed / wavelength);
}

static void lay_grids(struct detector *d) {
    const struct fit_problem *problem = &d->selection->problem;
    for (int b = 0; b < d->speckle.bands; b++) {
        d->area[b] = focused(
            d->arena, problem,
            area_of_region(d->arena, problem, beam_at(problem, d->speckle.layer[b].wavelength), 1));
    }
    for (int l = 0; l < d->speckle.layers; l++) {
        d->map[l] = NEW(d->arena, float, grid_size(&area_of_layer(d, l)->grid));
    }
}

/* Leaves the evidence in the gains of the finest grid. Check the arena. */
static const struct scan_area *scan_region(const struct detector *d) {
    const struct scan_area *finest = &d->area[d->speckle.bands - 1];
    size_t size = grid_size(&finest->grid);
    struct arena scratch = {0};
    float *maps = NEW(&scratch, float, size * d->speckle.layers);
    for (int l = 0; l < d->speckle.layers && !scratch.failed; l++) {
        const struct scan_area *area = area_of_layer(d, l);
        speckle_scan(&scratch, &d->speckle, l, area, d->map[l]);
        resample_map(&scratch, &area->grid, d->map[l], &finest->grid, maps + l * size);
    }
    for (int i = 0; i < finest->count && !scratch.failed; i++) {
        float values[MOST_LAYERS];
        for (int l = 0; l < d->speckle.layers; l++) {
            values[l] = maps[l * size + finest->place[i]];
        }
        finest->gain[finest->place[i]] = speckle_evidence(&d->speckle, values).gain;
    }
    d->arena->failed |= scratch.failed;
    arena_release(&scratch);
    return finest;
}

struct candidate {
    struct fit_point point;
    struct speckle_evidence evidence;
};

/* Moves the candidate to the best of up to TILE places, and leaves all their gains in the area. */
static void take_best(const struct detector *d, const struct scan_area *area,
                      struct candidate *candidate) {
    float maps[MOST_LAYERS][TILE] = {{0}};
    for (int l = 0; l < d->speckle.layers; l++) {
        speckle_beamform(&d->speckle, l, area, maps[l]);
    }
    for (int i = 0; i < area->count; i++) {
        float values[MOST_LAYERS];
        for (int l = 0; l < d->speckle.layers; l++) {
            values[l] = maps[l][area->place[i]];
        }
        struct speckle_evidence evidence = speckle_evidence(&d->speckle, values);
        area->gain[area->place[i]] = evidence.gain;
        if (evidence.gain > candidate->evidence.gain) {
            *candidate = (struct candidate){
                .point = point_at(&d->selection->problem, area->points[i]), .evidence = evidence};
        }
    }
}

static void climb(const struct detector *d, double step, struct candidate *candidate) {
    const struct fit_problem *problem = &d->selection->problem;
    tyto_point points[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++) {
        struct fit_point point = candidate->point;
        int column = i / SIDE, row = i % SIDE;
        point.value[AXIS_X] += step * (column - (SIDE - 1) / 2.0);
        point.value[AXIS_Y] += step * (row - (SIDE - 1) / 2.0);
        keep_along_array(problem, &point);
        points[i] = point_position(problem, &point);
    }
    struct scan_area area = area_of_points(d->arena, problem, points, SIDE * SIDE);
    if (!d->arena->failed) {
        take_best(d, &area, candidate);
    }
}

/* The gains along the ray are a likelihood of the inverse range, whose moments go into the
 * variance. The candidate leaves the plane only for a clearly better depth. */
static void choose_depth(const struct detector *d, struct candidate *candidate,
                         struct point_variance *variance) {
    const struct fit_problem *problem = &d->selection->problem;
    struct scan_area ray =
        area_of_ray(d->arena, problem, point_on_plane(problem, &candidate->point));
    struct candidate best = *candidate;
    if (d->arena->failed) {
        return;
    }
    take_best(d, &ray, &best);
    double nearest = best.point.value[AXIS_INVERSE_RANGE], total = 1e-300, squares = 0;
    for (int i = 0; i < ray.count; i++) {
        double likelihood = exp(ray.gain[ray.place[i]] - best.evidence.gain);
        total += likelihood;
        squares += likelihood *
                   square(point_at(problem, ray.points[i]).value[AXIS_INVERSE_RANGE] - nearest);
    }
    variance->inverse_range = nearest;
    variance->of_inverse_range = variance->of[AXIS_INVERSE_RANGE] =
        squares / total + square(RAY_STEP) / 12;
    if (best.evidence.gain > candidate->evidence.gain + SURE_GAIN || problem->task->free_range) {
        *candidate = best;
    }
}

static void deflate(struct detector *d, const struct fit_point *point) {
    struct selection *s = d->selection;
    s->trial.count = 1;
    s->trial.point[0] = *point;
    paths_trace(&s->likelihood.paths, &s->trial);
    for (int i = 0; i < d->speckle.residual->bands; i++) {
        struct sub_band *band = &d->speckle.residual->band[i];
        if (sub_band_is_filled(band)) {
            double complex vector[MAX_CHANNELS];
            paths_steer(&s->likelihood.paths, 0, sub_band_wavelength(band), s->model.reflection,
                        vector);
            sub_band_deflate(band, s->problem.microphones, vector);
        }
    }
    speckle_load(&d->speckle);
    d->deflated++;
}

/* What lies within a point's beam is most likely the error of that point's steering vector, unless
 * it comes from far behind it. */
static bool stands_apart(const struct selection *s, const struct candidate *candidate) {
    bool apart = true;
    for (int j = 0; j < s->model.count; j++) {
        const struct fit_point *point = &s->model.point[j];
        apart &= resolving_wavelength(&s->problem, point, &candidate->point) >
                     RESOLUTION_BEAMS * candidate->evidence.wavelength ||
                 candidate->point.value[AXIS_INVERSE_RANGE] < point->value[AXIS_INVERSE_RANGE] / 2;
    }
    return apart;
}

/* On clean data the residual is little but what short blocks and the microphones' errors leak of
 * the strong points. */
static bool outweighs_leakage(const struct detector *d, const struct candidate *candidate) {
    const struct fit_problem *problem = &d->selection->problem;
    const struct speckle_evidence *evidence = &candidate->evidence;
    double margin = 0;
    tyto_point towards = bearing(problem, &candidate->point);
    for (int i = evidence->first; i < evidence->end; i++) {
        const struct bin_powers *bin = &d->spectrum[i];
        if (bin->fitted) {
            double whole = csm_mean_power(problem->task->csm, i),
                   own = evidence->excess * bin->noise / problem->microphones;
            margin += (own - smear_limit(&d->smear, towards, bin->power, bin->wavelength)) / whole -
                      FAINTEST_ROW;
        }
    }
    return margin > 0;
}

static void add_point(struct selection *s, const struct candidate *candidate,
                      struct point_variance variance) {
    /* A round aperture's beam loses gain as (pi offset / beam)^2 / 4, and a grid adds its own
     * error. */
    double beam = beam_at(&s->problem, candidate->evidence.wavelength);
    variance.of[AXIS_X] = variance.of[AXIS_Y] =
        square(beam) * (2 / (square(PI) * candidate->evidence.gain) + square(LAST_STEP_BEAMS));
    s->variance[s->model.count] = variance;
    model_add(&s->problem, &s->model, candidate->point);
}

static double needed_gain(const struct fit_problem *problem, double wavelength) {
    return SPECKLE_GAIN + log(count_beams(problem, beam_at(problem, wavelength)));
}

static bool try_peak(struct detector *d, tyto_point peak) {
    const struct fit_problem *problem = &d->selection->problem;
    struct candidate candidate = {.point = point_at(problem, peak)};
    double finest = beam_at(problem, d->speckle.layer[d->speckle.bands - 1].wavelength);
    climb(d, SEARCH_STEP_BEAMS * finest / 2, &candidate);
    if (candidate.evidence.gain < SPECKLE_GAIN) {
        return false;
    }
    struct point_variance variance = {.inverse_range = candidate.point.value[AXIS_INVERSE_RANGE]};
    if (visible_axes(problem) & FREE_DEPTH) {
        choose_depth(d, &candidate, &variance);
    }
    double beam = beam_at(problem, candidate.evidence.wavelength);
    climb(d, 3 * LAST_STEP_BEAMS * beam, &candidate);
    bool off_plane = candidate.point.freed & FREE_DEPTH;
    bool real = candidate.evidence.gain - off_plane * SURE_GAIN >
                    needed_gain(problem, candidate.evidence.wavelength) &&
                outweighs_leakage(d, &candidate);
    if (real && stands_apart(d->selection, &candidate)) {
        climb(d, LAST_STEP_BEAMS * beam, &candidate);
        add_point(d->selection, &candidate, variance);
    }
    if (real) {
        deflate(d, &candidate.point);
    }
    return real;
}

/* True if it has taken anything out of the residual. */
static bool scan(struct detector *d) {
    struct selection *s = d->selection;
    speckle_calibrate(d->arena, &d->speckle);
    if (d->arena->failed) {
        return false;
    }
    const struct scan_area *area = scan_region(d);
    int peak[PEAKS_PER_SCAN], peaks = grid_peaks(&area->grid, area->gain, PEAKS_PER_SCAN, peak),
                              before = d->deflated;
    for (int i = 0, failures = 0;
         i < peaks && failures < MOST_FAILURES && area->gain[peak[i]] > SPECKLE_GAIN &&
         d->deflated < s->problem.capacity;
         i++) {
        failures += !try_peak(d, area_point(area, peak[i]));
    }
    return d->deflated > before;
}

/* Without a measured speckle, the bins' own counts of samples give the spread. */
static double floor_power(const struct detector *d) {
    const struct fit_problem *problem = &d->selection->problem;
    const struct csm *csm = problem->task->csm;
    double background = 0, leakage = 0, samples = 1e-300;
    for (int i = 0; i < csm->bins; i++) {
        if (d->spectrum[i].fitted && problem->task->asked[i]) {
            double weight = a_weighting(csm->frequency[i]);
            background += weight * d->spectrum[i].noise / problem->microphones;
            leakage += weight * FAINTEST_ROW * csm_mean_power(csm, i);
            samples += d->spectrum[i].samples / redundancy(problem->bins);
        }
    }
    struct spread spread = {.median = 1, .deviation = 1 / (3 * sqrt(samples))};
    if (d->speckle.bands > 0) {
        spread = d->speckle.run[0][d->speckle.bands - 1];
    }
    double gain = CHANCE_GAIN + log(count_beams(problem, problem->beam_width));
    return background * excess_for_gain(spread, gain) + leakage;
}

/* The levels need the speckle as it is after the last point has been taken out. */
static void note_speckle(const struct speckle *speckle, struct bin_powers *spectrum) {
    const struct sub_band *band = speckle->residual->band;
    for (const struct layer *layer = speckle->layer; layer < speckle->layer + speckle->bands;
         layer++) {
        double median = layer->spread.median;
        for (int i = band[layer->first].first; i < band[layer->end - 1].end; i++) {
            spectrum[i].speckle =
                (struct beam_speckle){.mean = square(median) * median - 1,
                                      .deviation = 3 * square(median) * layer->spread.deviation};
        }
    }
}

double detect_faint_points(struct arena *arena, struct selection *s, struct bin_powers *spectrum,
                           const struct residual *residual) {
    paths_trace(&s->likelihood.paths, &s->model);
    struct detector d = {.arena = arena,
                         .selection = s,
                         .spectrum = spectrum,
                         .deflated = s->model.count,
                         .smear = smear_of(&s->problem, &s->model, &s->likelihood.paths)};
    speckle_create(arena, s, spectrum, residual, &d.speckle);
    lay_grids(&d);
    for (int scans = 0; scans < MOST_SCANS && d.speckle.layers > 0 && !arena->failed && scan(&d);) {
        scans++;
    }
    if (arena->failed) {
        return NAN;
    }
    note_speckle(&d.speckle, spectrum);
    return floor_power(&d);
}
