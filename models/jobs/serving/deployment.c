/* The life of the replicas. */
#include "models/jobs/serving/deployment.h"

#include "models/fabric/storage_link.h"

Deployment *deployment_create(Job *job) {
    const Serving *serving = serving_of(job);
    Deployment *deployment = NEW(Deployment, 1);
    *deployment = (Deployment){.serving = serving,
                               .links = replica_links_create(serving, job->fabric, job->tenant),
                               .replicas = NEW(ReplicaNote, serving_replicas(serving)),
                               .reads = NEW(WeightsRead, serving_replicas(serving)),
                               .storage_share = 1,
                               .changed = worklist_create(serving_replicas(serving)),
                               .reading = {.ttft_s = NAN, .itl_s = NAN}};
    deployment->scaling = scaling_create(job);
    deployment_find_nominal(job, deployment);
    deployment_choose_level(job, deployment);
    return deployment;
}

void deployment_destroy(Deployment *deployment) {
    fleet_destroy(deployment->fleet);
    steady_destroy(deployment->steady);
    scaling_destroy(deployment->scaling);
    replica_links_destroy(&deployment->links);
    worklist_destroy(&deployment->changed);
    free(deployment->replicas);
    free(deployment->reads);
    free(deployment->out.items);
    free(deployment->stalled.items);
    free(deployment);
}

void deployment_enter(Job *job, uint32_t replica, ReplicaState state, TimeNs until) {
    Deployment *deployment = deployment_of(job);
    ReplicaNote *note = &deployment->replicas[replica];
    deployment->loading += (uint32_t)(state == REPLICA_LOADING) - (uint32_t)(note->state == REPLICA_LOADING);
    if (note->hangs)
        faults_clear_after(job->context->faults, note->hang, 0);
    note->hangs = false;
    if (state == REPLICA_OUT || note->state == REPLICA_OUT) {
        replica_links_route(&deployment->links, replica, state == REPLICA_OUT ? NULL : job->placement.ranks.items);
        deployment->members_changed = true;
    }
    note->state = state;
    note->until = until;
    worklist_add(&deployment->changed, replica);
}

Label deployment_name(const Job *job, uint32_t replica) {
    const GpuId first = deployment_gpus_of(job, replica)[0];
    return label_format("replica %u, on %s,", replica,
                        pool_part_name(job->spec.pool, PART_TRAY, pool_tray_of(job->spec.pool, first)).text);
}

static void keep_replicas(Job *job, uint32_t replicas) {
    Deployment *deployment = deployment_of(job);
    size_t kept = 0;
    for (uint32_t replica = replicas; replica < deployment->placed; replica++)
        deployment_enter(job, replica, REPLICA_OUT, 0);
    deployment->placed = replicas;
    LIST_EACH (replica, deployment->out)
        if (*replica < replicas)
            deployment->out.items[kept++] = *replica;
    deployment->out.count = kept;
}

void deployment_stop(Job *job) {
    keep_replicas(job, 0);
}

void deployment_shed(Job *job, uint32_t gpus) {
    deployment_spread_power(job, job->pace.gpus, gpus);
    keep_replicas(job, gpus / shape_gpus(serving_of(job)->shapes));
}

/* Replicas that load at the same time share the storage, which has `share` of its speed. */
static double read_s(const Job *job, Duty duty, uint32_t sharers, double share) {
    const Iteration *iteration = &deployment_of(job)->iterations[duty];
    const double storage_Bps =
        share * job->fabric->wiring.spec.storage.bandwidth_Bps / sharers / shape_gpus(&iteration->shape);
    return iteration->weight_bytes / fmin(storage_Bps, serving_of(job)->engine->load_Bps);
}

double deployment_reload_s(const Job *job, Duty duty) {
    return serving_of(job)->retry_s + read_s(job, duty, 1, 1) + serving_of(job)->warm_up_s;
}

static void on_loaded(void *owner, uint32_t replica) {
    Job *job = owner;
    const ReplicaNote *note = &deployment_of(job)->replicas[replica];
    if (note->state != REPLICA_LOADING || note->until != job_now(job))
        return;
    bool *adds = &deployment_of(job)->reads[replica].adds;
    NOTE(job, *adds ? "loaded" : "reloaded", "%s serves", deployment_name(job, replica).text);
    *adds = false;
    deployment_enter(job, replica, REPLICA_UP, 0);
}

/* It serves once it has read its weights, and then warmed up. */
static void await_load(Job *job, uint32_t replica) {
    const TimeNs read = storage_io_end(&deployment_of(job)->reads[replica].io),
                 until = read == TIME_NEVER ? read : clock_after(read, serving_of(job)->warm_up_s);
    deployment_of(job)->replicas[replica].until = until;
    queue_schedule(job->context->queue,
                   (Event){.time = until, .priority = PRIORITY_JOB, .id = replica, .handler = on_loaded, .owner = job});
}

static void begin_load(Job *job, uint32_t replica, uint32_t sharers) {
    Deployment *deployment = deployment_of(job);
    const Duty duty = serving_duty_of(deployment->serving, replica);
    const TimeNs earliest = deployment->replicas[replica].until;
    deployment->reads[replica] = (WeightsRead){
        .io = storage_io_begin(earliest > job_now(job) ? earliest : job_now(job),
                               read_s(job, duty, sharers, deployment->storage_share), read_s(job, duty, sharers, 1)),
        .sharers = sharers,
        .adds = deployment->reads[replica].adds};
    deployment_enter(job, replica, REPLICA_LOADING, 0);
    await_load(job, replica);
}

