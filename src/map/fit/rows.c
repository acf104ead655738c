/* A band's rows, from the fit of its case. */
#include "map/fit/case_fit.h"

#include "base/beam_kernels.h"
#include "dsp/linalg.h"
#include "map/fit/continuum.h"
#include "map/fit/evidence.h"
#include "map/fit/radiator.h"
#include "map/fit/tuning.h"

/* A normal value lies within this many standard deviations in 19 cases of 20. */
#define DEVIATIONS_95 1.96
/* A stored matrix that does not say so is taken to average this many blocks. */
#define USUAL_SNAPSHOTS 500.0

/* Mean squared pressures of a source, summed over the band. */
struct source_powers {
    double direct, with_ground; /* at the reference */
    double on_array;            /* averaged over the microphones */
    double plain, weighted;     /* the bins' sum at the reference, as it is and A-weighted */
    double variance;            /* of the level, as a share of the power squared */
    bool in_null; /* the reference lies in one, and is given the mean over the array */
    double of_point[FIT_MAX_POINTS];
};

struct band_work {
    const struct case_fit *fit;
    const struct map_task *task;
    const struct paths *paths;
    double heard;            /* the mean power of the band */
    double complex *vectors; /* [points + 1][M] */
    double complex *scratch; /* for a radiator */
    bool has_patches; /* Where all bins were searched, the points cover a line without them. */
    double continuum[FIT_MAX_POINTS];
};

static int parts_of(const struct case_fit *fit, int source, int *part) {
    int count = 0;
    for (int j = 0; j < fit->selection->model.count; j++) {
        part[count] = j;
        count += fit->role[j].source == source && !fit->role[j].echo;
    }
    return count;
}

/* What the data make of the covariance of two points' signals. */
static double complex covariance(const struct bin_powers *bin, int points, int i, int j) {
    double first = fmin(bin->power[i], bin->own[i]), second = fmin(bin->power[j], bin->own[j]);
    return i == j ? bin->own[i] : first * bin->excess[i + j * points] * second;
}

/* Parts add up as pressures, so that a coherent panel comes out as right as an incoherent one. */
static void add_bin(const struct band_work *work, int index, const int *part, int parts,
                    struct source_powers *sum) {
    const struct bin_powers *bin = &work->fit->spectrum[work->task->band->first + index];
    const struct paths *paths = work->paths;
    int m = paths->problem->microphones;
    double weight = task_weight(work->task, index), without_ground = 0, with_ground = 0;
    double complex direct[FIT_MAX_POINTS], both[FIT_MAX_POINTS];
    for (int a = 0; a < parts; a++) {
        direct[a] = path_at_reference(&paths->direct[part[a]], bin->wavelength);
        both[a] =
            direct[a] + bin->reflection * path_at_reference(&paths->echo[part[a]], bin->wavelength);
        paths_steer(paths, part[a], bin->wavelength, bin->reflection, work->vectors + a * m);
        sum->of_point[a] += weight * bin->own[part[a]];
    }
    double on_array = 0;
    for (int a = 0; a < parts; a++) {
        for (int b = 0; b < parts; b++) {
            double complex shared = covariance(bin, paths->count, part[a], part[b]), overlap = 0;
            multiply(ADJOINT, AS_IS, 1, 1, m, 1.0 / m, work->vectors + b * m, work->vectors + a * m,
                     0, &overlap);
            without_ground += creal(direct[a] * shared * conj(direct[b]));
            with_ground += creal(both[a] * shared * conj(both[b]));
            on_array += weight * creal(shared * overlap);
        }
    }
    const struct role *role = &work->fit->role[work->fit->role[part[0]].source];
    if (role->radiator) {
        int own = work->task->band->first + index;
        without_ground = radiator_power(work->fit, role->source, own, false, work->scratch);
        with_ground = work->task->field->has_ground
                          ? radiator_power(work->fit, role->source, own, true, work->scratch)
                          : without_ground;
    }
    sum->on_array += on_array;
    sum->plain += weight * fmax(with_ground, 0);
    sum->weighted += weight * fmax(with_ground, 0) * a_weighting(task_frequency(work->task, index));
    sum->direct += weight * without_ground;
    sum->with_ground += weight * with_ground;
}

/* Subtracting a background leaves its random error, which looks like a weak source at its place. No
 * power is negative, so the errors do not cancel: each bin keeps 1 / sqrt(2 pi) of its deviation.
 */
