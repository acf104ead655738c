#include "array/geometry.h"

double geometry_aperture(const struct geometry *geometry) {
    double aperture = 0;
    for (int i = 0; i < geometry->count; i++) {
        for (int j = 0; j < i; j++) {
            double distance = point_distance(geometry->position[i], geometry->position[j]);
            aperture = distance > aperture ? distance : aperture;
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

void geometry_transform(struct geometry *geometry, double scale, double yaw_deg) {
    double cosine = cos(yaw_deg * PI / 180), sine = sin(yaw_deg * PI / 180);
    for (int i = 0; i < geometry->count; i++) {
        tyto_point p = point_scaled(geometry->position[i], scale);
        geometry->position[i] =
            (tyto_point){cosine * p.x - sine * p.y, sine * p.x + cosine * p.y, p.z};
    }
}
