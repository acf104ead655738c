#include "scene/objects/chunk_linker.h"

#include "base/context.h"
#include "dsp/resample.h"
#include "scene/objects/chunk_overlap.h"
#include "scene/objects/decisions.h"
#include "scene/objects/emitter.h"
#include "scene/objects/ignored.h"
#include "scene/objects/spool.h"
#include "scene/objects/treble.h"
#include "scene/objects/tuning.h"

struct chunk_linker {
    struct linker base;
    struct chunker chunker;
    struct chunk_overlap chunk_overlap;
    struct clusters clusters;
    struct spool spool;
    struct emitter emitter;
    struct tape tape, hint_tape;

    struct chunk_span span;
    struct inference inference;
    struct chunk_turns turns;           /* of its fragments */
    struct cluster *cluster[MAX_SLOTS]; /* of its objects, once they are gathered */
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
    arena_release(&l->tape.arena);
    arena_release(&l->hint_tape.arena);
    vector_release(&l->base.table.records);
    release_clusters(&l->clusters);
}

static float *model_input(struct tape *tape, const struct chunk_linker *l, int first, int frames) {
    const struct chunker *c = &l->chunker;
    const struct heard_channels *heard = &l->base.selection.heard;
    size_t length = (size_t)frames * FRAME_SAMPLES;
    size_t filled = (size_t)fmin((double)length,
                                 filled_between(c, first, first + frames) * (SCENE_RATE / c->rate));
    float *mixture = TAPE_NEW(tape, float, heard->count *length);
    for (int i = 0; i < heard->count; i++) {
        float *own = mixture + i * length;
        if (!resample((struct sampled){.value = buffered(c, heard->channel[i], first),
                                       .count = samples_between(c, first, first + frames),
                                       .rate = c->rate},
                      (struct sampled){.value = own, .count = length, .rate = SCENE_RATE})) {
            tape_abandon(tape);
        }
        /* An offset is no sound, but it would set the level. */
        double mean = 0;
        for (size_t t = 0; t < filled; t++) {
            mean += own[t];
        }
        for (size_t t = 0; t < filled; t++) {
            own[t] = heard->gain[i] * (float)(own[t] - mean / (double)filled);
        }
    }
    return mixture;
}

static void find_fragments(struct tape *tape, struct chunk_linker *l) {
    const struct priors *priors = l->base.settings.priors;
    struct chunk_span span = l->span;
    struct likeness likeness = {0};
    bool flattened = l->base.selection.state == ARRAY_FLATTENED;
    if (l->base.selection.state == ARRAY_WHOLE || (flattened && priors->turning.poses == 0)) {
        float *mixture = model_input(tape, l, span.first, span.frames);
        l->inference =
            infer(tape, &l->base.selection.front_end, priors, mixture, span.first, span.frames);
        l->emitter.maker.heard = l->base.selection.heard;
        find_treble(tape, &l->base.selection.front_end, priors, &l->emitter.maker,
                    buffered(&l->chunker, 0, span.first), l->chunker.capacity, span.first,
                    &l->inference);
        if (flattened) {
            unfold_fragments(&l->clusters, &l->base.selection.front_end.manifold[0]->receiver,
                             &l->inference);
        }
        drop_ignored_fragments(priors, span.first, &l->inference);
        likeness =
            compare_overlap(tape, &l->chunk_overlap, &l->base.selection.front_end.model->stft,
                            &l->inference, mixture, span.first);
    }
    add_fragments(&l->clusters, &l->inference, span, &likeness, &l->turns);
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
    struct inference *inference = &l->inference;
    bool real[MAX_SLOTS] = {0};
    for (int i = 0; i < inference->objects; i++) {
        l->cluster[i] = cluster_of_turn(&l->clusters, l->turns.turn[i]);
        real[i] = l->cluster[i] && l->cluster[i]->is_source;
    }
    share_out(tape, inference, real);
    int kept = 0;
    for (int i = 0; i < inference->objects; i++) {
        int same = 0;
        while (same < kept && l->cluster[same] != l->cluster[i]) {
            same++;
        }
        if (same < kept) {
            merge_objects(inference, l->base.selection.heard.count, &inference->object[i],
                          &inference->object[same]);
        } else if (real[i] && l->cluster[i]->is_object) {
            l->cluster[kept] = l->cluster[i];
            inference->object[kept++] = inference->object[i];
        }
    }
    inference->objects = kept;
}

