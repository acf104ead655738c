/* What a mapping method is given for one band, and what it finds there. */
#ifndef TYTO_MAP_METHODS_METHOD_H
#define TYTO_MAP_METHODS_METHOD_H

#include "map/beamform.h"
#include "map/fit.h"
#include "map/methods/table.h"
#include "map/transformer.h"

struct method_input {
    const struct map_task *task;
    const struct beamformer *beamformer; /* This is NULL unless a map is needed. */
    const struct case_fit *fit;          /* This is NULL unless the rows or a ground need it. */
    const struct placement *placement;   /* This is the model's, if the method has one. */
};

/* A method on a grid fills `map`, and any other one `sources`. Release the arena. */
struct band_findings {
    struct arena arena;
    double *map; /* [grid points]: the mean square at the reference. It starts as zeros. */
    float *das;  /* This is delay-and-sum's map if the pictures need it, and otherwise NULL. */
    struct source_list sources;
    struct fit_summary summary;
};

#endif
