#include "models/jobs/serving/rehearsal.h"

#include "models/jobs/job_size.h"
#include "models/jobs/serving/serving_reading.h"
#include "models/workload/serving/balance.h"
#include "models/workload/serving/excerpt.h"
#include "models/workload/serving/replica_links.h"
#include "models/workload/serving/sample.h"

#define PLAINLY_OVERLOADED 1.25 /* of the capacity in closed form, beyond which a sample is not worth taking */
#define HOPELESS 1.5            /* times the late requests that are allowed, since their total is only foreseen */
#define HEADROOM 1.04           /* over the peak: its band is 3% wide, and a sample is not exact */
#define ENDLESS_USERS 1e9
/* Work is counted in requests. */
#define CHUNK_EFFORT 0.25 /* a pass over a chunk of a prompt */
#define GPU_EFFORT 2.0    /* placing and routing a GPU */
#define SAMPLE_EFFORT 2.0 /* a sample settles for about as long as it measures */

enum { LOOKS_IN_REPLAY = 50 };

struct Rehearsal {
    RehearsalSetup setup;
    Roster shared, empty; /* with the other jobs, and without */
    uint32_t other_jobs;
    Fabric *fabric;
    TenantId tenant;
    Excerpt of_trace; /* zeroed until it is needed */
    double effort;
};

Rehearsal *rehearsal_create(RehearsalSetup setup) {
    Rehearsal *rehearsal = NEW(Rehearsal, 1);
    *rehearsal = (Rehearsal){.setup = setup,
                             .shared = roster_create(setup.job->pool),
                             .empty = roster_create(setup.job->pool),
                             .fabric = fabric_create_ideal(setup.fabric)};
    if (setup.job->request.most_gpus) {
        roster_destroy(&rehearsal->empty);
        rehearsal->empty = job_size_healthy_roster(setup.fabric, setup.job->request);
    }
    rehearsal->tenant = traffic_add_tenant(rehearsal->fabric->traffic);
    return rehearsal;
}

void rehearsal_destroy(Rehearsal *rehearsal) {
    roster_destroy(&rehearsal->shared);
    roster_destroy(&rehearsal->empty);
    fabric_destroy(rehearsal->fabric);
    free(rehearsal);
}

double rehearsal_effort(const Rehearsal *rehearsal) {
    return rehearsal->effort;
}

void rehearsal_leave_room(Rehearsal *rehearsal, const JobSpec *other, bool comes_first) {
    const JobSpec *own = rehearsal->setup.job;
    const bool takes_the_rest = !other->gpus && !comes_first;
    const bool is_ahead = other->priority > own->priority || other->arrival_s < own->arrival_s ||
                          (other->arrival_s == own->arrival_s && comes_first),
               matters = job_spec_is_standing(other) || (rehearsal->setup.heeds_passing_jobs && is_ahead);
    if (other->pool != own->pool || !other->request.most_gpus || other->priority < own->priority || !matters)
        return;
    Request request = other->request;
    request.least_gpus = request.most_gpus = takes_the_rest ? request.unit : request.most_gpus;
    Placement placement = placement_create(request, ++rehearsal->other_jobs, &rehearsal->shared);
    placement_complete(&placement);
    placement_destroy(&placement);
}

/* It has no ranks if there is no room. */
static Placement place(const Rehearsal *rehearsal, const Serving *serving, Roster *roster) {
    Request request = {.stages = 1, .reach = REACH_DOMAIN};
    serving_shape_request(rehearsal->setup.job->pool, serving, &request);
    request.least_gpus = request.most_gpus = serving_gpus(serving);
    Placement placement = placement_create(request, 0, roster);
    placement_complete(&placement);
    return placement;
}

static void vacate(Placement *placement) {
    placement_release(placement);
    placement_destroy(placement);
}

bool rehearsal_has_room(Rehearsal *rehearsal, const Serving *serving) {
    Placement placement = place(rehearsal, serving, &rehearsal->shared);
    const bool has_room = placement.ranks.count > 0;
    vacate(&placement);
    return has_room;
}

