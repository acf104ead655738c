#include "api/map_batch.h"

#include "api/model_scope.h"
#include "base/parallel.h"
#include "io/json.h"
#include "map/metrics.h"

#include <stdatomic.h>
#include <string.h>

#define BATCH_BYTES 16e6
#define POINTS_PER_BEAM 5.0
#define MOST_GRID_VALUES 5e8 /* points times microphones */
enum { FEWEST_STEPS = 80, MOST_STEPS = 300, STEP_MULTIPLE = 20 };

struct waiting_case {
    struct waiting_case *older;
    struct case_record *record;
    struct loaded_case loaded;
    const struct beamformer *beamformer; /* NULL if no map is needed */
    struct placement placement;
};

static tyto_status choose_grid(const struct map_input *input, const struct spectra *spectra,
                               struct grid *grid) {
    const tyto_map_options *options = input->request->options;
    double width = input->region.x_max - input->region.x_min;
    double height = input->region.y_max - input->region.y_min, step = options->grid_step_m;
    if (step == 0) {
        double beam = beam_width(&input->field, input->z, spectra->frequency[spectra->bins - 1]);
        double steps =
            clamp(POINTS_PER_BEAM * fmax(width, height) / beam, FEWEST_STEPS, MOST_STEPS);
        step = fmax(width, height) / round_up((int)steps, STEP_MULTIPLE);
    }
    bool counted = options->grid_points[0] > 0;
    double nx = counted ? options->grid_points[0] : fmax(round(width / step), 1) + 1;
    double ny = counted ? options->grid_points[1] : fmax(round(height / step), 1) + 1;
    if (nx * ny * spectra->channels > MOST_GRID_VALUES) {
        return BAD_ARGUMENT(input->request->context,
                            "a grid of %.0f by %.0f points is too large; the limit for %d "
                            "microphones is %.0f points",
                            nx, ny, spectra->channels, MOST_GRID_VALUES / spectra->channels);
    }
    *grid = (struct grid){input->region, input->z, (int)nx, (int)ny};
    return TYTO_OK;
}

/* The cases of a data set usually have the same microphones, and then share their positions. */
static void record_microphones(tyto_map_result *result, const struct map_input *input, int index,
                               const struct wiring *wiring, struct case_record *record) {
    const struct case_record *previous = index > 0 ? result->last : NULL;
    if (previous && previous->field.array.count == wiring->count &&
        memcmp(previous->channel, wiring->channel, wiring->count * sizeof(int)) == 0) {
        record->field.array = previous->field.array;
        record->channel = previous->channel;
        return;
    }
    tyto_point *position = NEW(&result->arena, tyto_point, wiring->count);
    for (int i = 0; position && i < wiring->count; i++) {
        position[i] = input->field.array.position[wiring->microphone[i]];
    }
    record->field.array = (struct geometry){.count = wiring->count, .position = position};
    record->channel = COPY(&result->arena, wiring->channel, wiring->count);
}

static tyto_status add_record(tyto_map_result *result, const struct map_input *input, int index,
                              struct waiting_case *waiting) {
    struct arena *arena = &result->arena;
    const struct loaded_case *loaded = &waiting->loaded;
    struct case_record draft = {
        .index = result->cases,
        .input = index > 0 ? result->last->input : valid_utf8(arena, input->measurement.path),
        .group = loaded->group ? valid_utf8(arena, loaded->group) : NULL,
        .field = input->field,
        .aperture = input->aperture,
        .calibrated = loaded->calibrated,
        .width = loaded->plan.width,
        .rate = loaded->rate,
        .seconds = loaded->seconds,
        .snapshots = loaded->spectra.snapshots,
        .block = loaded->block,
        .bands = loaded->plan.bands,
        .band = NEW(arena, struct band_record, loaded->plan.bands),
    };
    TRY(choose_grid(input, &loaded->spectra, &draft.grid));
    record_microphones(result, input, index, &loaded->wiring, &draft);
    struct case_record *record = COPY(arena, &draft, 1);
    if (arena->failed) {
        return NO_MEMORY(input->request->context);
    }
    for (int i = 0; i < record->bands; i++) {
        const struct band *band = &loaded->plan.band[i];
        record->band[i].method = input->request->method;
        record->band[i].band = (tyto_band){
            .case_index = record->index,
            .frequency_hz = band->name_hz,
            .low_hz = band->low_hz,
            .high_hz = band->high_hz,
            .state = loaded->plan.state[i],
            .calibrated = record->calibrated,
            .mean_level_db = NAN,
            .unexplained = NAN,
        };
    }
    *(result->last ? &result->last->next : &result->first) = record;
    result->last = waiting->record = record;
    result->cases++;
    result->bands += record->bands;
    return TYTO_OK;
}

