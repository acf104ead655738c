#include "map/fit/extent.h"
void find_extended_sources(const struct fit_problem *problem, const struct fit_model *model,
                           const struct coherence *pairs, struct role *roles) {(void)problem;(void)model;(void)pairs;(void)roles;}
