#include "input/voice_clip.h"

#include "input/sound_folder.h"

#ifdef TYTO_SMALL

tyto_status read_voice_clip(tyto_context *context, const struct speaker_network *network,
                            const char *path, float *voice) {
    (void)network;
    (void)voice;
    return BAD_ARGUMENT(context, "the small library reads no audio files, such as %s", path);
}

#else

/* More speech makes a voice no surer, and less than the least cannot tell one. */
enum { MOST_VOICE_S = 60, LEAST_VOICE_S = 1 };

struct clip_task {
    const struct speaker_network *network;
    struct stft stft;
    struct clip clip;
    float *voice;
    double seconds;
};

static void embed(struct tape *tape, void *data) {
    struct clip_task *task = data;
    int count = min_int(task->clip.length, MOST_VOICE_S * SCENE_RATE);
    float *samples = TAPE_NEW(tape, float, count);
    for (int i = 0; i < count; i++) {
        samples[i] = (float)task->clip.sample[i] / INT16_MAX;
    }
    task->seconds = embed_clip(tape, task->network, &task->stft, samples, count, task->voice);
}

tyto_status read_voice_clip(tyto_context *context, const struct speaker_network *network,
                            const char *path, float *voice) {
    struct arena arena = {0};
    struct tape tape = {0};
    struct clip_task task = {
        .network = network, .stft = stft_create(&arena, STFT_SIZE), .voice = voice};
    tyto_status status = load_clip(context, &arena, &arena, path, &task.clip);
    if (status == TYTO_OK && task.clip.length > 0 && !tape_run(&tape, embed, &task)) {
        status = NO_MEMORY(context);
    }
    arena_release(&tape.arena);
    arena_release(&arena);
    if (status == TYTO_OK && task.seconds < LEAST_VOICE_S) {
        return BAD_INPUT(context,
                         "%s has %.1f s of sound; a voice needs at least %d s, and better 10", path,
                         task.seconds, LEAST_VOICE_S);
    }
    return status;
}

#endif
