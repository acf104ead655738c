#include "output/plot/canvas.h"

#include "base/embed.h"

#include <cairo-ft.h>
#include <limits.h>
#include <math.h>
#include <png.h>
#include <pthread.h>
#include <zlib.h>

/* So that pictures look the same everywhere, and on machines without fonts. */
EMBED_FILE(plain_font, TYTO_FONTS "/DejaVuSans.ttf");
EMBED_FILE(bold_font, TYTO_FONTS "/DejaVuSans-Bold.ttf");

enum { TICK = 6, TICK_SPACING = 75 };

/* They last as long as the process. A NULL one makes Cairo take its own. */
static FT_Library freetype;
static cairo_font_face_t *fonts[2];

static cairo_font_face_t *load_font(const char *start, const char *end) {
    FT_Face face = NULL;
    return FT_New_Memory_Face(freetype, (const FT_Byte *)start,
                              (FT_Long)((uintptr_t)end - (uintptr_t)start), 0, &face) == 0
               ? cairo_ft_font_face_create_for_ft_face(face, FT_LOAD_TARGET_LIGHT)
               : NULL;
}

static void load_fonts(void) {
    if (FT_Init_FreeType(&freetype) == 0) {
        fonts[0] = load_font(plain_font, plain_font_end);
        fonts[1] = load_font(bold_font, bold_font_end);
    }
}

cairo_t *canvas_create(int width, int height) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_fonts);
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    cairo_t *canvas = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(canvas, options);
    cairo_font_options_destroy(options);
    set_colour(canvas, PAPER);
    cairo_paint(canvas);
    return canvas;
}

static void append_png(png_structp writer, png_bytep bytes, size_t size) {
    text_append(png_get_io_ptr(writer), bytes, size);
}

static void leave_png(png_structp writer, png_const_charp message) {
    (void)message;
    png_longjmp(writer, 1);
}

/* Cairo's own writer tries every filter and searches for matches, which takes five times as long.
 */
