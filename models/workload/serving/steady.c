#include "models/workload/serving/steady.h"

#include <string.h>

#define HIGHEST_LOAD 0.97 /* that is sampled; closer to capacity a queue takes too long to settle */
#define LOAD_STEP 0.03
#define GRAIN 0.01 /* conditions closer than this share their samples */
#define BACKLOG_STEPS 16

/* The rung after the loads is sampled at capacity, for the time between tokens while there is a backlog. */
enum { LOADS = 300, SATURATED = LOADS, RUNGS, MOST_SAMPLES = 1000, KEY_PARTS = 12 };

typedef struct {
    Sample *sample;
    double weights[LATENCIES]; /* with which its histograms are still to be added */
} Rung;

typedef struct {
    int32_t key[KEY_PARTS];
    Muster muster;
    double capacity_per_s; /* of each replica that decodes; unused with a concurrency, which has one rung */
    Rung rungs[RUNGS];
} Ladder;

struct Steady {
    const Serving *serving;
    Tally *tally;
    RandomStream stream;
    LIST(Ladder *) ladders;
    size_t samples;
    Ladder *ladder; /* for the muster; NULL until it is needed */
    Muster muster;
    TimeNs now;
    bool open;
    double backlog, running;
};

Steady *steady_create(const Serving *serving, Tally *tally, RandomStream stream) {
    return memory_copy(&(Steady){serving, tally, stream}, 1, sizeof(Steady));
}

void steady_flush(Steady *steady) {
    LIST_EACH (ladder, steady->ladders)
        for (Rung *rung = (*ladder)->rungs; rung < (*ladder)->rungs + RUNGS; rung++)
            for (Latency latency = 0; rung->sample && latency < LATENCIES; latency++) {
                tally_add_bins(steady->tally, &rung->sample->tally, latency, rung->weights[latency]);
                rung->weights[latency] = 0;
            }
}

static void forget(Steady *steady) {
    LIST_EACH (ladder, steady->ladders) {
        for (size_t load = 0; load < RUNGS; load++)
            free((*ladder)->rungs[load].sample);
        free(*ladder);
    }
    steady->ladders.count = steady->samples = 0;
    steady->ladder = NULL;
}

void steady_destroy(Steady *steady) {
    if (!steady)
        return;
    forget(steady);
    free(steady->ladders.items);
    free(steady);
}

static int32_t grain_of(double value) {
    return value > 0 ? (int32_t)lround(log(value) / GRAIN) : INT32_MIN;
}

static void find_key(const Steady *steady, int32_t *key) {
    const Muster *muster = &steady->muster;
    const double decoding = muster->replicas[DUTY_DECODE];
    *key++ = grain_of(muster->replicas[DUTY_PREFILL] / decoding);
    *key++ = grain_of(steady->serving->demand.concurrency ? decoding : fmin(decoding, 8));
    for (const Speed *speed = muster->speeds; speed < muster->speeds + DUTIES; speed++) {
        *key++ = grain_of(speed->health);
        *key++ = grain_of(speed->clock);
        *key++ = grain_of(sqrt(sqrt(speed->link_token_s))); /* links are a small part of a pass */
        *key++ = grain_of(sqrt(sqrt(speed->link_latency_s)));
        *key++ = grain_of(sqrt(sqrt(speed->send_byte_s)));
    }
}

static Ladder *ladder_now(Steady *steady) {
    Ladder wanted = {.muster = steady->muster};
    find_key(steady, wanted.key);
    LIST_EACH (ladder, steady->ladders)
        if (memcmp((*ladder)->key, wanted.key, sizeof wanted.key) == 0)
            return *ladder;
    if (steady->samples > MOST_SAMPLES) {
        steady_flush(steady);
        forget(steady);
    }
    if (!steady->serving->demand.concurrency) {
        wanted.rungs[SATURATED].sample = sample_at_capacity(steady->serving, &steady->muster, steady->stream);
        wanted.capacity_per_s = sample_per_s(wanted.rungs[SATURATED].sample);
        steady->samples++;
    }
    LIST_PUSH(steady->ladders, memory_copy(&wanted, 1, sizeof wanted));
    return steady->ladders.items[steady->ladders.count - 1];
}

