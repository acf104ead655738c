#include "map/fit/search.h"

#include "base/parallel.h"
#include "dsp/linalg.h"
#include "map/fit/tuning.h"
#include "map/raster.h"

#include <stdlib.h>
#include <string.h>

/* The nearest depth that is scanned has this inverse range. */
#define NEAREST 1.7
/* The scan of depths ends at this inverse range, just beyond a plane wave's. */
#define FARTHEST (-0.2)
/* A scan of a region with more beams than this costs more than the rest of its round. */
#define COARSE_BEAMS 1000
enum { PEAKS_PER_AREA = 6 };

/* As many as the depth of focus calls for, up to two on each side of the plane. */
static void add_depths(struct search *search) {
    const struct fit_problem *problem = search->likelihood->problem;
    double focus_depth = 6 * problem->beam_width / problem->aperture;
    const double ends[] = {NEAREST, FARTHEST};
    for (int side = 0; side < COUNT_OF(ends); side++) {
        int layers = (int)fmin(round(fabs(ends[side] - 1) / focus_depth), 2);
        for (int layer = 1; layer <= layers; layer++) {
            search->area[search->areas++].inverse_range =
                1 + (ends[side] - 1) * layer / (layers + 0.5);
        }
    }
}

/* Check the arena. */
static const struct scan_area *area_at_scale(struct search *search, int index, int scale) {
    const struct fit_problem *problem = search->likelihood->problem;
    struct scan_area *area = &search->area[index].scale[scale];
    double beam = ldexp(search->beam_width, scale),
           inverse_range = search->area[index].inverse_range;
    if (!area->gain) {
        *area = isnan(inverse_range) ? area_beyond_region(search->arena, problem, beam)
                                     : area_of_region(search->arena, problem, beam, inverse_range);
        /* The others are seldom scanned, and their steering would take most of the memory. */
        if (index == 0 || count_beams(problem, beam) < COARSE_BEAMS) {
            *area = focused(search->arena, problem, *area);
        }
    }
    return area;
}

bool search_create(struct arena *arena, struct likelihood *likelihood, struct search *search) {
    *search = (struct search){.arena = arena, .likelihood = likelihood};
    const struct fit_problem *problem = likelihood->problem;
    search->beam_width = problem->beam_width;
    search->area[search->areas++].inverse_range = 1;
    if (!is_in_directions(problem)) {
        add_depths(search);
        search->area[search->areas++].inverse_range = NAN;
    }
    const struct focus *focus = &area_at_scale(search, 0, 0)->focus;
    if (arena->failed) {
        return false;
    }
    int bins = min_int(FIT_MAX_BINS, likelihood->problem->task->csm->bins);
    search->matrices = NEW(arena, float, focus_matrix_size(focus) * 2 * bins);
    search->vectors =
        NEW(arena, float, 2 * focus_tile_size(focus) * likelihood->problem->task->threads);
    return !arena->failed;
}

struct bin_choice {
    int count, bin[FIT_MAX_BINS];
};

/* The worst-fitted bin of each stretch: that finds tones, and the spread of frequencies tells
 * points from grating lobes. */
static struct bin_choice choose_bins(const struct bin_choice *among, int most,
                                     const struct fit_model *model) {
    int bins = among->count;
    struct bin_choice choice = {.count = min_int(bins, most)};
    for (int i = 0; i < choice.count; i++) {
        int first = i * bins / choice.count, worst = among->bin[first];
        for (int k = first; k < (i + 1) * bins / choice.count; k++) {
            int bin = among->bin[k];
            if (model->levels[bin].samples < model->levels[worst].samples) {
                worst = bin;
            }
        }
        choice.bin[i] = worst;
    }
    return choice;
}

struct scan {
    struct search *search;
    const struct fit_model *model;
    const struct scan_area *area;
    const struct bin_choice *bins;
    _Atomic bool failed;
};

/* Writes the squared weights, and then the factors of what the inverse lacks of them, by Cholesky's
 * method with pivoting. Each takes a row of a packed matrix. */
