/* How fast each replica runs on its GPUs and links, and what the job's capacity loses to each cause. */
#include "models/jobs/serving/deployment.h"

#include "models/cluster/conditions.h"
#include "models/jobs/job_size.h"

#include <string.h>

#define USUAL_RANK_BATCH 32.0
#define ROUNDING 1e-9
/* A replica that has lost a port is given up first, which may let those that only sent to it go on. */
#define A_MOMENT_S 1e-6

/* The slowest replica of each duty, alone on `fabric`, which is then destroyed. */
static void find_link_speeds(const Serving *serving, Fabric *fabric, const GpuId *ranks, Speed speeds[DUTIES]) {
    ReplicaLinks links = replica_links_create(serving, fabric, traffic_add_tenant(fabric->traffic));
    replica_links_find_slowest(&links, ranks, speeds);
    traffic_abandon(fabric->traffic);
    replica_links_destroy(&links);
    fabric_destroy(fabric);
}

void deployment_find_nominal(const Job *job, Deployment *deployment) {
    const Serving *serving = deployment->serving;
    Roster roster = job_size_healthy_roster(job->fabric, job->spec.request);
    Placement placement = placement_create(job->spec.request, 0, &roster);
    REQUIRE(placement_complete(&placement) == PLACEMENT_NEW);
    find_link_speeds(serving, fabric_create_ideal(job->fabric), placement.ranks.items, deployment->nominal);
    if (job->fabric->wiring.spec.routing == ROUTING_ECMP)
        find_link_speeds(serving, fabric_create_collision_free(job->fabric), placement.ranks.items,
                         deployment->collision_free);
    else
        memcpy(deployment->collision_free, deployment->nominal, sizeof deployment->nominal);
    if (job->fabric->recabling_share > 0 && job->fabric->recabling_share < 1)
        find_link_speeds(serving, fabric_create_recabling(job->fabric), placement.ranks.items, deployment->recabling);
    else
        memcpy(deployment->recabling, deployment->nominal, sizeof deployment->nominal);
    for (Duty duty = 0; duty <= (Duty)serving_is_split(serving); duty++)
        deployment->iterations[duty] = iteration_create(serving, duty);
    placement_destroy(&placement);
    roster_destroy(&roster);
}

void deployment_follow_fabric(const Job *job) {
    deployment_find_nominal(job, deployment_of(job));
    for (uint32_t replica = 0; replica < deployment_of(job)->placed; replica++)
        worklist_add(&deployment_of(job)->changed, replica);
}

LiveReplicas deployment_nominal(const Job *job) {
    const double clock =
        job->spec.pool->clocks.gpus[job->placement.ranks.count ? job->placement.ranks.items[0].index : 0].configured;
    LiveReplicas live_replicas = {.replicas = {0}};
    for (Duty duty = 0; duty < DUTIES; duty++) {
        live_replicas.replicas[duty] = serving_of(job)->shapes[duty].replicas;
        live_replicas.speeds[duty] = deployment_of(job)->nominal[duty];
        live_replicas.speeds[duty].clock = clock;
    }
    return live_replicas;
}

void deployment_note(Job *job, uint32_t rank) {
    worklist_add(&deployment_of(job)->changed, deployment_replica_of(job, rank));
}

/* The work by which a replica's capacity is judged: a moderate batch, with the prompts that keep it full. */
static Batch usual_batch(const Serving *serving, const Iteration *iteration, Duty duty) {
    const Lengths mean = serving->demand.mean;
    const double ranks = iteration->shape.attention_dp,
                 sequences = duty == DUTY_PREFILL ? 0
                                                  : fmin(USUAL_RANK_BATCH * ranks,
                                                         iteration_slots(iteration, serving, mean.input + mean.output)),
                 prompts = duty == DUTY_PREFILL        ? ranks
                           : serving_is_split(serving) ? 0
                                                       : sequences / mean.output;
    return (Batch){.sequences = sequences,
                   .lookback = iteration_lookback(iteration, sequences, mean.input + mean.output / 2),
                   .prompts = prompts,
                   .tokens = prompts * mean.input,
                   .attention_s = prompts * iteration_attention_s(iteration, 0, mean.input)};
}

/* A prefill replica is held up by its links too. */
static double work_s(const Iteration *iteration, const Speed *speed, const Batch *batch) {
    return fmax(iteration_price(iteration, speed, batch).time_s, iteration_send_s(iteration, speed, batch->tokens));
}

/* On healthy GPUs at that clock, with the links of `speed`. */
static double work_at_s(const Iteration *iteration, Speed speed, double clock, const Batch *batch) {
    speed.health = 1;
    speed.clock = clock;
    return work_s(iteration, &speed, batch);
}

