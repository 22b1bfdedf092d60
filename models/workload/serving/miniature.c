#include "models/workload/serving/miniature.h"

#include "models/workload/serving/fleet.h"

#include <gsl/gsl_rstat.h>

#define REPLICAS_FOR_A_MIX 128.0 /* so that rounding moves a group's share by at most 0.4% */
/* In stays. */
#define SETTLING_STAYS 4.0
#define LONGEST_SETTLING_STAYS 32.0
#define MEASURED_STAYS 4.0
#define LEAST_BATCHES 6
#define MOST_REQUESTS 6e5 /* to settle, or to reach an error */

/* It is rounded to single precision, so that the mean of equal speeds finds the samples of that speed. */
static Speed sped_up(Speed speed, double factor) {
    return (Speed){.health = (float)(speed.health * factor),
                   .clock = (float)speed.clock,
                   .link_token_s = (float)(speed.link_token_s / factor),
                   .link_latency_s = (float)(speed.link_latency_s / factor),
                   .send_byte_s = (float)(speed.send_byte_s / factor)};
}

/* Shares `up` replicas among the duty's groups, and adds the stalled ones in proportion. */
static void fill_groups(Miniature *small, const LiveReplicas *live_replicas, Duty duty, double up, double faster) {
    const ReplicaGroup *groups = live_replicas->groups[duty];
    ReplicaGroup *own = small->groups[duty];
    double grouped = 0, so_far = 0, given = 0;
    small->speeds[duty] = sped_up(live_replicas->speeds[duty], faster);
    for (size_t group = 0; group < MOST_GROUPS; group++)
        grouped += groups[group].speed.health > 0 ? groups[group].replicas : 0;
    if (grouped == 0) {
        own[0] = (ReplicaGroup){.replicas = up, .speed = small->speeds[duty]};
        given = up;
    }
    for (size_t group = 0; grouped > 0 && group < MOST_GROUPS; group++) {
        so_far += groups[group].replicas;
        own[group] = (ReplicaGroup){.replicas = round(up * so_far / grouped) - given,
                                    .speed = sped_up(groups[group].speed, faster)};
        given += own[group].replicas;
    }
    small->serving.shapes[duty].replicas = (uint32_t)given;
}

/* Few replicas cannot keep the ratio of prefill to decode exactly, so those that prefill make up for it in speed. */
Miniature miniature_create(const Serving *serving, const LiveReplicas *live_replicas, double wanted) {
    const double decoding = live_replicas->replicas[DUTY_DECODE];
    const double ratio = live_replicas->replicas[DUTY_PREFILL] / decoding;
    Miniature small = {.serving = *serving};
    if (live_replicas_unlike_share(live_replicas) > 0)
        wanted = fmax(wanted, REPLICAS_FOR_A_MIX);
    small.replicas = fmin(decoding, fmax(1, floor(wanted)));
    if (ratio > 0) {
        const double prefilling = fmax(1, round(small.replicas * ratio));
        small.replicas = fmin(decoding, fmax(1, round(prefilling / ratio)));
        fill_groups(&small, live_replicas, DUTY_PREFILL, prefilling, small.replicas * ratio / prefilling);
    }
    fill_groups(&small, live_replicas, DUTY_DECODE, small.replicas, 1);
    small.serving.demand.rate = small.serving.demand.swing = small.serving.demand.peak_s = 0;
    small.serving.demand.rounds = 0;
    small.serving.autoscale = (AutoscaleSpec){0};
    small.serving.demand.surges = (__typeof__(serving->demand.surges)){0};
    return small;
}

static Fleet *open_fleet(const Miniature *small, Tally *tally, RandomStream stream) {
    Fleet *fleet = fleet_create((FleetSetup){.serving = &small->serving, .tally = tally, .stream = stream});
    uint32_t replica = 0;
    for (Duty duty = 0; duty < DUTIES; duty++)
        for (const ReplicaGroup *group = small->groups[duty]; group < small->groups[duty] + MOST_GROUPS; group++)
            for (uint32_t member = 0; member < (uint32_t)group->replicas; member++)
                fleet_set_speed(fleet, replica++, &group->speed);
    fleet_open(fleet);
    return fleet;
}

/* Round robin goes on feeding a slow replica, whose queue is too small a part of the whole to be seen growing. */
static bool feeds_the_slow(const Miniature *small) {
    return small->serving.routing == ROUTE_ROUND_ROBIN && !small->serving.demand.concurrency &&
           small->groups[DUTY_DECODE][1].replicas + small->groups[DUTY_PREFILL][1].replicas > 0;
}

