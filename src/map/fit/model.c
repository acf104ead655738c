#include "map/fit/model.h"

#include "map/fit/tuning.h"
#include "map/grid.h"

#include <string.h>

struct fit_model model_create(struct arena *arena) {
    struct fit_model model = {.reflection = USUAL_REFLECTION,
                              .levels = NEW(arena, struct fit_levels, FIT_MAX_BINS)};
    for (int bin = 0; model.levels && bin < FIT_MAX_BINS; bin++) {
        model.levels[bin].noise = 1;
        model.levels[bin].samples = 1;
    }
    return model;
}

void model_copy(const struct fit_problem *problem, const struct fit_model *from,
                struct fit_model *to) {
    to->count = from->count;
    to->reflection = from->reflection;
    memcpy(to->point, from->point, from->count * sizeof *to->point);
    memcpy(to->levels, from->levels, problem->bins * sizeof *to->levels);
}

void model_add(const struct fit_problem *problem, struct fit_model *model, struct fit_point point) {
    for (int bin = 0; bin < problem->bins; bin++) {
        model->levels[bin].power[model->count] = LEAST_POWER;
    }
    model->point[model->count++] = point;
}

void model_remove(const struct fit_problem *problem, struct fit_model *model, int point) {
    model->count--;
    model->point[point] = model->point[model->count];
    for (int bin = 0; bin < problem->bins; bin++) {
        model->levels[bin].power[point] = model->levels[bin].power[model->count];
    }
}

int model_merge(const struct fit_problem *problem, struct fit_model *model, int first, int second) {
    int kept = min_int(first, second), removed = max_int(first, second);
    double own = model_share(problem, model, kept), other = model_share(problem, model, removed);
    struct fit_point *point = &model->point[kept];
    for (int axis = 0; axis < POINT_AXES; axis++) {
        point->value[axis] +=
            other / (own + other) * (model->point[removed].value[axis] - point->value[axis]);
    }
    point->freed |= model->point[removed].freed;
    for (int bin = 0; bin < problem->bins; bin++) {
        model->levels[bin].power[kept] += model->levels[bin].power[removed];
    }
    model_remove(problem, model, removed);
    return kept;
}

double model_share(const struct fit_problem *problem, const struct fit_model *model, int point) {
    double sum = 0;
    for (int bin = 0; bin < problem->bins; bin++) {
        sum += model->levels[bin].power[point];
    }
    return sum / problem->bins;
}

unsigned visible_axes(const struct fit_problem *problem) {
    return problem->task->field->sphere.radius > 0          ? FREE_PLACE
           : problem->view.coordinates == COORDINATES_GLOBE ? FREE_PLACE | FREE_DEPTH
                                                            : ~0U;
}

static double relief_at(const struct fit_problem *problem, tyto_point position) {
    return (problem->task->z - problem->centre.z) / (position.z - problem->centre.z) - 1;
}

static struct fit_point point_near_surface(const struct fit_problem *problem, tyto_point position) {
    struct surface_point nearest = surface_nearest(problem->task->surface, position);
    tyto_point seen = seen_on_plane(problem->centre, position, problem->task->z);
    struct fit_point point = {.value = {seen.x, seen.y, 1},
                              .relief = relief_at(problem, nearest.position),
                              .freed = FREE_PLACE};
    /* A cloud's points lie apart, and the surface goes on between them. */
    double gap = problem->task->surface->mesh.is_cloud ? problem->task->surface->spacing : 0;
    if (nearest.distance > hypot(gap, SEARCH_STEP_BEAMS * problem->beam_width / 2)) {
        point.value[AXIS_INVERSE_RANGE] = (1 + relief_at(problem, position)) / (1 + point.relief);
        point.freed |= FREE_DEPTH;
    }
    return point;
}

struct fit_point point_towards(const struct fit_problem *problem, tyto_point seen) {
    const struct surface *surface = problem->task->surface;
    if (!surface) {
        return point_at(problem, seen);
    }
    return (struct fit_point){.value = {seen.x, seen.y, 1},
                              .relief = relief_at(problem, surface_towards(surface, seen).position),
                              .freed = FREE_PLACE};
}

void follow_surface(const struct fit_problem *problem, struct fit_point *point) {
    const struct surface *surface = problem->task->surface;
    if (!surface) {
        return;
    }
    double relief =
        relief_at(problem, surface_nearest(surface, point_position(problem, point)).position);
    if (point->freed & FREE_DEPTH) {
        point->value[AXIS_INVERSE_RANGE] *= (1 + point->relief) / (1 + relief);
    }
    point->relief = relief;
}

struct fit_point point_at(const struct fit_problem *problem, tyto_point position) {
    if (problem->task->surface) {
        return point_near_surface(problem, position);
    }
    double plane = problem->task->z, centre = problem->centre.z;
    tyto_point seen = seen_on_plane(problem->centre, position, plane);
    bool on_plane = position.z == plane;
    double inverse_range = on_plane ? 1 : (plane - centre) / (position.z - centre);
    if (is_in_directions(problem)) {
        tyto_point line = point_minus(position, problem->centre);
        seen = point_plus(problem->centre, point_scaled(angles_off_axis(line), plane - centre));
        on_plane = !(visible_axes(problem) & FREE_DEPTH);
        inverse_range = on_plane ? 1 : (plane - centre) / point_length(line);
    }
    return (struct fit_point){
        .value = {[AXIS_X] = seen.x, [AXIS_Y] = seen.y, [AXIS_INVERSE_RANGE] = inverse_range},
        .freed = FREE_PLACE | (on_plane && !problem->task->free_range ? 0 : FREE_DEPTH)};
}

