#include "scene/objects/profile.h"

#include "scene/network/losses.h"
#include "scene/objects/tuning.h"

#define DEGREES (180 / PI)

static void add_scaled(int count, double scale, const float *from, float *to) {
    for (int i = 0; i < count; i++) {
        to[i] += (float)scale * from[i];
    }
}

struct profile profile_of(const struct priors *priors, const struct inferred_object *object,
                          struct chunk_span span) {
    struct profile p = {.anchor = object->anchor};
    int kept = 0;
    for (int own = 0; own < span.frames; own++) {
        int frame = span.first + own;
        if (object->active[own]) {
            p.first_frame = p.frames == 0 ? frame : p.first_frame;
            p.first_direction = p.frames == 0 ? object->direction[own] : p.first_direction;
            p.last_frame = frame;
            p.last_direction = object->direction[own];
            p.direction_sum = point_plus(p.direction_sum, object->direction[own]);
            p.frames++;
            kept += frame >= span.kept_from && frame < span.kept_to;
        }
    }
    p.scatter = fmax(p.frames - point_dot(p.direction_sum, p.direction_sum) / p.frames, 0);
    p.presence = (fmin(object->presence, SUREST_PRESENCE) - PRESENCE_BIAS) * kept / p.frames;
    p.weight = p.frames * logistic(object->presence) * pow(object->power + 1e-30, LOUDNESS_WEIGHT);
    add_scaled(priors->classes, p.weight, object->class_logits, p.class_logits);
    if (object->voice) {
        add_scaled(EMBEDDING, p.weight, object->voice, p.voice);
    }
    return p;
}

void join_profiles(int classes, const struct profile *other, struct profile *p) {
    if (other->first_frame < p->first_frame) {
        p->first_frame = other->first_frame;
        p->first_direction = other->first_direction;
    }
    if (other->last_frame >= p->last_frame) {
        p->last_frame = other->last_frame;
        p->last_direction = other->last_direction;
    }
    p->frames += other->frames;
    p->direction_sum = point_plus(p->direction_sum, other->direction_sum);
    p->scatter += other->scatter;
    /* A doubtful fragment does not make a sure one less so. */
    p->presence = fmax(fmax(p->presence, other->presence), p->presence + other->presence);
    p->anchor = p->anchor > 0 ? p->anchor : other->anchor;
    p->weight += other->weight;
    add_scaled(classes, 1, other->class_logits, p->class_logits);
    add_scaled(EMBEDDING, 1, other->voice, p->voice);
}

/* As the array hears it: near a line's ends or a plane's horizon, directions sound alike. */
static double heard_distance_deg(const struct priors *priors, tyto_point a, tyto_point b) {
    const struct receiver *receiver = &priors->receiver;
    tyto_point step = point_minus(a, b);
    if (receiver->dimensions < 3) {
        tyto_point across = point_scaled(receiver->normal, point_dot(step, receiver->normal));
        step = point_minus(step, point_scaled(across, 1 - UNHEARD_SHARE));
    }
    return DEGREES * point_length(step);
}

/* Student's distribution of this scale, against one that is even over all directions. */
static double nearness_log_odds(const struct priors *priors, double distance_deg,
                                double scale_deg) {
    double freedom = priors->receiver.dimensions == 1 ? 1 : 2;
    return freedom * log(EVEN_SCALE_DEG / scale_deg) -
           (PLACE_TAILS + freedom) / 2 * log1p(square(distance_deg / scale_deg) / PLACE_TAILS);
}

static double unrest_deg(const struct profile *p) {
    return DEGREES * sqrt(p->scatter / p->frames);
}

static double range_deg(const struct profile *p) {
    return DEGREES * sqrt(fmax(1 - square(point_length(p->direction_sum) / p->frames), 0));
}

double place_log_odds(const struct priors *priors, const struct profile *a,
                      const struct profile *b) {
    double scale = square(STILL_DEG) +
                   square(FRAME_ERROR_DEG) * (1.0 / a->frames + 1.0 / b->frames) +
                   RANGE_SHARE * (square(range_deg(a)) + square(range_deg(b))) /
                       (1 + min_int(a->frames, b->frames) / RANGE_FRAMES);
    double stayed = nearness_log_odds(
        priors,
        heard_distance_deg(priors, point_unit(a->direction_sum), point_unit(b->direction_sum)),
        sqrt(scale));
    const struct profile *earlier = a->first_frame <= b->first_frame ? a : b,
                         *later = earlier == a ? b : a;
    double gap = fabs((double)later->first_frame - earlier->last_frame) / FRAME_RATE;
    double drift =
        (LEAST_DRIFT_DEG + DRIFT_BY_UNREST * fmax(unrest_deg(a), unrest_deg(b))) * sqrt(gap);
    double went_on = nearness_log_odds(
        priors, heard_distance_deg(priors, earlier->last_direction, later->first_direction),
        fmin(hypot(END_ERROR_DEG, drift), EVEN_SCALE_DEG));
    return fmax(stayed,
                went_on - MOVING_COST -
                    SETTLED_COST * log1p((double)min_int(a->frames, b->frames) / FRAME_RATE));
}

