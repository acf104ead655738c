/* Tests a scene's channels chunk by chunk, and sets the pickup to those that fit. */
#ifndef TYTO_RUN_SCENE_TUNER_H
#define TYTO_RUN_SCENE_TUNER_H

#include "input/b_format.h"
#include "input/channel_test.h"
#include "run/scene/front_end.h"
#include "scene/objects/pickup.h"

/* Set the members down to `b_format`, and call tuner_start. It must stay where it is. */
struct scene_tuner {
    tyto_context *context;
    const char *name;
    const struct wiring *wiring;
    struct geometry array; /* of the wired channels */
    double rate, speed;
    bool trusts_channels, is_ambisonic;
    struct listening_array whole;
    struct front_end_cache *usual; /* for the channels that are heard while none is faulty */
    struct b_format b_format;

    struct monitor *monitor;
    struct front_end_cache reduced;
    tyto_channel_health health[MAX_RECEIVER_CHANNELS];
    struct ambisonic_tally ambisonics;
    int whole_chunks, lamed_chunks, geometry_tests, geometry_misfits;
    bool is_lamed, is_b_format;
    char loss[MESSAGE_SIZE / 2]; /* the faults that first lamed the array */
};

/* Gives the pickup for sound channels. */
tyto_status tuner_start(struct scene_tuner *tuner, struct arena *arena, struct pickup *pickup);
/* As linker_settings.tune. */
tyto_status tune_pickup(void *tuner, const struct chunk_view *chunk, struct pickup *pickup);
/* Refuses an input whose array was never whole. */
tyto_status tuner_finish(struct scene_tuner *tuner);

#endif
