#include "scene/objects/emitter.h"

#include "scene/objects/enhance.h"
#include "scene/objects/tuning.h"
#include "scene/objects/wiener.h"

void emitter_start(struct emitter *e, struct arena *arena) {
    const struct chunker *c = e->chunker;
    e->maker = (struct stem_maker){
        .rate = c->rate, .stft = native_stft(arena, c->rate), .channels = c->channels};
    e->wiener_stft = wiener_stft(arena, c->rate);
    if (e->sink->enhanced) {
        e->enhancing_stft = enhancing_stft(arena, c->rate);
    }
    e->rows = c->channels + (e->sink->enhanced != NULL);
    e->before.stride = samples_between(c, 0, 1) + 1;
    e->tails = NEW(arena, float, (size_t)MAX_SLOTS * e->rows * e->before.stride);
    e->block = NEW(arena, float, (size_t)e->rows * e->before.stride);
    e->residual = NEW(arena, float, (size_t)e->rows * e->before.stride);
}

static float *stem_at(const struct emitter *e, const struct stems *stems, const struct stem *stem,
                      int row, int frame) {
    return stem->samples + (size_t)row * stems->stride +
           samples_between(e->chunker, stems->first_frame, frame);
}

static double power_of(const struct emitter *e, const struct stems *stems, const struct stem *stem,
                       int frame) {
    const float *at = stem_at(e, stems, stem, stems->heard.channel[0], frame);
    int count = samples_between(e->chunker, frame, frame + 1);
    return square(stems->heard.gain[0]) * row_kernels()->dot(count, at, at) / count;
}

static void find_audible(const struct emitter *e, const struct inferred_object *object,
                         struct chunk_span span, const struct stems *stems, struct stem *stem) {
    int end = span.first + span.frames;
    double loudest = 0;
    for (int frame = span.first; frame < end; frame++) {
        loudest = fmax(loudest, power_of(e, stems, stem, frame));
    }
    stem->from = end;
    for (int frame = span.first; frame < end; frame++) {
        if (object->active[frame - span.first] ||
            power_of(e, stems, stem, frame) > AUDIBLE * loudest) {
            stem->from = min_int(stem->from, frame);
            stem->to = frame + 1;
        }
    }
}

struct stems prepare_stems(struct tape *tape, const struct emitter *e,
                           const struct inference *inference, const struct heard_channels *heard,
                           const float *mixture, struct chunk_span span) {
    const struct chunker *c = e->chunker;
    size_t samples = samples_between(c, span.first, span.first + span.frames);
    float *stem[MAX_SLOTS];
    struct stem_maker maker = e->maker;
    maker.heard = *heard;
    make_stems(tape, &maker, inference, mixture, (int)samples, stem);
    if (inference->objects > 0 && inference->object[0].mask) {
        wiener_filter(tape, &e->wiener_stft,
                      &(struct separation){.channels = c->channels,
                                           .samples = (int)samples,
                                           .objects = inference->objects,
                                           .mixture = mixture,
                                           .stem = stem});
    }
    struct stems stems = {.first_frame = span.first,
                          .objects = inference->objects,
                          .stride = (int)samples,
                          .mixture = mixture,
                          .heard = *heard};
    for (int i = 0; i < inference->objects && stem[i]; i++) {
        stems.stem[i].samples = stem[i];
        find_audible(e, &inference->object[i], span, &stems, &stems.stem[i]);
    }
    if (e->sink->enhanced && inference->objects > 0 && stem[0]) {
        struct enhancement task = {.stft = &e->enhancing_stft,
                                   .rate = c->rate,
                                   .heard = heard,
                                   .mixture = mixture,
                                   .samples = (int)samples,
                                   .objects = inference->objects};
        for (int i = 0; i < inference->objects; i++) {
            task.stem[i] = stem[i];
            task.enhanced[i] = stem[i] + c->channels * samples;
        }
        enhance(tape, &task);
    }
    return stems;
}

static const struct stem *find_stem(const struct stems *stems, int number) {
    for (int i = 0; i < stems->objects; i++) {
        if (stems->stem[i].number == number && stems->stem[i].samples) {
            return &stems->stem[i];
        }
    }
    return NULL;
}

