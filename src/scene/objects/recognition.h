/* What the networks make of one separated sound, in a chunk or in a stream's last seconds. */
#ifndef TYTO_SCENE_OBJECTS_RECOGNITION_H
#define TYTO_SCENE_OBJECTS_RECOGNITION_H

#include "scene/model.h"
#include "scene/objects/priors.h"

struct description {
    double power;   /* the mean square while it sounds */
    double clarity; /* the mean of its mask, weighted by its sound: 1 where nothing else is heard */
    float *class_logits;
    float *timbre; /* [EMBEDDING], of unit length; or NULL */
    float *voice;  /* [VOICE_SIZE], of unit length; NULL unless it may be speech */
};

/* Gives the power and the clarity. `heard` is [steps STEP_HOPS], and at least one is. */
struct description measure_sound(struct masked_cells sound, const bool *heard);

/* Adds the classes and the timbre, for a model that has a recogniser. They lie on the tape. */
void recognise_sound(struct tape *tape, const struct scene_model *model, struct masked_cells sound,
                     struct description *description);

/* Then adds the voice, on the tape. */
void recognise_voice(struct tape *tape, const struct priors *priors, struct masked_cells sound,
                     const bool *heard, struct description *description);

double speech_probability(const struct priors *priors, const float *class_probability);

#endif
