#include "analysis/calibration/serving_times.h"

#include "models/jobs/serving/serving_job.h"
#include "models/workload/serving/balance.h"
#include "models/workload/serving/fleet.h"

#define LONGEST_BENCHMARK_S 1e6

typedef struct {
    const Serving *serving;
    Speed speeds[DUTIES];
    uint32_t gpus;
} Tested;

static Tested tested_of(const Measurement *measurement) {
    const Job *job = measurement->subject->world->operations->jobs.all.items[0];
    const Serving *serving = serving_job_serving(&job->spec);
    return (Tested){
        .serving = serving,
        .gpus = job->spec.gpus,
        .speeds = {serving_job_link_speed(job, 0), serving_job_link_speed(job, serving_replicas(serving) - 1)}};
}

/* In the first round the mean user waits for half of the others' prompts. */
static double closed_form_s(const Measurement *measurement) {
    const Tested service = tested_of(measurement);
    const Demand *demand = &service.serving->demand;
    const Balance balance = balance_find(service.serving, service.speeds, demand->concurrency);
    if (measurement->statistic == STATISTIC_GPU_TIME)
        return service.gpus / (balance.requests_per_s * demand->mean.output);
    if (measurement->statistic == STATISTIC_BETWEEN)
        return balance.itl_s;
    if (measurement->statistic == STATISTIC_FIRST_MEDIAN || !demand->rounds)
        return balance.ttft_s;
    return balance.ttft_s +
           (demand->concurrency - 1) / (2 * balance_prompts_per_s(service.serving, service.speeds) * demand->rounds);
}

static void simulate(Tested service, double times_s[STATISTICS]) {
    Tally *tally = NEW(Tally, 1);
    Fleet *fleet = fleet_create(
        (FleetSetup){.serving = service.serving, .tally = tally, .stream = random_stream(1, "benchmark", "")});
    fleet_limit_stretches(fleet, LONGEST_BENCHMARK_S);
    for (uint32_t replica = 0; replica < serving_replicas(service.serving); replica++)
        fleet_set_speed(fleet, replica, &service.speeds[serving_duty_of(service.serving, replica)]);
    fleet_open(fleet);
    fleet_advance(fleet, clock_after(0, LONGEST_BENCHMARK_S));
    times_s[STATISTIC_BETWEEN] = tally_mean_s(tally, LATENCY_BETWEEN);
    times_s[STATISTIC_FIRST_MEAN] = tally_mean_s(tally, LATENCY_FIRST);
    times_s[STATISTIC_FIRST_MEDIAN] = tally_percentile_s(tally, LATENCY_FIRST, 0.5);
    fleet_destroy(fleet);
    free(tally);
}

/* One simulation serves all of a run's measurements. The closed form changes whenever a constant that matters does. */
double serving_time_s(const Measurement *measurement) {
    const Tested service = tested_of(measurement);
    Subject *subject = measurement->subject;
    if (!service.serving->demand.rounds)
        return closed_form_s(measurement);
    const Balance balance = balance_find(service.serving, service.speeds, service.serving->demand.concurrency);
    if (subject->simulated_for != balance.ttft_s + balance.itl_s)
        simulate(service, subject->simulated_s);
    subject->simulated_for = balance.ttft_s + balance.itl_s;
    return subject->simulated_s[measurement->statistic];
}

double serving_time_estimate_s(const Measurement *measurement) {
    return exp(measurement->correction) * closed_form_s(measurement);
}

void serving_time_align(Measurement *measurement) {
    measurement->correction = log(serving_time_s(measurement) / closed_form_s(measurement));
}
