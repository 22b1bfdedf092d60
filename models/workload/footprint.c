#include "models/workload/footprint.h"

#include "models/workload/schedule_cursor.h"

#include <math.h>

/* It stops as soon as the peak is above `enough_bytes`. */
static double peak_activation_bytes(PipelineShape shape, const Chunk *chunks, uint32_t stage, double enough_bytes) {
    double held = 0, peak = 0;
    ScheduleCursor cursor = schedule_cursor(shape, stage);
    for (Task task; peak <= enough_bytes && schedule_next(&cursor, &task);) {
        const Chunk *chunk = &chunks[schedule_chunk(shape, task.leg)];
        const Pass pass = schedule_pass(shape, task.leg);
        held += pass == PASS_FORWARD ? chunk->activation_bytes : 0;
        peak = held + chunk->working_bytes > peak ? held + chunk->working_bytes : peak;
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

/* Without the activations. */
static Footprint state_of(const Training *training, uint32_t replicas, const Chunk *chunks, uint32_t stage) {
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
    use.total_bytes = use.weight_bytes + use.gradient_bytes + use.optimizer_bytes;
    return use;
}

Footprint footprint_of(const Training *training, uint32_t replicas) {
    Chunk *chunks = roofline_chunks(training);
    const PipelineShape shape = schedule_shortened(training_shape(training, replicas));
    Footprint fullest = {0};
    for (uint32_t stage = 0; stage < training->spec.pp; stage++) {
        Footprint use = state_of(training, replicas, chunks, stage);
        if (use.total_bytes + most_activation_bytes(shape, chunks, stage) <= fullest.total_bytes)
            continue;
        use.activation_bytes = peak_activation_bytes(shape, chunks, stage, INFINITY);
        use.total_bytes += use.activation_bytes;
        fullest = use.total_bytes > fullest.total_bytes ? use : fullest;
    }
    free(chunks);
    return fullest;
}

bool footprint_fits(const Training *training, uint32_t replicas) {
    Chunk *chunks = roofline_chunks(training);
    const PipelineShape shape = schedule_shortened(training_shape(training, replicas));
    bool fits = true;
    for (uint32_t stage = 0; fits && stage < training->spec.pp; stage++) {
        const double room_bytes =
            training->platform->hbm_bytes - state_of(training, replicas, chunks, stage).total_bytes;
        fits = most_activation_bytes(shape, chunks, stage) <= room_bytes ||
               peak_activation_bytes(shape, chunks, stage, room_bytes) <= room_bytes;
    }
    free(chunks);
    return fits;
}
