#include "map/orders/demodulate.h"

#include "base/vector.h"

#include <cblas.h>
#include <complex.h>

/* Neighbouring orders lie this many bins apart, which a Hann window keeps 50 dB from each other. */
#define BINS_BETWEEN_ORDERS 8.0
#define HANN_BANDWIDTH 1.5 /* The squares of a tone's bins add up to this many times its own. */
/* Frames overlap by half, and by three quarters where they last longer than this many seconds. */
#define LONG_FRAME_S 0.2
enum { SAMPLES_PER_PRODUCT = 256, ROWS_OF_ORDER = 2 * BINS_OF_ORDER, BISECTIONS = 50 };

double turns_of_frame(double step) {
    return BINS_BETWEEN_ORDERS / step;
}

/* The turns rise with the time, whichever way the shaft goes. */
static double turns_at(const struct course *shaft, double sense, double time_s) {
    return sense * course_value(shaft, time_s).x / (2 * PI);
}

static double sense_of(const struct course *shaft, double start_s, double end_s) {
    return turns_at(shaft, 1, end_s) < turns_at(shaft, 1, start_s) ? -1 : 1;
}

static double time_of_turn(const struct course *shaft, double turn, double start_s, double end_s) {
    double sense = sense_of(shaft, start_s, end_s);
    for (int i = 0; i < BISECTIONS; i++) {
        double middle_s = (start_s + end_s) / 2;
        if (turns_at(shaft, sense, middle_s) < turn) {
            start_s = middle_s;
        } else {
            end_s = middle_s;
        }
    }
    return start_s;
}

double plan_order_frames(struct arena *arena, const struct course *shaft, double start_s,
                         double end_s, struct order_spectra *spectra) {
    double sense = sense_of(shaft, start_s, end_s), span = turns_of_frame(spectra->step), bytes = 0;
    double turn = turns_at(shaft, sense, start_s), last_turn = turns_at(shaft, sense, end_s);
    struct vector frames = {0};
    while (turn + span <= last_turn && !frames.failed) {
        double quarter_s[5];
        for (int i = 0; i < COUNT_OF(quarter_s); i++) {
            quarter_s[i] = time_of_turn(shaft, turn + i * span / 4, start_s, end_s);
        }
        struct order_frame frame = {.first_turn = turn,
                                    .start_s = quarter_s[0],
                                    .middle_s = quarter_s[2],
                                    .end_s = quarter_s[4],
                                    .turns_per_s = span / 2 / (quarter_s[3] - quarter_s[1])};
        double fastest = span / 4 / fmin(quarter_s[1] - quarter_s[0], quarter_s[4] - quarter_s[3]);
        frame.orders =
            (int)clamp(spectra->rate_hz / 2 / fastest / spectra->step - 0.5, 0, spectra->orders);
        bytes += (double)sizeof(float) * frame.orders * ROWS_OF_ORDER * spectra->channels;
        vector_append(&frames, &frame, sizeof frame);
        turn += frame.end_s - frame.start_s > LONG_FRAME_S ? span / 4 : span / 2;
    }
    arena->failed |= frames.failed;
    spectra->frames = frames.count;
    spectra->frame = COPY(arena, (const struct order_frame *)frames.items, frames.count);
    vector_release(&frames);
    return bytes;
}

void allocate_order_frames(struct arena *arena, struct order_spectra *spectra) {
    for (int i = 0; i < spectra->frames; i++) {
        struct order_frame *frame = &spectra->frame[i];
        frame->amplitude = NEW(arena, float, frame->orders *ROWS_OF_ORDER * spectra->channels);
    }
}

/* Writes what a sample is multiplied by, for each of the frame's rows. The sample lies `turn` turns
 * into the frame, and stands for `width` turns. */
static void weigh_sample(double step, int orders, double turn, double width, float *weights) {
    double span = turns_of_frame(step);
    double complex next_bin = cexp(-2 * PI * I * turn / span),
                   next_order = cexp(-2 * PI * I * turn * step);
    double complex weight = sqrt(2 / HANN_BANDWIDTH) * (1 - creal(next_bin)) * width / span;
    for (int order = 0; order < orders; order++, weights += ROWS_OF_ORDER) {
        weight *= next_order;
        double complex bins[BINS_OF_ORDER] = {weight * conj(next_bin), weight, weight * next_bin};
        for (int bin = 0; bin < BINS_OF_ORDER; bin++) {
            weights[2 * bin] = (float)creal(bins[bin]);
            weights[2 * bin + 1] = (float)cimag(bins[bin]);
        }
    }
}

static void add_to_frame(const struct course *shaft, const float *samples, int count,
                         double first_s, const struct order_spectra *spectra,
                         const struct order_frame *frame, float *weights) {
    double rate = spectra->rate_hz, sense = sense_of(shaft, frame->start_s, frame->end_s);
    int rows = frame->orders * ROWS_OF_ORDER, channels = spectra->channels;
    int end = (int)clamp(ceil((frame->end_s - first_s) * rate), 0, count);
    for (int at = (int)clamp(ceil((frame->start_s - first_s) * rate), 0, count);
         at < end && rows > 0; at += SAMPLES_PER_PRODUCT) {
        int taken = min_int(SAMPLES_PER_PRODUCT, end - at);
        double before = turns_at(shaft, sense, first_s + (at - 0.5) / rate);
        for (int t = 0; t < taken; t++) {
            double after = turns_at(shaft, sense, first_s + (at + t + 0.5) / rate);
            weigh_sample(spectra->step, frame->orders, (before + after) / 2 - frame->first_turn,
                         after - before, weights + t * rows);
            before = after;
        }
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, rows, channels, taken, 1, weights,
                    rows, samples + (size_t)at * channels, channels, 1, frame->amplitude, channels);
    }
}

bool demodulate_orders(const struct course *shaft, const float *samples, int count, double first_s,
                       const struct order_spectra *spectra) {
    struct arena arena = {0};
    float *weights = NEW(&arena, float, SAMPLES_PER_PRODUCT *ROWS_OF_ORDER * spectra->orders);
    double end_s = first_s + count / spectra->rate_hz;
    for (int i = 0; weights && i < spectra->frames && spectra->frame[i].start_s < end_s; i++) {
        if (spectra->frame[i].end_s > first_s) {
            add_to_frame(shaft, samples, count, first_s, spectra, &spectra->frame[i], weights);
        }
    }
    bool worked = weights != NULL;
    arena_release(&arena);
    return worked;
}
