#include "models/workload/serving/sample.h"

#include "models/workload/serving/balance.h"

#define MOST_SLOTS 16384.0
#define MOST_REPLICAS 8.0
#define LEAST_REQUESTS 20000.0
#define MOST_USERS 2e5
/* In units of the time that a user stays. */
#define SETTLING_STAYS 4.0
#define MEASURED_STAYS 4.0
/* Users for each place in the batch that keep every queue from running dry. */
#define SATURATING 1.5
#define PAST_THE_PEAK 0.9 /* of the best rate so far */

/* The job on a few replicas. Their number cannot keep the ratio of prefill to decode exactly, so the prefill replicas
 * make up the difference in speed. */
typedef struct {
    Serving serving;
    Speed speeds[DUTIES];
    double replicas;
} Miniature;

static Miniature shrink(const Serving *serving, const LiveReplicas *live_replicas) {
    Miniature small = {.serving = *serving,
                       .speeds = {live_replicas->speeds[DUTY_DECODE], live_replicas->speeds[DUTY_PREFILL]}};
    const double ratio = live_replicas->replicas[DUTY_PREFILL] / live_replicas->replicas[DUTY_DECODE];
    const double wanted =
        fmax(1, fmin(MOST_REPLICAS, MOST_SLOTS * serving->shapes[DUTY_DECODE].replicas / balance_slots(serving)));
    small.replicas = fmin(live_replicas->replicas[DUTY_DECODE], fmax(floor(wanted), ratio > 0 ? ceil(1 / ratio) : 0));
    small.serving.shapes[DUTY_DECODE].replicas = (uint32_t)small.replicas;
    if (ratio > 0) {
        const double prefill = round(small.replicas * ratio);
        const double faster = small.replicas * ratio / prefill;
        Speed *speed = &small.speeds[DUTY_PREFILL];
        small.serving.shapes[DUTY_PREFILL].replicas = (uint32_t)prefill;
        *speed = (Speed){.health = speed->health * faster,
                         .clock = speed->clock,
                         .link_token_s = speed->link_token_s / faster,
                         .link_latency_s = speed->link_latency_s / faster,
                         .send_byte_s = speed->send_byte_s / faster};
    }
    small.serving.demand.swing = 0;
    small.serving.demand.rounds = 0;
    small.serving.demand.surges.count = 0;
    return small;
}

static Sample *run(const Miniature *small, double requests_per_s, double stay_s, RandomStream stream) {
    const Serving *serving = &small->serving;
    Sample *sample = NEW(Sample, 1);
    const double settling_s = fmin(SETTLING_STAYS * stay_s, LONGEST_TIME_S / 4);
    const double seconds = fmin(fmax(MEASURED_STAYS * stay_s, LEAST_REQUESTS / requests_per_s), LONGEST_TIME_S / 4);
    Fleet *fleet = fleet_create((FleetSetup){.serving = serving, .tally = &sample->tally, .stream = stream});
    fleet_limit_stretches(fleet, seconds / 1000);
    for (uint32_t replica = 0; replica < serving_replicas(serving); replica++)
        fleet_set_speed(fleet, replica, &small->speeds[serving_duty_of(serving, replica)]);
    fleet_open(fleet);
    fleet_advance(fleet, clock_after(0, settling_s));
    *sample = (Sample){.seconds = seconds,
                       .replicas = small->replicas,
                       .users = serving->demand.concurrency,
                       .is_full = serving->demand.concurrency == MOST_USERS};
    fleet_advance(fleet, clock_after(0, settling_s + seconds));
    fleet_destroy(fleet);
    return sample;
}

static Sample *run_with_users(Miniature *small, double users, RandomStream stream) {
    small->serving.demand.concurrency = (uint32_t)fmax(1, fmin(MOST_USERS, round(users)));
    const double per_s = balance_find(&small->serving, small->speeds, small->serving.demand.concurrency).requests_per_s;
    return run(small, per_s, small->serving.demand.concurrency / per_s * small->serving.demand.mean_calls, stream);
}

