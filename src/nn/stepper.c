#include "nn/stepper.h"

#include "base/parallel.h"
#include "nn/orthogonalise.h"
#include "nn/row_kernels.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#define FIRST_DECAY 0.9
#define SECOND_DECAY 0.999
#define ADAM_EPSILON 1e-8
#define MUON_DECAY 0.95F
#define MUON_RMS 0.2 /* of a step at rate 1, which is about what Adam's have */
enum { SPAN_FLOATS = 1 << 14, MUON_LEAST_SIDE = 16 };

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

bool stepper_create(struct arena *arena, const struct learner *learner, const struct recipe *recipe,
                    const tyto_context *context, struct stepper *stepper) {
    const struct weights *weights = learner->weights;
    int shards =
        (count_shards(recipe, recipe->batch) + context->team.size - 1) / context->team.size;
    int workers = min_int(context->threads, shards);
    *stepper = (struct stepper){
        .learner = *learner,
        .recipe = recipe,
        .team = context->team,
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
        arena_own(arena, release_tape, &stepper->tapes[i]);
    }
    for (const struct parameter *p = weights->first; p && !arena->failed; p = p->next) {
        bool muon = recipe->muon && min_int(p->rows, p->columns) >= MUON_LEAST_SIDE;
        size_t most = muon ? parameter_size(p) : SPAN_FLOATS;
        for (size_t done = 0; done < parameter_size(p); done += most) {
            size_t left = parameter_size(p) - done;
            stepper->spans[stepper->span_count++] = (struct span){
                p->offset + done, left < most ? left : most, p->rows > 1, muon ? p->rows : 0, 0};
        }
        stepper->scratch_size =
            muon && 3 * most > stepper->scratch_size ? 3 * most : stepper->scratch_size;
    }
    stepper->scratch = NEW(arena, float, workers * stepper->scratch_size);
    return !arena->failed;
}

struct batch_work {
    struct stepper *stepper;
    struct case_range range;
    atomic_bool failed;
};

struct shard_work {
    const struct learner *learner;
    struct case_range range;
    double loss;
};

static void shard_pass(struct tape *tape, void *data) {
    struct shard_work *work = data;
    struct batch batch = {.cases = work->range.count}, outputs = batch;
    work->learner->draw(work->learner->job, tape, work->range, &batch);
    work->loss = work->learner->loss(work->learner->job, tape, &batch, &outputs);
    tape_backward(tape);
}

static void run_shard(void *data, int shard, int worker) {
    struct batch_work *work = data;
    struct stepper *stepper = work->stepper;
    const struct weights *weights = stepper->learner.weights;
    int skipped = (shard * stepper->team.size + stepper->team.rank) * stepper->recipe->shard;
    struct shard_work own = {.learner = &stepper->learner, .range = work->range};
    own.range.first += skipped;
    own.range.count = min_int(stepper->recipe->shard, work->range.count - skipped);

    struct tape *tape = &stepper->tapes[worker];
    tape->weights = weights->value;
    tape->random = random_create(~own.range.seed, own.range.first);
    tape->gradient = own.range.validation ? NULL : stepper->gradients + shard * weights->size;
    if (tape->gradient) {
        memset(tape->gradient, 0, weights->size * sizeof(float));
    }
    if (own.range.count > 0 && !tape_run(tape, shard_pass, &own)) {
        work->failed = true;
    }
    stepper->shard_loss[shard] = own.loss;
}

bool stepper_loss(struct stepper *stepper, struct case_range range, double *loss) {
    struct batch_work work = {stepper, range, false};
    int shards =
        (count_shards(stepper->recipe, range.count) + stepper->team.size - 1) / stepper->team.size;
    parallel_for(stepper->workers, shards, run_shard, &work);
    *loss = 0;
    for (int shard = 0; shard < shards; shard++) {
        *loss += stepper->shard_loss[shard] / range.count;
    }
    if (!work.failed) {
        team_sum_doubles(&stepper->team, loss, 1);
    }
    return !work.failed;
}

