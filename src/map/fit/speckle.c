#include "map/fit/speckle.h"

#include "base/parallel.h"
#include "base/sorting.h"
#include "map/broadband.h"
#include "map/fit/tuning.h"

#include <string.h>

enum { DIRECTIONS = 256 };
#define WIDEST_SINE 0.7 /* The directions fill a cone of 45 degrees round the axis. */
/* Steps of this many radians spread directions evenly over a disc. */
#define GOLDEN_ANGLE 2.3999632
/* This share of normal values lies more than one standard deviation below their median. */
#define BELOW_ONE_DEVIATION 0.1587

static bool is_explained(const struct bin_powers *bin, int points) {
    bool explained = false;
    for (int j = 0; j < points; j++) {
        explained |= bin->samples * own_gain(bin->power[j], bin->expected[j]) > SPECKLE_GAIN;
    }
    return explained;
}

static void make_layers(struct speckle *speckle, const struct bin_powers *spectrum) {
    const struct residual *residual = speckle->residual;
    struct layer *layer = NULL;
    for (int i = 0; i < residual->bands; i++) {
        if (!sub_band_is_filled(&residual->band[i])) {
            continue;
        }
        double wavelength = sub_band_wavelength(&residual->band[i]);
        if (!layer || (speckle->bands < MOST_BANDS &&
                       sqrt(2) * wavelength < sub_band_wavelength(&residual->band[layer->first]))) {
            layer = &speckle->layer[speckle->bands++];
            layer->first = i;
        }
        layer->end = i + 1;
        layer->wavelength = wavelength;
    }
    speckle->layers = speckle->bands;
    for (int i = 0; i < residual->bands && speckle->layers < speckle->bands + MOST_TONES; i++) {
        const struct sub_band *band = &residual->band[i];
        if (sub_band_is_filled(band) && band->is_tone &&
            !is_explained(&spectrum[band->first], speckle->selection->model.count)) {
            speckle->layer[speckle->layers++] =
                (struct layer){.first = i, .end = i + 1, .wavelength = sub_band_wavelength(band)};
        }
    }
}

void speckle_create(struct arena *arena, const struct selection *s,
                    const struct bin_powers *spectrum, const struct residual *residual,
                    struct speckle *speckle) {
    *speckle = (struct speckle){.selection = s, .residual = residual};
    make_layers(speckle, spectrum);
    if (speckle->layers == 0) {
        return;
    }
    tyto_point points[DIRECTIONS];
    for (int i = 0; i < DIRECTIONS; i++) {
        double sine = WIDEST_SINE * sqrt((i + 0.5) / DIRECTIONS);
        points[i] =
            point_of_sines(&s->problem, sine * cos(GOLDEN_ANGLE * i), sine * sin(GOLDEN_ANGLE * i));
    }
    speckle->directions = area_of_points(arena, &s->problem, points, DIRECTIONS);
    const struct focus *focus = &speckle->directions.focus;
    speckle->matrices = NEW(arena, float, focus_matrix_size(focus) * residual->bands);
    speckle->vectors = NEW(arena, float, 2 * focus_tile_size(focus) * s->problem.task->threads);
}

static void pack(struct speckle *speckle, bool inverses) {
    const struct focus *focus = &speckle->directions.focus;
    for (int i = 0; i < speckle->residual->bands; i++) {
        const struct sub_band *band = &speckle->residual->band[i];
        if (sub_band_is_filled(band)) {
            focus_pack_matrix(focus, inverses ? band->inverse : band->excess, 1, true,
                              speckle->matrices + i * focus_matrix_size(focus));
        }
    }
}

void speckle_load(struct speckle *speckle) {
    pack(speckle, false);
}

struct beamforming {
    const struct speckle *speckle;
    const struct layer *layer;
    const struct scan_area *area;
    float *map;
};

static void beamform_tile(void *data, int tile, int worker) {
    const struct beamforming *work = data;
    const struct speckle *speckle = work->speckle;
    const struct focus *focus = &work->area->focus;
    float *vectors = speckle->vectors + 2 * focus_tile_size(focus) * worker, sum[TILE] = {0};
    if (task_cancelled(speckle->selection->problem.task)) {
        return;
    }
    for (int i = work->layer->first; i < work->layer->end; i++) {
        const struct sub_band *band = &speckle->residual->band[i];
        if (!sub_band_is_filled(band)) {
            continue;
        }
        float heard[TILE];
        area_steer(work->area, tile, sub_band_wavelength(band),
                   speckle->selection->model.reflection, vectors);
        beam_kernels()->hermitian_form(
            focus->rows, speckle->matrices + i * focus_matrix_size(focus), vectors, heard);
        for (int lane = 0; lane < TILE; lane++) {
            sum[lane] += heard[lane];
        }
    }
    for (int lane = 0; lane < min_int(TILE, focus->points - tile * TILE); lane++) {
        work->map[work->area->place[tile * TILE + lane]] =
            (float)(sum[lane] / work->layer->expected);
    }
}

void speckle_beamform(const struct speckle *speckle, int layer, const struct scan_area *area,
                      float *map) {
    parallel_for(
        speckle->selection->problem.task->threads, area->focus.tiles, beamform_tile,
        &(struct beamforming){
            .speckle = speckle, .layer = &speckle->layer[layer], .area = area, .map = map});
}

