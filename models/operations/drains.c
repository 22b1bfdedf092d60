#include "models/operations/drains.h"

#include "models/cluster/kin.h"

typedef struct {
    const JobContext *context;
    const JobList *jobs;
    const Roster *rosters;
    bool **leaving; /* for each pool and GPU: whether some pending drain takes it from its job */
} Round;

/* The GPUs whose jobs would die with the part. */
static GpuRange gpus_stopped_by(const JobContext *context, Part part) {
    if (part.kind == PART_NVSWITCH && context->switch_tray_loss != LOSS_SURVIVED)
        part = kin_parent(context->cluster, part);
    return part.kind <= PART_GPU ? kin_gpus(context->cluster, part) : (GpuRange){0};
}

/* Has the training jobs on a part make way, and with `holds` keeps them from starting again. True if any still has to.
 */
static bool is_busy(const Round *round, const DrainOrder *order, bool holds) {
    const GpuRange gpus = gpus_stopped_by(round->context, order->part);
    const Job *asked = NULL;
    bool busy = false;
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++) {
        const Seat seat = round->rosters[order->part.pool].seats[gpu];
        Job *job = seat.job == NO_INDEX || seat.reach == REACH_NONE ? NULL : round->jobs->items[seat.job];
        if (!job || job == asked || job->spec.kind != JOB_TRAINING)
            continue;
        asked = job;
        busy = !job_make_way(job, round->leaving[order->part.pool], order->cause) || busy;
        job->held = job->held || holds;
    }
    return busy;
}

static bool **mark_leaving(const Drains *drains, const JobContext *context) {
    bool **leaving = NEW(bool *, context->cluster->pools.count);
    LIST_EACH (pool, context->cluster->pools)
        leaving[pool->index] = NEW(bool, pool_gpus(pool));
    LIST_EACH (order, drains->pending) {
        const GpuRange gpus = gpus_stopped_by(context, order->part);
        for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++)
            leaving[order->part.pool][gpu] = true;
    }
    return leaving;
}

void drains_act(Drains *drains, const JobContext *context, const JobList *jobs, const Roster *rosters) {
    for (size_t job = 0; drains->holds_jobs && job < jobs->count; job++)
        jobs->items[job]->held = false;
    drains->holds_jobs = false;
    if (!drains->pending.count)
        return;
    const Round round = {
        .context = context, .jobs = jobs, .rosters = rosters, .leaving = mark_leaving(drains, context)};
    size_t kept = 0;
    for (size_t at = 0; at < drains->pending.count; at++) {
        const DrainOrder order = drains->pending.items[at];
        if (is_busy(&round, &order, false) && is_busy(&round, &order, true))
            drains->pending.items[kept++] = order;
        else
            order.handler(order.owner, order.id, faults_drain(context->faults, order.part, order.cause));
    }
    drains->pending.count = kept;
    drains->holds_jobs = kept > 0;
    LIST_EACH (pool, context->cluster->pools)
        free(round.leaving[pool->index]);
    free(round.leaving);
}
