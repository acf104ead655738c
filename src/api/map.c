#include "tyto/map.h"
#include "api/text.h"
#include "options/table.h"
#include "output/map/film.h"
#include "output/map/rows.h"
#include "output/map/save.h"
#include "output/map/text.h"
#include "result/map_arrays.h"
#include "run/map/run.h"

tyto_map_options tyto_map_defaults(void) {
    tyto_map_options options = {0};
    set_initial_options(tyto_map_table, &options);
    return options;
}

tyto_status tyto_map_inputs(tyto_context *context, const tyto_input *inputs, int input_count,
                            const tyto_map_options *options, tyto_map_result **result) {
    context_begin(context);
    *result = NULL;
    if (input_count < 1) {
        return BAD_ARGUMENT(context, "there is no input to map");
    }
    TRY(check_options(context, tyto_map_table, options));
    TRY(check_inputs(context, inputs, input_count));
    return run_mapping(context, inputs, input_count, options, result);
}

void tyto_map_destroy(tyto_map_result *result) {
    destroy_map_result(result);
}

int tyto_map_band_count(const tyto_map_result *result) {
    return result->bands;
}

const tyto_band *tyto_map_band(const tyto_map_result *result, int index) {
    return index >= 0 && index < result->bands ? result->band[index] : NULL;
}

int tyto_map_ranked_count(const tyto_map_result *result) {
    return result->ranked;
}

const tyto_ranked_source *tyto_map_ranked(const tyto_map_result *result, int index) {
    return index >= 0 && index < result->ranked ? result->ranking[index] : NULL;
}

int tyto_map_echo_count(const tyto_map_result *result) {
    return result->echoes;
}

const tyto_echo *tyto_map_echo(const tyto_map_result *result, int index) {
    return index >= 0 && index < result->echoes ? result->echo[index] : NULL;
}

int tyto_map_tone_count(const tyto_map_result *result) {
    return result->tones;
}

const tyto_tone *tyto_map_tone(const tyto_map_result *result, int index) {
    return index >= 0 && index < result->tones ? result->tone[index] : NULL;
}

const tyto_order_level *tyto_map_orders(const tyto_map_result *result, int case_index, int *count) {
    const struct case_record *record = result->first;
    while (record && record->index != case_index) {
        record = next_case(record);
    }
    *count = record ? count_order_levels(&record->run_up) : 0;
    return record ? record->run_up.level : NULL;
}

int tyto_map_account_count(const tyto_map_result *result) {
    return result->accounts;
}

const tyto_account *tyto_map_account(const tyto_map_result *result, int index) {
    return index >= 0 && index < result->accounts ? &result->kept[index]->account : NULL;
}

int tyto_map_array(const tyto_map_result *result, int index, tyto_map_part part, int shape[4],
                   double *values) {
    return index >= 0 && index < result->accounts
               ? copy_case_array(result->kept[index], part, shape, values)
               : 0;
}

double tyto_band_power(const tyto_band *band, const tyto_region *region) {
    return band_power(band, region ? &(tyto_named_region){.region = *region} : NULL);
}

double tyto_a_weighting_db(double frequency_hz) {
    return a_weighting_db(frequency_hz);
}

tyto_status tyto_map_text(tyto_context *context, const tyto_map_result *result, tyto_format format,
                          char **text) {
    context_begin(context);
    *text = NULL;
    struct text built = {0};
    if (format == TYTO_FORMAT_CSV) {
        print_rows_csv(&built, result, &source_table);
    } else if (format == TYTO_FORMAT_JSON) {
        print_map_json(&built, result);
    } else {
        print_map_table(&built, result);
    }
    return hand_over_text(context, &built, text);
}

tyto_status tyto_map_save(tyto_context *context, const tyto_map_result *result, const char *folder,
                          const tyto_save_options *options) {
    context_begin(context);
    if (!result->options.with_maps) {
        return BAD_ARGUMENT(context, "a result that is to be saved must be made with_maps");
    }
    TRY(check_options(context, tyto_save_table, options));
    struct arena arena = {0};
    struct map_saver saver;
    struct film film;
    tyto_status status = map_saver_open(context, &arena, result, folder, options, &saver);
    if (status == TYTO_OK && options->video) {
        status = film_open(context, &arena, result, result->inputs, options, &film);
    }
    if (status == TYTO_OK) {
        status = map_saver_save(&saver);
    }
    if (status == TYTO_OK && options->video) {
        status = film_save(&film);
    }
    arena_release(&arena);
    return status;
}