/* Each cause is added to those before it. */
static void measure(Job *job, uint32_t replica, ReplicaNote *note) {
    Deployment *deployment = deployment_of(job);
    const Pool *pool = job->spec.pool;
    const Duty duty = serving_duty_of(deployment->serving, replica);
    const GpuId *gpus = deployment_gpus_of(job, replica);
    const Iteration *iteration = &deployment->iterations[duty];
    const Batch batch = usual_batch(deployment->serving, iteration, duty);
    GpuClock clock = {0};
    double health = 1;
    uint32_t slowest = 0;
    for (uint32_t at = 0; at < shape_gpus(&iteration->shape); at++) {
        const uint32_t gpu = gpus[at].index;
        const double own = conditions_health(pool->conditions, PART_GPU, gpu);
        if (at == 0 || own * pool->clocks.gpus[gpu].actual < health * clock.actual) {
            health = own;
            slowest = gpu;
            clock = pool->clocks.gpus[gpu];
        }
    }
    const struct {
        LostCause cause;
        double health, clock;
    } steps[] = {{.cause = LOST_NETWORK, .health = 1, .clock = clock.configured},
                 {.cause = LOST_SLOW_GPU, .health = health, .clock = clock.configured},
                 {.cause = LOST_POWER, .health = health, .clock = clock.capped},
                 {.cause = LOST_THERMAL, .health = health, .clock = clock.actual}};
    const double nominal_s = work_at_s(iteration, deployment->collision_free[duty], clock.configured, &batch),
                 recabling_s = fmin(work_at_s(iteration, deployment->recabling[duty], clock.configured, &batch),
                                    work_at_s(iteration, note->speed, clock.configured, &batch)),
                 routed_s =
                     fmin(work_at_s(iteration, deployment->nominal[duty], clock.configured, &batch), recabling_s);
    deployment->cap_slowdown = fmax(deployment->cap_slowdown,
                                    1 - work_at_s(iteration, deployment->collision_free[duty], 1, &batch) / nominal_s);
    note->lost[LOST_COLLISIONS] = fmax(0, 1 - nominal_s / routed_s);
    note->lost[LOST_RECABLING] = fmin(1, nominal_s / routed_s) - fmin(1, nominal_s / recabling_s);
    double left = 1 - note->lost[LOST_COLLISIONS] - note->lost[LOST_RECABLING];
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        note->speed.health = steps[i].health;
        note->speed.clock = steps[i].clock;
        note->lost[steps[i].cause] = fmax(0, left - nominal_s / work_s(iteration, &note->speed, &batch));
        left -= note->lost[steps[i].cause];
    }
    deployment->longest_send_s =
        fmax(deployment->longest_send_s,
             iteration->shape.attention_dp *
                 iteration_send_s(iteration, &note->speed, deployment->serving->demand.mean.input));
    if (note->lost[LOST_SLOW_GPU] > deployment->worst_slow_share) {
        deployment->worst_slow_share = note->lost[LOST_SLOW_GPU];
        deployment->slowest = (GpuId){.index = slowest};
    }
}

/* `sign` is 1 or -1. */
static void count(Deployment *deployment, uint32_t replica, double sign) {
    const ReplicaNote *note = &deployment->replicas[replica];
    const Duty duty = serving_duty_of(deployment->serving, replica);
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++)
        deployment->lost_gpus[cause] += sign * note->lost[cause] * shape_gpus(&deployment->serving->shapes[duty]);
    deployment->sums.replicas[duty] += sign * note->counted_up;
}

static void follow(Job *job, uint32_t replica) {
    static const LostCause causes[] = {
        [REPLICA_OUT] = LOST_WAITING, [REPLICA_LOADING] = LOST_RESTART, [REPLICA_STALLED] = LOST_NETWORK};
    Deployment *deployment = deployment_of(job);
    ReplicaNote *note = &deployment->replicas[replica];
    const Speed links = replica_links_speed(&deployment->links, replica);
    const uint32_t rank = deployment_ranks_of(job, replica).first;
    if (note->state == REPLICA_UP &&
        (isinf(links.link_token_s + links.send_byte_s) || !deployment_is_whole(job, replica))) {
        if (faults_flapping(job->context->faults))
            deployment_stall(job, rank, job->context->retry_window_s + A_MOMENT_S * deployment_is_whole(job, replica));
        else
            deployment_lose(job, rank, "to a fault in the fabric");
    }
    count(deployment, replica, -1);
    *note = (ReplicaNote){.state = note->state,
                          .until = note->until,
                          .hangs = note->hangs,
                          .hang = note->hang,
                          .counted_up = note->state == REPLICA_UP};
    if (note->counted_up) {
        note->speed = links;
        measure(job, replica, note);
    } else {
        note->lost[note->hangs ? LOST_DETECT : causes[note->state]] = replica < deployment->placed;
    }
    count(deployment, replica, 1);
    deployment_tell_requests(deployment, replica);
}

static void set_pace(Job *job) {
    job->pace = (Pace){.actual_s = NAN, .gpus = job->pace.gpus, .credited = 1};
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++) {
        const double share = deployment_of(job)->lost_gpus[cause] / job->pace.gpus;
        job->pace.lost[cause] = share > ROUNDING ? share : 0;
        job->pace.credited = fmax(0, job->pace.credited - job->pace.lost[cause]);
    }
}

bool deployment_price(Job *job) {
    Deployment *deployment = deployment_of(job);
    for (uint32_t replica; traffic_next_change(job->fabric->traffic, job->tenant, &replica);)
        worklist_add(&deployment->changed, replica);
    deployment_end_stalls(job);
    if (!deployment->changed.pending.count)
        return false;
    if (job_is_present(job))
        deployment_advance(job);
    deployment_note_size(job);
    deployment->lost_some = false;
    LIST_EACH (replica, deployment->changed.pending)
        follow(job, *replica);
    worklist_clear(&deployment->changed);
    set_pace(job);
    return deployment->lost_some;
}
