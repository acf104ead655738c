/* With relative errors r = W / H - 1 and K snapshots, the negative log-likelihood is
 *
 *     r^H (their covariance)^-1 r + K sum log P_jj - (K - M + J) log det P.
 *
 * Gauss-Newton steps move the positions, and W to W (I + D), which keeps S. */
#include "map/fit/unmix.h"

#include "dsp/eigenmodes.h"
#include "dsp/linalg.h"

#include <string.h>

/* Bounds on the mean square of a source's own errors: */
#define LEAST_ERROR 2e-3
#define LEAST_OVER_NOISE 1.5
#define MOST_ERROR 0.15
#define LEAST_OWN_SHARE 0.12 /* errors that all sources have in common tell none from another */
/* Errors that change smoothly with place, as a room's do, are not independent for close sources. */
#define LEAST_CONTRAST 0.5
#define WEAKEST_TRANSFER 0.5 /* by which an error is divided, where an echo cancels the sound */
#define SETTLED 0.05         /* log-likelihood */
enum {
    MICROPHONES_PER_SOURCE = 4,
    MAX_STEPS = 25,
    POLAR_STEPS = 20,
    SQUARE = MAX_MODES * MAX_MODES
};

/* Matrices are column-major. */
struct estimate {
    struct fit_model model;
    double complex *transfer, *steering, *echoes;       /* W and H, [M, J] */
    double complex inverse[SQUARE], covariance[SQUARE]; /* of P, and P */
    double log_determinant;                             /* of P */
};

/* The unknowns are the real and imaginary part of each entry of D, then the positions by axis. */
struct unmixing {
    const struct refiner *refiner;
    const struct fit_problem *problem;
    int m, count, mixes, unknowns;
    double snapshots, noise;
    struct estimate now, trial;
    double complex *divisor, *error, *weighted; /* [M, J]: about 1 / H, r, and r by `precision` */
    double complex precision[SQUARE];           /* of r, between the sources */
    double complex *basis, *gram;               /* what r gains from the unknowns; its products */
    double *fisher, *descent;
};

static struct estimate estimate_create(struct arena *arena, const struct fit_problem *problem,
                                       const struct fit_model *model) {
    int size = problem->microphones * model->count;
    struct estimate estimate = {.model = model_create(arena, problem),
                                .transfer = NEW(arena, double complex, size),
                                .steering = NEW(arena, double complex, size),
                                .echoes = NEW(arena, double complex, size)};
    if (!arena->failed) {
        model_copy(problem, model, &estimate.model);
    }
    return estimate;
}

static void steer(const struct unmixing *u, struct estimate *e) {
    paths_trace(&u->refiner->likelihood->paths, &e->model);
    paths_steer(&u->refiner->likelihood->paths, u->problem->bin->wavelength, e->steering,
                e->echoes);
}

static bool find_powers(const struct unmixing *u, struct estimate *e) {
    memcpy(e->covariance, e->inverse, sizeof e->inverse);
    bool regular = invert_positive(u->count, e->covariance, &e->log_determinant);
    e->log_determinant *= -1;
    for (int j = 0; j < u->count; j++) {
        e->model.levels->power[j] = creal(e->covariance[j * (u->count + 1)]);
    }
    return regular;
}

/* Replaces a square matrix by the nearest unitary one, by Newton's iteration. */
static bool make_unitary(int size, double complex *x) {
    for (int step = 0; step < POLAR_STEPS; step++) {
        double complex gram[SQUARE], before[SQUARE];
        double log_determinant = 0;
        multiply(ADJOINT, AS_IS, size, size, size, 1, x, x, 0, gram);
        if (!invert_positive(size, gram, &log_determinant)) {
            return false;
        }
        double scale = exp(-log_determinant / (2 * size));
        memcpy(before, x, sizeof *x * size * size);
        multiply(AS_IS, AS_IS, size, size, size, 0.5 / scale, before, gram, 0.5 * scale, x);
    }
    return true;
}

