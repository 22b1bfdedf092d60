#include "models/workload/serving/steady.h"

#include <string.h>

#define HIGHEST_LOAD 0.97 /* that is sampled; closer to capacity a queue takes too long to settle */
/* In the logarithm of the load, each step down is longer than the last: latency is steep only near capacity. */
#define FIRST_LOAD_STEP 0.03
#define LOAD_STEP_GROWTH 0.004
#define GRAIN 0.01 /* conditions closer than this share their samples */
/* A passing condition, such as one step of a throttling clock, may borrow the samples of a similar one. */
#define PASSING_SHARE 0.01 /* of the time so far */
#define SIMILAR_GRAINS 8
#define HIGHEST_BORROWED_LOAD 0.7
#define BACKLOG_STEPS 16
#define FALLING_BEHIND 0.03 /* of a sample's requests, left in its queues */

/* After the rungs of the loads comes one at capacity, and then those of ever deeper overloads. */
enum { LOADS = 62, AT_CAPACITY = LOADS, FIRST_OVERLOAD, DEEPEST = 8, RUNGS = FIRST_OVERLOAD + DEEPEST + 1 };
enum { MOST_SAMPLES = 1000, MOST_LADDERS = 2000, KEY_PARTS = 12 };

typedef struct {
    Sample *sample;
    double weights[LATENCIES]; /* with which its histograms are still to be added */
} Rung;

typedef struct {
    int32_t key[KEY_PARTS];
    LiveReplicas live_replicas;
    double lasted_s; /* that its condition has held, in all */
    double capacity_per_s,
        most_users_per_s; /* of each replica that decodes; unused with a concurrency, which has one rung */
    Rung rungs[RUNGS];
} Ladder;

struct Steady {
    const Serving *serving;
    Tally *tally;
    RandomStream stream;
    LIST(Ladder *) ladders;
    size_t samples;
    Ladder *own;    /* of the replicas that are up; NULL until it is needed, or while nothing can be served */
    Ladder *ladder; /* the one in use: that, or a borrowed one */
    LiveReplicas live_replicas;
    TimeNs now;
    bool open;
    size_t depth; /* of the last overload; the next is looked for from there, to take few samples */
    bool crowded; /* the backlog keeps every batch full */
    double backlog, running;
};

Steady *steady_create(const Serving *serving, Tally *tally, RandomStream stream) {
    return memory_copy(&(Steady){.serving = serving, .tally = tally, .stream = stream, .depth = DEEPEST / 2}, 1,
                       sizeof(Steady));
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
    steady->own = steady->ladder = NULL;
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
    const LiveReplicas *live_replicas = &steady->live_replicas;
    const double decoding = live_replicas->replicas[DUTY_DECODE];
    *key++ = grain_of(live_replicas->replicas[DUTY_PREFILL] / decoding);
    *key++ = grain_of(steady->serving->demand.concurrency ? decoding : fmin(decoding, 8));
    for (const Speed *speed = live_replicas->speeds; speed < live_replicas->speeds + DUTIES; speed++) {
        *key++ = grain_of(speed->health);
        *key++ = grain_of(speed->clock);
        *key++ = grain_of(sqrt(sqrt(speed->link_token_s))); /* links are a small part of a pass */
        *key++ = grain_of(sqrt(sqrt(speed->link_latency_s)));
        *key++ = grain_of(sqrt(sqrt(speed->send_byte_s)));
    }
}

static double ended_in(const Sample *sample) {
    const double *sums = sample->tally.sums;
    return fmax(1, sums[SUM_SERVED] + sums[SUM_TIMED_OUT] + sums[SUM_TOO_LONG]);
}

/* Of the requests that ended, those after which the user went on. */
static double followed_share(const Sample *sample) {
    return fmin(sample->tally.sums[SUM_FOLLOWED], ended_in(sample) - 1) / ended_in(sample);
}