static double background_error(const struct band_work *work, int point) {
    const struct map_task *task = work->task;
    int m = work->paths->problem->microphones;
    double sum = 0, squares = 0;
    for (int bin = 0; bin < task->band->count; bin++) {
        double complex *h = work->vectors, *response = h + m;
        paths_steer(work->paths, point, task_wavelength(task, bin), 0, h);
        multiply(AS_IS, AS_IS, m, 1, m, 1, csm_matrix(task->background, task->band->first + bin), h,
                 0, response);
        double heard = task_weight(task, bin) * real_dot(h, response, m) / square(m);
        sum += heard;
        squares += square(heard);
    }
    double own = task->csm->snapshots, other = task->background->snapshots;
    double share =
        sqrt(1 / (own > 0 ? own : USUAL_SNAPSHOTS) + 1 / (other > 0 ? other : USUAL_SNAPSHOTS));
    return share * (sqrt(2 * CHANCE_GAIN * squares) + sum / sqrt(2 * PI));
}

/* Whether the band has more of the source than its beam's speckle could give by chance. Where the
 * room was carried over nothing can be proved, and the source keeps any notable share. */
static bool is_heard(const struct band_work *work, const int *part, int parts) {
    const struct band *band = work->task->band;
    double gain = 0, margin = 0;
    for (int i = 0; i < band->count; i++) {
        const struct bin_powers *bin = &work->fit->spectrum[band->first + i];
        for (int a = 0; a < parts && bin->fitted; a++) {
            gain += bin_gain(bin, part[a]);
            if (bin->covered) {
                margin += bin->own[part[a]] - MODEL_ERROR * bin->reading[part[a]].background;
            }
        }
    }
    return gain > CLEAR_GAIN || margin > 0;
}

/* Neighbouring bins overlap, and what the room adds from the source's own direction is the same in
 * all of them. */
static double band_variance(const struct band_work *work, const int *part, int parts) {
    const struct band *band = work->task->band;
    double variance = 0, background = 0;
    for (int i = 0; i < band->count; i++) {
        const struct bin_powers *bin = &work->fit->spectrum[band->first + i];
        for (int a = 0; a < parts && bin->fitted; a++) {
            double weight = task_weight(work->task, i);
            variance += square(weight) * bin->variance[part[a]];
            background += weight * fmin(bin->reading[part[a]].background * bin->speckle.deviation,
                                        bin->own[part[a]]);
        }
    }
    return variance * (band->count > 1 ? 2 : 1) + square(background);
}

/* Replaces the points' powers by those of their patches. */
static void fill_continuum(const struct band_work *work, const int *part, int parts,
                           struct source_powers *powers) {
    double before = 1e-300, after = 0, direct = 0;
    for (int a = 0; a < parts; a++) {
        double power = work->continuum[part[a]];
        before += powers->of_point[a];
        after += power;
        powers->of_point[a] = power * square(work->paths->direct[part[a]].reference_gain);
        direct += powers->of_point[a];
    }
    powers->with_ground *= direct / fmax(powers->direct, 1e-300);
    powers->direct = direct;
    powers->on_array *= after / before;
}

/* What a monopole at the point gives the reference, over its mean at the microphones. */
static double spreading(const struct band_work *work, int point) {
    const struct sound_field *field = work->task->field;
    const struct selection *s = work->fit->selection;
    tyto_point position = point_position(&s->problem, &s->model.point[point]);
    double mean = 0, range = reference_spreading(field, position);
    for (int i = 0; i < field->array.count; i++) {
        mean += square(range / spreading_length(field, position, field->array.position[i]));
    }
    return field->array.count / mean;
}

/* A source's directivity tells the more, the farther the reference lies off the
 * array's centre as the source sees it. */
static double directivity_error(const struct band_work *work, int point) {
    const struct selection *s = work->fit->selection;
    tyto_point position = point_position(&s->problem, &s->model.point[point]);
    double angle = point_distance(point_unit(point_minus(work->task->field->reference, position)),
                                  point_unit(point_minus(s->problem.centre, position)));
    return DIRECTIVITY_SLOPE * angle;
}

/* False if the band does not hold the source. */
static bool measure_source(const struct band_work *work, int source, const int *part, int parts,
                           struct source_powers *powers) {
    const struct band *band = work->task->band;
    *powers = (struct source_powers){0};
    if (!is_heard(work, part, parts)) {
        return false;
    }
    for (int i = 0; i < band->count; i++) {
        if (work->fit->spectrum[band->first + i].fitted) {
            add_bin(work, i, part, parts, powers);
        }
    }
    powers->variance = band_variance(work, part, parts) / square(powers->on_array) +
                       square(MODEL_ERROR) + square(directivity_error(work, source));
    if (in_continuum(&work->fit->role[source]) && work->has_patches) {
        fill_continuum(work, part, parts, powers);
    }
    /* Further parts have taken up the smear. */
    double kept =
        parts == 1 && !work->fit->role[source].radiator ? 1 - work->fit->smear[source] : 1;
    powers->direct /= kept;
    powers->with_ground /= kept;
    powers->on_array /= kept;
    /* A level in a null says nothing of the source, and the microphones' errors would set it. */
    double of_monopole = powers->on_array * spreading(work, source);
    powers->in_null =
        !in_continuum(&work->fit->role[source]) && powers->direct < MODEL_ERROR * of_monopole;
    if (powers->in_null) {
        powers->direct = powers->with_ground = of_monopole;
    }
    double least = work->task->background
                       ? background_error(work, source)
                       : (work->task->wanders ? FAINTEST_MOVING_ROW : FAINTEST_ROW) * work->heard;
    return powers->on_array > least;
}

