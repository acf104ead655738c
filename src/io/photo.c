#include "io/photo.h"

#include "io/file.h"

#include <libexif/exif-data.h>
#include <png.h>
#include <string.h>
#include <turbojpeg.h>

/* A photograph may have this many pixels, which bounds the memory for decoding it. */
#define MOST_PIXELS 3e8
/* A photograph is shrunk to at most this many pixels a side, which keeps a report small. */
enum { KEPT_SIDE = 1600 };
/* A photograph's file has at most this many bytes. */
enum { FILE_LIMIT = 1 << 29 };
/* The shrunk photograph is stored with this quality, out of 100. */
enum { JPEG_QUALITY = 80 };

struct stored_photo {
    tyto_context *context;
    struct arena arena;
    const char *path;
    const unsigned char *bytes;
    size_t size;
    int width, height, orientation; /* the latter as EXIF numbers it */
    uint8_t *pixels;                /* four bytes each */
    bool is_cmyk;
};

static tyto_status make_room(struct stored_photo *s) {
    if ((double)s->width * s->height > MOST_PIXELS) {
        return BAD_INPUT(s->context, "%s has more than %g pixels", s->path, MOST_PIXELS);
    }
    s->pixels = NEW(&s->arena, uint8_t, 4 * (size_t)s->width * s->height);
    return s->pixels ? TYTO_OK : NO_MEMORY(s->context);
}

static tyto_status damaged(const struct stored_photo *s) {
    return BAD_INPUT(s->context, "%s is a damaged picture", s->path);
}

static void free_codec(void *codec) {
    tjDestroy(codec);
}

static tyto_status decode_jpeg(struct stored_photo *s) {
    tjhandle codec = tjInitDecompress();
    int sampling = 0, space = 0;
    if (!codec || !arena_own(&s->arena, free_codec, codec)) {
        return NO_MEMORY(s->context);
    }
    if (tjDecompressHeader3(codec, s->bytes, s->size, &s->width, &s->height, &sampling, &space) !=
            0 ||
        s->width <= 0) {
        return damaged(s);
    }
    TRY(make_room(s));
    s->is_cmyk = space == TJCS_CMYK || space == TJCS_YCCK;
    if (tjDecompress2(codec, s->bytes, s->size, s->pixels, s->width, 0, s->height,
                      s->is_cmyk ? TJPF_CMYK : TJPF_RGBA, TJFLAG_LIMITSCANS) != 0 &&
        tjGetErrorCode(codec) == TJERR_FATAL) {
        return damaged(s);
    }
    ExifData *exif = exif_data_new_from_data(s->bytes, s->size);
    const ExifEntry *entry =
        exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= sizeof(ExifShort)) {
        s->orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif));
    }
    exif_data_unref(exif);
    return TYTO_OK;
}

static tyto_status decode_png(struct stored_photo *s) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_memory(&image, s->bytes, s->size)) {
        return damaged(s);
    }
    s->width = (int)image.width;
    s->height = (int)image.height;
    image.format = PNG_FORMAT_RGBA;
    image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    tyto_status status = make_room(s);
    if (status == TYTO_OK && !png_image_finish_read(&image, NULL, s->pixels, 0, NULL)) {
        status = damaged(s);
    }
    png_image_free(&image);
    return status;
}

/* The mean of a square of pixels. What is transparent is white, and JPEG stores inks inverted. */
static void average_square(const struct stored_photo *s, int left, int top, int side,
                           uint8_t *rgb) {
    for (int colour = 0; colour < 3; colour++) {
        double sum = 0;
        for (int i = 0; i < side * side; i++) {
            size_t row = min_int(top + i / side, s->height - 1),
                   column = min_int(left + i % side, s->width - 1);
            const uint8_t *pixel = s->pixels + 4 * (row * s->width + column);
            sum += pixel[colour] * pixel[3] / 255.0 + (s->is_cmyk ? 0 : 255 - pixel[3]);
        }
        rgb[colour] = (uint8_t)(sum / (side * side));
    }
}

static tyto_status set_upright(const struct stored_photo *s, struct arena *arena,
                               struct photo *photo) {
    int turn = s->orientation, side = (max_int(s->width, s->height) + KEPT_SIDE - 1) / KEPT_SIDE;
    int width = max_int(s->width / side, 1), height = max_int(s->height / side, 1);
    bool swaps = turn >= 5 && turn <= 8,
         from_right = turn == 2 || turn == 3 || turn == 7 || turn == 8,
         from_bottom = turn == 3 || turn == 4 || turn == 6 || turn == 7;
    *photo = (struct photo){.width = swaps ? height : width,
                            .height = swaps ? width : height,
                            .pixels = NEW(arena, uint8_t, 3 * width * height)};
    for (int i = 0; photo->pixels && i < width * height; i++) {
        int x = swaps ? i / photo->width : i % photo->width,
            y = swaps ? i % photo->width : i / photo->width;
        average_square(s, side * (from_right ? width - 1 - x : x),
                       side * (from_bottom ? height - 1 - y : y), side, photo->pixels + 3 * i);
    }
    return photo->pixels ? TYTO_OK : NO_MEMORY(s->context);
}

static tyto_status decode(struct stored_photo *s) {
    char *bytes = NULL;
    TRY(read_file(s->context, &s->arena, s->path, FILE_LIMIT, &bytes, &s->size));
    s->bytes = (const unsigned char *)bytes;
    return strncmp(bytes, "\xFF\xD8", 2) == 0 ? decode_jpeg(s)
           : strncmp(bytes, "\x89PNG", 4) == 0
               ? decode_png(s)
               : BAD_INPUT(s->context, "%s is neither JPEG nor PNG", s->path);
}

tyto_status read_photo(tyto_context *context, struct arena *arena, const char *path,
                       struct photo *photo) {
    struct stored_photo stored = {.context = context, .path = path};
    tyto_status status = decode(&stored);
    if (status == TYTO_OK) {
        status = set_upright(&stored, arena, photo);
    }
    arena_release(&stored.arena);
    return status;
}

void print_jpeg(struct text *bytes, const struct photo *photo) {
    tjhandle codec = tjInitCompress();
    unsigned char *jpeg = NULL;
    unsigned long size = 0;
    bytes->failed |=
        !codec || tjCompress2(codec, photo->pixels, photo->width, 0, photo->height, TJPF_RGB, &jpeg,
                              &size, TJSAMP_420, JPEG_QUALITY, 0) != 0;
    if (!bytes->failed) {
        text_append(bytes, jpeg, size);
    }
    tjFree(jpeg);
    tjDestroy(codec);
}