static void follow_storage(Job *job) {
    Deployment *deployment = deployment_of(job);
    const double share = storage_link_share(job->fabric);
    if (share == deployment->storage_share)
        return;
    deployment->storage_share = share;
    for (uint32_t replica = 0; replica < deployment->placed; replica++) {
        WeightsRead *read = &deployment->reads[replica];
        if (deployment->replicas[replica].state == REPLICA_LOADING &&
            storage_io_set_pace(&read->io, job_now(job),
                                read_s(job, serving_duty_of(deployment->serving, replica), read->sharers, share)))
            await_load(job, replica);
    }
}

void deployment_pay_for_loading(Job *job, TimeNs since) {
    const Deployment *deployment = deployment_of(job);
    if (!deployment->loading || (deployment->storage_share == 1 && !deployment->scaling))
        return;
    double slow_gpu_s = 0, growth_gpu_s = 0;
    for (uint32_t replica = 0; replica < deployment->placed; replica++) {
        if (deployment->replicas[replica].state != REPLICA_LOADING)
            continue;
        const WeightsRead *read = &deployment->reads[replica];
        const double gpus = deployment_ranks_of(job, replica).count,
                     slow_s = deployment->storage_share < 1 ? storage_io_lost_s(&read->io, since, job_now(job)) : 0;
        slow_gpu_s += gpus * slow_s;
        growth_gpu_s += read->adds ? gpus * (clock_seconds(job_now(job) - since) - slow_s) : 0;
    }
    tolls_pay_for_storage(job, LOST_RESTART, slow_gpu_s / job->pace.gpus);
    tolls_pay_for_growth(job, growth_gpu_s / job->pace.gpus);
}

bool deployment_is_whole(const Job *job, uint32_t replica) {
    const GpuRange ranks = deployment_ranks_of(job, replica);
    for (uint32_t rank = ranks.first; rank < ranks.first + ranks.count; rank++)
        if (!placement_is_usable(&job->placement, rank))
            return false;
    return true;
}

static void start_whole_replicas(Job *job) {
    Deployment *deployment = deployment_of(job);
    const bool at_once = !job_has_started(job) && !deployment->serving->cold_start;
    uint32_t sharers = deployment->loading;
    size_t kept = 0;
    job->lack.waits_for_site = !at_once && (job_site_lacks(job, PART_STORAGE) || job_site_lacks(job, PART_MANAGER));
    if (job->lack.waits_for_site)
        return;
    LIST_EACH (replica, deployment->out)
        sharers += deployment_is_whole(job, *replica);
    LIST_EACH (replica, deployment->out) {
        if (!deployment_is_whole(job, *replica))
            deployment->out.items[kept++] = *replica;
        else if (at_once)
            deployment_enter(job, *replica, REPLICA_UP, 0);
        else
            begin_load(job, *replica, sharers);
    }
    deployment->out.count = kept;
}

static void route_caches(Job *job) {
    Deployment *deployment = deployment_of(job);
    if (!deployment->members_changed || !serving_is_split(deployment->serving))
        return;
    bool *takes_part = NEW(bool, serving_replicas(deployment->serving));
    for (uint32_t replica = 0; replica < deployment->placed; replica++)
        takes_part[replica] = deployment->replicas[replica].state != REPLICA_OUT;
    replica_links_route_caches(&deployment->links, job->placement.ranks.items, takes_part);
    deployment->members_changed = false;
    free(takes_part);
}

void deployment_follow_placement(Job *job) {
    Deployment *deployment = deployment_of(job);
    const Serving *serving = deployment->serving;
    job->pace.gpus = placement_size(&job->placement);
    for (const uint32_t placed = serving_is_split(serving) ? serving_replicas(serving)
                                                           : job->pace.gpus / shape_gpus(serving->shapes);
         deployment->placed < placed; deployment->placed++) {
        LIST_PUSH(deployment->out, deployment->placed);
        deployment->reads[deployment->placed].adds = deployment->scaling && job->state == JOB_RUNNING;
        worklist_add(&deployment->changed, deployment->placed);
    }
    follow_storage(job);
    start_whole_replicas(job);
    route_caches(job);
}

/* Those that were still reading their weights begin again when the storage is back. */
static void break_off_loading(Job *job) {
    Deployment *deployment = deployment_of(job);
    const TimeNs read_by = clock_after(job_now(job), deployment->serving->warm_up_s);
    for (uint32_t replica = 0; replica < deployment->placed; replica++)
        if (deployment->replicas[replica].state == REPLICA_LOADING && deployment->replicas[replica].until > read_by) {
            deployment_enter(job, replica, REPLICA_OUT, 0);
            LIST_PUSH(deployment->out, replica);
            deployment->lost_some = true;
        }
}

bool deployment_mend(Job *job, bool may_grow) {
    Placement *placement = &job->placement;
    follow_storage(job);
    if (deployment_of(job)->loading && job_site_lacks(job, PART_STORAGE))
        break_off_loading(job);
    if (!job_may_fit(job) && !deployment_of(job)->lost_some)
        return false;
    job_note_look(job);
    placement_mend_in_place(placement);
    placement_mend_by_moving(placement);
    LIST_EACH (rank, placement->moved_ranks) /* one that was only stalled */
        deployment_lose(job, *rank, "to a link that was down");
    deployment_of(job)->lost_some = false;
    if (placement->ranks.count < placement->request.most_gpus && may_grow)
        placement_extend(placement);
    if (placement_size(placement) > job->pace.gpus) {
        NOTE(job, "grown", "to %s", label_plural(placement_size(placement), "GPU").text);
        deployment_spread_power(job, job->pace.gpus, placement_size(placement));
    }
    job_hand_over(job);
    deployment_follow_placement(job);
    return placement->taken.count > 0;
}
