#include "scene/objects/object_table.h"

#include "dsp/assignment.h"
#include "scene/objects/tuning.h"

/* Too short and too doubtful to tell its class, as the start of a word is at a chunk's end. */
static bool is_snatch(const struct inferred_object *object, int frames, int classes) {
    return count_active(object, frames) <= SNATCH_FRAMES && !has_sure_class(object, classes);
}

/* Each kind of evidence counts 1 at its best and 0 where it says nothing. A link needs a sum above
 * 0. */
static double link_evidence(const struct object_table *table, const struct remembered *known,
                            const struct inferred_object *object, int frames, int first_frame,
                            double likeness) {
    const struct object_record *record = object_table_record(table, known->number);
    int nearest = -1;
    for (int frame = 0; frame < frames; frame++) {
        if (object->active[frame] && (nearest < 0 || first_frame + frame <= record->last_frame)) {
            nearest = frame;
        }
    }
    double drift =
        clamp(DRIFT_DEG * (first_frame + nearest - record->last_frame), 0, MOST_DRIFT_DEG);
    /* The mean direction still holds where another sound has pulled the last one aside. */
    double apart = fmin(
        angle_deg(object->direction[nearest], record->last_direction) / (NEUTRAL_DEG + drift),
        angle_deg(object->direction[nearest], point_unit(record->direction_sum)) / NEUTRAL_DEG);
    double place = 1 - square(apart);
    double same = row_kernels()->dot(table->classes, known->class_sum, object->class_chance) /
                  record->active_frames;
    double kind = log(same / NEUTRAL_SAME_CLASS + 1e-3) / -log(NEUTRAL_SAME_CLASS);
    kind = is_snatch(object, frames, table->classes) ? fmax(kind, 0) : kind;
    if (isnan(likeness)) {
        /* Across a pause, neither can make up for the other. */
        return fmin(place, kind) < 0 ? -1 : place + kind;
    }
    return 2 * (likeness - NEUTRAL_LIKENESS) / (1 - NEUTRAL_LIKENESS) + fmax(place, -1.5) + kind;
}

void object_table_recognise(const struct object_table *table, const struct inference *inference,
                            int first_frame, overlap_likeness likeness, const void *data,
                            int *numbers) {
    double cost[MAX_REMEMBERED * MAX_REMEMBERED] = {0};
    int chosen[MAX_REMEMBERED];
    for (int i = 0; i < inference->objects * MAX_REMEMBERED; i++) {
        const struct remembered *known = &table->remembered[i % MAX_REMEMBERED];
        int object = i / MAX_REMEMBERED;
        if (known->number > 0) {
            cost[i] =
                -fmax(link_evidence(table, known, &inference->object[object], inference->frames,
                                    first_frame, likeness(data, object, known->number)),
                      0);
        }
    }
    solve_assignment(MAX_REMEMBERED, cost, chosen);
    for (int i = 0; i < inference->objects; i++) {
        numbers[i] =
            cost[i * MAX_REMEMBERED + chosen[i]] < 0 ? table->remembered[chosen[i]].number : 0;
    }
}

void object_table_unfold(const struct object_table *table, const struct receiver *flat,
                         struct inference *inference) {
    int kept = 0;
    for (int i = 0; i < inference->objects; i++) {
        struct inferred_object object = inference->object[i];
        tyto_point heard = {0};
        for (int frame = 0; frame < inference->frames; frame++) {
            heard = point_plus(heard, point_scaled(object.direction[frame], object.active[frame]));
        }
        double nearest = NEUTRAL_DEG, side = 0;
        for (const struct remembered *known = table->remembered;
             known < table->remembered + MAX_REMEMBERED; known++) {
            if (known->number == 0) {
                continue;
            }
            tyto_point mean = point_unit(object_table_record(table, known->number)->direction_sum);
            double apart = angle_deg(point_unit(heard), fold_direction(flat, mean));
            side = apart < nearest ? copysign(1, point_dot(mean, flat->normal)) : side;
            nearest = fmin(nearest, apart);
        }
        for (int frame = 0; frame < inference->frames && side < 0; frame++) {
            tyto_point u = object.direction[frame];
            object.direction[frame] =
                point_minus(u, point_scaled(flat->normal, 2 * point_dot(u, flat->normal)));
        }
        inference->object[kept] = object;
        kept += side != 0;
    }
    inference->objects = kept;
}

static int last_heard(const struct object_table *table, const struct remembered *known) {
    return known->number > 0 ? object_table_record(table, known->number)->last_frame : -1;
}

int object_table_admit(struct object_table *table, int frame, int *forgotten) {
    struct remembered *place = table->remembered;
    for (struct remembered *known = place; known < table->remembered + MAX_REMEMBERED; known++) {
        place = last_heard(table, known) < last_heard(table, place) ? known : place;
    }
    *forgotten = place->number;
    vector_append(&table->records,
                  &(struct object_record){.first_frame = frame, .last_frame = frame},
                  sizeof(struct object_record));
    *place = (struct remembered){.number = table->records.failed ? 0 : object_table_count(table)};
    return place->number;
}

void object_table_note(struct object_table *table, int number, int frame, tyto_point direction,
                       const float *class_chance, double power) {
    struct object_record *record = object_table_record(table, number);
    record->last_frame = frame;
    record->active_frames++;
    record->last_direction = direction;
    record->direction_sum = point_plus(record->direction_sum, direction);
    record->power_sum += power;
    for (struct remembered *known = table->remembered; known < table->remembered + MAX_REMEMBERED;
         known++) {
        if (known->number == number) {
            float *sum = known->class_sum;
            row_kernels()->add(table->classes, class_chance, sum);
            for (int i = 0; i < table->classes; i++) {
                record->class_index = sum[i] > sum[record->class_index] ? i : record->class_index;
            }
            record->confidence = (double)sum[record->class_index] / record->active_frames;
        }
    }
}

int object_table_forget(struct object_table *table, int frame) {
    for (struct remembered *known = table->remembered; known < table->remembered + MAX_REMEMBERED;
         known++) {
        int number = known->number;
        if (number > 0 && last_heard(table, known) < frame) {
            known->number = 0;
            return number;
        }
    }
    return 0;
}
