#include "array/presets.h"

#include <string.h>

/* TU Berlin's 64-microphone Vogel spiral. Coordinates from Acoular (BSD-3-Clause). */
static const tyto_point VOGEL64[] = {
    {0.171669218, 0.017056542, 0},   {0.271377821, 0.130816725, 0},
    {0.429344538, 0.101786815, 0},   {0.553153354, 0.009057487, 0},
    {0.705086017, 0.106648562, 0},   {0.574969965, 0.220712658, 0},
    {0.427502308, 0.281878052, 0},   {0.273547015, 0.281278267, 0},
    {0.120631127, 0.194538437, 0},   {0.068756808, 0.330836809, 0},
    {0.191672135, 0.427696178, 0},   {0.3435895, 0.463680679, 0},
    {0.509769377, 0.444110111, 0},   {0.355053278, 0.643826591, 0},
    {0.181139028, 0.612437328, 0},   {0.038182314, 0.535628685, 0},
    {-0.043673404, 0.696962065, 0},  {-0.16536651, 0.577284174, 0},
    {-0.389074494, 0.534596476, 0},  {-0.598075395, 0.401755115, 0},
    {-0.419998313, 0.372291254, 0},  {-0.235321236, 0.435512797, 0},
    {-0.061108242, 0.417777463, 0},  {-0.097099346, 0.256685465, 0},
    {-0.242585685, 0.281208722, 0},  {-0.393447191, 0.219485527, 0},
    {-0.580151385, 0.228434494, 0},  {-0.683303191, 0.017056586, 0},
    {-0.513914961, 0.082251103, 0},  {-0.300569263, 0.090495454, 0},
    {-0.154560347, 0.115702168, 0},  {-0.001399365, 0.121736583, 0},
    {-0.09954774, -0.111206581, 0},  {-0.235813336, -0.066307107, 0},
    {-0.401839457, -0.023212872, 0}, {-0.574267609, -0.111305455, 0},
    {-0.703695465, -0.23725996, 0},  {-0.553717462, -0.333118348, 0},
    {-0.43840078, -0.189424296, 0},  {-0.283477425, -0.204204406, 0},
    {-0.106870314, -0.267580289, 0}, {-0.011395002, -0.381819782, 0},
    {-0.122755334, -0.488403121, 0}, {-0.242532107, -0.357269315, 0},
    {-0.395886535, -0.374768446, 0}, {-0.443231652, -0.549173046, 0},
    {-0.271453344, -0.544271359, 0}, {-0.075060577, -0.664422194, 0},
    {0.059039977, -0.566135744, 0},  {0.171355056, -0.707396516, 0},
    {0.276812998, -0.567155417, 0},  {0.497668007, -0.47928739, 0},
    {0.685902211, -0.30337791, 0},   {0.50528141, -0.309916967, 0},
    {0.328544863, -0.414300549, 0},  {0.144734426, -0.436290234, 0},
    {0.166738845, -0.280243254, 0},  {0.319695484, -0.260608445, 0},
    {0.459510432, -0.159335517, 0},  {0.640672413, -0.129891894, 0},
    {0.358038647, -0.042217957, 0},  {0.232174256, -0.11721387, 0},
    {0.039269818, -0.208035744, 0},  {0.058818183, -0.062742833, 0}};

/* miniDSP UMA-16. Coordinates from Acoular (BSD-3-Clause). */
static const tyto_point UMA16[] = {
    {0.021, -0.063, 0},  {0.063, -0.063, 0},  {0.021, -0.021, 0},  {0.063, -0.021, 0},
    {0.021, 0.021, 0},   {0.063, 0.021, 0},   {0.021, 0.063, 0},   {0.063, 0.063, 0},
    {-0.063, 0.063, 0},  {-0.021, 0.063, 0},  {-0.063, 0.021, 0},  {-0.021, 0.021, 0},
    {-0.063, -0.021, 0}, {-0.021, -0.021, 0}, {-0.063, -0.063, 0}, {-0.021, -0.063, 0}};

/* miniDSP UMA-8. Coordinates from ODAS (MIT). */
static const tyto_point UMA8[] = {{0, 0, 0},          {0, 0.043, 0},  {0.037, 0.021, 0},
                                  {0.037, -0.021, 0}, {0, -0.043, 0}, {-0.037, -0.021, 0},
                                  {-0.037, 0.021, 0}};

/* ReSpeaker Mic Array v2.0. Coordinates from its maker, Seeed Studio. */
static const tyto_point RESPEAKER_USB[] = {
    {-0.032, 0, 0}, {0, -0.032, 0}, {0.032, 0, 0}, {0, 0.032, 0}};

