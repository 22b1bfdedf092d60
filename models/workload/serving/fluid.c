#include "models/workload/serving/fluid.h"

/* A passing condition, such as one step of a throttling clock, may borrow the samples of a similar one. */
#define PASSING_SHARE 0.01 /* of the time so far */
#define BACKLOG_STEPS 16
#define FALLING_BEHIND 0.03 /* of a sample's requests, left in its queues */

Fluid fluid_create(const Serving *serving, Tally *tally) {
    return (Fluid){.serving = serving, .tally = tally, .ladders = {.serving = serving, .tally = tally}};
}

void fluid_destroy(Fluid *fluid) {
    ladders_destroy(&fluid->ladders);
}

void fluid_set_replicas(Fluid *fluid, const LiveReplicas *live_replicas) {
    fluid->live_replicas = *live_replicas;
    fluid->own = fluid->ladder = NULL;
}

static double decoding(const Fluid *fluid) {
    return fluid->live_replicas.replicas[DUTY_DECODE];
}

/* For the next stretch of time. */
static void choose_ladder(Fluid *fluid, double users_per_s, double seconds) {
    if (!live_replicas_serve(&fluid->live_replicas, fluid->serving))
        return;
    if (!fluid->own)
        fluid->own = ladders_find(&fluid->ladders, &fluid->live_replicas);
    fluid->own->lasted_s += seconds;
    fluid->ladder = fluid->own;
    if (fluid->serving->demand.concurrency || fluid->own->at_capacity)
        return;
    const bool passes = fluid->backlog == 0 && fluid->own->lasted_s <= PASSING_SHARE * fluid->elapsed_s;
    Ladder *borrowed = passes ? ladders_similar(&fluid->ladders, fluid->own, users_per_s / decoding(fluid)) : NULL;
    if (borrowed)
        fluid->ladder = borrowed;
    else
        ladder_measure_capacity(&fluid->ladders, fluid->own);
}

/* Requests that meet what those of a rung's sample did. */
typedef struct {
    Rung *rung;
    double requests;
    double time_share; /* of the replicas' time, that this rung stands for */
    bool queued;       /* in a backlog first, for `wait_s` */
    double wait_s;
} Portion;

/* Most sums grow with the requests. The cache is space: the replicas hold what the sample's did, for as long as they
 * are needed, and they have only so much time. */
static void serve(Fluid *fluid, Portion portion, double seconds) {
    Rung *rung = portion.rung;
    const Tally *sampled = &rung->sample->tally;
    Tally *tally = fluid->tally;
    if (portion.requests == 0)
        return;
    const double factor = portion.requests / sample_ended(rung->sample);
    const double replica_s = portion.time_share * decoding(fluid) * seconds;
    const double first_s = portion.wait_s + sampled->sums[SUM_STARTED_S] / fmax(1, sampled->sums[SUM_STARTED]);
    const bool late = portion.queued && first_s > fluid->serving->target.ttft_s;
    for (Sum sum = 0; sum < SUMS; sum++)
        if (sum != SUM_ARRIVED && sum != SUM_CACHE_S && sum != SUM_CACHE_UP_S && !(sum == SUM_WITHIN_TARGET && late))
            tally->sums[sum] += factor * sampled->sums[sum];
    tally->sums[SUM_CACHE_S] +=
        tally_cache_share(sampled->sums) * fmin(replica_s, factor * sampled->sums[SUM_CACHE_UP_S]);
    fluid->running += factor * sampled->sums[SUM_PRESENT_S] / seconds;
    tally->most_running = fmax(tally->most_running, sampled->most_running);
    tally->most_waiting = fmax(tally->most_waiting, fluid->backlog + factor * sampled->sums[SUM_WAITING_S] / seconds);
    rung->weights[LATENCY_BETWEEN] += factor;
    if (!portion.queued) {
        rung->weights[LATENCY_FIRST] += factor;
        rung->weights[LATENCY_WHOLE] += factor;
        return;
    }
    tally->sums[SUM_STARTED_S] += factor * sampled->sums[SUM_STARTED] * portion.wait_s;
    tally_note(tally, LATENCY_FIRST, first_s, factor * sampled->sums[SUM_STARTED]);
    tally_note(tally, LATENCY_WHOLE, portion.wait_s + sampled->sums[SUM_PRESENT_S] / sample_ended(rung->sample),
               factor * sampled->sums[SUM_JUDGED]);
}

