#include "scene/objects/chunk_linker.h"

#include "base/parallel.h"
#include "scene/objects/chunk_job.h"
#include "scene/objects/chunk_overlap.h"
#include "scene/objects/decisions.h"
#include "scene/objects/ignored.h"
#include "scene/objects/spool.h"
#include "scene/objects/tuning.h"

/* Each chunk in work takes some 50 MB and ten times its sound. These bound that. */
enum { MOST_JOBS = 8, MOST_WAITING_SAMPLES = 1 << 23 };

struct chunk_linker {
    struct linker base;
    struct chunker chunker;
    struct chunk_overlap chunk_overlap;
    struct clusters clusters;
    struct chunk_turns turns; /* of the last chunk that was linked */
    struct spool spool;
    struct emitter emitter;
    struct tape hint_tape;

    /* A file's chunks wait until there is one for each thread. */
    int jobs, waiting;
    struct chunk_job job[MOST_JOBS], *current;
    struct {
        int end, count;
        tyto_point direction[MAX_SLOTS];
    } hint;
};

static bool infers(const struct chunk_linker *l) {
    return !l->spool.is_reading;
}

static bool emits(const struct chunk_linker *l) {
    return !l->spool.file || l->spool.is_reading;
}

static void release(void *resource) {
    struct chunk_linker *l = resource;
    for (int i = 0; i < MOST_JOBS; i++) {
        arena_release(&l->job[i].tape.arena);
    }
    arena_release(&l->hint_tape.arena);
    vector_release(&l->base.table.records);
    release_clusters(&l->clusters);
}

static void link_fragments(struct tape *tape, struct chunk_linker *l) {
    struct chunk_job *job = l->current;
    const struct front_end *front_end = &job->selection.front_end;
    struct chunk_span span = job->span;
    struct likeness likeness = {0};
    if (job->mixture) {
        if (job->selection.state == ARRAY_FLATTENED) {
            unfold_fragments(&l->clusters, &front_end->manifold[0]->receiver, &job->inference);
        }
        drop_ignored_fragments(job->priors, span.first, &job->inference);
        likeness = compare_overlap(tape, &l->chunk_overlap, &front_end->model->stft,
                                   &job->inference, job->mixture, span.first);
    }
    add_fragments(&l->clusters, &job->inference, span, &likeness, &l->turns);
    job->turns = l->turns;
    if (l->clusters.is_live) {
        follow_turns(&l->clusters, span.kept_to);
    }
    if (clusters_failed(&l->clusters)) {
        tape_abandon(tape);
    }
}

/* Leaves one object for each cluster that is one. The sound of a cluster that is only unwanted
 * stays in the residual, but a false alarm's is shared out. */
static void gather_objects(struct tape *tape, struct chunk_linker *l) {
    struct chunk_job *job = l->current;
    struct inference *inference = &job->inference;
    bool real[MAX_SLOTS] = {0};
    for (int i = 0; i < inference->objects; i++) {
        job->cluster[i] = cluster_of_turn(&l->clusters, job->turns.turn[i]);
        real[i] = job->cluster[i] && job->cluster[i]->is_source;
    }
    share_out(tape, inference, real);
    int kept = 0;
    for (int i = 0; i < inference->objects; i++) {
        int same = 0;
        while (same < kept && job->cluster[same] != job->cluster[i]) {
            same++;
        }
        if (same < kept) {
            merge_objects(inference, job->selection.heard.count, &inference->object[i],
                          &inference->object[same]);
        } else if (real[i] && job->cluster[i]->is_object) {
            job->cluster[kept] = job->cluster[i];
            inference->object[kept++] = inference->object[i];
        }
    }
    inference->objects = kept;
}

/* This part of a chunk's work follows the order of time. */
static void link_chunk(struct tape *tape, void *data) {
    struct chunk_linker *l = data;
    struct chunk_job *job = l->current;
    if (infers(l)) {
        link_fragments(tape, l);
    }
    if (l->spool.file) {
        spool_bytes(&l->spool, &job->selection.heard, sizeof job->selection.heard);
        spool_bytes(&l->spool, &job->turns, sizeof job->turns);
        spool_inference(&l->spool, tape, job->selection.heard.count, &job->inference);
    }
    if (emits(l) && !l->spool.failed) {
        gather_objects(tape, l);
    }
}

