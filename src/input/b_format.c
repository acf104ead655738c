#include "input/b_format.h"

#include "array/presets.h"
#include "base/text.h"

#include <string.h>

struct b_format b_format_of(const tyto_array_options *options, enum channel_order order,
                            const struct wiring *wiring) {
    static const int fuma_places[4] = {0, 2, 3, 1};
    struct b_format format = {.fuma = order == ORDER_FUMA || strcmp(options->name, FUMA_NAME) == 0,
                              .place = {0, 1, 2, 3},
                              .weight = {1, 1, 1, 1}};
    for (int role = 0; role < 4 && format.fuma; role++) {
        format.place[role] = fuma_places[role];
        for (int i = 0; i < wiring->count && order == ORDER_FUMA; i++) {
            format.place[role] = wiring->channel[i] == fuma_places[role] ? i : format.place[role];
        }
    }
    format.weight[format.place[0]] = format.fuma ? M_SQRT2 : 1;
    return format;
}

bool fits_b_format(const struct b_format *format, const struct ambisonic_tally *tally,
                   char why[MESSAGE_SIZE]) {
    double ratio_db = 0;
    enum ambisonic_verdict verdict = judge_ambisonics(tally, &ratio_db);
    const char *likely = "a channel has another gain, or it is no B-format";
    if (format->fuma && ratio_db < 0 && verdict != AMBISONIC_OTHER) {
        likely = "it is likely ACN with SN3D: give {@array.name=" AMBISONIC_NAME "}";
    } else if (verdict == AMBISONIC_CAPSULES) {
        likely =
            "it is likely A-format, the capsules' own signals (give {@array.name=" A_FORMAT_NAME
            "}); or else FuMa (give {@array.name=" FUMA_NAME "}"
            ") or N3D";
    } else if (verdict == AMBISONIC_WEAK_W && !format->fuma) {
        likely = "it is likely FuMa: give {@array.name=" FUMA_NAME "}";
    }
    format_into(why, MESSAGE_SIZE,
                "the sound does not fit ambisonics in %s: X, Y and Z are %.1f dB too %s for W, so "
                "%s. {@array.trust_channels} takes it as it is",
                format->fuma ? "FuMa" : "ACN with SN3D", fabs(ratio_db),
                ratio_db > 0 ? "strong" : "weak", likely);
    return verdict == AMBISONIC_PLAUSIBLE || is_n3d(format, tally);
}

bool is_n3d(const struct b_format *format, const struct ambisonic_tally *tally) {
    double ratio_db = 0;
    return !format->fuma && judge_ambisonics(tally, &ratio_db) == AMBISONIC_N3D;
}
