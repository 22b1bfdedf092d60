/* Where requests come from, and what their users make of the answers.
 *
 * The front end's time is put before a request reaches the router, and counts towards its latencies. */
#include "models/workload/serving/fleet_state.h"

#include "models/workload/serving/balance.h"

/* Beyond it new requests are refused at once, which bounds the memory of an overload. */
#define MOST_PRESENT 2e6
/* A user who is refused waits this long before asking again. */
#define REFUSED_PAUSE_S 1.0

static const Demand *demand_of(const Fleet *fleet) {
    return &fleet->setup.serving->demand;
}

static uint32_t query_create(Fleet *fleet) {
    const uint32_t id = fleet->unused ? fleet->unused : (uint32_t)fleet->queries.count;
    if (fleet->unused)
        fleet->unused = query_at(fleet, id)->next;
    else
        LIST_PUSH(fleet->queries, (Query){0});
    return id;
}

static Query traced_request(Fleet *fleet) {
    const RequestTrace *trace = &demand_of(fleet)->trace;
    if (fleet->next_traced == trace->count) { /* a sample of capacity goes round it, as new each time */
        fleet->next_traced = 0;
        prefixes_forget(fleet->blocks);
    }
    const TracedRequest traced = request_trace_get(trace, &fleet->trace_page, fleet->next_traced++);
    return (Query){.input = traced.input, .output = traced.output, .last_block = traced.last_block};
}

/* `last` is the call that it follows, or NULL. */
static Query draw_request(Fleet *fleet, const Query *last) {
    const Demand *demand = demand_of(fleet);
    RandomStream *stream = &fleet->setup.stream;
    if (demand->file)
        return traced_request(fleet);
    Query query = {.context = last ? last->input + last->output : 0,
                   .residence = last ? last->residence : (Residence){0}};
    query.calls = last ? last->calls - 1 : demand_draw(stream, &demand->calls) - 1;
    query.input = query.context + demand_draw(stream, &demand->input);
    query.output = demand_draw(stream, &demand->output);
    if (last && serving_is_split(fleet->setup.serving)) /* the answer was made elsewhere */
        query.context = last->input;
    return query;
}

static bool can_fit(const Fleet *fleet, const Query *query) {
    const Iteration *decode = &fleet->iterations[DUTY_DECODE], *prefill = &fleet->iterations[DUTY_PREFILL];
    return query->input <= 64U * MOST_REQUEST_TOKENS &&
           iteration_cache_bytes(decode, query->input + query->output) <= decode->rank_bytes &&
           iteration_cache_bytes(prefill, query->input) <= prefill->rank_bytes;
}

static void on_arrival(void *owner, uint32_t id) {
    Fleet *fleet = owner;
    Query *query = query_at(fleet, id);
    fleet_integrate(fleet);
    query->arrived = fleet_now(fleet) - clock_after(0, serving_frontend_s(fleet->setup.serving, query->input));
    query->first_token = TIME_NEVER;
    query->present = true;
    fleet->present++;
    fleet_count(fleet, SUM_ARRIVED, 1);
    if (!can_fit(fleet, query))
        users_answer(fleet, id, SUM_TOO_LONG);
    else if (fleet->present > MOST_PRESENT)
        users_answer(fleet, id, SUM_TIMED_OUT);
    else
        fleet_route(fleet, id);
}

static void on_user(void *owner, uint32_t id);

/* The rate is steady between its changes, and the wait for the next user has no memory. */
static void await_user(Fleet *fleet) {
    const Demand *demand = demand_of(fleet);
    if (demand->file) {
        if (fleet->next_traced == demand->trace.count)
            return;
        const double at_s = request_trace_get(&demand->trace, &fleet->trace_page, fleet->next_traced).at_s;
        queue_schedule(fleet->queue, (Event){.time = clock_after(fleet->opened, at_s),
                                             .priority = 0,
                                             .id = true,
                                             .handler = on_user,
                                             .owner = fleet});
        return;
    }
    TimeNs until;
    const double rate = demand_rate(demand, fleet_now(fleet), &until);
    const double chance = -log1p(-random_uniform(&fleet->setup.stream));
    const TimeNs next = rate > 0 ? clock_after(fleet_now(fleet), chance / rate) : TIME_NEVER;
    queue_schedule(fleet->queue, (Event){.time = next < until ? next : until,
                                         .priority = 0,
                                         .id = next < until,
                                         .handler = on_user,
                                         .owner = fleet});
}

