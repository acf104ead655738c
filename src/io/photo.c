#include "io/photo.h"

#include "io/file.h"

#include <gdk-pixbuf/gdk-pixbuf.h>
#include <string.h>

#define MOST_PIXELS 3e8
enum { KEPT_SIDE = 1600 };

static tyto_status check_kind(tyto_context *context, const char *path, int *side) {
    int width = 0, height = 0;
    GdkPixbufFormat *format = gdk_pixbuf_get_file_info(path, &width, &height);
    char *name = format ? gdk_pixbuf_format_get_name(format) : NULL;
    bool usual = name && (strcmp(name, "jpeg") == 0 || strcmp(name, "png") == 0);
    g_free(name);
    *side = min_int(max_int(width, height), KEPT_SIDE);
    return !usual ? BAD_INPUT(context, "%s is neither JPEG nor PNG", path)
           : (double)width * height > MOST_PIXELS
               ? BAD_INPUT(context, "%s has more than %g pixels", path, MOST_PIXELS)
               : TYTO_OK;
}

tyto_status read_photo(tyto_context *context, struct arena *arena, const char *path,
                       struct photo *photo) {
    int side = 0;
    TRY(check_readable(context, path, NULL));
    TRY(check_kind(context, path, &side));
    GdkPixbuf *stored = gdk_pixbuf_new_from_file_at_size(path, side, side, NULL);
    if (!stored || !arena_own(arena, g_object_unref, stored)) {
        return BAD_INPUT(context, "%s is a damaged picture", path);
    }
    GdkPixbuf *upright = gdk_pixbuf_apply_embedded_orientation(stored);
    if (!upright || !arena_own(arena, g_object_unref, upright)) {
        return NO_MEMORY(context);
    }
    int width = gdk_pixbuf_get_width(upright), height = gdk_pixbuf_get_height(upright);
    *photo = (struct photo){
        .width = width, .height = height, .pixels = NEW(arena, uint8_t, width * height)};
    for (int y = 0, step = gdk_pixbuf_get_n_channels(upright); photo->pixels && y < height; y++) {
        const guint8 *rgb = gdk_pixbuf_read_pixels(upright) + y * gdk_pixbuf_get_rowstride(upright);
        for (int x = 0; x < width; x++, rgb += step) {
            photo->pixels[y * width + x] = (uint8_t)((3 * rgb[0] + 6 * rgb[1] + rgb[2]) / 10);
        }
    }
    return photo->pixels ? TYTO_OK : NO_MEMORY(context);
}
