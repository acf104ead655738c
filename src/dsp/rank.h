/* How many eigenvalues of a sample covariance stand out from white noise. */
#ifndef TYTO_DSP_RANK_H
#define TYTO_DSP_RANK_H

struct signal_rank {
    int rank;
    double noise; /* the mean of the other eigenvalues */
};

/* From the `known` largest values, which fall, and the sums of the others and of their squares.
 * Values below `zero` are rounding errors. No snapshot count is needed. */
struct signal_rank signal_rank_of_largest(const double *values, int known, int size, double sum,
                                          double sum_of_squares, double zero);

#endif
