#include "scene/causal/causal_linker.h"

#include "scene/causal/block_inference.h"
#include "scene/causal/block_stems.h"
#include "scene/causal/classification.h"
#include "scene/objects/decisions.h"
#include "scene/objects/fragments.h"
#include "scene/objects/ignored.h"
#include "scene/objects/tuning.h"

#include <limits.h>

/* The channels are tested on the blocks since the last test, and tentatively before the first. */
enum { TEST_BLOCKS = 32, EARLY_TEST_BLOCKS = 4, KEPT_HOPS = 2, BLOCK_FRAMES = 2 };

struct heard_frame {
    int frame;
    struct heard_slot {
        bool sounds;
        tyto_point direction;
        double activity, power;
    } slot[MAX_SLOTS];
};

struct causal_linker {
    struct linker base;
    struct block_stfts stfts;
    int slots, hop, capacity;
    float *buffer; /* [channels][capacity]: KEPT_HOPS, and the blocks since the last test */
    float *residual;
    int64_t received, blocks;
    int next_frame, end_frame; /* the latter is where the input ends */
    struct tape tape;
    struct online_track tracks[MAX_SLOTS];
    struct clusters clusters;
    struct slot_turn turns[MAX_SLOTS];
    int number[MAX_SLOTS]; /* of the object that has each slot's sound in this block; or 0 */
    struct recent_cells recent;
    struct block_stems stems;
    int frames;
    struct heard_frame heard[BLOCK_FRAMES];
};

static int block_length(const struct causal_linker *l) {
    return BLOCK_HOPS * l->hop;
}

/* Where the current block's own samples begin. */
static float *block_samples(const struct causal_linker *l) {
    return l->buffer + KEPT_HOPS * l->hop + l->blocks % TEST_BLOCKS * block_length(l);
}

static struct rotation block_rotation(const struct causal_linker *l, int64_t block) {
    return turning_at(&l->base.settings.priors->turning,
                      ((double)block + 0.5) * block_length(l) / l->base.settings.rate);
}

static void turn_tracks(struct causal_linker *l) {
    struct rotation before = block_rotation(l, l->blocks - 1),
                    now = inverse_rotation(block_rotation(l, l->blocks));
    for (struct online_track *track = l->tracks; track < l->tracks + l->slots; track++) {
        track->point.direction = rotate(now, rotate(before, track->point.direction));
    }
}

static struct heard_slot hear_slot(struct causal_linker *l, const struct block_inference *inference,
                                   int slot, int step, int frame) {
    const struct receiver *receiver = &l->base.selection.front_end.manifold[0]->receiver;
    const float *course = tensor_row(inference->outputs.courses, slot * BLOCK_STEPS + step);
    tyto_point u = corrected_direction(
        receiver, tensor_row(inference->input.tracks, slot * BLOCK_STEPS + step), course);
    if (is_ignored(l->base.settings.priors, frame, u)) {
        return (struct heard_slot){0};
    }
    struct rotation rotation = frame_rotation(l->base.settings.priors, frame);
    struct observation seen = {.activity = course[ACTIVITY],
                               .presence = course[PRESENCE],
                               .direction = rotate(rotation, u)};
    if (l->base.selection.state == ARRAY_FLATTENED) {
        seen.mirrored = rotate(rotation, mirror_image(receiver, u));
    }
    if (l->tracks[slot].age == 0 || !associate(&l->clusters, l->turns, slot, frame, &seen)) {
        return (struct heard_slot){0};
    }
    return (struct heard_slot){.sounds = true,
                               .direction = seen.direction,
                               .activity = seen.activity,
                               .power = step_power(inference, l->hop, slot, step)};
}

