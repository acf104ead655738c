/* Tests a scene's channels chunk by chunk, and sets the channel selection to those that fit. */
#ifndef TYTO_RUN_SCENE_CHANNEL_MONITOR_H
#define TYTO_RUN_SCENE_CHANNEL_MONITOR_H

#include "input/b_format.h"
#include "input/channel_test.h"
#include "run/scene/front_end.h"
#include "scene/objects/channel_selection.h"

/* Set the members down to `b_format`, and call channel_monitor_start. It must stay where it is. */
struct channel_monitor {
    tyto_context *context;
    const char *name;
    const struct wiring *wiring;
    struct geometry array; /* of the wired channels */
    double rate, speed;
    bool trusts_channels;
    struct listening_array whole;
    struct front_end_cache *usual; /* for the channels that are heard while none is faulty */
    enum ambisonic_format format;
    struct b_format b_format;

    struct monitor *monitor;
    struct front_end_cache reduced;
    tyto_channel_health health[MAX_RECEIVER_CHANNELS];
    struct ambisonic_tally ambisonics;
    struct pair_tally pair;
    int whole_chunks, degraded_chunks, geometry_tests, geometry_misfits;
    bool is_degraded, format_is_settled;
    char loss[MESSAGE_SIZE / 2]; /* the faults that first degraded the array */
};

/* Gives the channel selection for sound channels. */
tyto_status channel_monitor_start(struct channel_monitor *monitor, struct arena *arena,
                                  struct channel_selection *selection);
/* As linker_settings.tune. */
tyto_status select_channels(void *selector, const struct chunk_view *chunk,
                            struct channel_selection *selection);
/* Refuses an input whose array was never whole, or that cannot have its format. */
tyto_status channel_monitor_finish(struct channel_monitor *monitor);

#endif
