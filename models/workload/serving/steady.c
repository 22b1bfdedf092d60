#include "models/workload/serving/steady.h"

#include "models/workload/serving/fluid.h"
#include "models/workload/serving/transient.h"

#define NEGLECTED_SHARE 0.002 /* of the requests so far */
/* A change of the load by this share, or more, puts every request at stake for a window. */
#define DECISIVE_CHANGE 0.2
#define SUDDEN_CHANGE 0.02 /* of the rate, in one step */
#define WINDOW_STAYS 3.0
#define SHORTEST_WINDOW_S 1.0
#define REPLAYED_TIMEOUTS 4.0 /* to rebuild a backlog */
/* The requests that may be followed: in the first windows of one transient, and in all. */
#define MOST_FOR_A_CHANGE 1e6
#define MOST_FOLLOWED 4e6
#define MORE_FOLLOWED_PER_S 1.0

typedef struct {
    uint32_t replica;
    ReplicaCondition condition;
} Change;

struct Steady {
    const Serving *serving;
    Tally *tally;
    RandomStream stream;
    ReplicaCondition *conditions; /* as the requests have met them so far */
    LIST(Change) changes;         /* to those, at this instant */
    bool *draining;
    Census census;
    LiveReplicas live_replicas;
    Fluid fluid;
    bool fluid_is_mixed;  /* it has the live replicas as they are, and not at their mean speed */
    Transient *transient; /* NULL while the requests are a fluid */
    bool open;
    TimeNs opened, now;
    double users_per_s, missed_share; /* until now */
    double neglected, followed;       /* requests */
    double carried, carried_late;     /* those left in flight by the last transient, outside the backlog */
};

Steady *steady_create(const Serving *serving, Tally *tally, RandomStream stream) {
    Steady *steady = NEW(Steady, 1);
    *steady = (Steady){.serving = serving,
                       .tally = tally,
                       .stream = stream,
                       .conditions = NEW(ReplicaCondition, serving_replicas(serving)),
                       .draining = NEW(bool, serving_replicas(serving)),
                       .fluid = fluid_create(serving, tally)};
    return steady;
}

void steady_destroy(Steady *steady) {
    if (!steady)
        return;
    transient_destroy(steady->transient);
    fluid_destroy(&steady->fluid);
    free(steady->conditions);
    free(steady->draining);
    free(steady->changes.items);
    free(steady);
}

void steady_open(Steady *steady) {
    steady->open = true;
    steady->opened = steady->now;
}

void steady_set_replica(Steady *steady, uint32_t replica, ReplicaCondition condition) {
    LIST_PUSH(steady->changes, (Change){.replica = replica, .condition = condition});
}

void steady_set_draining(Steady *steady, uint32_t replica, bool draining) {
    steady->draining[replica] = draining;
    if (steady->transient)
        fleet_set_draining(steady->transient->fleet, replica, draining);
}

static double elapsed_s(const Steady *steady) {
    return clock_seconds(steady->now - steady->opened);
}

/* True, and they are counted, if the allowance has room for so many more requests. */
static bool neglect(Steady *steady, double requests) {
    const bool has_room = steady->neglected + requests < NEGLECTED_SHARE * steady->tally->sums[SUM_ARRIVED];
    steady->neglected += has_room ? requests : 0;
    return has_room;
}

static bool can_follow(const Steady *steady, double requests) {
    return steady->followed + requests <= MOST_FOLLOWED + MORE_FOLLOWED_PER_S * elapsed_s(steady);
}

/* The pending changes, as the census would have them. A replica may be changed twice in an instant, so each change is
 * swapped with the condition before it, and they are swapped back in reverse. */
static LiveReplicas live_after_changes(Steady *steady) {
    Change *changes = steady->changes.items;
    const size_t count = steady->changes.count;
    for (size_t step = 0; step < 2 * count; step++) {
        Change *change = &changes[step < count ? step : 2 * count - 1 - step];
        const ReplicaCondition before = steady->conditions[change->replica];
        if (step < count) {
            const Duty duty = serving_duty_of(steady->serving, change->replica);
            census_count(&steady->census, duty, &before, -1);
            census_count(&steady->census, duty, &change->condition, 1);
        }
        steady->conditions[change->replica] = change->condition;
        change->condition = before;
    }
    return census_live_replicas(&steady->census);
}

