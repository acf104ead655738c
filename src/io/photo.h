/* Photographs, through libjpeg-turbo and libpng. */
#ifndef TYTO_IO_PHOTO_H
#define TYTO_IO_PHOTO_H

#include "base/arena.h"
#include "base/context.h"

/* Red, green and blue; upright, row by row from the top. */
struct photo {
    int width, height;
    uint8_t *pixels;
};

/* JPEG or PNG. A large one is scaled down. */
tyto_status read_photo(tyto_context *context, struct arena *arena, const char *path,
                       struct photo *photo);

/* It has the pixels alone, and so tells nobody where it was taken. */
void print_jpeg(struct text *bytes, const struct photo *photo);

#endif
