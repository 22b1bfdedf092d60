#include "models/workload/footprint.h"

#include <math.h>

static double peak_activation_bytes(PipelineShape shape, const Chunk *chunks, uint32_t stage) {
    double held = 0, peak = 0;
    for (uint32_t position = 0; position < schedule_stage_tasks(shape); position++) {
        const uint32_t leg = schedule_task(shape, stage, position).leg;
        const Chunk *chunk = &chunks[schedule_chunk(shape, leg)];
        const Pass pass = schedule_pass(shape, leg);
        held += pass == PASS_FORWARD ? chunk->activation_bytes : 0;
        peak = fmax(peak, held + chunk->working_bytes);
        held -= pass == (shape.splits_backward ? PASS_WEIGHTS : PASS_BACKWARD) ? chunk->activation_bytes : 0;
    }
    return peak;
}

static double most_activation_bytes(PipelineShape shape, const Chunk *chunks, uint32_t stage) {
    double kept = 0, working = 0;
    for (uint32_t chunk = stage; chunk < shape.stages * shape.chunks_per_stage; chunk += shape.stages) {
        kept = fmax(kept, chunks[chunk].activation_bytes);
        working = fmax(working, chunks[chunk].working_bytes);
    }
    return schedule_most_held(shape, stage) * kept + working;
}

/* FSDP holds the whole of the layer that is running, and of the one that it is fetching. */
static double held_parameters(const Training *training, Parameters local) {
    const double stage_layers = fmax(1, (double)training->llm.layers / training->spec.pp);
    return local.expert + local.dense * fmin(1, 1.0 / training_shards(training) + 2 / stage_layers);
}

Footprint footprint_of(const Training *training, uint32_t replicas) {
    Chunk *chunks = roofline_chunks(training);
    const PipelineShape shape = schedule_shortened(training_shape(training, replicas));
    Footprint fullest = {0};
    for (uint32_t stage = 0; stage < training->spec.pp; stage++) {
        const Parameters local = roofline_stage_parameters(training, chunks, stage);
        const double parameters = held_parameters(training, local);
        Footprint use = {
            .weight_bytes = BF16_BYTES * parameters,
            .gradient_bytes = BF16_BYTES * parameters,
            .optimizer_bytes = training->offloads[OFFLOAD_OPTIMIZER]
                                   ? 0
                                   : ADAM_BYTES * roofline_shard_parameters(training, local, replicas),
            .stage = stage,
        };
        const double state_bytes = use.weight_bytes + use.gradient_bytes + use.optimizer_bytes;
        if (state_bytes + most_activation_bytes(shape, chunks, stage) <= fullest.total_bytes)
            continue;
        use.activation_bytes = peak_activation_bytes(shape, chunks, stage);
        use.total_bytes = state_bytes + use.activation_bytes;
        fullest = use.total_bytes > fullest.total_bytes ? use : fullest;
    }
    free(chunks);
    return fullest;
}
