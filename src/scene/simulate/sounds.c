#include "scene/simulate/sounds.h"

#include "nn/row_kernels.h"

#include <string.h>

/* A frame is active if it has this share of the loudest one's power, which is 20 dB down. */
#define ACTIVE_SHARE 0.01
/* An excerpt is drawn again if its peak is below this sample value, 20 dB under full scale. */
#define QUIETEST_PEAK (0.1F * INT16_MAX)
/* This share of the varied speech is played at a speed that sways, which changes its intonation. */
#define SWAYING_SHARE 0.4
/* This share of the sounds other than speech gets a second clip of its class on top. */
#define CHORUS_SHARE 0.2
/* An excerpt is drawn up to this many times before a quiet one is taken. */
enum { MOST_TRIES = 20 };
/* A swaying speed changes after this many samples, 10 ms. */
enum { SWAY_SAMPLES = 160 };

static double frame_power(const float *signal, int frame) {
    const float *at = signal + (size_t)frame * FRAME_SAMPLES;
    return row_kernels()->dot(FRAME_SAMPLES, at, at) / FRAME_SAMPLES;
}

double active_level(const float *signal, int frames, bool *active) {
    double loudest = 0, sum = 0;
    int count = 0;
    for (int frame = 0; frame < frames; frame++) {
        loudest = fmax(loudest, frame_power(signal, frame));
    }
    for (int frame = 0; frame < frames; frame++) {
        double power = frame_power(signal, frame);
        bool counts = power > ACTIVE_SHARE * loudest;
        sum += counts ? power : 0;
        count += counts;
        if (active) {
            active[frame] = counts;
        }
    }
    return sqrt(sum / max_int(count, 1));
}

void scale_signal(float *signal, size_t samples, double gain) {
    for (size_t i = 0; i < samples; i++) {
        signal[i] *= (float)gain;
    }
}

/* Reads the clip from `position` on, by cubic interpolation, and returns the peak. */
static float play(const struct clip *clip, double position, double speed, int samples, float *out) {
    float peak = 0;
    for (int i = 0; i < samples; i++, position += speed) {
        out[i] = 0;
        if (position >= 1 && position < clip->length - 2) {
            const int16_t *at = clip->sample + (int)position;
            float t = (float)(position - (int)position), a = at[-1], b = at[0], c = at[1],
                  d = at[2];
            out[i] =
                b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2;
            if (fabsf(out[i]) > peak) {
                peak = fabsf(out[i]);
            }
        }
    }
    return peak;
}

/* Adds a random share of a low-pass and of a band-pass copy. */
static void colour(struct random *random, int samples, float *signal) {
    double pole = exp(-2 * PI * 200 * pow(10, random_uniform(random, 0, 1)) / SCENE_RATE);
    double angle = 2 * PI * 200 * pow(25, random_uniform(random, 0, 1)) / SCENE_RATE;
    double width = sin(angle) / 2, turn = 2 * cos(angle) / (1 + width),
           damp = (1 - width) / (1 + width);
    double shelf = pow(2, random_uniform(random, -1.3, 1.3)) - 1;
    double bump = (pow(2, random_uniform(random, -1.3, 1.3)) - 1) * width / (1 + width);
    double low = 0, newer = 0, older = 0;
    for (int i = 0; i < samples; i++) {
        double in = signal[i] + 1e-9; /* the offset keeps the states from becoming subnormal */
        low = pole * low + (1 - pole) * in;
        in += shelf * low;
        double state = in - damp * older + turn * newer;
        signal[i] = (float)(in + bump * (state - older));
        older = newer;
        newer = state;
    }
}

static const struct sound_class *draw_among(const struct sound_bank *bank, double power,
                                            bool only_speech, struct random *random) {
    const struct sound_class *chosen = NULL;
    double sum = 0;
    for (const struct sound_class *class = bank->class; class < bank->class + bank->classes;
         class ++) {
        double weight = only_speech && !class->is_speech ? 0 : pow(class->clips, power);
        sum += weight;
        if (random_uniform(random, 0, sum) < weight) {
            chosen = class;
        }
    }
    return chosen;
}

const struct sound_class *draw_class(const struct sound_bank *bank, double power,
                                     struct random *random) {
    return draw_among(bank, power, false, random);
}

const struct sound_class *draw_voice(const struct sound_bank *bank, struct random *random) {
    const struct sound_class *voice = draw_among(bank, 1, true, random);
    return voice ? voice : draw_class(bank, 0, random);
}

