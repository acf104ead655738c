/* Samples in an HDF5 data set that has the sample rate as an attribute. */
#ifndef TYTO_IO_H5_RECORDING_H
#define TYTO_IO_H5_RECORDING_H

#include "io/h5.h"
#include "io/measurement.h"

#define ACOULAR_SAMPLES "time_data"
#define ACOULAR_RATE "sample_freq"

tyto_status h5_recording_open(const struct h5_file *file, struct arena *arena, const char *name,
                              const char *rate_name, struct measurement *measurement);

#endif
