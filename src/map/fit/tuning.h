/* The fit's tuned constants. They were set on simulated recordings in rooms and free field, on four
 * arrays, and checked on the measurements of docs/results.md.
 *
 * A gain is in units of log-likelihood, a share is of a bin's power unless it says otherwise, and a
 * beam is one wavelength per aperture, in the sine of the direction. */
#ifndef TYTO_MAP_FIT_TUNING_H
#define TYTO_MAP_FIT_TUNING_H

/* The data */
enum { SURVEY_BINS = 32 };   /* on which the points are chosen; the time goes with it */
#define OVERLOOKED_RATIO 3.0 /* of another bin's leftover to theirs, for it to join them */
/* Of two bins' evidence: lower finds the room's speckle as sources. */
#define BIN_CORRELATION 0.15
#define TONE_RATIO 2.0   /* of a bin's power to that of the bins round it */
#define TONE_SAMPLES 2.0 /* of a room, at most, in such a bin */
#define FEW_WAVES 30.0   /* samples; a room gives 4 to 25 for up to four sources */
#define MOST_SAMPLES 1e5 /* for a matrix that does not state its blocks */

/* The noise */
/* Squared, and summed over the other microphones: with less, the noise is white. */
#define LEAST_DIFFUSE_COHERENCE 0.15
#define DIFFUSE_DEVIATIONS 4.0 /* by which its estimate must exceed its error */
#define LEAST_DIFFUSE 0.2      /* share of the noise, below which whitening changes nothing */
#define MOST_DIFFUSE 0.9       /* more would amplify the microphones' errors */
#define USUAL_QUANTILE 0.35    /* of the microphones' leftovers; a third may be faulty */
#define EVEN_PRIOR_WAVES 2.0   /* the weight of the belief that they are even */
#define UNEVEN_NOISE_RATIO 4.0 /* of the worst one's, from which they are weighted */
#define NOISE_CHANGE 0.3       /* of a logarithm, that is worth whitening again */
enum { REWEIGHING_PASSES = 3 };

/* Priors, as standard deviations */
#define NEARNESS_SPREAD 0.5       /* from two thirds of the plane's distance to twice it */
#define FREE_NEARNESS_SPREAD 5.0  /* next to none, where no distance is given */
#define LEAST_NEARNESS 0.005      /* a plane wave, to any array */
#define MOST_NEARNESS 20.0        /* nearly on the array */
#define DIRECTIVITY_SPREAD 5.0    /* lets a dipole's null fall on the array */
#define USUAL_REFLECTION 0.6      /* of the pressure, at a ground */
#define BIN_REFLECTION_SPREAD 0.1 /* of one bin's from that of the case */
#define SPEED_DEVIATION 0.0053    /* relative: air is at 14 to 26 degrees in 19 rooms of 20 */
#define CROWD_BEAMS 0.6           /* points nearer than this get the crowd's prior, */
#define CROWD_WEIGHT 2.0          /* with this weight */

/* The search */
#define SEARCH_STEP_BEAMS 0.5 /* loses about 1 dB between the points */
#define DEPTH_HANDICAP 1.5    /* the factor by which another depth must beat the plane */
#define NEIGHBOUR_BEAMS 3.0   /* within which points move when one is added */
#define STALE_BEAMS 2.0       /* within which a scan is out of date once one is added */
enum { FAILURES_INSIDE = 3, FAILURES_OUTSIDE = 2 }; /* tries of one scan that may fail */
enum { ROUNDS_ASIDE = 2 };     /* in a row that add points only outside the region */
enum { LOOK_AHEAD = 2 };       /* points added without the evidence, */
#define PROMISING_EVIDENCE 0.4 /* if they have this share of it */
enum { FINE_POINTS = 12 };     /* beyond which points cover a panel, */
#define COARSE_BEAMS 0.8       /* and stay this far apart */

/* The evidence for a point */
/* With the logarithm of the beams: under one false source in 1000 cases. */
#define CHANCE_GAIN 8.5
#define AXIS_GAIN 2.5         /* more for each further value that is fitted */
#define OUTSIDE_FACTOR 1.3    /* outside the region there are more places, and less to lose */
#define SPLIT_GAIN 3.5        /* in their place for a split, which has few places to try: a point */
#define SPLIT_BEAMS 0.9       /* this near to another, */
#define SPLIT_RATIO 0.1       /* with at least this part of its power */
#define ORPHAN_GAIN 3.0       /* the prior for the source of a tone, */
#define ORPHAN_RATIO 0.7      /* if no other point has this part of its power there */
#define WEAKEST_SHARE 1e-5    /* that a point must explain */
#define SMEAR_MARGIN 2.0      /* by which it must outweigh what short blocks smear */
#define SMEAR_REACH_BEAMS 2.0 /* beyond which a source smears nothing */
/* That a coherent point must explain: real transfer errors reach 1 %. */
#define COHERENT_SHARE 0.015
#define RESOLVED_RATIO 0.25 /* of its own power, likewise, */
#define PLAIN_SHARE 0.05    /* but never more than this */
#define PRESENT_GAIN 3.0    /* for a known source's row in a band */
#define FAINTEST_ROW 1e-4   /* of the band's power: the microphones' errors leak more */

