#include "scene/objects/wiener_kernels.h"

#include "base/simd.h"
#include "scene/objects/tuning.h"

/* Far below any sound, and far enough above the least float that its products stay normal. */
#define SILENT_POWER 1e-24F
#define LEAST_POWER 1e-9F

/* Each lane is a bin. */
struct vcomplex {
    vfloat real, imaginary;
};

/* Hermitian, and only the lower triangle is kept. */
typedef struct vcomplex covariance[WIENER_CHANNELS][WIENER_CHANNELS];

struct bins {
    const struct part_spectra *spectra;
    int first;
    vfloat gain[WIENER_CHANNELS]; /* to unit power, so that no channel outweighs the others */
    covariance pattern[WIENER_PARTS];
};

struct frame {
    struct vcomplex part[WIENER_PARTS][WIENER_CHANNELS];
    vfloat power[WIENER_PARTS], total;
};

static INLINED vfloat vroot(vfloat value) {
    float lanes[LANES];
    vstore(lanes, value);
    for (int i = 0; i < LANES; i++) {
        lanes[i] = sqrtf(lanes[i]);
    }
    return vload(lanes);
}

static INLINED struct vcomplex scaled(vfloat factor, struct vcomplex a) {
    return (struct vcomplex){factor * a.real, factor * a.imaginary};
}

static INLINED struct vcomplex plus(struct vcomplex a, struct vcomplex b) {
    return (struct vcomplex){a.real + b.real, a.imaginary + b.imaginary};
}

static INLINED struct vcomplex minus(struct vcomplex a, struct vcomplex b) {
    return (struct vcomplex){a.real - b.real, a.imaginary - b.imaginary};
}

static INLINED struct vcomplex times(struct vcomplex a, struct vcomplex b) {
    return (struct vcomplex){a.real * b.real - a.imaginary * b.imaginary,
                             a.real * b.imaginary + a.imaginary * b.real};
}

static INLINED struct vcomplex conjugate(struct vcomplex a) {
    return (struct vcomplex){a.real, -a.imaginary};
}

static INLINED vfloat power_of(struct vcomplex a) {
    return a.real * a.real + a.imaginary * a.imaginary;
}

static INLINED struct vcomplex cell(const struct bins *b, int part, int channel, int t) {
    const float *at = part_row(b->spectra, part, channel, t) + b->first;
    return (struct vcomplex){vload(at), vload(at + b->spectra->stride)};
}

static void find_gains(struct bins *b) {
    const struct part_spectra *s = b->spectra;
    for (int channel = 0; channel < s->channels; channel++) {
        vfloat sum = {0};
        for (int part = 0; part < s->parts; part++) {
            for (int t = 0; t < s->frames; t++) {
                sum += power_of(cell(b, part, channel, t));
            }
        }
        b->gain[channel] = 1 / vroot(sum / (float)s->frames + SILENT_POWER);
    }
}

static void read_frame(const struct bins *b, int t, struct frame *frame) {
    frame->total = (vfloat){0};
    for (int part = 0; part < b->spectra->parts; part++) {
        vfloat power = (vfloat){0} + LEAST_POWER;
        for (int i = 0; i < b->spectra->channels; i++) {
            frame->part[part][i] = scaled(b->gain[i], cell(b, part, i, t));
            power += power_of(frame->part[part][i]);
        }
        frame->power[part] = power;
        frame->total += power;
    }
}

/* Each part's covariance, with a trace of 1, from the cells that it has most to itself. */
static void find_patterns(struct bins *b) {
    const struct part_spectra *s = b->spectra;
    vfloat trace[WIENER_PARTS] = {{0}};
    memset(b->pattern, 0, s->parts * sizeof *b->pattern);
    for (int t = 0; t < s->frames; t++) {
        struct frame frame;
        read_frame(b, t, &frame);
        for (int part = 0; part < s->parts; part++) {
            vfloat share = frame.power[part] / frame.total, weight = share * share + LEAST_POWER;
            trace[part] += weight * frame.power[part];
            for (int i = 0; i < s->channels; i++) {
                struct vcomplex *row = b->pattern[part][i], a = scaled(weight, frame.part[part][i]);
                for (int j = 0; j <= i; j++) {
                    row[j] = plus(row[j], times(a, conjugate(frame.part[part][j])));
                }
            }
        }
    }
    for (int part = 0; part < s->parts; part++) {
        for (int i = 0; i < s->channels; i++) {
            struct vcomplex *row = b->pattern[part][i];
            for (int j = 0; j <= i; j++) {
                row[j] = scaled(1 / trace[part], row[j]);
            }
            row[i].real += WIENER_LOAD / (float)s->channels;
        }
    }
}