/* The share of the requests that the changes of this instant may move across the target. A change for the better can
 * move only those that were missing it. */
static double share_at_stake(const Steady *steady, double users_per_s) {
    const double jump = (users_per_s - steady->users_per_s) / fmax(users_per_s, steady->users_per_s);
    double worse = jump > SUDDEN_CHANGE ? jump : 0, better = -jump > SUDDEN_CHANGE ? -jump : 0;
    LIST_EACH (change, steady->changes) {
        const ReplicaCondition *before = &steady->conditions[change->replica];
        const double replicas =
            fmax(1, steady->live_replicas.replicas[serving_duty_of(steady->serving, change->replica)]);
        const bool scatters = before->has_requests && !change->condition.has_requests;
        if (!steady->draining[change->replica])
            worse += (scatters ? 1 : fmax(0, before->pace - change->condition.pace)) / replicas;
        better += fmax(0, change->condition.pace - before->pace) / replicas;
    }
    return fmin(1, worse / DECISIVE_CHANGE + fmin(1, better / DECISIVE_CHANGE) * steady->missed_share);
}

/* Round robin goes on feeding a slow replica, whose queue settles only at the timeout. */
static double window_s(const Steady *steady, const LiveReplicas *live_replicas, double users_per_s) {
    const Serving *serving = steady->serving;
    if (!live_replicas_serve(live_replicas, serving))
        return serving->demand.timeout_s;
    const double each_per_s = users_per_s * serving->demand.mean_calls / live_replicas->replicas[DUTY_DECODE];
    const bool feeds_the_slow = serving->routing == ROUTE_ROUND_ROBIN && live_replicas_unlike_share(live_replicas) > 0;
    return fmax(feeds_the_slow ? serving->demand.timeout_s : SHORTEST_WINDOW_S,
                WINDOW_STAYS * sample_stay_s(serving, live_replicas, each_per_s));
}

/* The fluid counts a request as served when it arrives. So those in flight, who will be counted as they end, are taken
 * out again, but for the ones that it had never counted. The replay draws its own arrivals, and what the served cannot
 * account for is put down to those. */
static void hand_over(Steady *steady, Transient *transient, double present) {
    double *sums = steady->tally->sums;
    const double excess = present - steady->carried - steady->fluid.backlog;
    const double counted = sums[SUM_SERVED] > 0 ? fmin(excess, sums[SUM_SERVED]) : 0;
    sums[SUM_ARRIVED] += excess - counted;
    sums[SUM_SERVED] -= counted;
    sums[SUM_JUDGED] -= counted;
    sums[SUM_WITHIN_TARGET] =
        fmax(0, fmin(sums[SUM_JUDGED], sums[SUM_WITHIN_TARGET] - counted * (1 - steady->missed_share)));
    steady->carried = steady->carried_late = steady->fluid.backlog = 0;
    steady->transient = transient;
}

/* Unless it costs too much, or its replay does not rebuild the backlog. */
static void begin_transient(Steady *steady, double requests_to_settle) {
    const Demand *demand = &steady->serving->demand;
    const double backlog = steady->fluid.backlog;
    const double replay_s = fmin(elapsed_s(steady), 2 * window_s(steady, &steady->live_replicas, steady->users_per_s) +
                                                        (backlog > 0) * REPLAYED_TIMEOUTS * demand->timeout_s);
    const TimeNs replay_ns = clock_after(0, replay_s);
    const TimeNs from = steady->now - steady->opened > replay_ns ? steady->now - replay_ns : steady->opened;
    const double replayed = replay_s > 0 ? replay_s * demand_peak_per_s(demand, from, steady->now) : 0;
    if (replayed + requests_to_settle > MOST_FOR_A_CHANGE || !can_follow(steady, replayed + requests_to_settle))
        return;
    const RandomStream stream = {.state = hash_mix(steady->stream.state, (uint64_t)steady->now)};
    Transient *transient = transient_create((TransientSetup){.serving = steady->serving,
                                                             .tally = steady->tally,
                                                             .conditions = steady->conditions,
                                                             .draining = steady->draining,
                                                             .replay_from = from,
                                                             .now = steady->now,
                                                             .stream = replay_s > 0 ? stream : steady->stream});
    const double present = fleet_in_flight(transient->fleet);
    steady->followed += replayed;
    if (present < backlog / 2)
        transient_destroy(transient);
    else
        hand_over(steady, transient, present);
}

