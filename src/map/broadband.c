/* A beam's sum over frequencies is also a sum over pairs of microphones, of their cross-correlation
 * at the point's lag. The cost of a point then does not grow with the terms. */
#include "map/broadband.h"

#include "map/correlation_kernels.h"
#include "nn/matrix_kernels.h"

#include <string.h>

enum {
    LAGS_PER_WAVE = 6,    /* A quadratic spline is then within 1 % at the shortest wave. */
    MOST_PAIRS = 2048,    /* Their windows stay in the second cache while the tiles go by. */
    TILES_PER_PIECE = 16, /* Neighbouring tiles read the same windows. */
    TERMS_PER_PASS = 16   /* Their matrices stay in the cache while the tiles go by. */
};

struct lookup {
    const struct broadband *work;
    int half;       /* This many lags lie on either side of zero. */
    float *waves;   /* [terms][real, imaginary][lags] */
    float *spectra; /* [pairs][terms][real, imaginary] */
    float *lags;    /* [pairs][lags] */
    float diagonal[MAX_CHANNELS];
    struct correlations table;
    float *sums;
};

struct spectral_term *band_terms(struct arena *arena, const struct map_task *task, double *unit) {
    int bins = task->band->count;
    struct spectral_term *terms = NEW(arena, struct spectral_term, bins);
    *unit = 0;
    for (int bin = 0; bin < bins; bin++) {
        *unit += task_bin_power(task, bin);
    }
    for (int bin = 0; terms && bin < bins; bin++) {
        terms[bin] =
            (struct spectral_term){.matrix = task_matrix(task, bin),
                                   .wavelength = task_wavelength(task, bin),
                                   .weight = *unit > 0 ? task_weight(task, bin) / *unit : 0};
    }
    return terms;
}

bool looking_up_pays(const struct focus *focus, int terms) {
    return focus->sphere_radius == 0 && terms > 3 && focus->tiles > 4 * TILES_PER_PIECE;
}

static int pairs_before(int microphone) {
    return microphone * (microphone - 1) / 2;
}

static double longest_lag(const struct focus *focus) {
    float longest = 0;
    for (int tile = 0; tile < focus->tiles; tile++) {
        const float *length = focus->length + (size_t)tile * focus->rows * TILE;
        float low = length[0], high = low;
#pragma omp simd reduction(min : low) reduction(max : high)
        for (int i = 0; i < focus->microphones * TILE; i++) {
            low = length[i] < low ? length[i] : low;
            high = length[i] > high ? length[i] : high;
        }
        longest = fmaxf(longest, high - low);
    }
    return longest;
}

/* Each wave is raised by what the spline loses of it, and doubled for the pair's mirror image. */
static void make_waves(struct lookup *lookup) {
    ptrdiff_t lags = lookup->table.stride;
    for (int t = 0; t < lookup->work->terms; t++) {
        double angle = 2 * PI / (lookup->work->term[t].wavelength * lookup->table.lags_per_metre);
        double complex turn = cexp(-I * angle), wave = 2 * pow(angle / 2 / sin(angle / 2), 3) *
                                                       cexp(I * angle * lookup->half);
        for (int lag = 0; lag < lags; lag++, wave *= turn) {
            lookup->waves[2 * t * lags + lag] = (float)creal(wave);
            lookup->waves[(2 * t + 1) * lags + lag] = (float)cimag(wave);
        }
    }
}

static void correlate_row(void *data, int index, int worker) {
    (void)worker;
    struct lookup *lookup = data;
    const struct broadband *work = lookup->work;
    int row = lookup->table.first + index, depth = 2 * work->terms;
    ptrdiff_t pair = pairs_before(row) - pairs_before(lookup->table.first),
              lags = lookup->table.stride;
    float *spectra = lookup->spectra + pair * depth;
    for (int t = 0; t < work->terms; t++) {
        const double complex *entry = work->term[t].matrix + row * work->focus->microphones;
        double weight = work->term[t].weight;
        for (int j = 0; j < row; j++) {
            spectra[j * depth + 2 * t] = (float)(weight * creal(entry[j]));
            spectra[j * depth + 2 * t + 1] = (float)(weight * cimag(entry[j]));
        }
        lookup->diagonal[row] += (float)(weight * creal(entry[row]));
    }
    product_into(row, (int)lags, depth, by_rows(spectra, depth), by_rows(lookup->waves, lags),
                 lookup->lags + pair * lags, lags, false);
}

