/* What cheap recorders do to a scene. */
#include "scene/simulate/field.h"

#include "scene/simulate/sounds.h"

/* A microphone's gain is off by up to this many dB. */
#define LARGEST_GAIN_DB 1.5
/* A microphone's delay is off by up to this share of a sample, 5 microseconds. */
#define LARGEST_SKEW 0.08
/* The microphones' own hiss lies up to this many dB below the room's noise. */
#define QUIETEST_HISS_DB 35.0
/* This share of the scenes passes a low-pass filter. */
#define LOW_PASS_SHARE 0.1
/* This share of the scenes passes an automatic gain control. */
#define GAIN_CONTROL_SHARE 0.1
/* This share of the scenes gets a codec's noise. */
#define CODEC_SHARE 0.12
/* This share of the scenes is clipped. */
#define CLIPPING_SHARE 0.05
/* The low-pass filter has this many sections in a row. */
enum { LOW_PASS_SECTIONS = 3 };

static int count_samples(const struct labelled_scene *scene) {
    return scene->frames * FRAME_SAMPLES;
}

/* Row 0 is the mixture's channel, and the others are its images. */
static int count_rows(const struct labelled_scene *scene, int channel) {
    return 1 + (channel < scene->image_channels ? scene->sources : 0);
}

static float *row_of(const struct labelled_scene *scene, int channel, int row) {
    size_t samples = count_samples(scene);
    return row == 0 ? scene->mixture + channel * samples
                    : scene->images + ((row - 1) * scene->image_channels + channel) * samples;
}

static void mismatch(struct random *random, struct labelled_scene *scene) {
    double extent = random_uniform(random, 0, 1);
    for (int channel = 0; channel < scene->channels; channel++) {
        float gain = (float)pow(10, extent * LARGEST_GAIN_DB * random_uniform(random, -1, 1) / 20);
        float skew = (float)(extent * LARGEST_SKEW * random_uniform(random, -1, 1));
        for (int row = 0; row < count_rows(scene, channel); row++) {
            float *signal = row_of(scene, channel, row), before = 0;
            for (int t = 0; t < count_samples(scene); t++) {
                float now = signal[t];
                signal[t] = gain * (now + skew * (before - now));
                before = now;
            }
        }
    }
}

static void low_pass(double corner_hz, int samples, float *signal) {
    double angle = 2 * PI * corner_hz / SCENE_RATE, width = sin(angle) / M_SQRT2;
    double turn = 2 * cos(angle) / (1 + width), damp = (1 - width) / (1 + width);
    double gain = (1 - turn + damp) / 4;
    for (int section = 0; section < LOW_PASS_SECTIONS; section++) {
        double newer = 0, older = 0;
        for (int t = 0; t < samples; t++) {
            double state = signal[t] + 1e-12 + turn * newer - damp * older;
            signal[t] = (float)(gain * (state + 2 * newer + older));
            older = newer;
            newer = state;
        }
    }
}

/* Frame by frame, the gain heads for one that halves the range of levels in decibels. */
static void control_gain(struct random *random, struct labelled_scene *scene) {
    double usual = active_level(scene->mixture, scene->frames, NULL) + 1e-20, gain = 1;
    double tempo = random_uniform(random, 0.1, 0.6);
    for (int at = 0; at < count_samples(scene); at += FRAME_SAMPLES) {
        double wanted = 1 / sqrt(active_level(scene->mixture + at, 1, NULL) / usual + 0.1);
        double step = tempo * (wanted - gain) / FRAME_SAMPLES;
        for (int channel = 0; channel < scene->channels; channel++) {
            for (int row = 0; row < count_rows(scene, channel); row++) {
                float *signal = row_of(scene, channel, row) + at;
                for (int t = 0; t < FRAME_SAMPLES; t++) {
                    signal[t] *= (float)(gain + step * t);
                }
            }
        }
        gain += step * FRAME_SAMPLES;
    }
}

/* A codec's noise follows the sound's spectrum, and differs between channels. A slowly changing
 * random gain has both traits. */
static void add_coding_noise(struct random *random, double share, int samples, float *signal) {
    enum { HOLD = 64 };
    double error = 0;
    for (int at = 0; at < samples; at += HOLD) {
        double step = (share * random_normal(random) - error) / HOLD;
        for (int t = 0; t < HOLD; t++) {
            signal[at + t] *= (float)(1 + error + step * t);
        }
        error += step * HOLD;
    }
}

void add_flaws(struct random *random, double noise_level, struct labelled_scene *scene) {
    int samples = count_samples(scene);
    double hiss = noise_level * pow(10, -random_uniform(random, 0, QUIETEST_HISS_DB) / 20);
    for (size_t i = 0; i < (size_t)scene->channels * samples; i++) {
        scene->mixture[i] += (float)random_uniform(random, -hiss, hiss);
    }
    mismatch(random, scene);
    if (random_bernoulli(random, LOW_PASS_SHARE)) {
        double corner_hz = random_uniform(random, 3200, 7000);
        for (int channel = 0; channel < scene->channels; channel++) {
            for (int row = 0; row < count_rows(scene, channel); row++) {
                low_pass(corner_hz, samples, row_of(scene, channel, row));
            }
        }
    }
    if (random_bernoulli(random, GAIN_CONTROL_SHARE)) {
        control_gain(random, scene);
    }
    if (random_bernoulli(random, CODEC_SHARE)) {
        double share = random_log_uniform(random, 0.03, 0.15);
        for (int channel = 0; channel < scene->channels; channel++) {
            add_coding_noise(random, share, samples, row_of(scene, channel, 0));
        }
    }
    if (random_bernoulli(random, CLIPPING_SHARE)) {
        float limit = (float)(random_uniform(random, 2, 4) *
                              active_level(scene->mixture, scene->frames, NULL));
        for (size_t i = 0; i < (size_t)scene->channels * samples; i++) {
            scene->mixture[i] = limited(scene->mixture[i], limit);
        }
    }
}
