#include "output/map/phrases.h"
#include <string.h>

static const struct {
    const char *name, *reason;
} doubts[] = {
    [TYTO_DOUBT_NONE] = {NULL, NULL},
    [TYTO_DOUBT_ECHO] = {"echo", "it may be an echo of another source"},
    [TYTO_DOUBT_RANGE] = {"range", "it is much farther than the plane, or behind the array"},
    [TYTO_DOUBT_PLACE] = {"place", "a lone tone in a room may come from elsewhere"},
    [TYTO_DOUBT_ELECTRICAL] = {"electrical",
                               "it reaches all channels at once, so it is likely electrical"},
};

const char *doubt_name(tyto_doubt doubt) {
    return doubts[doubt].name;
}

const char *doubt_reason(tyto_doubt doubt) {
    return doubts[doubt].reason;
}

const char *empty_band_reason(const tyto_band *band) {
    static const char *const reasons[] = {"no source", "no bin in this band",
                                          "above the Nyquist frequency",
                                          "beyond the model's frequencies"};
    return reasons[band->state];
}

void name_overall_bands(const struct case_record *record, char name[BANDS_NAME_SIZE]) {
    enum { MOST_LISTED = 6 };
    double hertz[MOST_LISTED] = {0}, last = 0;
    int count = 0;
    for (int i = 0; i < record->bands; i++) {
        if (record->band[i].band.state == TYTO_BAND_MAPPED) {
            last = record->band[i].band.frequency_hz;
            hertz[min_int(count++, MOST_LISTED - 1)] = last;
        }
    }
    const char *kind = record->width == TYTO_BAND_THIRD    ? "third octave"
                       : record->width == TYTO_BAND_OCTAVE ? "octave"
                                                           : "narrow band";
    if (count > MOST_LISTED) {
        format_into(name, BANDS_NAME_SIZE, "%d %ss from %.6g to %.6g Hz", count, kind, hertz[0],
                    last);
        return;
    }
    format_into(name, BANDS_NAME_SIZE, "the %s%s at", kind, count > 1 ? "s" : "");
    for (int i = 0; i < count; i++) {
        size_t used = strlen(name);
        const char *after = i + 1 == count ? " Hz" : i + 2 == count ? " and" : ",";
        format_into(name + used, BANDS_NAME_SIZE - used, " %.6g%s", hertz[i], after);
    }
}

static void print_traits(struct text *text, const struct case_record *record,
                         const tyto_ranked_source *ranked) {
    const tyto_source *source = &ranked->overall;
    int partner = 0, echoes = 0;
    for (int i = record->ranked - 1; i >= 0; i--) {
        const tyto_source *other = &record->ranking[i].overall;
        if (other->group == source->group && other != source) {
            partner = other->source;
        }
    }
    for (int i = 0; i < record->echoes; i++) {
        echoes += record->echo[i].source == source->source;
    }
    if (source->fixed) {
        text_print(text, ", fixed");
    }
    if (is_line(source)) {
        const tyto_point *ends = source->ends;
        text_print(text, ", a line from (%.2f, %.2f) to (%.2f, %.2f) m with %.1f %s%s per metre",
                   ends[0].x, ends[0].y, ends[1].x, ends[1].y,
                   as_ranked(record, ranked->level_per_metre_db, ranked->level_per_metre_dba),
                   record->calibrated ? "dB" : "dBFS", record->ranks_unweighted ? "" : "(A)");
    } else if (source->extended) {
        text_print(text, ", extended");
    }
    if (source->directional) {
        text_print(text, ", directional");
    }
    if (isinf(source->uncertainty.z)) {
        text_print(text, ", at least this far");
    }
    if (partner > 0) {
        text_print(text, ", coherent with %d", partner);
    }
    if (echoes > 0) {
        text_print(text, ", %d echo%s left out", echoes, echoes > 1 ? "es" : "");
    }
    if (source->doubt != TYTO_DOUBT_NONE) {
        text_print(text, ", doubtful: %s", doubt_reason(source->doubt));
    }
}

void name_traits(const struct case_record *record, const tyto_ranked_source *ranked,
                 char name[TRAITS_NAME_SIZE]) {
    struct text text = {0};
    print_traits(&text, record, ranked);
    format_into(name, TRAITS_NAME_SIZE, "%s",
                text.length > 0 && !text.failed ? text.data + strlen(", ") : "");
    text_release(&text);
}

void name_situation(const tyto_map_result *result, const struct case_record *record,
                    char name[BANDS_NAME_SIZE]) {
    const struct movement *m = &record->movement;
    if (is_directions_only(record)) {
        format_into(name, BANDS_NAME_SIZE, "directions %s",
                    record->field.sphere.radius > 0
                        ? "round a rigid sphere"
                        : coordinates_row(record->grid.coordinates)->extent);
        return;
    }
    const struct surface *surface = record->grid.surface;
    if (surface) {
        format_into(name, BANDS_NAME_SIZE, "sources on a surface, of which %d %s are mapped",
                    surface->seen, surface->mesh.is_cloud ? "points" : "faces");
        return;
    }
    format_into(name, BANDS_NAME_SIZE, "%s at z = %.4g m",
                result->options.find_distance ? "maps" : "sources expected", record->grid.z);
    size_t used = strlen(name);
    if (m->turns) {
        format_into(name + used, BANDS_NAME_SIZE - used,
                    ", turning at %.1f rpm about (%.3f, %.3f) m", m->rate.x * 30 / PI,
                    to_millimetres(m->to_body.hub.x), to_millimetres(m->to_body.hub.y));
    } else if (m->moves) {
        format_into(name + used, BANDS_NAME_SIZE - used, ", moving at (%.2f, %.2f, %.2f) m/s",
                    m->rate.x, m->rate.y, m->rate.z);
    }
}
