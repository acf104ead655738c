#include "map/methods/table.h"

#include "base/common.h"

#define NAME_OF(constant, name, ...) [constant] = (name),
#define ROW_OF(constant, name, function, ...)                                                      \
    [constant] = {.id = (constant), .run = (function), __VA_ARGS__},

static const struct map_method methods[] = {MAP_METHODS(ROW_OF)};

const char *const tyto_method_names[COUNT_OF(methods) + 1] = {"auto", MAP_METHODS(NAME_OF)};

const struct map_method *method_row(tyto_method method) {
    return &methods[method];
}

const struct map_method *chosen_method(const tyto_map_options *options) {
    tyto_method method = implied_method(options);
    return (unsigned)method < COUNT_OF(methods) ? method_row(method) : NULL;
}
