#include "run/scene/batch.h"

#include "base/communicator.h"
#include "base/parallel.h"
#include "base/side_context.h"
#include "io/file.h"

/* Messages wait for the end of a round, which has this many inputs for each thread. */
enum { INPUTS_PER_THREAD = 8, MOST_THREADS = 32 };

struct side_analysis {
    int index;
    struct side_context side;
    struct arena *records;
    tyto_status status;
};

struct scene_batch {
    struct scene_call *call;
    struct failures *failures;
    int common_warnings, threads;
    _Atomic bool cancelled;
    struct front_end_cache cache[MOST_THREADS];
    int waiting;
    struct side_analysis *round;
};

/* Each input's warnings are its own, after those that all have in common. */
static tyto_status analyse_here(const struct scene_batch *batch, int index) {
    struct scene_call *call = batch->call;
    context_forget_warnings(call->context, batch->common_warnings);
    return failures_absorb(batch->failures, call->context, call->result->scenes,
                           analyse_input(call, index));
}

static void analyse_aside(void *data, int index, int worker) {
    struct scene_batch *batch = data;
    struct side_analysis *own = &batch->round[index];
    struct scene_call call = *batch->call;
    call.context = call.folder.context = &own->side.context;
    call.records = own->records;
    call.cache = &batch->cache[worker];
    own->status = batch->cancelled ? TYTO_CANCELLED : analyse_input(&call, own->index);
}

/* An input that fails aside is tried again here, where it has the callbacks that it may lack. */
static tyto_status run_round(struct scene_batch *batch) {
    parallel_for(batch->threads, batch->waiting, analyse_aside, batch);
    tyto_status status = TYTO_OK;
    for (struct side_analysis *own = batch->round; own < batch->round + batch->waiting; own++) {
        if (own->status == TYTO_OK && !own->side.has_given_up) {
            side_context_tell(&own->side);
        } else if (status == TYTO_OK) {
            status = batch->cancelled ? FAIL(batch->call->context, TYTO_CANCELLED, "interrupted")
                                      : analyse_here(batch, own->index);
        }
        side_context_release(&own->side);
    }
    batch->waiting = 0;
    return status;
}

static void release_records(void *arena) {
    arena_release(arena);
}

static tyto_status add_to_round(struct scene_batch *batch, int index) {
    struct scene_call *call = batch->call;
    struct side_analysis *own = &batch->round[batch->waiting];
    own->index = index;
    own->records = NEW(call->records, struct arena, 1);
    if (!own->records || !arena_own(call->records, release_records, own->records)) {
        return NO_MEMORY(call->context);
    }
    context_forget_warnings(call->context, batch->common_warnings);
    side_context_start(&own->side, call->context, &batch->cancelled);
    return ++batch->waiting == INPUTS_PER_THREAD * batch->threads ? run_round(batch) : TYTO_OK;
}

/* Callbacks and streams need the caller's thread, and HDF5 may be built for one thread alone. */
static bool can_go_aside(const struct scene_call *call) {
    bool can = !call->options->callbacks && !call->options->on_line;
    for (const tyto_input *input = call->inputs; input < call->inputs + call->result->scenes;
         input++) {
        can &= !is_stream(input) && input->path &&
               (has_extension(input->path, "wav") || has_extension(input->path, "flac"));
    }
    return can;
}

static tyto_status analyse_all(struct scene_batch *batch) {
    const struct scene_call *call = batch->call;
    for (int i = 0; i < call->result->scenes; i++) {
        if (owns_item(call->context, i)) {
            TRY(batch->round ? add_to_round(batch, i) : analyse_here(batch, i));
        }
    }
    return run_round(batch);
}

tyto_status analyse_batch(struct scene_call *call, struct failures *failures) {
    tyto_context *context = call->context;
    struct arena arena = {0};
    struct scene_batch batch = {.call = call,
                                .failures = failures,
                                .common_warnings = context->warnings.count,
                                .threads = min_int(context->threads, MOST_THREADS)};
    /* With fewer inputs, the threads do better to share each one's chunks. */
    if (batch.threads > 1 && call->result->scenes >= max_int(batch.threads / 2, 2) &&
        can_go_aside(call)) {
        batch.round = NEW(&arena, struct side_analysis, INPUTS_PER_THREAD * batch.threads);
    }
    tyto_status status = analyse_all(&batch);
    for (int i = 0; i < batch.threads; i++) {
        arena_release(&batch.cache[i].arena);
    }
    arena_release(&arena);
    return status;
}
