#include "models/workload/serving/transient.h"

#include <string.h>

#define LEAST_REQUESTS 5000.0 /* after a change */
/* While the share within target is far from both 0 and 1, chance moves it a lot, and a sample is slow to find it. */
#define DOUBTFUL_SHARE 0.02
#define MOST_DOUBTFUL_REQUESTS 2e5
#define LONG_WAIT 0.25 /* of the target for the first token */
#define STRETCHES 4    /* in which tokens are counted, in each advance */

Transient *transient_create(TransientSetup setup) {
    Transient *transient = NEW(Transient, 1);
    Fleet *fleet =
        fleet_create((FleetSetup){.serving = setup.serving, .tally = &transient->uncounted, .stream = setup.stream});
    fleet_advance(fleet, setup.replay_from);
    for (uint32_t replica = 0; replica < serving_replicas(setup.serving); replica++) {
        fleet_set_draining(fleet, replica, setup.draining[replica]);
        if (setup.conditions[replica].has_requests)
            fleet_set_speed(fleet, replica, &setup.conditions[replica].speed);
    }
    fleet_limit_stretches(fleet, 1);
    fleet_open(fleet);
    if (setup.now > setup.replay_from)
        fleet_advance(fleet, setup.now);
    *transient = (Transient){.serving = setup.serving, .fleet = fleet, .tally = setup.tally};
    return transient;
}

void transient_flush(Transient *transient) {
    for (Latency latency = 0; latency < LATENCIES; latency++)
        tally_add_bins(transient->tally, &transient->uncounted, latency, 1);
    memset(transient->uncounted.bins, 0, sizeof transient->uncounted.bins);
}

void transient_destroy(Transient *transient) {
    if (!transient)
        return;
    transient_flush(transient);
    fleet_destroy(transient->fleet);
    free(transient);
}

static double judged_so_far(const Transient *transient) {
    const double *sums = transient->tally->sums;
    return sums[SUM_JUDGED] + sums[SUM_TIMED_OUT] + sums[SUM_TOO_LONG];
}

static void begin_window(Transient *transient, TimeNs now, double present) {
    transient->window_end = clock_after(now, transient->window_s);
    transient->present_before = present;
    transient->within_before = transient->tally->sums[SUM_WITHIN_TARGET];
    transient->judged_before = judged_so_far(transient);
    transient->waited_before_s = transient->tally->sums[SUM_WAITING_S];
}

void transient_disturb(Transient *transient, TimeNs now, double window_s) {
    transient->window_s = window_s;
    transient->disturbed_at = transient->followed;
    transient->has_settled = false;
    begin_window(transient, now, INFINITY);
}

/* The number in flight is roughly Poisson, so chance alone moves it by about its root. A queue can grow
 * or drain too slowly to be seen in a few stays, so it is watched for a whole timeout. */
static void end_window(Transient *transient, TimeNs now) {
    const Serving *serving = transient->serving;
    const double present = fleet_in_flight(transient->fleet), followed = transient->followed - transient->disturbed_at;
    const double judged = judged_so_far(transient) - transient->judged_before;
    const double within = (transient->tally->sums[SUM_WITHIN_TARGET] - transient->within_before) / fmax(1, judged);
    const bool is_doubtful = fmin(within, 1 - within) > DOUBTFUL_SHARE;
    const double wait_s = (transient->tally->sums[SUM_WAITING_S] - transient->waited_before_s) / fmax(1, judged);
    const bool is_too_short =
        wait_s > LONG_WAIT * serving->target.ttft_s && transient->window_s < serving->demand.timeout_s;
    if (is_too_short)
        transient->window_s = serving->demand.timeout_s;
    transient->has_settled = !is_too_short && fabs(present - transient->present_before) <= 2 * sqrt(present) &&
                             followed >= (is_doubtful ? MOST_DOUBTFUL_REQUESTS : LEAST_REQUESTS);
    begin_window(transient, now, present);
}

void transient_advance(Transient *transient, TimeNs now, TimeNs until) {
    const double seconds = clock_seconds(until - now);
    Tally *tally = transient->tally, *uncounted = &transient->uncounted;
    fleet_limit_stretches(transient->fleet, fmax(1, seconds) / STRETCHES);
    fleet_advance(transient->fleet, until);
    transient->followed += uncounted->sums[SUM_ARRIVED];
    transient->running = (uncounted->sums[SUM_PRESENT_S] - uncounted->sums[SUM_WAITING_S]) / seconds;
    tally->most_running = fmax(tally->most_running, uncounted->most_running);
    tally->most_waiting = fmax(tally->most_waiting, uncounted->most_waiting);
    for (Sum sum = 0; sum < SUMS; sum++) {
        tally->sums[sum] += uncounted->sums[sum];
        uncounted->sums[sum] = 0;
    }
    if (until == transient->window_end)
        end_window(transient, until);
}
