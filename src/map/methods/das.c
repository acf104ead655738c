/* Delay-and-sum, the conventional beamformer: w^H C w for each point's steering vector w. */
#include "map/methods/method.h"

bool das(const struct method_input *input, struct band_findings *findings) {
    return delay_and_sum(input->task, input->beamformer, findings->map);
}