bool rehearsal_find_speeds(Rehearsal *rehearsal, const Serving *serving, Speed speeds[DUTIES]) {
    Serving fewer = *serving;
    Placement placement = place(rehearsal, &fewer, &rehearsal->empty);
    while (!placement.ranks.count) {
        vacate(&placement);
        if (fewer.shapes[DUTY_DECODE].replicas == 1 && fewer.shapes[DUTY_PREFILL].replicas <= 1)
            return false;
        for (Duty duty = 0; duty < DUTIES; duty++)
            fewer.shapes[duty].replicas = divide_up(fewer.shapes[duty].replicas, 2);
        placement = place(rehearsal, &fewer, &rehearsal->empty);
    }
    ReplicaLinks links = replica_links_create(&fewer, rehearsal->fabric, rehearsal->tenant);
    replica_links_find_slowest(&links, placement.ranks.items, speeds);
    for (uint32_t replica = 0; replica < serving_replicas(&fewer); replica++)
        replica_links_route(&links, replica, NULL);
    bool *none_takes_part = NEW(bool, serving_replicas(&fewer));
    replica_links_route_caches(&links, placement.ranks.items, none_takes_part);
    double slowest = 1; /* halls may have different caps */
    LIST_EACH (gpu, placement.ranks)
        slowest = fmin(slowest, rehearsal->setup.job->pool->clocks.gpus[gpu->index].configured);
    for (Duty duty = 0; duty < DUTIES; duty++)
        speeds[duty].clock = slowest;
    rehearsal->effort += GPU_EFFORT * serving_gpus(&fewer);
    free(none_takes_part);
    replica_links_destroy(&links);
    vacate(&placement);
    return true;
}

static RandomStream requests_stream(const Rehearsal *rehearsal) {
    return random_stream(rehearsal->setup.seed, "requests", rehearsal->setup.job->name);
}

static double effort_of(const Serving *serving, const Tally *tally) {
    return tally->sums[SUM_ARRIVED] +
           CHUNK_EFFORT * (tally->sums[SUM_INPUT] - tally->sums[SUM_REUSED]) / serving->chunk;
}

static double count_late(const Tally *tally) {
    const double *sums = tally->sums;
    return sums[SUM_JUDGED] - sums[SUM_WITHIN_TARGET] + sums[SUM_TIMED_OUT] + sums[SUM_TOO_LONG];
}

/* If no request has ended, nothing shows that the target is held. */
static Showing showing_of(const Tally *tally, double overdue) {
    const double late = count_late(tally) + overdue, all = late + tally->sums[SUM_WITHIN_TARGET];
    return (Showing){.late = all > 0 ? late / all : 1,
                     .is_empty = all == 0,
                     .ttft_s = tally_percentile_s(tally, LATENCY_FIRST, 0.99),
                     .itl_s = tally_percentile_s(tally, LATENCY_BETWEEN, 0.99)};
}

static Showing replay(Rehearsal *rehearsal, const Serving *whole, const Speed *speeds, const Excerpt *excerpt,
                      double allowed_late) {
    const double opened_s = rehearsal->setup.from_s, step_s = excerpt->busy_s / LOOKS_IN_REPLAY,
                 hopeless = HOPELESS * allowed_late * excerpt->requests + 1;
    Serving serving = *whole;
    serving.demand.trace.count -= excerpt->skipped;
    Tally *tally = NEW(Tally, 1);
    Fleet *fleet =
        fleet_create((FleetSetup){.serving = &serving, .tally = tally, .stream = requests_stream(rehearsal)});
    fleet_limit_stretches(fleet, step_s);
    fleet_advance(fleet, clock_after(0, opened_s));
    for (uint32_t replica = 0; replica < serving_replicas(&serving); replica++)
        fleet_set_speed(fleet, replica, &speeds[serving_duty_of(&serving, replica)]);
    fleet_open(fleet);
    bool given_up = false;
    for (int look = 1; look < LOOKS_IN_REPLAY && !given_up; look++) {
        fleet_advance(fleet, clock_after(0, opened_s + excerpt->from_s + look * step_s));
        given_up = count_late(tally) + fleet_overdue(fleet) > hopeless;
    }
    if (!given_up)
        fleet_advance(fleet, clock_after(0, opened_s + excerpt->until_s));
    const Showing showing = showing_of(tally, fleet_overdue(fleet));
    rehearsal->effort += effort_of(&serving, tally);
    fleet_destroy(fleet);
    free(tally);
    return showing;
}