static const struct clip *clip_at(const struct sound_class *class, ptrdiff_t index) {
    if (!class->clip[index].sample) {
        class->reader->read(class->reader->user, &class->clip[index]);
    }
    return &class->clip[index];
}

const struct clip *draw_sibling(const struct sound_class *class, const struct clip *clip,
                                struct random *random) {
    const struct clip *first = clip, *end = clip;
    while (first > class->clip && first[-1].origin == clip->origin) {
        first--;
    }
    while (end < class->clip + class->clips && end->origin == clip->origin) {
        end++;
    }
    return clip_at(class, first - class->clip + random_below(random, (int)(end - first)));
}

struct playback draw_playback(const struct sound_class *class, bool vary, struct random *random) {
    struct playback playback = {.clip = clip_at(class, random_below(random, class->clips)),
                                .coloured = vary};
    double octaves = !vary ? 0 : class->is_speech ? 0.13 : 0.35;
    playback.speed = pow(2, random_uniform(random, -octaves, octaves));
    if (vary && class->is_speech && random_bernoulli(random, SWAYING_SHARE)) {
        playback.sway = random_uniform(random, 0, 0.2);
    }
    return playback;
}

/* Gives the peak. */
static float play_part(const struct playback *playback, struct random *random, int samples,
                       float *event) {
    double spare = playback->clip->length - samples * playback->speed;
    double position = floor(spare * random_uniform(random, 0, 1));
    if (playback->sway == 0) {
        return play(playback->clip, position, playback->speed, samples, event);
    }
    float peak = 0;
    double phase = random_uniform(random, 0, 2 * PI);
    for (int at = 0; at < samples; at += SWAY_SAMPLES) {
        double speed = playback->speed * (1 + playback->sway * sin(phase));
        peak = fmaxf(peak, play(playback->clip, position, speed, SWAY_SAMPLES, event + at));
        position += speed * SWAY_SAMPLES;
        phase += 2 * PI * random_uniform(random, 0, 4) * SWAY_SAMPLES / SCENE_RATE;
    }
    return peak;
}

static void finish_event(bool coloured, float peak, struct random *random, int frames,
                         float *event) {
    int samples = frames * FRAME_SAMPLES;
    if (coloured && peak > 0) {
        colour(random, samples, event);
    }
    scale_signal(event, samples, peak > 0 ? 1 / active_level(event, frames, NULL) : 0);
}

void play_event(const struct playback *playback, struct random *random, int frames, float *event) {
    float peak = 0;
    for (int try = 0; try < MOST_TRIES && peak < QUIETEST_PEAK; try++) {
        peak = play_part(playback, random, frames * FRAME_SAMPLES, event);
    }
    finish_event(playback->coloured, peak, random, frames, event);
}

void draw_event(const struct sound_class *class, bool vary, struct random *random, int frames,
                float *event) {
    float peak = 0;
    for (int try = 0; try < MOST_TRIES && peak < QUIETEST_PEAK; try++) {
        struct playback playback = draw_playback(class, vary, random);
        peak = play_part(&playback, random, frames * FRAME_SAMPLES, event);
    }
    finish_event(vary, peak, random, frames, event);
}

bool add_chorus(const struct sound_class *class, struct random *random, int frames, float *spare,
                float *event) {
    if (class->is_speech || !random_bernoulli(random, CHORUS_SHARE)) {
        return false;
    }
    draw_event(class, true, random, frames, spare);
    row_kernels()->add((size_t)frames * FRAME_SAMPLES, spare, event);
    return true;
}

void draw_noise(const struct sound_class *noise, struct random *random, int copies, int samples,
                float *signals) {
    if (noise->clips == 0) {
        const double corners[] = {20, 200, 2000};
        double state[COUNT_OF(corners)] = {0};
        for (size_t i = 0; i < (size_t)copies * samples; i++) {
            double white = random_uniform(random, -1, 1), sum = 0;
            for (int j = 0; j < COUNT_OF(corners); j++) {
                state[j] += 2 * PI * corners[j] / SCENE_RATE * (white - state[j]);
                sum += state[j] / sqrt(corners[j]);
            }
            signals[i] = (float)sum;
        }
        return;
    }
    const struct clip *clip = clip_at(noise, random_below(random, noise->clips));
    int64_t start = random_below(random, clip->length);
    for (int copy = 0; copy < copies; copy++) {
        int at = (int)((start + (int64_t)copy * clip->length / copies) % clip->length);
        for (int i = 0; i < samples; i++, at = at + 1 < clip->length ? at + 1 : 0) {
            *signals++ = clip->sample[at];
        }
    }
}