static void analyse(struct tape *tape, void *data) {
    struct chunk_linker *l = data;
    l->inference = (struct inference){.frames = l->span.frames};
    if (infers(l)) {
        find_fragments(tape, l);
    }
    if (l->spool.file) {
        spool_bytes(&l->spool, &l->base.selection.heard, sizeof l->base.selection.heard);
        spool_bytes(&l->spool, &l->turns, sizeof l->turns);
        spool_inference(&l->spool, tape, l->base.selection.heard.count, &l->inference);
    }
    if (emits(l) && !l->spool.failed) {
        gather_objects(tape, l);
        prepare_stems(tape, &l->emitter, &l->inference, &l->base.selection.heard, l->span);
    }
}

/* New objects are numbered in the order in which they begin to sound. */
static tyto_status number_objects(struct chunk_linker *l, int *numbers) {
    for (int frame = l->span.kept_from; frame < l->span.kept_to; frame++) {
        for (int i = 0; i < l->inference.objects; i++) {
            struct cluster *cluster = l->cluster[i];
            if (cluster->number == 0 && l->inference.object[i].active[frame - l->span.first]) {
                cluster->number = object_table_admit(&l->base.table, frame);
                if (cluster->number <= 0) {
                    return TYTO_NO_MEMORY;
                }
            }
        }
    }
    for (int i = 0; i < l->inference.objects; i++) {
        numbers[i] = l->cluster[i]->number;
        describe_object(&l->base, &l->clusters, l->cluster[i]);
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

static tyto_status tune(struct chunk_linker *l, int first, int end, bool tentative) {
    struct chunk_view chunk = {.samples = buffered(&l->chunker, 0, first),
                               .stride = l->chunker.capacity,
                               .count = filled_between(&l->chunker, first, end),
                               .start_s = (double)first / FRAME_RATE,
                               .tentative = tentative};
    return l->base.settings.tune(l->base.settings.selector, &chunk, &l->base.selection);
}

static tyto_status on_chunk(void *user, struct chunk_span span) {
    struct chunk_linker *l = user;
    l->span = span;
    if (emits(l)) {
        TRY(end_past_objects(l, span.first));
    }
    if (infers(l)) {
        TRY(tune(l, span.first, span.first + span.frames, false));
    }
    if (!tape_run(&l->tape, analyse, l)) {
        return TYTO_NO_MEMORY;
    }
    if (l->spool.failed || !emits(l)) {
        return l->spool.failed ? TYTO_CANNOT_WRITE : TYTO_OK;
    }
    int numbers[MAX_SLOTS] = {0};
    TRY(number_objects(l, numbers));
    return emit_chunk(&l->emitter, &l->inference, numbers, span);
}

static void take_preview(struct tape *tape, void *data) {
    struct chunk_linker *l = data;
    int end = l->hint.end, first = max_int(end - HINT_SPAN_FRAMES, l->chunker.base);
    l->hint.count =
        find_hint(tape, &l->base.selection.front_end, model_input(tape, l, first, end - first),
                  end - first, HINT_FRAMES, l->hint.direction);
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

struct linker *chunk_linker_create(struct arena *arena, const struct linker_settings *settings) {
    struct chunk_linker *l = NEW(arena, struct chunk_linker, 1);
    if (!l || !arena_own(arena, release, l)) {
        return NULL;
    }
    const struct scene_model *model = settings->selection.front_end.model;
    l->base = (struct linker){
        .push = push, .finish = finish, .settings = *settings, .selection = settings->selection};
    l->tape.weights = model->weights.value;
    l->hint_tape.weights = model->weights.value;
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
    return arena->failed || clusters_failed(&l->clusters) ? NULL : &l->base;
}
