#include "output/map/pictures.h"

#include "io/folder.h"
#include "output/map/layers.h"
#include "output/map/marks.h"
#include "output/map/text.h"
#include "output/map/view.h"
#include "output/plot/curves.h"

#include <limits.h>
#include <string.h>

#define USUAL_RANGE_DB 15.0 /* The colours span this, unless a range is given. */
enum { LINE = 512 };

tyto_status open_band_view(tyto_context *context, struct arena *arena,
                           const tyto_save_options *options, struct band_view *view) {
    *view = (struct band_view){.mirror = options->mirror,
                               .field_of_view_deg = options->field_of_view_deg,
                               .range_db = options->dynamic_range_db > 0 ? options->dynamic_range_db
                                                                         : USUAL_RANGE_DB};
    if (options->photo && options->field_of_view_deg == 0) {
        return BAD_ARGUMENT(context, "{@photo} needs its {@field_of_view_deg}");
    }
    return options->photo ? read_photo(context, arena, options->photo, &view->photo) : TYTO_OK;
}

double overall_peak(const struct case_record *record) {
    bool has_maps = false;
    for (int i = 0; i < record->bands; i++) {
        has_maps |= record->band[i].das != NULL;
    }
    struct arena arena = {0};
    struct grid raster = layer_raster(record, main_layer(record), INT_MAX);
    const float *map =
        has_maps ? draw_layer(&arena, record, NULL, main_layer(record), &raster) : NULL;
    double power = NAN;
    for (int i = 0; map && i < grid_size(&raster); i++) {
        power = fmax(power, map[i]);
    }
    arena_release(&arena);
    return power;
}

static void name_band(const struct case_record *parent, const tyto_band *band, char *name) {
    format_into(name, LINE, "%.6g Hz%s", band->frequency_hz,
                parent->width == TYTO_BAND_THIRD    ? " third octave"
                : parent->width == TYTO_BAND_OCTAVE ? " octave"
                                                    : "");
}

static void name_case(const struct case_record *parent, char *subtitle) {
    bool numbered = parent->group && (parent->index > 0 || parent->next);
    char when[LINE / 4] = "", where[LINE / 4] = "";
    if (parent->is_part) {
        format_into(when, sizeof when, ", %.6g to %.6g s", parent->start,
                    parent->start + parent->seconds);
    }
    if (!is_directions_only(parent) && !parent->grid.surface) {
        format_into(where, sizeof where, " at z = %.4g m%s", parent->grid.z,
                    parent->movement.moves ? ", as at the middle of the time" : "");
    }
    format_into(subtitle, LINE, "%s%s%s%s, %s%s", file_name(parent->input),
                numbered ? ", group " : "", numbered ? parent->group : "", when,
                layer_title(parent, main_layer(parent)), where);
}

static const char *name_marks(struct arena *arena, const struct map_method *method,
                              bool has_patches) {
    if (!rows_add_up(method)) {
        return "peaks of the map";
    }
    if (method->rows == ROWS_POINTS) {
        return arena_format(arena, "sources from %s, whose grid points are blurred to be seen",
                            method->title);
    }
    return arena_format(arena, "sources from %s%s", method->title,
                        has_patches ? "; blue: extended ones" : "");
}

/* The picture has its title, its sources and its patches. Without a band, it is that of all. */
static void draw_case(struct arena *arena, const struct case_record *parent,
                      const struct band_record *band, const struct band_view *view,
                      struct map_picture picture, struct text *png) {
    char subtitle[LINE];
    name_case(parent, subtitle);
    tyto_point *echoes = NEW(arena, tyto_point, parent->echoes);
    for (int i = 0; echoes && i < parent->echoes; i++) {
        echoes[picture.echo_count] = echo_place(parent, &parent->echo[i]);
        picture.echo_count += in_region(&parent->grid.region, echoes[picture.echo_count]);
    }

    picture.echoes = echoes;
    picture.subtitle = subtitle;
    picture.unit = case_level_unit(parent);
    struct grid raster = layer_raster(parent, main_layer(parent), INT_MAX);
    picture.grid = &raster;
    picture.surface = parent->grid.surface;
    picture.power = draw_layer(arena, parent, band, main_layer(parent), &raster);
    picture.scale = case_method(parent)->relative ? "Not the sound's level, " : "Level, ";
    picture.unit_power = case_unit_power(parent);
    picture.range_db = view->range_db;
    picture.top_power = view->top_power;
    picture.centre = geometry_centroid(&parent->field.array);
    picture.photo = view->photo.pixels ? &view->photo : NULL;
    picture.field_of_view_deg = view->field_of_view_deg;
    picture.legend = name_marks(arena, case_method(parent), picture.patch_count > 0);
    picture.mirror = view->mirror;
    picture.side = side_of(parent);
    png->failed |= arena->failed;
    if (!arena->failed) {
        draw_map_picture(&picture, png);
    }
    arena_release(arena);
}