/* From 0 to 1: how far the shorter of the two can be trusted to show what it is. */
static double trust(const struct profile *a, const struct profile *b) {
    double frames = min_int(a->frames, b->frames);
    return frames / (frames + TELLING_FRAMES);
}

static double voice_log_odds(const struct profile *a, const struct profile *b) {
    const struct row_kernels *kernels = row_kernels();
    double lengths = sqrt((double)kernels->dot(EMBEDDING, a->voice, a->voice) *
                          kernels->dot(EMBEDDING, b->voice, b->voice));
    double growth = log(clamp(min_int(a->frames, b->frames), 1, SHARPEST_FRAMES) / FRAME_RATE);
    double even = EVEN_COSINE + COSINE_GROWTH * growth;
    return lengths > 0 ? VOICE_WEIGHT * exp(VOICE_GROWTH * growth) *
                             (kernels->dot(EMBEDDING, a->voice, b->voice) / lengths - even)
                       : 0;
}

/* More sound makes for surer probabilities. */
static void class_probabilities(const struct priors *priors, const struct profile *p,
                                float *probability) {
    double sharpness =
        CLASS_SHARPNESS * pow(fmin(p->frames, SHARPEST_FRAMES) / FRAME_RATE, SHARPENING);
    for (int i = 0; i < priors->classes; i++) {
        probability[i] = (float)(p->class_logits[i] * sharpness / p->weight);
    }
    softmax(priors->classes, probability, probability);
}

static double speech_probability(const struct priors *priors, const float *probability) {
    double sum = 0;
    for (int i = 0; i < priors->classes; i++) {
        sum += priors->speech[i] * probability[i];
    }
    return sum;
}

double familiarity_log_odds(const struct priors *priors, const struct profile *profile) {
    float probability[MAX_CLASSES];
    class_probabilities(priors, profile, probability);
    double best = speech_probability(priors, probability);
    for (int i = 0; i < priors->classes; i++) {
        best = fmax(best, probability[i]);
    }
    return FAMILIARITY_WEIGHT * fmin(log(best / EVEN_CLASS_PROBABILITY), 0);
}

static double class_log_odds(const struct priors *priors, const struct profile *a,
                             const struct profile *b) {
    float first[MAX_CLASSES], second[MAX_CLASSES];
    class_probabilities(priors, a, first);
    class_probabilities(priors, b, second);
    double same = 0;
    for (int i = 0; i < priors->classes; i++) {
        same += priors->speech[i] ? 0 : sqrtf(first[i] * second[i]);
    }
    double talk = sqrt(speech_probability(priors, first) * speech_probability(priors, second));
    return CLASS_LINK_WEIGHT * (same + talk - EVEN_CLASS_OVERLAP) - TALK_COST * talk -
           CLASH_COST * exp(-(same + talk) / CLASH_OVERLAP);
}

double link_log_odds(const struct priors *priors, const struct profile *a,
                     const struct profile *b) {
    if (a->anchor > 0 && b->anchor > 0) {
        return a->anchor == b->anchor ? CERTAIN : -CERTAIN;
    }
    return LINK_PRIOR + place_log_odds(priors, a, b) +
           trust(a, b) * (voice_log_odds(a, b) + class_log_odds(priors, a, b));
}

static int likeliest(const struct priors *priors, const float *probability, bool speech) {
    int best = -1;
    for (int i = 0; i < priors->classes; i++) {
        if (priors->possible[i] && priors->speech[i] == speech &&
            (best < 0 || probability[i] > probability[best])) {
            best = i;
        }
    }
    return best;
}

/* Speech is first told from the rest as a whole, so that doubt about the talker makes no laughter.
 */
struct classification name_profile(const struct priors *priors, const struct profile *profile) {
    float probability[MAX_CLASSES] = {0};
    class_probabilities(priors, profile, probability);
    int voice = likeliest(priors, probability, true), best = likeliest(priors, probability, false);
    if (best < 0 || (voice >= 0 && speech_probability(priors, probability) > probability[best])) {
        best = max_int(voice, 0);
    }
    double own = probability[best], all = 1e-30;
    for (int i = 0; i < priors->classes; i++) {
        bool joins_voice = priors->speech[i] && !priors->possible[i] && voice >= 0;
        own += joins_voice && best == voice ? probability[i] : 0;
        all += priors->possible[i] || joins_voice ? probability[i] : 0;
    }
    return (struct classification){
        .class_index = best,
        .confidence = fmin(own / all, 1),
        .adult_index = best > 1 && priors->speech[best] ? probability[1] > probability[0] : best};
}
