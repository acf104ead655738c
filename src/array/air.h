/* What air does to sound on its way. */
#ifndef TYTO_ARRAY_AIR_H
#define TYTO_ARRAY_AIR_H

/* The absorption of ISO 9613-1 in dB per metre, at sea level and a relative humidity of 50 %. The
 * temperature is that at which air has this speed of sound, in m/s. */
double air_absorption_db(double frequency_hz, double speed);
/* Gives that of dry air at this temperature, in m/s. */
double speed_in_dry_air(double celsius);

#endif