/* `inference` is NULL while the array is unusable. */
static void hear_frames(struct causal_linker *l, const struct block_inference *inference) {
    for (l->frames = 0; l->frames < BLOCK_FRAMES && l->next_frame < l->end_frame; l->frames++) {
        int64_t step =
            step_of_frame(l->next_frame, l->base.settings.rate / l->hop) - l->blocks * BLOCK_STEPS;
        if (step >= BLOCK_STEPS) {
            return;
        }
        struct heard_frame *heard = &l->heard[l->frames];
        *heard = (struct heard_frame){.frame = l->next_frame++};
        for (int slot = 0; slot < l->slots && inference; slot++) {
            heard->slot[slot] = hear_slot(l, inference, slot, (int)step, heard->frame);
        }
    }
}

/* The first frame of the block in which the slot sounds, or -1. */
static int first_sounding(const struct causal_linker *l, int slot) {
    for (const struct heard_frame *heard = l->heard; heard < l->heard + l->frames; heard++) {
        if (heard->slot[slot].sounds) {
            return heard->frame;
        }
    }
    return -1;
}

/* Gives the object whose audio the slot has, or 0. */
static int number_slot(struct tape *tape, struct causal_linker *l, int slot) {
    const struct slot_turn *own = &l->turns[slot];
    struct cluster *sound = cluster_of_turn(&l->clusters, own->turn);
    if (!sound || !sound->is_source || l->next_frame - own->sounded_until > DECAY_FRAMES) {
        return 0;
    }
    if (sound->number == 0 && sound->is_object && first_sounding(l, slot) >= 0) {
        sound->number = object_table_admit(&l->base.table, first_sounding(l, slot));
        if (sound->number == 0) {
            tape_abandon(tape);
        }
    }
    describe_object(&l->base, &l->clusters, sound);
    return sound->is_object ? sound->number : 0;
}

static void analyse(struct tape *tape, void *data) {
    struct causal_linker *l = data;
    struct channel_selection *selection = &l->base.selection;
    struct block_inference inference = {0};
    memset(l->number, 0, sizeof l->number);
    if (selection->state == ARRAY_UNUSABLE) {
        hear_frames(l, NULL);
    } else {
        turn_tracks(l);
        inference = infer_block(tape, &l->stfts, selection, block_samples(l) - l->hop, l->capacity,
                                l->tracks);
        for (int slot = 0; slot < l->slots; slot++) {
            if (l->tracks[slot].age <= 1) {
                l->turns[slot].turn = NO_TURN;
                forget_beam(&l->stems, slot);
            }
        }
        hear_frames(l, &inference);
        remember_cells(&l->recent, l->turns, inference.input.power, inference.power_gain,
                       inference.outputs.masks);
        classify_turns(tape, selection->front_end.model, &l->recent, &l->clusters, l->turns,
                       l->next_frame);
        follow_turns(&l->clusters, l->next_frame);
        if (clusters_failed(&l->clusters)) {
            tape_abandon(tape);
        }
        for (int slot = 0; slot < l->slots; slot++) {
            l->number[slot] = number_slot(tape, l, slot);
        }
    }
    if (l->stems.separates || l->stems.enhances) {
        make_block_stems(tape, &l->stems, block_samples(l) - KEPT_HOPS * l->hop, l->capacity,
                         &selection->heard, inference.outputs.masks, l->number);
    }
}

/* Of an object's tracks, the surest gives its direction. */
static tyto_status give_frame(const struct causal_linker *l, const struct heard_frame *heard) {
    const struct linker_sink *sink = &l->base.settings.sink;
    tyto_point hints[MAX_SLOTS];
    int hint_count = 0;
    for (int slot = 0; slot < l->slots; slot++) {
        const struct heard_slot *own = &heard->slot[slot];
        bool leads = own->sounds && l->number[slot] > 0;
        double power = 0;
        for (int i = 0; i < l->slots && leads; i++) {
            const struct heard_slot *other = &heard->slot[i];
            if (other->sounds && l->number[i] == l->number[slot]) {
                leads = other->activity < own->activity ||
                        (other->activity == own->activity && i >= slot);
                power += other->power;
            }
        }
        struct event event = {
            .frame = heard->frame, .source = l->number[slot], .direction = own->direction};
        if (leads) {
            TRY(give_event(&l->base.table, sink, event, power));
        }
        hints[hint_count] = own->direction;
        hint_count += own->sounds;
    }
    return sink->hint && (heard->frame + 1) % HINT_FRAMES == 0
               ? sink->hint(sink->user, heard->frame, hints, hint_count)
               : TYTO_OK;
}

