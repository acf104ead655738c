#include "base/parallel.h"
#include "input/bounds.h"
#include "io/acoupipe.h"
#include "run/simulate/simulate.h"
#include "run/simulate/simulator.h"

#include <stdlib.h>

enum { MAX_FREQUENCIES = 1024, MOST_AT_ONCE = 32, USUAL_CASES = 100 };

/* One case, from its draw to its matrices. */
struct draft {
    struct arena arena;
    struct random random;
    struct source_case drawn;
    struct responses responses;
    struct case_bin *bin;
    double *expected;
    bool done;
};

struct dataset_work {
    struct simulator simulator;
    tyto_simulation_mode mode;
    struct flaws flaws;
    int bins, fft_bin[MAX_FREQUENCIES];
    double frequency[MAX_FREQUENCIES];
    struct draft draft[MOST_AT_ONCE];
};

static int rising(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static tyto_status choose_frequencies(struct dataset_work *work,
                                      const tyto_dataset_options *options) {
    static const double paper[] = {2.1875, 4.0625, 8.125};
    const struct case_space *space = &work->simulator.space;
    bool given = options->frequency_count > 0,
         sampled = space->measured || work->mode == TYTO_SIMULATE_TIME;
    int count = given ? options->frequency_count : COUNT_OF(paper);
    double unit = given && !options->helmholtz ? 1 : space->speed / space->aperture;
    double width = space->rate / space->block;
    for (int i = 0; i < count; i++) {
        work->frequency[i] = unit * (given ? options->frequencies[i] : paper[i]);
        TRY(CHECK_BOUNDS(work->simulator.context,
                         {"a frequency in Hz", work->frequency[i], sampled ? width : 0.01,
                          sampled ? space->rate / 2 - width : HIGHEST_HZ, false}));
    }
    qsort(work->frequency, count, sizeof *work->frequency, rising);
    for (int i = 0; i < count; i++) {
        int bin = (int)lround(work->frequency[i] / width);
        double frequency = work->mode == TYTO_SIMULATE_TIME ? bin * width : work->frequency[i];
        if (work->bins == 0 || frequency > work->frequency[work->bins - 1]) {
            work->fft_bin[work->bins] = bin;
            work->frequency[work->bins++] = frequency;
        }
    }
    return TYTO_OK;
}

static tyto_status begin_draft(const struct dataset_work *work, uint64_t seed, int index,
                               struct draft *draft) {
    const struct case_space *space = &work->simulator.space;
    struct arena *arena = &draft->arena;
    draft->random = random_create(seed, index);
    draw_case(space, &draft->random, &draft->drawn);
    draft->drawn.cross_terms = work->flaws.transfer_error > 0;
    size_t m = space->array.count, bins = work->bins, count = draft->drawn.count;
    double complex *matrices = NEW(arena, double complex, bins *m *m);
    double *powers = NEW(arena, double, bins *count), *noise = NEW(arena, double, bins *m);
    draft->expected = NEW(arena, double, bins *(count + m));
    draft->bin = NEW(arena, struct case_bin, bins);
    if (arena->failed) {
        return NO_MEMORY(work->simulator.context);
    }
    for (size_t bin = 0; bin < bins; bin++) {
        draft->bin[bin] = (struct case_bin){.matrix = matrices + bin * m * m,
                                            .source_power = powers + bin * count,
                                            .noise_power = noise + bin * m};
    }
    for (size_t i = 0; i < bins * (count + m); i++) {
        draft->expected[i] = bin_share(space) * (i < bins * count ? draft->drawn.power[i % count]
                                                                  : draft->drawn.noise_power);
    }
    return space->measured
               ? measured_responses(&work->simulator, arena, draft->drawn.measured_index,
                                    draft->drawn.count, &draft->responses)
               : TYTO_OK;
}

static void compute_draft(void *data, int index, int worker) {
    (void)worker;
    struct dataset_work *work = data;
    const struct case_space *space = &work->simulator.space;
    struct draft *draft = &work->draft[index];
    const struct source_case *drawn = &draft->drawn;
    tyto_point microphones[MAX_CHANNELS];
    draw_microphones(space, &work->flaws, &draft->random, microphones);
    if (work->mode == TYTO_SIMULATE_TIME) {
        if (!space->measured) {
            draft->responses = monopole_responses(&draft->arena, space, microphones,
                                                  drawn->position, drawn->count);
        }
        draft->done = !draft->arena.failed &&
                      welch_case(space, drawn, &draft->responses, &draft->random, work->fft_bin,
                                 work->bins, draft->bin, draft->expected);
        return;
    }
    double complex *transfer =
        NEW(&draft->arena, double complex, drawn->count * space->array.count);
    double complex *scratch = NEW(&draft->arena, double complex, case_scratch_size(space));
    draft->done = !draft->arena.failed;
    for (int bin = 0; draft->done && bin < work->bins; bin++) {
        if (space->measured) {
            measured_transfer(space, draft->responses.tap, draft->responses.taps, drawn->count,
                              work->frequency[bin], transfer);
        } else {
            monopole_transfer(space, microphones, drawn, &work->flaws, work->frequency[bin],
                              &draft->random, transfer);
        }
        case_matrix(space, drawn, transfer,
                    work->mode == TYTO_SIMULATE_WISHART ? &draft->random : NULL, scratch,
                    &draft->bin[bin]);
    }
}

static void write_draft(const struct dataset_work *work, const struct draft *draft, int index,
                        struct h5_file *file) {
    const struct case_space *space = &work->simulator.space;
    bool from_signals = work->mode == TYTO_SIMULATE_TIME;
    struct labelled_case labelled = {
        .bins = work->bins,
        .sources = draft->drawn.count,
        .channels = space->array.count,
        .frequency = work->frequency,
        .position = draft->drawn.position,
        .strength = draft->bin[0].source_power,
        .expected_strength = draft->expected,
        .noise = from_signals ? NULL : draft->bin[0].noise_power,
        .expected_noise = draft->expected + work->bins * draft->drawn.count,
        .matrix = draft->bin[0].matrix,
        .snapshots = work->mode == TYTO_SIMULATE_ANALYTIC ? 0 : draft->drawn.snapshots,
        .block_seconds = from_signals ? space->block / space->rate : 0,
    };
    dataset_write_case(file, index, &labelled);
}

static tyto_status write_cases(struct dataset_work *work, uint64_t seed, int first, int count,
                               struct h5_file *file) {
    for (int i = 0; i < count; i++) {
        TRY(begin_draft(work, seed, first + i, &work->draft[i]));
    }
    parallel_for(work->simulator.context->threads, count, compute_draft, work);
    for (int i = 0; i < count; i++) {
        if (!work->draft[i].done) {
            return NO_MEMORY(work->simulator.context);
        }
        write_draft(work, &work->draft[i], first + i, file);
    }
    return TYTO_OK;
}

static tyto_status write_dataset(struct dataset_work *work, uint64_t seed,
                                 const tyto_dataset_options *options, const char *path) {
    tyto_context *context = work->simulator.context;
    TRY(CHECK_BOUNDS(context, {"the number of frequencies", options->frequency_count, 0,
                               MAX_FREQUENCIES, false}));
    if (options->domain != TYTO_DOMAIN_PAPER &&
        (options->mode == TYTO_SIMULATE_TIME || work->simulator.space.measured)) {
        return BAD_ARGUMENT(context, "{@domain} goes with neither {@mode=time} nor {@responses}");
    }
    work->flaws = domain_flaws(&work->simulator.space, options->domain);
    TRY(choose_frequencies(work, options));
    struct h5_file *file = NULL;
    TRY(simulator_create_h5(&work->simulator, path, &file));
    int cases = options->cases > 0 ? options->cases : USUAL_CASES;
    int at_once = min_int(MOST_AT_ONCE, 4 * context->threads);
    for (int first = 0; first < cases && !file->failed; first += at_once) {
        TRY(context_progress(context, "simulating", (double)first / cases));
        tyto_status status = write_cases(work, seed, first, min_int(at_once, cases - first), file);
        for (int i = 0; i < at_once; i++) {
            arena_release(&work->draft[i].arena);
        }
        TRY(status);
    }
    TRY(h5_finish(file));
    return output_commit(&work->simulator.output, NULL, NULL);
}

tyto_status simulate_dataset(tyto_context *context, const tyto_simulation *simulation,
                             const tyto_dataset_options *options, const char *path) {
    if (simulation->distance_m == INFINITY || simulation->array.baffle == TYTO_BAFFLE_RIGID) {
        return BAD_ARGUMENT(
            context,
            "{@distance_m=inf} and {@array.baffle=rigid} are for recordings, not data sets");
    }
    struct dataset_work work = {.mode = options->mode};
    tyto_status status = simulator_open(context, simulation, NULL, path, &work.simulator);
    if (status == TYTO_OK) {
        status = write_dataset(&work, simulation->seed, options, path);
    }
    arena_release(&work.simulator.arena);
    return status;
}
