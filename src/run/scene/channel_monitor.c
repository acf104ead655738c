#include "run/scene/channel_monitor.h"

#include "array/health/tuning.h"
#include "array/presets.h"
#include "array/receiver.h"

#include <string.h>

/* This many blocks of a chunk are tested; at 32 ms each, they cover its 4 s. */
enum { CHUNK_BLOCKS = 128 };
/* The geometry is warned of once it has misfitted this many chunks, and fitted none. */
enum { GEOMETRY_TESTS = 3 };
/* This many cells with one wave, about two seconds of speech, settle the format. */
enum { SURE_CELLS = 1000 };

static void release_front_end(void *resource) {
    arena_release(resource);
}

static int count_channels(const struct channel_monitor *t) {
    return t->whole.receiver[0].count;
}

static bool is_b_format(const struct channel_monitor *t) {
    return t->format == FORMAT_ACN || t->format == FORMAT_FUMA;
}

/* A steered model hears a large array through some of its microphones. */
static int thin(const struct channel_monitor *t, int *heard, int count) {
    return t->whole.baffles > 0
               ? thin_channels(&t->whole.receiver[0], heard, count, MAX_STEERED_CHANNELS)
               : count;
}

static void pick_all(const struct channel_monitor *t, struct channel_selection *selection) {
    struct heard_channels *heard = &selection->heard;
    selection->state = ARRAY_WHOLE;
    for (int i = 0; i < count_channels(t); i++) {
        heard->channel[i] = is_b_format(t) ? t->b_format.place[i] : i;
        heard->gain[i] = is_b_format(t) ? (float)t->b_format.weight[heard->channel[i]] : 1;
    }
    heard->count = thin(t, heard->channel, count_channels(t));
}

static tyto_status choose_front_end(struct channel_monitor *t, bool is_usual,
                                    struct channel_selection *selection) {
    struct front_end_cache *cache = is_usual ? t->usual : &t->reduced;
    if (!prepare_front_end(&t->whole, selection->heard.channel, selection->heard.count, cache)) {
        return NO_MEMORY(t->context);
    }
    struct front_end front_end = cache->front_end;
    memcpy(front_end.evidence, selection->front_end.evidence, sizeof front_end.evidence);
    front_end.is_settled = selection->front_end.is_settled;
    selection->front_end = front_end;
    return TYTO_OK;
}

tyto_status channel_monitor_start(struct channel_monitor *t, struct arena *arena,
                                  struct channel_selection *selection) {
    t->monitor = monitor_create(arena, &(struct monitor_settings){.array = &t->array,
                                                                  .rate = t->rate,
                                                                  .speed = t->speed,
                                                                  .full_scale = 1,
                                                                  .frames = ENDLESS,
                                                                  .capacity = CHUNK_BLOCKS});
    pick_all(t, selection);
    return t->monitor && arena_own(arena, release_front_end, &t->reduced.arena)
               ? choose_front_end(t, true, selection)
               : NO_MEMORY(t->context);
}

static int state_of(const struct channel_monitor *t, const int *heard, int count) {
    if (count == count_channels(t)) {
        return ARRAY_WHOLE;
    }
    if (count < MIN_STEERED_CHANNELS || t->whole.baffles == 0) {
        return ARRAY_UNUSABLE;
    }
    const struct receiver *whole = &t->whole.receiver[0];
    int dimensions = receiver_part(whole, heard, count).dimensions;
    return dimensions == whole->dimensions ? ARRAY_WHOLE
           : dimensions == 2               ? ARRAY_FLATTENED
                                           : ARRAY_UNUSABLE;
}

static int list_heard(const double *factor, int channels, int *heard) {
    int count = 0;
    for (int i = 0; i < channels; i++) {
        heard[count] = i;
        count += factor[i] != 0;
    }
    return count;
}

/* Writes each channel's factor. Wind spoils only low frequencies, so it beats losing a dimension.
 */
