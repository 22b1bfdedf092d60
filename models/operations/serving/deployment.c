/* The life of the replicas. */
#include "models/operations/serving/deployment.h"

#include "models/cluster/kin.h"
#include "models/operations/job_state.h"
#include "models/workload/serving/balance.h"

#define MOST_AUTO_REQUESTS 5e6
#define MOST_FOLLOWED_USERS 1e6
#define TICKS 2000.0
#define SHORTEST_TICK_S 1.0
#define LONGEST_TICK_S 300.0

static double expected_requests(const Job *job, const Deployment *deployment) {
    const Serving *serving = deployment->serving;
    const Demand *demand = &serving->demand;
    const double run_s = job->context->duration_s,
                 seconds =
                     fmax(0, fmin(run_s - job->spec.arrival_s, job->spec.length_s > 0 ? job->spec.length_s : run_s));
    double users = demand->rate * seconds;
    LIST_EACH (surge, demand->surges)
        users += demand->rate * fmax(0, surge->factor - 1) * fmax(0, fmin(surge->length_s, run_s - surge->at_s));
    return demand->file ? (double)demand->trace.requests.count
           : demand->concurrency
               ? seconds * balance_find(serving, deployment->nominal, demand->concurrency).requests_per_s
               : users * demand->mean_calls;
}

Deployment *deployment_create(Job *job) {
    const Serving *serving = &job->spec.serving;
    const JobContext *context = job->context;
    const double tick_s = fmin(LONGEST_TICK_S, fmax(SHORTEST_TICK_S, floor(context->duration_s / TICKS)));
    const RandomStream stream = random_stream(context->seed, "requests", job->spec.name);
    Deployment *deployment = NEW(Deployment, 1);
    *deployment = (Deployment){serving,
                               .links = replica_links_create(serving, job->fabric, job->tenant),
                               NEW(ReplicaNote, serving_replicas(serving)),
                               .changed = worklist_create(serving_replicas(serving)),
                               .tick = clock_after(0, tick_s),
                               .reading = {.ttft_s = NAN, NAN}};
    deployment_find_nominal(job, deployment);
    deployment->expected_requests = expected_requests(job, deployment);
    if (serving->detail == DETAIL_STEADY || serving->demand.concurrency > MOST_FOLLOWED_USERS ||
        (serving->detail == DETAIL_AUTO && !context->exact && !serving->demand.file &&
         deployment->expected_requests > MOST_AUTO_REQUESTS))
        deployment->steady = steady_create(serving, &deployment->tally, stream);
    else
        deployment->fleet = fleet_create((FleetSetup){serving, &deployment->tally, stream, tick_s / 4, context->exact});
    return deployment;
}

void deployment_destroy(Deployment *deployment) {
    if (!deployment)
        return;
    fleet_destroy(deployment->fleet);
    steady_destroy(deployment->steady);
    replica_links_destroy(&deployment->links);
    worklist_destroy(&deployment->changed);
    free(deployment->replicas);
    free(deployment->out.items);
    free(deployment);
}

void deployment_advance(const Job *job) {
    if (job->deployment->fleet)
        fleet_advance(job->deployment->fleet, job_now(job));
    else
        steady_advance(job->deployment->steady, job_now(job));
}

static void enter(Job *job, uint32_t replica, ReplicaState state, TimeNs until) {
    Deployment *deployment = job->deployment;
    ReplicaNote *note = &deployment->replicas[replica];
    deployment->loading += (uint32_t)(state == REPLICA_LOADING) - (uint32_t)(note->state == REPLICA_LOADING);
    if (state == REPLICA_OUT || note->state == REPLICA_OUT) {
        replica_links_route(&deployment->links, replica, state == REPLICA_OUT ? NULL : job->placement.ranks.items);
        deployment->members_changed = true;
    }
    note->state = state;
    note->until = until;
    worklist_add(&deployment->changed, replica);
}

static Label name_of(const Job *job, uint32_t replica) {
    const GpuId first = job->placement.ranks.items[serving_ranks_of(job->deployment->serving, replica).first];
    return label_format("replica %u, on %s,", replica,
                        pool_part_name(job->spec.pool, PART_TRAY, pool_tray_of(job->spec.pool, first)).text);
}

void deployment_lose(Job *job, uint32_t rank, const char *reason) {
    Deployment *deployment = job->deployment;
    const uint32_t replica = serving_replica_of(deployment->serving, rank);
    deployment->lost_some = true;
    if (deployment->replicas[replica].state == REPLICA_OUT)
        return;
    NOTE(job, "dropped", "%s is lost %s", name_of(job, replica).text, reason);
    job->dropped++;
    job->blamed = faults_blame(job->context->faults);
    enter(job, replica, REPLICA_OUT, clock_after(job_now(job), deployment->serving->retry_s));
    LIST_PUSH(deployment->out, replica);
}

