/* The linker's --wrap sends the library's calls through here, so the product needs no hooks. */
#include "scene/causal/classification.h"
#include "scene/objects/fragments.h"
#include "trace.h"
#include "tyto/scene.h"

#include <stdio.h>

#define WRAP(function)                                                                             \
    __typeof__(function) real_##function __asm__("__real_" #function),                             \
        traced_##function __asm__("__wrap_" #function)
WRAP(add_to_turn);
WRAP(bind_turns);
WRAP(follow_turns);
WRAP(add_fragments);
WRAP(associate);
WRAP(remember_cells);

/* The files are NULL during a replay. */
static struct recorder {
    FILE *trace, *masks;
    int blocks;
} recorder;

static void write_step(const struct clusters *clusters, const struct trace_step *step) {
    if (recorder.trace) {
        if (ftell(recorder.trace) == 0) {
            const struct priors *priors = clusters->priors;
            struct trace_head head = {.classes = priors->classes,
                                      .dimensions = priors->receiver.dimensions,
                                      .normal = priors->receiver.normal};
            memcpy(head.speech, priors->speech, sizeof head.speech);
            fwrite(&head, sizeof head, 1, recorder.trace);
        }
        fwrite(step, sizeof *step, 1, recorder.trace);
    }
}

static void write_mask(int turn, int first_hop, int steps, const float *mask) {
    const int head[] = {turn, first_hop, steps * STEP_HOPS};
    fwrite(head, sizeof head, 1, recorder.masks);
    for (int subband = 0; subband < SUBBANDS; subband++) {
        for (int hop = 0; hop < steps * STEP_HOPS; hop++) {
            fputc((int)(UINT8_MAX * fminf(mask[cell_at(steps, subband, hop)], 1)), recorder.masks);
        }
    }
}

int traced_add_to_turn(struct clusters *clusters, int turn, const struct profile *part) {
    int given = real_add_to_turn(clusters, turn, part);
    write_step(clusters,
               &(struct trace_step){.kind = ADD_STEP, .turn = given, .other = turn, .part = *part});
    return given;
}

void traced_bind_turns(struct clusters *clusters, int first, int second, struct bond bond) {
    real_bind_turns(clusters, first, second, bond);
    if (first != second) {
        write_step(clusters, &(struct trace_step){
                                 .kind = BIND_STEP, .turn = first, .other = second, .bond = bond});
    }
}

void traced_follow_turns(struct clusters *clusters, int frame) {
    real_follow_turns(clusters, frame);
    write_step(clusters, &(struct trace_step){.kind = FOLLOW_STEP, .frame = frame});
}

void traced_add_fragments(struct clusters *clusters, const struct inference *inference,
                          struct chunk_span span, const struct likeness *likeness,
                          struct chunk_turns *turns) {
    real_add_fragments(clusters, inference, span, likeness, turns);
    for (int i = 0; i < inference->objects; i++) {
        const struct inferred_object *object = &inference->object[i];
        write_mask(turns->turn[i], (int)lround((double)span.first * FRAME_SAMPLES / STFT_HOP),
                   count_steps(span.frames), object->mask);
        for (int frame = span.kept_from; frame < span.kept_to; frame++) {
            if (object->active[frame - span.first]) {
                write_step(clusters, &(struct trace_step){.kind = SOUND_STEP,
                                                          .turn = turns->turn[i],
                                                          .frame = frame});
            }
        }
    }
    write_step(clusters, &(struct trace_step){.kind = FOLLOW_STEP, .frame = span.kept_to});
}

bool traced_associate(struct clusters *clusters, struct slot_turn *slots, int slot, int frame,
                      struct observation *seen) {
    bool sounds = real_associate(clusters, slots, slot, frame, seen);
    if (sounds) {
        write_step(clusters, &(struct trace_step){
                                 .kind = SOUND_STEP, .turn = slots[slot].turn, .frame = frame});
    }
    return sounds;
}

void traced_remember_cells(struct recent_cells *recent, const struct slot_turn *slots,
                           const struct tensor *power, float power_gain,
                           const struct tensor *masks) {
    real_remember_cells(recent, slots, power, power_gain, masks);
    int first_hop = recorder.blocks++ * BLOCK_HOPS;
    for (int slot = 0; slot < masks->rows; slot++) {
        if (slots[slot].turn != NO_TURN &&
            (slots[slot].sounded_until + 1) * FRAME_SAMPLES > first_hop * STFT_HOP) {
            write_mask(slots[slot].turn, first_hop, BLOCK_STEPS, tensor_row(masks, slot));
        }
    }
}

bool tyto_record_trace(const char *input, const char *array, bool low_latency,
                       const char *trace_path, const char *masks_path) {
    tyto_context *context = tyto_context_create();
    tyto_scene_result *result = NULL;
    tyto_scene_options options = {.array = {.name = array, .trust_channels = true},
                                  .low_latency = low_latency};
    recorder =
        (struct recorder){.trace = fopen(trace_path, "wb"), .masks = fopen(masks_path, "wb")};
    bool done =
        context && recorder.trace && recorder.masks &&
        tyto_scene_inputs(context, &(tyto_input){.path = input}, 1, &options, &result) == TYTO_OK;
    done &= !recorder.trace || fclose(recorder.trace) == 0;
    done &= !recorder.masks || fclose(recorder.masks) == 0;
    recorder = (struct recorder){0};
    tyto_scene_destroy(result);
    tyto_context_destroy(context);
    return done;
}
