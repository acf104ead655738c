#include "output/check.h"

#include "io/cells.h"
#include "io/json.h"
#include "output/folder/output.h"
#include "output/plot/array_picture.h"
#include "output/plot/curves.h"

#include <ctype.h>

static const char *level_unit(const tyto_check *check) {
    return check->findings.calibrated ? "dB SPL" : "dBFS";
}

static void print_table(struct text *text, const tyto_check *check) {
    const tyto_check_findings *f = &check->findings;
    text_print(text, "%s\n%d microphones", check->input, f->channel_count);
    if (f->aperture_m > 0) {
        text_print(text, ", aperture %.4g m, least spacing %.3g m; usable from %.0f to %.0f Hz",
                   f->aperture_m, f->least_spacing_m, f->usable_hz[0], f->usable_hz[1]);
    }
    text_print(text, "\n\nchannel     x (m)     y (m)     z (m) %*slevel (%s)\n",
               f->calibrated ? 1 : 3, "", level_unit(check));
    for (int i = 0; i < f->channel_count; i++) {
        char fault[128];
        tyto_point at = check->array.position[i];
        describe_health(&f->channels[i], fault, sizeof fault);
        text_print(text, "%7d %9.4f %9.4f %9.4f ", f->channels[i].channel, at.x, at.y, at.z);
        text_print(text, isfinite(f->channels[i].level_db) ? "%15.1f" : "         silent",
                   f->channels[i].level_db);
        text_print(text, "%s%s\n", fault[0] ? "  " : "", fault);
    }
    if (f->misfit) {
        text_print(text, "\n%c%s.\n", toupper((unsigned char)f->misfit[0]), f->misfit + 1);
    }
    if (check->verdict) {
        text_print(text, "\n%s\nIts phases fit by %.0f %%", check->verdict, 100 * f->fit);
        text_print(text, f->remedy ? ", and then by %.0f %%.\n" : ".\n", 100 * f->mended_fit);
    }
    text_print(text, "%s", f->sound ? "\nNothing is amiss.\n" : "");
}

static void print_csv(struct text *text, const tyto_check *check) {
    text_print(text, "channel,fault,x_m,y_m,z_m,level_db,clipped,delay_s,duplicate_of,level_unit,"
                     "gain_db,start_s\n");
    for (int i = 0; i < check->findings.channel_count; i++) {
        const tyto_channel_health *h = &check->findings.channels[i];
        tyto_point at = check->array.position[i];
        const double cells[] = {at.x,
                                at.y,
                                at.z,
                                h->level_db,
                                h->clipped,
                                h->fault == TYTO_FAULT_LATE ? h->delay_s : NAN,
                                h->fault == TYTO_FAULT_DUPLICATED ? h->other : (double)NAN};
        text_print(text, "%d,%s", h->channel, tyto_fault_names[h->fault]);
        print_number_cells(text, cells, COUNT_OF(cells));
        text_print(text, ",%s", level_unit(check));
        const double more[] = {h->gain_db != 0 ? h->gain_db : NAN,
                               h->fault != TYTO_FAULT_NONE ? h->start_s : NAN};
        print_number_cells(text, more, COUNT_OF(more));
        text_print(text, "\n");
    }
}

static double bin_level(const tyto_check *check, int bin, int channel) {
    return 10 * log10(auto_power(&check->csm, bin, channel) / check->unit_power);
}