/* ReSpeaker 4-Mic Array for the Raspberry Pi. Coordinates from ODAS (MIT). */
static const tyto_point RESPEAKER_HAT[] = {
    {-0.0405, 0, 0}, {0, 0.0405, 0}, {0.0405, 0, 0}, {0, -0.0405, 0}};

/* The four Eigenmike capsules of the DCASE MIC format. */
static const tyto_point TETRA[] = {{0.02433, 0.02433, 0.02409},
                                   {0.02433, -0.02433, -0.02409},
                                   {-0.02433, 0.02433, -0.02409},
                                   {-0.02433, -0.02433, 0.02409}};

/* ReSpeaker 6-Mic Circular Array. Coordinates from ODAS (MIT). */
static const tyto_point RESPEAKER_6[] = {{-0.0232, 0.0401, 0},  {-0.0463, 0, 0},
                                         {-0.0232, -0.0401, 0}, {0.0232, -0.0401, 0},
                                         {0.0463, 0, 0},        {0.0232, 0.0401, 0}};

/* MATRIX Voice. Coordinates from ODAS (MIT). */
static const tyto_point MATRIX_VOICE[] = {{0, 0, 0},
                                          {-0.038133, 0.003576, 0},
                                          {-0.02098, 0.032043, 0},
                                          {0.011971, 0.036381, 0},
                                          {0.035908, 0.013323, 0},
                                          {0.032805, -0.019767, 0},
                                          {0.004999, -0.037972, 0},
                                          {-0.026571, -0.027584, 0}};

/* MATRIX Creator. Coordinates from ODAS (MIT). */
static const tyto_point MATRIX_CREATOR[] = {{0.020091, -0.048504, 0},  {-0.020091, -0.048504, 0},
                                            {-0.048504, -0.020091, 0}, {-0.048504, 0.020091, 0},
                                            {-0.020091, 0.048504, 0},  {0.020091, 0.048504, 0},
                                            {0.048504, 0.020091, 0},   {0.048504, -0.020091, 0}};

/* reSpeaker XVF3800 USB 4-Mic Array. Coordinates from its maker, Seeed Studio. */
static const tyto_point XVF3800[] = {
    {0.033, -0.033, 0}, {0.033, 0.033, 0}, {-0.033, 0.033, 0}, {-0.033, -0.033, 0}};

/* The Kinect of the Xbox 360, looking along +x. As Giampiero Salvi measured it, on model 1473. */
static const tyto_point KINECT[] = {{0, -0.113, 0}, {0, 0.036, 0}, {0, 0.076, 0}, {0, 0.113, 0}};

/* PlayStation Eye, looking along +x. Coordinates from ODAS (MIT). */
static const tyto_point PS_EYE[] = {{0, -0.03, 0}, {0, 0.01, 0}, {0, -0.01, 0}, {0, 0.03, 0}};

/* The table array of the AMI corpus, whose description gives a ring of 10 cm radius. It does not
 * say which way round the channels go, and here they go counter-clockwise. */
static const tyto_point AMI[] = {
    {0.1, 0, 0},  {0.070711, 0.070711, 0},   {0, 0.1, 0},  {-0.070711, 0.070711, 0},
    {-0.1, 0, 0}, {-0.070711, -0.070711, 0}, {0, -0.1, 0}, {0.070711, -0.070711, 0}};

/* The array of LibriCSS. As in CSS_with_Conformer, by Sanyuan Chen and others. */
static const tyto_point LIBRICSS[] = {
    {0, 0, 0},       {0.0425, 0, 0},           {0.02125, 0.036806, 0}, {-0.02125, 0.036806, 0},
    {-0.0425, 0, 0}, {-0.02125, -0.036806, 0}, {0.02125, -0.036806, 0}};

/* Left and right of someone who faces +x. The caller gives their distance. */
static const tyto_point STEREO[] = {{0, 0.5, 0}, {0, -0.5, 0}};

/* Cardioids that face 45 degrees to the left and the right of +x. Each faces away from the origin,
 * and at 1 mm from it they are as good as coincident. */
static const tyto_point XY[] = {{0.0007, 0.0007, 0}, {0.0007, -0.0007, 0}};

/* The ears of a head that faces +x, on a sphere of 8.75 cm, the customary radius of an adult's. */
static const tyto_point BINAURAL[] = {{0, 0.0875, 0}, {0, -0.0875, 0}};

