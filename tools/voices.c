/* Prints the speaker network's embedding of each clip on a line, for its twin's test and its
 * benchmark.
 *
 *     tyto-voices CLIP...
 */
#include "input/voice_clip.h"
#include "model/speaker_model.h"

#include <stdio.h>

static tyto_status print_voices(tyto_context *context, struct arena *arena, char **paths) {
    struct speaker_network network = {0};
    TRY(load_speaker_network(context, arena, &network));
    for (; *paths; paths++) {
        float voice[VOICE_SIZE];
        TRY(read_voice_clip(context, &network, *paths, voice));
        for (int i = 0; i < VOICE_SIZE; i++) {
            printf("%.6f%c", voice[i], i < VOICE_SIZE - 1 ? ' ' : '\n');
        }
    }
    return TYTO_OK;
}

int main(int count, char **arguments) {
    tyto_context *context = tyto_context_create();
    struct arena arena = {0};
    if (!context || count < 2) {
        fputs("usage: tyto-voices CLIP...\n", stderr);
        tyto_context_destroy(context);
        return 2;
    }
    tyto_status status = print_voices(context, &arena, arguments + 1);
    if (status != TYTO_OK) {
        fprintf(stderr, "tyto-voices: %s\n", tyto_context_error(context));
    }
    arena_release(&arena);
    tyto_context_destroy(context);
    return status != TYTO_OK;
}
