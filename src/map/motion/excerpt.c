#include "map/motion/excerpt.h"

#include "dsp/fft.h"
#include "map/motion/tuning.h"

#include <string.h>

enum { MOST_THIRDS = 100, LEVELLED_CHANNELS = 6 };

struct whitening {
    enum colour colour;
    int size;
    struct fft *fft;
    float *time, *gain;
    float complex *bins;
};

static void transform_row(const struct whitening *w, const struct sound_block *block, int row) {
    int fade = min_int(block->frames / 2, block->frames / 100 + 1);
    memcpy(w->time, block->samples + (size_t)row * block->frames, block->frames * sizeof(float));
    memset(w->time + block->frames, 0, (w->size - block->frames) * sizeof(float));
    for (int t = 0; t < fade; t++) {
        w->time[t] *= (float)t / (float)fade;
        w->time[block->frames - 1 - t] *= (float)t / (float)fade;
    }
    fft_forward(w->fft, w->time, w->bins);
}

static int third_of(int bin) {
    return min_int((int)(3 * log2(bin)), MOST_THIRDS - 1);
}

/* Each microphone hears another Doppler shift, so a steep filter would leave what no point
 * explains. */
static double passed(const struct motion_task *task, double hertz, double rate) {
    double octaves = INFINITY; /* outside the nearest band */
    for (const struct band *band = task->band; band < task->band + task->bands; band++) {
        octaves = fmin(octaves, log2(fmax(band->low_hz / hertz, hertz / band->high_hz)));
    }
    double fade = fmax(octaves / SKIRT_OCTAVES, 1 + log2(hertz / (0.42 * rate)) / SKIRT_OCTAVES);
    return fade < 1 ? square(cos(PI / 2 * fmax(fade, 0))) : 0;
}

static void find_gains(const struct whitening *w, const struct motion *motion,
                       const struct motion_task *task, const struct sound_block *block) {
    for (int bin = 1; bin <= w->size / 2; bin++) {
        w->gain[bin] = (float)passed(task, bin * motion->rate / w->size, motion->rate);
    }
    double power[MOST_THIRDS] = {0}, count[MOST_THIRDS] = {0}, loudest = 1e-300;
    int m = motion->field->array.count;
    for (int i = 0; i < LEVELLED_CHANNELS; i++) {
        transform_row(w, block, i * m / LEVELLED_CHANNELS);
        for (int bin = 1; bin <= w->size / 2; bin++) {
            if (w->gain[bin] > 0) {
                power[third_of(bin)] += square(cabsf(w->bins[bin]));
                count[third_of(bin)] += w->colour == PINK ? 1.0 / bin : 1;
            }
        }
    }
    for (int third = 0; third < MOST_THIRDS; third++) {
        power[third] /= fmax(count[third], 1e-300);
        loudest = fmax(loudest, power[third]);
    }
    for (int bin = 1; bin <= w->size / 2; bin++) {
        double place = clamp(3 * log2(bin) - 0.5, 0, MOST_THIRDS - 2), level = 0, weights = 1e-300;
        for (int third = (int)place; third <= (int)place + 1; third++) {
            double weight = count[third] > 0 ? 1 - fabs(place - third) : 0;
            level += weight * log(power[third] + QUIET_SHARE * loudest);
            weights += weight;
        }
        w->gain[bin] *= (float)fmin(exp(-level / weights / 2), 1e30);
    }
}

bool whiten_block(const struct motion *motion, const struct motion_task *task, enum colour colour,
                  const struct sound_block *block) {
    struct arena arena = {0};
    struct whitening w = {.colour = colour, .size = 1 << (int)ceil(log2(block->frames + 1))};
    w.fft = fft_create(&arena, w.size);
    w.time = NEW(&arena, float, w.size);
    w.gain = NEW(&arena, float, w.size / 2 + 1);
    w.bins = NEW(&arena, float complex, w.size / 2 + 1);
    bool done = !arena.failed;
    if (done) {
        find_gains(&w, motion, task, block);
    }
    for (int i = 0; i < motion->field->array.count && done; i++) {
        transform_row(&w, block, i);
        for (int bin = 0; bin <= w.size / 2; bin++) {
            w.bins[bin] *= w.gain[bin];
        }
        fft_inverse(w.fft, w.bins, w.time);
        memcpy(block->samples + (size_t)i * block->frames, w.time, block->frames * sizeof(float));
    }
    arena_release(&arena);
    return done;
}

