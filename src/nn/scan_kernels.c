#include "nn/scan_kernels.h"

#include "base/fast_math.h"

enum { HEAD_VECTORS = SCAN_HEAD / LANES };

/* Scratch arrays are in the order of the scan. */
struct scan {
    int length, inner, state, heads, mixed;
    ptrdiff_t first, forward;         /* rows: where the scan starts, and +1 or -1 */
    float *signal, *slope, *d_signal; /* [length][mixed]: x, B and C */
    float *step, *step_slope, *decay; /* [length][heads] */
    float *y;                         /* [length][inner]: before the gate */
    float *states;                    /* [length + 2][state][inner] */
    float *carried_state, *earlier;   /* or NULL; the latter is [SCAN_TAPS - 1][mixed] */
};

static struct scan lay_out(const struct scan_shape *shape, float *scratch) {
    struct scan s = {.length = shape->length, .inner = shape->inner, .state = shape->state};
    s.heads = s.inner / SCAN_HEAD;
    s.mixed = s.inner + 2 * s.state;
    s.first = shape->reverse ? s.length - 1 : 0;
    s.forward = shape->reverse ? -1 : 1;
    s.states = scratch;
    s.y = s.states + (size_t)(s.length + 2) * s.state * s.inner;
    s.signal = s.y + s.length * s.inner;
    s.slope = s.signal + s.length * s.mixed;
    s.d_signal = s.slope + s.length * s.mixed;
    s.step = s.d_signal + s.length * s.mixed;
    s.step_slope = s.step + round_up(s.length * s.heads, LANES);
    s.decay = s.step_slope + round_up(s.length * s.heads, LANES);
    s.carried_state = shape->carried;
    s.earlier = shape->carried ? shape->carried + s.state * s.inner : NULL;
    return s;
}

static INLINED ptrdiff_t row_at(const struct scan *s, int t) {
    return s->first + t * s->forward;
}

static void prepare(const struct scan *s, const float *const *parameter, const float *in,
                    int stride) {
    const float *taps = parameter[SCAN_CONVOLUTION];
    for (int t = 0; t < s->length; t++) {
        const float *row = in + row_at(s, t) * stride + s->inner;
        for (int i = 0; i < s->mixed; i += LANES) {
            vfloat sum = vload(parameter[SCAN_BIAS] + i);
            UNROLLED for (int age = 0; age < SCAN_TAPS; age++) {
                if (age <= t) {
                    sum += vload(taps + (SCAN_TAPS - 1 - age) * s->mixed + i) *
                           vload(row - age * s->forward * stride + i);
                } else if (s->earlier) {
                    sum += vload(taps + (SCAN_TAPS - 1 - age) * s->mixed + i) *
                           vload(s->earlier + (SCAN_TAPS - 1 + t - age) * s->mixed + i);
                }
            }
            vstore(s->signal + t * s->mixed + i, sum);
        }
        for (int h = 0; h < s->heads; h++) {
            s->step[t * s->heads + h] = row[s->mixed + h] + parameter[SCAN_STEP_BIAS][h];
            s->decay[t * s->heads + h] = parameter[SCAN_LOG_RATE][h];
        }
    }
    float *signal = s->signal, *slope = s->slope;
    float *step = s->step, *step_slope = s->step_slope, *decay = s->decay;
#pragma omp simd
    for (int i = 0; i < s->length * s->mixed; i++) {
        signal[i] = silu(signal[i], &slope[i]);
    }
    /* A stream's block has fewer steps than a vector has lanes, so the last vector is padded. */
    for (int i = s->length * s->heads; i % LANES != 0; i++) {
        step[i] = decay[i] = 0;
    }
    for (int first = 0; first < s->length * s->heads; first += LANES) {
#pragma omp simd
        for (int i = first; i < first + LANES; i++) {
            step[i] = softplus(step[i], &step_slope[i]);
            decay[i] = fast_exp(-step[i] * fast_exp(decay[i]));
        }
    }
}

