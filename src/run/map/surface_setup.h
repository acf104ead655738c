/* The surface that the options name, read once and laid before each input's array. */
#ifndef TYTO_RUN_MAP_SURFACE_SETUP_H
#define TYTO_RUN_MAP_SURFACE_SETUP_H

#include "base/context.h"
#include "map/surface/surface.h"

struct named_surface {
    struct mesh mesh;             /* This is in metres, and in the array's coordinates. */
    bool has_unit;                /* The options or the file have stated it. */
    const struct surface *latest; /* Inputs whose arrays have the same centre share it. */
};

tyto_status load_named_surface(tyto_context *context, struct arena *arena,
                               const tyto_map_options *options, struct named_surface *named);

/* Sets `latest` for this array. */
tyto_status place_surface(tyto_context *context, struct arena *arena,
                          const tyto_map_options *options, const struct geometry *array,
                          struct named_surface *named);

#endif
