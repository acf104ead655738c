/* The default Transformer's tuned constants. The shipped model was trained with these. A beam is
 * the width of the array's main lobe. */
#ifndef TYTO_MAP_TRANSFORMER_TUNING_H
#define TYTO_MAP_TRANSFORMER_TUNING_H

#include "base/common.h"

/* Of the grid on which peaks are sought, so that no peak falls between its points. */
#define STEPS_PER_BEAM 2.8
/* Of a steering vector out of the signal space: keeps the map finite without noise. */
#define LEAST_LEAK 1e-4F

/* Of the diagonal: keeps the powers of peaks that nearly coincide finite. */
#define RIDGE 1e-3
/* The unit in which the network moves a peak, as its errors scale with the beam. */
#define REACH_IN_BEAMS 0.3
/* Of the region: the limit of that at low frequencies. */
#define LONGEST_REACH 0.15

/* The unit of a query's position, as a share of the region: about the spread of the sources. */
#define QUERY_REACH 0.2F
/* The largest ratio of a mode's power to the noise's that its token tells. Few training cases have
 * more, so a matrix without noise is read as one with very little. */
#define CLEAREST_MODE 1e5

/* Beams within which one bin's estimates are one source that several slots share. */
#define SAME_IN_BIN 0.06
/* Without peaks, the slots of one source differ by this share of the region at any frequency. */
#define EIGENMODE_SCATTER 0.03
/* Within this many beams, the estimates of a band's bins are one source. */
#define SAME_IN_BAND 0.25

#endif
