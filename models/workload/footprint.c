#include "models/workload/footprint.h"

#include <math.h>

static double peak_activation_bytes(PipelineShape shape, const Chunk *chunks, uint32_t stage) {
    double held = 0, peak = 0;
    for (uint32_t position = 0; position < schedule_stage_tasks(shape); position++) {
        const uint32_t leg = schedule_task(shape, stage, position).leg;
        const double bytes = chunks[schedule_chunk(shape, leg)].activation_bytes;
        held += schedule_is_backward(shape, leg) ? -bytes : bytes;
        peak = fmax(peak, held);
    }
    return peak;
}

Footprint footprint_of(const Training *training, uint32_t replicas) {
    Chunk *chunks = roofline_chunks(training);
    Footprint fullest = {0};
    for (uint32_t stage = 0; stage < training->spec.pp; stage++) {
        const Parameters local = roofline_stage_parameters(training, chunks, stage);
        const double parameters = local.dense + local.expert;
        Footprint use = {
            .weight_bytes = BF16_BYTES * parameters,
            .gradient_bytes = BF16_BYTES * parameters,
            .optimizer_bytes = ADAM_BYTES * roofline_shard_parameters(training, local, replicas),
            .activation_bytes = peak_activation_bytes(training_shape(training, replicas), chunks, stage),
            .stage = stage,
        };
        use.total_bytes = use.weight_bytes + use.gradient_bytes + use.optimizer_bytes + use.activation_bytes;
        fullest = use.total_bytes > fullest.total_bytes ? use : fullest;
    }
    free(chunks);
    return fullest;
}
