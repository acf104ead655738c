/* A trace is all that a recording has told the table of clusters. Its networks run once, and the
 * decisions can then be replayed with any weights. Python calls these through ctypes. */
#ifndef TYTO_BENCH_ODDS_TRACE_H
#define TYTO_BENCH_ODDS_TRACE_H

#include "scene/objects/decisions.h"

/* A trace file begins with what the odds need of the priors. */
struct trace_head {
    int classes, dimensions;
    tyto_point normal;
    bool speech[MAX_CLASSES];
};

/* These follow it. */
struct trace_step {
    enum { ADD_STEP, BIND_STEP, SOUND_STEP, FOLLOW_STEP } kind;
    int turn, other; /* ADD_STEP adds to `other`, and gets `turn` */
    int frame;
    struct bond bond;
    struct profile part;
};

/* The file of masks has each one's turn, first hop and hops as ints, and then its
 * [SUBBANDS][hops] as bytes. Gives whether it succeeded. */
bool tyto_record_trace(const char *input, const char *array, bool low_latency,
                       const char *trace_path, const char *masks_path);

struct trace;

/* It lasts as long as the process. NULL on failure. */
struct trace *tyto_open_trace(const char *path);
/* Gives the count, and writes steps[count][kind, turn, frame] unless that is NULL. */
int tyto_list_steps(const struct trace *trace, int *steps);

/* Replays the first `count` steps, and writes their results as [count][cluster, object, whether
 * that is a talker]. Only those of SOUND_STEP count, where -1 is no cluster and 0 no object. */
void tyto_replay(const struct trace *trace, int count, const struct odds_weights *weights,
                 bool is_live, int *results);

/* Cases for the fit. */
enum case_kind { LINK_CASE, LIKENESS_CASE, OBJECT_CASE };

/* Makes the turns what they were after this many steps. */
void tyto_seek_trace(struct trace *trace, int steps);
/* Keeps a case of the turns whose side[turns] is 0 and, for a pair, of those with 1. `given` is
 * the seconds that an object has waited, or the prior log-odds of a LIKENESS_CASE. */
void tyto_add_case(struct trace *trace, enum case_kind kind, const int *side, double given);
/* Writes the log-odds of each case, in order. */
void tyto_judge_cases(const struct odds_weights *weights, double *log_odds);
void tyto_clear_cases(void);

#endif
