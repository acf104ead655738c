#include "run/map/run_up.h"

#include "dsp/welch.h"
#include "run/map/interval.h"
#include "run/map/stretch.h"
#include "run/map/tacho.h"

#define READ_S 0.25 /* Moving sources are brought to rest in pieces, which should not be short. */

static tyto_status plan_orders(const struct map_input *input, struct arena *arena,
                               const struct course *shaft, double start_s, double end_s,
                               struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    const tyto_map_options *options = input->request->options;
    double step = options->order_step > 0 ? options->order_step : 1;
    struct order_spectra *spectra = &loaded->orders;
    *spectra = (struct order_spectra){.channels = loaded->wiring.count,
                                      .orders = (int)lround(options->orders / step),
                                      .step = step,
                                      .rate_hz = loaded->rate};
    double gigabytes = plan_order_frames(arena, shaft, start_s, end_s, spectra) / 1e9;
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    if (spectra->frames == 0) {
        return BAD_INPUT(context, "%s has %.1f turns of the shaft, but {@orders} needs at least %g",
                         input->measurement.path,
                         fabs(course_value(shaft, end_s).x - course_value(shaft, start_s).x) / 2 /
                             PI,
                         turns_of_frame(spectra->step));
    }
    if (gigabytes > LARGEST_MATRICES_GB) {
        return BAD_ARGUMENT(context,
                            "the orders of %s would take %.0f GB, but the limit is %g; give fewer "
                            "{@orders}, or a {@stop_s}",
                            input->measurement.path, gigabytes, LARGEST_MATRICES_GB);
    }
    allocate_order_frames(arena, spectra);
    return arena->failed ? NO_MEMORY(context) : TYTO_OK;
}

static tyto_status read_orders(const struct map_input *input, struct arena *scratch,
                               struct gate *gate, const struct course *shaft, double delay_s,
                               const struct order_spectra *spectra) {
    tyto_context *context = input->request->context;
    int most = (int)ceil(READ_S * spectra->rate_hz), channels = spectra->channels;
    float *samples = NEW(scratch, float, (size_t)most * gate->stride);
    float *wired = NEW(scratch, float, (size_t)most *channels);
    if (scratch->failed) {
        return NO_MEMORY(context);
    }
    for (int64_t at = gate->first; at < gate->end; at += most) {
        int count = (int)fmin(most, (double)(gate->end - at));
        TRY(context_progress(context, "tracking",
                             (double)(at - gate->first) / (double)(gate->end - gate->first)));
        TRY(gate->read(gate->source, gate, at, count, samples));
        for (size_t t = 0; t < (size_t)count; t++) {
            for (int m = 0; m < channels; m++) {
                float sample = samples[t * gate->stride + (gate->column ? gate->column[m] : m)];
                wired[t * channels + m] = gate->gain ? (float)gate->gain[m] * sample : sample;
            }
        }
        if (!demodulate_orders(shaft, wired, count, (double)at / spectra->rate_hz - delay_s,
                               spectra)) {
            return NO_MEMORY(context);
        }
    }
    return TYTO_OK;
}

tyto_status measure_orders(const struct map_input *input, struct arena *arena, struct gate *gate,
                           const struct course *shaft, double delay_s, struct loaded_case *loaded) {
    if (input->measurement.recording.peek) {
        return BAD_INPUT(input->request->context,
                         "{@orders} reads a recording more than once, but %s is a stream",
                         input->measurement.path);
    }
    if (gives_directions(input->coordinates)) {
        return BAD_ARGUMENT(input->request->context, "{@orders} needs a {@distance_m} in metres");
    }
    TRY(plan_orders(input, arena, shaft, (double)gate->first / loaded->rate - delay_s,
                    (double)gate->end / loaded->rate - delay_s, loaded));
    struct arena scratch = {0};
    tyto_status status = read_orders(input, &scratch, gate, shaft, delay_s, &loaded->orders);
    arena_release(&scratch);
    return status;
}

tyto_status measure_still_orders(const struct map_input *input, struct arena *arena,
                                 struct arena *scratch, struct loaded_case *loaded) {
    const tyto_map_options *options = input->request->options;
    struct course shaft = input->request->course;
    if (options->tacho && !input->measurement.recording.peek) {
        TRY(read_tacho(input, scratch, max_int(options->tacho_pulses, 1), &shaft.knots));
    }
    struct gate gate = plain_gate(input, loaded, loaded->start, loaded->start + loaded->frames);
    double delay_s = fabs(input->z - input->field.reference.z) / input->field.speed;
    return measure_orders(input, arena, &gate, &shaft, delay_s, loaded);
}

void share_out_orders(tyto_map_result *result, const struct loaded_case *loaded,
                      struct case_record *record) {
    if (loaded->orders.frames == 0) {
        return;
    }
    /* The microphones that the sources leave over show the noise. */
    int count = min_int(record->ranked, min_int(MOST_TRACKED_SOURCES, loaded->orders.channels / 2));
    tyto_point places[MOST_TRACKED_SOURCES];
    for (int i = 0; i < count; i++) {
        places[i] = record->ranking[i].overall.position;
    }
    double highest_hz = record->band[record->bands - 1].band.frequency_hz;
    double beam_m = beam_width(&record->field, record->grid.z, highest_hz);
    record->run_up = separate_orders(&result->findings, &loaded->orders, &record->field, places,
                                     count, beam_m, case_unit_power(record));
}
