#ifndef TYTO_DSP_ASSIGNMENT_H
#define TYTO_DSP_ASSIGNMENT_H

enum { MAX_ASSIGNMENT = 64 };

/* Gives each row of the finite cost[size][size] a column of its own, at least total cost. */
void solve_assignment(int size, const double *cost, int *column_of_row);

#endif