void deployment_lose_part(Job *job, Part part, const char *reason) {
    const Cluster *cluster = job->context->cluster;
    const Serving *serving = job->deployment->serving;
    const bool is_switch = !kin_gpus(cluster, part).count;
    const GpuRange gpus = kin_gpus(cluster, is_switch ? kin_ancestor(cluster, part, PART_RACK) : part);
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++) {
        const Seat seat = job->placement.roster->seats[gpu];
        if (seat.job == job->placement.job &&
            (part.kind <= PART_GPU || serving_ranks_of(serving, serving_replica_of(serving, seat.rank)).count > 1))
            deployment_lose(job, seat.rank, reason);
    }
}

void deployment_stop(Job *job) {
    Deployment *deployment = job->deployment;
    for (uint32_t replica = 0; replica < deployment->placed; replica++)
        enter(job, replica, REPLICA_OUT, 0);
    deployment->placed = 0;
    deployment->out.count = 0;
}

/* Replicas that load at the same time share the storage. */
static double load_s(const Job *job, Duty duty, uint32_t at_once) {
    const Iteration *iteration = &job->deployment->iterations[duty];
    const double storage_Bps = job->fabric->wiring.spec.storage.bandwidth_Bps / at_once / shape_gpus(&iteration->shape);
    return iteration->weight_bytes / fmin(storage_Bps, job->spec.serving.engine->load_Bps) +
           job->spec.serving.warm_up_s;
}

double deployment_reload_s(const Job *job, Duty duty) {
    return job->spec.serving.retry_s + load_s(job, duty, 1);
}

static void on_loaded(void *owner, uint32_t replica) {
    Job *job = owner;
    const ReplicaNote *note = &job->deployment->replicas[replica];
    if (note->state != REPLICA_LOADING || note->until != job_now(job))
        return;
    NOTE(job, "reloaded", "%s serves", name_of(job, replica).text);
    enter(job, replica, REPLICA_UP, 0);
}

static bool is_whole(const Job *job, uint32_t replica) {
    const GpuRange ranks = serving_ranks_of(job->deployment->serving, replica);
    for (uint32_t rank = ranks.first; rank < ranks.first + ranks.count; rank++)
        if (!placement_is_usable(&job->placement, rank))
            return false;
    return true;
}

static void start_whole_replicas(Job *job) {
    Deployment *deployment = job->deployment;
    const bool at_once = !job->started && !deployment->serving->cold_start;
    uint32_t sharers = deployment->loading;
    size_t kept = 0;
    if (!at_once && (job_site_lacks(job, PART_STORAGE) || job_site_lacks(job, PART_MANAGER)))
        return;
    LIST_EACH (replica, deployment->out)
        sharers += is_whole(job, *replica);
    LIST_EACH (replica, deployment->out) {
        const TimeNs earliest = deployment->replicas[*replica].until;
        if (!is_whole(job, *replica)) {
            deployment->out.items[kept++] = *replica;
            continue;
        }
        const TimeNs until = clock_after(earliest > job_now(job) ? earliest : job_now(job),
                                         load_s(job, serving_duty_of(deployment->serving, *replica), sharers));
        enter(job, *replica, at_once ? REPLICA_UP : REPLICA_LOADING, until);
        if (!at_once)
            queue_schedule(job->context->queue, (Event){until, PRIORITY_JOB, *replica, on_loaded, job});
    }
    deployment->out.count = kept;
}

static void route_caches(Job *job) {
    Deployment *deployment = job->deployment;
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
    Deployment *deployment = job->deployment;
    const Serving *serving = deployment->serving;
    job->pace.gpus = placement_size(&job->placement);
    for (const uint32_t placed = serving_is_split(serving) ? serving_replicas(serving)
                                                           : job->pace.gpus / shape_gpus(serving->shapes);
         deployment->placed < placed; deployment->placed++) {
        LIST_PUSH(deployment->out, deployment->placed);
        worklist_add(&deployment->changed, deployment->placed);
    }
    start_whole_replicas(job);
    route_caches(job);
}

bool deployment_mend(Job *job) {
    Placement *placement = &job->placement;
    if (!job->may_fit && !job->deployment->lost_some)
        return false;
    job->may_fit = job->deployment->lost_some = false;
    placement_mend(placement);
    if (placement->ranks.count < placement->request.most_gpus)
        placement_extend(placement);
    if (placement_size(placement) > job->pace.gpus)
        NOTE(job, "grown", "to %s", label_plural(placement_size(placement), "GPU").text);
    job_hand_over(job);
    deployment_follow_placement(job);
    return placement->taken.count > 0;
}
