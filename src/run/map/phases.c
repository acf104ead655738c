#include "run/map/phases.h"

#include "input/phase_filter.h"

/* A calibration has a row for each channel of the input, or else for each microphone. */
static double phase_of(const struct calibration *calibration, int channels,
                       const struct wiring *wiring, int i) {
    return calibration
        ->phase[calibration->count == channels ? wiring->channel[i] : wiring->microphone[i]];
}

tyto_status correct_recording_phases(struct map_input *input, struct arena *arena) {
    const struct map_request *request = input->request;
    struct measurement *measurement = &input->measurement;
    if (!request->calibration.phase || measurement->open_case) {
        return TYTO_OK;
    }
    struct loaded_case *wired = NEW(arena, struct loaded_case, 1);
    if (!wired) {
        return NO_MEMORY(request->context);
    }
    TRY(connect_channels(input, measurement->channels, measurement->recording.full_scale, wired));
    double phase[MAX_CHANNELS] = {0};
    for (int i = 0; i < wired->wiring.count; i++) {
        phase[wired->wiring.channel[i]] =
            phase_of(&request->calibration, measurement->channels, &wired->wiring, i);
    }
    return turn_phases(request->context, arena, phase, measurement);
}

void correct_matrix_phases(const struct map_input *input, int channels,
                           struct loaded_case *loaded) {
    const struct calibration *calibration = &input->request->calibration;
    const struct csm *csm = &loaded->csm;
    if (!calibration->phase) {
        return;
    }
    double complex turn[MAX_CHANNELS] = {0};
    for (int i = 0; i < csm->channels; i++) {
        turn[i] = cexp(I * phase_of(calibration, channels, &loaded->wiring, i));
    }
    for (int bin = 0; bin < csm->bins; bin++) {
        double complex *matrix = csm_matrix(csm, bin);
        for (int i = 0; i < csm->channels * csm->channels; i++) {
            matrix[i] *= turn[i / csm->channels] * conj(turn[i % csm->channels]);
        }
    }
}
