/* Which level runs a job's requests. */
#include "models/jobs/serving/deployment.h"

#include "models/workload/serving/balance.h"

#define MOST_AUTO_REQUESTS 5e6
#define MOST_FOLLOWED_USERS 1e6
#define LEAST_PACE 1e-9 /* of a replica that is up */

/* Without the spikes, so that a spike changes nothing before it. */
static double expected_requests(const Job *job, const Deployment *deployment) {
    const Serving *serving = deployment->serving;
    const Demand *demand = &serving->demand;
    const double seconds = job_spec_stay_s(&job->spec, job->context->duration_s);
    if (demand->rounds)
        return (double)demand->concurrency * demand->rounds * demand->mean_calls;
    if (demand->file)
        return (double)request_trace_count_within(&demand->trace, seconds);
    if (demand->concurrency)
        return seconds * balance_find(serving, deployment->nominal, demand->concurrency).requests_per_s;
    return seconds * demand->rate * demand->mean_calls;
}

static bool may_choose(const Job *job) {
    return serving_of(job)->detail == DETAIL_AUTO && !job->context->exact && !serving_of(job)->demand.file;
}

static RandomStream stream_of(const Job *job) {
    return random_stream(job->context->seed, "requests", job->spec.name);
}

void deployment_choose_level(const Job *job, Deployment *deployment) {
    const Serving *serving = deployment->serving;
    if (serving->detail == DETAIL_STEADY || serving->demand.concurrency > MOST_FOLLOWED_USERS ||
        (may_choose(job) && expected_requests(job, deployment) > MOST_AUTO_REQUESTS))
        deployment->steady = steady_create(serving, &deployment->tally, stream_of(job));
    else
        deployment->fleet = fleet_create((FleetSetup){
            .serving = serving, .tally = &deployment->tally, .stream = stream_of(job), .exact = job->context->exact});
}

void deployment_tell_requests(const Deployment *deployment, uint32_t replica) {
    const ReplicaNote *note = &deployment->replicas[replica];
    if (deployment->fleet) {
        fleet_set_speed(deployment->fleet, replica, replica_has_requests(note) ? &note->speed : NULL);
        return;
    }
    double pace = 1;
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++)
        pace -= note->lost[cause];
    steady_set_replica(deployment->steady, replica,
                       (ReplicaCondition){.has_requests = replica_has_requests(note),
                                          .speed = note->speed,
                                          .pace = note->counted_up ? fmax(LEAST_PACE, pace) : 0});
}

/* The first time, up to now, at which a spike is on that takes the requests beyond those that are followed. The fleet
 * has then been run up to that time. TIME_NEVER if there is none. */
static TimeNs run_until_too_many(const Job *job) {
    Deployment *deployment = deployment_of(job);
    const Demand *demand = &deployment->serving->demand;
    for (TimeNs at = deployment->advanced, until; at < job_now(job); at = until) {
        const double users_per_s = demand_rate(demand, at, &until);
        const double extra = (users_per_s - demand->rate * (1 + demand->swing)) * demand->mean_calls;
        const double requests = extra * clock_seconds(until - at);
        if (requests <= 0)
            continue;
        fleet_advance(deployment->fleet, at);
        if (deployment->tally.sums[SUM_ARRIVED] + requests > MOST_AUTO_REQUESTS)
            return at;
    }
    return TIME_NEVER;
}

static void turn_steady(const Job *job, TimeNs at) {
    Deployment *deployment = deployment_of(job);
    Fleet *fleet = deployment->fleet;
    deployment->fleet = NULL;
    deployment->steady = steady_create(deployment->serving, &deployment->tally, stream_of(job));
    for (uint32_t replica = 0; replica < deployment->placed; replica++)
        deployment_tell_requests(deployment, replica);
    steady_take_over(deployment->steady, fleet, deployment->opened, at);
    fleet_destroy(fleet);
}

void deployment_advance(const Job *job) {
    Deployment *deployment = deployment_of(job);
    if (deployment->fleet && deployment->open && deployment->serving->demand.surges.count && may_choose(job)) {
        const TimeNs at = run_until_too_many(job);
        if (at != TIME_NEVER)
            turn_steady(job, at);
    }
    if (deployment->fleet)
        fleet_advance(deployment->fleet, job_now(job));
    else
        steady_advance(deployment->steady, job_now(job));
    deployment->advanced = job_now(job);
}
