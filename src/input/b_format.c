#include "input/b_format.h"

#include "array/presets.h"
#include "base/text.h"
#include "input/array_setup.h"

/* In N3D, the dipoles are this many dB stronger than in SN3D: a factor of 3 in power. */
#define N3D_DB 4.77
/* Measured responses of SoundField microphones have dipoles of up to 2.4 dB too strong. */
#define USUAL_EXCESS_DB 2.6
/* They are seldom too weak, so this many dB already depart. */
#define USUAL_SHORTFALL_DB 2.2
/* No microphone's dipoles are this many dB off; that is twice the step from SN3D to N3D. */
#define IMPOSSIBLE_DEPARTURE_DB 10.0
/* Only sound that was panned or simulated keeps within this many dB of a format's ratio. */
#define EXACT_DB 0.6

static const struct {
    const char *name, *title;
    double ratio_db; /* of a plane wave's dipoles to W */
} FORMATS[] = {[FORMAT_ACN] = {AMBISONIC_NAME, "ACN with SN3D", 0},
               [FORMAT_FUMA] = {FUMA_NAME, "FuMa", 3.01},
               [FORMAT_CAPSULES] = {A_FORMAT_NAME, "A-format", 0}};

enum ambisonic_format ambisonic_format_of(const tyto_array_options *options,
                                          enum channel_order order) {
    if (is_ambisonic(options)) {
        return order == ORDER_FUMA || is_named(options, FUMA_NAME) ? FORMAT_FUMA : FORMAT_ACN;
    }
    return is_named(options, A_FORMAT_NAME) ? FORMAT_CAPSULES : NOT_AMBISONIC;
}

struct b_format b_format_of(const tyto_array_options *options, enum channel_order order,
                            const struct wiring *wiring) {
    static const int fuma_places[4] = {0, 2, 3, 1};
    struct b_format format = {.place = {0, 1, 2, 3}, .weight = {1, 1, 1, 1}};
    if (ambisonic_format_of(options, order) != FORMAT_FUMA) {
        return format;
    }
    for (int role = 0; role < 4; role++) {
        format.place[role] = fuma_places[role];
        for (int i = 0; i < wiring->count && order == ORDER_FUMA; i++) {
            if (wiring->channel[i] == fuma_places[role]) {
                format.place[role] = i;
            }
        }
    }
    format.weight[format.place[0]] = M_SQRT2;
    return format;
}

/* By how much the dipoles are too strong for a format, in this share of the cells at the most. */
static double excess_db(enum ambisonic_format format, const struct ambisonic_tally *tally,
                        double share) {
    const struct ratio_histogram *ratios =
        format == FORMAT_CAPSULES ? &tally->as_a_format : &tally->as_b_format;
    return ratio_quantile_db(ratios, share) - FORMATS[format].ratio_db;
}

/* Whether the middle 40 % of the cells all have that excess. */
static bool is_exactly(enum ambisonic_format format, const struct ambisonic_tally *tally,
                       double wanted_db) {
    bool signs_fit = format != FORMAT_CAPSULES || tally->in_phase > 0.8 * tally->as_b_format.cells;
    return signs_fit && excess_db(format, tally, 0.3) > wanted_db - EXACT_DB &&
           excess_db(format, tally, 0.7) < wanted_db + EXACT_DB;
}

static bool departs(enum ambisonic_format format, const struct ambisonic_tally *tally) {
    double median_db = excess_db(format, tally, 0.5);
    return (median_db > USUAL_EXCESS_DB || median_db < -USUAL_SHORTFALL_DB) &&
           (excess_db(format, tally, 0.3) > EXACT_DB || excess_db(format, tally, 0.7) < -EXACT_DB);
}

/* Gives the format whose ratio the sound has exactly, if there is only one. */
static enum ambisonic_format exact_format(const struct ambisonic_tally *tally) {
    enum ambisonic_format found = NOT_AMBISONIC;
    int count = 0;
    for (enum ambisonic_format format = FORMAT_ACN; format <= FORMAT_CAPSULES; format++) {
        if (is_exactly(format, tally, 0) ||
            (format == FORMAT_ACN && is_exactly(format, tally, N3D_DB))) {
            found = format;
            count++;
        }
    }
    return count == 1 ? found : NOT_AMBISONIC;
}

/* Real capsules are less directional than cardioids, so weak dipoles alone say nothing. */
static bool may_be_capsules(const struct ambisonic_tally *tally) {
    return excess_db(FORMAT_CAPSULES, tally, 0.5) < 0 && !is_exactly(FORMAT_ACN, tally, 0) &&
           !is_exactly(FORMAT_FUMA, tally, 0) &&
           !(tally->in_phase < 0.5 * tally->as_b_format.cells);
}

struct format_verdict judge_format(enum ambisonic_format format,
                                   const struct ambisonic_tally *tally) {
    struct format_verdict verdict = {.kind = FORMAT_FITS};
    if (!departs(format, tally) || (format == FORMAT_CAPSULES && may_be_capsules(tally))) {
        return verdict;
    }
    verdict.excess_db = excess_db(format, tally, 0.5);
    if (format == FORMAT_ACN && is_exactly(format, tally, N3D_DB)) {
        verdict.kind = FORMAT_IS_N3D;
        return verdict;
    }
    /* A lone source on real capsules can have any ratio, so their name is never refused. */
    bool is_refusable = format != FORMAT_CAPSULES;
    enum ambisonic_format exact = exact_format(tally);
    char cause[MESSAGE_SIZE];
    if (is_refusable && exact != NOT_AMBISONIC) {
        verdict.kind = FORMAT_IMPOSSIBLE;
        format_into(cause, sizeof cause, "It has exactly the levels of %s: give {@array.name=%s}",
                    FORMATS[exact].title, FORMATS[exact].name);
    } else if (is_refusable && fabs(verdict.excess_db) > IMPOSSIBLE_DEPARTURE_DB) {
        verdict.kind = FORMAT_IMPOSSIBLE;
        format_into(cause, sizeof cause, "A channel has another gain, or it is no B-format");
    } else {
        verdict.kind = FORMAT_DEPARTS;
        format_into(cause, sizeof cause,
                    "Some microphones do that, but if the recording has another format, its "
                    "directions come out wrong");
    }
    format_into(verdict.why, sizeof verdict.why,
                "the sound does not fit ambisonics in %s: X, Y and Z are %.1f dB too %s for W. %s",
                FORMATS[format].title, fabs(verdict.excess_db),
                verdict.excess_db > 0 ? "strong" : "weak", cause);
    return verdict;
}
