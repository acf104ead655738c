#include "inputs.h"

#include "live/capture.h"

#include <string.h>
#include <unistd.h>

static tyto_input each, *inputs;
static const char *device;
static bool joins;

const struct flags input_flags = {tyto_input_table, &each, "The input:"};
const struct flags join_flags = {
    OWN_TABLE({"join", NULL, "the inputs are consecutive parts of one recording",
               .type = TYTO_OPTION_SWITCH}),
    .target = &joins};
const struct flags device_flags = {
    OWN_TABLE({"device", "NAME", "capture from this ALSA device, in place of an INPUT",
               .type = TYTO_OPTION_TEXT}),
    .target = &device};

const tyto_input *describe_inputs(const char *command, int *counted, char **paths) {
    if (!device == (*counted == 0)) {
        usage_error(command, device ? "give an INPUT or --device, not both"
                                    : "a file is missing: give an INPUT or --device");
    }
    if (joins && !device && (*counted > 1 || strcmp(paths[0], "-") != 0)) {
        each.parts = (const char *const *)paths;
        each.part_count = *counted;
    }
    int count = device || joins ? 1 : *counted;
    *counted = count;
    inputs = allocate_or_exit(count, sizeof *inputs);
    for (int i = 0; i < count; i++) {
        inputs[i] = each;
        inputs[i].path = device ? device : paths[i];
        session.live |= !device && strcmp(paths[i], "-") == 0;
    }
    if (session.live && (count > 1 || each.part_count > 1 || isatty(STDIN_FILENO))) {
        usage_error(command, "- must be the only input, and needs audio on standard input");
    }
    session.live |= device != NULL;
    if (session.live && (!format_is_given() || session.format == TYTO_FORMAT_JSON)) {
        session.format = FORMAT_LINES;
    }
    return inputs;
}

void open_device(tyto_context *context, tyto_array_options *array) {
    if (device) {
        capture_open(context, inputs, array);
    }
}
