#include "output/plot/map_picture.h"

#include "array/geometry.h"
#include "dsp/bicubic.h"
#include "output/plot/shading.h"

#include <math.h>

enum {
    PAGE_WIDTH = 1000,
    LEFT = 110,
    TOP = 96,
    SIDE = 720,
    BOTTOM = 132,
    MAX_LABELS = 16,
    SHADES = 256
};

struct box {
    double x, y, width, height;
};

static bool x_runs_left(const struct map_picture *picture) {
    return picture->mirror != x_left_by_default(picture->side, picture->photo != NULL);
}

/* The photo in pale grey, at a pixel of the page; white beyond its edges. */
static double photo_at(const struct map_picture *picture, const struct frame *frame, double x,
                       double y) {
    const struct photo *photo = picture->photo;
    double per_metre = photo->width / (2 * fabs(picture->grid->z - picture->centre.z) *
                                       tan(picture->field_of_view_deg * PI / 360));
    double column = photo->width / 2.0 + (x - frame_x(frame, picture->centre.x)) *
                                             fabs(frame->x_right - frame->x_left) / frame->width *
                                             per_metre;
    double row = photo->height / 2.0 + (y - frame_y(frame, picture->centre.y)) *
                                           (frame->y_top - frame->y_bottom) / frame->height *
                                           per_metre;
    bool inside = column >= 0 && column < photo->width && row >= 0 && row < photo->height;
    if (!inside) {
        return 1;
    }
    const uint8_t *rgb = photo->pixels + 3 * ((int)row * photo->width + (int)column);
    return 0.2 + 0.8 * (0.3 * rgb[0] + 0.6 * rgb[1] + 0.1 * rgb[2]) / UINT8_MAX;
}

static uint32_t pack_colour(struct colour colour, double opacity, double grey) {
    double base = 255 * (1 - opacity) * grey, scale = 255 * opacity;
    return (uint32_t)(base + scale * colour.red) << 16 |
           (uint32_t)(base + scale * colour.green) << 8 | (uint32_t)(base + scale * colour.blue);
}

/* Gives the power at the middle of each of the frame's pixels, row by row. Check the arena. */
static float *sample_pixels(struct arena *arena, const struct map_picture *picture, int width,
                            int height) {
    const struct grid *grid = picture->grid;
    double x_inset = (grid->nx - 1.0) / (2 * width), y_inset = (grid->ny - 1.0) / (2 * height);
    double left = x_runs_left(picture) ? grid->nx - 1 - x_inset : x_inset;
    float *power = NEW(arena, float, width *height);
    if (power) {
        add_bicubic(arena, picture->power,
                    (struct sampled_axis){grid->ny, 1, height, grid->ny - 1 - y_inset, y_inset},
                    (struct sampled_axis){grid->nx, grid->ny, width, left, grid->nx - 1 - left},
                    power);
    }
    return power;
}

static void draw_map(struct arena *arena, cairo_t *canvas, const struct map_picture *picture,
                     const struct frame *frame, double top_power) {
    int width = (int)frame->width, height = (int)frame->height;
    const float *power = sample_pixels(arena, picture, width, height),
                *shading = picture->surface ? shade_surface(arena, picture->surface, frame) : NULL;
    cairo_surface_t *page = cairo_get_target(canvas);
    cairo_surface_flush(page);
    unsigned char *pixels = cairo_image_surface_get_data(page);
    if (!pixels || arena->failed) {
        return;
    }
    struct colour palette[SHADES];
    uint32_t packed[SHADES];
    for (int i = 0; i < SHADES; i++) {
        palette[i] = shade(i / (SHADES - 1.0));
        packed[i] = pack_colour(palette[i], 1, 0);
    }
    float faintest = (float)(top_power * pow(10, -picture->range_db / 10)),
          shades_per_bit = (float)((SHADES - 1) * 10 * log10(2) / picture->range_db),
          top_bits = log2f((float)top_power);
    size_t stride = cairo_image_surface_get_stride(page);
    for (int y = 0; y < height; y++, power += width) {
        uint32_t *line = (uint32_t *)(pixels + ((int)frame->top + y) * stride) + (int)frame->left;
        for (int x = 0; x < width; x++) {
            int index = power[x] > faintest
                            ? (int)clamp(SHADES - 1 + (log2f(power[x]) - top_bits) * shades_per_bit,
                                         0, SHADES - 1)
                            : 0;
            double light = shading ? shading[y * width + x] : 1;
            if (picture->photo) {
                line[x] = pack_colour(
                    palette[index], light > 0 ? shade_opacity(index / (SHADES - 1.0)) : 0,
                    photo_at(picture, frame, frame->left + x + 0.5, frame->top + y + 0.5));
            } else {
                line[x] =
                    shading ? pack_colour(palette[index], light, light > 0 ? 0 : 1) : packed[index];
            }
        }
    }
    cairo_surface_mark_dirty(page);
}

