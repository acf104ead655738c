/* The processes that mpirun started. */
#ifndef TYTO_CLI_RANKS_H
#define TYTO_CLI_RANKS_H

#include "tyto/context.h"

/* Does nothing for a process on its own. Exits if the command cannot share its work. */
void mpi_join(tyto_context *context, bool can_share);

/* Only rank 0 prints and saves what all have found. */
bool mpi_is_root(void);

/* One member's failure ends all. */
void mpi_leave(int exit_status, bool together);

#endif
