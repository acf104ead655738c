/* Covariance matrix fitting (Yardibi et al. 2008): the powers x, none negative, that bring the sum
 * of x_j h_j h_j^H closest to the CSM, by least squares over its lower triangle.
 *
 * The regressors h_j h_j^H are never formed. The product of one with the CSM is a beam, h_j^H C
 * h_j, and that of two is |h_j^H h_k|^2. Both count each entry off the diagonal twice, so the
 * diagonal is made to count twice, or not at all. */
#include "map/methods/bins.h"

#include "dsp/lars.h"

/* This is Acoular's default. Stopping there also keeps the powers from growing without bound where
 * sources lie between the points. */
enum { USUAL_STEPS = 500 };

struct regressors {
    const struct bin_work *bin;
    const float *transfer;
    float diagonal_weight;
    float *scale; /* [points]: This brings each to unit length. */
};

static bool gram_column(void *user, int point, float *products) {
    const struct regressors *r = user;
    const struct focus *focus = r->bin->focus;
    double complex transfer[MAX_CHANNELS];
    struct rank_one packed;
    copy_lane(focus, r->transfer, point, transfer);
    pack_rank_one(focus, transfer, false, &packed);
    for (int i = 0; i < focus->rows; i++) {
        packed.own[i] *= 1 - r->diagonal_weight;
    }
    for (int first = 0; first < focus->points; first += TILE) {
        beam_kernels()->rank_one_form(focus->rows, packed.vector, packed.own,
                                      lane_of(focus, r->transfer, first), products + first);
    }
    float own = r->scale[point];
    for (int i = 0; i < focus->tiles * TILE; i++) {
        products[i] *= own * r->scale[i];
    }
    return !task_cancelled(r->bin->task);
}

static float unit_scale(const struct regressors *r, int point) {
    double complex transfer[MAX_CHANNELS];
    copy_lane(r->bin->focus, r->transfer, point, transfer);
    double sum = 0, diagonal = 0;
    for (int i = 0; i < r->bin->focus->microphones; i++) {
        sum += norm2(transfer[i]);
        diagonal += square(norm2(transfer[i]));
    }
    double norm = square(sum) + (r->diagonal_weight - 1) * diagonal;
    return norm > 0 ? (float)(1 / sqrt(norm)) : 0;
}

static void cmf_bin(const struct bin_work *bin, double *map) {
    const struct focus *focus = bin->focus;
    int size = focus->tiles * TILE;
    struct regressors r = {.bin = bin,
                           .transfer = transfer_all(bin),
                           .diagonal_weight = bin->beamformer->keep_diagonal ? 2 : 0,
                           .scale = NEW(bin->arena, float, size)};
    for (int i = 0; i < focus->microphones; i++) {
        bin->matrix[i * focus->microphones + i] *= r.diagonal_weight;
    }
    const float *packed = pack_matrix(bin, 1, true);
    float *with_data = NEW(bin->arena, float, size);
    double *weights = NEW(bin->arena, double, size);
    if (bin->arena->failed) {
        return;
    }
    form_all(focus, packed, r.transfer, with_data);
    for (int i = 0; i < size; i++) {
        r.scale[i] = unit_scale(&r, i);
        with_data[i] *= r.scale[i];
    }
    struct lars_problem problem = {.size = size,
                                   .with_data = with_data,
                                   .gram_column = gram_column,
                                   .user = &r,
                                   .steps = iterations_or(bin, USUAL_STEPS)};
    bin->arena->failed |= !positive_lars(&problem, weights);
    for (int i = 0; i < focus->points; i++) {
        map[i] = weights[i] * r.scale[i];
    }
}

bool cmf(const struct method_input *input, struct band_findings *findings) {
    return sum_bins(input, cmf_bin, NULL, findings->map);
}