/* From the spread of the noise eigenvalues, unless the count is stated. */
static double count_snapshots(const struct unmixing *u, const struct eigenmodes *modes) {
    const double complex *matrix = u->problem->bin->matrix;
    double squares = real_dot(matrix, matrix, u->m * u->m), rest = u->m - u->count;
    for (int k = 0; k < u->count; k++) {
        squares -= square(modes->value[k]);
    }
    double stated = u->problem->task->spectra->snapshots;
    return stated > 0 ? stated : rest / fmax(squares / rest / square(u->noise) - 1, 1e-3);
}

/* The W that gives the model's powers, uncorrelated, and is nearest to its steering vectors. */
static bool start(struct unmixing *u, const struct eigenmodes *modes) {
    const double *power = u->now.model.levels->power;
    double complex *root = u->error, turn[SQUARE];
    int n = u->count;
    for (int i = 0; i < u->m * n; i++) {
        root[i] = conj(modes->vector[i]) * sqrt(fmax(modes->value[i / u->m] - u->noise, 0));
    }
    steer(u, &u->now);
    multiply(ADJOINT, AS_IS, n, n, u->m, 1, root, u->now.steering, 0, turn);
    for (int i = 0; i < n * n; i++) {
        turn[i] *= sqrt(power[i / n]);
    }
    if (!make_unitary(n, turn)) {
        return false;
    }
    for (int i = 0; i < n * n; i++) {
        turn[i] /= sqrt(power[i / n]);
        u->now.inverse[i] = i % (n + 1) == 0 ? 1 / power[i / n] : 0;
    }
    multiply(AS_IS, AS_IS, u->m, n, n, 1, root, turn, 0, u->now.transfer);
    return find_powers(u, &u->now);
}

static void measure_errors(struct unmixing *u, const struct estimate *e) {
    for (int i = 0; i < u->m * u->count; i++) {
        u->error[i] = u->divisor[i] * (e->transfer[i] - e->steering[i]);
    }
}

/* An error has three parts: one that all sources share, as a microphone's gain does; the source's
 * own; and noise. False unless its own is of a size that calls for this fit. */
static bool weigh_errors(struct unmixing *u) {
    int n = u->count;
    for (int i = 0; i < u->m * n; i++) {
        double size = sqrt(norm2(u->now.steering[i])) + 1e-12;
        u->divisor[i] = conj(u->now.steering[i]) / (size * fmax(size, WEAKEST_TRANSFER));
    }
    measure_errors(u, &u->now);
    double complex products[SQUARE];
    multiply(ADJOINT, AS_IS, n, n, u->m, 1 / (u->m - n / 2.0), u->error, u->error, 0, products);
    double noise[MAX_MODES], mean_noise = 0, whole = 0, shared = 0, contrast = 0, nearness = 0;
    for (int j = 0; j < n; j++) {
        noise[j] = u->noise / u->snapshots / u->now.model.levels->power[j];
        mean_noise += noise[j] / n;
        whole += (creal(products[j * (n + 1)]) - noise[j]) / n;
        for (int other = 0; other < j; other++) {
            shared += 2 * creal(products[j * n + other]) / (n * (n - 1));
            const tyto_point *position = u->now.model.position;
            double weight = pow(point_distance(position[j], position[other]) + 1e-9, -4);
            nearness += weight;
            contrast += weight *
                        (creal(products[j * (n + 1)] + products[other * (n + 1)] -
                               2 * products[j * n + other]) -
                         noise[j] - noise[other]) /
                        2;
        }
    }
    shared = fmax(shared, 0);
    double least = fmax(fmax(LEAST_ERROR, LEAST_OVER_NOISE * mean_noise), LEAST_OWN_SHARE * whole);
    if (!(whole - shared > least && whole < MOST_ERROR &&
          contrast / nearness > LEAST_CONTRAST * (whole - shared))) {
        return false;
    }
    for (int i = 0; i < n * n; i++) {
        u->precision[i] = i % (n + 1) == 0 ? whole + noise[i / n] : shared;
    }
    double log_determinant = 0;
    return invert_positive(n, u->precision, &log_determinant);
}

static double determinant_weight(const struct unmixing *u) {
    return u->snapshots - u->m + u->count;
}