/* States are [time][head][state][SCAN_HEAD]; unless all are kept, one is updated in place. */
static void run_scan(const struct scan *scan, const float *skip, bool keep_states) {
    const struct scan s = *scan;
    size_t size = (size_t)s.state * s.inner, advance = keep_states ? size : 0;
    float *start = s.carried_state ? s.carried_state : memset(s.states, 0, size * sizeof(float));
    for (int t = 0; t < s.length; t++) {
        const float *x = s.signal + t * s.mixed, *b = x + s.inner, *c = b + s.state;
        float *state = start + t * advance;
        for (int h = 0; h < s.heads; h++) {
            float decay = s.decay[t * s.heads + h];
            vfloat input[HEAD_VECTORS], y[HEAD_VECTORS];
            UNROLLED for (int v = 0; v < HEAD_VECTORS; v++) {
                input[v] = vload(x + h * SCAN_HEAD + v * LANES);
                y[v] = input[v] * skip[h];
                input[v] *= s.step[t * s.heads + h];
            }
            for (int n = 0; n < s.state; n++, state += SCAN_HEAD) {
                float b_n = b[n], c_n = c[n];
                UNROLLED for (int v = 0; v < HEAD_VECTORS; v++) {
                    vfloat next = decay * vload(state + v * LANES) + b_n * input[v];
                    vstore(state + advance + v * LANES, next);
                    y[v] += c_n * next;
                }
            }
            memcpy(s.y + t * s.inner + h * SCAN_HEAD, y, sizeof y);
        }
    }
}

static void forward(const struct scan_shape *shape, const float *const *parameter, const float *in,
                    float *scratch, float *out) {
    struct scan s = lay_out(shape, scratch);
    prepare(&s, parameter, in, shape->stride);
    run_scan(&s, parameter[SCAN_SKIP], false);
    for (int kept = 0; s.earlier && kept < SCAN_TAPS - 1; kept++) {
        int t = s.length - (SCAN_TAPS - 1) + kept;
        memcpy(s.earlier + kept * s.mixed,
               t >= 0 ? in + t * shape->stride + s.inner : s.earlier + (kept + s.length) * s.mixed,
               s.mixed * sizeof(float));
    }
    for (int t = 0; t < s.length; t++) {
        const float *gate = in + row_at(&s, t) * shape->stride, *y = s.y + t * s.inner;
        float *to = out + row_at(&s, t) * s.inner;
#pragma omp simd
        for (int i = 0; i < s.inner; i++) {
            to[i] = y[i] * gate[i] * fast_sigmoid(gate[i]);
        }
    }
}

/* One time step, whose dy has replaced y. Writes the gradient of the steps into d_step. */
static INLINED void unwind(const struct scan *s, int t, const float *const *parameter,
                           float *const *d_parameter, float *d_step) {
    size_t size = (size_t)s->state * s->inner;
    const float *x = s->signal + t * s->mixed, *b = x + s->inner, *c = b + s->state;
    const float *before = s->states + t * size;
    float *carried = s->states + (s->length + 1) * size, *dx = s->d_signal + t * s->mixed;
    vfloat d_b[MAX_SCAN_STATE], d_c[MAX_SCAN_STATE];
    for (int h = 0; h < s->heads; h++) {
        float decay = s->decay[t * s->heads + h], step = s->step[t * s->heads + h];
        vfloat own[HEAD_VECTORS], dy[HEAD_VECTORS], d_input[HEAD_VECTORS] = {{0}};
        vfloat d_decay[HEAD_VECTORS] = {{0}}, d_own_step = {0}, d_skip = {0}, d_all = {0};
        memcpy(own, x + h * SCAN_HEAD, sizeof own);
        memcpy(dy, s->y + t * s->inner + h * SCAN_HEAD, sizeof dy);
        for (int n = 0; n < s->state; n++, before += SCAN_HEAD, carried += SCAN_HEAD) {
            vfloat sum_b = {0}, sum_c = h > 0 ? d_c[n] : (vfloat){0};
            float b_n = b[n], c_n = c[n];
            UNROLLED for (int v = 0; v < HEAD_VECTORS; v++) {
                vfloat d_state = vload(carried + v * LANES) + c_n * dy[v];
                sum_c += vload(before + size + v * LANES) * dy[v];
                sum_b += d_state * own[v];
                d_input[v] += d_state * b_n;
                d_decay[v] += d_state * vload(before + v * LANES);
                vstore(carried + v * LANES, d_state * decay);
            }
            d_b[n] = h > 0 ? d_b[n] + step * sum_b : step * sum_b;
            d_c[n] = sum_c;
        }
        UNROLLED for (int v = 0; v < HEAD_VECTORS; v++) {
            vstore(dx + h * SCAN_HEAD + v * LANES,
                   d_input[v] * step + dy[v] * parameter[SCAN_SKIP][h]);
            d_own_step += d_input[v] * own[v];
            d_skip += dy[v] * own[v];
            d_all += d_decay[v];
        }
        float through_decay = -vsum(d_all) * decay * fast_exp(parameter[SCAN_LOG_RATE][h]);
        d_step[h] = (vsum(d_own_step) + through_decay) * s->step_slope[t * s->heads + h];
        d_parameter[SCAN_STEP_BIAS][h] += d_step[h];
        d_parameter[SCAN_LOG_RATE][h] += through_decay * step;
        d_parameter[SCAN_SKIP][h] += vsum(d_skip);
    }
    for (int n = 0; n < s->state; n++) {
        dx[s->inner + n] = vsum(d_b[n]);
        dx[s->inner + s->state + n] = vsum(d_c[n]);
    }
}

