#include "nn/optimiser.h"

#include "base/parallel.h"
#include "nn/orthogonalise.h"
#include "nn/row_kernels.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* Adam's mean of the gradient keeps this share in each step, as Kingma and Ba advise. */
#define FIRST_DECAY 0.9
/* Adam's mean of the squared gradient keeps this share in each step, as Kingma and Ba advise. */
#define SECOND_DECAY 0.999
/* This is added to the root of Adam's mean square, as Kingma and Ba advise. */
#define ADAM_EPSILON 1e-8
/* Muon's momentum keeps this share in each step, as in its authors' implementation. */
#define MUON_DECAY 0.95F
/* A step of Muon at the rate 1 is scaled to this root mean square, which is about what Adam's have.
 */
#define MUON_RMS 0.2
/* A thread updates up to this many of Adam's weights at a time. */
enum { SPAN_FLOATS = 1 << 14 };
/* A matrix with fewer rows or columns than this is left to Adam, as a vector is. */
enum { MUON_LEAST_SIDE = 16 };

/* A part of one parameter: the unit in which threads share the update. */
struct span {
    size_t offset, size;
    bool decays;
    int muon_rows;     /* 0 unless it is a whole matrix that takes Muon's step */
    double square_sum; /* of its gradient */
};

static void release_tape(void *tape) {
    arena_release(&((struct tape *)tape)->arena);
}

static int count_shards(const struct recipe *recipe, int cases) {
    return (cases + recipe->shard - 1) / recipe->shard;
}

bool optimiser_create(struct arena *arena, const struct learner *learner,
                      const struct recipe *recipe, const tyto_context *context,
                      struct optimiser *optimiser) {
    const struct weights *weights = learner->weights;
    int shards = (count_shards(recipe, recipe->batch) + context->communicator.size - 1) /
                 context->communicator.size;
    int workers = min_int(context->threads, shards);
    *optimiser = (struct optimiser){
        .learner = *learner,
        .recipe = recipe,
        .communicator = context->communicator,
        .workers = workers,
        .shards = shards,
        .tapes = NEW(arena, struct tape, workers),
        .gradients = NEW(arena, float, shards * weights->size),
        .first = NEW(arena, float, weights->size),
        .second = NEW(arena, float, weights->size),
        .spans = NEW(arena, struct span, weights->parameters + weights->size / SPAN_FLOATS),
        .shard_loss = NEW(arena, double, shards + count_shards(recipe, recipe->validation_cases)),
    };
    for (int i = 0; i < workers && !arena->failed; i++) {
        arena_own(arena, release_tape, &optimiser->tapes[i]);
    }
    for (const struct parameter *p = weights->first; p && !arena->failed; p = p->next) {
        bool muon = recipe->muon && min_int(p->rows, p->columns) >= MUON_LEAST_SIDE;
        size_t most = muon ? parameter_size(p) : SPAN_FLOATS;
        for (size_t done = 0; done < parameter_size(p); done += most) {
            size_t left = parameter_size(p) - done;
            optimiser->spans[optimiser->span_count++] =
                (struct span){.offset = p->offset + done,
                              .size = left < most ? left : most,
                              .decays = p->rows > 1,
                              .muon_rows = muon ? p->rows : 0,
                              .square_sum = 0};
        }
        if (muon && 3 * most > optimiser->scratch_size) {
            optimiser->scratch_size = 3 * most;
        }
    }
    optimiser->scratch = NEW(arena, float, workers * optimiser->scratch_size);
    return !arena->failed;
}

struct batch_work {
    struct optimiser *optimiser;
    struct case_range range;
    atomic_bool failed;
};

struct shard_work {
    const struct learner *learner;
    struct case_range range;
    bool bfloat16;
    double loss;
};

static void shard_pass(struct tape *tape, void *data) {
    struct shard_work *work = data;
    struct batch batch = {.cases = work->range.count}, outputs = batch;
    tape->bfloat16 = false; /* the cases are the same in either precision */
    work->learner->draw(work->learner->job, tape, work->range, &batch);
    tape->bfloat16 = work->bfloat16;
    work->loss = work->learner->loss(work->learner->job, tape, &batch, &outputs);
    tape_backward(tape);
}

static void run_shard(void *data, int shard, int worker) {
    struct batch_work *work = data;
    struct optimiser *optimiser = work->optimiser;
    const struct weights *weights = optimiser->learner.weights;
    int skipped = (shard * optimiser->communicator.size + optimiser->communicator.rank) *
                  optimiser->recipe->shard;
    struct shard_work own = {.learner = &optimiser->learner,
                             .range = work->range,
                             .bfloat16 = optimiser->bfloat16 && !work->range.validation};
    own.range.first += skipped;
    own.range.count = min_int(optimiser->recipe->shard, work->range.count - skipped);

    struct tape *tape = &optimiser->tapes[worker];
    tape->weights = weights->value;
    tape->random = random_create(~own.range.seed, own.range.first);
    tape->gradient = own.range.validation ? NULL : optimiser->gradients + shard * weights->size;
    if (tape->gradient) {
        memset(tape->gradient, 0, weights->size * sizeof(float));
    }
    if (own.range.count > 0 && !tape_run(tape, shard_pass, &own)) {
        work->failed = true;
    }
    optimiser->shard_loss[shard] = own.loss;
}

