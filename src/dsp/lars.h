/* Least squares with weights that are not negative, by least-angle regression with the lasso's
 * changes (Efron et al. 2004). It needs only the columns of the Gram matrix that it takes in. */
#ifndef TYTO_DSP_LARS_H
#define TYTO_DSP_LARS_H

#include <stdbool.h>

struct lars_problem {
    int size;               /* There are this many regressors, each of unit length or zero. */
    const float *with_data; /* [size]: their products with the data */
    /* Writes the products[size] of one regressor with all. False stops the work. */
    bool (*gram_column)(void *user, int index, float *products);
    void *user;
    int steps; /* Each step takes in or drops one regressor. */
};

/* Writes weights[size] over zeros: the least-squares solution or, if the steps run out first, the
 * lasso's for the penalty that they have reached. False if memory runs out. */
bool positive_lars(const struct lars_problem *problem, double *weights);

#endif