Sample *sample_with_users(const Serving *serving, const LiveReplicas *live_replicas, double users,
                          RandomStream stream) {
    Miniature small = shrink(serving, live_replicas);
    return run_with_users(&small, users * small.replicas, stream);
}

double sample_per_s(const Sample *sample) {
    return (sample->tally.sums[SUM_SERVED] + sample->tally.sums[SUM_TOO_LONG]) / sample->seconds / sample->replicas;
}

/* A full batch leaves no cache for prefixes, so fewer users may be served faster. */
static Sample *run_with_best_users(Miniature *small, double users, RandomStream stream) {
    const Demand *demand = &small->serving.demand;
    const bool reuses = small->serving.prefix_cache && (demand->mean_calls > 1 || demand->trace.blocks.tree.count);
    Sample *best = run_with_users(small, users, stream);
    for (bool goes_on = reuses; goes_on && (users /= SATURATING) > small->replicas;) {
        Sample *next = run_with_users(small, users, stream);
        const bool better = sample_per_s(next) > sample_per_s(best);
        goes_on = sample_per_s(next) > PAST_THE_PEAK * sample_per_s(best);
        free(better ? best : next);
        best = better ? next : best;
    }
    return best;
}

static Miniature without_pauses(Miniature small) {
    small.serving.demand.think = (Distribution){0};
    small.serving.demand.mean_think_s = 0;
    return small;
}

static double saturating_users(const Miniature *small) {
    const Serving *serving = &small->serving;
    /* Where prefill is the limit, the batch never fills. */
    const Balance full = balance_find(serving, small->speeds, SATURATING * balance_slots(serving) + MOST_SLOTS);
    const Balance alone = balance_find(serving, small->speeds, 1);
    const double before_decode = 2 * full.requests_per_s * alone.ttft_s +
                                 4.0 * serving_replicas(serving) * serving->shapes[DUTY_PREFILL].attention_dp *
                                     fmax(1, serving->chunk / serving->demand.mean.input);
    return SATURATING * full.running + before_decode + 2 * small->replicas;
}

/* The queue in such a sample is only there to keep the batches full, so it is taken out of the sums. */
static Sample *without_queue(const Serving *serving, Sample *sample) {
    double *sums = sample->tally.sums;
    sums[SUM_STARTED_S] =
        fmax(sums[SUM_STARTED] * serving->engine->frontend_s, sums[SUM_STARTED_S] - sums[SUM_WAITING_S]);
    sums[SUM_PRESENT_S] -= sums[SUM_WAITING_S];
    sums[SUM_WAITING_S] = 0;
    sums[SUM_WITHIN_TARGET] =
        tally_mean_s(&sample->tally, LATENCY_BETWEEN) > serving->target.itl_s ? 0 : sums[SUM_JUDGED];
    return sample;
}

Sample *sample_at_capacity(const Serving *serving, const LiveReplicas *live_replicas, RandomStream stream) {
    Miniature small = without_pauses(shrink(serving, live_replicas));
    return without_queue(serving, run_with_best_users(&small, saturating_users(&small), stream));
}

Sample *sample_in_overload(const Serving *serving, const LiveReplicas *live_replicas, double refused_share,
                           RandomStream stream) {
    Miniature small = without_pauses(shrink(serving, live_replicas));
    demand_cut_chains(&small.serving.demand, refused_share);
    return without_queue(serving, run_with_users(&small, saturating_users(&small), stream));
}

Sample *sample_at_rate(const Serving *serving, const LiveReplicas *live_replicas, double requests_per_s,
                       RandomStream stream) {
    Miniature small = shrink(serving, live_replicas);
    const Demand *demand = &serving->demand;
    const double per_s = requests_per_s * small.replicas;
    small.serving.demand.rate = per_s / demand->mean_calls;
    double users = 1; /* by Little's law */
    while (users < SATURATING * balance_slots(&small.serving) &&
           balance_find(&small.serving, small.speeds, users).requests_per_s < per_s)
        users *= SATURATING;
    return run(&small, per_s,
               users / balance_find(&small.serving, small.speeds, users).requests_per_s * demand->mean_calls, stream);
}
