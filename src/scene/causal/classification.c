#include "scene/causal/classification.h"

enum { BAND_CELLS = CLASSIFIED_STEPS * TOKEN_CELLS, BLOCK_CELLS = BLOCK_STEPS * TOKEN_CELLS };

/* Of what it had, it keeps the last `kept` cells of each band. */
static void append_block(float *layer, int kept, const float *block, float scale) {
    for (float *band = layer; band < layer + REMEMBERED_CELLS; band += BAND_CELLS) {
        float *newest = band + BAND_CELLS - BLOCK_CELLS;
        memmove(newest - kept, newest - kept + BLOCK_CELLS, kept * sizeof(float));
        memset(band, 0, (newest - kept - band) * sizeof(float));
        for (int i = 0; i < BLOCK_CELLS; i++) {
            newest[i] = scale * *block++;
        }
    }
}

void remember_cells(struct recent_cells *recent, const struct slot_turn *slots,
                    const struct tensor *power, float power_gain, const struct tensor *masks) {
    append_block(recent->power, BAND_CELLS - BLOCK_CELLS, power->value, 1 / power_gain);
    for (int slot = 0; slot < masks->rows; slot++) {
        /* A sound may have begun in the block before the one in which it is noticed. */
        bool goes_on = slots[slot].turn != NO_TURN && slots[slot].turn == recent->turn[slot];
        int steps = goes_on ? recent->steps[slot] : BLOCK_STEPS;
        recent->steps[slot] = min_int(steps + BLOCK_STEPS, CLASSIFIED_STEPS);
        recent->turn[slot] = slots[slot].turn;
        append_block(recent->mask[slot], (recent->steps[slot] - BLOCK_STEPS) * TOKEN_CELLS,
                     tensor_row(masks, slot), 1);
    }
}

static struct description describe_slot(struct tape *tape, const struct scene_model *model,
                                        const struct priors *priors,
                                        const struct recent_cells *recent, int slot) {
    bool heard[CLASSIFIED_STEPS * STEP_HOPS];
    for (int hop = 0; hop < COUNT_OF(heard); hop++) {
        heard[hop] = hop / STEP_HOPS >= CLASSIFIED_STEPS - recent->steps[slot];
    }
    struct masked_cells sound = {
        .power = recent->power, .mask = recent->mask[slot], .steps = CLASSIFIED_STEPS};
    struct description description = measure_sound(sound, heard);
    /* The recogniser expects about unit power. */
    float *scaled = TAPE_NEW(tape, float, REMEMBERED_CELLS);
    for (int i = 0; i < REMEMBERED_CELLS; i++) {
        scaled[i] = (float)fmin(recent->power[i] / (description.power + 1e-30), 1e20);
    }
    sound.power = scaled;
    recognise_sound(tape, model, sound, &description);
    recognise_voice(tape, priors, sound, heard, &description);
    return description;
}

void classify_turns(struct tape *tape, const struct scene_model *model,
                    const struct recent_cells *recent, struct clusters *clusters,
                    struct slot_turn *slots, int frame) {
    bool has_run = false; /* once a block is enough, but for new turns */
    for (int slot = 0; slot < model->design.slots; slot++) {
        struct slot_turn *own = &slots[slot];
        const struct turn *turn = find_turn(clusters, own->turn);
        if (!turn || turn->is_settled || own->undescribed_frames == 0) {
            continue;
        }
        int frames = turn->profile.frames;
        bool is_due = frame - own->sounded_until > 1 ||
                      own->undescribed_frames >= min_int(1 + frames / 2, CLASSIFIED_FRAMES);
        if (turn->profile.weight == 0 || (is_due && !has_run)) {
            struct tape_mark mark = tape->top;
            struct description description =
                describe_slot(tape, model, clusters->priors, recent, slot);
            /* The first runs have heard little, and count for little. */
            double share = (double)recent->steps[slot] / CLASSIFIED_STEPS;
            struct profile part = {0};
            describe_profile(clusters->priors->classes, &description,
                             own->undescribed_frames * share, &part);
            add_to_turn(clusters, own->turn, &part);
            own->undescribed_frames = 0;
            has_run = true;
            tape->top = mark;
        }
    }
}