static void centre_on_parts(const struct case_fit *fit, int source, struct fit_point *placed) {
    int part[FIT_MAX_POINTS + 1], parts = parts_of(fit, source, part);
    for (int axis = AXIS_X; axis <= AXIS_Y && parts > 1; axis++) {
        double moment = 0, power = 0;
        for (int a = 0; a < parts; a++) {
            moment += fit->role[part[a]].power * fit->selection->model.point[part[a]].value[axis];
            power += fit->role[part[a]].power;
        }
        placed->value[axis] = moment / power;
    }
}

/* Between the points of a cloud, a position keeps its direction and takes the nearest one's depth.
 */
static tyto_point put_on_surface(const struct fit_problem *problem, tyto_point position,
                                 struct surface_point nearest) {
    return problem->task->surface->mesh.is_cloud
               ? seen_on_plane(problem->centre, position, nearest.position.z)
               : nearest.position;
}

/* The fit may have freed a point's depth, to tell an echo or to explain its wave better. */
static void keep_on_surface(const struct fit_problem *problem, tyto_source *row) {
    const struct surface *surface = problem->task->surface;
    tyto_point placed =
        put_on_surface(problem, row->position, surface_nearest(surface, row->position));
    double scale = (placed.z - problem->centre.z) / (row->position.z - problem->centre.z);
    row->uncertainty = (tyto_point){scale * row->uncertainty.x, scale * row->uncertainty.y, NAN};
    row->position = placed;
    for (int end = 0; end < 2 && is_line(row); end++) {
        row->ends[end] =
            put_on_surface(problem, row->ends[end], surface_towards(surface, row->ends[end]));
    }
}

/* The interval of the depth is lopsided, and has no far end if the wave may be plane. */
static tyto_source locate(const struct case_fit *fit, int point) {
    const struct fit_problem *problem = &fit->selection->problem;
    struct fit_point placed = fit->selection->model.point[point];
    const struct role *source = &fit->role[fit->role[point].source];
    const double *variance = fit->selection->variance[point].of;
    if (!fit->role[point].extended) {
        centre_on_parts(fit, point, &placed);
    }
    /* A panel's wave is flatter than a point's, whatever its distance. */
    if (fit->role[point].radiator && fit->role[point].extended && !fit->task.free_range) {
        placed.value[AXIS_INVERSE_RANGE] = 1;
        placed.freed &= ~FREE_DEPTH;
    }
    double inverse_range = placed.value[AXIS_INVERSE_RANGE],
           doubt = DEVIATIONS_95 * sqrt(variance[AXIS_INVERSE_RANGE]);
    double height = fabs(problem->task->z - problem->centre.z), depth = NAN;
    if (placed.freed & FREE_DEPTH) {
        bool bounded = inverse_range - doubt > LEAST_INVERSE_RANGE;
        depth = bounded ? height / (inverse_range - doubt) - height / inverse_range : INFINITY;
        if (!bounded) {
            inverse_range = fmin(inverse_range + doubt, MOST_INVERSE_RANGE);
        }
        placed.value[AXIS_INVERSE_RANGE] = inverse_range;
    }
    return (tyto_source){
        .position = point_position(problem, &placed),
        .uncertainty = {DEVIATIONS_95 * sqrt(variance[AXIS_X]) / plane_inverse_range(&placed),
                        DEVIATIONS_95 * sqrt(variance[AXIS_Y]) / plane_inverse_range(&placed),
                        depth},
        .source = fit->role[point].source + 1,
        .group = fit->role[point].group + 1,
        .extended = fit->role[point].extended,
        .doubt = source->doubt,
        .directional = !fit->role[point].extended && point_is_directional(&placed),
        .ends = {source->ends[0], source->ends[1]}};
}

struct listing {
    struct source_list *sources;
    struct fit_summary *summary;
    double listed, outside, strongest_outside; /* on the array */
    bool interfering; /* a radiator's parts, whose powers say little of their sum */
};

