#include "scene/simulate/examples.h"

#include "scene/recognise/recogniser.h"
#include "scene/simulate/variations.h"
#include "scene/spatial_kernels.h"
#include "scene/steered/features.h"

/* This share of the examples comes in twos of one origin, from which the embedding learns. */
#define PAIRED_SHARE 0.4
/* In this share of the batches the pairs are all speech, whose origins are hardest to tell apart.
 */
#define VOICE_SHARE 0.75
/* This share of the unpaired examples are blends of two sounds. */
#define MIXUP_SHARE 0.4
/* This share of the unpaired examples is changed in tempo and dynamics. */
#define VARIED_SHARE 0.8
/* This share of the examples has gaps in its masks, as another source would cause. */
#define HIDDEN_SHARE 0.5
/* An example lasts at least this many frames. */
enum { SHORTEST = 12 };
/* An example lasts at most this many frames. */
enum { LONGEST = 32 };
/* A batch of examples shares this many room responses. */
enum { RESPONSES = 4 };
/* A response has the samples that the longest example leaves of the transform. */
enum { RESPONSE_TAPS = EXAMPLE_FFT - LONGEST * FRAME_SAMPLES };
/* A response has this many early reflections beside its noisy tail. */
enum { REFLECTIONS = 8 };
enum { CLIP_CLASS, CLIP_NUMBER, NEXT_SHARE, CLIP_COLUMNS };
enum { LINE = EXAMPLE_FFT + 16 };

struct examples {
    struct tape *tape;
    const struct example_plan *plan;
    struct random *random;
    int frames, steps, paired;
    float *responses; /* [RESPONSES] lines */
    float *sounds;    /* [count + 1][samples]: the last is the noise */
    struct tensor *features, *classes, *origins, *clips;
};

/* A direct sound, a few reflections, and a tail whose high frequencies die first. */
static void draw_response(const struct examples *e, float *time, float *line) {
    struct random *random = e->random;
    double seconds = random_log_uniform(random, 0.15, 2), energy = 0, low = 0;
    double decay = pow(1e-3, 1 / (seconds * SCENE_RATE)), envelope = 1;
    double dulling = random_uniform(random, 0, 3) / (seconds * SCENE_RATE);
    memset(time, 0, EXAMPLE_FFT * sizeof(float));
    for (int tap = 40 + random_below(random, 200); tap < RESPONSE_TAPS && envelope > 1e-4; tap++) {
        low += fmax(1 - dulling * tap, 0.25) * (random_uniform(random, -1, 1) - low);
        envelope *= decay;
        time[tap] = (float)(envelope * low);
        energy += square(time[tap]);
    }
    for (int i = 0; i < REFLECTIONS; i++) {
        time[10 + random_below(random, 700)] +=
            (float)(random_uniform(random, -0.2, 0.4) * sqrt(energy));
    }
    time[0] = (float)(sqrt(energy) * pow(10, random_uniform(random, -8, 18) / 20));
    fft_forward(e->plan->fft, time, (float complex *)line);
}

static void reverberate(const struct examples *e, float *time, float *sound) {
    struct tape_mark mark = e->tape->top;
    float *line = TAPE_NEW(e->tape, float, LINE), *wet = tape_zeros(e->tape, LINE);
    fft_forward(e->plan->fft, time, (float complex *)line);
    spatial_kernels()->filter(EXAMPLE_FFT / 2 + 1, line,
                              e->responses + random_below(e->random, RESPONSES) * LINE, wet);
    fft_inverse(e->plan->fft, (float complex *)wet, time);
    memcpy(sound, time, sizeof(float) * e->frames * FRAME_SAMPLES);
    scale_signal(sound, (size_t)e->frames * FRAME_SAMPLES,
                 1 / fmax(active_level(sound, e->frames, NULL), 1e-20));
    e->tape->top = mark;
}

