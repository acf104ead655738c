#include "run/check.h"

#include "array/health/common_signal.h"
#include "array/orientation.h"
#include "array/presets.h"
#include "dsp/welch.h"
#include "input/array_setup.h"
#include "input/b_format.h"
#include "input/bounds.h"
#include "input/open.h"
#include "input/wiring.h"
#include "io/json.h"
#include "output/check.h"
#include "output/folder/digest.h"
#include "run/map/stored.h"
#include <string.h>

#define HIGHEST_AUDIBLE_HZ 20000.0
/* A region that is as wide as it is far spans this much in the sine of the direction. */
#define USUAL_SINE_SPAN 0.894
/* An array of few microphones that spans fewer metres than this is one for scenes. */
#define SMALL_ARRAY_M 0.15
/* The spectra come from blocks of about this many seconds. */
#define BLOCK_SECONDS 0.02
/* The matrices take at most this many bytes. */
#define MOST_MATRIX_BYTES 64e6
/* This many seconds of a stream are tested. */
#define STREAM_SECONDS 10.0
enum { LEAST_BLOCK = 32, FEWEST_BLOCKS = 8, MOST_BLOCKS = 1000 };

struct checking {
    tyto_context *context;
    const tyto_check_options *options;
    tyto_check *check;
    struct arena scratch;
    struct measurement measurement;
    struct geometry geometry;
    struct wiring wiring;
    struct channel_test test;
    enum ambisonic_format format;
    tyto_channel_health *health;
};

static tyto_status study_matrices(struct checking *c) {
    tyto_map_options options = {.array = c->options->array};
    struct map_request request = {.context = c->context, .options = &options};
    struct map_input input = {
        .request = &request, .measurement = c->measurement, .field.array = c->geometry};
    struct loaded_case *loaded = NEW(&c->scratch, struct loaded_case, 1);
    if (loaded) {
        TRY(load_stored(&input, &c->check->arena, &c->scratch, 0, loaded));
    } else {
        return NO_MEMORY(c->context);
    }
    c->wiring = loaded->wiring;
    c->check->csm = loaded->csm;
    return test_matrices(&c->test, &loaded->csm);
}

static struct welch *start_welch(struct checking *c, int block) {
    double bins = fmin(0.5 * block - 2, MOST_MATRIX_BYTES / 16 / square(c->wiring.count));
    struct welch_settings settings = {.channels = c->wiring.count,
                                      .block = block,
                                      .hop = block,
                                      .threads = c->context->threads,
                                      .rate = c->measurement.recording.rate,
                                      .window = TYTO_WINDOW_HANN,
                                      .bin_count = max_int((int)bins, 1)};
    int *bin = NEW(&c->scratch, int, settings.bin_count);
    for (int i = 0; bin && i < settings.bin_count; i++) {
        bin[i] = i + 2; /* the first also holds what leaks from an offset */
    }
    settings.bins = bin;
    return bin ? welch_create(&c->scratch, &c->check->arena, &settings, &c->check->csm) : NULL;
}

/* The channels are tested on all of it, and the spectra come from blocks spread over it. */
static tyto_status study_recording(struct checking *c) {
    const struct measurement *measurement = &c->measurement;
    const struct recording *recording = &measurement->recording;
    int64_t frames =
        recording->peek ? llround(STREAM_SECONDS * recording->rate) : recording->frames;
    int block =
        (int)clamp(exp2(round(log2(BLOCK_SECONDS * recording->rate))), 4 * LEAST_BLOCK, 8192);
    while (block > LEAST_BLOCK && frames / block < 2 * FEWEST_BLOCKS) {
        block /= 2;
    }
    struct welch *welch = start_welch(c, block);
    float *samples = NEW(&c->scratch, float, (size_t)block * measurement->channels);
    if (!welch || !samples) {
        return NO_MEMORY(c->context);
    }
    TRY(begin_recording_test(&c->test, &c->scratch, measurement, 0, frames, NULL));
    int64_t every = frames / block / MOST_BLOCKS + 1;
    for (int64_t index = 0, got = block; got == block && index < frames / block; index++) {
        int read = 0;
        TRY(context_progress(c->context, "reading", (double)(index * block) / (double)frames));
        TRY(recording->read(recording->source, index * block, block, samples, &read));
        TRY(check_wired_samples(c->context, measurement->path, recording->rate, index * block, read,
                                measurement->channels, &c->wiring, samples));
        TRY(test_samples(&c->test, samples, read));
        welch_push(welch, samples, index % every == 0 ? read : 0, measurement->channels,
                   c->wiring.channel);
        got = read;
    }
    welch_finish(welch, NULL);
    return c->check->csm.snapshots >= FEWEST_BLOCKS
               ? end_recording_test(&c->test)
               : BAD_INPUT(c->context, "%s is too short to be tested", measurement->path);
}

