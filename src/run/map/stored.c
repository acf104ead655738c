#include "run/map/stored.h"

#include "array/health/phase_sign.h"
#include "dsp/linalg.h"
#include "run/map/phases.h"

#include <stdlib.h>

struct stored_line {
    double frequency;
    int index; /* in the file */
};

static int by_frequency(const void *first, const void *second) {
    const struct stored_line *a = first, *b = second;
    return (a->frequency > b->frequency) - (a->frequency < b->frequency);
}

/* Leaves the plan's bins as indices into the file. */
static tyto_status plan_stored(const struct map_input *input, struct arena *arena,
                               struct arena *scratch, const struct stored_case *stored,
                               struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    struct stored_line *lines = NEW(scratch, struct stored_line, stored->bins);
    double *rising = NEW(scratch, double, stored->bins);
    if (scratch->failed) {
        return NO_MEMORY(context);
    }
    struct available_bins available = {.input = input->measurement.path,
                                       .frequency = rising,
                                       .bins = 0,
                                       .bin_width = stored->bin_width,
                                       .nyquist = 0};
    for (int i = 0; i < stored->bins; i++) {
        if (stored->frequency[i] > 0) {
            lines[available.bins++] = (struct stored_line){stored->frequency[i], i};
        }
    }
    qsort(lines, available.bins, sizeof *lines, by_frequency);
    for (int i = 0; i < available.bins; i++) {
        rising[i] = lines[i].frequency;
        if (i > 0 && rising[i] == rising[i - 1]) {
            return BAD_INPUT(context, "%s has two matrices at %g Hz", available.input, rising[i]);
        }
    }
    struct band_request bands = request_of_stored(input->request->options);
    TRY(plan_bands(context, arena, &bands, &available, &loaded->plan));
    for (int i = 0; i < loaded->plan.bins; i++) {
        loaded->plan.bin[i] = lines[loaded->plan.bin[i]].index;
    }
    return check_memory(input, loaded);
}

static tyto_status check_matrix(const struct map_input *input, const struct loaded_case *loaded,
                                int bin) {
    const double complex *matrix = csm_matrix(&loaded->csm, bin);
    int size = loaded->csm.channels;
    double total = 0, asymmetry = 0;
    for (int i = 0; i < size; i++) {
        for (int j = 0; j <= i; j++) {
            total += norm2(matrix[i * size + j]) + norm2(matrix[j * size + i]);
            asymmetry += norm2(matrix[i * size + j] - conj(matrix[j * size + i]));
        }
    }
    const char *fault = !(total < 1e60)            ? "has values that are NaN, infinite or huge"
                        : asymmetry > 1e-4 * total ? "is not Hermitian"
                        : total > 0 && csm_mean_power(&loaded->csm, bin) <= 0
                            ? "has no power on its diagonal"
                            : NULL;
    return fault ? BAD_INPUT(input->request->context, "%s: the matrix%s%s at %g Hz %s",
                             input->measurement.path, loaded->group ? " of group " : "",
                             loaded->group ? loaded->group : "", loaded->csm.frequency[bin], fault)
                 : TYTO_OK;
}

tyto_status load_stored(const struct map_input *input, struct arena *arena, struct arena *scratch,
                        int index, struct loaded_case *loaded) {
    struct stored_case stored;
    double *gain = loaded->gain;
    const tyto_map_options *options = input->request->options;
    TRY(open_stored_case(input->request->context, scratch, &input->measurement, index,
                         options->frequencies_hz, options->frequency_count, &stored));
    loaded->group = stored.name;
    TRY(connect_channels(input, stored.channels, 1, loaded));
    TRY(plan_stored(input, arena, scratch, &stored, loaded));
    size_t size = loaded->wiring.count, bins = loaded->plan.bins;
    struct csm *csm = &loaded->csm;
    *csm = (struct csm){
        .channels = loaded->wiring.count,
        .bins = loaded->plan.bins,
        .frequency = NEW(arena, double, bins),
        .matrix = NEW(arena, double complex, bins *size *size),
        .snapshots = stored.snapshots >= 1 ? stored.snapshots : 0,
        .block_seconds = stored.block_seconds > 0 ? stored.block_seconds : 0,
        .stored = true,
        .lag_loss = window_lag_loss(TYTO_WINDOW_HANN),
    };
    double complex *whole = NEW(scratch, double complex, stored.channels *stored.channels);
    if (arena->failed || !whole) {
        return NO_MEMORY(input->request->context);
    }
    for (size_t i = 0; i < size; i++) {
        gain[i] *= sqrt(stored.to_power);
    }
    for (int bin = 0; bin < csm->bins; bin++) {
        csm->frequency[bin] = stored.frequency[loaded->plan.bin[bin]];
        TRY(stored.read(stored.source, loaded->plan.bin[bin], whole));
        matrix_pick(whole, stored.channels, loaded->wiring.channel, gain, csm->channels,
                    csm_matrix(csm, bin));
        for (size_t i = 0; i < size * size && input->measurement.conjugate; i++) {
            csm_matrix(csm, bin)[i] = conj(csm_matrix(csm, bin)[i]);
        }
        TRY(check_matrix(input, loaded, bin));
    }
    correct_matrix_phases(input, stored.channels, loaded);
    return TYTO_OK;
}

tyto_status check_phase_sign(const struct map_input *input, const struct loaded_case *loaded) {
    tyto_point position[MAX_CHANNELS];
    struct sound_field field = input->field;
    field.array = wired_geometry(&field.array, &loaded->wiring, position);
    enum phase_sign sign = test_phase_sign(&field, input->z, &loaded->csm);
    const char *remedy =
        input->measurement.conjugate ? "leave out {@input.conjugate}" : "give {@input.conjugate}";
    if (sign == SIGN_WRONG && !input->request->options->array.trust_channels) {
        return BAD_INPUT(
            input->request->context,
            "%s has waves that run towards their source, so its phase has the other sign: %s",
            input->measurement.path, remedy);
    }
    if (sign != SIGN_PLAUSIBLE) {
        context_warn(input->request->context,
                     "%s fits a source better with the other sign of the phase; if that is its "
                     "convention, %s",
                     input->measurement.path, remedy);
    }
    return TYTO_OK;
}
