#include "run/map/load.h"

#include "input/channel_test.h"
#include "run/map/interval.h"
#include "run/map/moving.h"
#include "run/map/recording.h"
#include "run/map/run_up.h"
#include "run/map/stored.h"

static struct channel_test *new_channel_test(struct arena *arena, const struct map_input *input,
                                             int index, const struct loaded_case *loaded) {
    struct channel_test *test = NEW(arena, struct channel_test, 1);
    if (test) {
        test->context = input->request->context;
        test->name = input->measurement.path;
        test->geometry = &input->field.array;
        test->wiring = &loaded->wiring;
        test->speed = input->field.speed * (1 - point_length(input->field.mach));
        test->tests_geometry =
            (index == 0 || (index == 1 && input->request->options->average_s > 0)) &&
            point_length(input->field.mach) == 0 && !input->request->moves;
    }
    return test;
}

static tyto_status correct_channels(const struct map_input *input, const struct channel_test *test,
                                    struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    struct csm *csm = &loaded->csm;
    bool trusts = input->request->options->array.trust_channels, corrected = false, silent = true;
    int kept[MAX_CHANNELS] = {0}, count = 0;
    double factor[MAX_CHANNELS] = {0};
    if (test->gain_tie && !trusts) {
        return BAD_INPUT(
            context,
            "%s: half of the channels have another gain than the rest, and the sound does not tell "
            "which is right; give {@calibration}, or {@array.exclude} the wrong ones",
            test->name);
    }
    for (int i = 0; i < loaded->wiring.count; i++) {
        double power = csm->bins == 0 && test->health[i].fault != TYTO_FAULT_DEAD;
        for (int bin = 0; bin < csm->bins; bin++) {
            power += auto_power(csm, bin, i);
        }
        silent &= !(power > 0);
        factor[i] = trusts && power > 0 ? 1 : correction_factor(&test->health[i]);
        warn_of_health(context, test->name, &test->health[i], factor[i]);
        corrected |= factor[i] != 0 && factor[i] != 1;
        loaded->gain[i] *= factor[i];
        kept[count] = i;
        count += factor[i] != 0;
    }
    if (silent) {
        context_warn(context, "%s is silent", test->name);
    }
    if (test->misfits_geometry) {
        context_warn(context, "%s: " GEOMETRY_MISFIT, test->name);
    }
    TRY(check_enough_channels(input, count));
    if (corrected) {
        csm_scale_channels(csm, factor);
        csm_scale_channels(&loaded->background, factor);
    }
    keep_channels(loaded, kept, count);
    return TYTO_OK;
}

static tyto_status load_and_correct(const struct map_input *input, struct arena *arena,
                                    struct arena *scratch, int index, struct loaded_case *loaded) {
    struct channel_test *test = new_channel_test(scratch, input, index, loaded);
    if (!test) {
        return NO_MEMORY(input->request->context);
    }
    if (input->measurement.open_case) {
        TRY(load_stored(input, arena, scratch, index, loaded));
        TRY(test_matrices(test, &loaded->csm));
        if (index == 0) {
            TRY(check_phase_sign(input, loaded));
        }
    } else {
        TRY((input->cursor ? load_stretch : load_recording)(input, arena, scratch, test, loaded));
    }
    TRY(correct_channels(input, test, loaded));
    if (input->request->options->still) {
        return measure_still_orders(input, arena, scratch, loaded);
    }
    return input->cursor && input->request->moves ? load_moving(input, arena, scratch, loaded)
                                                  : TYTO_OK;
}

tyto_status load_case(const struct map_input *input, struct arena *arena, int index,
                      struct loaded_case *loaded) {
    *loaded = (struct loaded_case){0};
    struct arena scratch = {0};
    tyto_status status = load_and_correct(input, arena, &scratch, index, loaded);
    arena_release(&scratch);
    TRY(status);
    int highest = loaded->csm.bins - 1;
    while (highest > 0 && !loaded->plan.asked[highest]) {
        highest--;
    }
    return highest >= 0 ? check_region_size(input, loaded->csm.frequency[highest]) : TYTO_OK;
}
