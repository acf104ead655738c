#include "map/surface/tree.h"

#include <stdlib.h>

enum { LEAF_FACES = 4, CODE_BITS = 16 };

static int by_value(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* Morton's code interleaves the bits of x and y. */
static uint64_t code_of(const struct box_3d *all, tyto_point point) {
    double side = fmax(fmax(all->high.x - all->low.x, all->high.y - all->low.y), 1e-9),
           scale = ((1 << CODE_BITS) - 1) / side;
    uint64_t x = (uint64_t)fmax(scale * (point.x - all->low.x), 0),
             y = (uint64_t)fmax(scale * (point.y - all->low.y), 0), code = 0;
    for (int bit = 0; bit < CODE_BITS; bit++) {
        code |= (x >> bit & 1) << (2 * bit) | (y >> bit & 1) << (2 * bit + 1);
    }
    return code;
}

static struct box_3d fill_boxes(const struct face_tree *tree, int node, int first, int count) {
    int half = count / 2;
    if (count <= LEAF_FACES) {
        return tree->box[node] = box_of_faces(tree->face + first, count);
    }
    return tree->box[node] = join_boxes(fill_boxes(tree, 2 * node, first, half),
                                        fill_boxes(tree, 2 * node + 1, first + half, count - half));
}

struct face_tree face_tree_create(struct arena *arena, const struct face *faces, int count) {
    struct face_tree tree = {.count = count,
                             .face = NEW(arena, struct face, count),
                             .box = NEW(arena, struct box_3d, 4 * count / LEAF_FACES + 2)};
    uint64_t *order = NEW(arena, uint64_t, count);
    if (arena->failed) {
        return tree;
    }
    struct box_3d all = box_of_faces(faces, count);
    for (int i = 0; i < count; i++) {
        order[i] = code_of(&all, face_centre(&faces[i])) << 32 | (uint32_t)i;
    }
    qsort(order, count, sizeof *order, by_value);
    for (int i = 0; i < count; i++) {
        tree.face[i] = faces[(uint32_t)order[i]];
    }
    fill_boxes(&tree, 1, 0, count);
    return tree;
}

struct query {
    const struct face_tree *tree;
    tyto_point point, nearest;
    double z_weight2; /* This is the square of the weight. */
    double least;     /* This is the square of the distance. */
};

static double product(const struct query *q, tyto_point a, tyto_point b) {
    return a.x * b.x + a.y * b.y + q->z_weight2 * a.z * b.z;
}

static void try_point(struct query *q, tyto_point candidate) {
    tyto_point offset = point_minus(candidate, q->point);
    if (product(q, offset, offset) < q->least) {
        q->least = product(q, offset, offset);
        q->nearest = candidate;
    }
}

/* The nearest point is the foot of the perpendicular if that lies within the face, and else on an
 * edge. */
static void try_face(struct query *q, const struct face *face) {
    tyto_point origin = face->corner[0], u = point_minus(face->corner[1], origin),
               v = point_minus(face->corner[2], origin), to = point_minus(q->point, origin);
    double uu = product(q, u, u), uv = product(q, u, v), vv = product(q, v, v),
           determinant = uu * vv - uv * uv;
    double s = vv * product(q, to, u) - uv * product(q, to, v),
           t = uu * product(q, to, v) - uv * product(q, to, u);
    if (s > 0 && t > 0 && s + t < determinant) {
        try_point(q, point_plus(origin, point_plus(point_scaled(u, s / determinant),
                                                   point_scaled(v, t / determinant))));
        return;
    }
    for (int i = 0; i < 3; i++) {
        tyto_point start = face->corner[i], edge = point_minus(face->corner[(i + 1) % 3], start);
        double along = product(q, point_minus(q->point, start), edge),
               length = product(q, edge, edge);
        try_point(q, point_plus(start, point_scaled(edge, along <= 0        ? 0
                                                          : along >= length ? 1
                                                                            : along / length)));
    }
}

static double beyond(double value, double low, double high) {
    return value < low ? low - value : value > high ? value - high : 0;
}

static double squared_gap(const struct query *q, int node) {
    const struct box_3d *box = &q->tree->box[node];
    tyto_point gap = {beyond(q->point.x, box->low.x, box->high.x),
                      beyond(q->point.y, box->low.y, box->high.y),
                      beyond(q->point.z, box->low.z, box->high.z)};
    return product(q, gap, gap);
}

static void search(struct query *q, int node, int first, int count) {
    if (count <= LEAF_FACES) {
        for (int i = first; i < first + count; i++) {
            try_face(q, &q->tree->face[i]);
        }
        return;
    }
    int half = count / 2;
    const double gap[] = {squared_gap(q, 2 * node), squared_gap(q, 2 * node + 1)};
    for (int turn = 0, child = gap[1] < gap[0]; turn < 2; turn++, child = !child) {
        if (gap[child] < q->least) {
            search(q, 2 * node + child, first + child * half, child ? count - half : half);
        }
    }
}

tyto_point nearest_on_faces(const struct face_tree *tree, tyto_point point, double z_weight) {
    struct query q = {.tree = tree,
                      .point = point,
                      .nearest = tree->face->corner[0],
                      .z_weight2 = square(z_weight),
                      .least = INFINITY};
    search(&q, 1, 0, tree->count);
    return q.nearest;
}