/* Eigenmike em32. From the angles that its maker, mh acoustics, states. */
static const tyto_point EIGENMIKE[] = {
    {0.03921, 0, 0.01505},         {0.03562, 0.02226, 0},         {0.03921, 0, -0.01505},
    {0.03562, -0.02226, 0},        {0.02226, 0, 0.03562},         {0.02433, 0.02433, 0.02409},
    {0.01505, 0.03921, 0},         {0.02433, 0.02433, -0.02409},  {0.02226, 0, -0.03562},
    {0.02433, -0.02433, -0.02409}, {0.01505, -0.03921, 0},        {0.02433, -0.02433, 0.02409},
    {-0.00026, 0.01505, 0.03921},  {0, 0.03562, 0.02226},         {0, 0.036, -0.02163},
    {0.00026, 0.01505, -0.03921},  {-0.03921, 0, 0.01505},        {-0.03562, -0.02226, 0},
    {-0.03921, 0, -0.01505},       {-0.03562, 0.02226, 0},        {-0.02226, 0, 0.03562},
    {-0.02433, -0.02433, 0.02409}, {-0.01505, -0.03921, 0},       {-0.02433, -0.02433, -0.02409},
    {-0.02226, 0, -0.03562},       {-0.02433, 0.02433, -0.02409}, {-0.01505, 0.03921, 0},
    {-0.02433, 0.02433, 0.02409},  {-0.00026, -0.01505, 0.03921}, {0, -0.03562, 0.02226},
    {0, -0.03562, -0.02226},       {0.00026, -0.01505, -0.03921}};

/* An ambisonic microphone's capsules, 1.5 cm from its centre: front left up, front right down, back
 * left down and back right up. */
static const tyto_point A_FORMAT[] = {{0.00866, 0.00866, 0.00866},
                                      {0.00866, -0.00866, -0.00866},
                                      {-0.00866, 0.00866, -0.00866},
                                      {-0.00866, -0.00866, 0.00866}};

#define POSITIONS(list) .position = (list), .count = COUNT_OF(list)
static const struct preset {
    const char *name;
    const tyto_point *position;
    int count, stream_channels, first_channel;
    enum channel_drift drift;
    bool mirrored, directional;
} PRESETS[] = {
    {.name = "vogel64", POSITIONS(VOGEL64)},
    {.name = "uma16", POSITIONS(UMA16)},
    {.name = "uma16-mirrored", POSITIONS(UMA16), .mirrored = true},
    {.name = "uma8", POSITIONS(UMA8), .stream_channels = 8},
    {.name = "respeaker-usb", POSITIONS(RESPEAKER_USB), .stream_channels = 6, .first_channel = 1},
    {.name = "respeaker-hat", POSITIONS(RESPEAKER_HAT), .drift = DRIFT_UNSEEN},
    {.name = "respeaker-6", POSITIONS(RESPEAKER_6), .stream_channels = 8, .drift = DRIFT_SEEN},
    {.name = "matrix-voice", POSITIONS(MATRIX_VOICE)},
    {.name = "matrix-creator", POSITIONS(MATRIX_CREATOR)},
    {.name = "xvf3800", POSITIONS(XVF3800), .stream_channels = 6, .first_channel = 2},
    {.name = "kinect", POSITIONS(KINECT)},
    {.name = "ps-eye", POSITIONS(PS_EYE)},
    {.name = "ami", POSITIONS(AMI)},
    {.name = "libricss", POSITIONS(LIBRICSS)},
    {.name = STEREO_NAME, POSITIONS(STEREO)},
    {.name = XY_NAME, POSITIONS(XY), .directional = true},
    {.name = BINAURAL_NAME, POSITIONS(BINAURAL), .directional = true},
    {.name = "tetra", POSITIONS(TETRA)},
    {.name = EIGENMIKE_NAME, POSITIONS(EIGENMIKE)},
    {.name = A_FORMAT_NAME, POSITIONS(A_FORMAT), .directional = true},
};

bool preset_geometry(struct arena *arena, const char *name, struct geometry *geometry) {
    for (const struct preset *preset = PRESETS; preset < PRESETS + COUNT_OF(PRESETS); preset++) {
        if (strcmp(preset->name, name) != 0) {
            continue;
        }
        tyto_point *position = COPY(arena, preset->position, preset->count);
        for (int i = 0; position && preset->mirrored && i < preset->count; i++) {
            position[i].x = -position[i].x;
        }
        *geometry = (struct geometry){.count = preset->count,
                                      .position = position,
                                      .stream_channels = preset->stream_channels,
                                      .first_channel = preset->first_channel,
                                      .drift = preset->drift,
                                      .directional = preset->directional};
        return true;
    }
    return false;
}

bool is_uma16(const struct geometry *geometry, double metres) {
    bool same = geometry->count == COUNT_OF(UMA16);
    for (int i = 0; i < geometry->count && same; i++) {
        same = point_distance(point_scaled(geometry->position[i], metres), UMA16[i]) < 1e-4;
    }
    return same;
}