static tyto_status study(struct checking *c, const tyto_input *input) {
    tyto_context *context = c->context;
    const tyto_check_options *options = c->options;
    struct measurement *measurement = &c->measurement;
    struct geometry named;
    TRY(load_small_array(context, &c->scratch, &options->array, &named));
    TRY(measurement_open(context, &c->scratch, input, measurement));
    TRY(choose_array(context, &c->scratch, &options->array, &named, measurement->path,
                     &measurement->stated.array, &c->geometry));
    TRY(follow_channel_shift(context, &c->scratch, c->geometry.drift, measurement));
    double speed = options->speed_of_sound > 0         ? options->speed_of_sound
                   : options->array.speed_of_sound > 0 ? options->array.speed_of_sound
                   : measurement->stated.speed >= 10   ? measurement->stated.speed
                                                       : DEFAULT_SPEED_OF_SOUND;
    c->test.context = context;
    c->test.name = measurement->path;
    c->test.geometry = &c->geometry;
    c->test.wiring = &c->wiring;
    c->test.speed = speed;
    c->test.tests_geometry = true;
    if (measurement->open_case) {
        return study_matrices(c);
    }
    TRY(fit_ambisonic_order(context, &options->array, measurement->path, measurement->channels,
                            &c->geometry));
    TRY(wire_channels(context, measurement->path, measurement->channels, &c->geometry,
                      &options->array, &c->wiring));
    if (c->wiring.count < 2) {
        return BAD_ARGUMENT(context, "fewer than two channels are left");
    }
    TRY(check_channel_order(context, measurement, &options->array, &c->wiring));
    c->format = ambisonic_format_of(&options->array, measurement->order);
    if (c->format != NOT_AMBISONIC && c->wiring.count >= 4) {
        c->wiring.count = 4; /* the first order is what is analysed */
        c->geometry.count = 4;
        c->test.tests_ambisonics = true;
    }
    return study_recording(c);
}

static void describe_array(const struct checking *c) {
    tyto_check_findings *findings = &c->check->findings;
    const struct geometry *array = &c->check->array;
    findings->least_spacing_m = findings->aperture_m = geometry_aperture(array);
    for (int i = 0, nearest = 0; i < array->count; i++) {
        geometry_neighbours(array, i, 1, &nearest);
        findings->least_spacing_m =
            fmin(findings->least_spacing_m,
                 point_distance(array->position[i], array->position[nearest]));
    }
    findings->usable_hz[0] = findings->usable_hz[1] = NAN;
    if (findings->aperture_m > 0 && !is_named(&c->options->array, XY_NAME)) {
        /* A small array listens all round, and needs only a part of a wavelength across it. */
        bool small =
            (array->count <= 8 || geometry_is_solid(array)) && findings->aperture_m < SMALL_ARRAY_M;
        double lowest = c->test.speed / findings->aperture_m / (small ? 16 : 1);
        struct sound_field field = {.array = *array, .speed = c->test.speed};
        findings->usable_hz[0] = lowest;
        findings->usable_hz[1] = aliasing_frequency(
            &field, small ? 2 : USUAL_SINE_SPAN,
            fmin(fmax(HIGHEST_AUDIBLE_HZ, 4 * lowest), 640 * lowest / (small ? 1 : 16)));
    }
}