static json_t *check_json(const tyto_check *check) {
    const tyto_check_findings *f = &check->findings;
    json_t *channels = json_array();
    for (int i = 0; i < f->channel_count; i++) {
        const tyto_channel_health *h = &f->channels[i];
        tyto_point at = check->array.position[i];
        json_t *spectrum = json_array();
        for (int bin = 0; bin < check->csm.bins; bin++) {
            spectrum =
                json_appended(spectrum, json_finite(round(10 * bin_level(check, bin, i)) / 10));
        }
        channels = json_appended(
            channels,
            json_pack("{si ss sb so so sf sf s[fff] so so}", "channel", h->channel, "fault",
                      tyto_fault_names[h->fault], "clipped", h->clipped, "duplicate_of",
                      h->fault == TYTO_FAULT_DUPLICATED ? json_integer(h->other) : json_null(),
                      "delay_s", json_finite(h->fault == TYTO_FAULT_LATE ? h->delay_s : NAN),
                      "gain_db", h->gain_db, "start_s", h->start_s, "position_m", at.x, at.y, at.z,
                      "level_db", json_finite(h->level_db), "spectrum_db", spectrum));
    }
    return json_pack("{ss sb sf sf so so so ss? ss? ss? ss so so}", "input", check->input, "sound",
                     f->sound, "aperture_m", f->aperture_m, "least_spacing_m", f->least_spacing_m,
                     "usable_hz", json_numbers(f->usable_hz, 2), "fit", json_finite(f->fit),
                     "mended_fit", json_finite(f->mended_fit), "remedy", f->remedy, "verdict",
                     check->verdict, "misfit", f->misfit, "level_unit", level_unit(check),
                     "frequency_hz", json_numbers(check->csm.frequency, check->csm.bins),
                     "channels", channels);
}

static void print_json(struct text *text, const tyto_check *check) {
    json_print(text, check_json(check));
}

static void draw_channels(struct arena *arena, const tyto_check *check, struct text *png) {
    int count = check->findings.channel_count, bins = check->csm.bins;
    struct curve *curves = NEW(arena, struct curve, count);
    double *levels = NEW(arena, double, (size_t)count *bins);
    for (int i = 0; i < count && !arena->failed; i++, levels += bins) {
        const tyto_channel_health *h = &check->findings.channels[i];
        const char *fault = h->fault != TYTO_FAULT_NONE ? tyto_fault_names[h->fault]
                            : h->clipped                ? "clipped"
                                                        : "";
        for (int bin = 0; bin < bins; bin++) {
            levels[bin] = bin_level(check, bin, i);
        }
        curves[i] = (struct curve){
            .name = fault[0] || count <= 8 ? arena_format(arena, "channel %d %s", h->channel, fault)
                                           : NULL,
            .points = bins,
            .hertz = check->csm.frequency,
            .level = levels};
    }
    const char *label = arena_format(arena, "Level per bin, %s", level_unit(check));
    png->failed |= arena->failed;
    if (!arena->failed) {
        draw_spectrum_curves(curves, count, label, png);
    }
}

static tyto_status save(struct output *output, const tyto_check *check) {
    struct text text = {0};
    TRY(output_write_json(output, "check.json", check_json(check)));
    print_csv(&text, check);
    TRY(output_write_text(output, "channels.csv", &text));
    draw_array_picture(&check->array, check->findings.channels, &text);
    TRY(output_write_text(output, "microphones.png", &text));
    draw_channels(output->arena, check, &text);
    TRY(output_write_text(output, "channels.png", &text));
    return output_commit(output, NULL, NULL);
}

static tyto_status claim(struct output *output) {
    static const char *const names[] = {"check.json", "channels.csv", "microphones.png",
                                        "channels.png"};
    TRY(output_open(output));
    return output_claim_all(output, names, COUNT_OF(names));
}

tyto_status visit_check_folder(tyto_context *context, const tyto_check *check, const char *folder,
                               bool saves) {
    struct arena arena = {0};
    struct output output = {.context = context,
                            .arena = &arena,
                            .folder = folder,
                            .kind = "check",
                            .inputs = check->files,
                            .input_count = COUNT_OF(check->files),
                            .origin = check->origin};
    tyto_status status = claim(&output);
    if (status == TYTO_OK && saves) {
        status = save(&output, check);
    }
    arena_release(&arena);
    return status;
}

void print_check(struct text *text, const tyto_check *check, tyto_format format) {
    (format == TYTO_FORMAT_CSV    ? print_csv
     : format == TYTO_FORMAT_JSON ? print_json
                                  : print_table)(text, check);
}