static double cost_of(struct unmixing *u, const struct estimate *e) {
    measure_errors(u, e);
    multiply(AS_IS, AS_IS, u->m, u->count, u->count, 1, u->error, u->precision, 0, u->weighted);
    double cost =
        real_dot(u->error, u->weighted, u->m * u->count) + prior_cost(u->refiner, &e->model);
    for (int j = 0; j < u->count; j++) {
        cost += u->snapshots * log(e->model.levels->power[j]);
    }
    return cost - determinant_weight(u) * e->log_determinant;
}

/* An unknown adds `factor` times a column of the basis to one source's errors. */
struct unknown {
    int source, column;
    double complex factor;
};

static struct unknown unknown_at(const struct unmixing *u, int index) {
    int n = u->count, move = index - u->mixes;
    return move < 0 ? (struct unknown){index / 2 / n, index / 2, index % 2 ? I : 1}
                    : (struct unknown){move % n, n * n + move, -1};
}

/* This and the next two give half of the Hessian's upper triangle, and half of the descent. */
static void set_error_terms(struct unmixing *u) {
    const struct estimate *e = &u->now;
    int m = u->m, n = u->count, columns = n * (n + u->problem->axes);
    paths_differentiate(&u->refiner->likelihood->paths, u->problem->bin->wavelength, e->steering,
                        e->echoes, u->basis + m * n * n);
    for (int column = 0; column < columns; column++) {
        bool mixes = column < n * n;
        double complex *to = u->basis + column * m;
        const double complex *from = mixes ? e->transfer + column % n * m : to,
                             *divisor = u->divisor + (mixes ? column / n : column % n) * m;
        for (int i = 0; i < m; i++) {
            to[i] = divisor[i] * from[i];
        }
    }
    multiply(ADJOINT, AS_IS, columns, columns, m, 1, u->basis, u->basis, 0, u->gram);
    struct unknown listed[2 * SQUARE + 3 * MAX_MODES];
    for (int a = u->unknowns - 1; a >= 0; a--) {
        struct unknown own = listed[a] = unknown_at(u, a);
        double complex along = 0;
        multiply(ADJOINT, AS_IS, 1, 1, m, 1, u->weighted + own.source * m,
                 u->basis + own.column * m, 0, &along);
        u->descent[a] = -creal(own.factor * along);
        for (int b = a; b < u->unknowns; b++) {
            double complex product =
                conj(listed[b].factor) * u->gram[own.column * columns + listed[b].column];
            u->fisher[a * u->unknowns + b] =
                creal(u->precision[own.source * n + listed[b].source]) *
                creal(own.factor * product);
        }
    }
}

static void add_source_terms(struct unmixing *u) {
    const struct fit_prior *prior = &u->refiner->prior;
    const double *power = u->now.model.levels->power;
    int n = u->count, stride = u->unknowns;
    for (int i = 0; i < n; i++) {
        double held = prior->held[i],
               slope = (u->snapshots - held) / power[i] + held / prior->power;
        for (int j = 0; j < n; j++) {
            int own = 2 * (j * n + i), opposite = 2 * (i * n + j); /* D_ij and D_ji */
            u->descent[own] +=
                slope * creal(u->now.covariance[i * n + j]) - (i == j) * determinant_weight(u);
            u->descent[own + 1] -= slope * cimag(u->now.covariance[i * n + j]);
            for (int part = 0; part < 2 && i != j; part++) {
                u->fisher[(own + part) * (stride + 1)] += u->snapshots * power[j] / power[i];
                u->fisher[(own + part) * stride + opposite + part] +=
                    part ? -u->snapshots : u->snapshots;
            }
        }
        u->fisher[2 * i * (n + 1) * (stride + 1)] += 2 * held * power[i] / prior->power;
    }
}

static void add_position_terms(struct unmixing *u) {
    for (int move = 0; move < u->unknowns - u->mixes; move++) {
        int axis = move / u->count, at = u->mixes + move;
        double spread = prior_spread(u->refiner, axis);
        u->fisher[at * (u->unknowns + 1)] += 0.5 / square(spread);
        u->descent[at] -=
            0.5 * off_centre(u->refiner, u->now.model.position[move % u->count], axis) / spread;
    }
}