void keep_along_array(const struct fit_problem *problem, struct fit_point *point) {
    const tyto_region *region = &problem->bounds;
    tyto_point across = {-problem->axis.y, problem->axis.x, 0};
    double off = across.x * (point->value[AXIS_X] - (region->x_min + region->x_max) / 2) +
                 across.y * (point->value[AXIS_Y] - (region->y_min + region->y_max) / 2);
    point->value[AXIS_X] -= off * across.x;
    point->value[AXIS_Y] -= off * across.y;
}

static tyto_point angles_of(const struct fit_problem *problem, const struct fit_point *point) {
    tyto_point arc = {point->value[AXIS_X] - problem->centre.x,
                      point->value[AXIS_Y] - problem->centre.y, 0};
    return point_scaled(arc, 1 / (problem->task->z - problem->centre.z));
}

void keep_in_view(const struct fit_problem *problem, struct fit_point *point) {
    double angle = point_length(angles_of(problem, point)),
           limit = problem->view.coordinates == COORDINATES_DISC ? PI / 2 : PI;
    if (is_in_directions(problem) && angle > limit) {
        double scale =
            (problem->view.coordinates == COORDINATES_DISC ? PI - angle : angle - 2 * PI) / angle;
        point->value[AXIS_X] =
            problem->centre.x + scale * (point->value[AXIS_X] - problem->centre.x);
        point->value[AXIS_Y] =
            problem->centre.y + scale * (point->value[AXIS_Y] - problem->centre.y);
    }
}

tyto_point point_on_plane(const struct fit_problem *problem, const struct fit_point *point) {
    if (!is_in_directions(problem)) {
        return (tyto_point){point->value[AXIS_X], point->value[AXIS_Y], problem->task->z};
    }
    tyto_point angles = angles_of(problem, point);
    return point_plus(problem->centre, point_scaled(direction_off_axis(angles.x, angles.y),
                                                    problem->task->z - problem->centre.z));
}

tyto_point point_position(const struct fit_problem *problem, const struct fit_point *point) {
    tyto_point seen = point_on_plane(problem, point);
    double inverse_range = plane_inverse_range(point);
    return inverse_range == 1
               ? seen
               : point_plus(problem->centre,
                            point_scaled(point_minus(seen, problem->centre), 1 / inverse_range));
}

void point_slopes(const struct fit_problem *problem, const struct fit_point *point,
                  tyto_point slope[3]) {
    double farness = 1 / point->value[AXIS_INVERSE_RANGE];
    slope[AXIS_X] = (tyto_point){1 / plane_inverse_range(point), 0, 0};
    slope[AXIS_Y] = (tyto_point){0, 1 / plane_inverse_range(point), 0};
    slope[AXIS_INVERSE_RANGE] =
        point_scaled(point_minus(problem->centre, point_position(problem, point)), farness);
    tyto_point a = angles_of(problem, point);
    for (int axis = AXIS_X; axis <= AXIS_Y && is_in_directions(problem); axis++) {
        const double step = 1e-5, x = step * (axis == AXIS_X), y = step * (axis == AXIS_Y);
        slope[axis] = point_scaled(
            point_minus(direction_off_axis(a.x + x, a.y + y), direction_off_axis(a.x - x, a.y - y)),
            farness / (2 * step));
    }
}

bool point_in_region(const struct fit_problem *problem, const struct fit_point *point) {
    const struct surface *surface = problem->task->surface;
    if (surface) {
        return is_in_outline(surface, point_on_plane(problem, point));
    }
    return in_region(&problem->task->region,
                     grid_place(&problem->view, point_on_plane(problem, point)));
}

bool is_buried(const struct fit_problem *problem, tyto_point position) {
    const struct sound_field *field = problem->task->field;
    return field->has_ground &&
           (position.y - field->ground_y) * (problem->centre.y - field->ground_y) < 0;
}

double point_beaming(const struct fit_point *point) {
    return hypot(point->value[AXIS_OVAL_PLUS], point->value[AXIS_OVAL_CROSS]) -
           point->value[AXIS_BEAMING];
}

bool point_is_directional(const struct fit_point *point) {
    double tilt = hypot(point->value[AXIS_TILT_X], point->value[AXIS_TILT_Y]);
    return tilt + 2 * fabs(point_beaming(point)) > NOTABLE_TILT;
}

tyto_point bearing(const struct fit_problem *problem, const struct fit_point *point) {
    tyto_point line = point_minus(point_on_plane(problem, point), problem->centre);
    double range = sqrt(point_dot(line, line) +
                        square(problem->aperture / 2 * point->value[AXIS_INVERSE_RANGE]));
    return (tyto_point){line.x / range, line.y / range,
                        problem->view.coordinates == COORDINATES_GLOBE ? line.z / range : 0};
}

double resolving_wavelength(const struct fit_problem *problem, const struct fit_point *a,
                            const struct fit_point *b) {
    return problem->aperture * point_distance(bearing(problem, a), bearing(problem, b));
}

double beams_apart(const struct fit_problem *problem, const struct fit_point *a,
                   const struct fit_point *b) {
    double height = problem->task->z - problem->centre.z;
    return resolving_wavelength(problem, a, b) * hypot(height, problem->aperture / 2) /
           (problem->beam_width * problem->aperture);
}
