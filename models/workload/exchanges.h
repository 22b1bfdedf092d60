/* The transfers of a placed training job, as groups of traffic on the fabric.
 *
 * Each kind is one phase: all its groups load the links together, and different kinds do not meet. */
#pragma once

#include "models/fabric/fabric.h"
#include "models/workload/roofline.h"
#include "sim/base/worklist.h"

typedef enum {
    EXCHANGE_TP,
    EXCHANGE_CP,
    EXCHANGE_FORWARD,
    EXCHANGE_BACKWARD,
    EXCHANGE_EP,
    EXCHANGE_FSDP,
    EXCHANGE_DP,
    EXCHANGE_EXPERT_DP,
    EXCHANGE_BUILDINGS, /* once in `sync_every` steps, if that is above 1 */
    EXCHANGE_CHECKPOINT,
    EXCHANGE_KINDS,
} ExchangeKind;

/* The kinds that are part of the pipeline's tasks come first, so an array of this size has an entry for each. */
enum { PIPELINE_EXCHANGES = EXCHANGE_FSDP + 1 };

/* Whether it happens for each micro-batch. The other kinds happen once in a step, or once in a checkpoint. */
static inline bool exchange_is_in_pipeline(ExchangeKind kind) {
    return (int)kind < PIPELINE_EXCHANGES;
}

/* Tags from here on are left to other groups of the same tenant, as are the phases from EXCHANGE_KINDS on. */
enum { FIRST_OTHER_TAG = 1 << 30 };

typedef struct {
    const Training *training;
    uint32_t replicas;
    uint32_t most_replicas; /* that it may be resized to; 0 if no more than it has */
    const GpuId *ranks;     /* the GPU of each rank; must outlive whatever is made from this */
    Fabric *fabric;
    TenantId tenant;
    bool stores; /* its checkpoints are written over the fabric */
    Worklist
        *other_changes; /* is given the other groups that change, as their tags less FIRST_OTHER_TAG; may be NULL */
} PlacedJob;

typedef struct Exchanges Exchanges;

Exchanges *exchanges_create(PlacedJob job, const Chunk *chunks);
void exchanges_destroy(Exchanges *exchanges);

/* See `step_resize`. */
void exchanges_resize(Exchanges *exchanges, const GpuId *ranks, uint32_t replicas, uint32_t kept_replicas);

/* Call this after `ranks[rank]` has changed, and `exchanges_reroute` after the last such change. */
void exchanges_note_move(Exchanges *exchanges, uint32_t rank);
void exchanges_reroute(Exchanges *exchanges);
/* After the traffic has settled: prices the groups that changed, and lists the replicas whose pipelines they affect. */
void exchanges_update(Exchanges *exchanges, Worklist *replicas);

/* After the catalog's constants have changed: prices every group, and lists replicas as `exchanges_update` does. */
void exchanges_retune(Exchanges *exchanges, Worklist *replicas);

/* Whether some transfer has no path. A transfer without a path keeps the time that it last took. */
bool exchanges_cut_off(const Exchanges *exchanges);
/* One call of each of the PIPELINE_EXCHANGES; 0 if the layout has none. */
const double *exchanges_cell_s(const Exchanges *exchanges, uint32_t stage, uint32_t replica);
/* One pass over a stage's gradients or weights: a reduce-scatter, or an all-gather. */
double exchanges_sync_s(const Exchanges *exchanges, uint32_t stage);
/* One step's part of the exchange among buildings. */
double exchanges_buildings_s(const Exchanges *exchanges);
/* The time at line rate of one call on a cell; of a sync, on the slowest lane of the cell's stage. False if the layout
 * has no such collective. Cells are numbered stage x replicas + replica. */
bool exchanges_line(const Exchanges *exchanges, ExchangeKind kind, uint32_t cell, Pattern *pattern, TransferTime *line);
/* One call of that pattern. */
double exchanges_call_s(const CollectiveTuning *tuning, Pattern pattern, TransferTime line);
double exchanges_checkpoint_s(const Exchanges *exchanges);

/* A stage's communicators of one kind: each has `size` ranks that are `stride` apart. */
typedef struct {
    uint32_t size, stride;
    double buffer_bytes; /* of one call, if it is a gather or a scatter */
    double buckets;      /* the calls of one pass over the gradients or the weights */
} ExchangeShape;

ExchangeShape exchanges_shape(Exchanges *exchanges, ExchangeKind kind, uint32_t stage);