/* A further flip and yaw, after those of the options, as options. */
static const char *turn_options(struct arena *arena, const tyto_array_options *given,
                                tyto_flip flip, double yaw_deg) {
    double yaw = yaw_deg + (flip == TYTO_FLIP_NONE ? given->yaw_deg : -given->yaw_deg);
    bool cancel = flip != TYTO_FLIP_NONE && given->flip != TYTO_FLIP_NONE;
    yaw = remainder(yaw + (cancel && flip != given->flip ? 180 : 0), 360);
    flip = cancel ? TYTO_FLIP_NONE : flip != TYTO_FLIP_NONE ? flip : given->flip;
    bool with_flip = flip != TYTO_FLIP_NONE || cancel;
    if (with_flip && yaw == 0 && given->yaw_deg == 0) {
        return arena_format(arena, "{@array.flip=%s}", tyto_flip_names[flip]);
    }
    if (yaw == -180) {
        yaw = 180;
    }
    return with_flip ? arena_format(arena, "{@array.flip=%s} {@array.yaw_deg=%g}",
                                    tyto_flip_names[flip], yaw)
                     : arena_format(arena, "{@array.yaw_deg=%g}", yaw);
}

static const char *order_option(const struct checking *c, const int *order) {
    struct text list = {0};
    for (int i = 0; i < c->wiring.count; i++) {
        text_print(&list, "%s%d", i > 0 ? "," : "", c->wiring.channel[order[i]]);
    }
    c->check->arena.failed |= list.failed;
    const char *option =
        list.failed ? NULL : arena_format(&c->check->arena, "{@array.channels=%s}", list.data);
    text_release(&list);
    return option;
}

/* A remedy is in the command's words for every caller, so that scripts can pass it on. */
static void spell_as_option(void *user, const char *setting, const char *value, char *text,
                            size_t size) {
    (void)user;
    const char *name = strchr(setting, '.') + 1;
    format_into(text, size, "--%.*s %s", (int)strcspn(name, "_"), name, value);
}

static tyto_status test_geometry(const struct checking *c) {
    tyto_check *check = c->check;
    tyto_check_findings *findings = &check->findings;
    struct arena *arena = &check->arena;
    struct orientation found = {0};
    if (findings->aperture_m == 0 || c->wiring.count < c->geometry.count) {
        return BAD_ARGUMENT(c->context,
                            "{@source} needs the position and the channel of every microphone");
    }
    if (!find_orientation(&(struct examination){.array = &check->array,
                                                .csm = &check->csm,
                                                .speed = c->test.speed,
                                                .health = c->health},
                          *c->options->source, &found)) {
        return NO_MEMORY(c->context);
    }
    findings->fit = found.fit;
    findings->mended_fit = found.mended_fit;
    findings->sound &= found.verdict == AS_DESCRIBED;
    check->verdict = found.verdict == AS_DESCRIBED
                         ? "The sound comes from where the source is."
                         : "The sound does not fit that source, and no turn, flip or order of the "
                           "channels corrects it. "
                           "Check the source's place, the unit and the speed of sound.";
    if (found.verdict == TURNED) {
        const char *other =
            turn_options(arena, &c->options->array, found.other_flip, found.other_yaw_deg);
        findings->remedy = turn_options(arena, &c->options->array, found.flip, found.yaw_deg);
        const char *doubt = other && found.ambiguous
                                ? arena_format(arena,
                                               " One source cannot tell that from %s, so check "
                                               "again with the source elsewhere.",
                                               other)
                                : "";
        check->verdict = arena->failed
                             ? NULL
                             : arena_format(arena, "The array is %s: give %s.%s",
                                            found.flip != TYTO_FLIP_NONE ? "mirrored" : "turned",
                                            findings->remedy, doubt);
    } else if (found.verdict == REORDERED) {
        findings->remedy = order_option(c, found.order);
        check->verdict = arena->failed ? NULL
                                       : arena_format(arena,
                                                      "The channels are misordered: give %s, and "
                                                      "check again with the source elsewhere.",
                                                      findings->remedy);
    }
    check->verdict = spelled_copy(arena, &c->context->speller, check->verdict);
    findings->remedy =
        spelled_copy(arena, &(struct speller){.spell = spell_as_option}, findings->remedy);
    return arena->failed ? NO_MEMORY(c->context) : TYTO_OK;
}

