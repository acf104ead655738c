/* Maps a tone from samples that are made in memory, block by block. */
#include <tyto/tyto.h>

#include <math.h>
#include <stdio.h>

enum { SIDE = 5, MICROPHONES = SIDE * SIDE, RATE = 16000, BLOCK = 256 };
static tyto_point microphones[MICROPHONES];
static const tyto_point source = {0.2, -0.1, 1};

static int next_block(void *user, float *samples, int count) {
    int *sent = user;
    count = *sent >= RATE ? 0 : count < BLOCK ? count : BLOCK;
    for (int frame = 0; frame < count; frame++, ++*sent) {
        for (int i = 0; i < MICROPHONES; i++) {
            double path =
                hypot(hypot(source.x - microphones[i].x, source.y - microphones[i].y), source.z);
            *samples++ =
                (float)(sin(2 * acos(-1) * 2000 * ((double)*sent / RATE - path / 343)) / path);
        }
    }
    return count;
}

int main(void) {
    for (int i = 0; i < MICROPHONES; i++) {
        int column = i % SIDE - SIDE / 2, row = i / SIDE - SIDE / 2;
        microphones[i] = (tyto_point){0.08 * column, 0.08 * row, 0};
    }
    int sent = 0;
    tyto_input input = {.read = next_block,
                        .user = &sent,
                        .channels = MICROPHONES,
                        .rate_hz = RATE,
                        .in_pascals = true};
    tyto_map_options options = tyto_map_defaults();
    options.array = (tyto_array_options){.positions = microphones, .position_count = MICROPHONES};
    options.distance_m = 1;
    options.band = TYTO_BAND_THIRD;
    options.range_hz[0] = options.range_hz[1] = 2000;

    tyto_context *context = tyto_context_create();
    tyto_map_result *result = NULL;
    if (!context || tyto_map_inputs(context, &input, 1, &options, &result) != TYTO_OK) {
        fprintf(stderr, "%s\n", context ? tyto_context_error(context) : "out of memory");
        tyto_context_destroy(context);
        return 1;
    }
    const tyto_band *band = tyto_map_band(result, 0);
    for (int i = 0; i < band->source_count; i++) {
        const tyto_source *found = &band->sources[i];
        printf("%.2f %.2f m, %.0f dB\n", found->position.x, found->position.y, found->level_db);
    }
    tyto_map_destroy(result);
    tyto_context_destroy(context);
    return 0;
}
