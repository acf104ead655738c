/* The options of a check. */
#include "options/rows.h"

#define OPTIONS tyto_check_options
#define PREFIX ""
const tyto_option tyto_check_table[] = {
    {GROUP(array, tyto_array_table), .without = "baffle,speed-of-sound"},
    {"source", "X,Y,Z", "where the one loud source was, well off the array's axis",
     POINTER(source, 3, 3), METRES},
    {"output", "DIR", "write the findings, the array's plot and the spectra there", OUTPUT(folder)},
    {"speed-of-sound", "M/S", "the speed of sound; default: what the input states, or 343",
     NUMBER(speed_of_sound), SPEED_OF_SOUND},
    {END},
};
