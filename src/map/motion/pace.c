#include "map/motion/pace.h"

#include "base/parallel.h"
#include "base/sorting.h"
#include "dsp/fft.h"
#include "dsp/linalg.h"
#include "map/motion/tuning.h"

#include <stdlib.h>
#include <string.h>

#define FILM_RATE_HZ 16000.0 /* to which a ring's instants are rounded */
enum { MOST_COLUMNS = 1500, MOST_ROWS = 60, MOST_RINGS = 60, MOST_ANGLES = 256, FILM_PARTS = 8 };

/* The power of fixed beams at instants of emission, less each one's mean. */
struct film {
    const struct motion *motion;
    const struct sound_block *block;
    struct instants instants;
    int places;
    tyto_point *place;
    float *power; /* [instants][places] */
};

static void shoot_part(void *data, int part, int worker) {
    (void)worker;
    const struct film *f = data;
    size_t first = (size_t)part * f->places / FILM_PARTS,
           end = (size_t)(part + 1) * f->places / FILM_PARTS;
    for (size_t k = 0; k < (size_t)f->instants.count; k++) {
        double time_s = instant_at(f->instants, (int)k);
        for (size_t i = first; i < end; i++) {
            struct moving_point point = {.position = f->place[i], .fixed = true};
            f->power[k * f->places + i] = (float)beam_power(f->motion, f->block, point, time_s);
        }
    }
    for (size_t i = first; i < end; i++) {
        double sum = 0, count = 1e-9;
        for (size_t k = 0; k < (size_t)f->instants.count; k++) {
            sum += f->power[k * f->places + i];
            count += f->power[k * f->places + i] > 0;
        }
        for (size_t k = 0; k < (size_t)f->instants.count; k++) {
            float *power = &f->power[k * f->places + i];
            *power -= *power > 0 ? (float)(sum / count) : 0;
        }
    }
}

static struct film new_film(struct arena *arena, const struct motion *motion,
                            const struct sound_block *block, tyto_point middle, int places) {
    struct film f = {.motion = motion,
                     .block = block,
                     .instants = instants_in(motion, block, MOVIE_INSTANTS),
                     .places = places,
                     .place = NEW(arena, tyto_point, places),
                     .power = NEW(arena, float, (size_t)MOVIE_INSTANTS *places)};
    f.instants.start_s -=
        arrival_time(motion, (struct moving_point){.position = middle, .fixed = true}, 0);
    return f;
}

/* The best of the candidates from `first` up to `end`, between the steps, or NAN if it does not
 * stand out from all. */
static double sharpest(const double *score, int count, int first, int end, double *spare) {
    int best = first;
    for (int i = first; i < end; i++) {
        best = score[i] > score[best] ? i : best;
    }
    memcpy(spare, score, count * sizeof *spare);
    double median = median_of(spare, count);
    for (int i = 0; i < count; i++) {
        spare[i] = fabs(spare[i] - median);
    }
    if (best == 0 || best >= count - 1 ||
        !(score[best] - median > SHARPNESS_DEVIATIONS * 1.48 * median_of(spare, count))) {
        return NAN;
    }
    return best + parabola_peak(score[best - 1], score[best], score[best + 1]);
}

struct strip {
    int rows, columns, first, width; /* the latter two: the region's columns */
    double step;
};

/* The highest mean along any line of that speed through the region. */
static double line_peak(const struct film *f, struct strip strip, double origin_s, double speed,
                        float *sum) {
    memset(sum, 0, sizeof *sum * strip.width * strip.rows);
    for (int k = 0; k < f->instants.count; k++) {
        int start =
            strip.first + (int)lround(speed * (instant_at(f->instants, k) - origin_s) / strip.step);
        const float *frame = f->power + (size_t)k * f->places;
        int end = min_int(strip.width, strip.columns - start) * strip.rows;
#pragma omp simd
        for (int i = max_int(-start, 0) * strip.rows; i < end; i++) {
            sum[i] += frame[start * strip.rows + i];
        }
    }
    float most = 0;
    for (int i = 0; i < strip.width * strip.rows; i++) {
        most = sum[i] > most ? sum[i] : most;
    }
    return most;
}

