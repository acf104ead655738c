/* From the array options, and what an input carries, to microphone positions in metres. */
#ifndef TYTO_INPUT_ARRAY_SETUP_H
#define TYTO_INPUT_ARRAY_SETUP_H

#include "array/receiver.h"
#include "base/arena.h"
#include "base/context.h"
#include "tyto/map.h"

/* The preset or file that the options name; no microphones if they name none. */
tyto_status load_named_array(tyto_context *context, struct arena *arena,
                             const tyto_array_options *options, struct geometry *named);

/* The named array, or else the one that `input` carries. */
tyto_status choose_array(tyto_context *context, struct arena *arena,
                         const tyto_array_options *options, const struct geometry *named,
                         const char *input, const struct geometry *carried,
                         struct geometry *geometry);

bool is_named(const tyto_array_options *options, const char *name);
bool is_ambisonic(const tyto_array_options *options);

/* As load_named_array, for scenes: ambisonics is four microphones in one place. */
tyto_status load_small_array(tyto_context *context, struct arena *arena,
                             const tyto_array_options *options, struct geometry *named);

/* Higher-order ambisonics has as many as the input has channels. */
tyto_status fit_ambisonic_order(tyto_context *context, const tyto_array_options *options,
                                const char *input, int channels, struct geometry *geometry);

/* The receiver of those microphones. With the baffle AUTO it is open. */
tyto_status make_scene_receiver(tyto_context *context, const tyto_array_options *options,
                                const struct geometry *geometry, struct receiver *receiver);

/* Both of the above, for an array that must be named. */
tyto_status load_receiver(tyto_context *context, struct arena *arena,
                          const tyto_array_options *options, struct receiver *receiver);

/* A square round the array's axis, as wide as the larger of its aperture and its distance to z. */
tyto_region usual_region(const struct geometry *array, double z);

static inline bool array_is_given(const tyto_array_options *options) {
    return options->name || options->positions;
}

#endif
