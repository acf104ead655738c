#include "array/orientation.h"

#include "array/rigid_sphere.h"
#include "base/beam_kernels.h"
#include "dsp/linalg.h"

#include <string.h>

/* A remedy must explain this share of the strongest wave. */
#define GOOD_FIT 0.7
/* A remedy must explain this much more of the strongest wave than the stated array does. */
#define CLEAR_GAIN 0.04
/* A remedy may leave this share of the stated array's misfit. */
#define CLEAR_CUT 0.5
/* A turn by a round angle is preferred if it explains at most this share less. */
#define ROUND_ANGLE_SLACK 0.02
/* Above this Helmholtz number, a few centimetres' error in the source's place would count. */
#define HIGHEST_HELMHOLTZ 6.0
enum { MOST_BINS = 24 };

/* The phases of each bin's strongest wave: zero on a faulty channel. */
struct survey {
    const struct examination *e;
    tyto_point source;
    int size, bins;
    double wavelength[MOST_BINS], weight[MOST_BINS];
    double complex *heard, *expected; /* [bins][size] */
    struct rigid_sphere sphere;
    struct sphere_wave *wave; /* [bins], on that sphere */
};

static void listen(struct survey *s) {
    const struct csm *csm = s->e->csm;
    double highest = HIGHEST_HELMHOLTZ * s->e->speed / geometry_aperture(s->e->array),
           total = 1e-300;
    int usable = 1;
    while (usable < csm->bins && csm->frequency[usable] < highest) {
        usable++;
    }
    s->bins = min_int(usable, MOST_BINS);
    for (int b = 0; b < s->bins; b++) {
        int bin = b * usable / s->bins, sound = 0;
        for (int other = bin + 1; other < (b + 1) * usable / s->bins; other++) {
            if (csm_mean_power(csm, other) > csm_mean_power(csm, bin)) {
                bin = other;
            }
        }
        double complex *wave = s->heard + b * s->size;
        strongest_wave(csm, bin, wave);
        for (int i = 0; i < s->size; i++) {
            sound += s->e->health[i].fault == TYTO_FAULT_NONE;
        }
        for (int i = 0; i < s->size; i++) {
            wave[i] = s->e->health[i].fault == TYTO_FAULT_NONE && wave[i] != 0
                          ? wave[i] / cabs(wave[i]) / sound
                          : 0;
        }
        s->wavelength[b] = s->e->speed / csm->frequency[bin];
        /* Short waves tell more, and so do bins with one wave. */
        s->weight[b] = csm->frequency[bin] * square(square(wave_purity(csm, bin)));
        total += s->weight[b];
    }
    for (int b = 0; b < s->bins; b++) {
        s->weight[b] /= total;
    }
}

static void expect_on_sphere(const struct survey *s, tyto_point *position) {
    struct rigid_sphere turned = {
        .centre = geometry_centroid(&(struct geometry){.count = s->size, .position = position})};
    for (int i = 0; i < s->size; i++) {
        double cosine = sphere_cosine(&turned, position[i], s->source);
        for (int b = 0; b < s->bins; b++) {
            double complex unused, pressure = sphere_wave_at(&s->wave[b], cosine, &unused);
            s->expected[b * s->size + i] = pressure / sqrt(norm2(pressure));
        }
    }
}

static void expect(const struct survey *s, tyto_flip flip, double yaw_deg) {
    tyto_point position[MAX_CHANNELS];
    double length[MAX_CHANNELS], gain[MAX_CHANNELS];
    memcpy(position, s->e->array->position, s->size * sizeof *position);
    geometry_transform(&(struct geometry){.count = s->size, .position = position}, 1, flip,
                       yaw_deg);
    if (s->sphere.radius > 0) {
        expect_on_sphere(s, position);
        return;
    }
    for (int i = 0; i < s->size; i++) {
        length[i] = point_distance(position[i], s->source);
        gain[i] = 1;
    }
    for (int b = 0; b < s->bins; b++) {
        beam_kernels()->phasors(s->size, length, gain, s->wavelength[b], s->expected + b * s->size);
    }
}

/* The waves are conjugated. Also gives each bin's beam, unless that is NULL. */
static double fit_of(const struct survey *s, const int *order, double complex *beams) {
    double fit = 0;
    for (int b = 0; b < s->bins; b++) {
        double complex beam = 0;
        for (int i = 0; i < s->size; i++) {
            beam += s->heard[b * s->size + (order ? order[i] : i)] * s->expected[b * s->size + i];
        }
        fit += s->weight[b] * norm2(beam);
        if (beams) {
            beams[b] = beam;
        }
    }
    return fit;
}

struct turn {
    tyto_flip flip;
    double yaw_deg, fit;
    bool is_round;
};

/* Arrays are mostly mounted at right angles, so those win where they do about as well. */
static struct turn best_turn(const struct survey *s, tyto_flip flip) {
    struct turn any = {.flip = flip}, round = {.flip = flip, .is_round = true};
    for (int yaw = -179; yaw <= 180; yaw++) {
        expect(s, flip, yaw);
        double fit = fit_of(s, NULL, NULL);
        if (fit > any.fit) {
            any = (struct turn){.flip = flip, .yaw_deg = yaw, .fit = fit, .is_round = false};
        }
        if (fit > round.fit && yaw % (flip == TYTO_FLIP_NONE ? 45 : 90) == 0) {
            round = (struct turn){.flip = flip, .yaw_deg = yaw, .fit = fit, .is_round = true};
        }
    }
    struct turn best = round.fit > any.fit - ROUND_ANGLE_SLACK ? round : any;
    return best.flip == TYTO_FLIP_X && best.yaw_deg == 180
               ? (struct turn){.flip = TYTO_FLIP_Y,
                               .yaw_deg = 0,
                               .fit = best.fit,
                               .is_round = best.is_round}
               : best;
}

