#include "run/map/batch.h"

#include "array/health/common_signal.h"
#include "array/presets.h"
#include "base/parallel.h"
#include "input/array_setup.h"
#include "io/json.h"
#include "map/baffle.h"
#include "output/map/save.h"
#include "result/map_ranking.h"
#include "run/map/background.h"
#include "run/map/band.h"
#include "run/map/grid_choice.h"
#include "run/map/model_scope.h"
#include "run/map/run_up.h"
#include "run/map/stretch.h"

#include <stdatomic.h>
#include <string.h>

/* Cases wait for the threads until they hold this many bytes. */
#define BATCH_BYTES 16e6

struct waiting_case {
    struct waiting_case *older;
    struct case_record *record;
    struct loaded_case loaded;
    const struct beamformer *beamformer; /* NULL unless the method works on the grid */
    struct placement placement;
    struct map_task task; /* without a band */
    bool has_common_signal;
};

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
    record->field.array = wired_geometry(&input->field.array, wiring,
                                         NEW(&result->findings, tyto_point, wiring->count));
    record->channel = COPY(&result->findings, wiring->channel, wiring->count);
}

static bool is_surely_rigid(const struct map_input *input) {
    const tyto_array_options *array = &input->request->options->array;
    return array->baffle == TYTO_BAFFLE_RIGID || is_named(array, EIGENMIKE_NAME);
}

/* Running averages overlap, so one in each second is enough, but for a film. */
static bool keeps_maps(const tyto_map_options *options, int index) {
    int every = options->average_s > 0 ? max_int((int)lround(1 / options->interval_s), 1) : 1;
    return options->with_maps && (index % every == 0 || options->saving.video);
}

static tyto_status add_record(tyto_map_result *result, const struct map_input *input, int index,
                              struct waiting_case *waiting) {
    struct arena *arena = &result->findings;
    const struct loaded_case *loaded = &waiting->loaded;
    struct case_record draft = {
        .input = index > 0 && result->last ? result->last->input
                                           : valid_utf8(arena, input->measurement.path),
        .group = loaded->group ? valid_utf8(arena, loaded->group) : NULL,
        .input_index = input->index,
        .gain = loaded->rate > 0 ? COPY(arena, loaded->gain, loaded->wiring.count) : NULL,
        .field = input->field,
        .aperture = input->aperture,
        .method = input->request->method->id,
        .calibrated = loaded->calibrated,
        .width = loaded->plan.width,
        .start = loaded->rate > 0 ? (double)loaded->start / loaded->rate : 0,
        .rate = loaded->rate,
        .seconds = loaded->seconds,
        .snapshots = loaded->csm.snapshots,
        .block = loaded->block,
        .is_impact = input->request->options->transients,
        .is_part = input->cursor &&
                   (input->request->options->transients || input->request->options->interval_s > 0),
        .sonogram = index == 0 && input->cursor ? input->cursor->sonogram : NULL,
        .movement = loaded->movement,
        .keeps_arrays = result->cases < result->options.array_cases,
        .keeps_maps = keeps_maps(input->request->options, index),
        .bands = loaded->plan.bands,
        .band = NEW(arena, struct band_record, loaded->plan.bands),
    };
    record_microphones(result, input, index, &loaded->wiring, &draft);
    if (!arena->failed && draft.field.sphere.radius > 0 && !is_surely_rigid(input) &&
        !sounds_rigid(&draft.field, &loaded->csm)) {
        draft.field.sphere.radius = 0;
    }
    if (arena->failed) {
        return NO_MEMORY(input->request->context);
    }
    TRY(choose_grid(input, &draft.field, loaded, &draft.grid));
    if (result->options.with_matrices || draft.keeps_arrays) {
        draft.csm = csm_copy(arena, &loaded->csm, loaded->plan.asked);
    }
    struct case_record *record = COPY(arena, &draft, 1);
    if (arena->failed) {
        return NO_MEMORY(input->request->context);
    }
    for (int i = 0; i < record->bands; i++) {
        const struct band *band = &loaded->plan.band[i];

        record->band[i].band = (tyto_band){
            .frequency_hz = band->name_hz,
            .low_hz = band->low_hz,
            .high_hz = band->high_hz,
            .state = loaded->plan.state[i],
            .calibrated = record->calibrated,
            .mean_level_db = NAN,
            .unexplained = NAN,
            .reflection = NAN,
            .ground_y_m = NAN,
        };
    }
    append_case(result, record);
    waiting->record = record;
    return TYTO_OK;
}

