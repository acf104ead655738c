#include "scene/objects/odds.h"

#include "scene/locate/tuning.h"
#include "scene/objects/tuning.h"
#include "scene/recognise/tuning.h"

#define DEGREES (180 / PI)

void join_bonds(struct bond other, struct bond *bond) {
    if (other.has_likeness && (!bond->has_likeness || other.likeness > bond->likeness)) {
        bond->has_likeness = true;
        bond->likeness = other.likeness;
    }
    bond->shares_track |= other.shares_track;
    bond->together += other.together;
}

/* Near a line's ends or a plane's horizon, directions sound alike. */
static struct step step_between(const struct receiver *receiver, tyto_point a, tyto_point b) {
    tyto_point step = point_minus(a, b);
    double across = receiver->dimensions < 3 ? point_dot(step, receiver->normal) : 0;
    return (struct step){.heard = DEGREES * sqrt(fmax(point_dot(step, step) - square(across), 0)),
                         .across = DEGREES * across};
}

static double unrest_deg(const struct place *p) {
    return DEGREES * sqrt(p->scatter / p->frames);
}

static double range_deg(const struct place *p) {
    return DEGREES * sqrt(fmax(1 - square(point_length(p->direction_sum) / p->frames), 0));
}

static bool has_timbre(const struct profile *p) {
    return row_kernels()->dot(EMBEDDING, p->timbre, p->timbre) > 0;
}

static void compare_sounds(const struct priors *priors, const struct profile *a,
                           const struct profile *b, struct comparison *c) {
    float first[MAX_CLASSES], second[MAX_CLASSES];
    class_probabilities(priors, a, first);
    class_probabilities(priors, b, second);
    c->talk = sqrt(speech_probability(priors, first) * speech_probability(priors, second));
    c->class_overlap = c->talk;
    for (int i = 0; i < priors->classes; i++) {
        c->class_overlap += priors->speech[i] ? 0 : sqrtf(first[i] * second[i]);
    }
    /* A sound that has no embedding says nothing either way. */
    c->timbre_cosine = has_timbre(a) && has_timbre(b)
                           ? cosine_similarity(EMBEDDING, a->timbre, b->timbre)
                           : NEUTRAL_COSINE;
    c->voice_cosine = cosine_similarity(VOICE_SIZE, a->voice, b->voice);
    c->level_db = a->level_db / (a->weight + 1e-30) - b->level_db / (b->weight + 1e-30);
}

struct comparison compare_profiles(const struct priors *priors, const struct profile *a,
                                   const struct profile *b, struct bond bond) {
    const struct receiver *receiver = &priors->receiver;
    const struct profile *earlier = a->first_frame <= b->first_frame ? a : b,
                         *later = earlier == a ? b : a;
    struct comparison c = {
        .freedom = receiver->dimensions == 1 ? 1 : 2,
        .places = step_between(receiver, point_unit(a->place.direction_sum),
                               point_unit(b->place.direction_sum)),
        .ends = step_between(receiver, earlier->last_direction, later->first_direction),
        .place_frames = {a->place.frames, b->place.frames},
        .voice_frames = {a->voice_frames, b->voice_frames},
        .shorter_frames = min_int(a->frames, b->frames),
        .longer_frames = max_int(a->frames, b->frames),
        .range_deg = hypot(range_deg(&a->place), range_deg(&b->place)),
        .unrest_deg = fmax(unrest_deg(&a->place), unrest_deg(&b->place)),
        .pause_s = ((double)later->first_frame - earlier->last_frame) / FRAME_RATE,
        .least_presence = fmin(a->surest, b->surest),
        .bond = bond};
    if (a->anchor > 0 && b->anchor > 0) {
        c.anchors = a->anchor == b->anchor ? 1 : -1;
    }
    compare_sounds(priors, a, b, &c);
    return c;
}

/* The fit has seen nothing longer, so the log-odds stop growing there. */
static double log_seconds(double seconds) {
    return log1p(clamp(seconds, 0, LONGEST_FITTED_S));
}

/* Student's distribution of this scale, against one that is even over all directions. */
static double nearness_log_odds(const struct odds_weights *w, int freedom, struct step step,
                                double scale_deg) {
    double distance = hypot(step.heard, w->unheard_share * step.across) / scale_deg;
    double tails = fabs(w->place_tails);
    return freedom * log(EVEN_SCALE_DEG / scale_deg) -
           (tails + freedom) / 2 * log1p(square(distance) / tails);
}

static double place_log_odds(const struct odds_weights *w, const struct comparison *c) {
    double shorter_s = c->shorter_frames / FRAME_RATE;
    double variance = square(w->still_deg) + fabs(w->range_share) * square(c->range_deg) /
                                                 (1 + shorter_s / LONGEST_FITTED_S);
    for (int i = 0; i < 2; i++) {
        variance += square(w->frame_error_deg) * pow(c->place_frames[i], -w->averaging);
    }
    double stayed = nearness_log_odds(w, c->freedom, c->places, sqrt(variance));
    double drift = (w->drift_deg + w->drift_by_unrest * c->unrest_deg) * sqrt(fabs(c->pause_s));
    double went_on = nearness_log_odds(w, c->freedom, c->ends,
                                       fmin(hypot(w->end_error_deg, drift), EVEN_SCALE_DEG)) -
                     w->moving_cost - w->settled_cost * log_seconds(shorter_s);
    return w->place_weight * (fmax(stayed, went_on) + log1p(exp(-fabs(stayed - went_on))));
}