static void pack_factors(const struct focus *focus, const double *weight, int count,
                         const double complex *inverse, double complex *factors, float *packed) {
    int m = focus->microphones;
    double left[MAX_CHANNELS] = {0};
    for (int i = 0; i < m; i++) {
        packed[i] = (float)square(weight[i]);
        left[i] = square(weight[i]) - creal(inverse[i * m + i]);
    }
    for (int j = 0; j < count; j++) {
        int pivot = 0;
        for (int i = 1; i < m; i++) {
            if (left[i] > left[pivot]) {
                pivot = i;
            }
        }
        double scale = left[pivot] > 1e-12 ? 1 / sqrt(left[pivot]) : 0;
        float *row = packed + 2 * (j + 1) * focus->rows;
        for (int i = 0; i < m; i++) {
            double complex entry = (i == pivot) * square(weight[i]) - inverse[i * m + pivot];
            for (int k = 0; k < j; k++) {
                entry -= factors[k * m + i] * conj(factors[k * m + pivot]);
            }
            factors[j * m + i] = scale * entry;
            left[i] -= norm2(scale * entry);
            row[2 * i] = (float)(scale * creal(entry));
            row[2 * i + 1] = (float)(scale * cimag(entry));
        }
    }
}

static void pack_residual(void *data, int bin, int worker) {
    const struct scan *scan = data;
    struct search *search = scan->search;
    const struct fit_problem *problem = search->likelihood->problem;
    const struct focus *focus = &search->area[0].scale[0].focus;
    const double complex *inverse = NULL, *sandwich = NULL;
    size_t size = focus_matrix_size(focus);
    float *packed = search->matrices + 2 * bin * size;
    likelihood_residual(search->likelihood, bin, worker, &scan->model->levels[bin], &inverse,
                        &sandwich);
    focus_pack_matrix(focus, sandwich, 1, true, packed + size);
    memset(packed, 0, size * sizeof *packed);
    int m = problem->microphones, count = scan->model->count;
    search->factors[bin] = problem->bin[bin].diffuse == 0 && 6 * count < m ? count : -1;
    if (search->factors[bin] < 0) {
        focus_pack_matrix(focus, inverse, 1, true, packed);
    } else {
        pack_factors(focus, problem->bin[bin].weight, count, inverse,
                     problem_scratch(problem, worker) + bin_scratch_size(m) - m * m, packed);
    }
}

/* a^H P a for each vector of a tile. */
static void expect(int rows, const float *packed, int factors, const float *vectors,
                   float *expected) {
    static const float none[MAX_CHANNELS];
    if (factors < 0) {
        beam_kernels()->hermitian_form(rows, packed, vectors, expected);
        return;
    }
    memset(expected, 0, TILE * sizeof *expected);
    for (int j = 0; j < max_int(factors, 1); j++) {
        float lacking[TILE];
        beam_kernels()->rank_one_form(rows, packed + 2 * (j + 1) * rows, j == 0 ? packed : none,
                                      vectors, lacking);
        for (int lane = 0; lane < TILE; lane++) {
            expected[lane] -= lacking[lane];
        }
    }
}

/* A beam towards a hears a^H P C P a, where the model expects a^H P a. */
static void scan_tile(void *data, int tile, int worker) {
    const struct scan *scan = data;
    const struct search *search = scan->search;
    const struct focus *focus = &scan->area->focus;
    float *vectors = search->vectors + 2 * focus_tile_size(focus) * worker;
    float rounding = 2e-5F / (float)focus->microphones; /* matters on top of a point */
    const struct fit_problem *problem = search->likelihood->problem;
    if (task_cancelled(problem->task)) {
        return;
    }
    int lanes = min_int(TILE, focus->points - tile * TILE);
    double gain[TILE] = {0};
    tyto_point towards[TILE];
    for (int lane = 0; lane < lanes; lane++) {
        struct fit_point place = point_at(problem, scan->area->points[tile * TILE + lane]);
        towards[lane] = bearing(problem, &place);
    }
    for (int i = 0; i < scan->bins->count; i++) {
        int bin = scan->bins->bin[i];
        const float *pair = search->matrices + focus_matrix_size(focus) * 2 * bin;
        const struct fit_levels *levels = &scan->model->levels[bin];
        float expected[TILE], seen[TILE];
        area_steer(scan->area, tile, problem->bin[bin].wavelength, scan->model->reflection,
                   vectors);
        expect(focus->rows, pair, search->factors[bin], vectors, expected);
        beam_kernels()->hermitian_form(focus->rows, pair + focus_matrix_size(focus), vectors, seen);
        for (int lane = 0; lane < lanes; lane++) {
            double ratio = seen[lane] / (fabsf(expected[lane]) + rounding);
            double explained = (ratio - 1) * levels->noise / focus->microphones;
            if (ratio > 1 && explained > smear_limit(&search->smear, towards[lane], levels->power,
                                                     problem->bin[bin].wavelength)) {
                gain[lane] += levels->samples * beam_gain(ratio);
            }
        }
    }
    for (int lane = 0; lane < lanes; lane++) {
        scan->area->gain[scan->area->place[tile * TILE + lane]] = gain[lane];
    }
}

