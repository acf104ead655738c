#include "scene/objects/anchors.h"

#include "scene/locate/tracker.h"
#include "scene/locate/tuning.h"
#include "scene/network/losses.h"
#include "scene/objects/tuning.h"

/* As the array reports it. */
static tyto_point anchor_at(const struct priors *priors, int anchor, int frame) {
    return fold_direction(&priors->receiver, rotate(inverse_rotation(frame_rotation(priors, frame)),
                                                    priors->anchor[anchor]));
}

int add_anchored_tracks(const struct scene_model *model, const struct priors *priors,
                        int first_frame, const struct tensor *map, struct track_point *tracks,
                        int count) {
    int frames = map->rows / DIRECTIONS, replaced = model->design.slots;
    for (int anchor = 0; anchor < priors->anchors; anchor++) {
        bool tracked = false;
        for (int i = 0; i < min_int(count, replaced) * frames; i++) {
            tracked |= tracks[i].confidence > LEAST_CONFIDENCE &&
                       angle_deg(tracks[i].direction,
                                 anchor_at(priors, anchor, first_frame + i % frames)) < ANCHOR_DEG;
        }
        if (tracked || replaced == 0) {
            continue;
        }
        int slot = count < model->design.slots ? count++ : --replaced;
        for (int frame = 0; frame < frames; frame++) {
            tyto_point direction = anchor_at(priors, anchor, first_frame + frame);
            int nearest = frame * DIRECTIONS + nearest_direction(&model->sphere, direction);
            tracks[slot * frames + frame] =
                (struct track_point){.direction = direction,
                                     .measured = direction,
                                     .confidence = (float)logistic(map->value[nearest])};
        }
    }
    return count;
}

static double angle_from_anchor(const struct priors *priors, int anchor, int frame,
                                tyto_point direction) {
    return angle_deg(direction,
                     rotate(frame_rotation(priors, frame), anchor_at(priors, anchor, frame)));
}

int anchor_near(const struct priors *priors, int frame, tyto_point direction) {
    bool active = true;
    return nearest_anchor(priors, frame, 1,
                          &(struct inferred_object){.active = &active, .direction = &direction});
}

int nearest_anchor(const struct priors *priors, int first_frame, int frames,
                   const struct inferred_object *object) {
    double nearest = ANCHOR_DEG;
    int found = 0;
    for (int anchor = 0; anchor < priors->anchors; anchor++) {
        double sum = 0, count = 0;
        for (int frame = 0; frame < frames; frame++) {
            sum += object->active[frame] *
                   angle_from_anchor(priors, anchor, first_frame + frame, object->direction[frame]);
            count += object->active[frame];
        }
        if (sum / count < nearest) {
            found = anchor + 1;
        }
        nearest = fmin(sum / count, nearest);
    }
    return found;
}