static tyto_status choose_channels(struct channel_monitor *t, const tyto_channel_health *health,
                                   const double *level_db, double *factor,
                                   struct channel_selection *selection) {
    int channels = count_channels(t), heard[MAX_RECEIVER_CHANNELS] = {0};
    for (int i = 0; i < channels; i++) {
        factor[i] = t->trusts_channels || is_b_format(t) ? 1 : correction_factor(&health[i]);
    }
    if (is_b_format(t)) {
        return TYTO_OK;
    }
    if (state_of(t, heard, list_heard(factor, channels, heard)) != ARRAY_WHOLE) {
        for (int i = 0; i < channels; i++) {
            if (health[i].fault == TYTO_FAULT_NOISY) {
                factor[i] = 1;
            }
        }
    }
    int count = list_heard(factor, channels, heard);
    selection->state = state_of(t, heard, count);
    if (selection->state == ARRAY_UNUSABLE) {
        return TYTO_OK;
    }
    /* A small array that is corrected or thinned out makes ghosts of half a decibel, so it is
     * trimmed.
     */
    bool trims = false;
    for (int i = 0; i < channels; i++) {
        trims |= factor[i] != 1;
    }
    selection->heard.count = thin(t, heard, count);
    for (int i = 0; i < selection->heard.count; i++) {
        double gain = factor[heard[i]], own_db = level_db[heard[i]];
        selection->heard.channel[i] = heard[i];
        selection->heard.gain[i] =
            (float)(trims && !isnan(own_db) ? copysign(pow(10, -own_db / 20), gain) : gain);
    }
    return choose_front_end(t, count == channels, selection);
}

static void tell_changes(struct channel_monitor *t, const tyto_channel_health *health,
                         const double *factor, double start_s) {
    for (int i = 0; i < count_channels(t); i++) {
        tyto_channel_health now = health[i];
        now.start_s = start_s;
        now.clipped &= !t->health[i].clipped;
        if (now.clipped || (now.fault != t->health[i].fault && now.fault != TYTO_FAULT_NONE)) {
            warn_of_health(t->context, t->name, &now, factor[i]);
        } else if (now.fault != t->health[i].fault) {
            context_warn(t->context, "%s: channel %d fits again after %.0f s", t->name, now.channel,
                         floor(start_s));
        }
        now.clipped |= t->health[i].clipped;
        t->health[i] = now;
    }
}

static void note_degradation(struct channel_monitor *t, const double *factor,
                             const struct channel_selection *selection, double start_s) {
    bool is_degraded = selection->state != ARRAY_WHOLE;
    if (is_degraded && !t->is_degraded) {
        context_warn(t->context,
                     "%s: after %.0f s too few channels are left to tell directions, so %s",
                     t->name, floor(start_s),
                     selection->state == ARRAY_UNUSABLE
                         ? "all sound stays in the residual"
                         : "only objects that are already known are followed");
    }
    for (int i = 0; is_degraded && t->degraded_chunks == 0 && i < count_channels(t); i++) {
        size_t used = strlen(t->loss);
        if (factor[i] == 0) {
            format_into(t->loss + used, sizeof t->loss - used, "%s%d", used > 0 ? "," : "",
                        t->health[i].channel);
        }
    }
    t->degraded_chunks += is_degraded;
    t->is_degraded = is_degraded;
}

static bool is_spaced_pair(const struct channel_monitor *t) {
    return count_channels(t) == 2 && t->whole.receiver[0].kind != RECEIVER_CARDIOID;
}

/* Says once what the sound so far shows of the format. */
static tyto_status settle_format(struct channel_monitor *t) {
    t->format_is_settled = true;
    if (is_panned(&t->pair)) {
        context_warn(t->context,
                     "%s has no delays between its two channels, only differences of level, so its "
                     "directions come out wrong. For a coincident pair, give "
                     "{@array.name=" XY_NAME "}",
                     t->name);
    }
    if (t->format == NOT_AMBISONIC) {
        return TYTO_OK;
    }
    struct format_verdict verdict = judge_format(t->format, &t->ambisonics);
    if (verdict.kind == FORMAT_IMPOSSIBLE) {
        return BAD_INPUT(t->context, "%s: %s. {@array.trust_channels} takes it as it is", t->name,
                         verdict.why);
    }
    if (verdict.kind == FORMAT_IS_N3D) {
        context_warn(t->context, "%s has the levels of N3D, and is scaled to SN3D for the analysis",
                     t->name);
    } else if (verdict.kind == FORMAT_DEPARTS) {
        context_warn(t->context, "%s: %s", t->name, verdict.why);
    }
    return TYTO_OK;
}