static void draw_sounds(const struct examples *e, float *time) {
    const struct example_plan *plan = e->plan;
    struct random *random = e->random;
    int samples = e->frames * FRAME_SAMPLES;
    bool voices = random_bernoulli(random, VOICE_SHARE);
    const struct sound_class *class = NULL;
    struct playback playback = {0};
    for (int i = 0; i < plan->count; i++) {
        bool paired = i < e->paired;
        float *sound = e->sounds + (size_t)i * samples;
        if (paired && i % 2 == 1) {
            playback.clip = draw_sibling(class, playback.clip, random);
        } else {
            class = paired && voices ? draw_voice(plan->sounds, random)
                                     : draw_class(plan->sounds, 0.2, random);
            playback = draw_playback(class, plan->vary_sounds, random);
        }
        memset(time, 0, EXAMPLE_FFT * sizeof(float));
        play_event(&playback, random, e->frames, time);
        if (!paired && plan->vary_sounds) {
            add_chorus(class, random, e->frames, sound, time);
        }
        reverberate(e, time, sound);
        tensor_row(e->classes, i)[class->index] = 1;
        tensor_row(e->clips, i)[CLIP_CLASS] = (float)class->index;
        tensor_row(e->clips, i)[CLIP_NUMBER] = (float)(playback.clip - class->clip);
        e->origins->value[i] =
            paired ? (float)(playback.clip->origin * MAX_CLASSES + class->index) : -1;
    }
    float *noise = e->sounds + (size_t)plan->count * samples;
    draw_noise(&plan->sounds->noise, random, 1, samples, noise);
    scale_signal(noise, samples, 1 / fmax(active_level(noise, e->frames, NULL), 1e-20));
}

static void add_channel(const struct channel_spectra *from, int channel, double gain_db,
                        const struct channel_spectra *to, int to_channel) {
    int row = 2 * from->stride;
    float gain = (float)pow(10, gain_db / 20);
    for (int bin = 0; bin < STFT_BINS; bin++) {
        const float *restrict in = bin_of(from, bin) + channel * row;
        float *restrict out = bin_of(to, bin) + to_channel * row;
        for (int t = 0; t < row; t++) {
            out[t] += gain * in[t];
        }
    }
}

/* The ideal mask's logit, blurred over each token, and with errors that tokens share. */
static void spoil_mask(struct random *random, int cells, float *own, float *rest) {
    float sharpness = (float)random_uniform(random, 0.45, 1.1),
          blur = (float)random_uniform(random, 0.1, 0.7);
    double bias = random_uniform(random, -0.4, 0.8), error = random_uniform(random, 0, 1.8);
    spatial_kernels()->logarithm(cells, own, 1e-9F, own);
    spatial_kernels()->logarithm(cells, rest, 1e-7F, rest);
    for (int at = 0; at < cells; at += TOKEN_CELLS) {
        float mean = 0, shift = (float)(bias + error * random_uniform(random, -1, 1));
        for (int i = at; i < at + TOKEN_CELLS; i++) {
            own[i] = limited(own[i] - rest[i], 6);
            mean += own[i] / TOKEN_CELLS;
        }
        for (int i = at; i < at + TOKEN_CELLS; i++) {
            own[i] = sharpness * (own[i] + blur * (mean - own[i])) + shift;
        }
    }
    row_kernels()->activate(SIGMOID, cells, own, own, NULL);
}

static void vary_example(const struct examples *e, int index, struct masked_sound sound) {
    bool vary = e->plan->vary_sounds;
    colour_cells(e->tape, e->random, vary ? random_uniform(e->random, 0, 0.1) : 0, sound.power);
    if (vary && index >= e->paired && random_bernoulli(e->random, VARIED_SHARE)) {
        vary_performance(e->tape, e->random, sound);
    }
    if (vary && random_bernoulli(e->random, HIDDEN_SHARE)) {
        hide_cells(e->tape, e->random, sound);
    }
}