/* A refusal ends its chain. */
static double calls_of_a_user(const Steady *steady, const Sample *sample) {
    const double *sums = sample->tally.sums;
    return sums[SUM_TIMED_OUT] + sums[SUM_TOO_LONG] > 0 ? 1 / (1 - followed_share(sample))
                                                        : steady->serving->demand.mean_calls;
}

static Ladder *own_ladder(Steady *steady) {
    Ladder wanted = {.live_replicas = steady->live_replicas};
    find_key(steady, wanted.key);
    LIST_EACH (ladder, steady->ladders)
        if (memcmp((*ladder)->key, wanted.key, sizeof wanted.key) == 0)
            return *ladder;
    if (steady->samples > MOST_SAMPLES || steady->ladders.count > MOST_LADDERS) {
        steady_flush(steady);
        forget(steady);
    }
    LIST_PUSH(steady->ladders, memory_copy(&wanted, 1, sizeof wanted));
    return steady->ladders.items[steady->ladders.count - 1];
}

static bool is_similar(const Ladder *ladder, const Ladder *other) {
    for (size_t part = 0; part < KEY_PARTS; part++)
        if (llabs((long long)ladder->key[part] - other->key[part]) > SIMILAR_GRAINS)
            return false;
    return true;
}

/* NULL unless the condition is a passing one, and far from an overload. */
static Ladder *borrowed_ladder(const Steady *steady, double users_per_s) {
    if (steady->backlog > 0 || steady->own->lasted_s > PASSING_SHARE * clock_seconds(steady->now))
        return NULL;
    LIST_EACH (other, steady->ladders)
        if ((*other)->rungs[AT_CAPACITY].sample && is_similar(steady->own, *other) &&
            users_per_s <=
                HIGHEST_BORROWED_LOAD * (*other)->most_users_per_s * steady->live_replicas.replicas[DUTY_DECODE])
            return *other;
    return NULL;
}

static void measure_capacity(Steady *steady, Ladder *ladder) {
    Sample *sample = sample_at_capacity(steady->serving, &ladder->live_replicas, steady->stream);
    ladder->rungs[AT_CAPACITY].sample = sample;
    ladder->capacity_per_s = sample_per_s(sample);
    ladder->most_users_per_s = ladder->capacity_per_s / calls_of_a_user(steady, sample);
    steady->samples++;
}

/* For the next stretch of time. */
static void choose_ladder(Steady *steady, double users_per_s, double seconds) {
    const double *replicas = steady->live_replicas.replicas;
    if (replicas[DUTY_DECODE] == 0 || (replicas[DUTY_PREFILL] == 0 && serving_is_split(steady->serving)))
        return;
    if (!steady->own)
        steady->own = own_ladder(steady);
    steady->own->lasted_s += seconds;
    steady->ladder = steady->own;
    if (steady->serving->demand.concurrency || steady->own->rungs[AT_CAPACITY].sample)
        return;
    Ladder *borrowed = borrowed_ladder(steady, users_per_s);
    if (borrowed)
        steady->ladder = borrowed;
    else
        measure_capacity(steady, steady->own);
}

static double load_at(size_t index) {
    const double steps = (double)index;
    return HIGHEST_LOAD * exp(-steps * (FIRST_LOAD_STEP + LOAD_STEP_GROWTH * steps / 2));
}

/* Where a load lies among the rungs. */
static double place_of(double load) {
    size_t index = 0;
    while (index < LOADS - 1 && load_at(index + 1) >= load)
        index++;
    return (double)index +
           (index < LOADS - 1 ? fmax(0, (load_at(index) - load) / (load_at(index) - load_at(index + 1))) : 0);
}

/* The rungs lie closest where few are refused, because a few refusals already cut long chains short. */
static double refused_share_at(size_t depth) {
    return (double)(depth * depth) / (DEEPEST * DEEPEST);
}