static tyto_status run(struct checking *c, const tyto_input *input) {
    tyto_check *check = c->check;
    const tyto_check_options *options = c->options;
    struct arena *arena = &check->arena;
    add_to_origin(c->context, &check->origin, input);
    check->files[0] =
        is_in_memory(input) || !input->path ? NULL : arena_format(arena, "%s", input->path);
    check->files[1] = options->array.name ? arena_format(arena, "%s", options->array.name) : NULL;
    c->health = NEW(arena, tyto_channel_health, MAX_CHANNELS);
    tyto_point *position = NEW(arena, tyto_point, MAX_CHANNELS);
    if (arena->failed) {
        return NO_MEMORY(c->context);
    }
    if (options->folder) {
        TRY(visit_check_folder(c->context, check, options->folder, false));
    }
    TRY(study(c, input));
    check->input = valid_utf8(arena, c->measurement.path);
    if (!check->input) {
        return NO_MEMORY(c->context);
    }
    check->array = wired_geometry(&c->geometry, &c->wiring, position);
    check->unit_power =
        (c->measurement.in_pascals ? PASCAL2_AT_0_DB : 1) *
        (c->measurement.open_case ? 1 : square(c->measurement.recording.full_scale));
    check->findings = (tyto_check_findings){.calibrated = c->measurement.in_pascals,
                                            .channel_count = c->wiring.count,
                                            .channels = c->health,
                                            .fit = NAN,
                                            .mended_fit = NAN,
                                            .sound = true};
    for (int i = 0; i < c->wiring.count; i++) {
        double power = 0;
        for (int bin = 0; bin < check->csm.bins; bin++) {
            power += auto_power(&check->csm, bin, i);
        }
        c->health[i] = c->test.health[i];
        c->health[i].level_db = 10 * log10(fmax(power, 0) / check->unit_power);
        if (c->health[i].level_db == -INFINITY && c->health[i].fault == TYTO_FAULT_NONE) {
            c->health[i].fault = TYTO_FAULT_DEAD;
        }
        check->findings.sound &= c->health[i].fault == TYTO_FAULT_NONE && !c->health[i].clipped;
    }
    bool is_common = has_common_signal(&check->array, c->test.speed, &check->csm);
    struct format_verdict verdict = {0};
    const char *why = NULL;
    if (c->test.tests_ambisonics) {
        verdict = judge_format(c->format, &c->test.ambisonics);
    }
    if (verdict.why[0]) {
        why = verdict.why;
    } else if (is_common && !c->test.tests_ambisonics && !c->geometry.directional) {
        why = COMMON_SIGNAL;
    } else if (c->test.misfits_geometry) {
        why = GEOMETRY_MISFIT;
    }
    if (why) {
        check->findings.sound = false;
        check->findings.misfit = spelled_copy(arena, &c->context->speller, why);
        if (!check->findings.misfit) {
            return NO_MEMORY(c->context);
        }
    }
    describe_array(c);
    if (options->source) {
        TRY(test_geometry(c));
    }
    return options->folder ? visit_check_folder(c->context, check, options->folder, true) : TYTO_OK;
}

tyto_status check_input(tyto_context *context, const tyto_input *input,
                        const tyto_check_options *options, tyto_check *check) {
    struct checking checking = {.context = context, .options = options, .check = check};
    tyto_status status = run(&checking, input);
    arena_release(&checking.scratch);
    return status;
}
