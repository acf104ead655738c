/* A recording's cross-spectral matrices, without an array. */
#ifndef TYTO_RUN_CSM_H
#define TYTO_RUN_CSM_H

#include "base/context.h"
#include "tyto/csm.h"

/* What `csm` points to lies in the arena. */
tyto_status average_recording(tyto_context *context, struct arena *arena, const tyto_input *input,
                              const tyto_csm_options *options, tyto_csm *csm);

#endif
