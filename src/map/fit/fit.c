#include "map/fit/case_fit.h"

#include "map/fit/detect.h"
#include "map/fit/levels.h"
#include "map/fit/reverberation.h"

/* The points are chosen on some bins, so a sound that is in none of them needs a second look. */
static bool look_again(struct arena *arena, const struct residual *residual, struct case_fit *fit) {
    struct selection *s = fit->selection;
    int end = s->problem.task->csm->bins, bins = s->problem.bins;
    /* In a room, each tone's speckle would ask for it, so the residual's detector takes its bins.
     */
    if (is_reverberant(s->problem.task->csm, fit->spectrum, s->model.count)) {
        for (int i = residual->bands - 1; i >= 0 && residual->band[i].excess; i--) {
            end = residual->band[i].first;
        }
    }
    int index[FIT_MAX_BINS], count = overlooked_bins(&s->problem, fit->spectrum, end, index);
    problem_add_bins(arena, &s->problem, index, count);
    if (arena->failed || s->problem.bins == bins) {
        return !arena->failed;
    }
    for (int bin = bins; bin < s->problem.bins; bin++) {
        s->model.levels[bin] = s->model.levels[0];
    }
    select_points(s);
    fit->spectrum = fit_spectrum(arena, s, residual, NULL, 0);
    return fit->spectrum != NULL;
}

static bool find_points(struct arena *arena, struct arena *scratch, struct case_fit *fit) {
    struct selection *s = fit->selection;
    struct residual residual = residual_create(scratch, &s->problem);
    if (scratch->failed) {
        return false;
    }
    select_points(s);
    fit->spectrum = fit_spectrum(arena, s, &residual, NULL, 0);
    if (!fit->spectrum || !look_again(arena, &residual, fit)) {
        return false;
    }
    int surveyed = s->model.count;
    fit->floor_power = detect_faint_points(scratch, s, fit->spectrum, &residual);
    if (s->model.count > surveyed && !scratch->failed) {
        fit->spectrum = fit_spectrum(arena, s, &residual, fit->spectrum, surveyed);
    }
    paths_trace(&s->likelihood.paths, &s->model);
    return fit->spectrum && !scratch->failed &&
           remove_room_share(scratch, s, fit->spectrum, fit->tone_gain);
}

struct case_fit *fit_case(struct arena *arena, const struct map_task *task) {
    struct case_fit *fit = NEW(arena, struct case_fit, 1);
    if (!fit) {
        return NULL;
    }
    fit->task = *task;
    struct selection *s = selection_create(arena, &fit->task);
    fit->selection = s;
    if (!s || s->problem.bins == 0) {
        return s ? fit : NULL;
    }
    struct arena scratch = {0};
    bool found = find_points(arena, &scratch, fit);
    arena_release(&scratch);
    if (!found || !assign_roles(arena, s, fit->spectrum, fit->tone_gain, fit->role)) {
        return NULL;
    }
    for (int j = 0; j < s->model.count; j++) {
        fit->smear[j] = smear_share(&s->likelihood.paths, j);
    }
    return fit;
}

/* An echo's delay gives its distance far better than its curvature does. */
struct echo_list fit_echoes(struct arena *arena, const struct case_fit *fit) {
    const struct fit_problem *problem = &fit->selection->problem;
    const struct fit_model *model = &fit->selection->model;
    struct echo_list list = {.echo = NEW(arena, tyto_echo, model->count)};
    for (int j = 0; list.echo && j < model->count; j++) {
        const struct role *role = &fit->role[j];
        if (!role->echo) {
            continue;
        }
        double range =
            point_distance(point_position(problem, &model->point[role->source]), problem->centre) +
            role->delay * fit->task.field->speed;
        if (isnan(range)) {
            range = point_distance(point_position(problem, &model->point[j]), problem->centre);
        }
        tyto_point line = point_minus(point_on_plane(problem, &model->point[j]), problem->centre);
        list.echo[list.count++] = (tyto_echo){
            .source = role->source + 1,
            .position = point_plus(problem->centre, point_scaled(point_unit(line), range)),
            .delay_s = role->delay,
            .relative_db = 10 * log10(role->power / fit->role[role->source].power)};
    }
    return list;
}
