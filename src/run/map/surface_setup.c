#include "run/map/surface_setup.h"

#include "input/bounds.h"
#include "io/mesh/file.h"

/* No array sees depth this many apertures away, so a larger surface most likely has another unit.
 */
#define FARTHEST_APERTURES 100.0

tyto_status load_named_surface(tyto_context *context, struct arena *arena,
                               const tyto_map_options *options, struct named_surface *named) {
    double metres = 0;
    TRY(read_mesh(context, arena, options->surface, &named->mesh, &metres));
    if (options->surface_unit != TYTO_UNIT_AUTO) {
        metres = metres_per_unit(options->surface_unit);
    }
    named->has_unit = metres > 0;
    tyto_point origin = options->surface_origin ? *options->surface_origin : (tyto_point){0};
    for (int i = 0; i < 3 * named->mesh.count; i++) {
        tyto_point *corner = &named->mesh.face[i / 3].corner[i % 3];
        *corner = point_plus(origin, point_scaled(*corner, named->has_unit ? metres : 1));
    }
    return TYTO_OK;
}

static tyto_status check_place(tyto_context *context, const char *path,
                               const struct geometry *array, const struct named_surface *named) {
    struct box_3d box = box_of_faces(named->mesh.face, named->mesh.count);
    tyto_point centre = geometry_centroid(array), size = point_minus(box.high, box.low);
    double reach = fmax(point_distance(box.low, centre), point_distance(box.high, centre));
    if (!(reach < (named->has_unit ? LONGEST_M : FARTHEST_APERTURES * geometry_aperture(array)))) {
        return BAD_INPUT(context,
                         "%s would measure %.4g by %.4g by %.4g m, and reach %.4g m from the "
                         "array. If it is in millimetres, give {@surface_unit=mm}%s",
                         path, size.x, size.y, size.z, reach,
                         named->has_unit ? "" : ", or {@surface_unit=m} if that is right");
    }
    if (box.high.z <= centre.z) {
        return BAD_INPUT(
            context,
            "%s lies behind the array, from z = %.4g to %.4g m, but the array looks towards +z. "
            "Turn it into the array's coordinates, or move it with {@surface_origin}",
            path, box.low.z, box.high.z);
    }
    if (box.low.z <= centre.z) {
        context_warn(context,
                     "%s reaches back past the array, to z = %.4g m; unless it is a room or a "
                     "floor, move it with {@surface_origin}",
                     path, box.low.z);
    }
    return TYTO_OK;
}

tyto_status place_surface(tyto_context *context, struct arena *arena,
                          const tyto_map_options *options, const struct geometry *array,
                          struct named_surface *named) {
    const char *path = options->surface;
    if (named->latest && point_distance(named->latest->centre, geometry_centroid(array)) == 0) {
        return TYTO_OK;
    }
    TRY(check_place(context, path, array, named));
    struct surface *surface = NEW(arena, struct surface, 1);
    struct surface_request request = {.mesh = &named->mesh,
                                      .array = array,
                                      .crop = options->region,
                                      .longest_edge = options->grid_step_m,
                                      .threads = context->threads};
    switch (surface ? surface_create(arena, &request, surface) : SURFACE_NO_MEMORY) {
    case SURFACE_MADE:
        named->latest = surface;
        return TYTO_OK;
    case SURFACE_TOO_FINE:
        return BAD_ARGUMENT(context,
                            "{@grid_step_m} divides %s into more than the limit of %d faces", path,
                            MOST_FACES);
    case SURFACE_OUT_OF_VIEW:
        return BAD_INPUT(
            context,
            "%s lies beside the array, with no part within %g degrees of its axis, +z. Turn it "
            "into the array's coordinates, or move it with {@surface_origin}",
            path, WIDEST_VIEW_DEG);
    case SURFACE_CROPPED_AWAY:
        return BAD_INPUT(context, "the array sees no part of %s%s", path,
                         options->region ? " within {@region}" : ", which lies edge-on to it");
    default:
        return NO_MEMORY(context);
    }
}
