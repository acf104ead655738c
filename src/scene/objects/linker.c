#include "scene/objects/linker.h"

#include "base/context.h"
#include "dsp/resample.h"
#include "scene/objects/tuning.h"

#include <limits.h>
#include <string.h>

/* The sound of a chunk's objects. Frames and samples count from the start of the stream. */
struct stems {
    int first_frame, objects;
    int stride; /* between the channels */
    struct stem {
        int number;     /* 0 until the object is admitted */
        int from, to;   /* its audible frames */
        double power;   /* mean, of the first channel */
        float *samples; /* NULL if the model does not separate */
    } stem[MAX_SLOTS];
};

struct linker {
    struct linker_settings settings;
    struct pickup pickup;
    struct stem_maker maker;
    struct tape tape, hint_tape;
    struct object_table table;
    int chunk_frames, overlap;

    float *buffer; /* [channels][capacity], from frame `base` on */
    int capacity, base;
    int64_t received;
    int next_chunk, next_hint, emitted; /* frames */

    struct inference inference;
    struct stems now, before; /* the latter holds only the overlap, in `tails` */
    float *tails;
    float *block, *residual; /* one frame, [samples][channels] */
    tyto_point hints[MAX_SLOTS];
    int hint_count;
};

static int64_t frame_start(const struct linker *f, int frame) {
    return llround(frame * f->settings.rate / FRAME_RATE);
}

static int span(const struct linker *f, int from, int to) {
    return (int)(frame_start(f, to) - frame_start(f, from));
}

static float *buffered(const struct linker *f, int channel, int frame) {
    return f->buffer + (size_t)channel * f->capacity + span(f, f->base, frame);
}

static float *stem_at(const struct linker *f, const struct stems *stems, const struct stem *stem,
                      int channel, int frame) {
    return stem->samples + (size_t)channel * stems->stride + span(f, stems->first_frame, frame);
}

static void release(void *resource) {
    struct linker *f = resource;
    arena_release(&f->tape.arena);
    arena_release(&f->hint_tape.arena);
    vector_release(&f->table.records);
}

struct linker *linker_create(struct arena *arena, const struct linker_settings *settings) {
    struct linker *f = NEW(arena, struct linker, 1);
    if (!f || !arena_own(arena, release, f)) {
        return NULL;
    }
    const struct scene_model *model = settings->pickup.front_end.model;
    size_t channels = settings->channels;
    f->settings = *settings;
    f->pickup = settings->pickup;
    f->maker = (struct stem_maker){.rate = settings->rate,
                                   .stft = native_stft(arena, settings->rate),
                                   .channels = settings->channels,
                                   .heard_count = f->pickup.front_end.channels,
                                   .heard = f->pickup.heard};
    f->tape.weights = f->hint_tape.weights = model->weights.value;
    f->table.classes = model->design.classes;
    f->chunk_frames = model->design.frames;
    f->overlap = f->chunk_frames / 8 * 2;
    f->next_hint = settings->sink.hint ? HINT_FRAMES : INT_MAX;
    f->capacity = span(f, 0, 2 * f->chunk_frames);
    f->buffer = NEW(arena, float, channels * f->capacity);
    f->before.stride = span(f, 0, f->overlap) + 1;
    f->tails = NEW(arena, float, MAX_SLOTS *channels * f->before.stride);
    f->block = NEW(arena, float, channels *(span(f, 0, 1) + 1));
    f->residual = NEW(arena, float, channels *(span(f, 0, 1) + 1));
    return arena->failed ? NULL : f;
}

/* What the model gets of the frames from `first` to `end`, with silence after them up to `frames`.
 */
static float *model_input(struct tape *tape, const struct linker *f, int first, int end,
                          int frames) {
    const struct linker_settings *settings = &f->settings;
    size_t length = (size_t)frames * FRAME_SAMPLES;
    float *mixture = TAPE_NEW(tape, float, f->pickup.front_end.channels *length);
    for (int i = 0; i < f->pickup.front_end.channels; i++) {
        if (!resample((struct sampled){.value = buffered(f, f->pickup.heard[i], first),
                                       .count = span(f, first, end),
                                       .rate = settings->rate},
                      (struct sampled){
                          .value = mixture + i * length, .count = length, .rate = SCENE_RATE})) {
            tape_abandon(tape);
        }
        /* An offset is no sound, but it would set the level. */
        size_t filled = (size_t)fmin((double)length, (double)(f->received - frame_start(f, first)) *
                                                         SCENE_RATE / settings->rate);
        double mean = 0;
        for (size_t t = 0; t < filled; t++) {
            mean += mixture[i * length + t];
        }
        for (size_t t = 0; t < filled; t++) {
            mixture[i * length + t] =
                f->pickup.gain[i] * (float)(mixture[i * length + t] - mean / (double)filled);
        }
    }
    return mixture;
}