/* New objects are numbered in the order in which they begin to sound. */
static tyto_status number_objects(struct chunk_linker *l, struct chunk_job *job) {
    for (int frame = job->span.kept_from; frame < job->span.kept_to; frame++) {
        for (int i = 0; i < job->inference.objects; i++) {
            struct cluster *cluster = job->cluster[i];
            if (cluster->number == 0 && job->inference.object[i].active[frame - job->span.first]) {
                cluster->number = object_table_admit(&l->base.table, frame);
                if (cluster->number <= 0) {
                    return TYTO_NO_MEMORY;
                }
            }
        }
    }
    for (int i = 0; i < job->inference.objects; i++) {
        job->stems.stem[i].number = job->cluster[i]->number;
        describe_object(&l->base, &l->clusters, job->cluster[i]);
    }
    return TYTO_OK;
}

static tyto_status end_past_objects(struct chunk_linker *l, int frame) {
    if (l->clusters.is_live) {
        for (int number; (number = forget_cluster(&l->clusters, frame)) != NO_CLUSTER;) {
            TRY(end_object(&l->base, number));
        }
        return TYTO_OK;
    }
    for (int i = 0; i < l->clusters.clusters.count; i++) {
        const struct cluster *cluster = cluster_at(&l->clusters, i);
        if (cluster->profile.last_frame + l->chunker.chunk_frames < frame) {
            TRY(end_object(&l->base, cluster->number));
        }
    }
    return TYTO_OK;
}

static struct chunk_view view_of(const struct chunk_linker *l, int first, int end) {
    return (struct chunk_view){.samples = buffered(&l->chunker, 0, first),
                               .stride = l->chunker.capacity,
                               .count = filled_between(&l->chunker, first, end),
                               .start_s = (double)first / FRAME_RATE};
}

static tyto_status tune(struct chunk_linker *l, int first, int end, bool tentative) {
    struct chunk_view chunk = view_of(l, first, end);
    chunk.tentative = tentative;
    return l->base.settings.tune(l->base.settings.selector, &chunk, &l->base.selection);
}

static tyto_status emit_job(struct chunk_linker *l, struct chunk_job *job) {
    if (job->failed) {
        return TYTO_NO_MEMORY;
    }
    if (!l->clusters.is_live) {
        TRY(end_past_objects(l, job->span.first));
    }
    l->base.selection.heard = job->selection.heard;
    TRY(number_objects(l, job));
    return emit_chunk(&l->emitter, &job->inference, &job->stems, job->span);
}

/* A whole chunk goes through here: the networks, the links to earlier chunks, the stems, and the
 * sink. A file's first pass stops after the links, and its second reads those back. */
static tyto_status run_jobs(struct chunk_linker *l) {
    int count = l->waiting;
    l->waiting = 0;
    if (infers(l) && count > 0) {
        parallel_for(count, count, infer_job, l->job);
        l->base.selection.front_end = l->job[count - 1].selection.front_end;
    }
    for (l->current = l->job; l->current < l->job + count; l->current++) {
        if (l->current->failed || !tape_continue(&l->current->tape, link_chunk, l)) {
            return TYTO_NO_MEMORY;
        }
    }
    if (l->spool.failed || !emits(l)) {
        return l->spool.failed ? TYTO_CANNOT_WRITE : TYTO_OK;
    }
    parallel_for(l->jobs, count, separate_job, l->job);
    for (int i = 0; i < count; i++) {
        TRY(emit_job(l, &l->job[i]));
    }
    return TYTO_OK;
}

/* The next chunk needs this one's evidence for a baffle, and may replace a front end that lacks
 * some channels. */
static bool holds_up_next(const struct chunk_linker *l) {
    const struct front_end *front_end = &l->base.selection.front_end;
    return infers(l) &&
           (weighs_baffles(front_end) ||
            front_end->manifold[0] != l->base.settings.selection.front_end.manifold[0]);
}

static tyto_status on_chunk(void *user, struct chunk_span span) {
    struct chunk_linker *l = user;
    if (l->clusters.is_live) {
        TRY(end_past_objects(l, span.first));
    }
    if (infers(l)) {
        TRY(tune(l, span.first, span.first + span.frames, false));
    }
    begin_job(&l->job[l->waiting++], span, &l->base.selection);
    return l->waiting == l->jobs || holds_up_next(l) ? run_jobs(l) : TYTO_OK;
}

static void take_preview(struct tape *tape, void *data) {
    struct chunk_linker *l = data;
    int end = l->hint.end, first = max_int(end - HINT_SPAN_FRAMES, l->chunker.base);
    float *mixture = model_input(tape, &l->chunker, &l->base.selection.heard,
                                 view_of(l, first, end), first, end - first);
    l->hint.count = find_hint(tape, &l->base.selection.front_end, mixture, end - first, HINT_FRAMES,
                              l->hint.direction);
    l->hint.count =
        drop_ignored_directions(l->base.settings.priors, end - 1, l->hint.direction, l->hint.count);
    for (int i = 0; i < l->hint.count; i++) {
        l->hint.direction[i] =
            rotate(frame_rotation(l->base.settings.priors, end - 1), l->hint.direction[i]);
    }
}

