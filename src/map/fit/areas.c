#include "map/fit/areas.h"

#include "map/fit/tuning.h"

/* Beyond the region, points are sought up to this sine of their angle from the axis. */
#define WIDEST_SINE 0.98
enum { FEWEST_POINTS = 17, MOST_POINTS = 401 };

static int points_along(double width, double step) {
    return (int)clamp(ceil(width / step) + 1, FEWEST_POINTS, MOST_POINTS);
}

static struct scan_area start_area(struct arena *arena, struct grid grid) {
    return (struct scan_area){.grid = grid,
                              .place = NEW(arena, int, grid_size(&grid)),
                              .points = NEW(arena, tyto_point, grid_size(&grid)),
                              .gain = NEW(arena, double, grid_size(&grid))};
}

static void add_to_area(const struct fit_problem *problem, struct scan_area *area, int place,
                        tyto_point point) {
    area->place[area->count] = place;
    area->points[area->count] = point;
    area->count += !is_buried(problem, point);
}

struct scan_area focused(struct arena *arena, const struct fit_problem *problem,
                         struct scan_area area) {
    const struct sound_field *field = problem->task->field;
    if (!arena->failed &&
        focus_create(arena, field, area.points, area.count, TYTO_STEERING_TRUE_LOCATION,
                     &area.focus) &&
        field->has_ground) {
        focus_create_echo(arena, field, field->ground_y, area.points, &area.focus, &area.echo);
    }
    return area;
}

static tyto_point at_inverse_range(const struct fit_problem *problem, tyto_point seen,
                                   double inverse_range) {
    struct fit_point point = point_towards(problem, seen);
    point.value[AXIS_INVERSE_RANGE] = inverse_range;
    return point_position(problem, &point);
}

tyto_point point_of_sines(const struct fit_problem *problem, double x, double y) {
    double height = problem->task->z - problem->centre.z;
    tyto_point line = point_unit((tyto_point){
        x, y, copysign(sqrt(fmax(1 - x * x - y * y, 1 - square(WIDEST_SINE))), height)});
    if (is_in_directions(problem)) {
        return point_plus(problem->centre, point_scaled(line, height));
    }
    tyto_point point = point_plus(problem->centre, point_scaled(line, height / line.z));
    point.z = problem->task->z;
    return point;
}

/* For a flat array, the places are even in the sines of the direction, as the beams are. */
static struct scan_area area_of_directions(struct arena *arena, const struct fit_problem *problem,
                                           double step) {
    bool flat = problem->view.coordinates == COORDINATES_DISC;
    struct grid grid = problem->view;
    grid.region = flat ? (tyto_region){-1, 1, -1, 1} : (tyto_region){-180, 180, -90, 90};
    grid.nx = points_along(flat ? 2 : 2 * PI, step);
    grid.ny = points_along(flat ? 2 : PI, step);
    struct scan_area area = start_area(arena, grid);
    for (int order = 0; order < grid_size(&grid) && !arena->failed; order++) {
        int i = index_along_strips(&grid, order);
        tyto_point node = grid_node(&grid, i);
        if (!flat) {
            add_to_area(problem, &area, i, grid_point(&grid, i));
        } else if (hypot(node.x, node.y) < 1 + step / 2) {
            add_to_area(problem, &area, i, point_of_sines(problem, node.x, node.y));
        }
    }
    return area;
}

struct scan_area area_of_region(struct arena *arena, const struct fit_problem *problem,
                                double beam_width, double inverse_range) {
    const struct map_task *task = problem->task;
    const tyto_region *region = &task->region;
    double step = SEARCH_STEP_BEAMS * beam_width;
    if (is_in_directions(problem)) {
        return area_of_directions(arena, problem, step / (task->z - problem->centre.z));
    }
    /* With its mirror image in a ground, the array is taller. */
    double mirror =
        task->field->has_ground ? 2 * fabs(problem->centre.y - task->field->ground_y) : 0;
    double step_y = step / fmin(1 + mirror / problem->aperture, 4);
    struct grid grid = {.region = *region,
                        .z = task->z,
                        .nx = points_along(region->x_max - region->x_min, step),
                        .ny = points_along(region->y_max - region->y_min, step_y)};
    struct scan_area area = start_area(arena, grid);
    for (int order = 0; order < grid_size(&grid) && !arena->failed; order++) {
        int i = index_along_strips(&grid, order);
        add_to_area(problem, &area, i,
                    at_inverse_range(problem, grid_point(&grid, i), inverse_range));
    }
    return area;
}

struct scan_area area_beyond_region(struct arena *arena, const struct fit_problem *problem,
                                    double beam_width) {
    const struct map_task *task = problem->task;
    int side = points_along(2 * hypot(task->z - problem->centre.z, problem->aperture / 2),
                            SEARCH_STEP_BEAMS * beam_width);
    struct grid sines = {.region = {-1, 1, -1, 1}, .z = 0, .nx = side, .ny = side};
    struct scan_area area = start_area(arena, sines);
    for (int i = 0; i < grid_size(&sines) && !arena->failed; i++) {
        tyto_point sine = grid_point(&sines, i), point = point_of_sines(problem, sine.x, sine.y);
        if (point_length(sine) < WIDEST_SINE && !in_region(&task->region, point)) {
            add_to_area(problem, &area, i, point);
        }
    }
    return area;
}

struct scan_area area_of_points(struct arena *arena, const struct fit_problem *problem,
                                const tyto_point *points, int count) {
    struct scan_area area = start_area(arena, (struct grid){.nx = count, .ny = 1});
    for (int i = 0; i < count && !arena->failed; i++) {
        add_to_area(problem, &area, i, points[i]);
    }
    return focused(arena, problem, area);
}

struct scan_area area_of_ray(struct arena *arena, const struct fit_problem *problem,
                             tyto_point seen) {
    tyto_point points[TILE];
    for (int i = 0; i < TILE; i++) {
        double inverse_range = i == 0 ? 1 : i < 13 ? (i - 0.8) * RAY_STEP : (i - 9) / 2.0;
        points[i] = at_inverse_range(problem, seen, inverse_range);
    }
    return area_of_points(arena, problem, points, TILE);
}

tyto_point area_point(const struct scan_area *area, int place) {
    int i = 0;
    while (area->place[i] != place) {
        i++;
    }
    return area->points[i];
}

void area_steer(const struct scan_area *area, int tile, double wavelength, double reflection,
                float *vectors) {
    size_t size = focus_tile_size(&area->focus);
    focus_steer(&area->focus, tile, wavelength, vectors);
    if (area->echo.tiles > 0) {
        focus_steer(&area->echo, tile, wavelength, vectors + size);
        for (size_t i = 0; i < size; i++) {
            vectors[i] += (float)reflection * vectors[size + i];
        }
    }
}