static double energy_of(const struct linker *f, const struct stem *stem, int frame) {
    const float *at = stem_at(f, &f->now, stem, f->pickup.heard[0], frame);
    return row_kernels()->dot(span(f, frame, frame + 1), at, at);
}

static void measure_stem(const struct linker *f, const struct inferred_object *object,
                         struct stem *stem) {
    int first = f->now.first_frame, end = first + f->inference.frames;
    double loudest = 0;
    for (int frame = first; frame < end && stem->samples; frame++) {
        loudest = fmax(loudest, energy_of(f, stem, frame));
        stem->power += energy_of(f, stem, frame) / f->now.stride;
    }
    stem->from = end;
    for (int frame = first; frame < end && stem->samples; frame++) {
        if (object->active[frame - first] || energy_of(f, stem, frame) > AUDIBLE * loudest) {
            stem->from = min_int(stem->from, frame);
            stem->to = frame + 1;
        }
    }
}

static void analyse(struct tape *tape, void *data) {
    struct linker *f = data;
    int first = f->now.first_frame, frames = f->inference.frames,
        samples = span(f, first, first + frames);
    f->inference = (struct inference){.frames = frames};
    if (f->pickup.state == PICKUP_WHOLE ||
        (f->pickup.state == PICKUP_FLATTENED && object_table_count(&f->table) > 0)) {
        f->inference = infer(tape, &f->pickup.front_end,
                             model_input(tape, f, first, first + frames, frames), frames);
    }
    if (f->pickup.state == PICKUP_FLATTENED) {
        object_table_unfold(&f->table, &f->pickup.front_end.manifold[0]->receiver, &f->inference);
    }
    float *input = TAPE_NEW(tape, float, (size_t)f->settings.channels *samples), *stem[MAX_SLOTS];
    for (int channel = 0; channel < f->settings.channels; channel++) {
        memcpy(input + (size_t)channel * samples, buffered(f, channel, first),
               samples * sizeof(float));
    }
    make_stems(tape, &f->maker, &f->inference, input, samples, stem);
    f->now =
        (struct stems){.first_frame = first, .objects = f->inference.objects, .stride = samples};
    for (int i = 0; i < f->inference.objects; i++) {
        f->now.stem[i].samples = stem[i];
        measure_stem(f, &f->inference.object[i], &f->now.stem[i]);
    }
}

static const struct stem *find_stem(const struct stems *stems, int number) {
    for (int i = 0; i < stems->objects; i++) {
        if (stems->stem[i].number == number && stems->stem[i].samples) {
            return &stems->stem[i];
        }
    }
    return NULL;
}

static double likeness(const void *data, int object, int number) {
    const struct linker *f = data;
    const struct stem *old = find_stem(&f->before, number), *new = &f->now.stem[object];
    if (!old) {
        return NAN;
    }
    int first = f->before.first_frame, count = span(f, first, first + f->overlap),
        channel = f->pickup.heard[0];
    const float *a = stem_at(f, &f->before, old, channel, first),
                *b = stem_at(f, &f->now, new, channel, first);
    double a_energy = row_kernels()->dot(count, a, a), b_energy = row_kernels()->dot(count, b, b);
    return a_energy > TELLING * count * old->power && b_energy > TELLING * count * new->power
               ? row_kernels()->dot(count, a, b) / sqrt(a_energy * b_energy)
               : NAN;
}

static void keep_tails(struct linker *f) {
    int first = f->now.first_frame + f->chunk_frames - f->overlap, channels = f->settings.channels;
    f->before.first_frame = first;
    f->before.objects = f->now.objects;
    for (int i = 0; i < f->now.objects; i++) {
        struct stem *tail = &f->before.stem[i];
        *tail = f->now.stem[i];
        tail->samples = tail->samples ? f->tails + (size_t)i * channels * f->before.stride : NULL;
        for (int channel = 0; channel < channels && tail->samples; channel++) {
            memcpy(stem_at(f, &f->before, tail, channel, first),
                   stem_at(f, &f->now, &f->now.stem[i], channel, first),
                   span(f, first, first + f->overlap) * sizeof(float));
        }
    }
}

