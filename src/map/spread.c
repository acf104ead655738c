/* Spreads a bin's power over the grid: the non-negative least-squares fit of incoherent grid points
 * to the matrix without its diagonal, by the active-set method of Lawson and Hanson. */
#include "map/beamform.h"

#include "base/parallel.h"
#include "dsp/linalg.h"
#include "dsp/rank.h"
#include "map/clusters.h"

#include <string.h>

#define LEAST_DESCENT 2e-3 /* of the first */
#define MARGIN_BEAMS 2.0
#define FILTER_LOAD 1e-3
enum { MOST_POINTS = 96, MOST_STEPS = 3 * MOST_POINTS };

struct spread {
    const struct map_task *task;
    const struct beamformer *beamformer;
    int count;
    int point[MOST_POINTS];
    double power[MOST_POINTS];   /* of the grid's steering vectors, in units of the bin's power */
    float *overlap[MOST_POINTS]; /* [grid]: of that point's matrix with every point's */
    float *vectors, *packed, *wanted, *descent;
    double *gram;
    double complex *work;
};

static double complex vector_entry(const struct spread *s, int point, int microphone) {
    const float *lane =
        s->vectors + point / TILE * focus_tile_size(&s->beamformer->focus) + point % TILE;
    return CMPLX(lane[2 * microphone * TILE], lane[(2 * microphone + 1) * TILE]);
}

static void add_point(struct spread *s, int point) {
    const struct focus *focus = &s->beamformer->focus;
    float vector[2 * MAX_CHANNELS] = {0}, own[MAX_CHANNELS] = {0};
    for (int i = 0; i < focus->microphones; i++) {
        double complex entry = vector_entry(s, point, i);
        vector[2 * i] = (float)creal(entry);
        vector[2 * i + 1] = (float)cimag(entry);
        own[i] = (float)norm2(entry);
    }
    for (int tile = 0; tile < focus->tiles; tile++) {
        beam_kernels()->rank_one_form(focus->rows, vector, own,
                                      s->vectors + tile * focus_tile_size(focus),
                                      s->overlap[s->count] + tile * TILE);
    }
    s->point[s->count] = point;
    s->power[s->count++] = 0;
}

static void remove_point(struct spread *s, int index) {
    float *freed = s->overlap[index];
    s->count--;
    s->overlap[index] = s->overlap[s->count];
    s->point[index] = s->point[s->count];
    s->power[index] = s->power[s->count];
    s->overlap[s->count] = freed;
}

/* Moves towards the best powers of the points, and drops each that reaches zero on the way. */
static bool settle(struct spread *s) {
    for (int blocking = 0; blocking >= 0;) {
        double best[MOST_POINTS], share = 1;
        int n = s->count;
        for (int i = 0; i < n; i++) {
            best[i] = s->wanted[s->point[i]];
            for (int j = i; j < n; j++) {
                s->gram[i * n + j] = s->overlap[i][s->point[j]] * (i == j ? 1 + 1e-4 : 1);
            }
        }
        if (!eliminate(n, n, s->gram, best)) {
            return false;
        }
        back_substitute(n, n, s->gram, best);
        blocking = -1;
        for (int i = 0; i < n; i++) {
            if (best[i] <= 0 && s->power[i] <= share * (s->power[i] - best[i])) {
                share = s->power[i] / (s->power[i] - best[i] + 1e-300);
                blocking = i;
            }
        }
        for (int i = 0; i < n; i++) {
            s->power[i] += share * (best[i] - s->power[i]);
        }
        if (blocking >= 0) {
            remove_point(s, blocking);
        }
    }
    return true;
}

static int steepest_point(const struct spread *s) {
    int points = s->beamformer->focus.points, steepest = 0;
    memcpy(s->descent, s->wanted, points * sizeof(float));
    for (int i = 0; i < s->count; i++) {
        float power = (float)s->power[i];
        for (int point = 0; point < points; point++) {
            s->descent[point] -= power * s->overlap[i][point];
        }
    }
    for (int point = 1; point < points; point++) {
        steepest = s->descent[point] > s->descent[steepest] ? point : steepest;
    }
    return steepest;
}

