#include "map/fit/search.h"

#include "base/parallel.h"
#include "map/fit/evidence.h"

#define STEP 0.35        /* beam widths between points */
#define WIDEST_SINE 0.97 /* of the angle from the axis, beyond the region */
enum { FEWEST_POINTS = 17, MOST_POINTS = 401 };

static int points_along(double width, double step) {
    return (int)clamp(ceil(width / step) + 1, FEWEST_POINTS, MOST_POINTS);
}

static bool finish_area(struct search *search, struct scan_area *area) {
    const struct sound_field *field = search->likelihood->problem->task->field;
    int count = grid_size(&area->grid);
    area->gain = NEW(search->arena, double, count);
    return !search->arena->failed &&
           focus_create(search->arena, field, area->points, count, TYTO_STEERING_TRUE_LOCATION,
                        &area->focus) &&
           (search->likelihood->problem->shared == 0 ||
            focus_create_echo(search->arena, field, search->ground_y, area->points, &area->focus,
                              &area->echo));
}

/* Evenly spaced in the sine of the direction, as the array's resolution is. */
static bool build_beyond(struct search *search) {
    const struct fit_problem *problem = search->likelihood->problem;
    const struct map_task *task = problem->task;
    struct scan_area *area = &search->beyond;
    double wavelength = problem->bin[problem->bins - 1].wavelength;
    int side = points_along(2, 1.5 * STEP * wavelength / geometry_aperture(&task->field->array));
    area->grid = (struct grid){{-1, 1, -1, 1}, task->z, side, side};
    area->points = grid_points(search->arena, &area->grid);
    tyto_point centre = geometry_centroid(&task->field->array);
    for (int i = 0; area->points && i < side * side; i++) {
        tyto_point *point = &area->points[i];
        double sine = hypot(point->x, point->y), kept = fmin(sine, WIDEST_SINE);
        double stretch = fabs(task->z - centre.z) / sqrt(1 - square(kept));
        stretch *= sine > WIDEST_SINE ? kept / sine : 1;
        point->x = centre.x + point->x * stretch;
        point->y = centre.y + point->y * stretch;
    }
    return finish_area(search, area);
}

bool search_create(struct arena *arena, struct likelihood *likelihood, double ground_y,
                   struct search *search) {
    const struct fit_problem *problem = likelihood->problem;
    const struct map_task *task = problem->task;
    const tyto_region *region = &task->region;
    double step = STEP * problem->beam_width;
    *search = (struct search){
        .arena = arena,
        .likelihood = likelihood,
        .ground_y = ground_y,
        .region.grid = {*region, task->z, points_along(region->x_max - region->x_min, step),
                        points_along(region->y_max - region->y_min, step)},
        .bins = min_int(problem->bins, MAX_SCANNED_BINS),
    };
    search->region.points = grid_points(arena, &search->region.grid);
    if (!finish_area(search, &search->region)) {
        return false;
    }
    const struct focus *focus = &search->region.focus;
    search->matrices = NEW(arena, float, focus_matrix_size(focus) * 2 * search->bins);
    search->vectors = NEW(arena, float, 2 * focus_tile_size(focus) * task->threads);
    return !arena->failed;
}

/* The worst-fitted bin of each stretch of the band: that finds tones, and the spread of
 * frequencies tells sources from grating lobes. */
static void choose_bins(struct search *search, const struct fit_model *model) {
    int bins = search->likelihood->problem->bins;
    for (int i = 0; i < search->bins; i++) {
        int worst = i * bins / search->bins;
        for (int bin = worst; bin < (i + 1) * bins / search->bins; bin++) {
            worst = model->levels[bin].misfit > model->levels[worst].misfit ? bin : worst;
        }
        search->bin[i] = worst;
    }
}

struct scan {
    struct search *search;
    const struct fit_model *model;
    const struct scan_area *area;
};

static void pack_residual(void *data, int index, int worker) {
    const struct scan *scan = data;
    const struct search *search = scan->search;
    const struct focus *focus = &search->region.focus;
    const double complex *pair[2];
    int bin = search->bin[index];
    likelihood_residual(search->likelihood, bin, worker, &scan->model->levels[bin], &pair[0],
                        &pair[1]);
    for (int i = 0; i < 2; i++) {
        focus_pack_matrix(focus, pair[i], 1, true,
                          search->matrices + (2 * index + i) * focus_matrix_size(focus));
    }
}

static void steer(const struct scan *scan, int tile, double wavelength, float *vectors) {
    const struct fit_problem *problem = scan->search->likelihood->problem;
    size_t size = focus_tile_size(&scan->area->focus);
    focus_steer(&scan->area->focus, tile, wavelength, vectors);
    if (problem->shared > 0) {
        float reflection = (float)scan->model->reflection;
        focus_steer(&scan->area->echo, tile, wavelength, vectors + size);
        for (size_t i = 0; i < size; i++) {
            vectors[i] += reflection * vectors[size + i];
        }
    }
    for (int row = 0; row < problem->microphones; row++) {
        float weight = (float)problem->weight[row];
        for (int i = 2 * TILE * row; weight != 1 && i < 2 * TILE * (row + 1); i++) {
            vectors[i] *= weight;
        }
    }
}