bool optimiser_loss(struct optimiser *optimiser, struct case_range range, double *loss) {
    struct batch_work work = {.optimiser = optimiser, .range = range, .failed = false};
    int shards = (count_shards(optimiser->recipe, range.count) + optimiser->communicator.size - 1) /
                 optimiser->communicator.size;
    parallel_for(optimiser->workers, shards, run_shard, &work);
    *loss = 0;
    for (int shard = 0; shard < shards; shard++) {
        *loss += optimiser->shard_loss[shard] / range.count;
    }
    if (!work.failed) {
        all_reduce_doubles(&optimiser->communicator, loss, 1);
    }
    return !work.failed;
}

static void gather_span(void *data, int index, int worker) {
    (void)worker;
    const struct optimiser *optimiser = data;
    const struct span *span = &optimiser->spans[index];
    float *sum = optimiser->gradients + span->offset;
    for (int shard = 1; shard < optimiser->shards; shard++) {
        row_kernels()->add(span->size, sum + shard * optimiser->learner.weights->size, sum);
    }
}

static void measure_span(void *data, int index, int worker) {
    (void)worker;
    const struct optimiser *optimiser = data;
    struct span *span = &optimiser->spans[index];
    span->square_sum = row_kernels()->dot(span->size, optimiser->gradients + span->offset,
                                          optimiser->gradients + span->offset);
}

struct update {
    const struct optimiser *optimiser;
    struct adam_step step;
    double rate;
};

static void take_muon_step(const struct update *update, const struct span *span, int worker) {
    const struct optimiser *optimiser = update->optimiser;
    float *step = optimiser->gradients + span->offset, *momentum = optimiser->first + span->offset;
    float *weight = optimiser->learner.weights->value + span->offset;
    for (size_t i = 0; i < span->size; i++) {
        float gradient = step[i] * update->step.gradient_scale;
        momentum[i] = MUON_DECAY * momentum[i] + gradient;
        step[i] = gradient + MUON_DECAY * momentum[i];
    }
    int rows = span->muon_rows, columns = (int)(span->size / rows);
    float *scratch = optimiser->scratch + worker * optimiser->scratch_size;
    if (optimiser->bfloat16) {
        orthogonalise_bfloat16(rows, columns, step, scratch);
    } else {
        orthogonalise(rows, columns, step, scratch);
    }
    float rate = (float)(update->rate * MUON_RMS * sqrt(max_int(rows, columns)));
    for (size_t i = 0; i < span->size; i++) {
        weight[i] = update->step.shrink * weight[i] - rate * step[i];
    }
}

static void update_span(void *data, int index, int worker) {
    const struct update *update = data;
    const struct optimiser *optimiser = update->optimiser;
    const struct span *span = &optimiser->spans[index];
    if (span->square_sum == 0) {
        return; /* a part that is not being trained must not decay */
    }
    if (span->muon_rows > 0) {
        take_muon_step(update, span, worker);
        return;
    }
    struct adam_step step = update->step;
    if (!span->decays) {
        step.shrink = 1;
    }
    row_kernels()->adam(span->size, &step, optimiser->gradients + span->offset,
                        optimiser->first + span->offset, optimiser->second + span->offset,
                        optimiser->learner.weights->value + span->offset);
}

bool optimiser_update(struct optimiser *optimiser, int step, double rate) {
    const struct recipe *recipe = optimiser->recipe;
    parallel_for(optimiser->workers, optimiser->span_count, gather_span, optimiser);
    all_reduce_floats(&optimiser->communicator, optimiser->gradients,
                      optimiser->learner.weights->size);
    parallel_for(optimiser->workers, optimiser->span_count, measure_span, optimiser);
    double square_sum = 0;
    for (int i = 0; i < optimiser->span_count; i++) {
        square_sum += optimiser->spans[i].square_sum;
    }
    if (!isfinite(square_sum)) {
        return false;
    }
    double norm = sqrt(square_sum) / recipe->batch;
    double clipping = recipe->clip > 0 && norm > recipe->clip ? recipe->clip / norm : 1;
    double second_bias = sqrt(1 - pow(SECOND_DECAY, step));
    struct update update = {
        .optimiser = optimiser,
        .step =
            {
                .gradient_scale = (float)(clipping / recipe->batch),
                .first_decay = (float)FIRST_DECAY,
                .second_decay = (float)SECOND_DECAY,
                .rate = (float)(rate * second_bias / (1 - pow(FIRST_DECAY, step))),
                .epsilon = (float)(ADAM_EPSILON * second_bias),
                .shrink = (float)(1 - rate * recipe->weight_decay),
            },
        .rate = rate};
    parallel_for(optimiser->workers, optimiser->span_count, update_span, &update);
    return true;
}