static Rung *rung_at(Steady *steady, size_t load) {
    const Serving *serving = steady->serving;
    Ladder *ladder = steady->ladder;
    REQUIRE(ladder);
    Rung *rung = &ladder->rungs[load];
    if (rung->sample)
        return rung;
    const RandomStream stream = {random_mix(steady->stream.state, load)};
    rung->sample = serving->demand.concurrency
                       ? sample_with_users(serving, &ladder->muster,
                                           serving->demand.concurrency / ladder->muster.replicas[DUTY_DECODE], stream)
                       : sample_at_rate(serving, &ladder->muster,
                                        ladder->capacity_per_s * HIGHEST_LOAD * exp(-LOAD_STEP * (double)load), stream);
    steady->samples++;
    steady->tally->most_running = fmax(steady->tally->most_running, rung->sample->tally.most_running);
    return rung;
}

static double ended_in(const Sample *sample) {
    const double *sums = sample->tally.sums;
    return fmax(1, sums[SUM_SERVED] + sums[SUM_TIMED_OUT] + sums[SUM_TOO_LONG]);
}

/* So many requests meet what those of the rung's sample did, after a wait. */
static void serve(Steady *steady, Rung *rung, double requests, double seconds, double wait_s) {
    const Tally *sampled = &rung->sample->tally;
    Tally *tally = steady->tally;
    const double factor = requests / ended_in(rung->sample),
                 first_s = wait_s + sampled->sums[SUM_STARTED_S] / fmax(1, sampled->sums[SUM_STARTED]);
    for (Sum sum = SUM_ARRIVED + 1; sum < SUMS; sum++)
        if (sum != SUM_WITHIN_TARGET || wait_s == 0 || first_s <= steady->serving->target.ttft_s)
            tally->sums[sum] += factor * sampled->sums[sum];
    steady->running += factor * sampled->sums[SUM_PRESENT_S] / seconds;
    tally->most_waiting = fmax(tally->most_waiting, steady->backlog + factor * sampled->sums[SUM_WAITING_S] / seconds);
    Rung *between = wait_s > 0 && !steady->serving->demand.concurrency ? &steady->ladder->rungs[SATURATED] : rung;
    between->weights[LATENCY_BETWEEN] += requests / ended_in(between->sample);
    if (wait_s == 0) {
        rung->weights[LATENCY_FIRST] += factor;
        rung->weights[LATENCY_WHOLE] += factor;
        return;
    }
    tally->sums[SUM_STARTED_S] += factor * sampled->sums[SUM_STARTED] * wait_s;
    tally_note(tally, LATENCY_FIRST, first_s, factor * sampled->sums[SUM_STARTED]);
    tally_note(tally, LATENCY_WHOLE, wait_s + sampled->sums[SUM_PRESENT_S] / ended_in(rung->sample),
               factor * sampled->sums[SUM_JUDGED]);
}

static void serve_below_capacity(Steady *steady, double load, double requests, double seconds) {
    const double place = fmin(LOADS - 1, fmax(0, log(HIGHEST_LOAD / load) / LOAD_STEP)), lower = place - floor(place);
    serve(steady, rung_at(steady, (size_t)place), requests * (1 - lower), seconds, 0);
    if (lower > 0)
        serve(steady, rung_at(steady, (size_t)place + 1), requests * lower, seconds, 0);
}

