/* All that is kept of a sound: of one frame, one chunk's fragment, or many that have been joined.
 */
#ifndef TYTO_SCENE_OBJECTS_PROFILE_H
#define TYTO_SCENE_OBJECTS_PROFILE_H

#include "scene/objects/inference.h"

/* Where a sound is. A talker who changes seat has that of the last one. */
struct place {
    int frames;
    tyto_point direction_sum;
    double scatter; /* the sum of its directions' squared distances from their fragments' means */
};

/* All zero is empty. */
struct profile {
    int first_frame, last_frame;
    int frames; /* in which it sounds */
    struct place place;
    tyto_point first_direction, last_direction;
    double surest;   /* the highest log-odds of presence that the model has given a part of it */
    double presence; /* the sum of those that are positive */
    int anchor;      /* counted from 1; 0 for none */
    double weight;   /* the frames that these four are summed over: */
    double level_db, clarity;
    float class_logits[MAX_CLASSES];
    float timbre[EMBEDDING]; /* zero if the model has no embedding */
    double voice_frames;     /* of clear speech, which is the weight of this sum: */
    float voice[VOICE_SIZE];
};

/* The chunk gives results for the frames from `kept_from` to `kept_to`. */
struct chunk_span {
    int first, frames, kept_from, kept_to;
};

/* `presence` is in log-odds. */
struct profile profile_of_frame(int frame, tyto_point direction, double presence, int anchor);
struct profile profile_of_fragment(const struct priors *priors,
                                   const struct inferred_object *object, struct chunk_span span);
/* Adds what the networks make of this many of its frames. */
void describe_profile(int classes, const struct description *description, double frames,
                      struct profile *profile);

void join_profiles(int classes, const struct profile *other, struct profile *profile);
/* The same for a talker in two seats. */
void join_moved_profiles(int classes, const struct profile *other, struct profile *profile);

/* Writes probability[classes]. */
void class_probabilities(const struct priors *priors, const struct profile *profile,
                         float *probability);

struct classification {
    int class_index;
    double confidence;
    int adult_index; /* the class, unless that is a third kind of speech: then the likelier of the
                        first two */
};

struct classification name_profile(const struct priors *priors, const struct profile *profile);

static inline bool is_talker(const struct priors *priors, const struct profile *profile) {
    return profile->weight > 0 && priors->speech[name_profile(priors, profile).class_index];
}

/* Of two embeddings; 0 if either is zero. */
double cosine_similarity(int size, const float *a, const float *b);

#endif