static void fit_points(struct spread *s, int bin, double bin_power) {
    const struct focus *focus = &s->beamformer->focus;
    focus_pack_matrix(focus, task_matrix(s->task, bin), 1 / bin_power, false, s->packed);
    for (int tile = 0; tile < focus->tiles; tile++) {
        float *vectors = s->vectors + tile * focus_tile_size(focus);
        focus_steer(focus, tile, task_wavelength(s->task, bin), vectors);
        beam_kernels()->hermitian_form(focus->rows, s->packed, vectors, s->wanted + tile * TILE);
    }
    double least = 0;
    for (int step = 0; step < MOST_STEPS && s->count < MOST_POINTS; step++) {
        int point = steepest_point(s);
        least = step == 0 ? LEAST_DESCENT * s->descent[point] : least;
        if (!(s->descent[point] > least)) {
            return;
        }
        add_point(s, point);
        if (!settle(s)) {
            return;
        }
    }
}

/* Coherent neighbours add up as pressures, not as powers. So each cluster is scaled to the power
 * that a Wiener filter for its sound at the reference lets through. `h` is [M, points], conjugated.
 */
static void scale_clusters(struct spread *s, int bin, double bin_power, const double complex *h) {
    const struct map_task *task = s->task;
    int m = s->beamformer->focus.microphones, cluster[MOST_POINTS];
    double complex *inverse = s->work, *scaled = inverse + m * m + m * MOST_POINTS;
    tyto_point place[MOST_POINTS];
    double values[MAX_CHANNELS], total = 0, unused;
    memcpy(inverse, task_matrix(task, bin), sizeof *inverse * m * m);
    double noise = hermitian_eigenvalues(m, inverse, values)
                       ? signal_rank(values, m, 1e-6 * bin_power).noise
                       : 0;
    for (int j = 0; j < s->count; j++) {
        place[j] = grid_point(&s->beamformer->grid, s->point[j]);
        total += s->power[j];
        for (int i = j * m; i < (j + 1) * m; i++) {
            scaled[i] = s->power[j] * h[i];
        }
    }
    multiply(AS_IS, ADJOINT, m, m, s->count, 1, scaled, h, 0, inverse);
    for (int i = 0; i < m; i++) {
        inverse[i * m + i] += FILTER_LOAD * total + noise / bin_power;
    }
    int clusters = find_clusters(
        place, s->count,
        CLUSTER_BEAMS * beam_width(task->field, task->z, task_frequency(task, bin)), cluster);
    clusters = invert_positive(m, inverse, &unused) ? clusters : 0;
    for (int c = 0; c < clusters; c++) {
        double complex sum[MAX_CHANNELS] = {0}, filter[MAX_CHANNELS];
        double incoherent = 0;
        for (int i = 0; i < m * s->count; i++) {
            sum[i % m] += cluster[i / m] == c ? scaled[i] : 0;
            incoherent += cluster[i / m] == c && i % m == 0 ? s->power[i / m] : 0;
        }
        multiply(AS_IS, AS_IS, m, 1, m, 1, inverse, sum, 0, filter);
        multiply(AS_IS, AS_IS, m, 1, m, 1, task_matrix(task, bin), filter, 0, sum);
        double passed =
            fmax(real_dot(filter, sum, m) - noise * real_dot(filter, filter, m), 0) / bin_power;
        for (int j = 0; j < s->count; j++) {
            s->power[j] *= cluster[j] == c ? passed / incoherent : 1;
        }
    }
}

/* A true-level steering vector is the transfer vector over its squared norm. */
static void refer_powers(struct spread *s, double complex *transfer) {
    int m = s->beamformer->focus.microphones;
    for (int j = 0; j < s->count; j++, transfer += m) {
        for (int i = 0; i < m; i++) {
            transfer[i] = conj(vector_entry(s, s->point[j], i));
        }
        double size = real_dot(transfer, transfer, m);
        s->power[j] *= square(size);
        for (int i = 0; i < m; i++) {
            transfer[i] /= size;
        }
    }
}

struct spreading {
    bool coherent;
    struct spread *workers;
    struct spread_point {
        int point;
        double power;
    } * found; /* [bins][MOST_POINTS] */
};

