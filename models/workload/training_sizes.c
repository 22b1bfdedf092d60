/* The sizes of a training job that follow from its model alone. */
#include "models/workload/training.h"

double training_checkpoint_bytes(const Training *training) {
    const Llm *llm = &training->llm;
    return (BF16_BYTES + ADAM_BYTES) *
           (llm_parameters(llm) + llm->mtp_layers * llm_prediction_parameters(llm, llm->experts));
}

double training_flop_per_token(const Training *training) {
    const Llm *llm = &training->llm;
    const double embedding =
        (double)llm->vocab * llm->hidden; /* a look-up on the way in, and a product for each prediction */
    const double multiplied = llm_active_parameters(llm) - (llm->tied ? 0 : embedding) +
                              llm->mtp_layers * (llm_prediction_parameters(llm, llm->top_k) + embedding);
    double mixing = 0;
    for (uint32_t layer = 0; layer < llm->layers + llm->mtp_layers; layer++)
        mixing += mixer_flop(&llm_layer(llm, layer)->mixer, training->spec.sequence);
    return 6 * multiplied + 3 * mixing;
}