/* What the fluid makes of a replica that stalls or is lost: its requests are late, unless their answers are long enough
 * to make up for a retry. */
static void disrupt_fluid(Steady *steady, const Change *change) {
    const Serving *serving = steady->serving;
    double *sums = steady->tally->sums;
    if (serving_duty_of(serving, change->replica) != DUTY_DECODE || !steady->conditions[change->replica].has_requests ||
        change->condition.pace > 0 || steady->draining[change->replica])
        return;
    const double held = steady->fluid.running / fmax(1, steady->live_replicas.replicas[DUTY_DECODE]);
    const double itl_s = sums[SUM_DECODED_S] / fmax(1, sums[SUM_DECODED]);
    const bool are_late = change->condition.has_requests ||
                          itl_s + serving->retry_s / serving->demand.mean.output > serving->target.itl_s;
    if (!change->condition.has_requests)
        sums[SUM_RETRIED] += held;
    if (are_late && steady->conditions[change->replica].pace > 0)
        sums[SUM_WITHIN_TARGET] = fmax(0, sums[SUM_WITHIN_TARGET] - held * (1 - steady->missed_share));
}

static void tell_fluid(Steady *steady, bool mixed) {
    const LiveReplicas alike = live_replicas_alike(&steady->live_replicas);
    fluid_set_replicas(&steady->fluid, mixed ? &steady->live_replicas : &alike);
    steady->fluid_is_mixed = mixed;
}

static void apply_changes(Steady *steady, const LiveReplicas *after) {
    LIST_EACH (change, steady->changes) {
        if (steady->transient)
            fleet_set_speed(steady->transient->fleet, change->replica,
                            change->condition.has_requests ? &change->condition.speed : NULL);
        else
            disrupt_fluid(steady, change);
        steady->conditions[change->replica] = change->condition;
    }
    steady->changes.count = 0;
    steady->live_replicas = *after;
    tell_fluid(steady, live_replicas_unlike_share(after) == 0 || (live_replicas_serve(after, steady->serving) &&
                                                                  ladders_known(&steady->fluid.ladders, after)));
}

/* Meets the changes of this instant, to the replicas and to the rate. */
static void meet_changes(Steady *steady, double users_per_s) {
    const Demand *demand = &steady->serving->demand;
    const double share = demand->concurrency ? 0 : share_at_stake(steady, users_per_s);
    if (share == 0 && !steady->changes.count)
        return;
    const LiveReplicas after = steady->changes.count ? live_after_changes(steady) : steady->live_replicas;
    if (share > 0) {
        const double seconds = window_s(steady, &after, users_per_s);
        const double requests = seconds * fmax(users_per_s, steady->users_per_s) * demand->mean_calls;
        const bool matters = !neglect(steady, share * requests);
        if (matters && !steady->transient)
            begin_transient(steady, 2 * seconds * users_per_s * demand->mean_calls);
        if (matters && steady->transient)
            transient_disturb(steady->transient, steady->now, seconds);
    }
    apply_changes(steady, &after);
}

/* The queue becomes the fluid's backlog. The requests on stalled replicas are counted now, as late. */
static void take_requests(Steady *steady, const Fleet *fleet, double users_per_s) {
    const double present = fleet_in_flight(fleet);
    double waiting = present, stuck = 0;
    if (live_replicas_serve(&steady->live_replicas, steady->serving)) {
        waiting = 0;
        for (uint32_t replica = 0; replica < serving_replicas(steady->serving); replica++) {
            const ReplicaReading reading = fleet_read(fleet, replica);
            const bool is_up = steady->conditions[replica].pace > 0;
            waiting += is_up ? reading.waiting : 0;
            stuck += is_up ? 0 : reading.waiting + reading.running;
        }
    }
    steady->tally->sums[SUM_SERVED] += stuck;
    steady->tally->sums[SUM_JUDGED] += stuck;
    if (waiting > 0 && !steady->fluid_is_mixed)
        tell_fluid(steady, true);
    fluid_take_queue(&steady->fluid, users_per_s, waiting);
    steady->carried = present - stuck - steady->fluid.backlog;
    steady->carried_late = fmax(0, fleet_overdue(fleet) - stuck - steady->fluid.backlog);
}

