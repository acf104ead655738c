#include "ranks.h"

#include "options.h"

#include <limits.h>
#include <stdlib.h>

static tyto_team communicator = {.size = 1};

bool mpi_is_root(void) {
    return communicator.rank == 0;
}

/* Slurm's own variables are also set for a lone command within a job, so they do not count. */
static bool launched_with_others(void) {
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    return size ? strtol(size, NULL, 10) > 1 : getenv("PMIX_RANK") != NULL;
}

#ifdef TYTO_MPI
#include <mpi.h>

static void sum(void *user, void *values, size_t count, bool doubles) {
    (void)user;
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, doubles ? MPI_DOUBLE : MPI_FLOAT, MPI_SUM,
                  MPI_COMM_WORLD);
}

static void broadcast(void *user, int root, void *bytes, size_t size) {
    (void)user;
    for (size_t done = 0; done < size; done += INT_MAX) {
        MPI_Bcast((char *)bytes + done, size - done < INT_MAX ? (int)(size - done) : INT_MAX,
                  MPI_BYTE, root, MPI_COMM_WORLD);
    }
}

void mpi_join(tyto_context *context, bool can_share) {
    if (!launched_with_others()) {
        return;
    }
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    communicator = (tyto_team){.user = &communicator, .sum = sum, .broadcast = broadcast};
    MPI_Comm_rank(MPI_COMM_WORLD, &communicator.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &communicator.size);
    if (communicator.size > 1 && !can_share) {
        usage_error("", "only train, map and scene run on several processes");
    }
    tyto_context_set_team(context, &communicator);
}

void mpi_leave(int exit_status, bool together) {
    if (communicator.user && exit_status != 0 && !together) {
        MPI_Abort(MPI_COMM_WORLD, exit_status);
    } else if (communicator.user) {
        MPI_Finalize();
    }
}

#else

void mpi_join(tyto_context *context, bool can_share) {
    (void)context, (void)can_share;
    if (getenv("OMPI_COMM_WORLD_SIZE") && launched_with_others()) {
        usage_error("", "this tyto was built without MPI, so it cannot run on several processes");
    }
}

void mpi_leave(int exit_status, bool together) {
    (void)exit_status, (void)together;
}

#endif