bool find_speed(const struct motion *motion, const struct motion_task *task,
                const struct sound_block *block, double origin_s, double *speed) {
    const tyto_region *r = &task->region;
    double reach = WIDEST_PASS * fabs(task->z - motion->field->reference.z),
           width = r->x_max - r->x_min;
    struct strip strip = {
        .step = fmax(SCAN_STEP_BEAMS * task->beam_m, (width + 2 * reach) / MOST_COLUMNS)};
    strip.rows = (int)clamp(ceil((r->y_max - r->y_min) / strip.step), 1, MOST_ROWS) + 1;
    strip.first = (int)ceil(reach / strip.step);
    strip.width = (int)ceil(width / strip.step) + 1;
    strip.columns = strip.width + 2 * strip.first;
    struct arena arena = {0};
    tyto_point middle = {r->x_min + width / 2, (r->y_min + r->y_max) / 2, task->z};
    struct film f = new_film(&arena, motion, block, middle, strip.rows * strip.columns);
    double speed_step =
        strip.step /
        (f.instants.length_s + 2 * fabs(f.instants.start_s + f.instants.length_s / 2 - origin_s));
    int side = (int)clamp(FASTEST_FOUND_MACH * motion->field->speed / speed_step, 8, 1e4),
        count = 2 * side + 1;
    double *score = NEW(&arena, double, 2 * count);
    float *sum = NEW(&arena, float, strip.width *strip.rows);
    bool done = !arena.failed;
    if (done) {
        for (int i = 0; i < f.places; i++) {
            int column = i / strip.rows - strip.first, row = i % strip.rows;
            f.place[i] =
                (tyto_point){r->x_min + column * strip.step,
                             r->y_min + (r->y_max - r->y_min) * row / (strip.rows - 1), task->z};
        }
        parallel_for(task->threads, FILM_PARTS, shoot_part, &f);
        for (int i = 0; i < count; i++) {
            score[i] = line_peak(&f, strip, origin_s, (i - side) * speed_step, sum);
        }
        *speed = (sharpest(score, count, 0, count, score + count) - side) * speed_step;
    }
    arena_release(&arena);
    return done;
}

struct rings {
    int count, first[MOST_RINGS + 1]; /* place of each */
    double step;
};

static struct rings plan_rings(const struct motion *motion, const struct motion_task *task) {
    const tyto_region *r = &task->region;
    tyto_point hub = motion->course.hub;
    double radius =
        fmax(fmax(r->x_max - hub.x, hub.x - r->x_min), fmax(r->y_max - hub.y, hub.y - r->y_min));
    struct rings rings = {.step = fmax(SCAN_STEP_BEAMS * task->beam_m, radius / MOST_RINGS)};
    rings.step = fmin(rings.step, radius / 2);
    rings.count = min_int((int)(radius / rings.step), MOST_RINGS);
    for (int ring = 0; ring < rings.count; ring++) {
        rings.first[ring + 1] =
            rings.first[ring] + min_int((int)ceil(2 * PI * (ring + 1)), MOST_ANGLES);
    }
    return rings;
}

struct spin_search {
    struct film film;
    int size, orders; /* of the transform over time; round a ring */
    struct fft *fft;
    float *time[2];
    float complex *bins[2];
    double complex *turn;
    float *power; /* [orders][size]: by the order round the rings, and the frequency */
};

/* A pattern of that order that turns at the rate w has the frequency of the order times w. */
static void add_order(const struct spin_search *s, int first, int angles, int order) {
    const struct film *f = &s->film;
    for (int i = 0; i < angles; i++) {
        s->turn[i] = cexp(2 * PI * I * order * i / angles);
    }
    memset(s->time[0], 0, s->size * sizeof(float));
    memset(s->time[1], 0, s->size * sizeof(float));
    for (int k = 0; k < f->instants.count; k++) {
        double complex sum = 0;
        for (int i = 0; i < angles; i++) {
            sum += f->power[(size_t)k * f->places + first + i] * s->turn[i];
        }
        long at = lround((instant_at(f->instants, k) - f->instants.start_s) * FILM_RATE_HZ);
        s->time[0][at] += (float)creal(sum);
        s->time[1][at] += (float)cimag(sum);
    }
    fft_forward(s->fft, s->time[0], s->bins[0]);
    fft_forward(s->fft, s->time[1], s->bins[1]);
    float *power = s->power + (size_t)order * s->size + s->size / 2;
    for (int bin = 1; bin < s->size / 2; bin++) {
        power[bin] += (float)(norm2(s->bins[0][bin] + I * s->bins[1][bin]) / angles);
        power[-bin] += (float)(norm2(s->bins[0][bin] - I * s->bins[1][bin]) / angles);
    }
}

static void subtract_floors(const struct spin_search *s) {
    for (float *power = s->power; power < s->power + (size_t)s->orders * s->size;
         power += s->size) {
        double mean = 0;
        for (int bin = 0; bin < s->size; bin++) {
            mean += power[bin] / (double)s->size;
        }
        for (int bin = 0; bin < s->size; bin++) {
            power[bin] -= (float)mean;
        }
    }
}

static double spin_score(const struct spin_search *s, double turns_per_s) {
    double sum = 0;
    for (int order = 1; order < s->orders; order++) {
        double place = (order * turns_per_s / FILM_RATE_HZ + 0.5) * s->size;
        if (place >= 0 && place < s->size - 1) {
            const float *at = s->power + (size_t)order * s->size + (int)place;
            sum += at[0] + (place - (int)place) * (at[1] - at[0]);
        }
    }
    return sum;
}

