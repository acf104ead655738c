#include "map/transformer/dataset.h"

#include "map/spiked_modes.h"
#include "map/transformer/tokens.h"

/* This share of the training cases has dead microphones, if the design can have any. */
#define DEAD_SHARE 0.1
enum { TOKENS, STARTS, TRUTH };
enum { TRUTH_COLUMNS = 3 };

_Static_assert((int)MAX_CASE_SOURCES <= (int)ESTIMATE_SLOTS, "each source has a row");

static double draw_helmholtz(const struct model_domain *domain, struct random *random) {
    double place = random_uniform(random, 0, 1);
    return domain->balanced ? domain->he_low * pow(domain->he_high / domain->he_low, place)
                            : domain->he_low + (domain->he_high - domain->he_low) * place;
}

/* How a shard's cases are drawn. */
struct case_source {
    const struct map_model *model;
    struct case_space space;
    bool spiked;
    int most_dead; /* microphones */
};

/* Draws the case's snapshots. False if the network would get nothing. */
static bool observe_case(const struct case_source *source, struct tape *tape,
                         const struct source_case *drawn, const double complex *transfer, double he,
                         struct random *random, double *source_power, struct observation *seen) {
    const struct case_space *space = &source->space;
    const struct model_domain *domain = &source->model->domain;
    int m = space->array.count;
    if (source->spiked) {
        struct spiked_case spiked;
        draw_spiked_case(space, drawn, transfer, source->model->shape.filters == 0, random,
                         TAPE_NEW(tape, double complex, MAX_MODES *m), &spiked);
        *seen = empty_observation(domain, &domain->array, space->reference, he);
        seen->modes = spiked.modes;
        seen->reference_power = spiked.reference_power;
        memcpy(source_power, spiked.source_power, drawn->count * sizeof(double));
        return true;
    }
    struct case_bin bin = {.matrix = TAPE_NEW(tape, double complex, m *m),
                           .source_power = source_power,
                           .noise_power = TAPE_NEW(tape, double, m)};
    case_matrix(space, drawn, transfer, random,
                TAPE_NEW(tape, double complex, case_scratch_size(space)), &bin);
    return observe(tape, domain, &domain->array, he, bin.matrix, seen);
}

static void deaden_microphones(const struct case_source *source, int sources, struct random *random,
                               double complex *transfer) {
    int m = source->space.array.count;
    if (source->most_dead == 0 || !random_bernoulli(random, DEAD_SHARE)) {
        return;
    }
    for (int dead = 1 + random_below(random, source->most_dead); dead > 0; dead--) {
        int microphone = random_below(random, m);
        for (int j = 0; j < sources && microphone != source->space.reference; j++) {
            transfer[j * m + microphone] = 0;
        }
    }
}

static void draw_example(const struct case_source *source, struct tape *tape, struct random *random,
                         const struct batch *batch, size_t row) {
    const struct case_space *space = &source->space;
    const struct model_domain *domain = &source->model->domain;
    int m = space->array.count;
    double he = draw_helmholtz(domain, random), source_power[MAX_CASE_SOURCES], total = 0;
    struct flaws flaws = domain->randomised ? draw_flaws(space, random) : (struct flaws){0};
    struct source_case drawn;
    draw_case(space, random, &drawn);
    drawn.cross_terms = flaws.transfer_error > 0;

    tyto_point *microphones = TAPE_NEW(tape, tyto_point, m);
    double complex *transfer = TAPE_NEW(tape, double complex, drawn.count *m);
    draw_microphones(space, &flaws, random, microphones);
    monopole_transfer(space, microphones, &drawn, &flaws, he, random, transfer);
    deaden_microphones(source, drawn.count, random, transfer);

    struct observation seen;
    if (observe_case(source, tape, &drawn, transfer, he, random, source_power, &seen)) {
        make_tokens(tape, &source->model->shape, &seen, tensor_row(batch->tensor[TOKENS], row),
                    tensor_row(batch->tensor[STARTS], row));
    }
    for (int j = 0; j < drawn.count; j++) {
        total += source_power[j];
    }
    for (int j = 0; j < drawn.count; j++) {
        float *truth = tensor_row(batch->tensor[TRUTH], row + j);
        truth[0] = (float)((drawn.position[j].x - domain->centre.x) / domain_unit(domain));
        truth[1] = (float)((drawn.position[j].y - domain->centre.y) / domain_unit(domain));
        truth[2] = (float)(source_power[j] / total);
    }
}

