/* The processes that mpirun started. */
#ifndef TYTO_CLI_TEAM_H
#define TYTO_CLI_TEAM_H

#include "tyto/context.h"

/* Does nothing for a process on its own. Exits if the command cannot share its work. */
void team_join(tyto_context *context, bool can_share);

/* Only the leader prints and saves what the team found. */
bool team_leader(void);

/* One member's failure ends all. */
void team_leave(int exit_status, bool together);

#endif
