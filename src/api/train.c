#include "tyto/train.h"
#include "base/context.h"
#include "options/table.h"
#include "train/train.h"

tyto_status tyto_train_map(tyto_context *context, const tyto_map_training *training,
                           const tyto_train_options *options, tyto_train_summary *summary) {
    context_begin(context);
    TRY(check_options(context, tyto_map_training_table, training));
    TRY(check_options(context, tyto_train_table, options));
    return train_map_model(context, training, options, summary);
}

tyto_status tyto_train_scene(tyto_context *context, const tyto_scene_training *training,
                             const tyto_train_options *options, tyto_train_summary *summary) {
    context_begin(context);
    TRY(check_options(context, tyto_scene_training_table, training));
    TRY(check_options(context, tyto_train_table, options));
    return train_scene_model(context, training, options, summary);
}
