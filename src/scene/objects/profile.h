/* All that is kept of a sound: of one chunk's fragment, or of many that have been joined. */
#ifndef TYTO_SCENE_OBJECTS_PROFILE_H
#define TYTO_SCENE_OBJECTS_PROFILE_H

#include "scene/objects/inference.h"

struct profile {
    int first_frame, last_frame;
    int frames; /* in which it sounds */
    tyto_point direction_sum, first_direction, last_direction;
    double scatter;  /* the sum of its directions' squared distances from their fragments' means */
    double presence; /* the evidence that it is an object, in log-odds */
    int anchor;      /* counted from 1; 0 for none */
    double weight;   /* of these two sums: */
    float class_logits[MAX_CLASSES];
    float voice[EMBEDDING]; /* zero if the model has no embedding */
};

/* The chunk gives results for the frames from `kept_from` to `kept_to`. */
struct chunk_span {
    int first, frames, kept_from, kept_to;
};

struct profile profile_of(const struct priors *priors, const struct inferred_object *object,
                          struct chunk_span span);
void join_profiles(int classes, const struct profile *other, struct profile *profile);

/* By their places alone: either it has kept to one, or the later goes on from where the earlier
 * ended. */
double place_log_odds(const struct priors *priors, const struct profile *a,
                      const struct profile *b);
/* The log-odds that the two are one source, by their places, voices and classes. */
double link_log_odds(const struct priors *priors, const struct profile *a, const struct profile *b);

struct classification {
    int class_index;
    double confidence;
    int adult_index; /* the class, unless that is a third kind of speech: then the likelier of the
                        first two */
};

struct classification name_profile(const struct priors *priors, const struct profile *profile);

/* Against its being a source, if it is like no class, as a room's own noise is. A plain class says
 * nothing, since an echo has one too. */
double familiarity_log_odds(const struct priors *priors, const struct profile *profile);

#endif