static void spread_bin(void *data, int bin, int worker) {
    const struct spreading *spreading = data;
    struct spread *s = &spreading->workers[worker];
    double power = task_bin_power(s->task, bin);
    int m = s->beamformer->focus.microphones;
    s->count = 0;
    if (power > 0) {
        fit_points(s, bin, power);
        refer_powers(s, s->work + m * m);
    }
    if (spreading->coherent && s->count > 0) {
        scale_clusters(s, bin, power, s->work + m * m);
    }
    for (int j = 0; j < s->count; j++) {
        spreading->found[bin * MOST_POINTS + j] =
            (struct spread_point){s->point[j], s->power[j] * power * task_weight(s->task, bin)};
    }
}

/* Sound from beyond the region would pile up on its edges, so the grid goes on for a beam or two.
 * Coherent sources get no such margin: they would cancel each other in it. */
static struct grid widened(const struct map_task *task, const struct grid *grid, int *extra_x,
                           int *extra_y) {
    tyto_region region = grid->region;
    double reach = MARGIN_BEAMS * beam_width(task->field, task->z, task_frequency(task, 0));
    double dx = (region.x_max - region.x_min) / (grid->nx - 1),
           dy = (region.y_max - region.y_min) / (grid->ny - 1);
    int most = max_int(grid->nx, grid->ny) / 4;
    *extra_x = (int)fmin(reach / dx, most);
    *extra_y = (int)fmin(reach / dy, most);
    region = (tyto_region){region.x_min - *extra_x * dx, region.x_max + *extra_x * dx,
                           region.y_min - *extra_y * dy, region.y_max + *extra_y * dy};
    return (struct grid){region, grid->z, grid->nx + 2 * *extra_x, grid->ny + 2 * *extra_y};
}

bool spread_power(const struct map_task *task, const struct grid *grid, bool coherent,
                  double *map) {
    int extra_x = 0, extra_y = 0;
    struct grid wide = coherent ? *grid : widened(task, grid, &extra_x, &extra_y);
    int bins = task->band->count, workers = min_int(task->threads, bins);
    struct arena scratch = {0};
    struct beamformer beamformer;
    const struct focus *focus = &beamformer.focus;
    struct spreading spreading = {coherent, NEW(&scratch, struct spread, workers),
                                  NEW(&scratch, struct spread_point, (size_t)bins * MOST_POINTS)};
    beamformer_create(&scratch, task->field, &wide, TYTO_STEERING_TRUE_LEVEL, false, &beamformer);
    for (int i = 0; i < workers && !scratch.failed; i++) {
        size_t points = (size_t)focus->tiles * TILE, m = focus->microphones;
        float *rows = NEW(&scratch, float, (MOST_POINTS + 2) * points);
        struct spread *s = &spreading.workers[i];
        *s = (struct spread){.task = task,
                             .beamformer = &beamformer,
                             .vectors = NEW(&scratch, float, focus->tiles *focus_tile_size(focus)),
                             .packed = NEW(&scratch, float, focus_matrix_size(focus)),
                             .gram = NEW(&scratch, double, MOST_POINTS *MOST_POINTS),
                             .work = NEW(&scratch, double complex, m *(m + 2 * MOST_POINTS))};
        for (int j = 0; rows && j < MOST_POINTS + 2; j++) {
            *(j < MOST_POINTS    ? &s->overlap[j]
              : j == MOST_POINTS ? &s->wanted
                                 : &s->descent) = rows + j * points;
        }
    }
    bool allocated = !scratch.failed;
    if (allocated) {
        parallel_for(workers, bins, spread_bin, &spreading);
        memset(map, 0, grid_size(grid) * sizeof *map);
        for (int i = 0; i < bins * MOST_POINTS; i++) {
            int x = spreading.found[i].point / wide.ny - extra_x,
                y = spreading.found[i].point % wide.ny - extra_y;
            if (x >= 0 && x < grid->nx && y >= 0 && y < grid->ny) {
                map[x * grid->ny + y] += spreading.found[i].power;
            }
        }
    }
    arena_release(&scratch);
    return allocated;
}
