/* Most changes to an HDF5 file's bytes only test the HDF5 library. So the bytes choose the names,
 * shapes, types and values of a well-formed file, which tests tyto's reading of its layout. */
#include "harness.h"
#include "io/acoupipe.h"
#include "io/file.h"
#include "io/miracle.h"
#include "tyto/map.h"
#include "tyto/options.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 4096, MOST_SOURCES = 10 };

/* A line is "OBJECT ATTRIBUTE TYPE SHAPE VALUES", such as "0/f - d 2x1 500 1000". The attribute "-"
 * makes a data set. The types are t for text, f, d and c. The values repeat to fill the shape. */
static void write_line(struct h5_file *file, char *line) {
    char *rest = NULL, *word[4];
    for (int i = 0; i < COUNT_OF(word); i++) {
        word[i] = strtok_r(i == 0 ? line : NULL, " ", &rest);
        if (!word[i]) {
            return;
        }
    }
    struct h5_shape shape = {0};
    double count = 1;
    for (char *at = word[3]; shape.rank < H5_MAX_RANK && *at >= '0' && *at <= '9';) {
        shape.size[shape.rank] = strtoul(at, &at, 10) % MOST_VALUES;
        count *= (double)shape.size[shape.rank];
        shape.rank++;
        at += *at == 'x';
    }
    static double values[2 * MOST_VALUES];
    static float singles[MOST_VALUES];
    char *at = rest;
    for (int i = 0; i < COUNT_OF(values) && i < 2 * count; i++) {
        char *from = *at ? at : rest;
        values[i] = strtod(from, &at);
        singles[i / 2] = (float)values[i / 2];
    }
    bool is_array = strcmp(word[1], "-") == 0;
    if (count > MOST_VALUES) {
        return;
    }
    if (*word[2] == 't') {
        h5_set_text(file, word[0], word[1], rest);
    } else if (!is_array) {
        h5_set_attribute(file, word[0], word[1], shape, values);
    } else if (*word[2] == 'f') {
        h5_write(file, word[0], H5_FLOAT, shape, singles);
    } else {
        h5_write(file, word[0], *word[2] == 'c' ? H5_COMPLEX : H5_DOUBLE, shape, values);
    }
}

static tyto_status rewrite_as_hdf5(tyto_context *context, struct arena *arena, const char *path) {
    char *script = NULL, *rest = NULL;
    size_t size = 0;
    struct h5_file *file = NULL;
    TRY(read_file(context, arena, path, 1 << 20, &script, &size));
    TRY(h5_create(context, arena, path, path, &file));
    for (char *line = strtok_r(script, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        write_line(file, line);
    }
    return h5_finish(file);
}

static tyto_status read_responses(tyto_context *context, struct arena *arena, const char *path) {
    struct miracle miracle;
    static float taps[MOST_VALUES];
    TRY(miracle_open(context, arena, path, &miracle));
    return miracle_read(&miracle, 0, 0, taps);
}

static tyto_status read_truth(tyto_context *context, struct arena *arena, const char *path) {
    struct h5_file *file = NULL;
    struct dataset dataset;
    struct labelled_case truth;
    TRY(h5_open(context, arena, path, &file));
    TRY(dataset_list(file, arena, &dataset));
    return dataset_read_truth(&dataset, arena, 0, MOST_SOURCES, &truth);
}

tyto_status read_fuzzed(tyto_context *context, struct arena *arena, const char *path) {
    TRY(rewrite_as_hdf5(context, arena, path));
    read_responses(context, arena, path);
    read_truth(context, arena, path);
    tyto_map_options options = tyto_map_defaults();
    const tyto_setting settings[] = {{"grid", "5x5"}, {"method", "clean-sc"}};
    TRY(tyto_options_read(context, tyto_map_table, settings, COUNT_OF(settings), &options));
    tyto_map_result *result = NULL;
    tyto_context_set_threads(context, 1);
    tyto_status status =
        tyto_map_inputs(context, &(tyto_input){.path = path}, 1, &options, &result);
    tyto_map_destroy(result);
    return status;
}
