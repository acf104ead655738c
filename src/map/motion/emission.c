#include "map/motion/emission.h"

#include "map/motion/tuning.h"

#include <string.h>

/* This least distance in metres keeps a point on a microphone finite. */
#define TOUCHING_M 1e-3

static tyto_point place_of(const struct motion *motion, struct moving_point point, double time_s,
                           tyto_point *velocity) {
    if (point.fixed) {
        *velocity = (tyto_point){0};
        return point.position;
    }
    struct pose pose = course_pose(&motion->course, motion->origin, time_s);
    tyto_point place = pose_place(&pose, point.position);
    *velocity = pose_velocity(&pose, place);
    return place;
}

void move_origin(struct motion *motion, double time_s) {
    for (int j = 0; j < motion->points; j++) {
        tyto_point velocity;
        motion->point[j].position = place_of(motion, motion->point[j], time_s, &velocity);
    }
    motion->origin = course_value(&motion->course, time_s);
}

bool trace_instant(const struct motion *motion, struct moving_point point, double time_s,
                   double *arrival, double *gain) {
    const struct sound_field *field = motion->field;
    int m = field->array.count;
    double slopes[3 * MAX_CHANNELS], start = time_s * motion->rate,
                                     per_metre = motion->rate / field->speed;
    tyto_point velocity;
    trace_paths(field, place_of(motion, point, time_s, &velocity), arrival, slopes);
    bool slow = point_length(velocity) < FASTEST_MACH * field->speed;
    tyto_point mach = point_scaled(velocity, motion->convective && slow ? 1 / field->speed : 0);
#pragma omp simd
    for (int i = 0; i < m; i++) {
        double stretch =
            1 + mach.x * slopes[i] + mach.y * slopes[m + i] + mach.z * slopes[2 * m + i];
        gain[i] = 1 / ((arrival[i] + TOUCHING_M * TOUCHING_M) * stretch * stretch);
        arrival[i] = start + arrival[i] * per_metre;
    }
    return slow;
}

double arrival_time(const struct motion *motion, struct moving_point point, double emission_s) {
    tyto_point velocity, place = place_of(motion, point, emission_s, &velocity);
    return emission_s +
           path_length(motion->field, place, motion->field->reference) / motion->field->speed;
}

/* Newton's method, with the slope of still air. */
double emission_time(const struct motion *motion, struct moving_point point, double arrival_s) {
    enum { MOST_STEPS = 20 };
    const struct sound_field *field = motion->field;
    double time_s = arrival_s;
    for (int step = 0; step < MOST_STEPS; step++) {
        tyto_point velocity, place = place_of(motion, point, time_s, &velocity);
        double late =
            time_s + path_length(field, place, field->reference) / field->speed - arrival_s;
        double receding = point_dot(velocity, point_unit(point_minus(place, field->reference)));
        time_s -= late / fmax(1 + receding / field->speed, 1 - FASTEST_MACH);
        if (fabs(late) * motion->rate < 0.5) {
            break;
        }
    }
    return time_s;
}

static struct trace new_trace(struct arena *arena, const struct motion *motion, int64_t first,
                              int spacing, int knots) {
    size_t m = motion->field->array.count;
    return (struct trace){.microphones = (int)m,
                          .knots = knots,
                          .spacing = spacing,
                          .first = first,
                          .frames = (knots - 1) * spacing,
                          .arrival = NEW(arena, double, knots *m),
                          .gain = NEW(arena, double, knots *m),
                          .norm = NEW(arena, double, knots)};
}

static void trace_knots(const struct motion *motion, struct moving_point point,
                        const struct trace *trace) {
    for (size_t k = 0, m = trace->microphones; k < (size_t)trace->knots; k++) {
        double *gain = trace->gain + k * m, sum = 0;
        trace_instant(motion, point,
                      (double)(trace->first + (int64_t)k * trace->spacing) / motion->rate,
                      trace->arrival + k * m, gain);
        for (size_t i = 0; i < m; i++) {
            sum += square(gain[i]);
        }
        trace->norm[k] = 1 / sum;
    }
}

struct trace trace_point(struct arena *arena, const struct motion *motion,
                         struct moving_point point, const struct sound_block *block) {
    double start = emission_time(motion, point, (double)block->first / motion->rate),
           end =
               emission_time(motion, point, (double)(block->first + block->frames) / motion->rate);
    int frames = (int)clamp((end - start) * motion->rate, 1, 10.0 * block->frames);
    int spacing = point.fixed ? frames : (int)ceil(motion->rate / KNOT_RATE_HZ);
    struct trace trace = new_trace(arena, motion, llround(start * motion->rate), spacing,
                                   (frames + spacing - 1) / spacing + 1);
    if (!arena->failed) {
        trace_knots(motion, point, &trace);
    }
    return trace;
}

struct trace trace_at_rest(struct arena *arena, const struct motion *motion, tyto_point position,
                           int64_t first, int frames) {
    struct moving_point point = {.position = position, .fixed = true};
    struct trace trace = new_trace(arena, motion, first, frames, 2);
    if (!arena->failed) {
        trace_knots(motion, point, &trace);
        double lead = arrival_time(motion, point, 0) * motion->rate;
        for (int i = 0; i < 2 * trace.microphones; i++) {
            trace.arrival[i] -= lead;
        }
    }
    return trace;
}

static struct signal row_of(const struct sound_block *block, int microphone) {
    return (struct signal){.sample = block->samples + (size_t)microphone * block->frames,
                           .count = block->frames};
}

void pick_up(const struct motion *motion, const struct trace *trace,
             const struct sound_block *block, float *signal) {
    for (int i = 0; i < trace->microphones; i++) {
        struct warp_knot before = {0};
        for (int k = 0, at = i; k < trace->knots; k++, at += trace->microphones) {
            struct warp_knot knot = {.to = (double)k * trace->spacing,
                                     .from = trace->arrival[at] - (double)block->first,
                                     .gain = trace->gain[at] * trace->norm[k]};
            warp_between(motion->table, k > 0 ? before : knot, knot, row_of(block, i),
                         (struct signal){.sample = signal, .count = trace->frames});
            before = knot;
        }
    }
}

void radiate(const struct motion *motion, const struct trace *trace, const float *signal,
             double factor, const struct sound_block *block) {
    for (int i = 0; i < trace->microphones; i++) {
        struct warp_knot before = {0};
        for (int k = 0, at = i; k < trace->knots; k++, at += trace->microphones) {
            struct warp_knot knot = {.to = trace->arrival[at] - (double)block->first,
                                     .from = (double)k * trace->spacing,
                                     .gain = factor * trace->gain[at]};
            warp_between(motion->table, k > 0 ? before : knot, knot,
                         (struct signal){.sample = (float *)signal, .count = trace->frames},
                         row_of(block, i));
            before = knot;
        }
    }
}

void peel_off(const struct motion *motion, const struct trace *trace,
              const struct sound_block *block, float *spare, float *signal) {
    memset(spare, 0, trace->frames * sizeof(float));
    pick_up(motion, trace, block, spare);
    radiate(motion, trace, spare, -1, block);
    for (int t = 0; t < trace->frames; t++) {
        signal[t] += spare[t];
    }
}