static bool find_beamformer(struct map_batch *batch, struct waiting_case *waiting) {
    const tyto_map_options *options = batch->request->options;
    if (!options->with_maps && options->method != TYTO_METHOD_DAS &&
        options->method != TYTO_METHOD_CLEAN_SC) {
        return true;
    }
    const struct case_record *record = waiting->record;
    const struct case_record *older = waiting->older ? waiting->older->record : NULL;
    if (older && older->channel == record->channel && older->grid.nx == record->grid.nx &&
        older->grid.ny == record->grid.ny) {
        waiting->beamformer = waiting->older->beamformer;
        return true;
    }
    struct beamformer *beamformer = NEW(&batch->arena, struct beamformer, 1);
    waiting->beamformer = beamformer;
    batch->bytes += 8.0 * grid_size(&record->grid) * record->field.array.count;
    return beamformer && beamformer_create(&batch->arena, &record->field, &record->grid,
                                           options->steering, options->keep_diagonal, beamformer);
}

tyto_status batch_add(struct map_batch *batch, const struct map_input *input, int index) {
    struct waiting_case *waiting = NEW(&batch->arena, struct waiting_case, 1);
    if (!waiting) {
        return NO_MEMORY(batch->request->context);
    }
    waiting->older = batch->newest;
    TRY(load_case(input, &batch->arena, index, &waiting->loaded));
    if (batch->request->model) {
        TRY(place_model(input, &waiting->loaded, &waiting->placement));
    }
    TRY(add_record(batch->result, input, index, waiting));
    if (!find_beamformer(batch, waiting)) {
        return NO_MEMORY(batch->request->context);
    }
    const struct spectra *spectra = &waiting->loaded.spectra;
    batch->newest = waiting;
    batch->jobs += waiting->record->bands;
    batch->bytes +=
        sizeof *waiting + sizeof(double complex) * square(spectra->channels) * spectra->bins;
    return batch->bytes > BATCH_BYTES ? batch_run(batch) : TYTO_OK;
}

struct band_job {
    const struct waiting_case *waiting;
    int band;
    struct arena arena; /* of what follows */
    struct source_list sources;
    double *das, *clean_sc;
};

static bool analyse(const struct map_task *task, const struct beamformer *beamformer,
                    bool with_maps, struct band_job *job, struct band_record *record) {
    struct arena *arena = &job->arena;
    if (with_maps || record->method == TYTO_METHOD_DAS) {
        job->das = NEW(arena, double, grid_size(&beamformer->grid));
        if (!job->das || !delay_and_sum(task, beamformer, job->das)) {
            return false;
        }
    }
    switch (record->method) {
    case TYTO_METHOD_DAS:
        return list_peaks(arena, &beamformer->grid, job->das, &job->sources);
    case TYTO_METHOD_CLEAN_SC:
        job->clean_sc = NEW(arena, double, grid_size(&beamformer->grid));
        return job->clean_sc && clean_sc(task, beamformer, job->clean_sc) &&
               list_nonzero_points(arena, &beamformer->grid, job->clean_sc, &job->sources);
    case TYTO_METHOD_TRANSFORMER:
        return transformer_sources(arena, task, &job->waiting->placement, &job->sources);
    default:
        if (!fit_sources(arena, task, &job->sources, &record->summary)) {
            return false;
        }
        record->band.unexplained = record->summary.unexplained;
        return true;
    }
}

