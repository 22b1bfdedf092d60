#include "models/workload/sync.h"

#include <math.h>

/* Megatron's default bucket, in parameters: large enough that each rank's piece is not bound by latency. */
#define LEAST_BUCKET 4e7
#define BUCKET_PER_RANK 1e6

double sync_buckets(const Training *training, double parameters, uint32_t ranks) {
    if (training->unfused)
        return 1;
    return fmax(1, ceil(parameters / fmax(LEAST_BUCKET, BUCKET_PER_RANK * ranks)));
}

static double parameters_of(const Chunk *chunk) {
    return chunk->parameters.dense + chunk->parameters.expert;
}

/* Times count from the end of the stage's last backward pass. An interleaved stage takes its chunks in turn, last
 * first, and a group of micro-batches through each; so all but its first chunk are finished well before the end. */
double sync_exposed_s(SyncStage sync, Pass pass, double transfer_s) {
    const Training *training = sync.training;
    if (transfer_s == 0 || sync.exposed_share == 1)
        return transfer_s;
    const uint32_t stages = training->spec.pp, copies = roofline_dense_copies(training, sync.replicas);
    const double group = smaller(stages, training_shape(training, sync.replicas).microbatches);
    double parameters = 0, ends_s = 0;
    for (uint32_t chunk = sync.stage; chunk < training_chunks(training); chunk += stages) {
        parameters += parameters_of(&sync.chunks[chunk]);
        ends_s -= group * work_compute_s(&sync.chunks[chunk].work[pass]);
    }
    double free_from_s = -INFINITY;
    for (uint32_t turn = training->spec.vp; turn-- > 0;) {
        const Chunk *chunk = &sync.chunks[sync.stage + turn * stages];
        const double pass_s = work_compute_s(&chunk->work[pass]);
        const double buckets = sync_buckets(training, parameters_of(chunk), copies);
        const double own_s = transfer_s * parameters_of(chunk) / parameters;
        ends_s += group * pass_s;
        const double first_ready_s = ends_s - pass_s + pass_s / buckets;
        free_from_s = fmax(fmax(free_from_s, first_ready_s) + own_s, ends_s + own_s / buckets);
    }
    double late_s = fmin(transfer_s, free_from_s);
    for (uint32_t before = 0; pass == PASS_FORWARD && before < sync.stage; before++) /* while the pipeline fills */
        late_s = fmax(0, late_s - work_compute_s(&sync.chunks[before].work[PASS_FORWARD]));
    return late_s + sync.exposed_share * (transfer_s - late_s);
}