/* A source at a, with the best power, lowers the cost by r - 1 - log r, where
 * r = a^H P C P a / a^H P a. */
static void scan_tile(void *data, int tile, int worker) {
    const struct scan *scan = data;
    const struct search *search = scan->search;
    const struct focus *focus = &scan->area->focus;
    float *vectors = search->vectors + 2 * focus_tile_size(focus) * worker;
    float rounding = 2e-5F / (float)focus->microphones; /* matters on top of a source */
    double gain[TILE] = {0};
    for (int i = 0; i < search->bins; i++) {
        const struct fit_bin *bin = &search->likelihood->problem->bin[search->bin[i]];
        const float *pair = search->matrices + focus_matrix_size(focus) * 2 * i;
        float expected[TILE], seen[TILE];
        steer(scan, tile, bin->wavelength, vectors);
        beam_kernels()->hermitian_form(focus->rows, pair, vectors, expected);
        beam_kernels()->hermitian_form(focus->rows, pair + focus_matrix_size(focus), vectors, seen);
        for (int lane = 0; lane < TILE; lane++) {
            double ratio = seen[lane] / (fabsf(expected[lane]) + rounding);
            gain[lane] += ratio > 1 ? bin->weight * (ratio - 1 - log(ratio)) : 0;
        }
    }
    for (int lane = 0; lane < min_int(TILE, focus->points - tile * TILE); lane++) {
        scan->area->gain[tile * TILE + lane] = gain[lane];
    }
}

static int scan_area(struct search *search, const struct fit_model *model,
                     const struct scan_area *area, int most, int *peaks) {
    parallel_for(search->likelihood->problem->task->threads, area->focus.tiles, scan_tile,
                 &(struct scan){search, model, area});
    return grid_peaks(&area->grid, area->gain, most, peaks);
}

/* What the scanned bins would gain if all their misfit came from one source. */
static double gain_at_best(const struct search *search, const struct fit_model *model) {
    double gain = 0;
    for (int i = 0; i < search->bins; i++) {
        double excess = sqrt(fmax(model->levels[search->bin[i]].misfit, 0));
        gain += search->likelihood->problem->bin[search->bin[i]].weight * (excess - log1p(excess));
    }
    return gain;
}

/* Moves the point to the best range in its direction. Ranges are even in their reciprocals, as the
 * curvature of the wave is. */
static void choose_range(struct search *search, const struct fit_model *model, tyto_point *point) {
    tyto_point centre = geometry_centroid(&search->likelihood->problem->task->field->array);
    struct scan_area ray = {.grid = {.nx = TILE, .ny = 1},
                            .points = NEW(search->arena, tyto_point, TILE)};
    for (int i = 0; ray.points && i < TILE; i++) {
        ray.points[i] =
            point_plus(centre, point_scaled(point_minus(*point, centre), 7.0 / (i + 2)));
    }
    int best = 0;
    if (finish_area(search, &ray) && scan_area(search, model, &ray, 1, &best) > 0) {
        *point = ray.points[best];
    }
}

int search_candidates(struct search *search, const struct fit_model *model,
                      tyto_point *candidates) {
    const struct fit_problem *problem = search->likelihood->problem;
    choose_bins(search, model);
    paths_trace(&search->likelihood->paths, model);
    parallel_for(problem->workers, search->bins, pack_residual,
                 &(struct scan){.search = search, .model = model});
    int peaks[MAX_CANDIDATES], far_peak = 0, count = 0;
    int found = scan_area(search, model, &search->region, MAX_CANDIDATES, peaks);
    double best = found > 0 ? search->region.gain[peaks[0]] : 0;

    /* A source beyond the region has to be modelled, or its side lobes would pass for sources.
     * It must do clearly better, because a grating lobe does just as well. */
    if (problem->rank > 0 && best < 0.4 * gain_at_best(search, model) &&
        leaves_room(search->likelihood, model) && (search->beyond.points || build_beyond(search)) &&
        scan_area(search, model, &search->beyond, 1, &far_peak) > 0 &&
        search->beyond.gain[far_peak] > 2 * best) {
        candidates[count++] = search->beyond.points[far_peak];
    }
    for (int i = 0; i < found && count < MAX_CANDIDATES; i++) {
        candidates[count++] = search->region.points[peaks[i]];
    }
    for (int i = 0; i < count && problem->axes > 2; i++) {
        choose_range(search, model, &candidates[i]);
    }
    return count;
}