/* `id` is false if only the rate has changed. */
static void on_user(void *owner, uint32_t id) {
    Fleet *fleet = owner;
    if (id) {
        const uint32_t query = query_create(fleet);
        *query_at(fleet, query) = draw_request(fleet, NULL);
        on_arrival(fleet, query);
    }
    await_user(fleet);
}

void fleet_open(Fleet *fleet) {
    const uint32_t users = demand_of(fleet)->concurrency;
    const uint32_t rounds = demand_of(fleet)->rounds;
    const double in_stride = rounds ? 0 : fmin(users, balance_slots(fleet->setup.serving));
    fleet->opened = fleet_now(fleet);
    if (!users)
        await_user(fleet);
    for (uint32_t user = 0; user < users; user++) {
        const uint32_t id = query_create(fleet);
        Query query = draw_request(fleet, NULL);
        if (user < in_stride && users > 1) {
            query.made = (uint32_t)(query.output * (1 - (user + 1) / in_stride));
            query.prefilled = query.untimed = true;
        }
        query.rounds = rounds ? rounds - 1 : 0;
        *query_at(fleet, id) = query;
        fleet_schedule(fleet, rounds ? serving_frontend_s(fleet->setup.serving, query.input) : 0, on_arrival, id);
    }
}

bool fleet_is_done(const Fleet *fleet) {
    return demand_of(fleet)->rounds && fleet->users_done == demand_of(fleet)->concurrency;
}

void users_note_first_token(const Fleet *fleet, Query *query) {
    const double waited_s = clock_seconds(fleet_now(fleet) - query->arrived);
    query->first_token = fleet_now(fleet);
    if (query->untimed)
        return;
    tally_note(fleet->setup.tally, LATENCY_FIRST, waited_s, 1);
    fleet_count(fleet, SUM_STARTED, 1);
    fleet_count(fleet, SUM_STARTED_S, waited_s);
}

static void judge(const Fleet *fleet, const Query *query) {
    const LatencyTarget target = fleet->setup.serving->target;
    const double gaps = query->output - 1;
    const double between_s = gaps > 0 ? clock_seconds(fleet_now(fleet) - query->first_token) / gaps : 0;
    tally_note(fleet->setup.tally, LATENCY_BETWEEN, between_s, gaps);
    tally_note(fleet->setup.tally, LATENCY_WHOLE, clock_seconds(fleet_now(fleet) - query->arrived), 1);
    fleet_count(fleet, SUM_JUDGED, 1);
    fleet_count(fleet, SUM_WITHIN_TARGET,
                clock_seconds(query->first_token - query->arrived) <= target.ttft_s && between_s <= target.itl_s);
}

void users_answer(Fleet *fleet, uint32_t id, Sum outcome) {
    const Demand *demand = demand_of(fleet);
    Query *query = query_at(fleet, id);
    const bool served = outcome == SUM_SERVED;
    const bool followed = served && query->calls;
    const bool chains = followed && demand_goes_on(demand, &fleet->setup.stream);
    fleet_count(fleet, outcome, 1);
    fleet_count(fleet, SUM_FOLLOWED, followed);
    fleet->present--;
    query->present = false;
    if (served && !query->untimed)
        judge(fleet, query);
    if (!chains && (!demand->concurrency || (demand->rounds && !query->rounds))) {
        fleet->users_done += demand->rounds > 0;
        query->next = fleet->unused;
        fleet->unused = id;
        return;
    }
    const uint32_t rounds = query->rounds - (query->rounds && !chains);
    *query = draw_request(fleet, chains ? query : NULL);
    query->rounds = rounds;
    double pause_s = served ? 0 : REFUSED_PAUSE_S;
    if (chains)
        pause_s = random_draw(&fleet->setup.stream, &demand->think);
    fleet_schedule(fleet, serving_frontend_s(fleet->setup.serving, query->input) + pause_s, on_arrival, id);
}
