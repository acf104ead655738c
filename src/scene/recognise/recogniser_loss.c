#include "scene/recognise/recogniser_loss.h"

#include "scene/network/losses.h"
#include "scene/recognise/recogniser.h"
#include "scene/recognise/tuning.h"

double shares_loss(struct tape *tape, struct tensor *logits, const struct tensor *shares,
                   double weight) {
    double loss = 0;
    for (int row = 0; row < logits->rows; row++) {
        const float *share = tensor_row(shares, row);
        for (int i = 0; i < logits->columns; i++) {
            if (share[i] > 0) {
                loss += cross_entropy(logits->columns, tensor_row(logits, row), i, LABEL_SMOOTHING,
                                      weight * share[i], gradient_row(tape, logits, row));
            }
        }
    }
    return loss;
}

static double pair_loss(struct tape *tape, struct tensor *embeddings, int first, int second,
                        bool same, double weight) {
    const float *a = tensor_row(embeddings, first), *b = tensor_row(embeddings, second);
    double aa = row_kernels()->dot(EMBEDDING, a, a) + 1e-6,
           bb = row_kernels()->dot(EMBEDDING, b, b) + 1e-6;
    double ab = row_kernels()->dot(EMBEDDING, a, b), scale = COSINE_SCALE / sqrt(aa * bb);
    float slope = 0;
    double loss =
        binary_cross_entropy(scale * ab - COSINE_SCALE * NEUTRAL_COSINE, same, weight, &slope);
    float *da = gradient_row(tape, embeddings, first), *db = gradient_row(tape, embeddings, second);
    for (int i = 0; da && db && i < EMBEDDING; i++) {
        da[i] += (float)(slope * scale * (b[i] - a[i] * ab / aa));
        db[i] += (float)(slope * scale * (a[i] - b[i] * ab / bb));
    }
    return loss;
}

double origin_loss(struct tape *tape, struct tensor *embeddings, const struct tensor *origins) {
    const float *origin = origins->value;
    int sounds = origins->rows, pairs[2] = {0};
    for (int i = 0; i < sounds; i++) {
        for (int j = 0; j < i; j++) {
            pairs[origin[i] == origin[j]] += origin[i] >= 0 && origin[j] >= 0;
        }
    }
    double loss = 0;
    for (int i = 0; i < sounds; i++) {
        for (int j = 0; j < i; j++) {
            bool same = origin[i] == origin[j];
            if (origin[i] >= 0 && origin[j] >= 0) {
                loss += pair_loss(tape, embeddings, i, j, same,
                                  EXAMPLE_WEIGHT * PAIR_WEIGHT * pairs[1] / pairs[same]);
            }
        }
    }
    return loss;
}
