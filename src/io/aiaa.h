/* The TimeSeries and CsmEss files of the AIAA array benchmarks. */
#ifndef TYTO_IO_AIAA_H
#define TYTO_IO_AIAA_H

#include "dsp/csm.h"
#include "io/h5.h"
#include "io/measurement.h"
#include "tyto/map.h"

bool is_aiaa(const struct h5_file *file);
tyto_status aiaa_open(const struct h5_file *file, struct arena *arena,
                      struct measurement *measurement);

struct csm_export {
    struct stated_setup setup;
    tyto_region region;
    bool in_pascals;
    const struct csm *csm;
};

/* As CsmEss, with attributes of tyto's own for the snapshots and the width of the bins. */
void aiaa_write(struct h5_file *file, const struct csm_export *stored);

#endif