static bool find_beamformer(struct map_batch *batch, struct waiting_case *waiting) {
    const tyto_map_options *options = batch->request->options;
    if (!works_on_grid(batch->request->method)) {
        return true;
    }
    const struct case_record *record = waiting->record;
    const struct case_record *older = waiting->older ? waiting->older->record : NULL;
    if (older && older->channel == record->channel && !record->movement.moves &&
        older->field.sphere.radius == record->field.sphere.radius &&
        older->grid.nx == record->grid.nx && older->grid.ny == record->grid.ny &&
        older->grid.z == record->grid.z && older->grid.surface == record->grid.surface) {
        waiting->beamformer = waiting->older->beamformer;
        return true;
    }
    struct beamformer *beamformer = NEW(&batch->arena, struct beamformer, 1);
    waiting->beamformer = beamformer;
    batch->bytes += 8.0 * grid_size(&record->grid) * record->field.array.count;
    return beamformer && beamformer_create(&batch->arena, &record->field, &record->grid, options,
                                           batch->request->method->deconvolves, beamformer);
}

tyto_status batch_add(struct map_batch *batch, const struct map_input *input, int index) {
    struct waiting_case *waiting = NEW(&batch->arena, struct waiting_case, 1);
    if (!waiting) {
        return NO_MEMORY(batch->request->context);
    }
    waiting->older = batch->newest;
    TRY(load_case(input, &batch->arena, index, &waiting->loaded));
    TRY(subtract_background(input, &batch->arena, &waiting->loaded));
    if (batch->request->method->inverts_csm) {
        TRY(check_invertible(input, &waiting->loaded));
    }
    if (batch->request->model) {
        TRY(place_model(input, &waiting->loaded, &waiting->placement));
    }
    if (batch->request->saver && keeps_maps(batch->request->options, index)) {
        TRY(map_saver_claim_case(batch->request->saver, &waiting->loaded.plan));
    }
    TRY(add_record(batch->result, input, index, waiting));
    waiting->task = (struct map_task){
        .field = &waiting->record->field,
        .csm = &waiting->loaded.csm,
        .asked = waiting->loaded.plan.asked,
        .region = waiting->record->grid.region,
        .z = waiting->record->grid.z,
        .coordinates = input->coordinates,
        .surface = input->surface,
        .free_range =
            batch->request->options->find_distance ||
            (gives_directions(input->coordinates) && waiting->record->field.sphere.radius == 0),
        .speed_stated =
            batch->request->options->speed_of_sound > 0 || input->measurement.stated.speed != 0,
        .wanders = waiting->loaded.movement.moves || batch->request->options->average_s > 0,
        .background = waiting->loaded.background.bins > 0 ? &waiting->loaded.background : NULL,
        .threads = batch->request->context->threads,
    };
    const struct sound_field *field = &waiting->record->field;
    /* The sound of moving sources has been brought to rest, which a common signal is not. */
    waiting->has_common_signal =
        !waiting->loaded.movement.moves &&
        has_common_signal(&field->array, field->speed, &waiting->loaded.csm);
    if (waiting->has_common_signal) {
        context_warn(batch->request->context, "%s: " COMMON_SIGNAL, input->measurement.path);
    }
    if (!find_beamformer(batch, waiting)) {
        return NO_MEMORY(batch->request->context);
    }
    const struct csm *csm = &waiting->loaded.csm;
    batch->newest = waiting;
    batch->jobs++;
    batch->bytes += sizeof *waiting + sizeof(double complex) * square(csm->channels) * csm->bins;
    return batch->bytes > BATCH_BYTES ? batch_run(batch) : TYTO_OK;
}

struct case_job {
    const struct waiting_case *waiting;
    struct batch_work *work;
    int worker;
    const struct case_fit *fit;
    struct band_findings *findings; /* [bands] */
    struct arena arena;
    struct echo_list echoes;
    struct tone_list tones;
};

struct batch_work {
    const struct map_batch *batch;
    struct case_job *jobs;
    _Atomic tyto_status status;
};

/* Only the caller's own thread may tell of progress. */
static bool is_cancelled(void *data, int worker) {
    const struct case_job *job = data;
    struct batch_work *work = job->work;
    const struct map_batch *batch = work->batch;
    double share = (double)(job - work->jobs) / batch->jobs;
    if (job->worker == 0 && worker == 0 && work->status == TYTO_OK &&
        context_progress(batch->request->context, "mapping",
                         batch->done + (batch->done_after - batch->done) * share) != TYTO_OK) {
        work->status = TYTO_CANCELLED;
    }
    return work->status != TYTO_OK;
}

/* High bands have the most bins, so they go first. */
static void run_band(void *data, int index, int worker) {
    struct case_job *job = data;
    const struct waiting_case *waiting = job->waiting;
    int band = waiting->record->bands - 1 - index;
    struct band_record *record = &waiting->record->band[band];
    if (is_cancelled(job, worker) || record->band.state != TYTO_BAND_MAPPED) {
        return;
    }
    struct map_task task = waiting->task;
    task.band = &waiting->loaded.plan.band[band];
    task.cancelled = is_cancelled;
    task.user = job;
    struct method_input input = {.task = &task,
                                 .beamformer = waiting->beamformer,
                                 .fit = job->fit,
                                 .placement = &waiting->placement};
    if (!analyse_band(job->work->batch->request->options, &input, waiting->record, record,
                      &job->findings[band])) {
        job->work->status = TYTO_NO_MEMORY;
    }
}

