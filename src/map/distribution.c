#include "map/distribution.h"

#include "array/geometry.h"

/* Each neighbour adds this share of its offset squared to a point's variance. Even steps along a
 * line then leave a ripple under 0.1 dB. */
#define NEIGHBOUR_SHARE 0.15
#define WIDEST_GAP 1.5 /* A neighbour counts as at most this many times as far as the nearest. */
#define REACH 4.5      /* Beyond this many standard deviations, a Gaussian is 44 dB down. */
enum { LINE_NEIGHBOURS = 2, PANEL_NEIGHBOURS = 4 };

struct gaussian {
    tyto_point centre;
    double xx, xy, yy; /* This is its covariance. */
};

/* Gives the offset of the nearest row of the same source that is farther than `beyond`. */
static tyto_point next_neighbour(const struct grid *grid, const tyto_band *band,
                                 const tyto_source *row, double beyond) {
    tyto_point place = source_place(grid, row), nearest = {0};
    double least = INFINITY;
    for (int i = 0; i < band->source_count; i++) {
        tyto_point offset = point_minus(source_place(grid, &band->sources[i]), place);
        double apart = hypot(offset.x, offset.y);
        if (band->sources[i].source == row->source && apart > beyond && apart < least) {
            least = apart;
            nearest = (tyto_point){offset.x, offset.y, 0};
        }
    }
    return nearest;
}

static struct gaussian spread_of(const struct grid *grid, const tyto_band *band,
                                 const tyto_source *row, double blur) {
    struct gaussian spread = {
        .centre = source_place(grid, row), .xx = square(blur), .yy = square(blur)};
    int neighbours = is_line(row) ? LINE_NEIGHBOURS : PANEL_NEIGHBOURS;
    double apart = 0, nearest = INFINITY;
    for (int k = 0; row->extended && k < neighbours; k++) {
        tyto_point offset = next_neighbour(grid, band, row, apart);
        apart = hypot(offset.x, offset.y);
        if (apart == 0) {
            break;
        }
        nearest = fmin(nearest, apart);
        double share = NEIGHBOUR_SHARE * square(fmin(WIDEST_GAP * nearest / apart, 1));
        spread.xx += share * offset.x * offset.x;
        spread.xy += share * offset.x * offset.y;
        spread.yy += share * offset.y * offset.y;
    }
    return spread;
}

static double determinant_of(const struct gaussian *g) {
    return g->xx * g->yy - square(g->xy);
}

/* Adds a Gaussian of this height to the map, unless that is NULL, and gives its sum. */
static double add_gaussian(const struct grid *grid, const struct gaussian *g, double height,
                           float *map) {
    double reach_x = REACH * sqrt(g->xx), reach_y = REACH * sqrt(g->yy), sum = 0;
    struct grid_window window =
        grid_window(grid, &(tyto_region){g->centre.x - reach_x, g->centre.x + reach_x,
                                         g->centre.y - reach_y, g->centre.y + reach_y});
    for (int column = 0; column < window.columns; column++) {
        int first = window.first + column * grid->ny;
        for (int i = first; i < first + window.rows; i++) {
            tyto_point d = point_minus(grid_node(grid, i), g->centre);
            double squared =
                (g->yy * d.x * d.x - 2 * g->xy * d.x * d.y + g->xx * d.y * d.y) / determinant_of(g);
            double value = squared < square(REACH) ? height * exp(-squared / 2) : 0;
            sum += value;
            if (map) {
                map[i] += (float)value;
            }
        }
    }
    return sum;
}

void deposit_rows(const struct grid *grid, const tyto_band *band, float *map) {
    for (int i = 0; i < band->source_count; i++) {
        const tyto_source *row = &band->sources[i];
        struct gaussian spread = spread_of(grid, band, row, grid_step(grid) / 2);
        double sum = row->extended ? add_gaussian(grid, &spread, 1, NULL) : 0;
        if (sum > 0) {
            add_gaussian(grid, &spread, row->power / sum, map);
        } else {
            map[grid_nearest(grid, row)] += (float)row->power;
        }
    }
}

void blur_rows(const struct grid *grid, const tyto_band *band, double blur, float *map) {
    for (int i = 0; i < band->source_count; i++) {
        struct gaussian spread = spread_of(grid, band, &band->sources[i], blur);
        add_gaussian(grid, &spread,
                     band->sources[i].power * square(blur) / sqrt(determinant_of(&spread)), map);
    }
}