/* Traits and intervals */
#define TRAIT_CHI_SQUARE 10.0    /* for one value, by chance once in 600; 3 more for each other */
#define SMOOTH_ERRORS 2.0        /* times that for a directivity, which real echoes mimic */
#define NEEDED_TRAIT_RATIO 2.5   /* of the noise without traits to that with them */
#define NOTABLE_TILT 0.7         /* 6 dB from one edge of the array to the other */
#define LEVERAGE_MICROPHONES 7.0 /* whose errors the fit absorbs; gives 95 % on 16 to 64 */
#define ECHO_BEAMS 14.0          /* in the half space, at which bins share all their echoes */
#define MOST_ECHO_FACTOR 3.0     /* the most by which that widens a variance */

/* Coherence, as a share of a point's power */
#define COHERENT 0.4        /* a true source in another's reverberation reaches 0.25 */
#define CLEAR_GAIN 2.0      /* for a bin to count: two standard deviations */
#define ENOUGH_SAMPLES 10.0 /* beyond which it counts no more */
#define ALIKE_SPECTRA 0.35  /* the squared cosine that speckle leaves a tone and its echo */
#define REPEATED_PEAK 0.6   /* of a correlation's highest, from which delays are ambiguous */
#define PROMPT_DELAY_S 3e-4 /* one step of the correlation */

/* Echoes */
#define ECHO_DELAY_S 2e-3       /* later than a second source in the region would be */
#define ECHO_RANGE_RATIO 1.25   /* farther than the region's corners are */
#define IN_LINE_RANGE_RATIO 1.6 /* farther than the parts of a panel seem */
#define LOUDEST_ECHO 3.0        /* times a perfect mirror's, for a source that faces the wall */
#define REVERBERANT_SHARE 0.2   /* twice what real arrays leave in free field */
#define LATE_COHERENCE 0.25     /* with all sources, from which a point is reverberation; */
#define NEAR_LATE_COHERENCE 0.6 /* the same where it is visibly near, or for tones, */
#define REVERBERATION_RATIO 0.4 /* if it has less than this part of their power */

/* Sources of several points */
#define SAME_SOURCE_BEAMS 0.8 /* within which coherent points are one source, */
#define WANDER_COHERENCE 0.25 /* and that coherence at all delays, for an echo in its beam */
#define IN_LINE_BEAMS 0.3     /* within which a room or a depth hides any other */
#define CLUSTER_BEAMS 1.4     /* the longest step along a line or over a panel */
#define RADIATOR_BEAMS 6.0    /* the same on a coherent one, whose sound may come from its edges */
#define RADIATOR_BEAMING 0.4  /* 4 dB from the array's centre to its edge */
#define RADIATOR_PART 0.04    /* of the strongest point's power, for another to be a part */
#define RADIATOR_BLUR 0.25    /* apertures, over which its level on the array is smooth */
#define PATCH_STEPS 0.5       /* a patch's radius, in steps to the nearest point */

/* Refinement */
#define LONGEST_MOVE 0.4 /* beam widths in one step */
#define DEEPEST_CUT 0.03 /* the share of a power that one step leaves at least */

/* Moving sources, of which errors of the course leave ghosts */
#define GHOST_RATIO                                                                                \
    0.05 /* of the strongest point's power, below which one makes no line or panel */
#define FAINTEST_MOVING_ROW 6e-3

/* A background run */
#define BACKGROUND_MARGIN 4.0 /* standard deviations of its level */

/* Lines and panels */
#define LINE_THINNESS 0.06 /* its deviation across, over that along */
#define UNEVENNESS 0.25    /* the deviation of the steps between neighbours, over their mean */
#define DEEPEST_NULL 0.003 /* of its mean power: the microphones' errors fill any deeper one */

/* Coherence lost between blocks */
#define LEAST_KEPT 0.25 /* making good a greater loss would only raise the noise */

#endif