static tyto_status on_hint(void *user, int end) {
    struct chunk_linker *l = user;
    const struct linker_sink *sink = &l->base.settings.sink;
    l->hint.end = end;
    l->hint.count = 0;
    if (infers(l)) {
        if (l->chunker.done == 0) {
            TRY(tune(l, 0, end, true));
        }
        if (l->base.selection.state == ARRAY_WHOLE && !tape_run(&l->hint_tape, take_preview, l)) {
            return TYTO_NO_MEMORY;
        }
    }
    if (l->spool.file) {
        spool_bytes(&l->spool, &l->hint, sizeof l->hint);
    }
    return emits(l) ? sink->hint(sink->user, end - 1, l->hint.direction, l->hint.count) : TYTO_OK;
}

static tyto_status push(struct linker *linker, const float *samples, int count) {
    struct chunk_linker *l = (struct chunk_linker *)linker;
    tyto_status status = chunker_push(&l->chunker, samples, count);
    linker->spool_failed = l->spool.failed;
    return status;
}

static tyto_status finish_pass(struct chunk_linker *l) {
    TRY(chunker_finish(&l->chunker));
    TRY(run_jobs(l));
    if (emits(l)) {
        for (int number = 1; number <= object_table_count(&l->base.table); number++) {
            TRY(end_object(&l->base, number));
        }
        return TYTO_OK;
    }
    review_clusters(&l->clusters, l->chunker.done);
    chunker_rewind(&l->chunker);
    l->spool.is_reading = true;
    l->spool.failed |= fseek(l->spool.file, 0, SEEK_SET) != 0;
    if (l->spool.failed) {
        return TYTO_CANNOT_WRITE;
    }
    return clusters_failed(&l->clusters) ? TYTO_NO_MEMORY : TYTO_OK;
}

static tyto_status finish(struct linker *linker) {
    struct chunk_linker *l = (struct chunk_linker *)linker;
    tyto_status status = finish_pass(l);
    linker->spool_failed = l->spool.failed;
    return status;
}

/* A stream cannot wait, and hints come between the chunks. */
static void create_jobs(struct arena *arena, struct chunk_linker *l) {
    const struct linker_settings *settings = &l->base.settings;
    const struct chunker *c = &l->chunker;
    int frames = max_int(c->chunk_frames, LEAST_FRAMES);
    size_t samples = c->channels * ((size_t)samples_between(c, 0, frames) + 1);
    l->jobs = c->is_live || c->on_hint ? 1
                                       : (int)clamp(MOST_WAITING_SAMPLES / (double)samples, 1,
                                                    min_int(settings->threads, MOST_JOBS));
    for (int i = 0; i < l->jobs; i++) {
        l->job[i] = (struct chunk_job){.emitter = &l->emitter,
                                       .priors = settings->priors,
                                       .sound = NEW(arena, float, samples),
                                       .tape = inference_tape(settings->selection.front_end.model)};
    }
}

struct linker *chunk_linker_create(struct arena *arena, const struct linker_settings *settings) {
    struct chunk_linker *l = NEW(arena, struct chunk_linker, 1);
    if (!l || !arena_own(arena, release, l)) {
        return NULL;
    }
    const struct scene_model *model = settings->selection.front_end.model;
    l->base = (struct linker){
        .push = push, .finish = finish, .settings = *settings, .selection = settings->selection};
    l->hint_tape = inference_tape(model);
    l->spool.file = settings->spool;
    l->clusters = create_clusters(
        settings->priors, settings->spool ? &file_weights : &stream_weights, !settings->spool);
    l->chunker = (struct chunker){.rate = settings->rate,
                                  .channels = settings->channels,
                                  .column = settings->column,
                                  .stride = settings->stride,
                                  .chunk_frames = model->design.frames,
                                  .is_live = !settings->spool,
                                  .on_chunk = on_chunk,
                                  .on_hint = settings->sink.hint ? on_hint : NULL,
                                  .user = l};
    chunker_start(&l->chunker, arena);
    l->chunk_overlap = chunk_overlap_create(arena, l->chunker.overlap);
    l->emitter = (struct emitter){
        .chunker = &l->chunker, .sink = &l->base.settings.sink, .table = &l->base.table};
    emitter_start(&l->emitter, arena);
    create_jobs(arena, l);
    return arena->failed || clusters_failed(&l->clusters) ? NULL : &l->base;
}
