/* The fleet's queues, and its router. */
#include "models/workload/serving/fleet_state.h"

#define SEATING_S 1.0 /* a fixed number of users all come at once, which is no queue to report */
/* A request goes to the replica with its prefix unless that has this many times the requests of the emptiest, and one
 * more. */
#define WORTH_A_PREFIX 1.25
/* Each prompt still to be taken in makes a replica look this much fuller. By counts alone, requests that end together
 * would be replaced together, and ever larger herds would queue for prefill. */
#define PROMPT_WEIGHT 0.25
#define LAST_RESORT 1e-30 /* the appeal of a replica that drains, beside that of any other */

static uint32_t first_of(const Fleet *fleet, Duty duty) {
    return duty == DUTY_PREFILL ? fleet->setup.serving->shapes[DUTY_DECODE].replicas : 0;
}

Fleet *fleet_create(FleetSetup setup) {
    const Serving *serving = setup.serving;
    const Demand *demand = &serving->demand;
    Fleet *fleet = NEW(Fleet, 1);
    *fleet = (Fleet){.setup = setup,
                     .queue = queue_create(),
                     .replicas = NEW(Replica, serving_replicas(serving)),
                     .blocks = prefixes_create(serving)};
    LIST_PUSH(fleet->queries, (Query){0});
    for (Duty duty = 0; duty <= (Duty)serving_is_split(serving); duty++) {
        fleet->iterations[duty] = iteration_create(serving, duty);
        fleet->spare[duty] = max_tree_create(serving->shapes[duty].replicas);
    }
    for (uint32_t index = 0; index < serving_replicas(serving); index++) {
        const Duty duty = serving_duty_of(serving, index);
        const Iteration *iteration = &fleet->iterations[duty];
        /* The ranks' caches are taken as one, but where it is known that each has a remainder that no request fits. */
        const double tokens = demand->uniform ? demand->mean.input + (duty == DUTY_DECODE) * demand->mean.output : 1;
        fleet->replicas[index] =
            (Replica){.iteration = iteration,
                      .duty = duty,
                      .slots = iteration_slots(iteration, serving, serving->admission == ADMIT_WHOLE ? tokens : 1),
                      .room_bytes = iteration->rank_bytes * iteration->shape.attention_dp};
    }
    return fleet;
}

void fleet_destroy(Fleet *fleet) {
    if (!fleet)
        return;
    for (uint32_t index = 0; index < serving_replicas(fleet->setup.serving); index++)
        free(fleet->replicas[index].running.items);
    for (Duty duty = 0; duty < DUTIES; duty++)
        max_tree_destroy(&fleet->spare[duty]);
    queue_destroy(fleet->queue);
    free(fleet->replicas);
    free(fleet->queries.items);
    prefixes_destroy(fleet->blocks);
    free(fleet);
}

void line_append(const Fleet *fleet, Line *line, uint32_t id) {
    *(line->count++ ? &query_at(fleet, line->last)->next : &line->first) = id;
    query_at(fleet, id)->next = 0;
    line->last = id;
}

uint32_t line_take(const Fleet *fleet, Line *line) {
    const uint32_t id = line->first;
    line->first = query_at(fleet, id)->next;
    line->count--;
    return id;
}

void fleet_integrate(Fleet *fleet) {
    const double seconds = clock_seconds(fleet_now(fleet) - fleet->counted_until);
    Tally *tally = fleet->setup.tally;
    fleet->counted_until = fleet_now(fleet);
    tally->sums[SUM_PRESENT_S] += seconds * fleet->present;
    tally->sums[SUM_WAITING_S] += seconds * fleet->waiting;
    tally->sums[SUM_CACHE_S] += seconds * fleet->cache_shares;
    tally->sums[SUM_CACHE_UP_S] += seconds * fleet->up[DUTY_DECODE];
    if (seconds > 0 && fleet->waiting > tally->most_waiting &&
        (!fleet->setup.serving->demand.concurrency ||
         clock_seconds(fleet_now(fleet) - fleet->opened) - seconds >= SEATING_S))
        tally->most_waiting = fleet->waiting;
}

void fleet_expire(Fleet *fleet, Line *line) {
    const Demand *demand = &fleet->setup.serving->demand;
    while (line->count && !demand->concurrency &&
           clock_seconds(fleet_now(fleet) - query_at(fleet, line->first)->queued) > demand->timeout_s) {
        fleet->waiting--;
        users_answer(fleet, line_take(fleet, line), SUM_TIMED_OUT);
    }
}

static double load_of(const Replica *replica) {
    return (double)replica->running.count + replica->prefilling.count + replica->waiting.count;
}

static double appeal_of(const Fleet *fleet, const Replica *replica) {
    const double prompts =
        serving_is_split(fleet->setup.serving) ? 0 : replica->prefilling.count + replica->waiting.count;
    return replica->up * (replica->draining ? LAST_RESORT : 1) /
           ((1 + load_of(replica)) * (1 + PROMPT_WEIGHT * prompts));
}