struct batch_work {
    const struct map_batch *batch;
    struct band_job *jobs;
    _Atomic tyto_status status;
};

static void run_job(void *data, int index, int worker) {
    struct batch_work *work = data;
    const struct map_batch *batch = work->batch;
    tyto_context *context = batch->request->context;
    double done = batch->done + (batch->done_after - batch->done) * index / batch->jobs;
    if (worker == 0 && work->status == TYTO_OK &&
        context_progress(context, "mapping", done) != TYTO_OK) {
        work->status = TYTO_CANCELLED;
    }
    struct band_job *job = &work->jobs[index];
    const struct case_record *parent = job->waiting->record;
    struct band_record *record = &parent->band[job->band];
    if (work->status != TYTO_OK || record->band.state != TYTO_BAND_MAPPED) {
        return;
    }
    struct map_task task = {
        .field = &parent->field,
        .spectra = &job->waiting->loaded.spectra,
        .band = &job->waiting->loaded.plan.band[job->band],
        .region = parent->grid.region,
        .z = parent->grid.z,
        .threads = context->threads,
    };
    record->band.mean_level_db = 10 * log10(task_mean_power(&task) / case_unit_power(parent));
    if (!analyse(&task, job->waiting->beamformer, batch->request->options->with_maps, job,
                 record)) {
        work->status = TYTO_NO_MEMORY;
    }
}

static float *keep_map(struct arena *arena, const double *map, int size) {
    float *kept = map ? NEW(arena, float, size) : NULL;
    for (int i = 0; kept && i < size; i++) {
        kept[i] = (float)map[i];
    }
    return kept;
}

static void keep_findings(tyto_map_result *result, struct band_job *job) {
    const struct case_record *parent = job->waiting->record;
    struct band_record *record = &parent->band[job->band];
    sort_strongest_first(&job->sources);
    int count = 0;
    for (; count < job->sources.count && job->sources.source[count].power > 0; count++) {
        tyto_source *source = &job->sources.source[count];
        source->level_db = 10 * log10(source->power / case_unit_power(parent));
    }
    record->band.source_count = count;
    record->band.sources = count > 0 ? COPY(&result->arena, job->sources.source, count) : NULL;
    if (result->options.with_maps) {
        record->das = keep_map(&result->arena, job->das, grid_size(&parent->grid));
        record->clean_sc = keep_map(&result->arena, job->clean_sc, grid_size(&parent->grid));
    }
}

tyto_status batch_run(struct map_batch *batch) {
    tyto_context *context = batch->request->context;
    struct batch_work work = {batch, NEW(&batch->arena, struct band_job, batch->jobs), TYTO_OK};
    if (!work.jobs) {
        return NO_MEMORY(context);
    }
    /* High bands have the most bins, so they go first. */
    struct band_job *job = work.jobs;
    for (const struct waiting_case *waiting = batch->newest; waiting; waiting = waiting->older) {
        for (int band = waiting->record->bands - 1; band >= 0; band--) {
            *job++ = (struct band_job){.waiting = waiting, .band = band};
        }
    }
    parallel_for(context->threads, batch->jobs, run_job, &work);
    for (int i = 0; i < batch->jobs; i++) {
        if (work.status == TYTO_OK) {
            keep_findings(batch->result, &work.jobs[i]);
        }
        arena_release(&work.jobs[i].arena);
    }
    arena_release(&batch->arena);
    *batch = (struct map_batch){batch->request, batch->result, .done = batch->done_after,
                                .done_after = batch->done_after};
    return work.status == TYTO_NO_MEMORY || batch->result->arena.failed ? NO_MEMORY(context)
                                                                        : work.status;
}