/* Makes the swap that helps most, if one helps clearly. */
static bool swap_once(const struct survey *s, int *order) {
    double complex beams[MOST_BINS];
    double now = fit_of(s, order, beams), best = now + 0.15 / s->size;
    int first = 0, second = 0;
    for (int i = 0; i < s->size; i++) {
        for (int j = 0; j < i; j++) {
            double fit = 0;
            for (int b = 0, at = 0; b < s->bins; b++, at += s->size) {
                fit += s->weight[b] *
                       norm2(beams[b] + (s->heard[at + order[j]] - s->heard[at + order[i]]) *
                                            (s->expected[at + i] - s->expected[at + j]));
            }
            bool both_sound = s->heard[order[i]] != 0 && s->heard[order[j]] != 0;
            if (both_sound && fit > best) {
                first = i;
            }
            if (both_sound && fit > best) {
                second = j;
            }
            if (both_sound) {
                best = fmax(best, fit);
            }
        }
    }
    int kept = order[first];
    order[first] = order[second];
    order[second] = kept;
    return first != second;
}

/* Tries the usual slips whole: shifted, reversed, and neighbours exchanged. Then swaps pairs, and
 * returns how many. */
static int best_order(const struct survey *s, int *best) {
    int size = s->size, order[MAX_CHANNELS], swaps = 0;
    double most = -1;
    expect(s, TYTO_FLIP_NONE, 0);
    for (int slip = 0; slip < 2 * size + (size % 2 == 0); slip++) {
        for (int i = 0; i < size; i++) {
            order[i] = slip < size       ? (i + slip) % size
                       : slip < 2 * size ? (slip - i) % size
                                         : i ^ 1;
        }
        double fit = fit_of(s, order, NULL);
        if (slip == 0 || (fit > most + CLEAR_GAIN && fit > GOOD_FIT)) {
            most = fit;
            memcpy(best, order, size * sizeof *order);
        }
    }
    while (swaps < min_int(size, 128) && swap_once(s, best)) {
        swaps++;
    }
    return swaps;
}

static bool corrects(double fit, double corrected) {
    return corrected > GOOD_FIT && corrected > fit + CLEAR_GAIN &&
           1 - corrected < CLEAR_CUT * (1 - fit);
}

static void decide(const struct survey *s, struct orientation *found) {
    struct turn plain = best_turn(s, TYTO_FLIP_NONE), flipped = best_turn(s, TYTO_FLIP_X);
    bool alike = fabs(plain.fit - flipped.fit) < ROUND_ANGLE_SLACK + 0.01;
    bool flips = alike ? flipped.is_round && (!plain.is_round || flipped.yaw_deg == 0)
                       : flipped.fit > plain.fit;
    struct turn turn = flips ? flipped : plain, other = flips ? plain : flipped;
    int swaps = best_order(s, found->order);
    double reordered = fit_of(s, found->order, NULL);
    found->mended_fit = found->fit = fit_of(s, NULL, NULL);
    if (corrects(found->fit, turn.fit) && !corrects(turn.fit, reordered)) {
        *found = (struct orientation){.fit = found->fit,
                                      .mended_fit = turn.fit,
                                      .verdict = TURNED,
                                      .flip = turn.flip,
                                      .yaw_deg = turn.yaw_deg,
                                      .ambiguous = alike,
                                      .other_flip = other.flip,
                                      .other_yaw_deg = other.yaw_deg,
                                      .order = {0}};
    } else if (corrects(found->fit, reordered) ||
               (swaps > 0 && reordered > 0.9 && 1 - reordered < CLEAR_CUT * (1 - found->fit))) {
        /* Enough swaps can mimic any direction, so many of them must explain nearly all. */
        found->verdict = swaps <= s->size / 4 || reordered > 0.97 ? REORDERED : UNEXPLAINED;
        found->mended_fit = found->verdict == REORDERED ? reordered : found->fit;
    } else {
        found->verdict = found->fit > GOOD_FIT ? AS_DESCRIBED : UNEXPLAINED;
    }
}

bool find_orientation(const struct examination *e, tyto_point source, struct orientation *found) {
    struct arena arena = {0};
    int size = e->array->count;
    struct survey s = {.e = e,
                       .source = source,
                       .size = size,
                       .heard = NEW(&arena, double complex, MOST_BINS *size),
                       .expected = NEW(&arena, double complex, MOST_BINS *size),
                       .wave = NEW(&arena, struct sphere_wave, MOST_BINS)};
    bool allocated = !arena.failed;
    if (allocated) {
        listen(&s);
        decide(&s, found);
        s.sphere = sphere_of(e->array);
    }
    /* A sphere of microphones is taken as open or as rigid, whichever explains more. */
    if (s.sphere.radius > 0) {
        for (int b = 0; b < s.bins; b++) {
            s.wave[b] = sphere_wave(s.sphere.radius, s.wavelength[b]);
        }
        struct orientation rigid = {0};
        decide(&s, &rigid);
        if (rigid.mended_fit > found->mended_fit) {
            *found = rigid;
        }
    }
    arena_release(&arena);
    return allocated;
}
