#include "map/surface/surface.h"

#include "base/parallel.h"

#include <stdlib.h>

/* By default a face is divided until its edges are within both of these. The first is about the
 * beam's width where the aperture is 50 wavelengths, and the second keeps pictures smooth. */
#define WIDEST_EDGE_RAD 0.02
#define WIDEST_EDGE_SHARE 0.017 /* This is of the diagonal of the mesh's box. */
#define DEPTH_OF_FOCUS 6.0      /* In inverse range, it is this many beam widths per aperture. */
#define SIGHT_WEIGHT                                                                               \
    1e-5 /* With so slight a weight on z, the nearest point is the foremost in line. */
#define SAME_DEPTH 1e-4   /* A face is hidden by one that is nearer by this share. */
#define BORDER_SHARE 0.02 /* The region reaches this share of its longer side beyond the faces. */
enum {
    USUAL_MOST_FACES = 300000, /* Default edges grow until dividing stays within this. */
    SAMPLED_POINTS = 50,       /* These give a cloud's spacing. */
    FACES_PER_JOB = 1024
};

struct division {
    tyto_point centre;
    double longest_m, widest_rad, least_range_m;
    int count, most;
    struct face *face; /* With NULL, the faces are only counted. */
};

/* Halves the longest edge until all are short enough, or there are too many faces. */
static void divide(struct division *d, const struct face *face) {
    double length = 0, range = fmax(point_distance(face_centre(face), d->centre), d->least_range_m);
    int first = longest_edge(face, &length), second = (first + 1) % 3;
    if (length <= fmin(d->longest_m, d->widest_rad * range) || d->count > d->most) {
        if (d->face) {
            d->face[d->count] = *face;
        }
        d->count++;
        return;
    }
    struct face halves[2] = {*face, *face};
    halves[0].corner[second] = halves[1].corner[first] =
        point_scaled(point_plus(face->corner[first], face->corner[second]), 0.5);
    divide(d, &halves[0]);
    divide(d, &halves[1]);
}

static bool divide_all(struct division *d, const struct mesh *mesh) {
    d->count = 0;
    for (int i = 0; i < mesh->count && d->count <= d->most; i++) {
        divide(d, &mesh->face[i]);
    }
    return d->count <= d->most;
}

static enum surface_outcome divide_mesh(struct arena *arena, const struct surface_request *request,
                                        struct surface *surface) {
    const struct mesh *mesh = request->mesh;
    struct division d = {.centre = surface->centre,
                         .longest_m = request->longest_edge,
                         .widest_rad = INFINITY,
                         .least_range_m = geometry_aperture(request->array),
                         .most = MOST_FACES};
    if (request->longest_edge == 0) {
        struct box_3d box = box_of_faces(mesh->face, mesh->count);
        d.longest_m = WIDEST_EDGE_SHARE * point_distance(box.low, box.high);
        d.widest_rad = WIDEST_EDGE_RAD;
        d.most = max_int(USUAL_MOST_FACES, mesh->count);
    }
    while (!divide_all(&d, mesh)) {
        if (request->longest_edge > 0) {
            return SURFACE_TOO_FINE;
        }
        d.longest_m *= 2;
        d.widest_rad *= 2;
    }
    d.face = NEW(arena, struct face, d.count);
    surface->mesh = (struct mesh){.count = d.count, .face = d.face, .is_cloud = mesh->is_cloud};
    return d.face && divide_all(&d, mesh) ? SURFACE_MADE : SURFACE_NO_MEMORY;
}

tyto_point surface_image(const struct surface *surface, tyto_point position) {
    tyto_point centre = surface->centre;
    double inverse_range = (surface->z - centre.z) / (position.z - centre.z);
    return (tyto_point){centre.x + inverse_range * (position.x - centre.x),
                        centre.y + inverse_range * (position.y - centre.y), inverse_range};
}

static tyto_point position_of_image(const struct surface *surface, tyto_point image) {
    tyto_point line = point_minus((tyto_point){image.x, image.y, surface->z}, surface->centre);
    return point_plus(surface->centre, point_scaled(line, 1 / image.z));
}

bool is_in_view(const struct surface *surface, const struct face *face) {
    for (int k = 0; k < 3; k++) {
        tyto_point line = point_minus(face->corner[k], surface->centre);
        if (line.z <= 0 ||
            square(line.z) < square(cos(WIDEST_VIEW_DEG * PI / 180)) * point_dot(line, line)) {
            return false;
        }
    }
    return true;
}

/* Moves the chosen faces to the front, in their order, and counts them. */
static int keep_first(struct face *faces, int count, const bool *chosen) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (chosen[i]) {
            struct face other = faces[kept];
            faces[kept++] = faces[i];
            faces[i] = other;
        }
    }
    return kept;
}

/* Lays the plane among the faces that count as seen so far, and makes the tree of their images. */
static void project(struct arena *arena, struct surface *surface) {
    double mean = 0;
    for (int i = 0; i < surface->seen; i++) {
        mean += 1 / (face_centre(&surface->mesh.face[i]).z - surface->centre.z) / surface->seen;
    }
    surface->z = surface->centre.z + 1 / mean;
    struct arena scratch = {0};
    struct face *images = NEW(&scratch, struct face, surface->seen);
    for (int i = 0; images && i < 3 * surface->seen; i++) {
        images[i / 3].corner[i % 3] =
            surface_image(surface, surface->mesh.face[i / 3].corner[i % 3]);
    }
    arena->failed |= !images;
    if (images) {
        surface->images = face_tree_create(arena, images, surface->seen);
    }
    arena_release(&scratch);
}

