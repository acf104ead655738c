/* The microphones with their channels' numbers, and faulty ones marked. */
#ifndef TYTO_OUTPUT_PLOT_ARRAY_PICTURE_H
#define TYTO_OUTPUT_PLOT_ARRAY_PICTURE_H

#include "array/geometry.h"
#include "base/text.h"
#include "tyto/check.h"

void draw_array_picture(const struct geometry *array, const tyto_channel_health *health,
                        struct text *png);

#endif