static void gather_span(void *data, int index, int worker) {
    (void)worker;
    const struct stepper *stepper = data;
    const struct span *span = &stepper->spans[index];
    float *sum = stepper->gradients + span->offset;
    for (int shard = 1; shard < stepper->shards; shard++) {
        row_kernels()->add(span->size, sum + shard * stepper->learner.weights->size, sum);
    }
}

static void measure_span(void *data, int index, int worker) {
    (void)worker;
    const struct stepper *stepper = data;
    struct span *span = &stepper->spans[index];
    span->square_sum = row_kernels()->dot(span->size, stepper->gradients + span->offset,
                                          stepper->gradients + span->offset);
}

struct update {
    const struct stepper *stepper;
    struct adam_step step;
    double rate;
};

static void take_muon_step(const struct update *update, const struct span *span, int worker) {
    const struct stepper *stepper = update->stepper;
    float *step = stepper->gradients + span->offset, *momentum = stepper->first + span->offset;
    float *weight = stepper->learner.weights->value + span->offset;
    for (size_t i = 0; i < span->size; i++) {
        float gradient = step[i] * update->step.gradient_scale;
        momentum[i] = MUON_DECAY * momentum[i] + gradient;
        step[i] = gradient + MUON_DECAY * momentum[i];
    }
    int rows = span->muon_rows, columns = (int)(span->size / rows);
    orthogonalise(rows, columns, step, stepper->scratch + worker * stepper->scratch_size);
    float rate = (float)(update->rate * MUON_RMS * sqrt(max_int(rows, columns)));
    for (size_t i = 0; i < span->size; i++) {
        weight[i] = update->step.shrink * weight[i] - rate * step[i];
    }
}

static void update_span(void *data, int index, int worker) {
    const struct update *update = data;
    const struct stepper *stepper = update->stepper;
    const struct span *span = &stepper->spans[index];
    if (span->square_sum == 0) {
        return; /* a part that is not being trained must not decay */
    }
    if (span->muon_rows > 0) {
        take_muon_step(update, span, worker);
        return;
    }
    struct adam_step step = update->step;
    step.shrink = span->decays ? step.shrink : 1;
    row_kernels()->adam(span->size, &step, stepper->gradients + span->offset,
                        stepper->first + span->offset, stepper->second + span->offset,
                        stepper->learner.weights->value + span->offset);
}

bool stepper_update(struct stepper *stepper, int step, double rate) {
    const struct recipe *recipe = stepper->recipe;
    parallel_for(stepper->workers, stepper->span_count, gather_span, stepper);
    team_sum_floats(&stepper->team, stepper->gradients, stepper->learner.weights->size);
    parallel_for(stepper->workers, stepper->span_count, measure_span, stepper);
    double square_sum = 0;
    for (int i = 0; i < stepper->span_count; i++) {
        square_sum += stepper->spans[i].square_sum;
    }
    if (!isfinite(square_sum)) {
        return false;
    }
    double norm = sqrt(square_sum) / recipe->batch;
    double clipping = recipe->clip > 0 && norm > recipe->clip ? recipe->clip / norm : 1;
    double second_bias = sqrt(1 - pow(SECOND_DECAY, step));
    struct update update = {stepper,
                            {
                                .gradient_scale = (float)(clipping / recipe->batch),
                                .first_decay = (float)FIRST_DECAY,
                                .second_decay = (float)SECOND_DECAY,
                                .rate = (float)(rate * second_bias / (1 - pow(FIRST_DECAY, step))),
                                .epsilon = (float)(ADAM_EPSILON * second_bias),
                                .shrink = (float)(1 - rate * recipe->weight_decay),
                            },
                            rate};
    parallel_for(stepper->workers, stepper->span_count, update_span, &update);
    return true;
}