/* `slope` is 1 to fade in, -1 to fade out, and 0 for neither. False if there is nothing to add. */
static bool add_stem(const struct emitter *e, const struct stems *stems, int number, int frame,
                     int slope) {
    const struct stem *stem = find_stem(stems, number);
    if (!stem || frame < stem->from || frame >= stem->to) {
        return false;
    }
    int count = filled_between(e->chunker, frame, frame + 1), channels = e->chunker->channels;
    float start = slope > 0 ? 0 : 1, step = (float)slope / (float)count;
    for (int row = 0; row < e->rows; row++) {
        const float *from = stem_at(e, stems, stem, row, frame);
        float *to = e->block + (row < channels ? row : count * channels);
        for (int t = 0, pace = row < channels ? channels : 1; t < count; t++) {
            to[t * pace] += (start + step * (float)t) * from[t];
        }
    }
    return true;
}

static tyto_status emit_object(const struct emitter *e, int number, int frame, bool fading) {
    const struct linker_sink *sink = e->sink;
    int64_t first = frame_start(e->chunker, frame);
    int count = filled_between(e->chunker, frame, frame + 1), size = count * e->chunker->channels;
    if (number == 0 || object_table_record(e->table, number)->has_ended) {
        return TYTO_OK;
    }
    memset(e->block, 0, sizeof(float) * count * e->rows);
    bool sounds = add_stem(e, &e->now, number, frame, fading);
    sounds |= fading && add_stem(e, &e->before, number, frame, -1);
    if (!sounds) {
        return TYTO_OK;
    }
    for (int t = 0; t < size; t++) {
        e->residual[t] -= e->block[t];
    }
    if (sink->audio) {
        TRY(sink->audio(sink->user, number, first, e->block, count));
    }
    return sink->enhanced ? sink->enhanced(sink->user, number, first, e->block + size, count)
                          : TYTO_OK;
}

static tyto_status emit_audio(const struct emitter *e, int frame, bool fading) {
    const struct chunker *c = e->chunker;
    int count = filled_between(c, frame, frame + 1);
    for (int channel = 0; channel < c->channels; channel++) {
        const float *from = e->now.mixture + (size_t)channel * e->now.stride +
                            samples_between(c, e->now.first_frame, frame);
        for (int t = 0; t < count; t++) {
            e->residual[t * c->channels + channel] = from[t];
        }
    }
    for (int i = 0; i < e->now.objects; i++) {
        TRY(emit_object(e, e->now.stem[i].number, frame, fading));
    }
    for (int i = 0; i < e->before.objects && fading; i++) {
        int number = e->before.stem[i].number;
        if (!find_stem(&e->now, number)) {
            TRY(emit_object(e, number, frame, true));
        }
    }
    return e->sink->audio
               ? e->sink->audio(e->sink->user, 0, frame_start(c, frame), e->residual, count)
               : TYTO_OK;
}

static tyto_status emit_events(const struct emitter *e, const struct inference *inference,
                               int frame) {
    int own = frame - e->now.first_frame;
    for (int i = 0; i < e->now.objects; i++) {
        const struct inferred_object *object = &inference->object[i];
        const struct stem *stem = &e->now.stem[i];
        if (object->active[own] && stem->number > 0) {
            struct event event = {
                .frame = frame, .source = stem->number, .direction = object->direction[own]};
            TRY(give_event(e->table, e->sink, event,
                           stem->samples ? power_of(e, &e->now, stem, frame) : 0));
        }
    }
    return TYTO_OK;
}

/* The frame in which the next chunk fades in. */
static void keep_tails(struct emitter *e, struct chunk_span span) {
    int frame = span.kept_to;
    e->before.first_frame = frame;
    e->before.objects = frame < span.first + span.frames ? e->now.objects : 0;
    for (int i = 0; i < e->before.objects; i++) {
        struct stem *tail = &e->before.stem[i];
        *tail = e->now.stem[i];
        tail->samples = tail->samples ? e->tails + (size_t)i * e->rows * e->before.stride : NULL;
        for (int row = 0; row < e->rows && tail->samples; row++) {
            memcpy(stem_at(e, &e->before, tail, row, frame),
                   stem_at(e, &e->now, &e->now.stem[i], row, frame),
                   samples_between(e->chunker, frame, frame + 1) * sizeof(float));
        }
    }
}

tyto_status emit_chunk(struct emitter *e, const struct inference *inference,
                       const struct stems *stems, struct chunk_span span) {
    e->now = *stems;
    for (int frame = span.kept_from; frame < span.kept_to; frame++) {
        bool fading = frame == span.kept_from && frame > 0;
        TRY(emit_events(e, inference, frame));
        if (e->sink->audio || e->sink->enhanced) {
            TRY(emit_audio(e, frame, fading));
        }
    }
    keep_tails(e, span);
    return TYTO_OK;
}