static tyto_status give_audio(const struct causal_linker *l) {
    const struct linker_sink *sink = &l->base.settings.sink;
    int channels = l->base.settings.channels, skipped = l->blocks == 0 ? l->hop : 0;
    int64_t first = l->blocks * block_length(l) - l->hop + skipped;
    int count = (int)fmin(block_length(l) - skipped, (double)(l->received - first));
    if (count <= 0) {
        return TYTO_OK;
    }
    for (int channel = 0; channel < channels && sink->audio; channel++) {
        const float *from = block_samples(l) - l->hop + skipped + (size_t)channel * l->capacity;
        for (int t = 0; t < count; t++) {
            l->residual[t * channels + channel] = from[t];
        }
    }
    for (const struct block_stem *stem = l->stems.stem; stem < l->stems.stem + l->stems.count;
         stem++) {
        if (sink->audio) {
            const float *samples = stem->samples + skipped * channels;
            for (int i = 0; i < count * channels; i++) {
                l->residual[i] -= samples[i];
            }
            TRY(sink->audio(sink->user, stem->number, first, samples, count));
        }
        if (sink->enhanced) {
            TRY(sink->enhanced(sink->user, stem->number, first, stem->enhanced + skipped, count));
        }
    }
    return sink->audio ? sink->audio(sink->user, 0, first, l->residual, count) : TYTO_OK;
}

/* The model starts afresh if it is to hear other channels. */
static tyto_status test_channels(struct causal_linker *l, int64_t first_block, int count,
                                 bool tentative) {
    struct linker *base = &l->base;
    struct heard_channels before = base->selection.heard, *now = &base->selection.heard;
    struct chunk_view chunk = {.samples = l->buffer + KEPT_HOPS * l->hop,
                               .stride = l->capacity,
                               .count = count,
                               .start_s =
                                   (double)first_block * block_length(l) / base->settings.rate,
                               .tentative = tentative};
    TRY(base->settings.tune(base->settings.selector, &chunk, &base->selection));
    bool same = before.count == now->count;
    for (int i = 0; i < now->count && same; i++) {
        same =
            before.channel[i] == now->channel[i] && fabsf(before.gain[i] / now->gain[i] - 1) < 0.3F;
    }
    if (!same) {
        tape_forget(&l->tape);
        memset(l->tracks, 0, sizeof l->tracks);
    }
    return TYTO_OK;
}

static tyto_status give_block(struct causal_linker *l) {
    for (int number; (number = forget_cluster(&l->clusters, l->next_frame)) >= 0;) {
        TRY(end_object(&l->base, number));
    }
    if (!tape_run(&l->tape, analyse, l)) {
        return TYTO_NO_MEMORY;
    }
    for (int i = 0; i < l->frames; i++) {
        TRY(give_frame(l, &l->heard[i]));
    }
    TRY(give_audio(l));
    const float *end = block_samples(l) + block_length(l);
    l->blocks++;
    bool is_early = l->blocks >= EARLY_TEST_BLOCKS && l->blocks < TEST_BLOCKS &&
                    (l->blocks & (l->blocks - 1)) == 0;
    if (l->end_frame == INT_MAX && (is_early || l->blocks % TEST_BLOCKS == 0)) {
        int count = is_early ? (int)l->blocks : TEST_BLOCKS;
        TRY(test_channels(l, l->blocks - count, count * block_length(l), is_early));
    }
    for (size_t at = 0;
         at < (size_t)l->base.settings.channels * l->capacity && l->blocks % TEST_BLOCKS == 0;
         at += l->capacity) {
        memcpy(l->buffer + at, end + at - KEPT_HOPS * l->hop, sizeof(float) * KEPT_HOPS * l->hop);
    }
    return TYTO_OK;
}

