#include "scene/objects/ignored.h"

static tyto_point seen_from_array(const struct priors *priors, int frame, tyto_point direction) {
    return rotate(inverse_rotation(frame_rotation(priors, frame)), direction);
}

/* A flat array measures a direction's part in its plane, and so tells low elevations poorly apart.
 */
static double heard_angle_deg(const struct receiver *receiver, tyto_point a, tyto_point b) {
    tyto_point chord = point_minus(fold_direction(receiver, a), fold_direction(receiver, b));
    if (receiver->dimensions == 2) {
        chord =
            point_minus(chord, point_scaled(receiver->normal, point_dot(chord, receiver->normal)));
    }
    return asin(fmin(point_length(chord) / 2, 1)) * 360 / PI;
}

bool is_ignored(const struct priors *priors, int frame, tyto_point direction) {
    for (int i = 0; i < priors->ignored_cones; i++) {
        const struct ignored_cone *cone = &priors->ignored[i];
        tyto_point axis =
            cone->turns_with_array ? cone->axis : seen_from_array(priors, frame, cone->axis);
        if (heard_angle_deg(&priors->receiver, direction, axis) <= cone->width_deg / 2) {
            return true;
        }
    }
    return false;
}

void drop_ignored_fragments(const struct priors *priors, int first_frame,
                            struct inference *inference) {
    int kept = 0;
    for (int i = 0; i < inference->objects; i++) {
        const struct inferred_object *object = &inference->object[i];
        int active = 0, ignored = 0;
        for (int own = 0, frame = first_frame; own < inference->frames; own++, frame++) {
            if (object->active[own]) {
                active++;
                ignored += is_ignored(priors, frame,
                                      seen_from_array(priors, frame, object->direction[own]));
            }
        }
        if (2 * ignored <= active) {
            inference->object[kept++] = *object;
        }
    }
    inference->objects = kept;
}

int drop_ignored_directions(const struct priors *priors, int frame, tyto_point *directions,
                            int count) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (!is_ignored(priors, frame, directions[i])) {
            directions[kept++] = directions[i];
        }
    }
    return kept;
}
