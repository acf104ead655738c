/* How many eigenvalues of a sample covariance stand out from white noise. */
#ifndef TYTO_DSP_RANK_H
#define TYTO_DSP_RANK_H

struct signal_rank {
    int rank;
    double noise; /* the mean of the other eigenvalues */
};

/* `values` fall. Those below `zero` are rounding errors. No snapshot count is needed. */
struct signal_rank signal_rank(const double *values, int size, double zero);

#endif
