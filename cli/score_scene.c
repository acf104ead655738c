#include "session.h"

#include <limits.h>

static int classes;

static const struct flags flags = {
    OWN_TABLE({"classes", "N", "default: those in the reference's classes.txt, or 13",
               .type = TYTO_OPTION_INTEGER, .low = 1, .high = INT_MAX}),
    .target = &classes};

static const struct command command = {
    .name = "score scene",
    .usage =
        "REFERENCE_DIR PREDICTION_DIR\n\n"
        "Gives the figures of DCASE 2023 task 3 for two folders of event lists, and the gain in\n"
        "signal-to-distortion ratio where the reference has the sources' images. The reference "
        "may\n"
        "be what 'simulate scene' wrote, ASA or STARSS; folds without any prediction are left out.",
    .flags = (const struct flags *const[]){&flags, &format_flags, NULL},
    .least_operands = 2,
    .most_operands = 2,
};

int run_score_scene(int argc, char **argv) {
    parse_command_line(&command, argc, argv);
    tyto_context *context = session_begin();
    tyto_scene_score *score = NULL;
    tyto_status status = tyto_score_scene(context, argv[0], argv[1], classes, &score);
    if (status == TYTO_OK) {
        char *text = NULL;
        status = tyto_scene_score_text(context, score, session.format, &text);
        session_print(text);
    }
    tyto_scene_score_destroy(score);
    return session_end(context, command.name, status);
}
