#include "array/mesh.h"

int longest_edge(const struct face *face, double *length) {
    int longest = 0;
    double most = 0;
    for (int i = 0; i < 3; i++) {
        tyto_point edge = point_minus(face->corner[(i + 1) % 3], face->corner[i]);
        if (point_dot(edge, edge) > most) {
            most = point_dot(edge, edge);
            longest = i;
        }
    }
    *length = sqrt(most);
    return longest;
}

static double lower(double a, double b) {
    return a < b ? a : b;
}

static double higher(double a, double b) {
    return a > b ? a : b;
}

struct box_3d join_boxes(struct box_3d a, struct box_3d b) {
    return (struct box_3d){
        {lower(a.low.x, b.low.x), lower(a.low.y, b.low.y), lower(a.low.z, b.low.z)},
        {higher(a.high.x, b.high.x), higher(a.high.y, b.high.y), higher(a.high.z, b.high.z)}};
}

struct box_3d box_of_faces(const struct face *faces, int count) {
    struct box_3d box = {faces->corner[0], faces->corner[0]};
    for (int i = 0; i < 3 * count; i++) {
        tyto_point corner = faces[i / 3].corner[i % 3];
        box = join_boxes(box, (struct box_3d){corner, corner});
    }
    return box;
}
