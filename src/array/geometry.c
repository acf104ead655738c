#include "array/geometry.h"

double geometry_aperture(const struct geometry *geometry) {
    double aperture = 0;
    for (int i = 0; i < geometry->count; i++) {
        for (int j = 0; j < i; j++) {
            double distance = point_distance(geometry->position[i], geometry->position[j]);
            if (distance > aperture) {
                aperture = distance;
            }
        }
    }
    return aperture;
}

tyto_point geometry_centroid(const struct geometry *geometry) {
    tyto_point sum = {0};
    for (int i = 0; i < geometry->count; i++) {
        sum.x += geometry->position[i].x;
        sum.y += geometry->position[i].y;
        sum.z += geometry->position[i].z;
    }
    return point_scaled(sum, 1.0 / geometry->count);
}

int geometry_central_microphone(const struct geometry *geometry) {
    const double tie_m = 1e-9;
    tyto_point centroid = geometry_centroid(geometry);
    int nearest = 0;
    for (int i = 1; i < geometry->count; i++) {
        if (point_distance(geometry->position[i], centroid) <
            point_distance(geometry->position[nearest], centroid) - tie_m) {
            nearest = i;
        }
    }
    return nearest;
}

bool geometry_is_linear(const struct geometry *geometry) {
    tyto_point centroid = geometry_centroid(geometry);
    double xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < geometry->count; i++) {
        tyto_point offset = point_minus(geometry->position[i], centroid);
        xx += offset.x * offset.x;
        xy += offset.x * offset.y;
        yy += offset.y * offset.y;
    }
    return xx * yy - xy * xy <= 1e-6 * square(xx + yy);
}

bool geometry_is_upright(const struct geometry *geometry) {
    tyto_point first = geometry->position[0], axis = {0};
    for (int i = 1; i < geometry->count; i++) {
        tyto_point offset = point_minus(geometry->position[i], first);
        if (point_length(offset) > point_length(axis)) {
            axis = offset;
        }
    }
    bool spans_plane = false;
    for (int i = 1; i < geometry->count; i++) {
        tyto_point across = point_cross(point_minus(geometry->position[i], first), axis);
        spans_plane |= point_length(across) > 0.05 * point_dot(axis, axis);
    }
    return spans_plane && geometry_is_linear(geometry);
}

bool geometry_is_solid(const struct geometry *geometry) {
    const double least_depth =
        0.1; /* of the length; a thinner array hardly tells its sides apart */
    tyto_point axis[3] = {{0}};
    double reach[3] = {0};
    for (int dimension = 0; dimension < 3; dimension++) {
        for (int i = 1; i < geometry->count; i++) {
            tyto_point rest = point_minus(geometry->position[i], geometry->position[0]);
            for (int j = 0; j < dimension; j++) {
                rest = point_minus(rest, point_scaled(axis[j], point_dot(rest, axis[j])));
            }
            if (point_length(rest) > reach[dimension]) {
                axis[dimension] = point_unit(rest);
            }
            reach[dimension] = fmax(reach[dimension], point_length(rest));
        }
    }
    return reach[2] > least_depth * reach[0];
}

void geometry_transform(struct geometry *geometry, double scale, tyto_flip flip, double yaw_deg) {
    double cosine = scale * cos(yaw_deg * PI / 180), sine = scale * sin(yaw_deg * PI / 180);
    for (tyto_point *p = geometry->position; p < geometry->position + geometry->count; p++) {
        double x = flip == TYTO_FLIP_X ? -p->x : p->x, y = flip == TYTO_FLIP_Y ? -p->y : p->y;
        *p = (tyto_point){cosine * x - sine * y, sine * x + cosine * y, scale * p->z};
    }
}

void geometry_neighbours(const struct geometry *geometry, int microphone, int count, int *nearest) {
    double apart[MAX_CHANNELS];
    for (int i = 0, filled = 0; i < geometry->count; i++) {
        tyto_point line = point_minus(geometry->position[i], geometry->position[microphone]);
        apart[i] = point_dot(line, line);
        if (i != microphone && (filled < count || apart[i] < apart[nearest[count - 1]])) {
            int place = filled < count ? filled++ : count - 1;
            for (; place > 0 && apart[nearest[place - 1]] > apart[i]; place--) {
                nearest[place] = nearest[place - 1];
            }
            nearest[place] = i;
        }
    }
}
