#include "scene/causal/block_inference.h"

#include "scene/causal/tuning.h"
#include "scene/locate/tuning.h"
#include "scene/spatial_kernels.h"

/* How closely a manifold's steering vectors round a track fit the bins that hold direct sound. */
static double direct_fit(struct tape *tape, const struct manifold *manifold,
                         const struct channel_spectra *spectra, tyto_point direction) {
    const int *ring = manifold->sphere->neighbour[nearest_direction(manifold->sphere, direction)];
    float *unit = TAPE_NEW(tape, float, 2 * spectra->channels * SHORT_STRIDE), fit[SHORT_STRIDE];
    int choice[SHORT_STRIDE];
    double sum = 0;
    for (int bin = 1; bin <= VOTE_BINS; bin++) {
        whiten_bin(manifold, 2 * bin, spectra, bin, unit, fit);
        spatial_kernels()->vote(spectra->channels, SHORT_STRIDE, unit,
                                steering_at(manifold, 2 * bin, 0), ring, RING, choice, fit);
        spatial_kernels()->calibrate(SHORT_STRIDE, fit_exponent(manifold, 2 * bin), fit);
        for (int t = 0; t < SHORT_STRIDE; t++) {
            sum += square(0.1 / (1.03 - fit[t]));
        }
    }
    return sum;
}

static void weigh_baffles(struct tape *tape, struct front_end *front_end, const struct block *block,
                          const struct online_track *tracks) {
    if (!weighs_baffles(front_end)) {
        return;
    }
    for (const struct online_track *t = tracks; t < tracks + front_end->model->design.slots; t++) {
        for (int i = 0; i < front_end->baffles && t->point.confidence > TRUSTED_CONFIDENCE; i++) {
            front_end->evidence[i] +=
                direct_fit(tape, front_end->manifold[i], &block->votes, t->point.measured);
        }
    }
    front_end->is_settled =
        fabs(front_end->evidence[0] - front_end->evidence[1]) > SETTLED_EVIDENCE;
}

struct block_inference infer_block(struct tape *tape, const struct block_stfts *stfts,
                                   struct channel_selection *selection, const float *samples,
                                   size_t stride, struct online_track *tracks) {
    struct front_end *front_end = &selection->front_end;
    const struct scene_model *model = front_end->model;
    const struct manifold *manifold = front_end->manifold[likeliest_baffle(front_end)];
    const struct heard_channels *heard = &selection->heard;
    size_t length = (size_t)(BLOCK_HOPS + 1) * stfts->cells.size / 2;
    float *mixture = TAPE_NEW(tape, float, heard->count *length);
    for (int i = 0; i < heard->count; i++) {
        for (size_t t = 0; t < length; t++) {
            mixture[i * length + t] = heard->gain[i] * samples[heard->channel[i] * stride + t];
        }
    }
    const struct block *block = transform_blocks(tape, stfts, mixture, heard->count, length, 1);
    const struct tensor *map = locate_blocks(tape, model, manifold, block, 1).map;
    struct block_inference inference = {.power_gain = block->power_gain};
    inference.input = describe_blocks(tape, manifold, block, map, model->design.slots, tracks);
    inference.outputs = run_separator(tape, &model->separator, &inference.input);
    weigh_baffles(tape, front_end, block, tracks);
    return inference;
}

double step_power(const struct block_inference *inference, int hop, int slot, int step) {
    const float *mask = tensor_row(inference->outputs.masks, slot),
                *power = inference->input.power->value;
    double energy = 0;
    for (int band = 0; band < BANDS; band++) {
        int first = (band * BLOCK_STEPS + step) * TOKEN_CELLS;
        for (int i = first; i < first + TOKEN_CELLS; i++) {
            energy += square(mask[i]) * power[i];
        }
    }
    /* Each bin also stands for its negative frequency. */
    return 2 * energy / inference->power_gain / (STEP_HOPS * hop);
}
