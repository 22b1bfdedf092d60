/* What faults do to replicas: they end them, or stall them first. */
#include "models/jobs/serving/deployment.h"

#include "models/cluster/part_tree.h"

void deployment_lose(Job *job, uint32_t rank, const char *reason) {
    Deployment *deployment = deployment_of(job);
    const uint32_t replica = deployment_replica_of(job, rank);
    const ReplicaState state = deployment->replicas[replica].state;
    deployment->lost_some = true;
    if (state == REPLICA_OUT)
        return;
    NOTE(job, "dropped", "%s is lost %s", deployment_name(job, replica).text, reason);
    job->record.dropped++;
    deployment->reads[replica].adds = false;
    if (state != REPLICA_STALLED)
        job->record.blamed = faults_blame(job->context->faults);
    deployment_enter(job, replica, REPLICA_OUT, clock_after(job_now(job), deployment->serving->retry_s));
    LIST_PUSH(deployment->out, replica);
}

void deployment_lose_part(Job *job, Part part, const char *reason) {
    const Cluster *cluster = job->context->cluster;
    const bool is_switch = !part_tree_gpus(cluster, part).count;
    const GpuRange gpus = part_tree_gpus(cluster, is_switch ? part_tree_ancestor(cluster, part, PART_RACK) : part);
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++) {
        const Seat seat = job->placement.roster->seats[gpu];
        if (seat.job == job_index(job) && (part_is_made_of_gpus(part.kind) ||
                                           deployment_ranks_of(job, deployment_replica_of(job, seat.rank)).count > 1))
            deployment_lose(job, seat.rank, reason);
    }
}

static void on_stall_over(void *owner, uint32_t replica) {
    Job *job = owner;
    const ReplicaNote *note = &deployment_of(job)->replicas[replica];
    if (note->state == REPLICA_STALLED && note->until == job_now(job))
        deployment_lose(job, deployment_ranks_of(job, replica).first,
                        note->hangs ? "to a hang, when its watchdog timed out"
                                    : "to a link that stayed down beyond the retry window");
}

void deployment_stall(Job *job, uint32_t rank, double longest_s) {
    Deployment *deployment = deployment_of(job);
    const uint32_t replica = deployment_replica_of(job, rank);
    const TimeNs until = clock_after(job_now(job), longest_s);
    if (deployment->replicas[replica].state != REPLICA_UP)
        return;
    NOTE(job, "stalled", "%s makes no progress", deployment_name(job, replica).text);
    job->record.stalls++;
    job->record.blamed = faults_blame(job->context->faults);
    deployment_enter(job, replica, REPLICA_STALLED, until);
    LIST_PUSH(deployment->stalled, replica);
    queue_schedule(
        job->context->queue,
        (Event){.time = until, .priority = PRIORITY_JOB, .id = replica, .handler = on_stall_over, .owner = job});
}

bool deployment_hang(Job *job, Part part, FaultId fault) {
    const GpuRange gpus = part_tree_gpus(job->context->cluster, part);
    bool taken = false;
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++) {
        const Seat seat = job->placement.roster->seats[gpu];
        ReplicaNote *note =
            seat.job == job_index(job) ? &deployment_of(job)->replicas[deployment_replica_of(job, seat.rank)] : NULL;
        if (!note || note->state != REPLICA_UP)
            continue;
        deployment_stall(job, seat.rank, job->context->hang_timeout_s);
        note->hang = fault;
        taken = note->hangs = true;
    }
    return taken;
}

void deployment_end_stalls(Job *job) {
    Deployment *deployment = deployment_of(job);
    size_t kept = 0;
    LIST_EACH (replica, deployment->stalled) {
        const ReplicaNote *note = &deployment->replicas[*replica];
        if (note->state != REPLICA_STALLED)
            continue;
        const Speed links = replica_links_speed(&deployment->links, *replica);
        if ((note->hangs && faults_is_active(job->context->faults, note->hang)) ||
            !deployment_is_whole(job, *replica) || isinf(links.link_token_s + links.send_byte_s)) {
            deployment->stalled.items[kept++] = *replica;
            continue;
        }
        NOTE(job, "resumed", "%s goes on, with nothing lost but the time", deployment_name(job, *replica).text);
        deployment_enter(job, *replica, REPLICA_UP, 0);
    }
    deployment->stalled.count = kept;
}
