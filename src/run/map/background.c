#include "run/map/background.h"

#include "base/parallel.h"
#include "dsp/linalg.h"
#include "run/map/load.h"

static tyto_status load_background(const struct map_input *input, struct arena *scratch) {
    tyto_map_options whole = *input->request->options;
    struct map_request request = *input->request;
    struct map_input run;
    whole.start_s = whole.stop_s = whole.interval_s = 0;
    whole.find_distance = false;
    whole.distance_m = gives_directions(input->coordinates) ? INFINITY : input->z;
    whole.speed_of_sound = input->field.speed;
    whole.mach = &input->field.mach;
    request.options = &whole;
    tyto_input given = {.path = whole.background, .variable = input->given->variable};
    if (!is_in_memory(input->given) && input->given->raw == TYTO_SAMPLES_NOT_RAW) {
        given.rate_hz = input->given->rate_hz;
    }
    TRY(map_input_open(&request, scratch, &given, &run));
    run.measurement.conjugate = input->measurement.conjugate;
    if (run.measurement.cases != 1) {
        return BAD_INPUT(request.context, "%s has %d cases, but a background is one",
                         whole.background, run.measurement.cases);
    }
    return load_case(&run, request.arena, 0, request.background);
}

static tyto_status check_fit(const struct map_input *input, const struct loaded_case *loaded,
                             const struct loaded_case *background) {
    const struct csm *a = &loaded->csm, *b = &background->csm;
    bool same =
        a->bins == b->bins &&
        fabs(a->block_seconds - b->block_seconds) * a->block_seconds * b->block_seconds < 1e-9;
    for (int bin = 0; bin < a->bins && same; bin++) {
        same = fabs(a->frequency[bin] / b->frequency[bin] - 1) < 1e-6;
    }
    const char *fault = !same ? "has other bins (the same sample rate and {@block} are needed) than"
                        : loaded->calibrated != background->calibrated
                            ? "is not in the same unit as"
                            : NULL;
    return fault ? BAD_INPUT(input->request->context, "%s %s %s",
                             input->request->options->background, fault, input->measurement.path)
                 : TYTO_OK;
}

struct subtraction {
    struct loaded_case *loaded;
    double complex *scratch;
};

/* Chance leaves the difference with negative eigenvalues. Padding its diagonal lifts them to zero,
 * which is only white noise to the methods. */
static void subtract_bin(void *data, int bin, int worker) {
    const struct subtraction *s = data;
    struct csm *csm = &s->loaded->csm;
    int size = csm->channels;
    double complex *matrix = csm_matrix(csm, bin),
                   *copy = s->scratch + (size_t)worker * size * size;
    for (int i = 0; i < size * size; i++) {
        matrix[i] -= csm_matrix(&s->loaded->background, bin)[i];
        copy[i] = matrix[i];
    }
    double values[MAX_CHANNELS];
    csm->padding[bin] =
        hermitian_eigenvalues(size, copy, values) ? 1.5 * fmax(-values[size - 1], 0) : 0;
    for (int i = 0; i < size; i++) {
        matrix[i * size + i] += csm->padding[bin];
    }
}

/* Gives the case the run's matrices, of the channels that both have. */
static tyto_status attach_run(const struct map_input *input, struct arena *arena,
                              struct loaded_case *loaded) {
    const struct map_request *request = input->request;
    const struct loaded_case *background = request->background;
    if (background->wiring.count == 0) {
        struct arena scratch = {0};
        tyto_status status = load_background(input, &scratch);
        arena_release(&scratch);
        TRY(status);
    }
    TRY(check_fit(input, loaded, background));
    int own[MAX_CHANNELS], other[MAX_CHANNELS], count = 0;
    for (int i = 0, j = 0; i < loaded->wiring.count; i++) {
        for (int k = j; k < background->wiring.count; k++) {
            if (background->wiring.microphone[k] == loaded->wiring.microphone[i]) {
                own[count] = i;
                other[count++] = k;
                j = k + 1;
            }
        }
    }
    TRY(check_enough_channels(input, count));
    keep_channels(loaded, own, count);
    loaded->background = csm_copy(arena, &background->csm, NULL);
    if (arena->failed) {
        return NO_MEMORY(request->context);
    }
    csm_keep_channels(&loaded->background, other, count);
    return TYTO_OK;
}

tyto_status subtract_background(const struct map_input *input, struct arena *arena,
                                struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    if (input->request->options->background) {
        TRY(attach_run(input, arena, loaded));
    }
    if (loaded->background.bins == 0) {
        return TYTO_OK;
    }
    size_t count = loaded->csm.channels;
    loaded->csm.padding = NEW(arena, double, loaded->csm.bins);
    struct subtraction subtraction = {
        .loaded = loaded, .scratch = NEW(arena, double complex, context->threads *count *count)};
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    parallel_for(context->threads, loaded->csm.bins, subtract_bin, &subtraction);
    return TYTO_OK;
}