/* The number in flight also moves by chance, by about its root. */
static bool keeps_up(const Rung *rung) {
    if (!rung)
        return true;
    const double *sums = rung->sample->tally.sums;
    const double by_chance = 3 * sqrt(2 * sums[SUM_PRESENT_S] / rung->sample->seconds);
    return sample_ended(rung->sample) + by_chance >= (1 - FALLING_BEHIND) * sums[SUM_ARRIVED];
}

static bool has_unlike_replicas(const Fluid *fluid) {
    return live_replicas_unlike_share(&fluid->live_replicas) > 0;
}

/* False, and nothing is served, if the samples fell behind: pauses between calls can cost the prefixes that the
 * capacity counts on. The queue of one slow replica is no reason to take all for overloaded. */
static bool serve_below_capacity(Fluid *fluid, double load, double users, double seconds) {
    const Blend blend = ladder_below_capacity(&fluid->ladders, fluid->ladder, load, seconds, fluid->elapsed_s);
    const double loads[] = {blend.shares[0] * blend.rungs[0]->load,
                            blend.rungs[1] ? blend.shares[1] * blend.rungs[1]->load : 0};
    if (!(keeps_up(blend.rungs[0]) && keeps_up(blend.rungs[1])) && !has_unlike_replicas(fluid))
        return false;
    for (size_t i = 0; i < 2 && blend.rungs[i]; i++) {
        const double requests = loads[i] / (loads[0] + loads[1]) * users *
                                sample_calls_of_a_user(blend.rungs[i]->sample, &fluid->serving->demand);
        fluid->tally->sums[SUM_ARRIVED] += requests;
        serve(fluid, (Portion){.rung = blend.rungs[i], .requests = requests, .time_share = blend.shares[i]}, seconds);
    }
    return true;
}

/* Single calls are the same work however many are refused. Chains are not: fewer reach their long last calls. */
static Blend blend_for_backlog(Fluid *fluid, double users_per_s) {
    if (!fluid->crowded || fluid->serving->demand.mean_calls == 1)
        return (Blend){.rungs = {fluid->ladder->at_capacity}, .shares = {1}};
    return ladder_in_overload(&fluid->ladders, fluid->ladder, users_per_s / decoding(fluid));
}

/* The backlog includes those who will time out, so it turns over at the rate of arrival while that is the higher. */
static void serve_backlog(Fluid *fluid, double users_per_s, double seconds) {
    double *sums = fluid->tally->sums;
    const Blend blend = fluid->ladder ? blend_for_backlog(fluid, users_per_s) : (Blend){0};
    double parts_per_s[2] = {0}, followed_per_s = 0;
    for (size_t i = 0; i < 2 && blend.rungs[i]; i++) {
        parts_per_s[i] = blend.shares[i] * decoding(fluid) * sample_per_s(blend.rungs[i]->sample);
        followed_per_s += parts_per_s[i] * sample_followed_share(blend.rungs[i]->sample);
    }
    const double capacity_per_s = parts_per_s[0] + parts_per_s[1], timeout_s = fluid->serving->demand.timeout_s,
                 before = fluid->backlog, users = before + users_per_s * seconds,
                 cleared_per_s = capacity_per_s - followed_per_s, /* users who leave, their last call served */
        left = fmax(0, users - cleared_per_s * seconds),
                 busy_s = users < cleared_per_s * seconds ? users / cleared_per_s : seconds,
                 arrived = users_per_s * seconds + followed_per_s * busy_s,
                 turnover_per_s = fmax(capacity_per_s, arrived / seconds);
    fluid->backlog = fmin(left, timeout_s * turnover_per_s);
    const double waiting = (before + fluid->backlog) / 2;
    sums[SUM_ARRIVED] += arrived;
    sums[SUM_TIMED_OUT] += left - fluid->backlog;
    sums[SUM_WAITING_S] += waiting * seconds;
    sums[SUM_PRESENT_S] += waiting * seconds;
    fluid->tally->most_waiting = fmax(fluid->tally->most_waiting, fluid->backlog);
    for (size_t i = 0; i < 2 && blend.rungs[i]; i++)
        serve(fluid,
              (Portion){.rung = blend.rungs[i],
                        .requests = parts_per_s[i] * busy_s,
                        .time_share = blend.shares[i],
                        .queued = true,
                        .wait_s = fmin(timeout_s, waiting / turnover_per_s)},
              seconds);
}

