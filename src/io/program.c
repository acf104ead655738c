#include "io/program.h"

#include "base/temporary.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

tyto_status have_program_run(tyto_context *context, struct arena *arena, const char *stage,
                             const char *const *arguments, struct program_run *run) {
    FILE *printed = NULL, *errors = NULL;
    TRY(open_temporary(context, arena, &printed));
    TRY(open_temporary(context, arena, &errors));
    run->output = fileno(printed);
    run->status =
        context->run_program(context->program_user, arguments, run->output, fileno(errors));
    TRY(context_progress(context, stage, 1));
    char text[COMPLAINT_SIZE + 1] = "";
    const char *complaint = pread(fileno(errors), text, COMPLAINT_SIZE, 0) > 0 ? text : "";
    text[strcspn(text, "\r\n")] = '\0';
    /* ffmpeg begins with the name and address of its part that complains. */
    if (complaint[0] == '[' && strstr(complaint, "] ")) {
        complaint = strstr(complaint, "] ") + 2;
    }
    format_into(run->complaint, sizeof run->complaint, "%s", complaint);
    return lseek(run->output, 0, SEEK_SET) == 0 ? TYTO_OK : temporary_failed(context);
}
