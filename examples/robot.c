/* Says where sounds come from, as they happen. It reads 16-bit samples at 16 kHz:
 *
 *     arecord -q -t raw -f S16_LE -r 16000 -c 6 | example-robot respeaker-usb */
#include <tyto/tyto.h>

#include <stdio.h>

enum { RATE = 16000, BLOCK = 128, MOST_CHANNELS = 32 };

static bool on_event(void *user, const tyto_event *event, const tyto_object *object) {
    (void)user;
    printf("%.1f s: object %d, %s, at azimuth %.0f\n", event->frame / 10.0, event->id,
           object->class_name, event->direction.azimuth_deg);
    return fflush(stdout) == 0;
}

static tyto_status listen_to_input(tyto_scene_stream *stream, int channels) {
    int16_t raw[BLOCK * MOST_CHANNELS];
    float samples[BLOCK * MOST_CHANNELS];
    tyto_status status = TYTO_OK;
    for (int count; status == TYTO_OK &&
                    (count = (int)fread(raw, channels * sizeof *raw, BLOCK, stdin)) > 0;) {
        for (int i = 0; i < count * channels; i++) {
            samples[i] = (float)raw[i] / 32768;
        }
        status = tyto_scene_push(stream, samples, count);
    }
    return status == TYTO_OK ? tyto_scene_finish(stream) : status;
}

int main(int argc, char **argv) {
    tyto_context *context = tyto_context_create();
    if (!context) {
        return 1;
    }
    tyto_array_options array = {.name = argc > 1 ? argv[1] : "tetra"};
    tyto_scene_model *model = NULL;
    tyto_scene_stream *stream = NULL;
    int channels = 0;
    bool works =
        tyto_array_channels(context, &array, &channels) == TYTO_OK &&
        tyto_scene_model_load(context, TYTO_LOW_LATENCY_MODEL, &model) == TYTO_OK &&
        tyto_scene_stream_create(context, model, &array, RATE, channels,
                                 &(tyto_scene_callbacks){.event = on_event}, &stream) == TYTO_OK &&
        listen_to_input(stream, channels) == TYTO_OK;
    if (!works) {
        fprintf(stderr, "%s\n", tyto_context_error(context));
    }
    tyto_scene_stream_destroy(stream);
    tyto_scene_model_destroy(model);
    tyto_context_destroy(context);
    return !works;
}
