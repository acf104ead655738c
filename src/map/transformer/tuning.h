/* The default Transformer's tuned constants. The shipped model was trained with these. A beam is
 * the width of the array's main lobe. */
#ifndef TYTO_MAP_TRANSFORMER_TUNING_H
#define TYTO_MAP_TRANSFORMER_TUNING_H

#include "base/common.h"

/* With this many steps to a beam, no peak falls between the points of the search grid. */
#define STEPS_PER_BEAM 2.8
/* At least this share of a steering vector leaves the signal space, so that the map stays
 * finite. */
#define LEAST_LEAK 1e-4F

/* This share on the diagonal keeps the powers of peaks finite where they nearly coincide. */
#define RIDGE 1e-3
/* The network moves a peak in units of this many beams, as its errors scale with the beam. */
#define REACH_IN_BEAMS 0.3
/* At low frequencies, the unit of a peak's move is at most this share of the region. */
#define LONGEST_REACH 0.15

/* A query's position is in units of this share of the region, about the spread of the sources. */
#define QUERY_REACH 0.2F
/* The largest ratio of a mode's power to the noise's that its token tells. Few training cases have
 * more, so a matrix without noise is read as one with very little. */
#define CLEAREST_MODE 1e5

/* Within this many beams, one bin's estimates are one source that several slots share. */
#define SAME_IN_BIN 0.06
/* Without peaks, the slots of one source differ by this share of the region at any frequency. */
#define EIGENMODE_SCATTER 0.03
/* Within this many beams, the estimates of a band's bins are one source. */
#define SAME_IN_BAND 0.25

#endif
