#include "inputs.h"

#include <limits.h>

static tyto_check_options options;
static const struct flags flags = {tyto_check_table, .target = &options};

static const struct command command = {
    .name = "check",
    .usage = "INPUT --array A [--source X,Y,Z] [-o DIR]\n\n"
             "Describes the array and tests each channel. With a known source, it also tells "
             "whether the\n"
             "array is mirrored, turned or misordered, and names the option that corrects it.",
    .flags = (const struct flags *const[]){&flags, &input_flags, &join_flags, &format_flags,
                                           &overwrite_flags, &thread_flags, NULL},
    .least_operands = 1,
    .most_operands = INT_MAX,
};

int run_check(int argc, char **argv) {
    int count = parse_command_line(&command, argc, argv);
    tyto_format format = session.format;
    const tyto_input *input = describe_inputs(command.name, &count, argv);
    if (count > 1) {
        usage_error(command.name,
                    "unexpected argument '%s'; --join takes the parts of one recording", argv[1]);
    }
    tyto_context *context = session_begin();
    tyto_check *check = NULL;
    tyto_status status = tyto_check_input(context, input, &options, &check);
    if (status == TYTO_OK) {
        char *text = NULL;
        status = tyto_check_text(context, check, format, &text);
        session_print(text);
    }
    tyto_check_destroy(check);
    return session_end(context, command.name, status);
}
