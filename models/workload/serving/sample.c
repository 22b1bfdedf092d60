#include "models/workload/serving/sample.h"

#include "models/workload/serving/balance.h"
#include "models/workload/serving/miniature.h"

/* A sample with a fixed number of users has as many replicas as hold about this many. */
#define USUAL_USERS 3072.0
#define MOST_SLOTS 16384.0
#define MOST_REPLICAS 8.0
/* A larger fleet evens out more of the chance in its arrivals. So a sample at a rate has as many of the job's replicas
 * as it can afford: those that run about this many requests at once. */
#define ROUGH_RUNNING 1024.0
#define PRECISE_RUNNING 16384.0
#define MOST_REPLICAS_AT_A_RATE 256.0
#define REQUESTS_WITH_USERS 20000.0
#define REQUESTS_AT_A_RATE 10000.0
#define PRECISE_ERROR 0.004
/* Users for each place in the batch that keep every queue from running dry. */
#define SATURATING 1.5
#define PAST_THE_PEAK 0.9 /* of the best rate so far */

RandomStream sample_stream(void) {
    return random_stream(0, "samples", "");
}

static bool reuses_prefixes(const Serving *serving) {
    return serving->prefix_cache && (serving->demand.mean_calls > 1 || serving->demand.trace.blocks.tree.count);
}

/* For `users` on each replica. Prefixes take more replicas, because it matters that a request may miss its own. */
static Miniature shrink(const Serving *serving, const LiveReplicas *live_replicas, double users) {
    return miniature_create(serving, live_replicas,
                            fmin(MOST_REPLICAS, (reuses_prefixes(serving) ? MOST_SLOTS : USUAL_USERS) / users));
}

static Sample *run_with_users(Miniature *small, double users, RandomStream stream) {
    Demand *demand = &small->serving.demand;
    demand->concurrency = (uint32_t)fmax(1, fmin(MINIATURE_MOST_USERS, round(users)));
    const double per_s = balance_find(&small->serving, small->speeds, demand->concurrency).requests_per_s;
    return miniature_run(small, (MiniatureRun){.requests_per_s = per_s,
                                               .stay_s = demand->concurrency / per_s * demand->mean_calls,
                                               .least_requests = REQUESTS_WITH_USERS,
                                               .stream = stream});
}

Sample *sample_with_users(const Serving *serving, const LiveReplicas *live_replicas, double users,
                          RandomStream stream) {
    Miniature small = shrink(serving, live_replicas, users);
    return run_with_users(&small, users * small.replicas, stream);
}

double sample_per_s(const Sample *sample) {
    return (sample->tally.sums[SUM_SERVED] + sample->tally.sums[SUM_TOO_LONG]) / sample->seconds / sample->replicas;
}

/* A full batch leaves no cache for prefixes, so fewer users may be served faster. */
static Sample *run_with_best_users(Miniature *small, double users, RandomStream stream) {
    Sample *best = run_with_users(small, users, stream);
    for (bool goes_on = reuses_prefixes(&small->serving); goes_on && (users /= SATURATING) > small->replicas;) {
        Sample *next = run_with_users(small, users, stream);
        const bool better = sample_per_s(next) > sample_per_s(best);
        goes_on = sample_per_s(next) > PAST_THE_PEAK * sample_per_s(best);
        free(better ? best : next);
        best = better ? next : best;
    }
    return best;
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

/* With every batch full, each replica serves what it can whatever the others do, so their mean speed will do. */
static Miniature without_pauses(const Serving *serving, const LiveReplicas *live_replicas) {
    const LiveReplicas alike = live_replicas_alike(live_replicas);
    const Miniature least = miniature_create(serving, &alike, 1);
    Miniature small = shrink(serving, &alike, saturating_users(&least) / least.replicas);
    small.serving.demand.think = (Distribution){0};
    small.serving.demand.mean_think_s = 0;
    return small;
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
    Miniature small = without_pauses(serving, live_replicas);
    return without_queue(serving, run_with_best_users(&small, saturating_users(&small), stream));
}

Sample *sample_in_overload(const Serving *serving, const LiveReplicas *live_replicas, double refused_share,
                           RandomStream stream) {
    Miniature small = without_pauses(serving, live_replicas);
    demand_cut_chains(&small.serving.demand, refused_share);
    return without_queue(serving, run_with_users(&small, saturating_users(&small), stream));
}

double sample_stay_s(const Serving *serving, const LiveReplicas *live_replicas, double requests_per_s) {
    const LiveReplicas alike = live_replicas_alike(live_replicas);
    const Miniature small = miniature_create(serving, &alike, 1);
    const double per_s = requests_per_s * small.replicas, slots = balance_slots(&small.serving);
    double users = 1, served_per_s = balance_find(&small.serving, small.speeds, users).requests_per_s;
    while (served_per_s < per_s && users < slots + served_per_s * serving->demand.mean_think_s) {
        const double more_per_s = balance_find(&small.serving, small.speeds, users * SATURATING).requests_per_s;
        if (more_per_s <= served_per_s * (1 + 1e-6)) /* prefill is the limit, and further users would only queue */
            break;
        users *= SATURATING;
        served_per_s = more_per_s;
    }
    return users / served_per_s * serving->demand.mean_calls; /* by Little's law */
}

/* `run` has all but what follows from the load. */
static Sample *run_at_rate(const Serving *serving, const LiveReplicas *live_replicas, double requests_per_s,
                           double most_running, MiniatureRun run) {
    run.stay_s = sample_stay_s(serving, live_replicas, requests_per_s);
    const double running = requests_per_s / serving->demand.mean_calls * run.stay_s;
    const double wanted =
        fmin(MOST_REPLICAS_AT_A_RATE, fmax(most_running / running, fmin(MOST_REPLICAS, MOST_SLOTS / running)));
    Miniature small = miniature_create(serving, live_replicas, wanted);
    run.requests_per_s = requests_per_s * small.replicas;
    run.least_requests = REQUESTS_AT_A_RATE;
    small.serving.demand.rate = run.requests_per_s / serving->demand.mean_calls;
    return miniature_run(&small, run);
}

Sample *sample_at_rate(const Serving *serving, const LiveReplicas *live_replicas, double requests_per_s,
                       RandomStream stream) {
    return run_at_rate(serving, live_replicas, requests_per_s, ROUGH_RUNNING, (MiniatureRun){.stream = stream});
}

Sample *sample_precisely(const Serving *serving, const LiveReplicas *live_replicas, double requests_per_s,
                         RandomStream stream) {
    return run_at_rate(serving, live_replicas, requests_per_s, PRECISE_RUNNING,
                       (MiniatureRun){.error = PRECISE_ERROR, .stream = stream});
}

double sample_ended(const Sample *sample) {
    const double *sums = sample->tally.sums;
    return fmax(1, sums[SUM_SERVED] + sums[SUM_TIMED_OUT] + sums[SUM_TOO_LONG]);
}

double sample_within_share(const Sample *sample) {
    return sample->tally.sums[SUM_WITHIN_TARGET] / sample_ended(sample);
}

double sample_followed_share(const Sample *sample) {
    return fmin(sample->tally.sums[SUM_FOLLOWED], sample_ended(sample) - 1) / sample_ended(sample);
}

double sample_calls_of_a_user(const Sample *sample, const Demand *demand) {
    const double *sums = sample->tally.sums;
    return sums[SUM_TIMED_OUT] + sums[SUM_TOO_LONG] > 0 ? 1 / (1 - sample_followed_share(sample)) : demand->mean_calls;
}
