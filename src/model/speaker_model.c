#include "model/speaker_model.h"

#include "base/embed.h"
#include "model/model_file.h"

EMBED_FILE(shipped_speaker_model, TYTO_MODELS "/speaker.safetensors");

tyto_status load_speaker_network(tyto_context *context, struct arena *arena,
                                 struct speaker_network *network) {
    struct model_file file = {0};
    TRY(safetensors_parse(context, arena, "the speaker network", shipped_speaker_model,
                          (uintptr_t)shipped_speaker_model_end - (uintptr_t)shipped_speaker_model,
                          &file.tensors));
    declare_speaker_network(arena, network);
    TRY(model_read_weights(context, &file, &network->weights));
    fold_batch_norms(network);
    return TYTO_OK;
}