/* The backlog includes those who will time out, so it turns over at the rate of arrival while that is the higher. */
static void flow(Steady *steady, double per_s, double seconds) {
    double *sums = steady->tally->sums;
    const double capacity_per_s =
                     steady->ladder ? steady->ladder->capacity_per_s * steady->muster.replicas[DUTY_DECODE] : 0,
                 timeout_s = steady->serving->demand.timeout_s, before = steady->backlog,
                 offered = before + per_s * seconds, served = fmin(offered, capacity_per_s * seconds);
    steady->backlog = fmin(offered - served, timeout_s * fmax(capacity_per_s, per_s));
    steady->running = 0;
    const double waiting = (before + steady->backlog) / 2;
    sums[SUM_ARRIVED] += per_s * seconds;
    sums[SUM_TIMED_OUT] += offered - served - steady->backlog;
    sums[SUM_WAITING_S] += waiting * seconds;
    sums[SUM_PRESENT_S] += waiting * seconds;
    steady->tally->most_waiting = fmax(steady->tally->most_waiting, steady->backlog);
    if (served > 0 && waiting > 0)
        serve(steady, rung_at(steady, 0), served, seconds, fmin(timeout_s, waiting / fmax(capacity_per_s, per_s)));
    else if (served > 0)
        serve_below_capacity(steady, per_s / capacity_per_s, served, seconds);
}

/* A sample has a whole number of users, and no more than it can hold. The rest only wait longer. */
static void cycle(Steady *steady, double seconds) {
    const Serving *serving = steady->serving;
    steady->running = 0;
    steady->backlog = steady->ladder ? 0 : serving->demand.concurrency;
    if (!steady->ladder)
        return;
    Rung *rung = rung_at(steady, 0);
    const Sample *sample = rung->sample;
    const double users = serving->demand.concurrency,
                 copies =
                     sample->is_full ? steady->muster.replicas[DUTY_DECODE] / sample->replicas : users / sample->users,
                 per_s = copies * ended_in(sample) / sample->seconds,
                 extra = sample->is_full ? fmax(0, users - copies * sample->users) : 0;
    steady->tally->sums[SUM_ARRIVED] += per_s * seconds;
    steady->tally->sums[SUM_WAITING_S] += extra * seconds;
    steady->tally->sums[SUM_PRESENT_S] += extra * seconds;
    steady->backlog = extra;
    serve(steady, rung, per_s * seconds, seconds, extra / per_s);
}

void steady_advance(Steady *steady, TimeNs until) {
    const Demand *demand = &steady->serving->demand;
    const double *replicas = steady->muster.replicas;
    if (steady->open && until > steady->now && !steady->ladder && replicas[DUTY_DECODE] > 0 &&
        (replicas[DUTY_PREFILL] > 0 || !serving_is_split(steady->serving)))
        steady->ladder = ladder_now(steady);
    while (steady->open && steady->now < until) {
        TimeNs end;
        const double per_s = demand_rate(demand, steady->now, &end) * demand->mean_calls;
        end = end < until ? end : until;
        const double seconds = clock_seconds(end - steady->now);
        const bool queues =
            steady->backlog > 0 || !steady->ladder || per_s > steady->ladder->capacity_per_s * replicas[DUTY_DECODE];
        if (demand->concurrency)
            cycle(steady, seconds);
        for (int steps = queues ? BACKLOG_STEPS : 1, step = 0; !demand->concurrency && step < steps; step++)
            flow(steady, per_s, seconds / steps);
        steady->now = end;
    }
    steady->now = until;
}

void steady_open(Steady *steady) {
    steady->open = true;
}

void steady_set_muster(Steady *steady, const Muster *muster) {
    steady->muster = *muster;
    steady->ladder = NULL;
}

void steady_lose_replica(Steady *steady) {
    steady->tally->sums[SUM_RETRIED] += steady->running / fmax(1, steady->muster.replicas[DUTY_DECODE]);
}

double steady_in_flight(const Steady *steady) {
    return steady->serving->demand.concurrency ? 0 : steady->backlog;
}

double steady_overdue(const Steady *steady) {
    const double per_s = steady->ladder ? steady->ladder->capacity_per_s * steady->muster.replicas[DUTY_DECODE] : 0;
    return fmax(0, steady->backlog - per_s * steady->serving->target.ttft_s);
}
