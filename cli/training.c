#include "training.h"

#include "ranks.h"

#include <math.h>
#include <stdio.h>

tyto_train_options train_options;
const struct flags train_flags = {tyto_train_table, &train_options, "The run:"};

int training_end(tyto_context *context, const char *command, tyto_status status,
                 const tyto_train_summary *summary) {
    if ((status == TYTO_OK || status == TYTO_CANCELLED) && mpi_is_root()) {
        session_print(NULL);
        printf("%s/model.safetensors: %lld parameters, %lld cases in %.1f min",
               train_options.folder, (long long)summary->parameters, (long long)summary->cases,
               summary->seconds / 60);
        if (!isnan(summary->best_loss)) {
            printf(", validation loss %.4f", summary->best_loss);
        }
        printf("\n");
        if (summary->done < 1) {
            printf("The run is saved at %.0f %%; --resume goes on with it.\n", 100 * summary->done);
        }
    }
    return session_end(context, command, status);
}
