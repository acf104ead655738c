/* The two methods without a grid, each of which has a folder of its own. */
#include "map/methods/method.h"

bool fitted_rows(const struct method_input *input, struct band_findings *findings) {
    return fit_band(&findings->arena, input->fit, input->task, &findings->sources,
                    &findings->summary);
}

bool transformer_rows(const struct method_input *input, struct band_findings *findings) {
    return transformer_sources(&findings->arena, input->task, input->placement, &findings->sources);
}