static tyto_status end_object(const struct linker *f, int number) {
    const struct linker_sink *sink = &f->settings.sink;
    return number > 0 && sink->ended ? sink->ended(sink->user, number) : TYTO_OK;
}

/* New objects are numbered in the order in which they begin to sound. */
static tyto_status admit_objects(struct linker *f, int end) {
    for (int i = f->emitted * f->now.objects; i < end * f->now.objects; i++) {
        int frame = i / f->now.objects, forgotten = 0;
        struct stem *stem = &f->now.stem[i % f->now.objects];
        if (stem->number == 0 &&
            f->inference.object[i % f->now.objects].active[frame - f->now.first_frame]) {
            stem->number = object_table_admit(&f->table, frame, &forgotten);
            TRY(stem->number > 0 ? end_object(f, forgotten) : TYTO_NO_MEMORY);
            for (int other = 0; forgotten > 0 && other < f->now.objects; other++) {
                if (f->now.stem[other].number == forgotten) {
                    f->now.stem[other].number = 0;
                }
            }
        }
    }
    return TYTO_OK;
}

/* `slope` is 1 to fade in, -1 to fade out, and 0 for neither. False if there is nothing to add. */
static bool add_stem(const struct linker *f, const struct stems *stems, int number, int count,
                     int slope) {
    const struct stem *stem = find_stem(stems, number);
    if (!stem || f->emitted < stem->from || f->emitted >= stem->to) {
        return false;
    }
    float start = slope > 0 ? 0 : 1, step = (float)slope / (float)count;
    for (int channel = 0, channels = f->settings.channels; channel < channels; channel++) {
        const float *from = stem_at(f, stems, stem, channel, f->emitted);
        for (int t = 0; t < count; t++) {
            f->block[t * channels + channel] += (start + step * (float)t) * from[t];
        }
    }
    return true;
}

static tyto_status emit_audio(struct linker *f, bool fading) {
    const struct linker_sink *sink = &f->settings.sink;
    int64_t first = frame_start(f, f->emitted);
    int count = (int)fmin(span(f, f->emitted, f->emitted + 1), (double)(f->received - first));
    int channels = f->settings.channels, size = count * channels;
    for (int channel = 0; channel < channels; channel++) {
        const float *from = buffered(f, channel, f->emitted);
        for (int t = 0; t < count; t++) {
            f->residual[t * channels + channel] = from[t];
        }
    }
    for (int i = 0; i < MAX_REMEMBERED; i++) {
        int number = f->table.remembered[i].number;
        if (number == 0) {
            continue;
        }
        memset(f->block, 0, size * sizeof(float));
        bool sounds = add_stem(f, &f->now, number, count, fading);
        if ((fading && add_stem(f, &f->before, number, count, -1)) || sounds) {
            for (int t = 0; t < size; t++) {
                f->residual[t] -= f->block[t];
            }
            TRY(sink->audio(sink->user, number, first, f->block, count));
        }
    }
    return sink->audio(sink->user, 0, first, f->residual, count);
}

static tyto_status emit_events(struct linker *f) {
    const struct linker_sink *sink = &f->settings.sink;
    int frame = f->emitted, own = frame - f->now.first_frame;
    for (int i = 0; i < f->now.objects; i++) {
        const struct inferred_object *object = &f->inference.object[i];
        const struct stem *stem = &f->now.stem[i];
        if (object->active[own] && stem->number > 0) {
            object_table_note(
                &f->table, stem->number, frame, object->direction[own], object->class_chance,
                stem->samples ? square(f->pickup.gain[0]) * energy_of(f, stem, frame) /
                                    span(f, frame, frame + 1)
                              : 0);
            struct event event = {.frame = frame,
                                  .class_index =
                                      object_table_record(&f->table, stem->number)->class_index,
                                  .source = stem->number,
                                  .direction = object->direction[own]};
            TRY(sink->event ? sink->event(sink->user, &event) : TYTO_OK);
        }
    }
    return TYTO_OK;
}

static tyto_status forget_until(struct linker *f, int frame) {
    for (int number; (number = object_table_forget(&f->table, frame)) > 0;) {
        TRY(end_object(f, number));
    }
    return TYTO_OK;
}

static tyto_status emit(struct linker *f, int end, bool fading) {
    TRY(admit_objects(f, end));
    for (; f->emitted < end; f->emitted++, fading = false) {
        TRY(f->settings.sink.audio ? emit_audio(f, fading) : TYTO_OK);
        TRY(emit_events(f));
    }
    return TYTO_OK;
}

