#include "models/operations/bringup/serving_gate.h"

#include "models/workload/serving/balance.h"
#include "models/workload/serving/replica_links.h"
#include "sim/roots.h"

typedef struct {
    Serving serving;
    Speed speeds[DUTIES];
} Trial;

/* Above 0 if so many users miss a target. */
static double excess(double users, void *context) {
    const Trial *trial = context;
    const Balance balance = balance_find(&trial->serving, trial->speeds, users);
    return fmax(balance.itl_s / trial->serving.target.itl_s, balance.ttft_s / trial->serving.target.ttft_s) - 1;
}

static Speed speed_on(const Serving *serving, const Fabric *idle, const GpuId *gpus) {
    Fabric fabric = *idle;
    if (!traffic_tenants(fabric.traffic))
        traffic_add_tenant(fabric.traffic);
    ReplicaLinks links = replica_links_create(serving, &fabric, (TenantId){0});
    replica_links_route(&links, 0, gpus);
    traffic_settle(fabric.traffic);
    const Speed speed = replica_links_speed(&links, 0);
    replica_links_route(&links, 0, NULL);
    traffic_settle(fabric.traffic);
    replica_links_destroy(&links);
    return speed;
}

static Trial trial_on(const Serving *job, const Fabric *idle, const GpuId *gpus, double speed) {
    Trial trial = {*job};
    if (serving_is_split(job)) { /* its prompts come prefilled */
        trial.serving.demand.mean.reused = job->demand.mean.input - 1;
        trial.serving.prefix_cache = true;
    }
    trial.serving.shapes[DUTY_DECODE].replicas = 1;
    trial.serving.shapes[DUTY_PREFILL] = (ReplicaShape){0};
    trial.speeds[DUTY_DECODE] = speed_on(&trial.serving, idle, gpus);
    trial.speeds[DUTY_DECODE].health = speed;
    return trial;
}

double serving_gate_users(const Serving *job, const Fabric *ideal, const GpuId *gpus) {
    Trial trial = trial_on(job, ideal, gpus, 1);
    const double slots = balance_slots(&trial.serving);
    return excess(1, &trial) > 0 ? 0 : excess(slots, &trial) <= 0 ? slots : roots_find(excess, &trial, 1, slots);
}

double serving_gate_per_s(const Serving *job, const Fabric *idle, const GpuId *gpus, double speed, double users) {
    const Trial trial = trial_on(job, idle, gpus, speed);
    return speed == 0 || isinf(trial.speeds[DUTY_DECODE].link_token_s)
               ? 0
               : balance_find(&trial.serving, trial.speeds, users).requests_per_s;
}