static void mask_example(const struct examples *e, const struct channel_spectra *all, int index) {
    enum { OWN, REST, MIXTURE, PARTS };
    struct tape *tape = e->tape;
    struct random *random = e->random;
    struct tape_mark mark = tape->top;
    int count = e->plan->count, cells = BANDS * e->steps * TOKEN_CELLS;
    struct channel_spectra parts = *all;
    parts.channels = PARTS;
    parts.value = tape_zeros(tape, (size_t)STFT_BINS * 2 * PARTS * parts.stride);
    add_channel(all, index, 0, &parts, OWN);
    add_channel(all, count, -random_uniform(random, 5, 45), &parts, REST);
    for (int others = count > 1 ? random_below(random, 3) : 0; others > 0; others--) {
        add_channel(all, (index + 1 + random_below(random, count - 1)) % count,
                    random_uniform(random, -15, 8), &parts, REST);
    }
    add_channel(&parts, OWN, 0, &parts, MIXTURE);
    add_channel(&parts, REST, 0, &parts, MIXTURE);
    struct tensor *power = new_tensor(tape, PARTS, cells);
    for (int part = 0; part < PARTS; part++) {
        correlate_cells(tape, &parts, part, &parts, part, row_as_layer(power, part));
    }
    spoil_mask(random, cells, tensor_row(power, OWN), tensor_row(power, REST));
    vary_example(e, index,
                 (struct masked_sound){.power = row_as_layer(power, MIXTURE),
                                       .mask = row_as_layer(power, OWN)});
    describe_sound(tape, tensor_row(power, MIXTURE), tensor_row(power, OWN), e->steps, e->features,
                   index);
    tape->top = mark;
}

static void blend(size_t count, float share, const float *other, float *own) {
    for (size_t i = 0; i < count; i++) {
        own[i] += share * (other[i] - own[i]);
    }
}

static void mix_up(const struct examples *e) {
    size_t rows = (size_t)SUBBANDS * e->steps;
    for (int i = e->paired; i + 1 < e->plan->count; i++) {
        if (random_bernoulli(e->random, MIXUP_SHARE)) {
            float share = (float)random_uniform(e->random, 0, 0.5);
            blend(rows * SOUND_FEATURES, share, tensor_row(e->features, (i + 1) * rows),
                  tensor_row(e->features, i * rows));
            blend(e->classes->columns, share, tensor_row(e->classes, i + 1),
                  tensor_row(e->classes, i));
            tensor_row(e->clips, i)[NEXT_SHARE] = share;
        }
    }
}

void draw_examples(struct tape *tape, const struct example_plan *plan, struct random *random,
                   struct batch *batch) {
    struct examples e = {.tape = tape,
                         .plan = plan,
                         .random = random,
                         .frames = SHORTEST + random_below(random, LONGEST - SHORTEST + 1),
                         .paired = 2 * (int)(PAIRED_SHARE * plan->count / 2)};
    int count = plan->count, samples = e.frames * FRAME_SAMPLES;
    e.steps = count_steps(e.frames);
    e.features = batch_put(batch, "examples",
                           new_constant(tape, count * SUBBANDS * e.steps, SOUND_FEATURES));
    e.classes = batch_put(batch, "example_classes", new_constant(tape, count, plan->classes));
    e.origins = batch_put(batch, "example_origins", new_constant(tape, count, 1));
    e.clips = batch_put(batch, "example_clips", new_constant(tape, count, CLIP_COLUMNS));
    struct tape_mark mark = tape->top;
    float *time = TAPE_NEW(tape, float, LINE);
    e.responses = TAPE_NEW(tape, float, RESPONSES *LINE);
    e.sounds = TAPE_NEW(tape, float, (size_t)(count + 1) * samples);
    for (int i = 0; i < RESPONSES; i++) {
        draw_response(&e, time, e.responses + i * LINE);
    }
    draw_sounds(&e, time);
    struct channel_spectra all = transform_channels(tape, plan->stft, e.sounds, count + 1, samples);
    for (int i = 0; i < count; i++) {
        mask_example(&e, &all, i);
    }
    if (plan->vary_sounds) {
        mix_up(&e);
    }
    tape->top = mark;
}
