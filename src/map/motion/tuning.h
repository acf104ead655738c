/* The tuned constants for moving sources and impacts, set on simulated recordings. A beam is the
 * width of the main lobe at the highest band. */
#ifndef TYTO_MAP_MOTION_TUNING_H
#define TYTO_MAP_MOTION_TUNING_H

/* De-Dopplerisation */

/* A moving point's delays are traced at this rate, and a fan's tip strays 0.3 mm in between. */
#define KNOT_RATE_HZ 2000.0
/* The edges of the points' separation die away within this many seconds round a block. */
#define SEPARATION_MARGIN_S 0.01
/* This many sweeps over the points separate them down to about half a beam. */
enum { SWEEPS = 5 };
/* Beyond this many times its least distance, a passing body looks too short to resolve. */
#define FARTHEST_PASS 1.35
/* A long body is taken in pieces of at most this many times its distance. */
#define PIECE_DISTANCES 1.2
/* Up to this many times its distance to the side, the fit tells a body's sources apart. */
#define FARTHEST_END 3.0

/* The search for points */

/* A vehicle passes many beams in this many seconds. With half as many, a fast one's speed is
 * missed. */
#define PASS_EXCERPT_S 1.0
/* A fan keeps its rate for this many seconds. */
#define ROTOR_EXCERPT_S 0.5
/* The sound that is searched fades out over this many octaves beside the bands. */
#define SKIRT_OCTAVES 0.6
/* Below this share of the highest power, a third octave or an impact's decay is taken for noise. */
#define QUIET_SHARE 1e-3
/* This many instants give a beam's power within 9 %, which serves to scan. */
enum { SCAN_INSTANTS = 256 };
/* This many instants give a beam's power within 4 %, which serves to place a point. */
enum { FINE_INSTANTS = 1536 };
/* A beam or an impact stands out of the sound round it with this many times that one's power. */
#define OVER_FLOOR 1.7
/* A map's median counts as no more than this share of the power that is left. */
#define PLAIN_SHARE 0.15
/* A point with this share of the strongest point's power must come to rest, and shows a drift. */
#define STRONG_SHARE 0.1
/* A step of a point, or a drift of its course, by fewer beams than this changes nothing. */
#define HARMLESS_BEAMS 0.04
/* A point leaves the plane only for this many times its power. */
#define DEPTH_GAIN 1.02
/* Convective amplification is dropped only for this many times the power. */
#define PLAIN_SPREADING_GAIN 1.002

/* Finding a speed, a rate of turn and a hub */

/* Beam power over time is recorded at this many instants. */
enum { HISTORY_INSTANTS = 512 };
/* Speeds are sought up to this Mach number, which is 490 km/h. */
#define FASTEST_FOUND_MACH 0.4
/* Rates of turn are sought up to this many turns a minute. */
#define FASTEST_FOUND_RPM 30000.0
/* Rates of turn are sought down to this many turns a minute. */
#define SLOWEST_FOUND_RPM 30.0
/* A stated rate is usually right within this share, which is a motor's slip. */
#define STATED_RATE_ERROR 0.04
/* A rate must stand this many standard deviations above those of one sense. */
#define SHARPNESS_DEVIATIONS 8.0
/* A stated rate holds if it gathers this share of the power that the best rate does. */
#define RIVAL_SHARE 0.3
/* A short case gives up a rotor's stated course only for this many times its points' power. */
#define CORRECTION_GAIN 1.2
/* A rotor's drift is measured in steps of this many seconds. */
#define TRACKING_STEP_S 0.125

/* Impacts */

/* Impacts are timed in steps of this many seconds. */
#define IMPACT_HOP_S 5e-4
/* The window over which an impact's power is taken lasts at least this many seconds. */
#define IMPACT_WINDOW_S 2e-3
/* The window over which an impact's power is taken holds this many independent samples. */
#define IMPACT_SAMPLES 6.0
/* An impact raises the power this many times, which steady noise does less than once an hour. */
#define IMPACT_RISE 6.0
/* An impact's rise counts from the mean power of this many windows before it. */
enum { IMPACT_LOOKBACK = 10 };
/* A bounce within this many seconds belongs to its impact. */
#define SHORTEST_IMPACT_S 0.012
/* No impact lasts more than this many seconds. */
#define LONGEST_IMPACT_S 0.5

#endif
