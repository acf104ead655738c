/* Follows knocks round an ambisonic microphone, from samples that are pushed block by block. */
#include <tyto/tyto.h>

#include <math.h>
#include <stdio.h>

enum { RATE = 16000, CHANNELS = 4, BLOCK = 160, SECONDS = 6 };

static bool on_ended(void *user, const tyto_object *object) {
    (void)user;
    printf("object %d at azimuth %.0f, from %.1f to %.1f s: %s\n", object->id,
           object->direction.azimuth_deg, object->start_s, object->end_s, object->class_name);
    return true;
}

static double noise(void) {
    static unsigned state = 1;
    state = state * 1664525U + 1013904223U;
    return state / 0x1p31 - 1;
}

static tyto_status listen(tyto_scene_stream *stream) {
    const double gain[CHANNELS] = {1, 1, 0, 0}; /* W, Y, Z and X, for a sound from the left */
    tyto_status status = TYTO_OK;
    for (int sent = 0; sent < SECONDS * RATE && status == TYTO_OK;) {
        float block[BLOCK][CHANNELS];
        for (int frame = 0; frame < BLOCK; frame++, sent++) {
            double knock = 0.5 * noise() * exp(-(sent % (RATE / 2)) / 500.0);
            for (int i = 0; i < CHANNELS; i++) {
                block[frame][i] = (float)(gain[i] * knock + 0.003 * noise());
            }
        }
        status = tyto_scene_push(stream, block[0], BLOCK);
    }
    return status == TYTO_OK ? tyto_scene_finish(stream) : status;
}

int main(void) {
    tyto_context *context = tyto_context_create();
    tyto_scene_model *model = NULL;
    tyto_scene_stream *stream = NULL;
    bool done = context && tyto_scene_model_load(context, NULL, &model) == TYTO_OK &&
                tyto_scene_stream_create(context, model, &(tyto_array_options){.name = "foa"}, RATE,
                                         CHANNELS, &(tyto_scene_callbacks){.ended = on_ended},
                                         &stream) == TYTO_OK &&
                listen(stream) == TYTO_OK;
    if (!done) {
        fprintf(stderr, "%s\n", context ? tyto_context_error(context) : "out of memory");
    }
    tyto_scene_stream_destroy(stream);
    tyto_scene_model_destroy(model);
    tyto_context_destroy(context);
    return !done;
}