static void convolution_backward(const struct scan *scan, const float *taps, const float *in,
                                 int stride, float *d_in, float *const *d_parameter) {
    const struct scan s = *scan;
    for (int i = 0; i < s.mixed; i += LANES) {
        vfloat later[SCAN_TAPS] = {{0}}, d_tap[SCAN_TAPS] = {{0}}, d_bias = {0};
        for (int t = s.length - 1; t >= 0; t--) {
            ptrdiff_t at = row_at(&s, t) * stride + s.inner + i;
            vfloat sum = {0};
            UNROLLED for (int age = SCAN_TAPS - 1; age >= 0; age--) {
                later[age] = age > 0 ? later[age - 1]
                                     : vload(s.d_signal + t * s.mixed + i) *
                                           vload(s.slope + t * s.mixed + i);
                sum += later[age] * vload(taps + (SCAN_TAPS - 1 - age) * s.mixed + i);
                d_tap[age] += later[age] * vload(in + at);
            }
            d_bias += later[0];
            vstore(d_in + at, sum);
        }
        UNROLLED for (int age = 0; age < SCAN_TAPS; age++) {
            float *to = d_parameter[SCAN_CONVOLUTION] + (SCAN_TAPS - 1 - age) * s.mixed + i;
            vstore(to, vload(to) + d_tap[age]);
        }
        vstore(d_parameter[SCAN_BIAS] + i, vload(d_parameter[SCAN_BIAS] + i) + d_bias);
    }
}

static void backward(const struct scan_shape *shape, const float *const *parameter, const float *in,
                     float *scratch, const float *d_out, float *d_in, float *const *d_parameter) {
    const struct scan s = lay_out(shape, scratch);
    size_t size = (size_t)s.state * s.inner;
    prepare(&s, parameter, in, shape->stride);
    run_scan(&s, parameter[SCAN_SKIP], true);
    memset(s.states + (s.length + 1) * size, 0, size * sizeof(float));
    for (int t = s.length - 1; t >= 0; t--) {
        const float *gate = in + row_at(&s, t) * shape->stride;
        const float *d_gated = d_out + row_at(&s, t) * s.inner;
        float *d_row = d_in + row_at(&s, t) * shape->stride, *y = s.y + t * s.inner;
#pragma omp simd
        for (int i = 0; i < s.inner; i++) {
            float open = silu(gate[i], &d_row[i]);
            d_row[i] *= d_gated[i] * y[i];
            y[i] = d_gated[i] * open;
        }
        unwind(&s, t, parameter, d_parameter, d_row + s.inner + s.mixed);
    }
    convolution_backward(&s, parameter[SCAN_CONVOLUTION], in, shape->stride, d_in, d_parameter);
}

const struct scan_kernels THIS_TABLE(scan_kernels) = {.forward = forward, .backward = backward};
