#include "input/array_setup.h"
#include "options/table.h"

tyto_status tyto_array_channels(tyto_context *context, const tyto_array_options *options,
                                int *channels) {
    context_begin(context);
    TRY(check_options(context, tyto_array_table, options));
    struct arena arena = {0};
    struct geometry array = {0};
    tyto_status status = load_small_array(context, &arena, options, &array);
    *channels = max_int(array.count, array.stream_channels);
    for (int i = 0; i < options->channel_count; i++) {
        *channels = max_int(*channels, options->channels[i] + 1);
    }
    arena_release(&arena);
    return status;
}