static tyto_status tune(struct linker *f, int first, int end, bool tentative) {
    struct chunk_view chunk = {
        .samples = buffered(f, 0, first),
        .stride = f->capacity,
        .count = (int)fmin(span(f, first, end), (double)(f->received - frame_start(f, first))),
        .start_s = (double)first / FRAME_RATE,
        .tentative = tentative};
    return f->settings.tune(f->settings.tuner, &chunk, &f->pickup);
}

static tyto_status run_chunk(struct linker *f, int first, int frames, int end) {
    bool follows = f->emitted > 0;
    if (follows) {
        keep_tails(f);
    }
    TRY(forget_until(f, first - LONGEST_PAUSE));
    TRY(tune(f, first, first + frames, false));
    f->now.first_frame = first;
    f->inference.frames = frames;
    if (!tape_run(&f->tape, analyse, f)) {
        return TYTO_NO_MEMORY;
    }
    int numbers[MAX_SLOTS];
    object_table_recognise(&f->table, &f->inference, first, likeness, f, numbers);
    for (int i = 0; i < f->now.objects; i++) {
        f->now.stem[i].number = numbers[i];
    }
    return emit(f, end, follows);
}

static tyto_status run_next_chunk(struct linker *f) {
    int first = f->next_chunk;
    TRY(run_chunk(f, first, f->chunk_frames, first + f->chunk_frames - f->overlap / 2));
    for (int channel = 0; channel < f->settings.channels; channel++) {
        memmove(buffered(f, channel, f->base), buffered(f, channel, first),
                span(f, first, first + f->chunk_frames) * sizeof(float));
    }
    f->base = first;
    f->next_chunk += f->chunk_frames - f->overlap;
    return TYTO_OK;
}

static void take_preview(struct tape *tape, void *data) {
    struct linker *f = data;
    int end = f->next_hint, first = max_int(end - PREVIEW_FRAMES, f->base), frames = end - first;
    f->hint_count = preview(tape, &f->pickup.front_end, model_input(tape, f, first, end, frames),
                            frames, HINT_FRAMES, f->hints);
}

static tyto_status give_hint(struct linker *f) {
    TRY(f->emitted == 0 ? tune(f, 0, f->next_hint, true) : TYTO_OK);
    f->hint_count = 0;
    if (f->pickup.state == PICKUP_WHOLE && !tape_run(&f->hint_tape, take_preview, f)) {
        return TYTO_NO_MEMORY;
    }
    int frame = f->next_hint - 1;
    f->next_hint += HINT_FRAMES;
    return f->settings.sink.hint(f->settings.sink.user, frame, f->hints, f->hint_count);
}

tyto_status linker_push(struct linker *f, const float *samples, int count) {
    const struct linker_settings *settings = &f->settings;
    while (count > 0) {
        int chunk_end = f->next_chunk + f->chunk_frames, due = min_int(chunk_end, f->next_hint);
        int taken = min_int(count, (int)(frame_start(f, due) - f->received));
        for (int channel = 0; channel < settings->channels; channel++) {
            float *to = buffered(f, channel, f->base) + (f->received - frame_start(f, f->base));
            for (size_t t = 0; t < (size_t)taken; t++) {
                to[t] = samples[t * settings->stride + settings->column[channel]];
            }
        }
        samples += (size_t)taken * settings->stride;
        count -= taken;
        f->received += taken;
        if (f->received == frame_start(f, due)) {
            TRY(due == f->next_hint ? give_hint(f) : TYTO_OK);
            TRY(due == chunk_end ? run_next_chunk(f) : TYTO_OK);
        }
    }
    return TYTO_OK;
}

tyto_status linker_finish(struct linker *f) {
    int end = f->emitted, filled = (int)(f->received - frame_start(f, f->base));
    while (frame_start(f, end) < f->received) {
        end++;
    }
    for (int channel = 0; channel < f->settings.channels; channel++) {
        memset(buffered(f, channel, f->base) + filled, 0, (f->capacity - filled) * sizeof(float));
    }
    if (f->emitted > 0 && end == f->now.first_frame + f->chunk_frames) {
        TRY(emit(f, end, false));
    } else if (end > 0) {
        int first = max_int(end - f->chunk_frames, 0);
        TRY(run_chunk(f, first, max_int(end - first, LEAST_FRAMES), end));
    }
    return forget_until(f, INT_MAX);
}

const struct object_table *linker_table(const struct linker *linker) {
    return &linker->table;
}

int linker_microphones(const struct linker *linker) {
    return linker->settings.channels;
}

const struct front_end *linker_front_end(const struct linker *linker) {
    return &linker->pickup.front_end;
}