/* At `per_s` requests a second, unless the service has a fixed number of users. */
static Showing sample(Rehearsal *rehearsal, const Serving *serving, const Speed *speeds, double per_s) {
    const double replicas = serving->shapes[DUTY_DECODE].replicas, users = serving->demand.concurrency;
    const LiveReplicas live = {.replicas = {replicas, serving->shapes[DUTY_PREFILL].replicas},
                               .speeds = {speeds[DUTY_DECODE], speeds[DUTY_PREFILL]}};
    if (per_s > PLAINLY_OVERLOADED * balance_find(serving, speeds, ENDLESS_USERS).requests_per_s)
        return (Showing){.late = 1, .ttft_s = NAN, .itl_s = NAN};
    Sample *taken = users > 0 ? sample_with_users(serving, &live, users / replicas, requests_stream(rehearsal))
                              : sample_at_rate(serving, &live, per_s / replicas, requests_stream(rehearsal));
    const Showing showing = showing_of(&taken->tally, 0);
    rehearsal->effort += SAMPLE_EFFORT * effort_of(serving, &taken->tally);
    free(taken);
    return showing;
}

/* No more are late at a lower load than at a higher one. So it can stop once the rest cannot change the answer. */
static Showing sample_bands(Rehearsal *rehearsal, const Serving *serving, const Speed *speeds, const LoadBands *loads,
                            Standard standard) {
    Showing whole = {0};
    double share_left = 1;
    for (const LoadBand *band = loads->bands; band < loads->bands + LOAD_BANDS; band++) {
        if (band->requests == 0)
            continue;
        const Showing own = sample(rehearsal, serving, speeds, band->per_s * (standard.at_peak ? HEADROOM : 1));
        const double at_most = whole.late + share_left * own.late, share = band->requests / loads->requests;
        if (share_left == 1)
            whole = (Showing){.ttft_s = own.ttft_s, .itl_s = own.itl_s};
        const bool is_settled = at_most <= standard.allowed_late || standard.at_peak;
        whole.late = is_settled ? at_most : whole.late + share * own.late;
        share_left -= share;
        if (is_settled || whole.late > standard.allowed_late)
            break;
    }
    return whole;
}

bool rehearsal_replays_whole(const Rehearsal *rehearsal, const Serving *serving) {
    const RehearsalSetup *setup = &rehearsal->setup;
    const Demand *demand = &serving->demand;
    if (demand->file || demand->concurrency)
        return demand->file && (double)demand->trace.count <= setup->most_replayed;
    return load_bands_find(demand, setup->from_s, setup->until_s).requests <= setup->most_replayed;
}

Showing rehearsal_play(Rehearsal *rehearsal, const Serving *serving, const Speed speeds[DUTIES], Standard standard) {
    const RehearsalSetup *setup = &rehearsal->setup;
    const Demand *demand = &serving->demand;
    const double run_s = setup->until_s - setup->from_s;
    if (demand->file) {
        if (rehearsal->of_trace.until_s == 0)
            rehearsal->of_trace = excerpt_of_trace(&demand->trace, run_s, setup->most_replayed);
        return replay(rehearsal, serving, speeds, &rehearsal->of_trace, standard.allowed_late);
    }
    if (demand->concurrency) {
        const double per_s = balance_find(serving, speeds, demand->concurrency).requests_per_s;
        const Excerpt excerpt = excerpt_of_users(demand, per_s, run_s, setup->most_replayed);
        return excerpt.until_s == run_s || demand->rounds
                   ? replay(rehearsal, serving, speeds, &excerpt, standard.allowed_late)
                   : sample(rehearsal, serving, speeds, 0);
    }
    const LoadBands loads = load_bands_find(demand, setup->from_s, setup->until_s);
    const Excerpt all = {.requests = loads.requests, .busy_s = run_s, .until_s = run_s};
    return loads.requests <= setup->most_replayed ? replay(rehearsal, serving, speeds, &all, standard.allowed_late)
                                                  : sample_bands(rehearsal, serving, speeds, &loads, standard);
}