/* Runs until the requests in flight have stopped growing, and returns the time that it took. */
static double settle(const Miniature *small, const MiniatureRun *run, Fleet *fleet) {
    const Demand *demand = &small->serving.demand;
    const double longest_s =
        fmin(LONGEST_SETTLING_STAYS * run->stay_s + 2 * demand->timeout_s, MOST_REQUESTS / run->requests_per_s);
    double seconds =
        fmin(SETTLING_STAYS * run->stay_s + feeds_the_slow(small) * 2 * demand->timeout_s, LONGEST_TIME_S / 8);
    fleet_advance(fleet, clock_after(0, seconds / 2));
    for (;;) {
        const double before = fleet_in_flight(fleet);
        fleet_advance(fleet, clock_after(0, seconds));
        if (demand->concurrency || fleet_in_flight(fleet) <= before + sqrt(before) ||
            2 * seconds > fmin(longest_s, LONGEST_TIME_S / 4))
            return seconds;
        seconds *= 2;
    }
}

static double judged_in(const Tally *tally) {
    return tally->sums[SUM_JUDGED] + tally->sums[SUM_TIMED_OUT] + tally->sums[SUM_TOO_LONG];
}

/* Requests that are close in time fare alike, so the error is found from the means of long batches. */
static void measure(const MiniatureRun *run, Fleet *fleet, double settled_s, double batch_s, Sample *sample) {
    gsl_rstat_workspace *shares = memory_checked(gsl_rstat_alloc());
    const Tally *tally = &sample->tally;
    do {
        const double within = tally->sums[SUM_WITHIN_TARGET], judged = judged_in(tally);
        sample->seconds += batch_s;
        fleet_advance(fleet, clock_after(0, settled_s + sample->seconds));
        gsl_rstat_add((tally->sums[SUM_WITHIN_TARGET] - within) / fmax(1, judged_in(tally) - judged), shares);
    } while (run->error > 0 && sample->seconds * run->requests_per_s < MOST_REQUESTS &&
             sample->seconds < LONGEST_TIME_S / 4 &&
             (gsl_rstat_n(shares) < LEAST_BATCHES || gsl_rstat_sd_mean(shares) > run->error));
    gsl_rstat_free(shares);
}

/* What a slow replica falls behind by, beyond chance, is what it will refuse once its queue has reached the timeout. */
static void refuse_arrears(Sample *sample) {
    double *sums = sample->tally.sums;
    const double arrears = sums[SUM_ARRIVED] - judged_in(&sample->tally);
    if (arrears > 2 * sqrt(sums[SUM_PRESENT_S] / sample->seconds))
        sums[SUM_TIMED_OUT] += arrears;
}

static Sample *simulate(const Miniature *small, const MiniatureRun *run) {
    const double users = small->serving.demand.concurrency;
    const double batch_s =
        fmin(fmax(MEASURED_STAYS * run->stay_s, run->least_requests / run->requests_per_s), LONGEST_TIME_S / 4);
    Sample *sample = NEW(Sample, 1);
    Fleet *fleet = open_fleet(small, &sample->tally, run->stream);
    fleet_limit_stretches(fleet, batch_s / 1000);
    const double settled_s = settle(small, run, fleet);
    *sample = (Sample){.replicas = small->replicas, .users = users, .is_full = users == MINIATURE_MOST_USERS};
    measure(run, fleet, settled_s, batch_s, sample);
    if (feeds_the_slow(small))
        refuse_arrears(sample);
    fleet_destroy(fleet);
    return sample;
}

/* Every byte of the job is in the key, but for its pointers: the model and the platform are there as the prices that
 * they give. So a field that is added later can keep two jobs from sharing a sample, but cannot make them share a
 * wrong one. */
static SampleKey key_of(const Miniature *small, const MiniatureRun *run) {
    Miniature plain = *small;
    Serving *serving = &plain.serving;
    Engine engine = *serving->engine;
    SampleKey key;
    FILE *stream = memory_stream(&key.bytes, &key.size);
    for (Duty duty = 0; duty <= (Duty)serving_is_split(serving); duty++) {
        Iteration iteration = iteration_create(serving, duty);
        iteration.engine = NULL;
        fwrite(&iteration, sizeof iteration, 1, stream);
    }
    serving->model = serving->prefill_section = serving->traffic_section = serving->target_section = NULL;
    serving->speculation_node = serving->speculation.model = serving->demand.surge_list = NULL;
    serving->llm = serving->speculation.llm = (Llm){0};
    serving->model_name = serving->engine_name = engine.basis = NULL;
    serving->platform = NULL;
    serving->engine = NULL;
    fwrite(&plain, sizeof plain, 1, stream);
    fwrite(&engine, sizeof engine, 1, stream);
    fwrite(run, sizeof *run, 1, stream);
    fclose(stream);
    return key;
}

/* The requests of a trace are not in a key, so its samples are not kept. */
Sample *miniature_run(const Miniature *small, MiniatureRun run) {
    SampleStore *store = small->serving.samples;
    if (!store || small->serving.demand.file)
        return simulate(small, &run);
    const SampleKey key = key_of(small, &run);
    Sample *sample = sample_store_find(store, key);
    if (!sample) {
        sample = simulate(small, &run);
        sample_store_keep(store, key, sample);
    }
    free(key.bytes);
    return sample;
}