static void scan_unfocused_tile(void *data, int tile, int worker) {
    struct scan *whole = data;
    struct arena arena = {0};
    struct scan_area piece = *whole->area;
    piece.place += tile * TILE;
    piece.points += tile * TILE;
    piece.count = min_int(TILE, piece.count - tile * TILE);
    piece = focused(&arena, whole->search->likelihood->problem, piece);
    if (arena.failed) {
        whole->failed = true;
    } else {
        scan_tile(&(struct scan){.search = whole->search,
                                 .model = whole->model,
                                 .area = &piece,
                                 .bins = whole->bins},
                  0, worker);
    }
    arena_release(&arena);
}

static void scan_area(struct search *search, const struct fit_model *model,
                      const struct scan_area *area, const struct bin_choice *bins) {
    struct scan scan = {.search = search, .model = model, .area = area, .bins = bins};
    parallel_for(search->likelihood->problem->task->threads, round_up(area->count, TILE) / TILE,
                 area->focus.tiles > 0 ? scan_tile : scan_unfocused_tile, &scan);
    search->arena->failed |= scan.failed;
}

/* A coarser scale serves a bin only with some margin, as its gains are then interpolated. */
static int scale_of_bin(const struct search *search, int bin) {
    const struct fit_problem *problem = search->likelihood->problem;
    const struct map_task *task = problem->task;
    double beam =
        beam_width(task->field, task->z, task->field->speed / problem->bin[bin].wavelength);
    return (int)clamp(log2(beam / search->beam_width) - 0.25, 0, SCALES - 1);
}

static void add_gains(struct arena *arena, const struct scan_area *coarse,
                      const struct scan_area *fine) {
    float *gains = NEW(arena, float, grid_size(&coarse->grid)),
          *spread = NEW(arena, float, grid_size(&fine->grid));
    for (int i = 0; !arena->failed && i < grid_size(&coarse->grid); i++) {
        gains[i] = (float)coarse->gain[i];
    }
    if (!arena->failed) {
        resample_map(arena, &coarse->grid, gains, &fine->grid, spread);
    }
    for (int i = 0; !arena->failed && i < fine->count; i++) {
        fine->gain[fine->place[i]] += spread[fine->place[i]];
    }
}

/* Gives the finest scale that a bin asks for, with the gains of all. Check the arena. */
static const struct scan_area *scan_pyramid(struct search *search, const struct fit_model *model,
                                            int index, const struct bin_choice *bins) {
    const struct scan_area *finest = NULL;
    struct arena scratch = {0};
    for (int scale = 0; scale < SCALES; scale++) {
        struct bin_choice own = {0};
        for (int i = 0; i < bins->count; i++) {
            if (scale_of_bin(search, bins->bin[i]) == scale) {
                own.bin[own.count++] = bins->bin[i];
            }
        }
        const struct scan_area *area = own.count > 0 ? area_at_scale(search, index, scale) : NULL;
        if (area && !search->arena->failed) {
            scan_area(search, model, area, &own);
            if (finest) {
                add_gains(&scratch, area, finest);
            } else {
                finest = area;
            }
        }
    }
    search->arena->failed |= scratch.failed;
    arena_release(&scratch);
    return finest;
}

struct candidate {
    struct fit_point point;
    double gain;
};

/* Scans the depths along the peak's direction, with all bins. The plane is the first of them, and
 * another has to do clearly better. */