/* Makes what needs all the case's bands: its account and its tones. */
static void sum_up(struct case_job *job, const struct map_task *task, struct arena *scratch) {
    struct case_record *record = job->waiting->record;
    struct mapped_band *mapped = NEW(scratch, struct mapped_band, record->bands);
    if (!mapped) {
        job->arena.failed = true;
        return;
    }
    struct sound_parts parts = {0};
    int count = 0;
    for (int i = 0; i < record->bands; i++) {
        if (record->band[i].band.state == TYTO_BAND_MAPPED) {
            mapped[count++] = (struct mapped_band){.band = &job->waiting->loaded.plan.band[i],
                                                   .rows = &job->findings[i].sources};
            add_parts(&parts, &record->band[i].parts);
        }
    }
    record->account = settle_account(task, mapped, count, &parts, case_unit_power(record));
    const tyto_map_options *options = job->work->batch->request->options;
    if (task->csm->stored && options->frequency_count == 0 && options->range_hz[1] == 0) {
        record->account.outside_bands = 0; /* All of the stored frequencies were read. */
    }
    record->account.case_index = record->index;
    if (is_fit(case_method(record))) {
        record->account.floor_dba = 10 * log10(fit_floor(job->fit) / case_unit_power(record));
        job->tones = fit_tones(&job->arena, job->fit, mapped, count);
    }
}

/* A whole case goes through here: the fit of all its bins, each band's rows and map, and then its
 * account and tones. */
static void run_case(void *data, int index, int worker) {
    struct batch_work *work = data;
    struct case_job *job = &work->jobs[index];
    struct map_task task = job->waiting->task;
    bool fitted = is_fit(work->batch->request->method);
    struct arena scratch = {0};
    job->worker = worker;
    task.cancelled = is_cancelled;
    task.user = job;
    if (!is_cancelled(job, 0) && (fitted || task.field->has_ground)) {
        job->fit = fit_case(&scratch, &task);
        if (job->fit && fitted) {
            job->echoes = fit_echoes(&job->arena, job->fit);
        }
        if (!job->fit && work->status == TYTO_OK) {
            work->status = TYTO_NO_MEMORY;
        }
    }
    parallel_for(task.threads, job->waiting->record->bands, run_band, job);
    if (work->status == TYTO_OK) {
        sum_up(job, &task, &scratch);
    }
    if (job->arena.failed && work->status == TYTO_OK) {
        work->status = TYTO_NO_MEMORY;
    }
    arena_release(&scratch);
}

static void finish_job(struct map_batch *batch, struct case_job *job) {
    tyto_map_result *result = batch->result;
    struct case_record *record = job->waiting->record;
    for (int band = 0; band < record->bands; band++) {
        if (job->work->status == TYTO_OK) {
            keep_findings(result, record, band, &job->findings[band]);
        }
        arena_release(&job->findings[band].arena);
    }
    if (job->work->status == TYTO_OK && !result->findings.failed) {
        if (job->waiting->has_common_signal) {
            doubt_common_signal(record);
        }
        rank_sources(result, record, &job->echoes, &job->tones);
        follow_sources(batch->known, record);
        share_out_orders(result, &job->waiting->loaded, record);
    }
    arena_release(&job->arena);
}

tyto_status batch_run(struct map_batch *batch) {
    tyto_context *context = batch->request->context;
    struct batch_work work = {.batch = batch,
                              .jobs = NEW(&batch->arena, struct case_job, batch->jobs)};
    struct case_job *job = work.jobs;
    for (const struct waiting_case *waiting = batch->newest; job && waiting;
         waiting = waiting->older) {
        *job++ = (struct case_job){
            .waiting = waiting,
            .work = &work,
            .findings = NEW(&batch->arena, struct band_findings, waiting->record->bands)};
    }
    if (!work.jobs || batch->arena.failed) {
        return NO_MEMORY(context);
    }
    parallel_for(context->threads, batch->jobs, run_case, &work);
    for (int i = batch->jobs - 1; i >= 0; i--) {
        finish_job(batch, &work.jobs[i]);
    }
    arena_release(&batch->arena);
    *batch = (struct map_batch){.request = batch->request,
                                .result = batch->result,
                                .known = batch->known,
                                .done = batch->done_after,
                                .done_after = batch->done_after};
    return work.status == TYTO_NO_MEMORY || batch->result->findings.failed ||
                   batch->result->passing.failed
               ? NO_MEMORY(context)
               : work.status;
}
