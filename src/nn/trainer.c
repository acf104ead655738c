#include "nn/trainer.h"

#include "base/text.h"

#include <math.h>
#include <omp.h>

/* A checkpoint is written after at most this many seconds, which is all that a crash loses. */
#define SECONDS_BETWEEN_SAVES 300.0
/* Validations are put off so that they take at most this share of a run's time. */
#define MOST_VALIDATION_SHARE 0.05
/* The same cases whatever the run's seed, so that runs can be compared. */
#define VALIDATION_SEED 0x76616c6964617465U

double run_progress(const struct recipe *recipe, const struct run_state *state) {
    return fmin(recipe->steps > 0 ? (double)state->step / recipe->steps
                                  : state->seconds / recipe->seconds,
                1);
}

const struct log_row *best_row(const struct run_state *state) {
    const struct log_row *best = NULL;
    for (const struct log_row *row = state->row; row < state->row + state->rows; row++) {
        if (!best || row->validation_loss < best->validation_loss) {
            best = row;
        }
    }
    return best;
}

static double next_rate(const struct recipe *recipe, const struct run_state *state) {
    double warm = fmin((state->step + 1.0) / max_int(recipe->warmup, 1), 1);
    return recipe->rate * warm * (recipe->decay ? 1 - run_progress(recipe, state) : 1);
}

static tyto_status mean_loss(struct trainer *trainer, struct case_range range, double *loss) {
    return optimiser_loss(&trainer->optimiser, range, loss) ? TYTO_OK : NO_MEMORY(trainer->context);
}

static tyto_status diverged(const struct trainer *trainer) {
    return BAD_INPUT(trainer->context,
                     "training diverged after step %d: try a lower {@learning_rate}",
                     trainer->state.step);
}

static int steps_since_row(const struct run_state *state) {
    return state->step - (state->rows > 0 ? state->row[state->rows - 1].step : 0);
}

static tyto_status validate(struct trainer *trainer, double rate) {
    struct run_state *state = &trainer->state;
    struct log_row row = {.step = state->step,
                          .seconds = state->seconds,
                          .rate = rate,
                          .training_loss = state->loss_sum / steps_since_row(state),
                          .validation_loss = 0};
    struct case_range range = {.seed = VALIDATION_SEED,
                               .first = 0,
                               .count = trainer->optimiser.recipe->validation_cases,
                               .validation = true};
    TRY(mean_loss(trainer, range, &row.validation_loss));
    if (!isfinite(row.validation_loss)) {
        return diverged(trainer);
    }
    state->rows = min_int(state->rows + 1, MAX_VALIDATIONS);
    state->row[state->rows - 1] = row;
    state->loss_sum = 0;
    return trainer->save(trainer->saver, best_row(state) == &state->row[state->rows - 1]);
}

static tyto_status take_step(struct trainer *trainer, double rate) {
    const struct recipe *recipe = trainer->optimiser.recipe;
    struct run_state *state = &trainer->state;
    struct case_range range = {.seed = recipe->seed,
                               .first = (int64_t)state->step * recipe->batch,
                               .count = recipe->batch,
                               .validation = false};
    double loss = 0;
    TRY(mean_loss(trainer, range, &loss));
    if (!isfinite(loss) || !optimiser_update(&trainer->optimiser, state->step + 1, rate)) {
        return diverged(trainer);
    }
    state->step++;
    state->loss_sum += loss;
    return TYTO_OK;
}

static tyto_status report(const struct trainer *trainer, double seconds) {
    const struct run_state *state = &trainer->state;
    double done = run_progress(trainer->optimiser.recipe, state);
    int recent = steps_since_row(state);
    char stage[64];
    format_into(stage, sizeof stage, "training step %d, loss %.4f", state->step,
                recent > 0 ? state->loss_sum / recent : state->row[state->rows - 1].training_loss);
    double cancelled =
        context_progress(trainer->context, stage,
                         trainer->most_seconds > 0 ? clamp(seconds / trainer->most_seconds, done, 1)
                                                   : done) != TYTO_OK;
    all_reduce_doubles(&trainer->context->communicator, &cancelled, 1);
    return cancelled > 0 ? FAIL(trainer->context, TYTO_CANCELLED, "interrupted") : TYTO_OK;
}

/* A communicator goes by rank 0's clock, so that all its ranks take the same decisions. */
static double shared_time(const struct trainer *trainer) {
    double now = is_root_rank(trainer->context) ? omp_get_wtime() : 0;
    all_reduce_doubles(&trainer->context->communicator, &now, 1);
    return now;
}

tyto_status train(struct trainer *trainer) {
    const struct recipe *recipe = trainer->optimiser.recipe;
    struct run_state *state = &trainer->state;
    double began = shared_time(trainer), saved = began, earlier_seconds = state->seconds;
    double rested = began; /* until then, a timed run does not validate again */
    while (run_progress(recipe, state) < 1) {
        double before = run_progress(recipe, state), rate = next_rate(recipe, state);
        TRY(take_step(trainer, rate));
        double now = shared_time(trainer);
        state->seconds = earlier_seconds + now - began;
        bool due = floor(run_progress(recipe, state) * recipe->validations) >
                   floor(before * recipe->validations);
        due &= recipe->steps > 0 || now >= rested || run_progress(recipe, state) == 1;
        if (due) {
            TRY(validate(trainer, rate));
            rested = now + (shared_time(trainer) - now) / MOST_VALIDATION_SHARE;
        }
        tyto_status status = report(trainer, now - began);
        bool stopping =
            status != TYTO_OK || (trainer->most_seconds > 0 && now - began > trainer->most_seconds);
        if (!due && (stopping || now > saved + SECONDS_BETWEEN_SAVES)) {
            TRY(trainer->save(trainer->saver, state->rows == 0));
            saved = now;
        }
        if (due) {
            saved = now;
        }
        if (stopping) {
            return status;
        }
    }
    return TYTO_OK;
}