void draw_band(const struct case_record *parent, const struct band_record *record,
               const struct band_view *view, struct text *png) {
    struct arena arena = {0};
    struct patch patches[MOST_PATCHES];
    char title[LINE];
    name_band(parent, &record->band, title);
    draw_case(&arena, parent, record, view,
              (struct map_picture){
                  .title = title,

                  .sources = record->band.sources,
                  .source_count =
                      case_method(parent)->rows == ROWS_POINTS ? 0 : record->band.source_count,
                  .patches = patches,
                  .patch_count = list_patches(parent, record, MOST_PATCHES, patches)},
              png);
}

void draw_overall(const struct case_record *parent, const struct band_view *view,
                  struct text *png) {
    struct arena arena = {0};
    struct patch *patches = NEW(&arena, struct patch, parent->bands * MOST_PATCHES);
    tyto_source *sources = NEW(&arena, tyto_source, parent->ranked);
    char bands[BANDS_NAME_SIZE], title[LINE];
    name_overall_bands(parent, bands);
    format_into(title, sizeof title, "%s, %s",
                parent->ranks_unweighted ? "Unweighted" : "A-weighted",
                strlen(bands) < 45 ? bands : "all bands");
    struct map_picture picture = {.title = title,

                                  .sources = sources,
                                  .source_count = parent->ranked,
                                  .patches = patches};
    for (int i = 0; i < parent->ranked && !arena.failed; i++) {
        sources[i] = parent->ranking[i].overall;
        sources[i].level_db = as_ranked(parent, sources[i].level_db, parent->ranking[i].level_dba);
    }
    for (int band = 0; band < parent->bands && !arena.failed; band++) {
        int end = picture.patch_count + list_patches(parent, &parent->band[band], MOST_PATCHES,
                                                     patches + picture.patch_count);
        while (picture.patch_count < end) {
            patches[picture.patch_count++].level_db +=
                as_ranked(parent, 0, parent->band[band].a_weighting_db);
        }
    }
    draw_case(&arena, parent, NULL, view, picture, png);
}

void draw_spectra(const tyto_map_result *result, bool differences, struct text *png) {
    struct arena arena = {0};
    struct curve curves[MAX_CURVES];
    const char *label = differences
                            ? "Level less that of case 0, dB"
                            : arena_format(&arena, "Level, %s", case_level_unit(result->first));
    int count = 0, spectra = count_spectra(result);
    for (const struct case_record *record = differences ? result->first->next : result->first;
         record; record = next_case(record)) {
        for (int spectrum = 0; spectrum < spectra && count < MAX_CURVES; spectrum++) {
            const char *name = spectrum_name(result, spectrum);
            double *x = NEW(&arena, double, record->bands), *y = NEW(&arena, double, record->bands);
            for (int band = 0; !arena.failed && band < record->bands; band++) {
                struct summed_level level = sum_level(result, record, spectrum, band);
                x[band] = record->band[band].band.frequency_hz;
                y[band] = differences ? level.difference_db : level.level_db;
            }
            curves[count++] = (struct curve){
                .name = result->cases > 1 ? arena_format(&arena, "%s, case %d", name, record->index)
                                          : name,
                .points = record->bands,
                .hertz = x,
                .level = y};
        }
    }

    png->failed |= arena.failed;
    if (!arena.failed) {
        draw_spectrum_curves(curves, count, label, png);
    }
    arena_release(&arena);
}
