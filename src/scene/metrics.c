#include "scene/metrics.h"

#include "dsp/assignment.h"

#include <float.h>

/* Labels in whole degrees often lie exactly on it, and rounding must not decide. */
#define THRESHOLD_DEG (20 + 1e-9)
enum { SEGMENT_FRAMES = FRAME_RATE };

struct frame_rows {
    int count;
    tyto_point direction[MAX_ASSIGNMENT];
};

static bool find_rows(struct event_list segment, int frame, int class_index,
                      struct frame_rows *rows) {
    rows->count = 0;
    for (const struct event *event = segment.event; event < segment.event + segment.count;
         event++) {
        if (event->frame == frame && event->class_index == class_index) {
            if (rows->count == MAX_ASSIGNMENT) {
                return false;
            }
            rows->direction[rows->count++] = event->direction;
        }
    }
    return true;
}

/* A track is a row's place within its frame. */
struct matched_tracks {
    double degrees[MAX_ASSIGNMENT];
    int frames[MAX_ASSIGNMENT];
};

static void match_rows(const struct frame_rows *truth, const struct frame_rows *found,
                       struct matched_tracks *tracks) {
    int size = max_int(truth->count, found->count), match[MAX_ASSIGNMENT];
    double cost[MAX_ASSIGNMENT * MAX_ASSIGNMENT];
    for (int i = 0; i < size * size; i++) {
        cost[i] = i / size < truth->count && i % size < found->count
                      ? angle_deg(truth->direction[i / size], found->direction[i % size])
                      : 0;
    }
    solve_assignment(size, cost, match);
    for (int i = 0; i < truth->count; i++) {
        tracks->degrees[i] += cost[i * size + match[i]];
        tracks->frames[i] += match[i] < found->count;
    }
}

static bool tally_class(struct event_list reference, struct event_list prediction, int first,
                        int class_index, struct class_tally *tally) {
    struct matched_tracks tracks = {0};
    int most_true = 0, most_found = 0, matches = 0;
    for (int frame = first; frame < first + SEGMENT_FRAMES; frame++) {
        struct frame_rows truth, found;
        if (!find_rows(reference, frame, class_index, &truth) ||
            !find_rows(prediction, frame, class_index, &found)) {
            return false;
        }
        most_true = max_int(most_true, truth.count);
        most_found = max_int(most_found, found.count);
        if (truth.count > 0 && found.count > 0) {
            match_rows(&truth, &found, &tracks);
        }
    }
    for (int i = 0; i < most_true; i++) {
        if (tracks.frames[i] > 0) {
            double mean = tracks.degrees[i] / tracks.frames[i];
            *(mean <= THRESHOLD_DEG ? &tally->hits : &tally->astray) += 1;
            tally->degrees += mean;
            matches++;
        }
    }
    tally->references += most_true;
    /* Where both have the class but share no frame, the official scorer counts the predictions as
     * missed. */
    bool apart = most_true > 0 && most_found > 0 && matches == 0;
    tally->missed += apart ? most_found : max_int(most_true - most_found, 0);
    tally->extra += apart ? 0 : max_int(most_found - most_true, 0);
    return true;
}

/* Takes the events before `end` off the list. */
static struct event_list take_segment(struct event_list *rest, int end) {
    struct event_list segment = {0, rest->event};
    for (; rest->count > 0 && rest->event->frame < end; rest->count--, rest->event++) {
        segment.count++;
    }
    return segment;
}

bool tally_events(struct seld_tally *tally, const struct event_list *reference,
                  const struct event_list *prediction) {
    struct event_list truths = *reference, founds = *prediction;
    /* The official scorer takes the last frame's number for the length. An empty reference, which
     * it refuses, makes every prediction an insertion. */
    int length = truths.count > 0 ? truths.event[truths.count - 1].frame : MAX_FRAME + 1;
    while (truths.count > 0 || founds.count > 0) {
        int first = min_int(truths.count > 0 ? truths.event->frame : MAX_FRAME,
                            founds.count > 0 ? founds.event->frame : MAX_FRAME);
        first -= first % SEGMENT_FRAMES;
        if (first >= length) {
            break;
        }
        struct event_list truth = take_segment(&truths, first + SEGMENT_FRAMES),
                          found = take_segment(&founds, first + SEGMENT_FRAMES);
        double wrong = 0, lost = 0;
        for (int c = 0; c < tally->classes; c++) {
            struct class_tally before = tally->class[c], *after = &tally->class[c];
            if (!tally_class(truth, found, first, c, after)) {
                return false;
            }
            wrong += after->astray + after->extra - before.astray - before.extra;
            lost += after->missed - before.missed;
        }
        tally->errors += fmax(wrong, lost);
    }
    return true;
}

static struct class_tally pooled(const struct seld_tally *tally) {
    struct class_tally sum = {0};
    for (const struct class_tally *c = tally->class; c < tally->class + tally->classes; c++) {
        sum = (struct class_tally){.references = sum.references + c->references,
                                   .hits = sum.hits + c->hits,
                                   .astray = sum.astray + c->astray,
                                   .extra = sum.extra + c->extra,
                                   .missed = sum.missed + c->missed,
                                   .degrees = sum.degrees + c->degrees};
    }
    return sum;
}

static struct seld_score score_of(const struct seld_tally *tally, struct class_tally c) {
    double matched = c.hits + c.astray;
    struct seld_score score = {.er = tally->errors / fmax(pooled(tally).references, 1),
                               .f = c.hits / (matched + (c.extra + c.missed) / 2 + DBL_EPSILON),
                               .le = matched > 0 ? c.degrees / matched : 180,
                               .lr = matched / (matched + c.missed + DBL_EPSILON)};
    score.seld = (score.er + 1 - score.f + score.le / 180 + 1 - score.lr) / 4;
    return score;
}

struct seld_score class_score(const struct seld_tally *tally, int class_index) {
    return score_of(tally, tally->class[class_index]);
}

struct seld_score micro_score(const struct seld_tally *tally) {
    return score_of(tally, pooled(tally));
}

struct seld_score macro_score(const struct seld_tally *tally) {
    struct seld_score mean = {0};
    for (int c = 0, n = tally->classes; c < n; c++) {
        struct seld_score own = class_score(tally, c);
        mean = (struct seld_score){.er = own.er,
                                   .f = mean.f + own.f / n,
                                   .le = mean.le + own.le / n,
                                   .lr = mean.lr + own.lr / n,
                                   .seld = mean.seld + own.seld / n};
    }
    return mean;
}

/* Both stay within about 120 dB of zero. */
static double ratio_db(double wanted, double unwanted) {
    double floor = 1e-12 * (wanted + fabs(unwanted)) + DBL_MIN;
    return 10 * log10((wanted + floor) / (fmax(unwanted, 0) + floor));
}

double si_sdr_db(struct signal_match match) {
    double along = square(match.shared) / (match.source + DBL_MIN);
    return match.estimate > 0 ? ratio_db(along, match.estimate - along) : ratio_db(0, 1);
}

double sdr_db(struct signal_match match) {
    return ratio_db(match.source, match.source - 2 * match.shared + match.estimate);
}