double block_power(const struct motion *motion, const struct sound_block *block) {
    enum { SKIP = 7 };
    size_t size = (size_t)motion->field->array.count * block->frames;
    double sum = 0;
    for (size_t i = 0; i < size; i += SKIP) {
        sum += square(block->samples[i]);
    }
    return sum * SKIP / (double)size;
}

struct instants instants_in(const struct motion *motion, const struct sound_block *block,
                            int count) {
    double length_s = block->frames / motion->rate;
    double margin =
        fmin(2 * geometry_aperture(&motion->field->array) / motion->field->speed + length_s / 100,
             length_s / 4);
    return (struct instants){.start_s = (double)block->first / motion->rate + margin,
                             .length_s = length_s - 2 * margin,
                             .count = count};
}

double instant_at(struct instants instants, int index) {
    double jitter = square(index) * (M_SQRT2 - 1);
    return instants.start_s + instants.length_s * (index + jitter - floor(jitter)) / instants.count;
}

static double sum_beam(const struct motion *motion, const struct sound_block *block,
                       double *arrival, const double *gain, double earlier) {
    int m = motion->field->array.count, outside = 0;
    double first = (double)block->first + earlier, last = block->frames - WARP_REACH - 2,
           energy = 0;
#pragma omp simd reduction(+ : energy) reduction(| : outside)
    for (int i = 0; i < m; i++) {
        arrival[i] -= first;
        outside |= !(arrival[i] >= WARP_REACH) | !(arrival[i] <= last);
        energy += gain[i] * gain[i];
    }
    return outside ? 0
                   : square(warp_kernels()->sum_rows(motion->table, block->samples, block->frames,
                                                     m, arrival, gain)) /
                         energy;
}

double beam_power(const struct motion *motion, const struct sound_block *block,
                  struct moving_point point, double emission_s) {
    double arrival[MAX_CHANNELS], gain[MAX_CHANNELS];
    return trace_instant(motion, point, emission_s, arrival, gain)
               ? sum_beam(motion, block, arrival, gain, 0)
               : 0;
}

double centred_beam_power(const struct motion *motion, const struct sound_block *block,
                          struct moving_point point, double arrival_s) {
    double arrival[MAX_CHANNELS], gain[MAX_CHANNELS], late = 0;
    double time_s = emission_time(motion, point, arrival_s);
    for (int pass = 0; pass < 2; pass++) {
        time_s -= late / motion->rate;
        if (!trace_instant(motion, point, time_s, arrival, gain)) {
            return 0;
        }
        double moment = 0, energy = 0;
#pragma omp simd reduction(+ : moment, energy)
        for (int i = 0; i < motion->field->array.count; i++) {
            moment += gain[i] * gain[i] * arrival[i];
            energy += gain[i] * gain[i];
        }
        late = moment / energy - arrival_s * motion->rate;
    }
    return sum_beam(motion, block, arrival, gain, late);
}

double mean_beam_power(const struct motion *motion, const struct sound_block *block,
                       struct moving_point point, struct instants instants) {
    double sum = 0;
    for (int k = 0; k < instants.count; k++) {
        sum += centred_beam_power(motion, block, point, instant_at(instants, k));
    }
    return sum / instants.count;
}

double parabola_peak(double before, double middle, double after) {
    double bend = 2 * middle - before - after;
    return bend > 0 ? clamp((after - before) / (2 * bend), -1, 1)
                    : (after > before) - (after < before);
}