void fleet_note_load(Fleet *fleet, uint32_t index) {
    Replica *replica = &fleet->replicas[index];
    const double share = replica->duty == DUTY_DECODE ? batch_used_bytes(fleet, replica) / replica->room_bytes : 0;
    max_tree_set(&fleet->spare[replica->duty], index - first_of(fleet, replica->duty), appeal_of(fleet, replica));
    fleet->cache_shares += share - replica->counted_share;
    replica->counted_share = share;
}

static uint32_t choose(Fleet *fleet, Duty duty, const Query *query) {
    const Serving *serving = fleet->setup.serving;
    const uint32_t first = first_of(fleet, duty);
    const uint32_t emptiest = first + (uint32_t)max_tree_index(&fleet->spare[duty]);
    if (fleet->replicas[emptiest].draining)
        return emptiest;
    while (serving->routing == ROUTE_ROUND_ROBIN) {
        fleet->turn[duty] = (fleet->turn[duty] + 1) % serving->shapes[duty].replicas;
        if (fleet->replicas[first + fleet->turn[duty]].up && !fleet->replicas[first + fleet->turn[duty]].draining)
            return first + fleet->turn[duty];
    }
    const uint32_t holder = query->prefilled ? NO_INDEX : prefixes_holder(fleet, query);
    return holder != NO_INDEX && !fleet->replicas[holder].draining &&
                   load_of(&fleet->replicas[holder]) <= WORTH_A_PREFIX * load_of(&fleet->replicas[emptiest]) + 1
               ? holder
               : emptiest;
}

static void enqueue(Fleet *fleet, uint32_t id) {
    const Query *query = query_at(fleet, id);
    const Duty duty = serving_is_split(fleet->setup.serving) && !query->prefilled ? DUTY_PREFILL : DUTY_DECODE;
    if (!fleet->up[duty]) {
        line_append(fleet, &fleet->stranded[duty], id);
        fleet_expire(fleet, &fleet->stranded[duty]);
        return;
    }
    const uint32_t index = choose(fleet, duty, query);
    Replica *replica = &fleet->replicas[index];
    line_append(fleet, &replica->waiting, id);
    if (replica->waiting.count == 1 || (replica->holds && replica->speed.health > 0))
        batch_wake(fleet, index);
    else if (replica->speed.health == 0)
        fleet_expire(fleet, &replica->waiting);
    fleet_note_load(fleet, index);
}

void fleet_route(Fleet *fleet, uint32_t id) {
    query_at(fleet, id)->queued = fleet_now(fleet);
    fleet->waiting++;
    enqueue(fleet, id);
}

void fleet_on_route(void *owner, uint32_t id) {
    fleet_integrate(owner);
    fleet_route(owner, id);
}

void fleet_advance(Fleet *fleet, TimeNs until) {
    queue_run_until(fleet->queue, until);
    fleet_integrate(fleet);
    for (Duty duty = 0; duty < DUTIES; duty++)
        fleet_expire(fleet, &fleet->stranded[duty]);
}

void fleet_limit_stretches(Fleet *fleet, double longest_s) {
    fleet->longest_stretch_s = longest_s;
}

void fleet_set_speed(Fleet *fleet, uint32_t index, const Speed *speed) {
    Replica *replica = &fleet->replicas[index];
    const bool was_up = replica->up;
    replica->up = speed != NULL;
    fleet->up[replica->duty] += (uint32_t)replica->up - (uint32_t)was_up;
    if (speed) {
        replica->speed = *speed;
        batch_wake(fleet, index);
    } else if (was_up) {
        batch_scatter(fleet, index);
    }
    fleet_note_load(fleet, index);
    /* As events, so that the replicas that come up in one instant share them. */
    for (Line *line = &fleet->stranded[replica->duty]; speed && line->count;) {
        fleet->waiting--;
        fleet_schedule(fleet, 0, fleet_on_route, line_take(fleet, line));
    }
}

void fleet_set_draining(Fleet *fleet, uint32_t index, bool draining) {
    fleet->replicas[index].draining = draining;
    fleet_note_load(fleet, index);
}

ReplicaReading fleet_read(const Fleet *fleet, uint32_t index) {
    const Replica *replica = &fleet->replicas[index];
    const Batch batch = {.sequences = (double)replica->running.count, .lookback = replica->lookback};
    return (ReplicaReading){.running = batch.sequences + replica->prefilling.count,
                            .waiting = replica->waiting.count,
                            .cache_share = batch_used_bytes(fleet, replica) / replica->room_bytes,
                            .pass_s = batch.sequences > 0 && replica->speed.health > 0
                                          ? pass_token_s(iteration_price(replica->iteration, &replica->speed, &batch))
                                          : NAN};
}

double fleet_in_flight(const Fleet *fleet) {
    double count = 0;
    LIST_EACH (query, fleet->queries)
        count += query->present;
    return count;
}

double fleet_overdue(const Fleet *fleet) {
    const LatencyTarget target = fleet->setup.serving->target;
    double count = 0;
    LIST_EACH (query, fleet->queries) {
        const TimeNs first = query->first_token < fleet_now(fleet) ? query->first_token : fleet_now(fleet);
        count += query->present && (clock_seconds(first - query->arrived) > target.ttft_s ||
                                    clock_seconds(fleet_now(fleet) - first) > target.itl_s * query->output);
    }
    return count;
}
