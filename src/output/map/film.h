/* The maps of a recording's intervals as a film with the sound, which ffmpeg encodes. */
#ifndef TYTO_OUTPUT_MAP_FILM_H
#define TYTO_OUTPUT_MAP_FILM_H

#include "output/folder/output.h"
#include "output/map/pictures.h"

struct film {
    struct output output;
    const tyto_map_result *result;
    const tyto_save_options *options;
    const tyto_input *input; /* The sound is read from it again. */
    const struct film_format *format;
    struct band_view view;
};

/* Refuses all that it can before the work. The result need not hold any case yet. The film must
 * stay where it is until the arena is released. */
tyto_status film_open(tyto_context *context, struct arena *arena, const tyto_map_result *result,
                      const tyto_input *input, const tyto_save_options *options, struct film *film);
tyto_status film_save(struct film *film);

#endif