static double load_of(const Fluid *fluid, double users_per_s) {
    return fluid->ladder ? users_per_s / (fluid->ladder->most_users_per_s * decoding(fluid)) : INFINITY;
}

/* A backlog crowds the replicas once it holds more than the users with whom they serve the most. */
static bool crowds(const Fluid *fluid) {
    const Sample *best = fluid->ladder ? fluid->ladder->at_capacity->sample : NULL;
    return best && fluid->backlog > best->users / best->replicas * decoding(fluid);
}

static void flow(Fluid *fluid, double users_per_s, double seconds) {
    const double load = load_of(fluid, users_per_s);
    fluid->running = 0;
    fluid->crowded = fluid->backlog > 0 && (fluid->crowded || crowds(fluid));
    if (fluid->backlog == 0 && load <= 1) {
        if (load == 0 || serve_below_capacity(fluid, load, users_per_s * seconds, seconds))
            return;
        fluid->crowded = true;
    }
    serve_backlog(fluid, users_per_s, seconds);
}

/* A sample has a whole number of users, and no more than it can hold. The rest only wait longer. */
static void cycle(Fluid *fluid, double seconds) {
    const Serving *serving = fluid->serving;
    fluid->running = 0;
    fluid->backlog = fluid->ladder ? 0 : serving->demand.concurrency;
    if (!fluid->ladder)
        return;
    Rung *rung = ladder_with_users(&fluid->ladders, fluid->ladder);
    const Sample *sample = rung->sample;
    const double users = serving->demand.concurrency;
    const double copies = sample->is_full ? decoding(fluid) / sample->replicas : users / sample->users;
    const double per_s = copies * sample_ended(sample) / sample->seconds;
    const double extra = sample->is_full ? fmax(0, users - copies * sample->users) : 0;
    fluid->tally->sums[SUM_ARRIVED] += per_s * seconds;
    fluid->tally->sums[SUM_WAITING_S] += extra * seconds;
    fluid->tally->sums[SUM_PRESENT_S] += extra * seconds;
    fluid->backlog = extra;
    serve(fluid,
          (Portion){
              .rung = rung, .requests = per_s * seconds, .time_share = 1, .queued = extra > 0, .wait_s = extra / per_s},
          seconds);
}

void fluid_run(Fluid *fluid, double users_per_s, double seconds, double elapsed_s) {
    fluid->elapsed_s = elapsed_s;
    choose_ladder(fluid, users_per_s, seconds);
    fluid->tally->sums[SUM_CACHE_UP_S] += seconds * decoding(fluid);
    if (fluid->serving->demand.concurrency) {
        cycle(fluid, seconds);
        return;
    }
    const int steps = fluid->backlog > 0 || load_of(fluid, users_per_s) > 1 ? BACKLOG_STEPS : 1;
    for (int step = 0; step < steps; step++)
        flow(fluid, users_per_s, seconds / steps);
}

/* The longest queue whose last request is still served in time. */
static double timely_queue(const Fluid *fluid) {
    return fluid->ladder ? fluid->ladder->capacity_per_s * decoding(fluid) * fluid->serving->target.ttft_s : 0;
}

void fluid_take_queue(Fluid *fluid, double users_per_s, double waiting) {
    choose_ladder(fluid, users_per_s, 0);
    const bool is_sampled = load_of(fluid, users_per_s) <= 1 &&
                            (waiting <= timely_queue(fluid) ||
                             (fluid->serving->routing == ROUTE_ROUND_ROBIN && has_unlike_replicas(fluid)));
    fluid->backlog = is_sampled ? 0 : waiting;
    fluid->crowded = false;
}

double fluid_overdue(const Fluid *fluid) {
    return fmax(0, fluid->backlog - timely_queue(fluid));
}