static tyto_status push(struct linker *linker, const float *samples, int count) {
    struct causal_linker *l = (struct causal_linker *)linker;
    const struct linker_settings *settings = &linker->settings;
    while (count > 0) {
        int filled = (int)(l->received % block_length(l)),
            taken = min_int(count, block_length(l) - filled);
        for (int channel = 0; channel < settings->channels; channel++) {
            float *to = block_samples(l) + (size_t)channel * l->capacity + filled;
            for (size_t t = 0; t < (size_t)taken; t++) {
                to[t] = samples[t * settings->stride + settings->column[channel]];
            }
        }
        samples += (size_t)taken * settings->stride;
        count -= taken;
        l->received += taken;
        if (filled + taken == block_length(l)) {
            TRY(give_block(l));
        }
    }
    return TYTO_OK;
}

static tyto_status finish(struct linker *linker) {
    struct causal_linker *l = (struct causal_linker *)linker;
    int length = block_length(l);
    if (l->received > 0 && l->blocks < TEST_BLOCKS) {
        TRY(test_channels(l, 0, (int)l->received, false));
    }
    l->end_frame = (int)ceil((double)l->received * FRAME_RATE / linker->settings.rate);
    while (l->received > 0 &&
           (l->blocks * length - l->hop < l->received || l->next_frame < l->end_frame)) {
        int filled = (int)fmax((double)(l->received - l->blocks * length), 0);
        for (size_t channel = 0; channel < (size_t)linker->settings.channels; channel++) {
            memset(block_samples(l) + channel * l->capacity + filled, 0,
                   (length - filled) * sizeof(float));
        }
        TRY(give_block(l));
    }
    for (int number = 1; number <= object_table_count(&linker->table); number++) {
        TRY(end_object(linker, number));
    }
    return TYTO_OK;
}

static void release(void *resource) {
    struct causal_linker *l = resource;
    arena_release(&l->tape.arena);
    vector_release(&l->base.table.records);
    release_clusters(&l->clusters);
}

struct linker *causal_linker_create(struct arena *arena, const struct linker_settings *settings) {
    struct causal_linker *l = NEW(arena, struct causal_linker, 1);
    if (!l || !arena_own(arena, release, l)) {
        return NULL;
    }
    const struct scene_model *model = settings->selection.front_end.model;
    l->base = (struct linker){
        .push = push, .finish = finish, .settings = *settings, .selection = settings->selection};
    l->stfts = block_stfts(arena, settings->rate);
    l->slots = model->design.slots;
    l->hop = l->stfts.cells.size / 2;
    l->capacity = KEPT_HOPS * l->hop + TEST_BLOCKS * block_length(l);
    l->buffer = NEW(arena, float, (size_t)settings->channels * l->capacity);
    l->residual = NEW(arena, float, settings->channels *block_length(l));
    l->end_frame = INT_MAX;
    l->tape = inference_tape(model);
    l->tape.carries = true;
    l->clusters = create_clusters(settings->priors, &block_weights, true);
    for (int slot = 0; slot < MAX_SLOTS; slot++) {
        l->turns[slot].turn = NO_TURN;
    }
    l->stems = (struct block_stems){.stft = &l->stfts.cells,
                                    .rate = settings->rate,
                                    .channels = settings->channels,
                                    .slots = l->slots,
                                    .separates = settings->sink.audio != NULL,
                                    .enhances = settings->sink.enhanced != NULL};
    block_stems_start(&l->stems, arena);
    return arena->failed || clusters_failed(&l->clusters) ? NULL : &l->base;
}
