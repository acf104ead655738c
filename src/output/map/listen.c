/* The sound from a chosen point, as it would be at the reference: a delay-and-sum beam in time. */
#include "dsp/convolver.h"
#include "input/bounds.h"
#include "input/excerpt.h"
#include "io/audio_writer.h"
#include "output/map/save.h"

#define LONGEST_LEAD 5e4 /* samples */

struct listening {
    struct output *output;
    struct arena arena;
    const tyto_map_result *result;
    const struct case_record *record;
    struct measurement measurement;
    struct wiring wiring;
    int lead; /* samples by which the beam is late */
    struct convolver *convolver;
    struct audio_writer *writer;
};

static tyto_status aim(struct listening *l, tyto_point point) {
    tyto_context *context = l->output->context;
    const struct case_record *record = l->record;
    const struct sound_field *field = &record->field;
    double to_reference = path_length(field, point, field->reference),
           per_metre = record->rate / field->speed;
    double transfer[MAX_CHANNELS], delay[MAX_CHANNELS], energy = 0, widest = 0;
    for (int i = 0; i < field->array.count; i++) {
        double length = path_length(field, point, field->array.position[i]);
        transfer[i] = to_reference / length;
        delay[i] = (length - to_reference) * per_metre;
        energy += square(transfer[i]);
        widest = fmax(widest, fabs(delay[i]));
    }
    if (!(energy > 1e-12 && energy < 1e12 && widest < LONGEST_LEAD)) {
        return BAD_ARGUMENT(
            context, "{@listen}: the point lies on a microphone, or too far from the reference");
    }
    l->lead = SINC_REACH + (int)ceil(widest);
    int taps = 2 * l->lead + 1;
    float *responses = NEW(&l->arena, float, (size_t)field->array.count *taps);
    for (int i = 0; responses && i < field->array.count; i++) {
        put_delay(l->lead - delay[i],
                  record->gain[i] * l->measurement.recording.full_scale * transfer[i] / energy,
                  responses + (size_t)i * taps);
    }
    l->convolver =
        responses ? convolver_create(&l->arena, responses, field->array.count, 1, taps) : NULL;
    return l->convolver ? TYTO_OK : NO_MEMORY(context);
}

static tyto_status stream_beam(struct listening *l) {
    tyto_context *context = l->output->context;
    const struct case_record *record = l->record;
    size_t frames = convolver_frames(l->convolver), channels = l->measurement.channels,
           used = record->field.array.count;
    float *block = NEW(&l->arena, float, frames *channels),
          *planes = NEW(&l->arena, float, frames *used);
    float *beam = NEW(&l->arena, float, frames);
    if (l->arena.failed) {
        return NO_MEMORY(context);
    }
    int64_t start = llround(record->start * record->rate),
            length = llround(record->seconds * record->rate);
    for (int64_t at = 0; at < length + l->lead; at += (int64_t)frames) {
        int got = 0;
        TRY(context_progress(context, "listening", (double)at / (double)(length + l->lead)));
        TRY(read_samples(context, &l->measurement, &l->wiring, start + at, (int)frames, block,
                         &got));
        for (size_t i = 0; i < used * frames; i++) {
            planes[i] = i % frames < (size_t)got
                            ? block[i % frames * channels + record->channel[i / frames]]
                            : 0;
        }
        convolver_step(l->convolver, planes, beam);
        int skipped = at == 0 ? l->lead : 0,
            end = (int)fmin((double)frames, (double)(length + l->lead - at));
        TRY(audio_write(l->writer, beam + skipped, end - skipped));
    }
    return audio_finish(l->writer);
}

static tyto_status listen_to(struct listening *l, tyto_point point, int number) {
    tyto_context *context = l->output->context;
    const struct case_record *record = l->record;
    const tyto_input *input = &l->result->inputs[record->input_index];
    const char *path = record->input, *temporary = NULL;
    if (record->rate == 0 || !input->path || is_stream(input)) {
        return BAD_INPUT(context, "{@listen} needs a recording in a file, which %s is not", path);
    }
    point.z = isnan(point.z) ? record->grid.z : point.z;
    TRY(CHECK_BOUNDS(context,
                     {"the distance of {@listen}", point_length(point), 0, LONGEST_M, false}));
    TRY(open_recording(context, &l->arena, input, &l->measurement));
    for (int i = 0; i < record->field.array.count; i++) {
        l->wiring.channel[l->wiring.count++] = record->channel[i];
        if (record->channel[i] >= l->measurement.channels) {
            return BAD_INPUT(context, "%s has changed since it was mapped", path);
        }
    }
    TRY(aim(l, point));
    const char *name = arena_format(&l->arena, LISTEN_FILE, record->index, number);
    TRY(output_stage(l->output, name, &temporary));
    TRY(audio_create(context, &l->arena, name, temporary, 1, (int)lround(record->rate),
                     &l->writer));
    return stream_beam(l);
}

tyto_status save_listening(struct output *output, const tyto_map_result *result,
                           const tyto_save_options *options) {
    for (const struct case_record *record = result->first; record; record = record->next) {
        for (int i = 0; i < options->listen_count; i++) {
            struct listening listening = {.output = output, .result = result, .record = record};
            tyto_status status = listen_to(&listening, options->listen[i], i + 1);
            arena_release(&listening.arena);
            TRY(status);
        }
    }
    return TYTO_OK;
}
