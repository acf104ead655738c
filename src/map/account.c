#include "map/account.h"

double task_weighted_power(const struct map_task *task) {
    double sum = 0;
    for (int bin = 0; bin < task->band->count; bin++) {
        sum += task_bin_share(task, bin) * a_weighting(task_frequency(task, bin));
    }
    return sum;
}

/* A monopole's mean power over the microphones, as a share of that at the reference. */
static double gain_over_array(const struct sound_field *field, tyto_point position) {
    double sum = 0;
    for (int i = 0; i < field->array.count; i++) {
        sum += 1 / square(point_distance(position, field->array.position[i]));
    }
    return sum / field->array.count * square(point_distance(position, field->reference));
}

struct sound_parts parts_of_rows(const struct map_task *task, const struct source_list *sources) {
    struct sound_parts parts = {.heard = task_weighted_power(task),
                                .listed = sources ? 0 : NAN,
                                .room = NAN,
                                .outside_region = NAN,
                                .noise = NAN};
    for (int i = 0; sources && i < sources->count; i++) {
        const tyto_source *row = &sources->source[i];
        double power = row->power * pow(10, row->a_weighting_db / 10);
        parts.listed =
            fmin(parts.listed + power * gain_over_array(task->field, row->position), parts.heard);
    }
    return parts;
}

void add_parts(struct sound_parts *sum, const struct sound_parts *band) {
    sum->heard += band->heard;
    sum->listed += band->listed;
    sum->room += band->room;
    sum->outside_region += band->outside_region;
    sum->noise += band->noise;
}

/* Writes the A-weighted power that the bands leave of each third octave. */
static void measure_left_out(const struct map_task *task, const struct mapped_band *bands,
                             int band_count, double left[THIRDS]) {
    const struct csm *background = task->background;
    for (int third = 0; third < THIRDS; third++) {
        left[third] = csm_third_power(task->csm, third);
        if (background) {
            left[third] -= csm_third_power(background, third);
        }
    }
    for (int i = 0; i < band_count; i++) {
        struct map_task own = *task;
        own.band = bands[i].band;
        for (int bin = 0; bin < own.band->count; bin++) {
            double frequency = task_frequency(&own, bin);
            left[third_index(frequency)] -= task_bin_share(&own, bin) * a_weighting(frequency);
        }
    }
}

tyto_account settle_account(const struct map_task *task, const struct mapped_band *bands,
                            int band_count, const struct sound_parts *parts, double unit) {
    double left[THIRDS], outside = 0;
    measure_left_out(task, bands, band_count, left);
    int loudest = 0;
    for (int third = 0; third < THIRDS; third++) {
        outside += left[third];
        if (left[third] > left[loudest]) {
            loudest = third;
        }
    }
    /* Of stored matrices, only the bands that are mapped are read. */
    bool is_known = !isnan(outside);
    outside = fmax(outside, 0);
    double total = parts->heard + outside, scale = total > 0 ? 1 / total : 0;
    double explained =
        fmax(parts->listed, 0) + fmax(parts->room + parts->outside_region + parts->noise, 0);
    return (tyto_account){
        .level_dba = 10 * log10(total / unit),
        .listed = scale * parts->listed,
        .room = scale * parts->room,
        .outside_region = scale * parts->outside_region,
        .outside_bands = is_known ? scale * outside : NAN,
        .noise = scale * parts->noise,
        .unexplained = scale * fmax(parts->heard - explained, 0),
        .floor_dba = NAN,
        .outside_bands_hz = outside > 0 ? third_at(loudest).name_hz : NAN,
    };
}
