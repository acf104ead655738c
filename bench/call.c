/* Runs a job through the shared library, as a user's C program does, for everything.py:
 *
 *     bench-call map|scene THREADS INPUT... [NAME[=VALUE]]...
 *
 * The settings begin at the first word that is no absolute path. */
#include <tyto/tyto.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 64 };

static tyto_status run(tyto_context *context, bool maps, const tyto_input *inputs, int input_count,
                       const tyto_setting *settings, int setting_count) {
    const tyto_option *table = maps ? tyto_map_table : tyto_scene_table;
    void *options = tyto_options_create(context, table);
    tyto_status status = options
                             ? tyto_options_read(context, table, settings, setting_count, options)
                             : TYTO_NO_MEMORY;
    if (status == TYTO_OK && maps) {
        tyto_map_result *result = NULL;
        status = tyto_map_inputs(context, inputs, input_count, options, &result);
        tyto_map_destroy(result);
    } else if (status == TYTO_OK) {
        tyto_scene_result *result = NULL;
        status = tyto_scene_inputs(context, inputs, input_count, options, &result);
        tyto_scene_destroy(result);
    }
    return status;
}

int main(int argc, char **argv) {
    tyto_context *context = argc > 3 && argc <= MOST_WORDS ? tyto_context_create() : NULL;
    if (!context) {
        return EXIT_FAILURE;
    }
    tyto_context_set_threads(context, (int)strtol(argv[2], NULL, 10));
    tyto_input inputs[MOST_WORDS];
    tyto_setting settings[MOST_WORDS];
    int word = 3, input_count = 0, setting_count = 0;
    for (; word < argc && argv[word][0] == '/'; word++) {
        inputs[input_count++] = (tyto_input){.path = argv[word]};
    }
    for (; word < argc; word++) {
        char *value = argv[word];
        const char *name = strsep(&value, "=");
        settings[setting_count++] = (tyto_setting){name, value};
    }
    bool works = run(context, strcmp(argv[1], "map") == 0, inputs, input_count, settings,
                     setting_count) == TYTO_OK;
    if (!works) {
        fprintf(stderr, "%s\n", tyto_context_error(context));
    }
    tyto_context_destroy(context);
    return works ? EXIT_SUCCESS : EXIT_FAILURE;
}