struct sighting {
    const struct surface *surface;
    bool *chosen; /* A face that is hidden is taken out. */
};

static void sight_faces(void *data, int job, int worker) {
    (void)worker;
    const struct sighting *sighting = data;
    const struct surface *surface = sighting->surface;
    for (int i = job * FACES_PER_JOB; i < min_int((job + 1) * FACES_PER_JOB, surface->seen); i++) {
        if (sighting->chosen[i]) {
            tyto_point own = face_centre(&surface->mesh.face[i]);
            sighting->chosen[i] = own.z - surface_towards(surface, own).position.z <
                                  SAME_DEPTH * (own.z - surface->centre.z);
        }
    }
}

static enum surface_outcome choose_faces(struct arena *scratch,
                                         const struct surface_request *request,
                                         struct surface *surface) {
    struct mesh *mesh = &surface->mesh;
    bool *chosen = NEW(scratch, bool, mesh->count);
    if (!chosen) {
        return SURFACE_NO_MEMORY;
    }
    for (int i = 0; i < mesh->count; i++) {
        chosen[i] = is_in_view(surface, &mesh->face[i]);
    }
    surface->seen = keep_first(mesh->face, mesh->count, chosen);
    if (surface->seen == 0) {
        return SURFACE_OUT_OF_VIEW;
    }
    const tyto_region *crop = request->crop;
    for (int i = 0; i < surface->seen; i++) {
        tyto_point at = face_centre(&mesh->face[i]);
        chosen[i] = !crop || (at.x >= crop->x_min && at.x <= crop->x_max && at.y >= crop->y_min &&
                              at.y <= crop->y_max);
    }
    /* The points of a cloud do not hide each other. */
    if (!mesh->is_cloud) {
        project(scratch, surface);
        if (scratch->failed) {
            return SURFACE_NO_MEMORY;
        }
        parallel_for(request->threads, round_up(surface->seen, FACES_PER_JOB) / FACES_PER_JOB,
                     sight_faces, &(struct sighting){.surface = surface, .chosen = chosen});
    }
    surface->seen = keep_first(mesh->face, surface->seen, chosen);
    return surface->seen > 0 ? SURFACE_MADE : SURFACE_CROPPED_AWAY;
}

static int by_size(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Nine in ten of the points have a neighbour within this. It is 0 for a single point. */
static double cloud_spacing(const struct surface *surface) {
    const struct face *face = surface->mesh.face;
    double nearest[SAMPLED_POINTS];
    for (int k = 0; k < SAMPLED_POINTS; k++) {
        tyto_point own = face[(int64_t)k * surface->seen / SAMPLED_POINTS].corner[0];
        double least = INFINITY;
        for (int i = 0; i < surface->seen; i++) {
            double apart = point_distance(own, face[i].corner[0]);
            if (apart > 0 && apart < least) {
                least = apart;
            }
        }
        nearest[k] = isfinite(least) ? least * surface_image(surface, own).z : 0;
    }
    qsort(nearest, SAMPLED_POINTS, sizeof *nearest, by_size);
    return nearest[SAMPLED_POINTS * 9 / 10];
}

static void measure(struct surface *surface) {
    if (surface->mesh.is_cloud) {
        surface->spacing = cloud_spacing(surface);
    }
    for (int i = 0; i < surface->seen; i++) {
        struct box_3d box = box_of_faces(&surface->images.face[i], 1);
        surface->spacing =
            fmax(surface->spacing, fmax(box.high.x - box.low.x, box.high.y - box.low.y));
    }
    struct box_3d all = surface->images.box[1];
    double side = fmax(all.high.x - all.low.x, all.high.y - all.low.y);
    double border = fmax(fmax(BORDER_SHARE * side, surface->spacing),
                         WIDEST_EDGE_RAD * (surface->z - surface->centre.z));
    surface->border = border;
    surface->region = (tyto_region){all.low.x - border, all.high.x + border, all.low.y - border,
                                    all.high.y + border};
}

enum surface_outcome surface_create(struct arena *arena, const struct surface_request *request,
                                    struct surface *surface) {
    *surface = (struct surface){.centre = geometry_centroid(request->array),
                                .range_weight = geometry_aperture(request->array) / DEPTH_OF_FOCUS};
    enum surface_outcome outcome = divide_mesh(arena, request, surface);
    if (outcome == SURFACE_MADE) {
        struct arena scratch = {0};
        outcome = choose_faces(&scratch, request, surface);
        arena_release(&scratch);
    }
    if (outcome != SURFACE_MADE) {
        return outcome;
    }
    project(arena, surface);
    if (arena->failed) {
        return SURFACE_NO_MEMORY;
    }
    measure(surface);
    return SURFACE_MADE;
}

struct surface_point surface_nearest(const struct surface *surface, tyto_point position) {
    tyto_point image = surface_image(surface, position),
               found = nearest_on_faces(&surface->images, image, surface->range_weight);
    tyto_point offset = point_minus(found, image);
    offset.z *= surface->range_weight;
    return (struct surface_point){.position = position_of_image(surface, found),
                                  .distance = point_length(offset)};
}

struct surface_point surface_towards(const struct surface *surface, tyto_point position) {
    tyto_point image = surface_image(surface, position);
    image.z = surface->images.box[1].high.z;
    tyto_point found = nearest_on_faces(&surface->images, image, SIGHT_WEIGHT);
    return (struct surface_point){.position = position_of_image(surface, found),
                                  .distance = hypot(found.x - image.x, found.y - image.y)};
}

bool is_in_outline(const struct surface *surface, tyto_point position) {
    return surface_towards(surface, position).distance <= surface->border;
}