/* x = a^-1 x by Cholesky's method, whose factor takes the place of `a`. */
static void solve(int size, covariance a, struct vcomplex *x) {
    vfloat inverse[WIENER_CHANNELS];
    for (int i = 0; i < size; i++) {
        vfloat pivot = a[i][i].real;
        for (int j = 0; j < i; j++) {
            struct vcomplex sum = a[i][j];
            for (int k = 0; k < j; k++) {
                sum = minus(sum, times(a[i][k], conjugate(a[j][k])));
            }
            a[i][j] = scaled(inverse[j], sum);
            pivot -= power_of(a[i][j]);
            x[i] = minus(x[i], times(a[i][j], x[j]));
        }
        inverse[i] = 1 / vroot(pivot);
        x[i] = scaled(inverse[i], x[i]);
    }
    for (int i = size - 1; i >= 0; i--) {
        x[i] = scaled(inverse[i], x[i]);
        for (int j = 0; j < i; j++) {
            x[j] = minus(x[j], times(conjugate(a[i][j]), x[i]));
        }
    }
}

/* Patterns are weighed by amplitude, not power, so that parts whose patterns are alike keep the
 * shares that their masks gave them. */
static void filter_frame(const struct bins *b, int t) {
    const struct part_spectra *s = b->spectra;
    struct frame frame;
    read_frame(b, t, &frame);
    vfloat amplitude[WIENER_PARTS];
    for (int part = 0; part < s->parts; part++) {
        amplitude[part] = vroot(frame.power[part]);
    }
    covariance whole;
    struct vcomplex x[WIENER_CHANNELS];
    for (int i = 0; i < s->channels; i++) {
        x[i] = (struct vcomplex){{0}, {0}};
        for (int part = 0; part < s->parts; part++) {
            x[i] = plus(x[i], frame.part[part][i]);
        }
        for (int j = 0; j <= i; j++) {
            struct vcomplex sum = {{0}, {0}};
            for (int part = 0; part < s->parts; part++) {
                sum = plus(sum, scaled(amplitude[part], b->pattern[part][i][j]));
            }
            whole[i][j] = sum;
        }
    }
    solve(s->channels, whole, x);
    for (int part = 0; part < s->parts; part++) {
        for (int i = 0; i < s->channels; i++) {
            struct vcomplex sum = {{0}, {0}};
            for (int j = 0; j <= i; j++) {
                sum = plus(sum, times(b->pattern[part][i][j], x[j]));
            }
            for (int j = i + 1; j < s->channels; j++) {
                sum = plus(sum, times(conjugate(b->pattern[part][j][i]), x[j]));
            }
            sum = plus(scaled(WIENER_SHARE * amplitude[part] / b->gain[i], sum),
                       scaled((1 - WIENER_SHARE) / b->gain[i], frame.part[part][i]));
            float *at = part_row(s, part, i, t) + b->first;
            vstore(at, sum.real);
            vstore(at + s->stride, sum.imaginary);
        }
    }
}

static void share_out(const struct part_spectra *spectra) {
    struct bins b = {.spectra = spectra};
    for (b.first = 0; b.first < spectra->stride; b.first += LANES) {
        find_gains(&b);
        find_patterns(&b);
        for (int t = 0; t < spectra->frames; t++) {
            filter_frame(&b, t);
        }
    }
}

const struct wiener_kernels THIS_TABLE(wiener_kernels) = {.share_out = share_out};