static void film_rings(struct spin_search *s, const struct rings *rings,
                       const struct motion_task *task) {
    tyto_point hub = s->film.motion->course.hub;
    for (int ring = 0; ring < rings->count; ring++) {
        int first = rings->first[ring], angles = rings->first[ring + 1] - first;
        for (int i = 0; i < angles; i++) {
            double angle = 2 * PI * i / angles, radius = (ring + 1) * rings->step;
            s->film.place[first + i] =
                (tyto_point){hub.x + radius * cos(angle), hub.y + radius * sin(angle), task->z};
        }
    }
    parallel_for(task->threads, FILM_PARTS, shoot_part, &s->film);
    for (int ring = 0; ring < rings->count; ring++) {
        int first = rings->first[ring], angles = rings->first[ring + 1] - first;
        for (int order = 1; order < min_int((angles + 1) / 2, s->orders); order++) {
            add_order(s, first, angles, order);
        }
    }
    subtract_floors(s);
}

bool find_spin(const struct motion *motion, const struct motion_task *task,
               const struct sound_block *block, double *spin) {
    enum { MOST_ORDERS = 32 };
    struct rings rings = plan_rings(motion, task);
    struct arena arena = {0};
    tyto_point hub = {motion->course.hub.x, motion->course.hub.y, task->z};
    struct spin_search s = {.film = new_film(&arena, motion, block, hub, rings.first[rings.count]),
                            .orders = MOST_ORDERS,
                            .turn = NEW(&arena, double complex, MOST_ANGLES)};
    s.size = 2 << (int)ceil(log2(s.film.instants.length_s * FILM_RATE_HZ + 2));
    s.fft = fft_create(&arena, s.size);
    for (int part = 0; part < 2; part++) {
        s.time[part] = NEW(&arena, float, s.size);
        s.bins[part] = NEW(&arena, float complex, s.size / 2 + 1);
    }
    s.power = NEW(&arena, float, (size_t)s.orders *s.size);
    double step = FILM_RATE_HZ / s.size / s.orders, stated = *spin / (2 * PI) / step;
    int side = (int)(FASTEST_FOUND_RPM / 60 / step), count = 2 * side + 1;
    double *score = NEW(&arena, double, 2 * count);
    bool done = !arena.failed;
    if (done) {
        film_rings(&s, &rings, task);
        for (int i = 0; i < count; i++) {
            score[i] = fabs((i - side) * step) > SLOWEST_FOUND_RPM / 60
                           ? spin_score(&s, (i - side) * step)
                           : 0;
        }
        double middle = side + stated,
               reach = stated != 0 ? STATED_RPM_ERROR * fabs(stated) : count;
        int first = (int)clamp(middle - reach, 0, count - 1),
            end = (int)clamp(middle + reach + 1, 0, count);
        double best = sharpest(score, count, first, end, score + count);
        *spin = best > first + 0.5 && best < end - 1.5 ? 2 * PI * (best - side) * step : NAN;
    }
    arena_release(&arena);
    return done;
}

double rotor_radius(const struct motion *motion, const struct motion_task *task) {
    double radius = task->beam_m;
    for (int j = 0; j < motion->points; j++) {
        tyto_point arm = point_minus(motion->point[j].position, motion->course.hub);
        radius = motion->point[j].fixed ? radius : fmax(radius, hypot(arm.x, arm.y));
    }
    return radius;
}

static double power_ahead(const struct motion *motion, const struct sound_block *block,
                          double lead) {
    struct motion ahead = *motion;
    ahead.origin.x -= lead;
    struct instants instants = instants_in(motion, block, SCAN_INSTANTS);
    double power = 0;
    for (const struct moving_point *point = motion->point; point < motion->point + motion->points;
         point++) {
        double weight = point->fixed ? 0 : point->power / motion->point[0].power;
        power +=
            weight > TRACKED_SHARE ? weight * mean_beam_power(&ahead, block, *point, instants) : 0;
    }
    return power;
}

/* The best of some steps to each side, and on from there while the power rises. */
double measure_lead(const struct motion *motion, const struct motion_task *task,
                    const struct sound_block *block) {
    enum { TRIED = 3, FARTHEST = 24 };
    double step = task->beam_m / rotor_radius(motion, task) / 3, powers[2 * FARTHEST + 1];
    double *power = powers + FARTHEST;
    int best = 0;
    for (int reach = 0; reach <= FARTHEST && (reach <= TRIED || abs(best) == reach - 1); reach++) {
        for (int i = -reach; i <= reach; i += max_int(2 * reach, 1)) {
            power[i] = power_ahead(motion, block, i * step);
            best = power[i] > power[best] ? i : best;
        }
    }
    return abs(best) == FARTHEST || !(power[best] > OVER_NOISE * block_power(motion, block))
               ? NAN
               : (best + parabola_peak(power[best - 1], power[best], power[best + 1])) * step;
}