void speckle_scan(struct arena *arena, const struct speckle *speckle, int layer,
                  const struct scan_area *area, float *map) {
    const struct layer *own = &speckle->layer[layer];
    if (area->echo.tiles > 0 || !looking_up_pays(&area->focus, own->end - own->first)) {
        speckle_beamform(speckle, layer, area, map);
        return;
    }
    struct spectral_term *terms = NEW(arena, struct spectral_term, own->end - own->first);
    float *sums = NEW(arena, float, area->focus.tiles *TILE);
    struct broadband work = {.task = speckle->selection->problem.task,
                             .focus = &area->focus,
                             .term = terms,
                             .keep_diagonal = true};
    for (int i = own->first; terms && i < own->end; i++) {
        const struct sub_band *band = &speckle->residual->band[i];
        if (sub_band_is_filled(band)) {
            terms[work.terms++] = (struct spectral_term){.matrix = band->excess,
                                                         .wavelength = sub_band_wavelength(band),
                                                         .weight = 1 / own->expected};
        }
    }
    arena->failed = arena->failed || !sum_broadband(&work, sums);
    for (int i = 0; i < area->count && !arena->failed; i++) {
        map[area->place[i]] = sums[i];
    }
}

static struct spread spread_of(const double *excess, int count) {
    double below = cbrt(1 + quantile(excess, count, BELOW_ONE_DEVIATION)),
           above = cbrt(1 + quantile(excess, count, 1 - BELOW_ONE_DEVIATION));
    return (struct spread){.median = cbrt(1 + quantile(excess, count, 0.5)),
                           .deviation = fmax((above - below) / 2, 1e-6)};
}

static void listen_all_round(const struct speckle *speckle, int layer, double *values) {
    float map[DIRECTIONS] = {0};
    speckle_beamform(speckle, layer, &speckle->directions, map);
    for (int i = 0; i < speckle->directions.count; i++) {
        values[i] = map[speckle->directions.place[i]];
    }
}

/* Beams near a point expect less than the others, so the usual one is in the upper part. Maps are
 * divided by that alone, which mutes the errors of the points' own steering vectors. */
void speckle_calibrate(struct arena *arena, struct speckle *speckle) {
    int count = speckle->directions.count;
    double(*excess)[DIRECTIONS] = (void *)NEW(arena, double, DIRECTIONS * speckle->layers);
    if (!excess) {
        return;
    }
    pack(speckle, true);
    for (int l = 0; l < speckle->layers; l++) {
        speckle->layer[l].expected = 1;
        listen_all_round(speckle, l, excess[l]);
    }
    speckle_load(speckle);
    for (int l = 0; l < speckle->layers; l++) {
        struct layer *layer = &speckle->layer[l];
        double heard[DIRECTIONS] = {0}, usual = quantile(excess[l], count, 1 - BELOW_ONE_DEVIATION);
        listen_all_round(speckle, l, heard);
        for (int i = 0; i < count; i++) {
            excess[l][i] = fmax(heard[i] / fmax(excess[l][i], square(MODEL_ERROR) * usual), -1);
        }
        layer->expected = usual;
        layer->spread = spread_of(excess[l], count);
        layer->weight = 1 / square(layer->spread.deviation);
    }
    for (int first = 0; first < speckle->bands; first++) {
        double mean[DIRECTIONS] = {0}, total = 0;
        for (int last = first; last < speckle->bands; last++) {
            double weight = speckle->layer[last].weight;
            total += weight;
            for (int i = 0; i < count; i++) {
                mean[i] += weight / total * (excess[last][i] - mean[i]);
            }
            speckle->run[first][last] = spread_of(mean, count);
            speckle->run[first][last].deviation =
                fmax(speckle->run[first][last].deviation, 1 / sqrt(total));
        }
    }
}

static struct speckle_evidence evidence_of(struct spread spread, double excess, double wavelength) {
    double usual = square(spread.median) * spread.median - 1,
           rise = excess > usual ? cbrtf((float)(1 + excess)) - spread.median : 0;
    return (struct speckle_evidence){.gain = square(rise / spread.deviation) / 2,
                                     .wavelength = wavelength,
                                     .excess = excess - usual};
}

static void keep_better(const struct speckle *speckle, int first, int last,
                        struct speckle_evidence own, struct speckle_evidence *best) {
    if (own.gain > best->gain) {
        own.first = speckle->residual->band[speckle->layer[first].first].first;
        own.end = speckle->residual->band[speckle->layer[last].end - 1].end;
        *best = own;
    }
}

/* A source may fill any run of bands, and may have any of the tones. A tone that no point explains
 * has a source somewhere, so its prior is the higher. */
struct speckle_evidence speckle_evidence(const struct speckle *speckle, const float *values) {
    struct speckle_evidence best = {.wavelength = speckle->layer[0].wavelength};
    for (int first = 0; first < speckle->bands; first++) {
        double sum = 0, total = 0, cycles = 0;
        for (int last = first; last < speckle->bands; last++) {
            const struct layer *layer = &speckle->layer[last];
            sum += layer->weight * values[last];
            total += layer->weight;
            cycles += layer->weight / layer->wavelength;
            keep_better(speckle, first, last,
                        evidence_of(speckle->run[first][last], sum / total, total / cycles), &best);
        }
    }
    double of_bands = best.gain, of_tones = 0;
    for (int l = speckle->bands; l < speckle->layers; l++) {
        const struct layer *layer = &speckle->layer[l];
        struct speckle_evidence own = evidence_of(layer->spread, values[l], layer->wavelength);
        own.gain = fmax(own.gain - CLEAR_GAIN, 0);
        of_tones += own.gain;
        keep_better(speckle, l, l, own, &best);
    }
    best.gain = of_bands + of_tones + (best.gain > of_bands ? SURE_GAIN : 0);
    return best;
}

double excess_for_gain(struct spread spread, double gain) {
    return pow(spread.median + sqrt(2 * gain) * spread.deviation, 3) - pow(spread.median, 3);
}