static bool write_png(png_structp writer, png_infop info, cairo_surface_t *page, struct text *png) {
    if (setjmp(png_jmpbuf(writer))) {
        return false;
    }
    int height = cairo_image_surface_get_height(page);
    png_set_write_fn(writer, png, append_png, NULL);
    png_set_IHDR(writer, info, cairo_image_surface_get_width(page), height, CHAR_BIT,
                 PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_filter(writer, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_strategy(writer, Z_RLE);
    png_write_info(writer, info);
    png_set_filler(writer, 0, PNG_FILLER_AFTER);
    png_set_bgr(writer);
    for (size_t y = 0; y < (size_t)height; y++) {
        png_write_row(writer, cairo_image_surface_get_data(page) +
                                  y * cairo_image_surface_get_stride(page));
    }
    png_write_end(writer, info);
    return true;
}

void canvas_finish(cairo_t *canvas, struct text *png) {
    png_structp writer = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, leave_png, NULL);
    png_infop info = png_create_info_struct(writer);
    cairo_surface_flush(cairo_get_target(canvas));
    png->failed |= !info || cairo_status(canvas) != CAIRO_STATUS_SUCCESS ||
                   !write_png(writer, info, cairo_get_target(canvas), png);
    png_destroy_write_struct(&writer, &info);
    cairo_destroy(canvas);
}

/* Okabe and Ito's colours, which most people can tell apart. */
struct colour series_colour(int index) {
    static const struct colour colours[] = {{0, 0.45, 0.70},    {0.84, 0.37, 0}, {0, 0.62, 0.45},
                                            {0.80, 0.47, 0.65}, {0.90, 0.62, 0}, {0.34, 0.71, 0.91},
                                            {0.25, 0.25, 0.25}};
    return colours[index % COUNT_OF(colours)];
}

void set_colour(cairo_t *canvas, struct colour colour) {
    cairo_set_source_rgb(canvas, colour.red, colour.green, colour.blue);
}

double text_width(cairo_t *canvas, struct text_style style, const char *text) {
    cairo_set_font_face(canvas, fonts[style.bold]);
    cairo_set_font_size(canvas, style.size);
    cairo_text_extents_t extents;
    cairo_text_extents(canvas, text, &extents);
    return extents.x_advance;
}

void draw_text(cairo_t *canvas, double x, double y, struct text_style style, const char *text) {
    cairo_move_to(canvas, x - style.anchor * text_width(canvas, style, text),
                  y + 0.36 * style.size);
    set_colour(canvas, style.colour);
    cairo_show_text(canvas, text);
    cairo_new_path(canvas);
}

void draw_upright_text(cairo_t *canvas, double x, double y, struct text_style style,
                       const char *text) {
    cairo_save(canvas);
    cairo_translate(canvas, x, y);
    cairo_rotate(canvas, -PI / 2);
    draw_text(canvas, 0, 0, style, text);
    cairo_restore(canvas);
}

void draw_line(cairo_t *canvas, double x0, double y0, double x1, double y1) {
    cairo_move_to(canvas, x0, y0);
    cairo_line_to(canvas, x1, y1);
    cairo_stroke(canvas);
}

double frame_x(const struct frame *frame, double value) {
    return frame->left + frame->width * (value - frame->x_left) / (frame->x_right - frame->x_left);
}

double frame_y(const struct frame *frame, double value) {
    return frame->top + frame->height * (value - frame->y_top) / (frame->y_bottom - frame->y_top);
}

/* The smallest of 1, 2 and 5 times a power of ten that is at least `least`. */
static double round_step(double least) {
    double decade = pow(10, floor(log10(least)));
    return decade * (least <= decade ? 1 : least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
}

/* Returns the width of its number. */
static double draw_tick(cairo_t *canvas, const struct frame *frame, enum side side, double value,
                        int decimals) {
    char number[48];
    format_into(number, sizeof number, "%s%.*f", value < 0 ? "\u2212" : "", decimals, fabs(value));
    struct text_style style = {.size = 17, .colour = INK};
    set_colour(canvas, INK);
    if (side == SIDE_BOTTOM) {
        double x = round(frame_x(frame, value)), y = frame->top + frame->height;
        draw_line(canvas, x, y, x, y + TICK);
        style.anchor = 0.5;
        draw_text(canvas, x, y + 20, style, number);
    } else {
        double outward = side == SIDE_LEFT ? -1 : 1, y = round(frame_y(frame, value));
        double x = frame->left + (side == SIDE_LEFT ? 0 : frame->width);
        draw_line(canvas, x, y, x + outward * TICK, y);
        style.anchor = side == SIDE_LEFT;
        draw_text(canvas, x + outward * 11, y, style, number);
    }
    return text_width(canvas, style, number);
}

void draw_axis(cairo_t *canvas, const struct frame *frame, enum side side, const char *label) {
    bool level = side == SIDE_BOTTOM;
    double one_end = level ? frame->x_left : frame->y_bottom;
    double other_end = level ? frame->x_right : frame->y_top;
    double low = fmin(one_end, other_end), high = fmax(one_end, other_end);
    double pixels = level ? frame->width : frame->height;
    double step = round_step((high - low) / fmax(pixels / (level ? TICK_SPACING : 55), 2));
    int decimals = (int)fmax(0, ceil(-log10(step) - 1e-9));
    double first = ceil(low / step - 1e-6), widest = 0;
    cairo_set_line_width(canvas, 1.4);
    for (int i = 0; i <= (int)floor(high / step + 1e-6 - first); i++) {
        widest = fmax(widest, draw_tick(canvas, frame, side, (first + i) * step, decimals));
    }
    if (!label) {
        return;
    }
    struct text_style style = {.size = 19, .colour = INK, .anchor = 0.5};
    if (level) {
        draw_text(canvas, frame->left + frame->width / 2, frame->top + frame->height + 49, style,
                  label);
    } else {
        double x = side == SIDE_LEFT ? frame->left - widest - 31
                                     : frame->left + frame->width + widest + 31;
        draw_upright_text(canvas, x, frame->top + frame->height / 2, style, label);
    }
}

void draw_border(cairo_t *canvas, const struct frame *frame) {
    set_colour(canvas, INK);
    cairo_set_line_width(canvas, 1.4);
    cairo_rectangle(canvas, frame->left, frame->top, frame->width, frame->height);
    cairo_stroke(canvas);
}
