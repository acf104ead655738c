#include "run/map/follow.h"

#include "input/course_setup.h"

enum { FRAMES_PER_READ = 512 };

tyto_status read_block(const struct following *f, struct arena *arena, struct sound_block *block) {
    const struct wiring *wiring = &f->loaded->wiring;
    size_t channels = f->input->measurement.channels;
    float *frames = NEW(arena, float, FRAMES_PER_READ *channels);
    block->samples = NEW(arena, float, (size_t)wiring->count * block->frames);
    if (arena->failed) {
        return NO_MEMORY(f->input->request->context);
    }
    for (int at = 0; at < block->frames; at += FRAMES_PER_READ) {
        int count = min_int(FRAMES_PER_READ, block->frames - at);
        TRY(window_read(&f->input->cursor->window, block->first + at, count, frames));
        for (int i = 0; i < wiring->count; i++) {
            float *row = block->samples + (size_t)i * block->frames + at,
                  gain = (float)f->loaded->gain[i];
            for (int t = 0; t < count; t++) {
                row[t] = gain * frames[t * channels + wiring->channel[i]];
            }
        }
    }
    return TYTO_OK;
}

struct span within_case(const struct following *f, struct span span) {
    double half_s = fmin(span.length_s, f->end_s - f->start_s) / 2;
    return (struct span){clamp(span.middle_s, f->start_s + half_s, f->end_s - half_s), 2 * half_s};
}

tyto_status read_whitened(const struct following *f, struct arena *arena, struct span span,
                          enum colour colour, struct sound_block *block) {
    span = within_case(f, span);
    *block =
        (struct sound_block){.first = llround((span.middle_s - span.length_s / 2) * f->motion.rate),
                             .frames = (int)(span.length_s * f->motion.rate)};
    TRY(context_progress(f->input->request->context, "following", 0));
    TRY(read_block(f, arena, block));
    return whiten_block(&f->motion, &f->task, colour, block)
               ? TYTO_OK
               : NO_MEMORY(f->input->request->context);
}

tyto_status search_excerpt(struct following *f, struct span span, point_search search,
                           struct search_plan plan) {
    struct arena scratch = {0};
    struct sound_block block;
    tyto_status status = read_whitened(f, &scratch, span, PINK, &block);
    if (status == TYTO_OK && !search(&f->task, &block, plan, &f->motion)) {
        status = NO_MEMORY(f->input->request->context);
    }
    arena_release(&scratch);
    return status;
}

/* A rotor must be slow enough out to the region's nearest edge. */
tyto_status check_course(const struct following *f) {
    const tyto_motion *given = &f->input->request->options->motion;
    const struct course *course = &f->motion.course;
    const tyto_region *r = &f->task.region;
    struct journey journey = {.name = given->path     ? given->path
                                      : course->turns ? "the rate of turn"
                                                      : "the velocity",
                              .course = course,
                              .origin = f->motion.origin,
                              .place = task_middle(&f->task),
                              .start_s = f->start_s,
                              .end_s = f->end_s};
    if (course->turns) {
        double radius = fmin(fmin(r->x_max - course->hub.x, course->hub.x - r->x_min),
                             fmin(r->y_max - course->hub.y, course->hub.y - r->y_min));
        journey.place = (tyto_point){course->hub.x + radius, course->hub.y, f->task.z};
    }
    return check_journey(f->input->request->context, f->motion.field, &journey);
}

void take_as_still(struct following *f) {
    struct motion *motion = &f->motion;
    context_warn(
        f->input->request->context, "%s: no %s stands out, so its sources are taken to keep still",
        f->input->measurement.path, motion->course.turns ? "rate of turn" : "speed along x");
    motion->course.rate.x = 0;
    motion->origin.x = 0;
    motion->points = 1;
    motion->point[0].variance_x = motion->point[0].variance_y = 0;
}
