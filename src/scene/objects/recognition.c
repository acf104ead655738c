#include "scene/objects/recognition.h"

#include "scene/network/losses.h"
#include "scene/simulate/sounds.h"

struct description measure_sound(struct masked_cells sound, const bool *heard) {
    double energy = 0, shared = 1e-30;
    int hops = 0;
    for (int hop = 0; hop < sound.steps * STEP_HOPS; hop++) {
        for (int subband = 0; subband < SUBBANDS && heard[hop]; subband++) {
            int cell = cell_at(sound.steps, subband, hop);
            shared += sound.mask[cell] * sound.power[cell];
            energy += square(sound.mask[cell]) * sound.power[cell];
        }
        hops += heard[hop];
    }
    return (struct description){.power = energy / (hops * STFT_HOP), .clarity = energy / shared};
}

void recognise_sound(struct tape *tape, const struct scene_model *model, struct masked_cells sound,
                     struct description *d) {
    d->class_logits = TAPE_NEW(tape, float, model->design.classes);
    d->timbre = TAPE_NEW(tape, float, EMBEDDING);
    struct tape_mark mark = tape->top;
    struct tensor *features = new_constant(tape, SUBBANDS * sound.steps, SOUND_FEATURES);
    describe_sound(tape, sound.power, sound.mask, sound.steps, features, 0);
    struct recognition found = run_recogniser(tape, &model->recogniser, features, 1);
    memcpy(d->class_logits, found.classes->value, found.classes->columns * sizeof(float));
    memcpy(d->timbre, found.embeddings->value, EMBEDDING * sizeof(float));
    scale_signal(d->timbre, EMBEDDING,
                 1 / sqrt(row_kernels()->dot(EMBEDDING, d->timbre, d->timbre) + 1e-12));
    tape->top = mark;
}

double speech_probability(const struct priors *priors, const float *class_probability) {
    double sum = 0;
    for (int i = 0; i < priors->classes; i++) {
        sum += priors->speech[i] ? class_probability[i] : 0;
    }
    return sum;
}

void recognise_voice(struct tape *tape, const struct priors *priors, struct masked_cells sound,
                     const bool *heard, struct description *d) {
    float probability[MAX_CLASSES];
    softmax(priors->classes, d->class_logits, probability);
    /* This saves the time for sounds that are less like speech than like the average class. */
    if (speech_probability(priors, probability) * priors->classes >= 1) {
        d->voice = TAPE_NEW(tape, float, VOICE_SIZE);
        embed_voice(tape, priors->speaker_network, sound, heard, d->voice);
    }
}
