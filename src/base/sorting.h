#ifndef TYTO_BASE_SORTING_H
#define TYTO_BASE_SORTING_H

/* The value at this share of the way from the least to the greatest, of 1 to MAX_CHANNELS. */
double quantile(const double *values, int count, double share);

/* Of any number, which it sorts. */
double median_of(double *values, int count);

#endif
