#include "array/air.h"

#include "base/common.h"

#include <math.h>

/* The humidity is not known, so air is taken to have this one, in per cent. */
#define RELATIVE_HUMIDITY_PERCENT 50.0
/* ISO 9613-1 refers its formulas to this temperature. */
#define REFERENCE_KELVIN 293.15
/* Sound has this speed in m/s at the reference temperature of ISO 9613-1. */
#define REFERENCE_SPEED 343.2
/* The saturation pressure of ISO 9613-1 counts from water's triple point. */
#define TRIPLE_POINT_KELVIN 273.16
#define ZERO_CELSIUS_KELVIN 273.15
#define DRY_SPEED_AT_ZERO_CELSIUS 331.3 /* This is the speed of sound in m/s. */

double speed_in_dry_air(double celsius) {
    return DRY_SPEED_AT_ZERO_CELSIUS * sqrt(1 + celsius / ZERO_CELSIUS_KELVIN);
}

/* These are the standard's equations 3 to 5, and B.1 to B.3 for the water vapour. */
double air_absorption_db(double frequency_hz, double speed) {
    double warmth = square(speed / REFERENCE_SPEED), kelvin = REFERENCE_KELVIN * warmth;
    double vapour = RELATIVE_HUMIDITY_PERCENT *
                    pow(10, 4.6151 - 6.8346 * pow(TRIPLE_POINT_KELVIN / kelvin, 1.261));
    double oxygen_hz = 24 + 4.04e4 * vapour * (0.02 + vapour) / (0.391 + vapour);
    double nitrogen_hz =
        (9 + 280 * vapour * exp(-4.170 * (pow(warmth, -1.0 / 3) - 1))) / sqrt(warmth);
    double f2 = square(frequency_hz);
    double oxygen = 0.01275 * exp(-2239.1 / kelvin) / (oxygen_hz + f2 / oxygen_hz);
    double nitrogen = 0.1068 * exp(-3352.0 / kelvin) / (nitrogen_hz + f2 / nitrogen_hz);
    return 8.686 * f2 * (1.84e-11 * sqrt(warmth) + pow(warmth, -2.5) * (oxygen + nitrogen));
}
