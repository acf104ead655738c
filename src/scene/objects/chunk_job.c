#include "scene/objects/chunk_job.h"

#include "dsp/resample.h"
#include "scene/objects/treble.h"

static int count_samples(const struct chunk_job *job) {
    return samples_between(job->emitter->chunker, job->span.first,
                           job->span.first + job->span.frames);
}

static void clear_inference(struct tape *tape, void *data) {
    (void)tape;
    struct chunk_job *job = data;
    job->mixture = NULL;
    job->inference = (struct inference){.frames = job->span.frames};
}

void begin_job(struct chunk_job *job, struct chunk_span span,
               const struct channel_selection *selection) {
    const struct chunker *c = job->emitter->chunker;
    job->span = span;
    job->filled = filled_between(c, span.first, span.first + span.frames);
    job->selection = *selection;
    job->failed = !tape_run(&job->tape, clear_inference, job);
    size_t samples = count_samples(job);
    for (int channel = 0; channel < c->channels; channel++) {
        memcpy(job->sound + channel * samples, buffered(c, channel, span.first),
               samples * sizeof(float));
    }
}

float *model_input(struct tape *tape, const struct chunker *c, const struct heard_channels *heard,
                   struct chunk_view sound, int first, int frames) {
    size_t length = (size_t)frames * FRAME_SAMPLES;
    size_t filled = (size_t)fmin((double)length, sound.count * (SCENE_RATE / c->rate));
    float *mixture = TAPE_NEW(tape, float, heard->count *length);
    for (int i = 0; i < heard->count; i++) {
        float *own = mixture + i * length;
        if (!resample((struct sampled){.value = (float *)sound.samples +
                                                (size_t)heard->channel[i] * sound.stride,
                                       .count = samples_between(c, first, first + frames),
                                       .rate = c->rate},
                      (struct sampled){.value = own, .count = length, .rate = SCENE_RATE})) {
            tape_abandon(tape);
        }
        /* An offset is no sound, but it would set the level. */
        double mean = 0;
        for (size_t t = 0; t < filled; t++) {
            mean += own[t];
        }
        for (size_t t = 0; t < filled; t++) {
            own[t] = heard->gain[i] * (float)(own[t] - mean / (double)filled);
        }
    }
    return mixture;
}

static void find_fragments(struct tape *tape, void *data) {
    struct chunk_job *job = data;
    struct channel_selection *selection = &job->selection;
    struct chunk_span span = job->span;
    struct chunk_view sound = {
        .samples = job->sound, .stride = count_samples(job), .count = job->filled};
    job->mixture =
        model_input(tape, job->emitter->chunker, &selection->heard, sound, span.first, span.frames);
    job->inference =
        infer(tape, &selection->front_end, job->priors, job->mixture, span.first, span.frames);
    struct stem_maker maker = job->emitter->maker;
    maker.heard = selection->heard;
    find_treble(tape, &selection->front_end, job->priors, &maker, job->sound, sound.stride,
                span.first, &job->inference);
}

void infer_job(void *jobs, int index, int worker) {
    (void)worker;
    struct chunk_job *job = (struct chunk_job *)jobs + index;
    if (job->selection.state == ARRAY_WHOLE ||
        (job->selection.state == ARRAY_FLATTENED && job->priors->turning.poses == 0)) {
        job->failed |= !tape_continue(&job->tape, find_fragments, job);
    }
}

static void separate(struct tape *tape, void *data) {
    struct chunk_job *job = data;
    job->stems = prepare_stems(tape, job->emitter, &job->inference, &job->selection.heard,
                               job->sound, job->span);
}

void separate_job(void *jobs, int index, int worker) {
    (void)worker;
    struct chunk_job *job = (struct chunk_job *)jobs + index;
    job->failed |= !tape_continue(&job->tape, separate, job);
}
