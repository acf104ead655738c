#include "scene/network/losses.h"

#include "scene/scene.h"

float *gradient_row(struct tape *tape, struct tensor *tensor, size_t row) {
    return tape->gradient ? gradient_of(tape, tensor) + row * tensor->columns : NULL;
}

void softmax(int count, const float *logits, float *probabilities) {
    float largest = logits[0], sum = 0;
    for (int i = 1; i < count; i++) {
        largest = fmaxf(largest, logits[i]);
    }
    for (int i = 0; i < count; i++) {
        probabilities[i] = expf(fmaxf(logits[i] - largest, -80));
        sum += probabilities[i];
    }
    for (int i = 0; i < count; i++) {
        probabilities[i] /= sum;
    }
}

double cross_entropy(int classes, const float *logits, int wanted, double smoothing, double weight,
                     float *gradient) {
    float probabilities[MAX_CLASSES + 1];
    softmax(classes, logits, probabilities);
    double loss = 0;
    for (int i = 0; i < classes; i++) {
        double share = smoothing / classes + (i == wanted ? 1 - smoothing : 0);
        loss -= share > 0 ? share * logf(probabilities[i]) : 0;
        if (gradient) {
            gradient[i] += (float)(weight * (probabilities[i] - share));
        }
    }
    return weight * loss;
}

double binary_cross_entropy(double logit, double wanted, double weight, float *gradient) {
    if (gradient) {
        *gradient += (float)(weight * (logistic(logit) - wanted));
    }
    return weight * (fmax(logit, 0) + log1p(exp(-fabs(logit))) - wanted * logit);
}
