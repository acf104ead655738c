/* What a mapping's rows do not show. Each kind of warning names the band where it matters most. */
#include "result/map_result.h"
#include "result/map_sums.h"

/* This share of a band's power from outside the region is always worth a warning. */
#define NOTABLE_SHARE 0.3
/* Less than this share of a band's power from outside the region is never worth a warning. */
#define FAINT_SHARE 0.05
/* A range is unseen if its uncertainty is more than this share of the distance. */
#define UNSEEN_RANGE 0.25

struct worst_band {
    int count;
    double size;
    const struct case_record *parent;
    const struct band_record *record;
};

/* `size` is positive where there is something to say. */
static struct worst_band find_worst(const tyto_map_result *result,
                                    double (*size)(const struct case_record *,
                                                   const struct band_record *)) {
    struct worst_band worst = {0};
    for (const struct case_record *parent = result->first; parent; parent = parent->next) {
        for (const struct band_record *record = parent->band; record < parent->band + parent->bands;
             record++) {
            double own = is_fit(result->method) ? size(parent, record) : 0;
            if (own > worst.size) {
                worst = (struct worst_band){
                    .count = worst.count, .size = own, .parent = parent, .record = record};
            }
            worst.count += own > 0;
        }
    }
    return worst;
}

static double from_outside(const struct case_record *parent, const struct band_record *record) {
    (void)parent;
    /* In a room, all direct sound may be a small share. */
    const struct fit_summary *summary = &record->summary;
    return summary->outside - clamp(1 - summary->unexplained, FAINT_SHARE, NOTABLE_SHARE);
}

static double misfit(const struct case_record *parent, const struct band_record *record) {
    (void)parent;
    const struct fit_summary *summary = &record->summary;
    double direct = 1 - summary->unexplained + summary->outside;
    return direct < FAINT_SHARE ? summary->misfit - NOTABLE_SHARE : 0;
}

static double extended(const struct case_record *parent, const struct band_record *record) {
    (void)parent;
    return record->band.extended ? band_power(&record->band, NULL) : 0;
}

static double coherent(const struct case_record *parent, const struct band_record *record) {
    (void)parent;
    return record->summary.coherent ? band_power(&record->band, NULL) : 0;
}

static double directional(const struct case_record *parent, const struct band_record *record) {
    (void)parent;
    return record->summary.directional ? band_power(&record->band, NULL) : 0;
}

static double rangeless(const struct case_record *parent, const struct band_record *record) {
    (void)parent;
    double most = 0;
    for (int i = 0; i < record->band.source_count; i++) {
        const tyto_source *source = &record->band.sources[i];
        most = fmax(most, source->uncertainty.z / fabs(source->position.z) - UNSEEN_RANGE);
    }
    return most;
}

static void warn(tyto_context *context, struct worst_band worst, const char *what,
                 const char *advice) {
    if (worst.record) {
        context_warn(context, "in %d band%s %s, as at %g Hz in %s; %s", worst.count,
                     worst.count == 1 ? "" : "s", what, worst.record->band.frequency_hz,
                     worst.parent->input, advice);
    }
}

void warn_of_findings(tyto_context *context, const tyto_map_result *result) {
    char advice[MESSAGE_SIZE];
    struct worst_band worst = find_worst(result, from_outside);
    if (worst.record) {
        const struct fit_summary *summary = &worst.record->summary;
        const char *unit = is_directions_only(worst.parent) ? "degrees" : "m";
        format_into(advice, sizeof advice, "%.0f %% is from about x = %.2f %s, y = %.2f %s, %s",
                    100 * fmin(summary->outside, 1), summary->strongest_outside.x, unit,
                    summary->strongest_outside.y, unit,
                    worst.parent->grid.surface ? "beside the mapped part of the surface"
                                               : "which {@region} can take in");
        warn(context, worst, "much of the sound comes from outside the region and is not listed",
             advice);
    }
    warn(context, find_worst(result, misfit), "there is sound that fits no source",
         "unless it is only reverberation, check the distance, the speed of sound and the order of "
         "the channels");
    warn(context, find_worst(result, extended), "a source is extended",
         "its single rows mean little, but their sums hold");
    warn(context, find_worst(result, coherent), "some sources are coherent",
         "one may be the echo of another, and their levels do not add up");
    warn(context, find_worst(result, directional), "a source is directional",
         "its level and its sound power hold towards the array alone");
    warn(context, find_worst(result, rangeless), "the array cannot see a source's range",
         "its direction holds, and z is known only as far as its interval says");
}