/* Dipoles that are too strong or too weak would fit no direction, so they are scaled to W. */
static tyto_status test_format(struct channel_monitor *t, struct channel_selection *selection) {
    struct field_sample sample = monitor_sample(t->monitor);
    if (is_spaced_pair(t)) {
        tally_pair(&sample, &t->pair);
    } else if (t->format != NOT_AMBISONIC) {
        tally_ambisonics(&sample, &t->ambisonics);
    }
    if (is_b_format(t)) {
        double excess_db = judge_format(t->format, &t->ambisonics).excess_db;
        pick_all(t, selection);
        for (int i = 1; i < count_channels(t); i++) {
            selection->heard.gain[i] *= (float)pow(10, -excess_db / 20);
        }
    }
    return t->pair.cells + t->ambisonics.as_b_format.cells > SURE_CELLS ? settle_format(t)
                                                                        : TYTO_OK;
}

static void show_chunk(const struct channel_monitor *t, const struct chunk_view *chunk) {
    int offset[MAX_RECEIVER_CHANNELS], block = monitor_block(t->monitor),
                                       room = chunk->count - block;
    int blocks = room < 0 ? 0 : min_int(CHUNK_BLOCKS, 1 + room / block);
    monitor_clear(t->monitor);
    for (int i = 0; i < count_channels(t); i++) {
        offset[i] = i * chunk->stride;
    }
    for (int i = 0; i < blocks; i++) {
        monitor_take(t->monitor, chunk->samples + (int64_t)room * i / max_int(blocks - 1, 1),
                     offset, 1);
    }
}

tyto_status select_channels(void *selector, const struct chunk_view *chunk,
                            struct channel_selection *selection) {
    struct channel_monitor *t = selector;
    tyto_channel_health health[MAX_RECEIVER_CHANNELS];
    double factor[MAX_RECEIVER_CHANNELS];
    struct diagnosis diagnosis = {.health = health,
                                  .tests_geometry = !chunk->tentative &&
                                                    t->geometry_tests < GEOMETRY_TESTS &&
                                                    t->geometry_misfits == t->geometry_tests};
    for (int i = 0; i < count_channels(t); i++) {
        health[i] = (tyto_channel_health){.channel = t->wiring->channel[i]};
    }
    show_chunk(t, chunk);
    if (!monitor_diagnose(t->monitor, &diagnosis)) {
        return NO_MEMORY(t->context);
    }
    for (int i = 0; i < count_channels(t); i++) {
        if (!diagnosis.has_sound && health[i].fault == TYTO_FAULT_NONE &&
            t->health[i].fault != TYTO_FAULT_NONE) {
            health[i] = t->health[i];
        }
    }
    TRY(choose_channels(t, health, diagnosis.sensitivity_db, factor, selection));
    if (chunk->tentative) {
        return TYTO_OK;
    }
    tell_changes(t, health, factor, chunk->start_s);
    note_degradation(t, factor, selection, chunk->start_s);
    t->whole_chunks += diagnosis.has_sound && !t->is_degraded;
    t->geometry_tests += !isnan(diagnosis.geometry_fit);
    t->geometry_misfits += diagnosis.geometry_fit < LEAST_GEOMETRY_FIT;
    if (t->geometry_misfits == GEOMETRY_TESTS) {
        context_warn(t->context, "%s: " GEOMETRY_MISFIT, t->name);
    }
    return t->trusts_channels || t->format_is_settled ? TYTO_OK : test_format(t, selection);
}

tyto_status channel_monitor_finish(struct channel_monitor *t) {
    if (t->geometry_tests > 0 && t->geometry_misfits == t->geometry_tests) {
        context_warn(t->context, "%s: " GEOMETRY_MISFIT, t->name);
    }
    if (t->degraded_chunks > 0 && t->whole_chunks == 0) {
        return BAD_INPUT(
            t->context,
            "%s: without its faulty channels (%s) the array cannot tell directions; give "
            "{@array.exclude} to use the rest as far as they go, or {@array.trust_channels}",
            t->name, t->loss);
    }
    return t->format_is_settled ? TYTO_OK : settle_format(t);
}