static Sample *take_sample(const Steady *steady, size_t index) {
    const Serving *serving = steady->serving;
    const Ladder *ladder = steady->ladder;
    const RandomStream stream = {.state = hash_mix(steady->stream.state, index)};
    if (serving->demand.concurrency)
        return sample_with_users(serving, &ladder->live_replicas,
                                 serving->demand.concurrency / ladder->live_replicas.replicas[DUTY_DECODE], stream);
    if (index >= FIRST_OVERLOAD)
        return sample_in_overload(serving, &ladder->live_replicas, refused_share_at(index - FIRST_OVERLOAD), stream);
    const double users_per_s = ladder->most_users_per_s * load_at(index);
    return sample_at_rate(serving, &ladder->live_replicas, users_per_s * serving->demand.mean_calls, stream);
}

static Rung *rung_at(Steady *steady, size_t index) {
    REQUIRE(steady->ladder);
    Rung *rung = &steady->ladder->rungs[index];
    if (!rung->sample) {
        rung->sample = take_sample(steady, index);
        steady->samples++;
    }
    return rung;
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
static void serve(Steady *steady, Portion portion, double seconds) {
    Rung *rung = portion.rung;
    const Tally *sampled = &rung->sample->tally;
    Tally *tally = steady->tally;
    if (portion.requests == 0)
        return;
    const double factor = portion.requests / ended_in(rung->sample);
    const double replica_s = portion.time_share * steady->live_replicas.replicas[DUTY_DECODE] * seconds;
    const double first_s = portion.wait_s + sampled->sums[SUM_STARTED_S] / fmax(1, sampled->sums[SUM_STARTED]);
    const bool late = portion.queued && first_s > steady->serving->target.ttft_s;
    for (Sum sum = 0; sum < SUMS; sum++)
        if (sum != SUM_ARRIVED && sum != SUM_CACHE_S && sum != SUM_CACHE_UP_S && !(sum == SUM_WITHIN_TARGET && late))
            tally->sums[sum] += factor * sampled->sums[sum];
    tally->sums[SUM_CACHE_S] +=
        tally_cache_share(sampled->sums) * fmin(replica_s, factor * sampled->sums[SUM_CACHE_UP_S]);
    steady->running += factor * sampled->sums[SUM_PRESENT_S] / seconds;
    tally->most_running = fmax(tally->most_running, sampled->most_running);
    tally->most_waiting = fmax(tally->most_waiting, steady->backlog + factor * sampled->sums[SUM_WAITING_S] / seconds);
    rung->weights[LATENCY_BETWEEN] += factor;
    if (!portion.queued) {
        rung->weights[LATENCY_FIRST] += factor;
        rung->weights[LATENCY_WHOLE] += factor;
        return;
    }
    tally->sums[SUM_STARTED_S] += factor * sampled->sums[SUM_STARTED] * portion.wait_s;
    tally_note(tally, LATENCY_FIRST, first_s, factor * sampled->sums[SUM_STARTED]);
    tally_note(tally, LATENCY_WHOLE, portion.wait_s + sampled->sums[SUM_PRESENT_S] / ended_in(rung->sample),
               factor * sampled->sums[SUM_JUDGED]);
}

/* Two neighbouring rungs, and the share of the time that each stands for. A rung without a share may be missing. */
typedef struct {
    Rung *rungs[2];
    double shares[2];
} Blend;

/* `place` is the index of a rung, or lies between two. */
static Blend blend_at(Steady *steady, double place) {
    const double second = place - floor(place);
    return (Blend){.rungs = {rung_at(steady, (size_t)place), second > 0 ? rung_at(steady, (size_t)place + 1) : NULL},
                   .shares = {1 - second, second}};
}

static bool keeps_up(const Rung *rung) {
    return !rung || ended_in(rung->sample) >= (1 - FALLING_BEHIND) * rung->sample->tally.sums[SUM_ARRIVED];
}

/* False, and nothing is served, if the samples fell behind: pauses between calls can cost the prefixes that the
 * capacity counts on. */
static bool serve_below_capacity(Steady *steady, double load, double users, double seconds) {
    const double place = place_of(load);
    const Blend blend = blend_at(steady, place);
    const double loads[] = {blend.shares[0] * load_at((size_t)place), blend.shares[1] * load_at((size_t)place + 1)};
    if (!keeps_up(blend.rungs[0]) || !keeps_up(blend.rungs[1]))
        return false;
    for (size_t i = 0; i < 2 && blend.rungs[i]; i++) {
        const double requests =
            loads[i] / (loads[0] + loads[1]) * users * calls_of_a_user(steady, blend.rungs[i]->sample);
        steady->tally->sums[SUM_ARRIVED] += requests;
        serve(steady, (Portion){.rung = blend.rungs[i], .requests = requests, .time_share = blend.shares[i]}, seconds);
    }
    return true;
}

/* The time between new users at one replica that brings about the refusals of an overload's rung. What comes is those
 * users' first calls, and the calls that follow the served ones. */
static double user_gap_s(Steady *steady, size_t depth) {
    if (depth == DEEPEST)
        return 0;
    const Sample *sample = rung_at(steady, FIRST_OVERLOAD + depth)->sample;
    return 1 / (sample_per_s(sample) * (1 / (1 - refused_share_at(depth)) - followed_share(sample)));
}

/* Single calls are the same work however many are refused. Chains are not: fewer of them reach their long last calls.
 */
static Blend blend_for_backlog(Steady *steady, double users_per_s) {
    if (!steady->crowded || steady->serving->demand.mean_calls == 1)
        return blend_at(steady, AT_CAPACITY);
    const double gap_s = steady->live_replicas.replicas[DUTY_DECODE] / users_per_s;
    while (steady->depth > 0 && gap_s >= user_gap_s(steady, steady->depth))
        steady->depth--;
    while (gap_s < user_gap_s(steady, steady->depth + 1))
        steady->depth++;
    const double lighter_s = user_gap_s(steady, steady->depth);
    const double further =
        gap_s < lighter_s ? (lighter_s - gap_s) / (lighter_s - user_gap_s(steady, steady->depth + 1)) : 0;
    return blend_at(steady, (double)(FIRST_OVERLOAD + steady->depth) + further);
}

/* The backlog includes those who will time out, so it turns over at the rate of arrival while that is the higher. */
static void serve_backlog(Steady *steady, double users_per_s, double seconds) {
    double *sums = steady->tally->sums;
    const Blend blend = steady->ladder ? blend_for_backlog(steady, users_per_s) : (Blend){0};
    double parts_per_s[2] = {0}, followed_per_s = 0;
    for (size_t i = 0; i < 2 && blend.rungs[i]; i++) {
        parts_per_s[i] =
            blend.shares[i] * steady->live_replicas.replicas[DUTY_DECODE] * sample_per_s(blend.rungs[i]->sample);
        followed_per_s += parts_per_s[i] * followed_share(blend.rungs[i]->sample);
    }
    const double capacity_per_s = parts_per_s[0] + parts_per_s[1], timeout_s = steady->serving->demand.timeout_s,
                 before = steady->backlog, users = before + users_per_s * seconds,
                 cleared_per_s = capacity_per_s - followed_per_s, /* users who leave, their last call served */
        left = fmax(0, users - cleared_per_s * seconds),
                 busy_s = users < cleared_per_s * seconds ? users / cleared_per_s : seconds,
                 arrived = users_per_s * seconds + followed_per_s * busy_s,
                 turnover_per_s = fmax(capacity_per_s, arrived / seconds);
    steady->backlog = fmin(left, timeout_s * turnover_per_s);
    const double waiting = (before + steady->backlog) / 2;
    sums[SUM_ARRIVED] += arrived;
    sums[SUM_TIMED_OUT] += left - steady->backlog;
    sums[SUM_WAITING_S] += waiting * seconds;
    sums[SUM_PRESENT_S] += waiting * seconds;
    steady->tally->most_waiting = fmax(steady->tally->most_waiting, steady->backlog);
    for (size_t i = 0; i < 2 && blend.rungs[i]; i++)
        serve(steady,
              (Portion){.rung = blend.rungs[i],
                        .requests = parts_per_s[i] * busy_s,
                        .time_share = blend.shares[i],
                        .queued = true,
                        .wait_s = fmin(timeout_s, waiting / turnover_per_s)},
              seconds);
}

static double load_of(const Steady *steady, double users_per_s) {
    return steady->ladder
               ? users_per_s / (steady->ladder->most_users_per_s * steady->live_replicas.replicas[DUTY_DECODE])
               : INFINITY;
}

/* A backlog crowds the replicas once it holds more than the users with whom they serve the most. */
static bool crowds(const Steady *steady) {
    const Sample *best = steady->ladder ? steady->ladder->rungs[AT_CAPACITY].sample : NULL;
    return best && steady->backlog > best->users / best->replicas * steady->live_replicas.replicas[DUTY_DECODE];
}

static void flow(Steady *steady, double users_per_s, double seconds) {
    const double load = load_of(steady, users_per_s);
    steady->running = 0;
    steady->crowded = steady->backlog > 0 && (steady->crowded || crowds(steady));
    if (steady->backlog == 0 && load <= 1) {
        if (load == 0 || serve_below_capacity(steady, load, users_per_s * seconds, seconds))
            return;
        steady->crowded = true;
    }
    serve_backlog(steady, users_per_s, seconds);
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
    const double users = serving->demand.concurrency;
    const double copies =
        sample->is_full ? steady->live_replicas.replicas[DUTY_DECODE] / sample->replicas : users / sample->users;
    const double per_s = copies * ended_in(sample) / sample->seconds;
    const double extra = sample->is_full ? fmax(0, users - copies * sample->users) : 0;
    steady->tally->sums[SUM_ARRIVED] += per_s * seconds;
    steady->tally->sums[SUM_WAITING_S] += extra * seconds;
    steady->tally->sums[SUM_PRESENT_S] += extra * seconds;
    steady->backlog = extra;
    serve(steady,
          (Portion){
              .rung = rung, .requests = per_s * seconds, .time_share = 1, .queued = extra > 0, .wait_s = extra / per_s},
          seconds);
}

void steady_advance(Steady *steady, TimeNs until) {
    const Demand *demand = &steady->serving->demand;
    const double *replicas = steady->live_replicas.replicas;
    while (steady->open && steady->now < until) {
        TimeNs end;
        const double users_per_s = demand_rate(demand, steady->now, &end);
        end = end < until ? end : until;
        const double seconds = clock_seconds(end - steady->now);
        choose_ladder(steady, users_per_s, seconds);
        steady->tally->sums[SUM_CACHE_UP_S] += seconds * replicas[DUTY_DECODE];
        if (demand->concurrency) {
            cycle(steady, seconds);
        } else {
            const int steps = steady->backlog > 0 || load_of(steady, users_per_s) > 1 ? BACKLOG_STEPS : 1;
            for (int step = 0; step < steps; step++)
                flow(steady, users_per_s, seconds / steps);
        }
        steady->now = end;
    }
    steady->now = until;
}

void steady_open(Steady *steady) {
    steady->open = true;
}

void steady_set_live_replicas(Steady *steady, const LiveReplicas *live_replicas) {
    steady->live_replicas = *live_replicas;
    steady->own = steady->ladder = NULL;
}

void steady_lose_replica(Steady *steady) {
    steady->tally->sums[SUM_RETRIED] += steady->running / fmax(1, steady->live_replicas.replicas[DUTY_DECODE]);
}

double steady_in_flight(const Steady *steady) {
    return steady->serving->demand.concurrency ? 0 : steady->backlog;
}

double steady_overdue(const Steady *steady) {
    const double per_s =
        steady->ladder ? steady->ladder->capacity_per_s * steady->live_replicas.replicas[DUTY_DECODE] : 0;
    return fmax(0, steady->backlog - per_s * steady->serving->target.ttft_s);
}
