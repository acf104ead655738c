#ifndef TYTO_ARRAY_PRESETS_H
#define TYTO_ARRAY_PRESETS_H

#include "array/geometry.h"
#include "base/arena.h"

#define AMBISONIC_NAME "foa"
#define FUMA_NAME "fuma"
#define A_FORMAT_NAME "a-format"
#define HIGHER_ORDER_NAME "hoa"
#define EIGENMIKE_NAME "eigenmike"
#define STEREO_NAME "stereo"
#define XY_NAME "xy"
#define BINAURAL_NAME "binaural"
#define PRESET_NAMES                                                                               \
    "vogel64, uma16, uma16-mirrored, uma8, respeaker-usb, respeaker-hat, respeaker-6, "            \
    "matrix-voice, matrix-creator, xvf3800, kinect, ps-eye, ami, libricss, "                       \
    "stereo, xy, binaural, tetra, eigenmike, a-format, foa, fuma, hoa"

/* False if there is no such preset. Otherwise check the arena. */
bool preset_geometry(struct arena *arena, const char *name, struct geometry *geometry);

/* Whether these are the UMA-16's positions as Acoular has them, in units of `metres`. They are the
 * view from behind the board, so with sources at +z their frame is left-handed. */
bool is_uma16(const struct geometry *geometry, double metres);

#endif