static struct candidate choose_depth(struct search *search, const struct fit_model *model,
                                     const struct bin_choice *bins, tyto_point peak) {
    const struct fit_problem *problem = search->likelihood->problem;
    struct arena scratch = {0};
    struct candidate best = {.point = point_at(problem, peak)};
    keep_along_array(problem, &best.point);
    struct scan_area ray = area_of_ray(&scratch, problem, point_on_plane(problem, &best.point));
    if (!scratch.failed) {
        scan_area(search, model, &ray, bins);
        bool inside = point_in_region(problem, &best.point);
        double handicap = inside && !problem->task->free_range ? DEPTH_HANDICAP : 1;
        for (int i = 0; i < TILE; i++) {
            double gain = ray.gain[i] / (i > 0 ? handicap : 1) / (inside ? 1 : OUTSIDE_FACTOR);
            if (gain > best.gain) {
                best = (struct candidate){.point = point_at(problem, area_point(&ray, i)),
                                          .gain = gain};
            }
        }
        best.point.freed |= inside ? 0 : FREE_DEPTH & visible_axes(problem);
    }
    search->arena->failed |= scratch.failed;
    arena_release(&scratch);
    return best;
}

static int by_falling_gain(const void *first, const void *second) {
    const struct candidate *a = first, *b = second;
    return (a->gain < b->gain) - (a->gain > b->gain);
}

/* Otherwise only faint points remain, and those matter only in the region. */
static bool leaves_waves(const struct fit_problem *problem, const struct fit_model *model) {
    bool waves = false;
    for (int bin = 0; bin < problem->bins; bin++) {
        waves |= is_few_waves(problem->task->csm, model->levels[bin].samples);
    }
    return waves;
}

/* All bins, or those that need no fine grid. */
static struct bin_choice bins_to_scan(const struct search *search, bool with_fine) {
    const struct fit_problem *problem = search->likelihood->problem;
    struct bin_choice choice = {0};
    for (int bin = 0; bin < problem->bins; bin++) {
        double beam = ldexp(search->beam_width, scale_of_bin(search, bin));
        if (with_fine || count_beams(problem, beam) < COARSE_BEAMS) {
            choice.bin[choice.count++] = bin;
        }
    }
    return choice;
}

bool has_coarse_search(const struct search *search) {
    int coarse = bins_to_scan(search, false).count, all = search->likelihood->problem->bins;
    return coarse < all && 3 * coarse > all;
}

int search_candidates(struct search *search, const struct fit_model *model, enum search_kind kind,
                      struct fit_point *candidates) {
    const struct fit_problem *problem = search->likelihood->problem;
    struct bin_choice all = bins_to_scan(search, true),
                      scanned =
                          bins_to_scan(search, kind == SEARCH_WHOLE || !has_coarse_search(search)),
                      few = choose_bins(&scanned, PREVIEW_BINS, model);
    paths_trace(&search->likelihood->paths, model);
    search->smear = smear_of(problem, model, &search->likelihood->paths);
    parallel_for(problem->workers, problem->bins, pack_residual,
                 &(struct scan){.search = search, .model = model});
    struct candidate found[MAX_AREAS * PEAKS_PER_AREA];
    int count = 0, areas = leaves_waves(problem, model) ? search->areas : 1;
    for (int a = 0; a < areas; a++) {
        const struct scan_area *area =
            scan_pyramid(search, model, a, a == 0 && kind != SEARCH_PREVIEW ? &scanned : &few);
        if (!area) {
            break;
        }
        int peaks[PEAKS_PER_AREA];
        bool on_plane = a == 0 || a + 1 == search->areas;
        int wanted = grid_peaks(&area->grid, area->gain, on_plane ? PEAKS_PER_AREA : 2, peaks);
        for (int i = 0; i < wanted; i++) {
            found[count++] = choose_depth(search, model, &all, area_point(area, peaks[i]));
        }
    }
    qsort(found, count, sizeof *found, by_falling_gain);
    int kept = 0;
    for (int i = 0; i < count && kept < MAX_CANDIDATES && found[i].gain > 0; i++) {
        bool repeated = false;
        for (int j = 0; j < kept; j++) {
            repeated |= beams_apart(problem, &found[i].point, &candidates[j]) < SEARCH_STEP_BEAMS;
        }
        candidates[kept] = found[i].point;
        kept += !repeated;
    }
    return kept;
}
