/* The transfers of a placed training job, as groups of traffic on the fabric.
 *
 * Each kind is one phase: all its groups load the links together, and different kinds do not meet. */
#pragma once

#include "models/fabric/fabric.h"
#include "models/workload/roofline.h"
#include "sim/base/worklist.h"

/* Cells are numbered stage x replicas + replica. The kinds before EXCHANGE_DP are part of a cell's pipeline tasks. */
typedef enum {
    EXCHANGE_TP,
    EXCHANGE_CP,
    EXCHANGE_FORWARD,
    EXCHANGE_BACKWARD,
    EXCHANGE_EP,
    EXCHANGE_FSDP,
    EXCHANGE_DP,
    EXCHANGE_EXPERT_DP,
    EXCHANGE_CHECKPOINT,
    EXCHANGE_KINDS,
} ExchangeKind;

typedef struct {
    const Training *training;
    uint32_t replicas;
    const GpuId *ranks; /* the GPU of each rank; must outlive whatever is made from this */
    Fabric *fabric;
    TenantId tenant;
    bool stores; /* its checkpoints are written over the fabric */
} PlacedJob;

typedef struct Exchanges Exchanges;

Exchanges *exchanges_create(PlacedJob job, const Chunk *chunks);
void exchanges_destroy(Exchanges *exchanges);

/* After `ranks[rank]` has changed. Call `exchanges_reroute` when all have. */
void exchanges_note_move(Exchanges *exchanges, uint32_t rank);
void exchanges_reroute(Exchanges *exchanges);
/* After the traffic has settled: prices the groups that changed, and lists the replicas whose pipelines they affect. */
void exchanges_update(Exchanges *exchanges, Worklist *replicas);

/* After the catalog's constants have changed. */
void exchanges_retune(Exchanges *exchanges);

/* Whether some transfer has no path. Such a one keeps the time that it last took. */
bool exchanges_cut_off(const Exchanges *exchanges);
/* One call of the collective; 0 if the layout has none. */
double exchanges_cell_s(const Exchanges *exchanges, ExchangeKind kind, uint32_t cell);
/* One pass over a stage's gradients or weights: a reduce-scatter, or an all-gather. */
double exchanges_sync_s(const Exchanges *exchanges, uint32_t stage);
double exchanges_checkpoint_s(const Exchanges *exchanges);