/* From 0 to 1: how far the shorter of the two can be trusted to show what it is. */
static double trust(const struct odds_weights *w, const struct comparison *c) {
    return c->shorter_frames / (c->shorter_frames + fabs(w->telling_frames));
}

/* An embedding's error falls with its frames, so two of one voice have a cosine of about the
 * geometric mean of their reliabilities. */
static double voice_log_odds(const struct odds_weights *w, const struct comparison *c) {
    double reliability = 1;
    for (int i = 0; i < 2; i++) {
        reliability *= sqrt(c->voice_frames[i] / (c->voice_frames[i] + fabs(w->voice_frames)));
    }
    return w->voice_weight * pow(reliability, fabs(w->voice_growth)) *
               (c->voice_cosine - w->even_cosine - w->cosine_growth * reliability) +
           trust(w, c) * w->talk_timbre_weight * (c->timbre_cosine - NEUTRAL_COSINE);
}

double sound_log_odds(const struct odds_weights *w, const struct comparison *c) {
    /* Short sounds are often misnamed, but long ones that have no class in common are two. */
    double clash =
        w->clash_cost * log_seconds(c->shorter_frames / FRAME_RATE) * log(c->class_overlap + 1e-3);
    double by_class =
        w->class_weight * c->class_overlap + clash - w->sound_cost - w->talk_cost * c->talk;
    double by_timbre = (1 - c->talk) * w->timbre_weight * (c->timbre_cosine - NEUTRAL_COSINE);
    double by_level = -w->level_cost * log1p(square(c->level_db / 3));
    return trust(w, c) * (by_class + by_timbre + by_level) + c->talk * voice_log_odds(w, c);
}

/* One source seldom makes two tracks that sound at once. */
static double rivalry_cost(const struct odds_weights *w, const struct comparison *c) {
    return w->rivalry_cost * log1p(c->bond.together);
}

static double imbalance_log_odds(const struct odds_weights *w, const struct comparison *c) {
    double longer = fmin(c->longer_frames, LONGEST_FITTED_S * FRAME_RATE);
    return w->imbalance_weight * c->talk * fmax(log(longer / c->shorter_frames), 0);
}

/* Such sounds leak into each other, so their likeness says little, and nobody has two seats at
 * once. Tracks that lie closer than one peak of the map reaches may both follow one source. */
static bool sound_at_once(const struct comparison *c) {
    return 4 * c->bond.together > c->shorter_frames && c->places.heard > MEASURED_DEG;
}

double link_log_odds(const struct odds_weights *w, const struct comparison *c) {
    if (c->anchors != 0) {
        return c->anchors * CERTAIN;
    }
    double by_sound = sound_log_odds(w, c), twins = TWIN_SHARE;
    if (!sound_at_once(c)) {
        twins *= square(1 - c->talk);
    }
    by_sound = -log(twins + (1 - twins) * exp(-by_sound));
    double log_odds =
        w->link_prior + place_log_odds(w, c) + by_sound - w->pause_cost * log_seconds(c->pause_s) +
        w->length_weight * log_seconds(c->shorter_frames / FRAME_RATE) +
        w->doubt_weight * log(logistic(c->least_presence)) +
        w->track_weight * c->bond.shares_track - rivalry_cost(w, c) + imbalance_log_odds(w, c);
    if (c->bond.has_likeness) {
        log_odds += w->likeness_weight * (c->bond.likeness - w->even_likeness);
    }
    return log_odds;
}

double move_log_odds(const struct odds_weights *w, const struct comparison *c) {
    if (c->anchors != 0 || c->talk < 0.5 || sound_at_once(c) ||
        c->voice_frames[0] * c->voice_frames[1] == 0) {
        return -CERTAIN;
    }
    return w->move_prior + log(c->talk * logistic(c->least_presence) + 1e-30) +
           voice_log_odds(w, c) - w->alternation_cost * log_seconds(-c->pause_s) -
           rivalry_cost(w, c);
}

/* A room's own noise is like no class. */
static double familiarity(const struct priors *priors, const struct profile *profile) {
    float probability[MAX_CLASSES];
    class_probabilities(priors, profile, probability);
    double best = speech_probability(priors, probability);
    for (int i = 0; i < priors->classes; i++) {
        best = fmax(best, probability[i]);
    }
    return best;
}

double object_log_odds(const struct odds_weights *w, const struct priors *priors,
                       const struct profile *p, double waited_s) {
    /* A fragment speaks only for the frames that its chunk gives out; its neighbours have heard the
     * rest. */
    double own_share = p->presence < p->surest ? p->presence / p->surest : 1;
    return (p->anchor > 0) * CERTAIN + w->object_prior +
           w->surest_weight * fmin(p->surest, p->presence) +
           w->presence_weight * log1p(p->presence) +
           w->frames_weight * log_seconds((double)p->frames / FRAME_RATE) +
           w->clarity_weight * own_share * p->clarity / (p->weight + 1e-30) +
           w->familiarity_weight * log(familiarity(priors, p)) -
           w->waiting_cost * log_seconds(waited_s);
}
