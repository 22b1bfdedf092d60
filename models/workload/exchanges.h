/* The collectives of a placed training job, as groups of traffic on the fabric.
 *
 * Each kind is one phase: all its groups load the links together, and different kinds do not meet. */
#pragma once

#include "models/fabric/fabric.h"
#include "models/workload/roofline.h"
#include "sim/worklist.h"

/* The first four have a group for each cell, numbered stage x replicas + replica. */
typedef enum {
    EXCHANGE_TP,
    EXCHANGE_CP,
    EXCHANGE_FORWARD,
    EXCHANGE_BACKWARD,
    EXCHANGE_DP, /* a group for each stage and tensor-parallel rank */
    EXCHANGE_KINDS,
} ExchangeKind;

typedef struct Exchanges Exchanges;

/* `ranks` gives the GPU of each rank, and must outlive the exchanges. */
Exchanges *exchanges_create(const Training *training, const Chunk *chunks, uint32_t replicas, Fabric *fabric,
                            TenantId tenant, const GpuId *ranks);
void exchanges_destroy(Exchanges *exchanges);

/* After `ranks[rank]` has changed. Call `exchanges_reroute` when all have. */
void exchanges_note_move(Exchanges *exchanges, uint32_t rank);
void exchanges_reroute(Exchanges *exchanges);
/* After the traffic has settled: prices the groups that changed, and lists the replicas whose pipelines they affect. */
void exchanges_update(Exchanges *exchanges, Worklist *replicas);

/* One call of the collective; 0 if the layout has none. */
double exchanges_cell_s(const Exchanges *exchanges, ExchangeKind kind, uint32_t cell);
/* One pass over a stage's gradients or weights: a reduce-scatter, or an all-gather. */
double exchanges_sync_s(const Exchanges *exchanges, uint32_t stage);