static void draw_scale(cairo_t *canvas, const struct map_picture *picture, const struct frame *map,
                       double top_db) {
    struct frame bar = {.left = map->left + map->width + 28,
                        .top = map->top,
                        .width = 24,
                        .height = map->height,
                        .x_left = 0,
                        .x_right = 1,
                        .y_bottom = top_db - picture->range_db,
                        .y_top = top_db};
    char label[96];
    format_into(label, sizeof label, "%s%s", bar.height > 320 ? picture->scale : "", picture->unit);
    draw_colour_bar(canvas, &bar, label);
}

/* Black on white, to show on every shade. An echo's is dashed and empty. */
static void draw_marker(cairo_t *canvas, double x, double y, double radius, bool is_echo) {
    for (int pass = 0; pass < 2; pass++) {
        set_colour(canvas, pass == 0 ? PAPER : INK);
        cairo_set_line_width(canvas, pass == 0 ? 5.5 : 2.2);
        cairo_set_dash(canvas, &(double){3.5}, is_echo && pass == 1, 0);
        cairo_new_path(canvas);
        cairo_arc(canvas, x, y, radius, 0, 2 * PI);
        cairo_stroke(canvas);
        if (!is_echo) {
            cairo_arc(canvas, x, y, pass == 0 ? 3.2 : 1.8, 0, 2 * PI);
            cairo_fill(canvas);
        }
    }
    cairo_set_dash(canvas, NULL, 0, 0);
}

