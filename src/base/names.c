#include "tyto/tyto.h"

#include <stddef.h>

const char *const tyto_unit_names[] = {"auto", "m", "cm", "mm", NULL};
const char *const tyto_band_names[] = {"auto", "narrow", "third", "octave", NULL};
const char *const tyto_window_names[] = {"hann", "hamming", "blackman", "rectangular", NULL};
const char *const tyto_steering_names[] = {"true-level", "classic", "inverse", "true-location",
                                           NULL};
const char *const tyto_simulation_mode_names[] = {"wishart", "analytic", "time", NULL};
const char *const tyto_domain_names[] = {"paper", "mismatch", "ground", NULL};
const char *const tyto_baffle_names[] = {"auto", "open", "rigid", NULL};
const char *const tyto_flip_names[] = {"none", "x", "y", NULL};
const char *const tyto_fault_names[] = {"ok",         "dead",     "stuck", "duplicated",
                                        "noise-only", "inverted", "late",  "gain",
                                        "noisy",      "misfit",   NULL};
const char *const tyto_sample_format_names[] = {"auto", "s16", "s24", "s32", "f32", "S24_LE", NULL};