static void draw_examples(const void *job, struct tape *tape, struct case_range range,
                          struct batch *batch) {
    const struct map_model *model = job;
    const struct model_domain *domain = &model->domain;
    int rows = range.count * ESTIMATE_SLOTS;
    batch_put(batch, "tokens",
              new_constant(tape, rows, token_width(&model->shape, domain->array.count)));
    batch_put(batch, "starts", new_constant(tape, rows, START_COLUMNS));
    batch_put(batch, "truth", new_constant(tape, rows, TRUTH_COLUMNS));
    /* Validation has whole matrices, as a user's cases do. */
    struct case_source source = {.model = model,
                                 .space = monopole_space(&domain->array, domain->centre.z, 1),
                                 .spiked = domain->spiked && !range.validation &&
                                           domain->array.count >= FEWEST_SPIKED_MICROPHONES};
    if (model->shape.filters > 0 && !range.validation) {
        source.most_dead = spare_microphones(&model->shape, domain->array.count);
    }
    source.space.centre = domain->centre;
    source.space.width = domain->width;
    source.space.height = domain->height;
    for (int i = 0; i < range.count; i++) {
        struct tape_mark mark = tape->top;
        struct random random = random_create(range.seed, range.first + i);
        draw_example(&source, tape, &random, batch, (size_t)i * ESTIMATE_SLOTS);
        tape->top = mark;
    }
}

/* The assignment counts as fixed. `gradient` may be NULL. */
static double case_loss(const float *outputs, const float *starts, const float *labels,
                        float *gradient) {
    struct plane_source estimate[ESTIMATE_SLOTS], truth[ESTIMATE_SLOTS];
    int truths = 0, target[ESTIMATE_SLOTS];
    for (; truths < ESTIMATE_SLOTS && labels[2] > 0; labels += TRUTH_COLUMNS) {
        truth[truths++] = (struct plane_source){.x = labels[0], .y = labels[1], .share = labels[2]};
    }
    read_estimates(outputs, starts, estimate);
    for (int i = 0; i < ESTIMATE_SLOTS; i++) {
        if (!isfinite(estimate[i].x + estimate[i].y + estimate[i].share)) {
            return NAN;
        }
    }
    double loss = assigned_loss(truth, truths, estimate, ESTIMATE_SLOTS, target);
    double excess[ESTIMATE_SLOTS] = {0}, mean_excess = 0;
    for (int i = 0; i < ESTIMATE_SLOTS; i++) {
        excess[target[i]] += estimate[i].share;
        excess[i] -= i < truths ? truth[i].share : 0;
    }
    for (int i = 0; i < ESTIMATE_SLOTS; i++) {
        mean_excess += estimate[i].share * excess[target[i]];
    }
    for (int i = 0; gradient && i < ESTIMATE_SLOTS; i++, gradient += OUTPUT_COLUMNS) {
        double dx = estimate[i].x - truth[target[i]].x, dy = estimate[i].y - truth[target[i]].y;
        double scale = starts[i * START_COLUMNS + START_REACH] / fmax(hypot(dx, dy), 1e-12);
        gradient[OUTPUT_X] = (float)(scale * dx);
        gradient[OUTPUT_Y] = (float)(scale * dy);
        gradient[OUTPUT_LOGIT] = (float)(2 * estimate[i].share * (excess[target[i]] - mean_excess));
    }
    return loss;
}

static double dataset_loss(const void *job, struct tape *tape, const struct batch *batch,
                           struct batch *outputs) {
    struct tensor *y =
        batch_put(outputs, "outputs", run_map_network(tape, job, batch->tensor[TOKENS]));
    float *gradient = tape->gradient ? gradient_of(tape, y) : NULL;
    double sum = 0;
    for (size_t row = 0; row < (size_t)y->rows; row += ESTIMATE_SLOTS) {
        sum += case_loss(tensor_row(y, row), tensor_row(batch->tensor[STARTS], row),
                         tensor_row(batch->tensor[TRUTH], row),
                         gradient ? gradient + row * OUTPUT_COLUMNS : NULL);
    }
    return sum;
}

struct learner map_learner(struct map_model *model) {
    return (struct learner){
        .weights = &model->weights, .job = model, .draw = draw_examples, .loss = dataset_loss};
}