void steady_take_over(Steady *steady, const Fleet *fleet, TimeNs opened, TimeNs now) {
    TimeNs until;
    const LiveReplicas live_replicas = live_after_changes(steady);
    apply_changes(steady, &live_replicas);
    steady->open = true;
    steady->opened = opened;
    steady->now = now;
    steady->users_per_s = now > opened ? demand_rate(&steady->serving->demand, now - 1, &until) : 0;
    take_requests(steady, fleet, steady->users_per_s);
}

static void end_transient(Steady *steady, double users_per_s) {
    take_requests(steady, steady->transient->fleet, users_per_s);
    steady->fluid.running = steady->transient->running;
    transient_destroy(steady->transient);
    steady->transient = NULL;
}

/* Returns the time that it reached: `until`, or the end of a window, or now if the transient is over. */
static TimeNs follow(Steady *steady, double users_per_s, TimeNs until) {
    Transient *transient = steady->transient;
    const TimeNs end = transient->window_end < until ? transient->window_end : until;
    const double before = transient->followed;
    if (transient->has_settled || !can_follow(steady, users_per_s * clock_seconds(end - steady->now))) {
        end_transient(steady, users_per_s);
        return steady->now;
    }
    transient_advance(transient, steady->now, end);
    steady->followed += transient->followed - before;
    return end;
}

static TimeNs flow(Steady *steady, double users_per_s, TimeNs until) {
    const Demand *demand = &steady->serving->demand;
    const double seconds = clock_seconds(until - steady->now);
    const double per_s = demand->concurrency ? steady->tally->sums[SUM_ARRIVED] / fmax(1, elapsed_s(steady))
                                             : users_per_s * demand->mean_calls;
    if (!steady->fluid_is_mixed &&
        !neglect(steady, live_replicas_unlike_share(&steady->live_replicas) * per_s * seconds))
        tell_fluid(steady, true);
    fluid_run(&steady->fluid, users_per_s, seconds, elapsed_s(steady) + seconds);
    return until;
}

static double judged_so_far(const double *sums) {
    return sums[SUM_JUDGED] + sums[SUM_TIMED_OUT];
}

void steady_advance(Steady *steady, TimeNs until) {
    const double *sums = steady->tally->sums;
    while (steady->open && steady->now < until) {
        TimeNs end;
        const double users_per_s = demand_rate(&steady->serving->demand, steady->now, &end);
        end = end < until ? end : until;
        meet_changes(steady, users_per_s);
        steady->users_per_s = users_per_s;
        const double within = sums[SUM_WITHIN_TARGET], judged = judged_so_far(sums);
        steady->now = steady->transient ? follow(steady, users_per_s, end) : flow(steady, users_per_s, end);
        if (steady->fluid.backlog > 0)
            steady->missed_share = 1;
        else if (judged_so_far(sums) > judged)
            steady->missed_share = fmax(0, 1 - (sums[SUM_WITHIN_TARGET] - within) / (judged_so_far(sums) - judged));
    }
    steady->now = until;
}

void steady_flush(Steady *steady) {
    ladders_flush(&steady->fluid.ladders);
    if (steady->transient)
        transient_flush(steady->transient);
}

double steady_in_flight(const Steady *steady) {
    if (steady->transient)
        return fleet_in_flight(steady->transient->fleet);
    return steady->serving->demand.concurrency ? 0 : steady->carried + steady->fluid.backlog;
}

double steady_overdue(const Steady *steady) {
    return steady->transient ? fleet_overdue(steady->transient->fleet)
                             : steady->carried_late + fluid_overdue(&steady->fluid);
}
