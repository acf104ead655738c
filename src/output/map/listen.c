#include "output/map/listen.h"

#include "dsp/convolver.h"
#include "dsp/resample.h"
#include "input/bounds.h"
#include "input/excerpt.h"
#include "input/wiring.h"
#include "io/audio_writer.h"
#include "output/html.h"

/* A beam's delays span at most this many samples. */
#define LONGEST_LEAD 5e4
/* The report plays at most this many seconds of a source. */
#define SAMPLE_SECONDS 3.0
/* The report plays this many seconds before and after an impact. */
#define BEFORE_IMPACT_S 0.1
/* The report's sound has at most this rate in Hz, to keep its file small. */
#define HIGHEST_SAMPLE_RATE 32000.0
enum { MOST_SAMPLES = 8 };

/* The input that was heard last. A video or a table takes long to open, so it stays open. */
struct kept_input {
    struct arena arena;
    const tyto_input *input;
    struct measurement measurement;
};

struct listening {
    struct kept_input *kept;
    tyto_context *context;
    struct arena arena;
    const tyto_map_result *result;
    const struct case_record *record;
    struct measurement measurement;
    struct wiring wiring;
    int lead; /* samples by which the beam is late */
    struct convolver *convolver;
    int64_t start, length;
    struct audio_writer *writer; /* or NULL: */
    float *samples;
};

static tyto_status aim(struct listening *l, tyto_point point) {
    tyto_context *context = l->context;
    const struct case_record *record = l->record;
    const struct sound_field *field = &record->field;
    double to_reference = path_length(field, point, field->reference),
           per_metre = record->rate / field->speed;
    double transfer[MAX_CHANNELS], delay[MAX_CHANNELS], energy = 0, widest = 0;
    for (int i = 0; i < field->array.count; i++) {
        double length = path_length(field, point, field->array.position[i]);
        transfer[i] = reference_spreading(field, point) /
                      spreading_length(field, point, field->array.position[i]);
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
    tyto_context *context = l->context;
    const struct case_record *record = l->record;
    size_t frames = convolver_frames(l->convolver), channels = l->measurement.channels,
           used = record->field.array.count;
    float *block = NEW(&l->arena, float, frames *channels),
          *planes = NEW(&l->arena, float, frames *used);
    float *beam = NEW(&l->arena, float, frames);
    if (l->arena.failed) {
        return NO_MEMORY(context);
    }
    int64_t start = l->start, length = l->length;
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
        if (l->writer) {
            TRY(audio_write(l->writer, beam + skipped, end - skipped));
        } else {
            memcpy(l->samples + at + skipped - l->lead, beam + skipped,
                   (end - skipped) * sizeof *beam);
        }
    }
    return l->writer ? audio_finish(l->writer) : TYTO_OK;
}

static bool is_in_file(const tyto_map_result *result, const struct case_record *record) {
    const tyto_input *input = &result->inputs[record->input_index];
    return record->rate > 0 && input->path && !is_stream(input);
}

static tyto_status open_beam(struct listening *l, tyto_point point) {
    tyto_context *context = l->context;
    const struct case_record *record = l->record;
    const tyto_input *input = &l->result->inputs[record->input_index];
    const char *path = record->input;
    if (!is_in_file(l->result, record)) {
        return BAD_INPUT(context, "{@listen} needs a recording in a file, which %s is not", path);
    }
    if (isnan(point.z)) {
        point.z = record->grid.z;
    }
    TRY(CHECK_BOUNDS(context,
                     {"the distance of {@listen}", point_length(point), 0, LONGEST_M, false}));
    struct kept_input *kept = l->kept;
    if (kept->input != input || !kept->measurement.recording.rewinds) {
        arena_release(&kept->arena);
        kept->input = NULL;
        TRY(open_recording(context, &kept->arena, input, &kept->measurement));
        kept->input = input;
    }
    l->measurement = kept->measurement;
    TRY(follow_channel_shift(context, &l->arena, record->field.array.drift, &l->measurement));
    for (int i = 0; i < record->field.array.count; i++) {
        l->wiring.channel[l->wiring.count++] = record->channel[i];
        if (record->channel[i] >= l->measurement.channels) {
            return BAD_INPUT(context, "%s has changed since it was mapped", path);
        }
    }
    return aim(l, point);
}

static tyto_status listen_to(struct listening *l, struct output *output, tyto_point point,
                             int number) {
    tyto_context *context = l->context;
    const struct case_record *record = l->record;
    const char *temporary = NULL;
    TRY(open_beam(l, point));
    l->start = llround(record->start * record->rate);
    l->length = llround(record->seconds * record->rate);
    const char *name = arena_format(&l->arena, LISTEN_FILE, record->index, number);
    TRY(output_stage(output, name, &temporary));
    TRY(audio_create(context, &l->arena, name, temporary, 1, (int)lround(record->rate),
                     &l->writer));
    return stream_beam(l);
}

