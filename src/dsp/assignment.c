#include "dsp/assignment.h"

#include "base/common.h"

#include <math.h>

/* The Hungarian method by shortest augmenting paths. Column `size` is a virtual one that holds
 * the row being placed. */
struct matching {
    int size;
    const double *cost;
    double row_price[MAX_ASSIGNMENT], column_price[MAX_ASSIGNMENT + 1];
    int row_of[MAX_ASSIGNMENT + 1], came_from[MAX_ASSIGNMENT + 1];
};

static int find_free_column(struct matching *m) {
    double slack[MAX_ASSIGNMENT + 1];
    bool reached[MAX_ASSIGNMENT + 1] = {false};
    for (int j = 0; j <= m->size; j++) {
        slack[j] = INFINITY;
    }
    int column = m->size;
    while (m->row_of[column] >= 0) {
        reached[column] = true;
        int row = m->row_of[column], nearest = -1;
        for (int j = 0; j < m->size; j++) {
            if (reached[j]) {
                continue;
            }
            double reduced = m->cost[row * m->size + j] - m->row_price[row] - m->column_price[j];
            if (!(reduced >= slack[j])) {
                slack[j] = reduced;
                m->came_from[j] = column;
            }
            if (nearest < 0 || slack[j] < slack[nearest]) {
                nearest = j;
            }
        }
        double step = slack[nearest];
        for (int j = 0; j <= m->size; j++) {
            if (reached[j]) {
                m->row_price[m->row_of[j]] += step;
                m->column_price[j] -= step;
            } else {
                slack[j] -= step;
            }
        }
        column = nearest;
    }
    return column;
}

void solve_assignment(int size, const double *cost, int *column_of_row) {
    struct matching m = {.size = size, .cost = cost};
    for (int j = 0; j < size; j++) {
        m.row_of[j] = -1;
    }
    for (int row = 0; row < size; row++) {
        m.row_of[size] = row;
        for (int j = find_free_column(&m); j != size; j = m.came_from[j]) {
            m.row_of[j] = m.row_of[m.came_from[j]];
        }
    }
    for (int j = 0; j < size; j++) {
        column_of_row[m.row_of[j]] = j;
    }
}