static bool solve(struct unmixing *u) {
    steer(u, &u->now);
    cost_of(u, &u->now);
    set_error_terms(u);
    add_source_terms(u);
    add_position_terms(u);
    if (!eliminate(u->unknowns, u->unknowns, u->fisher, u->descent)) {
        return false;
    }
    back_substitute(u->unknowns, u->unknowns, u->fisher, u->descent);
    return true;
}

/* The cost after this share of the solved step. */
static double try_step(struct unmixing *u, double share) {
    int n = u->count;
    double complex mix[SQUARE], half[SQUARE];
    for (int i = 0; i < n * n; i++) {
        mix[i] = (i % (n + 1) == 0) + share * CMPLX(u->descent[2 * i], u->descent[2 * i + 1]);
    }
    for (int j = 0; j < n; j++) {
        const double *move = u->descent + u->mixes + j;
        tyto_point step = {move[0], move[n], u->problem->axes > 2 ? move[2 * n] : 0};
        u->trial.model.position[j] =
            point_plus(u->now.model.position[j], point_scaled(step, share));
    }
    multiply(AS_IS, AS_IS, u->m, n, n, 1, u->now.transfer, mix, 0, u->trial.transfer);
    multiply(AS_IS, AS_IS, n, n, n, 1, u->now.inverse, mix, 0, half);
    multiply(ADJOINT, AS_IS, n, n, n, 1, mix, half, 0, u->trial.inverse);
    steer(u, &u->trial);
    return find_powers(u, &u->trial) ? cost_of(u, &u->trial) : INFINITY;
}

static bool descend(struct unmixing *u) {
    for (int step = 0; step < MAX_STEPS; step++) {
        double cost = cost_of(u, &u->now), gain = -1;
        if (!solve(u)) {
            return false;
        }
        for (int halvings = 0; halvings < 8 && !(gain > 0); halvings++) {
            gain = cost - try_step(u, exp2(-halvings));
        }
        if (gain > 0) {
            struct estimate before = u->now;
            u->now = u->trial;
            u->trial = before;
        }
        if (!(gain > SETTLED)) {
            break;
        }
        if (!weigh_errors(u)) {
            return false;
        }
    }
    return true;
}

bool unmix(struct arena *arena, const struct refiner *refiner, struct fit_model *model,
           double *variances) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    int m = problem->microphones, n = model->count, moves = problem->axes * n,
        columns = n * n + moves;
    if (problem->bins > 1 || n != problem->rank || n < 2 ||
        n > min_int(MAX_MODES, m / MICROPHONES_PER_SOURCE)) {
        return false;
    }
    struct unmixing u = {
        .refiner = refiner,
        .problem = problem,
        .m = m,
        .count = n,
        .mixes = 2 * n * n,
        .unknowns = 2 * n * n + moves,
        .noise = problem->bin->noise + DIAGONAL_LOAD,
        .now = estimate_create(arena, problem, model),
        .trial = estimate_create(arena, problem, model),
        .divisor = NEW(arena, double complex, m *n),
        .error = NEW(arena, double complex, m *n),
        .weighted = NEW(arena, double complex, m *n),
        .basis = NEW(arena, double complex, m *(columns + problem->shared * n)),
        .gram = NEW(arena, double complex, columns *columns),
    };
    u.fisher = NEW(arena, double, u.unknowns *u.unknowns);
    u.descent = NEW(arena, double, u.unknowns);
    double complex *scratch = NEW(arena, double complex, eigenmodes_scratch_size(m));
    struct eigenmodes modes;
    if (arena->failed || !find_eigenmodes(m, problem->bin->matrix, scratch, &modes) ||
        modes.count < n) {
        return false;
    }
    u.snapshots = count_snapshots(&u, &modes);
    if (determinant_weight(&u) < n || !start(&u, &modes) || !weigh_errors(&u) || !descend(&u)) {
        return false;
    }
    for (int move = 0; move < moves; move++) {
        variances[move] = inverse_entry(u.unknowns, u.fisher, u.mixes + move, u.descent) / 2;
    }
    model_copy(problem, &u.now.model, model);
    model_assess(refiner->likelihood, model);
    return true;
}