static void look_up_piece(void *data, int piece, int worker) {
    (void)worker;
    const struct lookup *lookup = data;
    const struct focus *focus = lookup->work->focus;
    const struct correlations *table = &lookup->table;
    for (int tile = piece * TILES_PER_PIECE;
         tile < min_int((piece + 1) * TILES_PER_PIECE, focus->tiles); tile++) {
        size_t offset = (size_t)tile * focus->rows * TILE;
        const float *gain = focus->gain + offset;
        float *sums = lookup->sums + tile * TILE;
        correlation_kernels()->look_up(table, focus->length + offset, gain, sums);
        for (int i = table->first; i < table->end && lookup->work->keep_diagonal; i++) {
            for (int lane = 0; lane < TILE; lane++) {
                sums[lane] += lookup->diagonal[i] * gain[i * TILE + lane] * gain[i * TILE + lane];
            }
        }
    }
}

static bool look_up_beams(const struct broadband *work, float *sums) {
    const struct focus *focus = work->focus;
    double shortest = INFINITY;
    for (int t = 0; t < work->terms; t++) {
        shortest = fmin(shortest, work->term[t].wavelength);
    }
    struct lookup lookup = {
        .work = work, .sums = sums, .table.lags_per_metre = (float)(LAGS_PER_WAVE / shortest)};
    lookup.half = (int)(longest_lag(focus) * lookup.table.lags_per_metre) + LAG_MARGIN;
    /* An odd count of cache lines spreads the rows over the cache's sets. */
    size_t lags = round_up(2 * lookup.half + 1, 2 * TILE) + TILE,
           pairs = min_int(MOST_PAIRS, pairs_before(focus->microphones));
    struct arena arena = {0};
    lookup.waves = NEW(&arena, float, 2 * lags * work->terms);
    lookup.spectra = NEW(&arena, float, 2 * pairs * work->terms);
    lookup.lags = NEW(&arena, float, pairs *lags);
    bool allocated = !arena.failed;
    struct correlations *table = &lookup.table;
    if (allocated) {
        table->stride = (ptrdiff_t)lags;
        table->zero_lag = lookup.lags + lookup.half;
        make_waves(&lookup);
    }
    for (; allocated && table->first < focus->microphones && !task_cancelled(work->task);
         table->first = table->end) {
        while (table->end < focus->microphones &&
               pairs_before(table->end + 1) - pairs_before(table->first) <= MOST_PAIRS) {
            table->end++;
        }
        parallel_for(work->task->threads, table->end - table->first, correlate_row, &lookup);
        parallel_for(work->task->threads, round_up(focus->tiles, TILES_PER_PIECE) / TILES_PER_PIECE,
                     look_up_piece, &lookup);
    }
    arena_release(&arena);
    return allocated;
}

struct pass {
    const struct broadband *work;
    int first, terms;
    float *matrices, *vectors, *sums;
};

static void form_tile(void *data, int tile, int worker) {
    const struct pass *pass = data;
    const struct focus *focus = pass->work->focus;
    if (task_cancelled(pass->work->task)) {
        return;
    }
    float *vectors = pass->vectors + worker * focus_tile_size(focus), values[TILE];
    float least = pass->work->clips ? 0 : -INFINITY;
    for (int t = 0; t < pass->terms; t++) {
        focus_steer(focus, tile, pass->work->term[pass->first + t].wavelength, vectors);
        beam_kernels()->hermitian_form(focus->rows, pass->matrices + t * focus_matrix_size(focus),
                                       vectors, values);
        for (int i = 0; i < TILE; i++) {
            pass->sums[tile * TILE + i] += values[i] > least ? values[i] : least;
        }
    }
}

static bool form_beams(const struct broadband *work, float *sums) {
    const struct focus *focus = work->focus;
    struct arena arena = {0};
    struct pass pass = {
        .work = work,
        .matrices =
            NEW(&arena, float, min_int(work->terms, TERMS_PER_PASS) * focus_matrix_size(focus)),
        .vectors = NEW(&arena, float, work->task->threads *focus_tile_size(focus))};
    pass.sums = sums;
    bool allocated = !arena.failed;
    for (; allocated && pass.first < work->terms && !task_cancelled(work->task);
         pass.first += TERMS_PER_PASS) {
        pass.terms = min_int(TERMS_PER_PASS, work->terms - pass.first);
        for (int t = 0; t < pass.terms; t++) {
            const struct spectral_term *term = &work->term[pass.first + t];
            focus_pack_matrix(focus, term->matrix, term->weight, work->keep_diagonal,
                              pass.matrices + t * focus_matrix_size(focus));
        }
        parallel_for(work->task->threads, focus->tiles, form_tile, &pass);
    }
    arena_release(&arena);
    return allocated;
}

bool sum_broadband(const struct broadband *work, float *sums) {
    memset(sums, 0, sizeof *sums * work->focus->tiles * TILE);
    return !work->clips && looking_up_pays(work->focus, work->terms) ? look_up_beams(work, sums)
                                                                     : form_beams(work, sums);
}
