#include "map/grid.h"

#include "array/receiver.h"

/* A source counts up to this share of the region's size beyond its edge. */
#define REGION_MARGIN 0.02

static double between(double low, double high, int step, int points) {
    return (low * (points - 1 - step) + high * step) / (points - 1);
}

struct grid grid_of_surface(const struct surface *surface) {
    return (struct grid){.region = surface->region,
                         .z = surface->z,
                         .nx = surface->seen,
                         .ny = 1,
                         .centre = surface->centre,
                         .surface = surface};
}

int grid_shape(const struct grid *grid, int shape[2]) {
    shape[0] = grid->nx;
    shape[1] = grid->ny;
    return grid->surface ? 1 : 2;
}

tyto_point grid_node(const struct grid *grid, int index) {
    if (grid->surface) {
        return seen_on_plane(grid->centre, face_centre(&grid->surface->mesh.face[index]), grid->z);
    }
    const tyto_region *region = &grid->region;
    return (tyto_point){between(region->x_min, region->x_max, index / grid->ny, grid->nx),
                        between(region->y_min, region->y_max, index % grid->ny, grid->ny), grid->z};
}

tyto_point direction_off_axis(double x, double y) {
    double angle = hypot(x, y), scale = angle > 0 ? sin(angle) / angle : 1;
    return (tyto_point){scale * x, scale * y, cos(angle)};
}

tyto_point angles_off_axis(tyto_point direction) {
    double sine = hypot(direction.x, direction.y), angle = atan2(sine, direction.z);
    return sine > 0 ? (tyto_point){angle * direction.x / sine, angle * direction.y / sine, 0}
                    : (tyto_point){angle, 0, 0};
}

bool is_beyond_horizon(const struct grid *grid, tyto_point node) {
    return grid->coordinates == COORDINATES_DISC &&
           hypot(node.x, node.y) > 90 * (1 + 2 * REGION_MARGIN);
}

double grid_beam_width(const struct grid *grid, double metres) {
    return gives_directions(grid->coordinates) ? metres * (180 / PI / (grid->z - grid->centre.z))
                                               : metres;
}

tyto_point node_position(const struct grid *grid, tyto_point node) {
    if (grid->coordinates == COORDINATES_PLANE) {
        return node;
    }
    tyto_point direction = grid->coordinates == COORDINATES_GLOBE
                               ? direction_of(node.x, node.y)
                               : direction_off_axis(node.x * PI / 180, node.y * PI / 180);
    return point_plus(grid->centre, point_scaled(direction, grid->z - grid->centre.z));
}

tyto_point grid_point(const struct grid *grid, int index) {
    if (grid->surface) {
        return face_centre(&grid->surface->mesh.face[index]);
    }
    tyto_point node = grid_node(grid, index);
    return is_beyond_horizon(grid, node) ? grid->centre : node_position(grid, node);
}

int index_along_strips(const struct grid *grid, int order) {
    enum { WIDTH = 4 };
    int strip = order / (WIDTH * grid->ny), within = order % (WIDTH * grid->ny);
    int width = min_int(WIDTH, grid->nx - strip * WIDTH), row = within / width;
    return (strip * WIDTH + within % width) * grid->ny + (strip % 2 ? grid->ny - 1 - row : row);
}

tyto_point grid_place(const struct grid *grid, tyto_point position) {
    tyto_point line = point_minus(position, grid->centre);
    if (grid->coordinates == COORDINATES_GLOBE) {
        return (tyto_point){azimuth_deg(line), elevation_deg(line), 0};
    }
    return grid->coordinates == COORDINATES_DISC ? point_scaled(angles_off_axis(line), 180 / PI)
                                                 : seen_on_plane(grid->centre, position, grid->z);
}

tyto_point *grid_points(struct arena *arena, const struct grid *grid) {
    tyto_point *points = NEW(arena, tyto_point, grid_size(grid));
    for (int index = 0; points && index < grid_size(grid); index++) {
        points[index] = grid_point(grid, index);
    }
    return points;
}

static bool is_peak(const struct grid *grid, const double *values, int index) {
    int x = index / grid->ny, y = index % grid->ny;
    for (int i = max_int(x - 1, 0); i <= min_int(x + 1, grid->nx - 1); i++) {
        for (int j = max_int(y - 1, 0); j <= min_int(y + 1, grid->ny - 1); j++) {
            int other = i * grid->ny + j;
            if (values[other] > values[index] ||
                (values[other] == values[index] && other < index)) {
                return false;
            }
        }
    }
    return true;
}

int grid_peaks(const struct grid *grid, const double *values, int most, int *peaks) {
    int count = 0;
    for (int index = 0; index < grid_size(grid); index++) {
        double to_beat = count == most ? values[peaks[most - 1]] : 0;
        if (!(values[index] > to_beat) || !is_peak(grid, values, index)) {
            continue;
        }
        int place = count < most ? count++ : most - 1;
        for (; place > 0 && values[peaks[place - 1]] < values[index]; place--) {
            peaks[place] = peaks[place - 1];
        }
        peaks[place] = index;
    }
    return count;
}

bool in_region(const tyto_region *region, tyto_point point) {
    double x_margin = REGION_MARGIN * (region->x_max - region->x_min);
    double y_margin = REGION_MARGIN * (region->y_max - region->y_min);
    return point.x >= region->x_min - x_margin && point.x <= region->x_max + x_margin &&
           point.y >= region->y_min - y_margin && point.y <= region->y_max + y_margin;
}

tyto_point source_place(const struct grid *grid, const tyto_source *source) {
    return grid->coordinates == COORDINATES_PLANE
               ? grid_place(grid, source->position)
               : (tyto_point){source->region_x, source->region_y, 0};
}

double grid_step(const struct grid *grid) {
    if (grid->surface) {
        return grid->surface->spacing;
    }
    const tyto_region *region = &grid->region;
    return fmax((region->x_max - region->x_min) / (grid->nx - 1),
                (region->y_max - region->y_min) / (grid->ny - 1));
}

static int nearest_step(double low, double high, int points, double value) {
    return (int)lround(clamp((value - low) / (high - low), 0, 1) * (points - 1));
}

int nearest_node(const struct grid *grid, double x, double y) {
    const tyto_region *region = &grid->region;
    return nearest_step(region->x_min, region->x_max, grid->nx, x) * grid->ny +
           nearest_step(region->y_min, region->y_max, grid->ny, y);
}

int grid_nearest(const struct grid *grid, const tyto_source *source) {
    if (!grid->surface) {
        tyto_point place = source_place(grid, source);
        return nearest_node(grid, place.x, place.y);
    }
    int nearest = 0;
    double least = INFINITY;
    for (int i = 0; i < grid_size(grid); i++) {
        double apart = point_distance(grid_point(grid, i), source->position);
        if (apart < least) {
            least = apart;
            nearest = i;
        }
    }
    return nearest;
}

struct grid_window grid_window(const struct grid *grid, const tyto_region *region) {
    if (grid->surface) {
        return (struct grid_window){.columns = grid->nx, .rows = 1};
    }
    int first = nearest_node(grid, region->x_min, region->y_min),
        last = nearest_node(grid, region->x_max, region->y_max);
    return (struct grid_window){.first = first,
                                .columns = last / grid->ny - first / grid->ny + 1,
                                .rows = last % grid->ny - first % grid->ny + 1};
}
