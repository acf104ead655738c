/* The table of mapping methods. All that the rest of the library knows of one is in its row. */
#ifndef TYTO_MAP_METHODS_TABLE_H
#define TYTO_MAP_METHODS_TABLE_H

#include "tyto/map.h"

/* Each row has the method's public constant, its name, its function, and members of map_method. */
#define MAP_METHODS(ROW)                                                                           \
    ROW(TYTO_METHOD_FIT, "fit", fitted_rows, .title = "the likelihood fit", .rows = ROWS_FITTED)   \
    ROW(TYTO_METHOD_CLEAN_SC, "clean-sc", clean_sc, .title = "CLEAN-SC", .rows = ROWS_POINTS)      \
    ROW(TYTO_METHOD_DAS, "das", das, .title = "delay-and-sum", .rows = ROWS_PEAKS)                 \
    ROW(TYTO_METHOD_TRANSFORMER, "transformer", transformer_rows, .title = "the Transformer",      \
        .rows = ROWS_ESTIMATED, .needs_model = true)                                               \
    ROW(TYTO_METHOD_FUNCTIONAL, "functional", functional, .title = "functional beamforming",       \
        .rows = ROWS_PEAKS, .setting = SETTING_GAMMA, .needs_diagonal = true)                      \
    ROW(TYTO_METHOD_CAPON, "capon", capon, .title = "Capon's beamformer", .rows = ROWS_PEAKS,      \
        .needs_diagonal = true, .inverts_csm = true)                                               \
    ROW(TYTO_METHOD_MUSIC, "music", music, .title = "MUSIC", .rows = ROWS_PEAKS,                   \
        .setting = SETTING_MODES, .needs_diagonal = true, .relative = true)                        \
    ROW(TYTO_METHOD_ORTHOGONAL, "orthogonal", orthogonal, .title = "orthogonal beamforming",       \
        .rows = ROWS_POINTS, .setting = SETTING_MODES)                                             \
    ROW(TYTO_METHOD_DAMAS, "damas", damas, .title = "DAMAS", .rows = ROWS_POINTS,                  \
        .setting = SETTING_ITERATIONS, .deconvolves = true)                                        \
    ROW(TYTO_METHOD_CMF, "cmf", cmf, .title = "covariance matrix fitting", .rows = ROWS_POINTS,    \
        .setting = SETTING_ITERATIONS, .deconvolves = true)

/* What a band's rows are. */
enum method_rows {
    ROWS_FITTED,    /* They come from one fit of the whole case, with its echoes and tones. */
    ROWS_ESTIMATED, /* They are places off any grid, whose powers include a ground's echo. */
    ROWS_POINTS,    /* They are the points of a grid that have any power. */
    ROWS_PEAKS      /* They are the peaks of a map of beams, which do not add up. */
};

/* The option that belongs to a method, beside those that all share. */
enum method_setting { SETTING_NONE, SETTING_GAMMA, SETTING_MODES, SETTING_ITERATIONS };

struct method_input;
struct band_findings;

/* It runs on many threads at once, and gives false if memory runs out. */
typedef bool method_function(const struct method_input *input, struct band_findings *findings);

struct map_method {
    tyto_method id;
    method_function *run;
    const char *title; /* This names it within a sentence. */
    enum method_rows rows;
    enum method_setting setting;
    bool needs_model;
    bool needs_diagonal; /* It works on the whole CSM, whatever the options say. */
    bool inverts_csm;    /* That must be positive definite. */
    bool deconvolves;    /* It solves for all points at once, from their transfer vectors. */
    bool relative;       /* Its map shows places, and its levels are not those of the sound. */
};

#define DECLARE_METHOD(id, name, function, ...) method_function function;
MAP_METHODS(DECLARE_METHOD)

static inline tyto_method implied_method(const tyto_map_options *options) {
    if (options->method != TYTO_METHOD_AUTO) {
        return options->method;
    }
    return options->model ? TYTO_METHOD_TRANSFORMER : TYTO_METHOD_FIT;
}

/* The method must be one of the rows. */
const struct map_method *method_row(tyto_method method);

/* The method that the options ask for, or imply. NULL if they name none of the rows. */
const struct map_method *chosen_method(const tyto_map_options *options);

static inline bool is_fit(const struct map_method *method) {
    return method->rows == ROWS_FITTED;
}

static inline bool works_on_grid(const struct map_method *method) {
    return method->rows == ROWS_POINTS || method->rows == ROWS_PEAKS;
}

static inline bool rows_add_up(const struct map_method *method) {
    return method->rows != ROWS_PEAKS;
}

#endif
