#include "session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *verb, *job, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"map", "", "find the positions and levels of the sources in a measurement", run_map},
    {"scene", "", "separate, name and follow the sounds round a small array", run_scene},
    {"check", "", "test an array and its channels", run_check},
    {"devices", "", "list the devices to capture from", run_devices},
    {"simulate", "map", "make a data set or a recording with known sources", run_simulate_map},
    {"simulate", "scene", "make room scenes with known sounds", run_simulate_scene},
    {"train", "map", "train a Transformer for an array", run_train_map},
    {"train", "scene", "train a scene model on sounds or recordings", run_train_scene},
    {"score", "map", "compare found sources with a data set's truth", run_score_map},
    {"score", "scene", "compare found events and audio with a reference", run_score_scene},
};

enum { COMMANDS = sizeof commands / sizeof *commands };

static void print_commands(FILE *stream) {
    fprintf(stream, "tyto tells where the sounds in a microphone-array recording come from.\n\n");
    for (int i = 0; i < COMMANDS; i++) {
        int width = fprintf(stream, "  tyto %s %s", commands[i].verb, commands[i].job);
        fprintf(stream, "%*s%s\n", 24 - width, "", commands[i].summary);
    }
    fprintf(stream,
            "\nEach command explains itself with --help. tyto --version gives the version.\n");
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_commands(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("tyto %s\n", tyto_version());
        return EXIT_SUCCESS;
    }
    const char *job = argc > 2 ? argv[2] : "", *possible_job = NULL;
    for (int i = 0; i < COMMANDS; i++) {
        if (strcmp(argv[1], commands[i].verb) == 0) {
            int words = *commands[i].job ? 2 : 1;
            if (words == 1 || strcmp(job, commands[i].job) == 0) {
                session.shared = strstr("map scene train", commands[i].verb) != NULL;
                return commands[i].run(argc - words, argv + words);
            }
            possible_job = commands[i].job;
        }
    }
    if (asks_for_help(possible_job ? job : argv[1])) {
        print_commands(stdout);
        return EXIT_SUCCESS;
    }
    if (possible_job) {
        usage_error("", "say what to %s: 'tyto %s map' or 'tyto %s scene'", argv[1], argv[1],
                    argv[1]);
    }
    usage_error("", "there is no command '%s'", argv[1]);
}
