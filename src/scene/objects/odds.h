/* The log-odds by which sounds are joined and become objects, in files and in streams.
 * `python -m odds` in bench/ fits their weights, and writes them to fitted_weights.c. */
#ifndef TYTO_SCENE_OBJECTS_ODDS_H
#define TYTO_SCENE_OBJECTS_ODDS_H

#include "scene/objects/profile.h"

/* Every member is a double, so that the fit can treat them as a vector. Log-odds and costs are
 * natural logarithms. A weight that is called "per e" counts for each factor of e. */
struct odds_weights {
    /* Of a link, by places: */
    double link_prior;
    double place_weight;    /* of the ratio of likelihoods */
    double place_tails;     /* the degrees of freedom of a direction's error */
    double still_deg;       /* by which reflections pull a still source's mean direction */
    double frame_error_deg; /* of one frame */
    double averaging;       /* the exponent by which more frames shrink that variance */
    double range_share;     /* of the variance of a sound's own directions, in its place's */
    double unheard_share;   /* of a difference that lies across a line or plane of microphones */
    double end_error_deg;   /* of a first or last direction */
    double drift_deg;       /* by which a source strays in a pause of 1 s */
    double drift_by_unrest; /* more for each degree that it moves within a chunk */
    double moving_cost;     /* of going on from the other's last direction, not from its place */
    double settled_cost;    /* more, per e of the seconds for which both are known */
    /* By sounds: */
    double telling_frames; /* of the shorter sound, at which class, timbre and level count half */
    double class_weight;   /* for each unit of Bhattacharyya's coefficient of the classes */
    double clash_cost;     /* per e by which that falls, and of the shorter one's seconds */
    double sound_cost;     /* from which class and timbre are counted */
    double talk_cost;      /* more for speech, as talkers come together */
    double timbre_weight;  /* for each unit of the timbres' cosine, of other sounds than speech */
    double talk_timbre_weight;
    double level_cost;    /* per e of one plus the squared difference in units of 3 dB */
    double voice_frames;  /* of clear speech, at which half of an embedding's variance is error */
    double voice_weight;  /* for each unit of the voices' cosine */
    double voice_growth;  /* the exponent by which that grows with the embeddings' reliability */
    double even_cosine;   /* that says nothing, without any reliability */
    double cosine_growth; /* more with all of it */
    /* By times and bonds: */
    double pause_cost;       /* per e of the seconds between the two */
    double length_weight;    /* per e of the shorter one's frames */
    double doubt_weight;     /* per e of the probability that the less sure one is a source */
    double likeness_weight;  /* for each unit of the correlation where two chunks overlap */
    double even_likeness;    /* that says nothing */
    double track_weight;     /* of having been one track */
    double rivalry_cost;     /* per e of the frames in which both sound */
    double imbalance_weight; /* per e of the ratio of two talkers' lengths */
    /* Of a talker's change of seat: */
    double move_prior;
    double alternation_cost; /* per e of the seconds for which both seats are in use */
    /* Of an object: */
    double object_prior;
    double surest_weight;      /* of the highest log-odds of presence, up to their sum */
    double presence_weight;    /* per e of their sum */
    double frames_weight;      /* per e of its frames */
    double clarity_weight;     /* for each unit of its mean mask */
    double familiarity_weight; /* per e of the probability of its likeliest class */
    double waiting_cost;       /* per e of the seconds in which a false alarm could have come */
    /* Of the decisions: */
    double split_log_odds;  /* of a link, below which a file's talker is split on trial */
    double staying_weight;  /* that keeps a stream's turn with the object that it has had */
    double patience_weight; /* against every link, that a stream's new source of one frame needs */
};

/* For the chunks of a file, for those of a stream, and for the blocks of a causal model. */
extern const struct odds_weights file_weights, stream_weights, block_weights;

/* Evidence for or against a link that the profiles do not hold. All zero is none. */
struct bond {
    bool has_likeness;
    bool shares_track;
    int together;    /* the frames in which both sound */
    double likeness; /* the highest correlation of their sound where two chunks overlap */
};

void join_bonds(struct bond other, struct bond *bond);

/* A step between two directions, in degrees. */
struct step {
    double heard, across; /* the latter is the part across a line or a plane of microphones */
};

/* All that the log-odds of a link depend on. */
struct comparison {
    int anchors; /* 1 if both lie at one anchor, -1 if at two, and otherwise 0 */
    int freedom; /* of a direction */
    struct step places, ends;
    double place_frames[2], voice_frames[2], shorter_frames, longer_frames;
    double range_deg, unrest_deg;
    double pause_s; /* negative by as much as their spans overlap */
    double talk;    /* the probability that both are speech */
    double class_overlap, timbre_cosine, voice_cosine, level_db;
    double least_presence;
    struct bond bond;
};

struct comparison compare_profiles(const struct priors *priors, const struct profile *a,
                                   const struct profile *b, struct bond bond);

/* What their classes, timbres, levels and voices say: the logarithm of a ratio of likelihoods. */
double sound_log_odds(const struct odds_weights *weights, const struct comparison *comparison);
/* That the two are one source, which has kept its place or has gone on from where it was. */
double link_log_odds(const struct odds_weights *weights, const struct comparison *comparison);
/* That they are one talker in two seats. */
double move_log_odds(const struct odds_weights *weights, const struct comparison *comparison);

/* That the sound is a source, and no false alarm. `waited_s` is the length of a file, or the time
 * since a stream's last new object. */
double object_log_odds(const struct odds_weights *weights, const struct priors *priors,
                       const struct profile *profile, double waited_s);

#endif
