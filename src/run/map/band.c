#include "run/map/band.h"

#include "map/band_map.h"
#include "map/metrics.h"
#include "result/map_sums.h"

/* For the methods that know nothing of the ground. A network hears a source with its echo,
 * and a beam without. */
static void add_ground(const struct map_task *task, const struct band_record *record,
                       bool heard_whole, struct source_list *sources) {
    for (tyto_source *source = sources->source; source < sources->source + sources->count;
         source++) {
        double gain = 0, weight = 0;
        for (int bin = 0; bin < task->band->count && !isnan(record->band.reflection); bin++) {
            double share = task_weight(task, bin) * task_bin_power(task, bin);
            gain += share * echo_gain(task->field, record->band.ground_y_m, record->band.reflection,
                                      source->position, task_wavelength(task, bin));
            weight += share;
        }

        source->direct_power = weight > 0 ? source->power * (heard_whole ? weight / gain : 1) : NAN;
        source->power *= weight > 0 && !heard_whole ? gain / weight : 1;
    }
}

static void describe_spectrum(const struct map_task *task, double unit,
                              struct band_record *record) {
    double power = task_mean_power(task), moment = 0;
    for (int bin = 0; bin < task->band->count; bin++) {
        moment += task_bin_share(task, bin) * task_frequency(task, bin);
    }
    record->band.mean_level_db = 10 * log10(power / unit);
    record->centre_hz = power > 0 ? moment / power : task->band->name_hz;
    record->a_weighting_db = power > 0 ? 10 * log10(task_weighted_power(task) / power)
                                       : a_weighting_db(task->band->name_hz);
}

/* The methods other than the fit give only places and powers. */
static void complete_rows(const struct band_record *record, struct source_list *sources) {
    const tyto_point none = {NAN, NAN, NAN};
    for (tyto_source *source = sources->source; source < sources->source + sources->count;
         source++) {
        source->uncertainty = source->ends[0] = source->ends[1] = none;
        source->level_uncertainty_db = NAN;
        source->a_weighting_db = record->a_weighting_db;
    }
}

static bool run_method(const struct map_method *method, const struct method_input *input,
                       struct band_findings *findings) {
    if (!works_on_grid(method)) {
        return method->run(input, findings);
    }
    const struct grid *grid = &input->beamformer->grid;
    findings->map = NEW(&findings->arena, double, grid_size(grid));
    if (!findings->map || !method->run(input, findings)) {
        return false;
    }
    if (method->rows == ROWS_PEAKS) {
        return list_peaks(&findings->arena, grid, findings->map, &findings->sources);
    }
    return list_nonzero_points(&findings->arena, grid, findings->map, &findings->sources);
}

/* Each region's own points of the grid are thinned out to a number that resolves it well enough. */
static double *measure_unlisted(struct arena *arena, const tyto_map_options *options,
                                const struct method_input *input, const struct grid *grid) {
    enum { MOST_PLACES = 512 };
    double *unlisted = NEW(arena, double, options->sum_count);
    tyto_point *places = NEW(arena, tyto_point, grid_size(grid));
    for (int sum = 0; sum < options->sum_count && !arena->failed; sum++) {
        int count = 0;
        for (int i = 0; i < grid_size(grid); i++) {
            tyto_point node = grid_node(grid, i),
                       place = grid->surface ? grid_point(grid, i) : node;
            if (!is_beyond_horizon(grid, node) &&
                shape_holds(&options->sums[sum], place.x, place.y)) {
                places[count++] = grid_point(grid, i);
            }
        }
        /* Steps of the golden ratio leave no rows or columns. */
        int kept = min_int(count, MOST_PLACES);
        for (int i = 0; i < kept && kept < count; i++) {
            places[i] = places[(int)((i + fmod(i * (sqrt(5) - 1) / 2, 1)) * count / kept)];
        }
        struct arena scratch = {0};
        unlisted[sum] = fit_unlisted_power(&scratch, input->fit, input->task, places, kept);
        arena->failed |= scratch.failed;
        arena_release(&scratch);
    }
    return unlisted;
}

bool analyse_band(const tyto_map_options *options, const struct method_input *input,
                  const struct case_record *parent, struct band_record *record,
                  struct band_findings *findings) {
    const struct map_task *task = input->task;
    const struct map_method *method = case_method(parent);
    describe_spectrum(task, case_unit_power(parent), record);
    /* Only the fit can tell a ground's reflection, so the other methods take it from there. */
    if (input->fit && !is_fit(method) && !fitted_rows(input, findings)) {
        return false;
    }
    if (!run_method(method, input, findings)) {
        return false;
    }
    if (draws_maps(options, parent) && method->run != das) {
        findings->das = NEW(&findings->arena, float, grid_size(&parent->grid));
        if (!findings->das || !draw_band_map(task, &parent->grid, options, findings->das)) {
            return false;
        }
    }
    record->summary = findings->summary;
    if (task->field->has_ground) {
        record->band.reflection = record->summary.reflection;
        record->band.ground_y_m = task->field->ground_y;
    }
    if (is_fit(method)) {
        record->band.unexplained = record->summary.unexplained;
        record->band.extended = record->summary.extended;
        record->parts = fit_band_parts(input->fit, task, &record->summary);
        if (options->sum_count > 0) {
            record->unlisted = measure_unlisted(&findings->arena, options, input, &parent->grid);
        }
    } else {
        add_ground(task, record, method->rows == ROWS_ESTIMATED, &findings->sources);
        complete_rows(record, &findings->sources);
        record->parts = parts_of_rows(task, rows_add_up(method) ? &findings->sources : NULL);
    }
    return !findings->arena.failed;
}

static float *keep_map(struct arena *arena, const double *map, int size) {
    float *kept = map ? NEW(arena, float, size) : NULL;
    for (int i = 0; kept && i < size; i++) {
        kept[i] = (float)map[i];
    }
    return kept;
}

void keep_findings(tyto_map_result *result, const struct case_record *parent, int band,
                   struct band_findings *findings) {
    struct band_record *record = &parent->band[band];
    struct source_list *sources = &findings->sources;
    sort_strongest_first(sources);
    int count = 0;
    for (; count < sources->count && sources->source[count].power > 0; count++) {
        sources->source[count].level_db =
            10 * log10(sources->source[count].power / case_unit_power(parent));
    }
    record->band.source_count = count;
    record->rows = count > 0 ? COPY(&result->findings, sources->source, count) : NULL;
    record->band.sources = record->rows;

    if (record->unlisted) {
        record->unlisted = COPY(&result->findings, record->unlisted, result->options.sum_count);
    }

    struct arena *arena = parent->keeps_maps ? &result->findings : &result->passing;
    if (findings->das) {
        record->das = COPY(arena, findings->das, grid_size(&parent->grid));
    } else if (draws_maps(&result->options, parent)) {
        record->das = keep_map(arena, findings->map, grid_size(&parent->grid));
    }
    if (parent->keeps_arrays || record->das) {
        record->map = keep_map(parent->keeps_arrays ? &result->findings : arena, findings->map,
                               grid_size(&parent->grid));
    }
}
