#include "scene/objects/profile.h"

#include "scene/network/losses.h"
#include "scene/objects/tuning.h"

static void add_scaled(int count, double scale, const float *from, float *to) {
    for (int i = 0; i < count; i++) {
        to[i] += (float)scale * from[i];
    }
}

struct profile profile_of_frame(int frame, tyto_point direction, double presence, int anchor) {
    return (struct profile){.first_frame = frame,
                            .last_frame = frame,
                            .frames = 1,
                            .place = {.frames = 1, .direction_sum = direction},
                            .first_direction = direction,
                            .last_direction = direction,
                            .surest = fmin(presence, SUREST_PRESENCE),
                            .presence = clamp(presence, 0, SUREST_PRESENCE),
                            .anchor = presence > 0 ? anchor : 0};
}

struct profile profile_of_fragment(const struct priors *priors,
                                   const struct inferred_object *object, struct chunk_span span) {
    struct profile p = {0};
    int kept = 0;
    for (int own = 0, frame = span.first; own < span.frames; own++, frame++) {
        if (object->active[own]) {
            struct profile one =
                profile_of_frame(frame, object->direction[own], object->presence, object->anchor);
            join_profiles(0, &one, &p);
            kept += frame >= span.kept_from && frame < span.kept_to;
        }
    }
    tyto_point sum = p.place.direction_sum;
    p.place.scatter = fmax(p.frames - point_dot(sum, sum) / p.frames, 0);
    /* The model gives one presence for the chunk, and its neighbours count their own frames. */
    p.presence *= kept / square(p.frames);
    describe_profile(priors->classes, &object->description, p.frames * logistic(object->presence),
                     &p);
    return p;
}

void describe_profile(int classes, const struct description *d, double frames, struct profile *p) {
    p->weight += frames;
    p->level_db += frames * 10 * log10(d->power + 1e-30);
    p->clarity += frames * d->clarity;
    add_scaled(classes, frames, d->class_logits, p->class_logits);
    if (d->timbre) {
        add_scaled(EMBEDDING, frames, d->timbre, p->timbre);
    }
    if (d->voice) {
        double clear_frames = frames * square(d->clarity);
        p->voice_frames += clear_frames;
        add_scaled(VOICE_SIZE, clear_frames, d->voice, p->voice);
    }
}

static void join_frames(const struct profile *other, struct profile *p) {
    bool is_empty = p->frames == 0;
    if (is_empty || other->first_frame < p->first_frame) {
        p->first_frame = other->first_frame;
        p->first_direction = other->first_direction;
    }
    if (is_empty || other->last_frame >= p->last_frame) {
        p->last_frame = other->last_frame;
        p->last_direction = other->last_direction;
    }
    p->frames += other->frames;
    p->place.frames += other->place.frames;
    p->place.direction_sum = point_plus(p->place.direction_sum, other->place.direction_sum);
    p->place.scatter += other->place.scatter;
    p->surest = is_empty ? other->surest : fmax(p->surest, other->surest);
    p->presence += other->presence;
    if (p->anchor == 0) {
        p->anchor = other->anchor;
    }
}

void join_profiles(int classes, const struct profile *other, struct profile *p) {
    if (other->frames > 0) {
        join_frames(other, p);
    }
    if (other->weight > 0) {
        p->weight += other->weight;
        p->level_db += other->level_db;
        p->clarity += other->clarity;
        p->voice_frames += other->voice_frames;
        row_kernels()->add(classes, other->class_logits, p->class_logits);
        row_kernels()->add(EMBEDDING, other->timbre, p->timbre);
        row_kernels()->add(VOICE_SIZE, other->voice, p->voice);
    }
}

void join_moved_profiles(int classes, const struct profile *other, struct profile *p) {
    struct place last = other->last_frame >= p->last_frame ? other->place : p->place;
    join_profiles(classes, other, p);
    p->place = last;
}

void class_probabilities(const struct priors *priors, const struct profile *p, float *probability) {
    for (int i = 0; i < priors->classes; i++) {
        probability[i] = (float)(p->class_logits[i] / (p->weight + 1e-30));
    }
    softmax(priors->classes, probability, probability);
}

double cosine_similarity(int size, const float *a, const float *b) {
    const struct row_kernels *kernels = row_kernels();
    double lengths = sqrt((double)kernels->dot(size, a, a) * kernels->dot(size, b, b));
    return lengths > 0 ? kernels->dot(size, a, b) / lengths : 0;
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
