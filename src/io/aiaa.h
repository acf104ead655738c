/* The TimeSeries and CsmEss files of the AIAA array benchmarks. */
#ifndef TYTO_IO_AIAA_H
#define TYTO_IO_AIAA_H

#include "io/h5.h"
#include "io/measurement.h"

bool is_aiaa(const struct h5_file *file);
tyto_status aiaa_open(const struct h5_file *file, struct arena *arena,
                      struct measurement *measurement);

#endif
