#include "scene/steered/track_head.h"

#include "nn/im2col.h"
#include "scene/network/hybrid.h"

/* For each half of a step, the object's level and its share of the mixture's; then its youth. */
enum { HALVES = 2, LEVEL_CUES = 2 * HALVES + 1 };

struct track_head declare_track_head(struct weights *w, const struct scene_design *design) {
    int narrow = design->direction_width, width = 4 * narrow;
    struct track_head head;
    head.narrow = declare_linear(w, "course.narrow", design->width, narrow, 2);
    head.gather = declare_linear(w, "course.gather", BANDS * narrow, width, 2);
    head.embedding = declare_linear(w, "course.embedding", TRACK_CUES + LEVEL_CUES, width, 1.5F);
    for (int i = 0; i < TRACK_LAYERS; i++) {
        head.mixer[i] = declare_mamba(w, part_name(w, "course", i, "mixer"), width,
                                      2 * design->mamba_width, design->mamba_state);
    }
    head.norm = declare_layer_norm(w, "course.norm", width, SCENE_EPSILON);
    head.hidden = declare_linear(w, "course.hidden", width, width, 2);
    head.out = declare_linear(w, "course.out", width, TRACK_COLUMNS, 1);
    return head;
}

static struct tensor *describe_steps(struct tape *tape, const struct steered_input *input,
                                     const struct tensor *masks) {
    struct tensor *cues = new_constant(tape, input->objects * input->steps, LEVEL_CUES);
    for (int row = 0; row < cues->rows; row++) {
        const float *mask = tensor_row(masks, row / input->steps);
        float own[HALVES] = {0}, all[HALVES] = {0}, *out = tensor_row(cues, row);
        for (int band = 0; band < BANDS; band++) {
            int at = (band * input->steps + row % input->steps) * TOKEN_CELLS;
            for (int i = 0; i < TOKEN_CELLS; i++) {
                float power = input->power->value[at + i];
                all[i % STEP_HOPS / HALVES] += power;
                own[i % STEP_HOPS / HALVES] += power * mask[at + i] * mask[at + i];
            }
        }
        for (int half = 0; half < HALVES; half++) {
            out[half] = log10f(own[half] / STFT_HOP + 1e-5F) + 2;
            out[HALVES + half] = log10f(own[half] / (all[half] + 1e-6F) + 1e-3F) + 1;
        }
        float age = input->ages->value[row];
        out[2 * HALVES] = age > 0 ? 3 / age : -2;
    }
    return cues;
}

struct tensor *run_track_head(struct tape *tape, const struct track_head *head,
                              const struct steered_input *input, struct tensor *tokens,
                              const struct tensor *masks) {
    struct tensor *cues = join(tape, input->cues, describe_steps(tape, input, masks));
    struct tensor *x = activate(tape, GELU, linear(tape, &head->narrow, tokens));
    x = convolve(
        tape, &head->gather, x,
        image_im2col(tape, input->objects, unpadded(BANDS, BANDS), unpadded(input->steps, 1)));
    x = add(tape, x, linear(tape, &head->embedding, cues));
    for (int i = 0; i < TRACK_LAYERS; i++) {
        x = mamba(tape, &head->mixer[i], x, input->steps, false);
    }
    x = activate(tape, GELU, linear(tape, &head->hidden, normalise(tape, &head->norm, x)));
    return linear(tape, &head->out, x);
}
