#include "scene/causal/classification.h"

#include "scene/objects/tuning.h"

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

void remember_cells(struct recent_cells *recent, const struct association *association,
                    const struct tensor *power, float power_gain, const struct tensor *masks) {
    append_block(recent->power, BAND_CELLS - BLOCK_CELLS, power->value, 1 / power_gain);
    for (int slot = 0; slot < masks->rows; slot++) {
        const struct known_sound *sound = association->slot[slot].sound;
        /* A sound may have begun in the block before the one in which it is noticed. */
        int kept = sound && sound == recent->sound[slot] ? BAND_CELLS - BLOCK_CELLS : BLOCK_CELLS;
        append_block(recent->mask[slot], kept, tensor_row(masks, slot), 1);
        recent->sound[slot] = sound;
    }
}

static void recognise(struct tape *tape, const struct scene_model *model, const float *power,
                      const float *mask, struct known_sound *sound) {
    struct tape_mark mark = tape->top;
    float *scaled = TAPE_NEW(tape, float, REMEMBERED_CELLS);
    row_kernels()->times(REMEMBERED_CELLS, mask, power, scaled, false);
    double energy = row_kernels()->dot(REMEMBERED_CELLS, mask, scaled) + 1e-30;
    for (int i = 0; i < REMEMBERED_CELLS; i++) {
        scaled[i] = (float)fmin(power[i] / energy, 1e20);
    }
    struct tensor *features = new_constant(tape, SUBBANDS * CLASSIFIED_STEPS, SOUND_FEATURES);
    describe_sound(tape, scaled, mask, CLASSIFIED_STEPS, features, 0);
    const struct tensor *logits = run_recogniser(tape, &model->recogniser, features, 1).classes;
    /* The first runs have heard little, and count for little. */
    double weight = max_int(sound->unnamed_frames, 1) *
                    min_int(sound->profile.frames, 2 * FRAME_RATE) * pow(energy, LOUDNESS_WEIGHT);
    for (int i = 0; i < logits->columns; i++) {
        sound->profile.class_logits[i] += (float)weight * logits->value[i];
    }
    sound->profile.weight += weight;
    sound->unnamed_frames = 0;
    tape->top = mark;
}

void classify_sounds(struct tape *tape, const struct scene_model *model,
                     const struct recent_cells *recent, struct association *association,
                     int frame) {
    bool has_run = false; /* once a block is enough, but for new sounds */
    for (int slot = 0; slot < model->design.slots; slot++) {
        struct known_sound *sound = association->slot[slot].sound;
        if (!sound || !sound->is_real) {
            continue;
        }
        int due = frame - sound->profile.last_frame > SHORT_PAUSE
                      ? 1
                      : min_int(1 + sound->profile.frames / 3, CLASSIFIED_FRAMES);
        if (sound->profile.weight == 0 || (!has_run && sound->unnamed_frames >= due)) {
            recognise(tape, model, recent->power, recent->mask[slot], sound);
            has_run = true;
        }
    }
}