static bool overlap(struct box a, struct box b) {
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

/* Finds a free place for the label round the marker, if there is one. */
static bool place_label(const struct frame *frame, const struct box *taken, int count,
                        struct box marker, struct box *label) {
    static const int sides[][2] = {{1, -1}, {-1, -1}, {1, 1},  {-1, 1},
                                   {1, 0},  {-1, 0},  {0, -1}, {0, 1}};
    for (int side = 0; side < COUNT_OF(sides); side++) {
        label->x = marker.x + (marker.width - label->width) / 2 +
                   sides[side][0] * (marker.width + label->width + 1) / 2;
        label->y = marker.y + (marker.height - label->height) / 2 +
                   sides[side][1] * (marker.height + label->height + 1) / 2;
        bool vacant = label->x >= frame->left && label->y >= frame->top &&
                      label->x + label->width <= frame->left + frame->width &&
                      label->y + label->height <= frame->top + frame->height;
        for (int i = 0; i < count && vacant; i++) {
            vacant = !overlap(*label, taken[i]);
        }
        if (vacant) {
            return true;
        }
    }
    return false;
}

/* One for each source. That of an extended one has its whole level, at its strongest point. */
static int gather_labels(const struct map_picture *picture, tyto_source *labels) {
    int count = 0;
    for (int row = 0; row < picture->source_count; row++) {
        const tyto_source *source = &picture->sources[row];
        int own = 0;
        while (own < count && !(source->extended && labels[own].source == source->source)) {
            own++;
        }
        if (own < count) {
            labels[own].level_db += 10 * log10(1 + source->power / labels[own].power);
            labels[own].power += source->power;
        } else if (count < MAX_LABELS) {
            labels[count++] = *source;
        }
    }
    return count;
}

static void draw_line_source(cairo_t *canvas, const struct map_picture *picture,
                             const struct frame *frame, const tyto_source *source) {
    cairo_save(canvas);
    cairo_rectangle(canvas, frame->left, frame->top, frame->width, frame->height);
    cairo_clip(canvas);
    cairo_set_line_cap(canvas, CAIRO_LINE_CAP_ROUND);
    for (int end = 0; end < 2; end++) {
        tyto_point at = grid_place(picture->grid, source->ends[end]);
        cairo_line_to(canvas, frame_x(frame, at.x), frame_y(frame, at.y));
    }
    for (int pass = 0; pass < 2; pass++) {
        set_colour(canvas, pass == 0 ? PAPER : INK);
        cairo_set_line_width(canvas, pass == 0 ? 7 : 3.5);
        cairo_stroke_preserve(canvas);
    }
    cairo_new_path(canvas);
    cairo_restore(canvas);
}

static void draw_labels(cairo_t *canvas, const struct map_picture *picture,
                        const struct frame *frame) {
    struct box taken[2 * MAX_LABELS];
    tyto_source labels[MAX_LABELS];
    int labelled = gather_labels(picture, labels), count = labelled;
    for (int i = 0; i < labelled; i++) {
        tyto_point at = source_place(picture->grid, &labels[i]);
        if (is_line(&labels[i])) {
            draw_line_source(canvas, picture, frame, &labels[i]);
        }
        draw_marker(canvas, frame_x(frame, at.x), frame_y(frame, at.y), 9, false);
        taken[i] = (struct box){.x = frame_x(frame, at.x) - 11,
                                .y = frame_y(frame, at.y) - 11,
                                .width = 22,
                                .height = 22};
    }
    for (int i = 0; i < labelled; i++) {
        char number[16], level[32];
        double level_db = labels[i].level_db;
        format_into(number, sizeof number, "%d%s", labels[i].source,
                    labels[i].doubt != TYTO_DOUBT_NONE ? "?" : "");
        format_into(level, sizeof level, "%s%.1f dB", level_db < 0 ? "\u2212" : "", fabs(level_db));
        struct text_style bold = {.size = 16, .bold = true, .colour = INK, .anchor = 0},
                          plain = {.size = 16, .bold = false, .colour = INK, .anchor = 0};
        double indent = text_width(canvas, bold, number) + 15;
        struct box label = {.width = indent + text_width(canvas, plain, level) + 7, .height = 26};
        if (place_label(frame, taken, count, taken[i], &label)) {
            taken[count++] = label;
            cairo_set_source_rgba(canvas, 1, 1, 1, 0.88);
            cairo_rectangle(canvas, round(label.x), round(label.y), round(label.width),
                            label.height);
            cairo_fill(canvas);
            draw_text(canvas, label.x + 7, label.y + 13, bold, number);
            draw_text(canvas, label.x + indent, label.y + 13, plain, level);
        }
    }
}

/* They add up, and then tint the map as one layer. */
static void draw_patches(cairo_t *canvas, const struct map_picture *picture,
                         const struct frame *frame) {
    double top_db = -INFINITY, scale = frame->height / (frame->y_top - frame->y_bottom);
    for (int i = 0; i < picture->patch_count; i++) {
        top_db = fmax(top_db, picture->patches[i].level_db);
    }
    struct colour tint = PATCH_COLOUR;
    cairo_push_group(canvas);
    for (const struct patch *patch = picture->patches;
         patch < picture->patches + picture->patch_count; patch++) {
        double x = frame_x(frame, patch->place.x), y = frame_y(frame, patch->place.y),
               radius = scale * patch->radius;
        double strength = fmax(1 + (patch->level_db - top_db) / picture->range_db, 0);
        cairo_pattern_t *glow = cairo_pattern_create_radial(x, y, 0, x, y, radius);
        cairo_pattern_add_color_stop_rgba(glow, 0.3, tint.red, tint.green, tint.blue, strength);
        cairo_pattern_add_color_stop_rgba(glow, 1, tint.red, tint.green, tint.blue, 0);
        cairo_set_source(canvas, glow);
        cairo_arc(canvas, x, y, radius, 0, 2 * PI);
        cairo_fill(canvas);
        cairo_pattern_destroy(glow);
    }
    cairo_pop_group_to_source(canvas);
    cairo_paint_with_alpha(canvas, 0.8);
}

static void draw_sources(cairo_t *canvas, const struct map_picture *picture,
                         const struct frame *frame) {
    cairo_save(canvas);
    cairo_rectangle(canvas, frame->left, frame->top, frame->width, frame->height);
    cairo_clip(canvas);
    if (picture->patch_count > 0) {
        draw_patches(canvas, picture, frame);
    }
    cairo_restore(canvas);
    for (int i = 0; i < picture->echo_count; i++) {
        draw_marker(canvas, frame_x(frame, picture->echoes[i].x),
                    frame_y(frame, picture->echoes[i].y), 9, true);
    }
    draw_labels(canvas, picture, frame);
}

/* Equal scales along x and y, unless that would leave a mere strip. */
static struct frame map_frame(const struct map_picture *picture) {
    const tyto_region *region = &picture->grid->region;
    double aspect =
        clamp((region->y_max - region->y_min) / (region->x_max - region->x_min), 0.2, 5);
    double width = round(SIDE / fmax(aspect, 1)), height = round(SIDE * fmin(aspect, 1));
    return (struct frame){
        .left = LEFT + round((SIDE - width) / 2),
        .top = TOP,
        .width = width,
        .height = height,
        .x_left = x_runs_left(picture) ? region->x_max : region->x_min,
        .x_right = x_runs_left(picture) ? region->x_min : region->x_max,
        .y_bottom = region->y_min,
        .y_top = region->y_max,
    };
}

static void draw_captions(cairo_t *canvas, const struct map_picture *picture, double bottom) {
    struct text_style faint = {.size = 16, .bold = false, .colour = FAINT_INK, .anchor = 0};
    draw_text(canvas, LEFT, 36,
              (struct text_style){.size = 25, .bold = true, .colour = INK, .anchor = 0},
              picture->title);
    struct text_style fitted = faint;
    fitted.size *=
        clamp((PAGE_WIDTH - LEFT - 20) / text_width(canvas, faint, picture->subtitle), 0.5, 1);
    draw_text(canvas, LEFT, 69, fitted, picture->subtitle);
    if (picture->source_count > 0) {
        draw_marker(canvas, LEFT + 8, bottom + 84, 7, false);
    }
    bool has_doubts = false;
    for (int i = 0; i < picture->source_count; i++) {
        has_doubts |= picture->sources[i].doubt != TYTO_DOUBT_NONE;
    }
    char legend[256];
    format_into(legend, sizeof legend, "%s%s%s", picture->legend, has_doubts ? "; ?: doubtful" : "",
                picture->echo_count > 0 ? "; dashed: echoes" : "");
    draw_text(canvas, LEFT + (picture->source_count > 0 ? 26 : 0), bottom + 84, faint, legend);
    const struct coordinates_row *coordinates = picture->side.coordinates;
    const char *side = viewpoint(picture->side, x_runs_left(picture));
    char view[128];
    if (coordinates->extent) {
        format_into(view, sizeof view, "Directions %s, seen %s", coordinates->extent, side);
    } else if (picture->surface) {
        format_into(view, sizeof view, "The surface seen %s; x and y hold at z = %.3g m", side,
                    picture->grid->z);
    } else {
        format_into(view, sizeof view, "Plane z = %.4g m, seen %s", picture->grid->z, side);
    }
    draw_text(canvas, LEFT, bottom + 110, faint, view);
}

/* Blanks what lies beyond it. */
static void draw_horizon(cairo_t *canvas, const struct frame *frame) {
    enum { CORNERS = 180 };
    cairo_save(canvas);
    cairo_rectangle(canvas, frame->left, frame->top, frame->width, frame->height);
    cairo_clip_preserve(canvas);
    cairo_new_sub_path(canvas);
    for (int i = 0; i < CORNERS; i++) {
        cairo_line_to(canvas, frame_x(frame, 90 * cos(2 * PI * i / CORNERS)),
                      frame_y(frame, 90 * sin(2 * PI * i / CORNERS)));
    }
    cairo_close_path(canvas);
    cairo_set_fill_rule(canvas, CAIRO_FILL_RULE_EVEN_ODD);
    set_colour(canvas, GRID_INK);
    cairo_fill(canvas);
    cairo_restore(canvas);
}

void draw_map_picture(const struct map_picture *picture, struct text *png) {
    struct frame frame = map_frame(picture);
    cairo_t *canvas = canvas_create(PAGE_WIDTH, TOP + (int)frame.height + BOTTOM);
    double top_power = picture->top_power;
    for (int i = 0; i < grid_size(picture->grid); i++) {
        top_power = fmax(top_power, picture->power[i]);
    }
    struct arena arena = {0};
    draw_map(&arena, canvas, picture, &frame, top_power);
    png->failed |= arena.failed;
    arena_release(&arena);
    if (top_power > 0 && isfinite(top_power)) {
        draw_scale(canvas, picture, &frame, 10 * log10(top_power / picture->unit_power));
    }
    const struct coordinates_row *coordinates = picture->side.coordinates;
    if (coordinates->has_horizon) {
        draw_horizon(canvas, &frame);
    }
    draw_border(canvas, &frame);
    draw_axis(canvas, &frame, SIDE_BOTTOM, coordinates->axis[0]);
    draw_axis(canvas, &frame, SIDE_LEFT, coordinates->axis[1]);
    draw_sources(canvas, picture, &frame);
    draw_captions(canvas, picture, frame.top + frame.height);
    canvas_finish(canvas, png);
}