/* The point stands for this share of its source. */
static void list_point(const struct case_fit *fit, int point, const struct source_powers *powers,
                       double share, struct listing *listing) {
    const struct selection *s = fit->selection;
    tyto_source row = locate(fit, point);
    if (fit->task.surface) {
        keep_on_surface(&s->problem, &row);
    }
    double on_array = share * powers->on_array;
    row.a_weighting_db = powers->plain > 0 ? 10 * log10(powers->weighted / powers->plain) : 0;
    row.level_uncertainty_db = DEVIATIONS_95 * 10 / log(10) * sqrt(powers->variance);
    row.directional |= powers->in_null;
    row.power = share * powers->with_ground;
    row.direct_power = fit->task.field->has_ground ? share * powers->direct : NAN;
    if (point_in_region(&s->problem, &s->model.point[point])) {
        listing->sources->source[listing->sources->count++] = row;
        listing->listed += on_array;
        listing->interfering |= fit->role[fit->role[point].source].radiator && row.extended;
        listing->summary->extended |= row.extended;
        listing->summary->directional |= row.directional;
        return;
    }
    listing->outside += on_array;
    if (on_array > listing->strongest_outside) {
        listing->strongest_outside = on_array;
        listing->summary->strongest_outside =
            grid_place(&s->problem.view, point_on_plane(&s->problem, &s->model.point[point]));
    }
}

static void list_source(const struct band_work *work, int source, struct listing *listing) {
    int part[FIT_MAX_POINTS + 1], parts = parts_of(work->fit, source, part);
    struct source_powers powers;
    if (parts == 0 || !measure_source(work, source, part, parts, &powers)) {
        return;
    }
    if (!work->fit->role[source].extended) {
        list_point(work->fit, source, &powers, 1, listing);
        return;
    }
    double total = 1e-300;
    for (int a = 0; a < parts; a++) {
        total += powers.of_point[a];
    }
    for (int a = 0; a < parts; a++) {
        list_point(work->fit, part[a], &powers, powers.of_point[a] / total, listing);
    }
}

static bool share_a_group(const struct source_list *sources) {
    for (int i = 0; i < sources->count; i++) {
        for (int j = 0; j < i; j++) {
            if (sources->source[i].group == sources->source[j].group &&
                sources->source[i].source != sources->source[j].source) {
                return true;
            }
        }
    }
    return false;
}

static double mean_reflection(const struct case_fit *fit, const struct map_task *task) {
    double sum = 0, total = 0;
    for (int i = 0; i < task->band->count; i++) {
        const struct bin_powers *bin = &fit->spectrum[task->band->first + i];
        double weight = bin->fitted ? task_weight(task, i) * task_bin_power(task, i) : 0;
        sum += weight * bin->reflection;
        total += weight;
    }
    return total > 0 ? sum / total : NAN;
}

static double misfit_power(const struct case_fit *fit, const struct map_task *task) {
    double sum = 0;
    for (int i = 0; i < task->band->count; i++) {
        const struct bin_powers *bin = &fit->spectrum[task->band->first + i];
        sum += bin->fitted && is_few_waves(task->csm, bin->samples)
                   ? task_weight(task, i) * bin->noise
                   : 0;
    }
    return sum;
}

bool fit_band(struct arena *arena, const struct case_fit *fit, const struct map_task *task,
              struct source_list *sources, struct fit_summary *summary) {
    int points = fit->selection->model.count;
    double heard = task_mean_power(task);
    *sources = (struct source_list){.source = NEW(arena, tyto_source, points)};
    *summary = (struct fit_summary){.unexplained = heard > 0, .reflection = NAN};
    struct band_work work = {
        .fit = fit,
        .task = task,
        .paths = &fit->selection->likelihood.paths,
        .heard = heard,
        .vectors = NEW(arena, double complex, (points + 1) * task->field->array.count),
        .scratch = NEW(arena, double complex, radiator_scratch_size(task->field->array.count))};
    if (arena->failed || !fit->spectrum) {
        return !arena->failed;
    }
    work.has_patches = fit->spectrum[task->band->first].speckle.deviation == 0;
    if (work.has_patches && !continuum_powers(fit, task, work.continuum)) {
        return false;
    }
    struct listing listing = {.sources = sources, .summary = summary};
    for (int source = 0; source < points; source++) {
        list_source(&work, source, &listing);
    }
    summary->coherent = share_a_group(sources);
    /* Independent sources cannot give the microphones more than they heard. */
    double scale = summary->coherent || listing.interfering || task->background
                       ? 1
                       : fmin(heard / listing.listed, 1);
    for (int i = 0; i < sources->count; i++) {
        sources->source[i].power *= scale;
        sources->source[i].direct_power *= scale;
    }
    heard = fmax(heard, 1e-300); /* a background may take all of it */
    summary->misfit = task->background ? 0 : misfit_power(fit, task) / heard;
    summary->unexplained = heard > 1e-300 ? clamp(1 - listing.listed / heard, 0, 1) : 0;
    summary->outside = fmin(listing.outside / heard, 1);
    summary->reflection = task->field->has_ground ? mean_reflection(fit, task) : NAN;
    return true;
}