tyto_status save_listening(struct output *output, const tyto_map_result *result,
                           const tyto_save_options *options) {
    struct kept_input kept = {0};
    tyto_status status = TYTO_OK;
    for (const struct case_record *record = result->first; record; record = next_case(record)) {
        for (int i = 0; i < options->listen_count && status == TYTO_OK; i++) {
            struct listening listening = {
                .kept = &kept, .context = output->context, .result = result, .record = record};
            status = listen_to(&listening, output, options->listen[i], i + 1);
            arena_release(&listening.arena);
        }
    }
    arena_release(&kept.arena);
    return status;
}

struct sample {
    const struct case_record *record;
    const tyto_ranked_source *source;
};

static bool is_same_source(struct sample a, struct sample b) {
    return a.source->overall.source == b.source->overall.source &&
           (a.record == b.record ||
            (a.record->is_part && a.record->input_index == b.record->input_index));
}

/* The loudest that is not yet taken, in its loudest case. */
static struct sample next_sample(const tyto_map_result *result, const struct sample *taken,
                                 int count) {
    struct sample best = {0};
    for (const struct case_record *record = result->first; record; record = next_case(record)) {
        for (int i = 0; i < record->ranked && !record->movement.moves; i++) {
            struct sample own = {.record = record, .source = &record->ranking[i]};
            bool is_better = !best.source || own.source->level_dba > best.source->level_dba;
            for (int j = 0; j < count; j++) {
                is_better &= !is_same_source(own, taken[j]);
            }
            if (is_better && is_in_file(result, record)) {
                best = own;
            }
        }
    }
    return best;
}

static tyto_status print_sample(struct listening *l, const tyto_source *source, struct text *wav) {
    const struct case_record *record = l->record;
    tyto_point far = point_scaled(direction_of(source->azimuth_deg, source->elevation_deg),
                                  record->grid.z - record->grid.centre.z);
    TRY(open_beam(l, isnan(source->position.x) ? point_plus(record->grid.centre, far)
                                               : source->position));
    double seconds = record->is_impact ? record->seconds + 2 * BEFORE_IMPACT_S
                     : record->is_part ? SAMPLE_SECONDS
                                       : record->seconds;
    l->start = llround(fmax(record->start - record->is_impact * BEFORE_IMPACT_S, 0) * record->rate);
    l->length = (int64_t)fmin(fmin(seconds, SAMPLE_SECONDS) * record->rate,
                              (double)(l->measurement.recording.frames - l->start));
    struct sampled out = {.rate = round(fmin(record->rate, HIGHEST_SAMPLE_RATE))};
    out.count = (size_t)((double)l->length * out.rate / record->rate);
    out.value = NEW(&l->arena, float, out.count);
    l->samples = NEW(&l->arena, float, l->length);
    if (l->arena.failed) {
        return NO_MEMORY(l->context);
    } else {
        TRY(stream_beam(l));
    }
    if (!resample((struct sampled){.value = l->samples, .count = l->length, .rate = record->rate},
                  out)) {
        return NO_MEMORY(l->context);
    }
    float peak = 1e-30F;
    for (size_t i = 0; i < out.count; i++) {
        peak = fmaxf(peak, fabsf(out.value[i]));
    }
    for (size_t i = 0; i < out.count; i++) {
        out.value[i] *= 0.5F / peak;
    }
    print_wav(wav, out.value, (int)out.count, (int)out.rate);
    return TYTO_OK;
}

tyto_status hear_sources(tyto_context *context, const tyto_map_result *result, json_t **sounds) {
    struct sample taken[MOST_SAMPLES];
    struct kept_input kept = {0};
    *sounds = json_array();
    for (int i = 0; i < MOST_SAMPLES && (taken[i] = next_sample(result, taken, i)).source; i++) {
        const struct case_record *record = taken[i].record;
        struct listening listening = {
            .kept = &kept, .context = context, .result = result, .record = record};
        struct text wav = {0};
        tyto_status status = print_sample(&listening, &taken[i].source->overall, &wav);
        arena_release(&listening.arena);
        if (status == TYTO_OK) {
            *sounds = json_appended(*sounds, json_pack("{si si si so}", "input",
                                                       record->input_index, "case", record->index,
                                                       "source", taken[i].source->overall.source,
                                                       "src", data_url("audio/wav", &wav)));
        } else if (status == TYTO_CANCELLED || status == TYTO_NO_MEMORY) {
            json_decref(*sounds);
            arena_release(&kept.arena);
            return status;
        } else {
            context_warn(context, "the report has no sound of a source: %s",
                         tyto_context_error(context));
        }
    }
    arena_release(&kept.arena);
    return TYTO_OK;
}
