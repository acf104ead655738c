/* The options that describe an array and an input. */
#include "options/rows.h"
#include "options/table.h"

#define OPTIONS tyto_array_options
#define PREFIX "array."
const tyto_option tyto_array_table[] = {
    {"array", "NAME|FILE", "a preset (uma16, tetra, ...), or a geometry file", INPUT(name)},
    {"position", "X,Y,Z", "a microphone", ITEMS(positions, position_count, 3, 3), .hidden = true},
    {"unit", NULL, "the unit of a geometry file", CHOICE(unit, tyto_unit_names)},
    {"aperture", "M", "rescale the array to this size", NUMBER(aperture_m),
     BETWEEN(1e-4, LONGEST_M, "m")},
    {"flip", NULL, "mirror the array, by negating that coordinate", CHOICE(flip, tyto_flip_names)},
    {"yaw", "DEG", "turn the array counter-clockwise about z", NUMBER(yaw_deg),
     BETWEEN(-720, 720, "degrees")},
    {"baffle", NULL, "whether the microphones sit on a rigid sphere",
     CHOICE(baffle, tyto_baffle_names)},
    {"channels", "N,N-N,...", "the channel, from 0, of each microphone",
     CHANNELS(channels, channel_count)},
    {"trust-channels", NULL, "use channels that seem faulty too", SWITCH(trust_channels)},
    {"exclude", "N,N-N,...", "channels to leave out", CHANNELS(exclude, exclude_count)},
    {"speed-of-sound", "M/S", "the speed of sound; default: 343", NUMBER(speed_of_sound),
     SPEED_OF_SOUND},
    {END},
};
#undef OPTIONS
#undef PREFIX

static bool read_sample_format(tyto_context *context, const tyto_option *option, const char *text,
                               void *input) {
    static const char *const alsa_names[] = {"auto",   "S16_LE",   "S24_3LE",
                                             "S32_LE", "FLOAT_LE", NULL};
    tyto_option as_in_alsa = *option;
    as_in_alsa.choices = alsa_names;
    return read_by_type(context, option, text, input) ||
           read_by_type(context, &as_in_alsa, text, input);
}

#define OPTIONS tyto_input
#define PREFIX "input."
const tyto_option tyto_input_table[] = {
    {"rate", "HZ", "the rate of samples that state none", NUMBER(rate_hz),
     BETWEEN(1, HIGHEST_RATE_HZ, "Hz")},
    {"sample-format", NULL, "that of raw samples, by these or ALSA's names; default: the header's",
     CHOICE(raw, tyto_sample_format_names), .read = read_sample_format},
    {"input-channels", "N", "the number of channels of raw samples", INTEGER(channels),
     BETWEEN(1, MAX_CHANNELS, NULL)},
    {"variable", "NAME", "the array, or with * the columns, that hold the samples", TEXT(variable)},
    {"conjugate", NULL, "stored matrices have the other sign of the phase", SWITCH(conjugate)},
    {END},
};

tyto_status check_inputs(tyto_context *context, const tyto_input *inputs, int count) {
    for (int i = 0; i < count; i++) {
        TRY(check_options(context, tyto_input_table, &inputs[i]));
    }
    return TYTO_OK;
}
