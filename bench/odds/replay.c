#include "trace.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_OBJECTS = 4096 };

struct trace {
    struct priors priors;
    struct vector steps;   /* of struct trace_step */
    struct clusters turns; /* after `done` steps */
    int done;
};

struct fit_case {
    enum case_kind kind;
    struct comparison comparison;
    const struct priors *priors;
    struct profile *profile; /* of an object */
    double given;
};

static struct vector cases;

static const struct trace_step *step_at(const struct trace *trace, int index) {
    return (const struct trace_step *)trace->steps.items + index;
}

struct trace *tyto_open_trace(const char *path) {
    FILE *file = fopen(path, "rb");
    struct trace *trace = file ? calloc(1, sizeof *trace) : NULL;
    struct trace_head head;
    if (trace && fread(&head, sizeof head, 1, file) == 1) {
        trace->priors =
            (struct priors){.classes = head.classes,
                            .receiver = {.dimensions = head.dimensions, .normal = head.normal}};
        for (int i = 0; i < MAX_CLASSES; i++) {
            trace->priors.speech[i] = head.speech[i];
            trace->priors.possible[i] = true;
            trace->priors.wanted[i] = true;
        }
        for (struct trace_step step; fread(&step, sizeof step, 1, file) == 1;) {
            vector_append(&trace->steps, &step, sizeof step);
        }
    }
    if (file) {
        fclose(file);
    }
    return trace;
}

int tyto_list_steps(const struct trace *trace, int *steps) {
    for (int i = 0; steps && i < trace->steps.count; i++) {
        const struct trace_step *step = step_at(trace, i);
        memcpy(steps + 3 * i, (int[]){step->kind, step->turn, step->frame}, sizeof(int[3]));
    }
    return trace->steps.count;
}

/* A turn begins wherever one did in the recording, so that the numbers stay the same. */
static void take_step(struct clusters *clusters, const struct trace_step *step) {
    const struct turn *turn = step->kind == ADD_STEP ? find_turn(clusters, step->turn) : NULL;
    bool is_new = step->turn == clusters->first_turn + clusters->turns.count;
    if (step->kind == ADD_STEP && (is_new || (turn && !turn->is_settled))) {
        add_to_turn(clusters, step->other, &step->part);
    } else if (step->kind == BIND_STEP) {
        bind_turns(clusters, step->turn, step->other, step->bond);
    }
}

struct replay {
    const struct trace *trace;
    struct clusters clusters;
    int *results;
    int done, objects;
    bool talks[MOST_OBJECTS];
};

static void give_results(struct replay *r, int end) {
    for (; r->done < end; r->done++) {
        const struct trace_step *step = step_at(r->trace, r->done);
        struct cluster *cluster =
            step->kind == SOUND_STEP ? cluster_of_turn(&r->clusters, step->turn) : NULL;
        int *result = r->results + 3 * r->done;
        result[0] = cluster ? (int)(cluster - cluster_at(&r->clusters, 0)) : NO_CLUSTER;
        result[1] = 0;
        if (cluster && cluster->is_object) {
            bool is_new = cluster->number == 0;
            if (is_new) {
                cluster->number = min_int(++r->objects, MOST_OBJECTS - 1);
            }
            if (is_new || r->clusters.is_live) {
                r->talks[cluster->number] = is_talker(&r->trace->priors, &cluster->profile);
            }
            result[1] = cluster->number;
        }
    }
}

void tyto_replay(const struct trace *trace, int count, const struct odds_weights *weights,
                 bool is_live, int *results) {
    struct replay r = {.trace = trace,
                       .clusters = create_clusters(&trace->priors, weights, is_live),
                       .results = results};
    int frames = 0;
    for (int i = 0; i < count; i++) {
        const struct trace_step *step = step_at(trace, i);
        take_step(&r.clusters, step);
        frames = max_int(frames, step->frame);
        if (step->kind == FOLLOW_STEP && is_live) {
            follow_turns(&r.clusters, step->frame);
            give_results(&r, i + 1);
            while (forget_cluster(&r.clusters, step->frame) != NO_CLUSTER) {
            }
        }
    }
    if (!is_live) {
        review_clusters(&r.clusters, frames);
    }
    give_results(&r, count);
    for (int *result = results; result < results + 3 * count; result += 3) {
        result[2] = r.talks[result[1]];
    }
    release_clusters(&r.clusters);
}

void tyto_seek_trace(struct trace *trace, int steps) {
    if (trace->done == 0 || steps < trace->done) {
        release_clusters(&trace->turns);
        trace->turns = create_clusters(&trace->priors, &file_weights, false);
        for (int side = 0; side < 2; side++) {
            vector_append(&trace->turns.clusters, &(struct cluster){0}, sizeof(struct cluster));
        }
        trace->done = 0;
    }
    for (; trace->done < steps; trace->done++) {
        take_step(&trace->turns, step_at(trace, trace->done));
    }
}

void tyto_add_case(struct trace *trace, enum case_kind kind, const int *side, double given) {
    struct clusters *clusters = &trace->turns;
    for (int i = 0; i < clusters->turns.count; i++) {
        turn_at(clusters, i)->cluster = side[i];
    }
    refresh_cluster(clusters, 0);
    refresh_cluster(clusters, 1);
    const struct cluster *first = cluster_at(clusters, 0), *second = cluster_at(clusters, 1);
    struct fit_case added = {.kind = kind, .priors = &trace->priors, .given = given};
    if (kind == OBJECT_CASE) {
        added.profile = malloc(sizeof *added.profile);
        if (!added.profile) {
            abort();
        }
        *added.profile = first->profile;
    } else {
        best_link(clusters, 0, (struct link_search){0}); /* for the bond */
        added.comparison =
            compare_profiles(&trace->priors, &first->profile, &second->profile, second->bond);
    }
    vector_append(&cases, &added, sizeof added);
}

void tyto_judge_cases(const struct odds_weights *weights, double *log_odds) {
    for (int i = 0; i < cases.count; i++) {
        const struct fit_case *c = (const struct fit_case *)cases.items + i;
        if (c->kind == OBJECT_CASE) {
            log_odds[i] = object_log_odds(weights, c->priors, c->profile, c->given);
        } else if (c->kind == LIKENESS_CASE) {
            log_odds[i] = c->given + sound_log_odds(weights, &c->comparison);
        } else {
            log_odds[i] = link_log_odds(weights, &c->comparison);
        }
    }
}

void tyto_clear_cases(void) {
    for (int i = 0; i < cases.count; i++) {
        free(((struct fit_case *)cases.items)[i].profile);
    }
    vector_release(&cases);
}
