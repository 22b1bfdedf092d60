/* One replica's continuous batch: admission, chunked prefill, decoding and pre-emption. */
#include "models/workload/serving/fleet_state.h"

#include "sim/base/integers.h"

/* A prompt is admitted only if the running requests then have room for this many more tokens each. */
#define SPARE_TOKENS 16
#define ROUNDING 1e-3 /* of a token */

static bool holds_whole(const Fleet *fleet) {
    return fleet->setup.serving->admission == ADMIT_WHOLE;
}

double batch_used_bytes(const Fleet *fleet, const Replica *replica) {
    return replica->held_bytes + (holds_whole(fleet) ? 0 : replica->context_bytes);
}

/* A window is counted as full from the start, so that every request grows alike. */
static double context_bytes(const Replica *replica, const Query *query) {
    return iteration_cache_bytes(replica->iteration, query->input + query->output) -
           replica->iteration->growth_bytes * (query->output - query->made);
}

/* `change` is 1 for a request that starts to decode, and -1 for one that stops. */
static void count_context(Replica *replica, const Query *query, double change) {
    const Lookback at_end = iteration_lookback(replica->iteration, change, query->input + query->output);
    const Lookback now = iteration_grow(replica->iteration, at_end, -change * (query->output - query->made));
    replica->context_bytes += change * context_bytes(replica, query);
    replica->lookback.bytes += now.bytes;
    replica->lookback.arithmetic_s += now.arithmetic_s;
}

/* The running requests have gained so many tokens in all. */
static void count_tokens(const Fleet *fleet, Replica *replica, double tokens) {
    fleet_count(fleet, SUM_OUTPUT, tokens);
    fleet_count(fleet, SUM_DECODED, tokens);
    replica->context_bytes += tokens * replica->iteration->growth_bytes;
    replica->lookback = iteration_grow(replica->iteration, replica->lookback, tokens);
}

static void push_runner(Replica *replica, Runner runner) {
    LIST_PUSH(replica->running, runner);
    Runner *heap = replica->running.items;
    size_t at = replica->running.count - 1;
    for (; at && heap[(at - 1) / 2].done_at > runner.done_at; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = runner;
}

/* The first to finish, or else the last in the heap, which has long to go. */
static uint32_t pop_runner(const Fleet *fleet, Replica *replica, bool first) {
    Runner *heap = replica->running.items;
    const size_t count = --replica->running.count;
    const Runner last = heap[count];
    const Runner taken = first ? heap[0] : last;
    for (size_t at = 0, child; first; at = child) {
        child = 2 * at + 1;
        child += child + 1 < count && heap[child + 1].done_at < heap[child].done_at;
        first = child < count && heap[child].done_at < last.done_at;
        heap[at] = first ? heap[child] : last;
    }
    Query *query = query_at(fleet, taken.query);
    const double left = taken.done_at - replica->progress;
    query->made = query->output - (uint32_t)fmax(0, ceil(left - ROUNDING));
    count_tokens(fleet, replica,
                 left - (query->output - query->made)); /* drafts leave parts of a token, and overshoot the end */
    count_context(replica, query, -1);
    if (!count) {
        replica->context_bytes = 0;
        replica->lookback = (Lookback){0};
    }
    replica->held_bytes -= query->held_bytes;
    return taken.query;
}

/* Its prompt is in the cache, and has given a token. */
static void start_decoding(Fleet *fleet, Replica *replica, uint32_t id) {
    Query *query = query_at(fleet, id);
    if (query->first_token == TIME_NEVER)
        users_note_first_token(fleet, query);
    query->made++;
    fleet_count(fleet, SUM_OUTPUT, 1);
    if (query->made == query->output || !holds_whole(fleet)) {
        replica->held_bytes -= query->held_bytes;
        query->held_bytes = 0;
    }
    if (query->made == query->output) {
        users_answer(fleet, id, SUM_SERVED);
        return;
    }
    count_context(replica, query, 1);
    push_runner(replica, (Runner){.done_at = replica->progress + (query->output - query->made), .query = id});
}

/* Its links carry one cache after another, and each goes from the GPUs of one rank. */
static void send_on(Fleet *fleet, Replica *replica, uint32_t id) {
    Query *query = query_at(fleet, id);
    const Iteration *iteration = replica->iteration;
    const double tokens = query->input + query->made;
    const double send_s = iteration_send_s(iteration, &replica->speed, tokens);
    const double queued_s = fmax(0, clock_seconds(replica->links_free - fleet_now(fleet)));
    replica->held_bytes -= query->held_bytes;
    replica->links_free = clock_after(fleet_now(fleet), fmin(LONGEST_TIME_S, queued_s + send_s));
    query->prefilled = true;
    fleet_count(fleet, SUM_SENT_BYTES, iteration_whole_cache_bytes(iteration, tokens));
    fleet_schedule(fleet, queued_s + send_s * iteration->shape.attention_dp + iteration->engine->handover_s,
                   fleet_on_route, id);
}

static double cache_to_reserve(const Replica *replica, const Query *query, bool grows) {
    if (replica->duty == DUTY_PREFILL)
        return iteration_cache_bytes(replica->iteration, query->input + query->made);
    if (grows)
        return context_bytes(replica, query) + replica->iteration->growth_bytes;
    return iteration_cache_bytes(replica->iteration, query->input + query->output);
}

/* False if the first in the queue has no room. */
static bool admit(Fleet *fleet, uint32_t index) {
    Replica *replica = &fleet->replicas[index];
    const uint32_t id = replica->waiting.first;
    const uint32_t admitted = (uint32_t)replica->running.count + replica->prefilling.count;
    Query *query = query_at(fleet, id);
    const bool grows = replica->duty == DUTY_DECODE && !holds_whole(fleet);
    const double bytes = cache_to_reserve(replica, query, grows);
    const double spare_bytes = grows * admitted * replica->iteration->growth_bytes * SPARE_TOKENS;
    if (admitted &&
        (admitted >= replica->slots || batch_used_bytes(fleet, replica) + bytes + spare_bytes > replica->room_bytes))
        return false;
    line_take(fleet, &replica->waiting);
    fleet->waiting--;
    const uint32_t found = query->prefilled ? 0 : prefixes_found(fleet, query, index);
    replica->held_bytes += query->held_bytes = bytes;
    if (query->prefilled) {
        start_decoding(fleet, replica, id);
        return true;
    }
    prefixes_keep(fleet, query, index, found);
    query->unread = query->input + query->made - found;
    query->context = 0;
    fleet_count(fleet, SUM_INPUT, query->input + query->made);
    fleet_count(fleet, SUM_REUSED, found);
    line_append(fleet, &replica->prefilling, id);
    return true;
}

static void add_chunk(const Fleet *fleet, const Replica *replica, Query *query, double budget, Batch *batch) {
    query->chunk = (uint32_t)fmin(smaller(query->unread, fleet->setup.serving->chunk), budget - batch->tokens);
    batch->prompts += query->chunk > 0;
    batch->tokens += query->chunk;
    batch->attention_s +=
        iteration_attention_s(replica->iteration, query->input + query->made - query->unread, query->chunk);
}

/* An engine that is decoding looks for new requests only every few passes. And since prompts stall the others, it lets
 * a few gather. Returns for how many more passes it leaves them waiting; 0 if it takes them in now. */
static double passes_to_hold(const Fleet *fleet, const Replica *replica) {
    const Serving *serving = fleet->setup.serving;
    if (!replica->waiting.count || !replica->running.count || replica->prefilling.count || serving_is_split(serving))
        return 0;
    const Query *first = query_at(fleet, replica->waiting.first);
    const double gathering =
        iteration_hold_passes(replica->iteration, serving, replica->waiting.count, first->input - first->context);
    const double poll = serving->engine->poll_passes;
    if (gathering + poll == 0 || first->prefilled)
        return 0;
    const Batch batch = {.sequences = (double)replica->running.count, .lookback = replica->lookback};
    const double waited = clock_seconds(fleet_now(fleet) - first->queued) /
                          iteration_price(replica->iteration, &replica->speed, &batch).time_s;
    const double since_poll = poll > 0 ? fmod(replica->passes_made, poll) : 0;
    const double until_seen = waited < floor(since_poll) ? poll - since_poll : 0;
    return fmax(0, ceil(fmax(until_seen, gathering - waited)));
}

static Batch gather(Fleet *fleet, uint32_t index, bool admits) {
    Replica *replica = &fleet->replicas[index];
    const double budget =
        (double)fleet->setup.serving->chunk * replica->iteration->shape.attention_dp * replica->iteration->shape.pp;
    const bool sends_too_slowly = clock_seconds(replica->links_free - fleet_now(fleet)) > 2 * replica->first.time_s;
    Batch batch = {0};
    for (uint32_t id = replica->prefilling.count ? replica->prefilling.first : 0; id; id = query_at(fleet, id)->next)
        add_chunk(fleet, replica, query_at(fleet, id), budget, &batch);
    fleet_expire(fleet, &replica->waiting);
    for (uint32_t before = replica->prefilling.count;
         admits && replica->waiting.count && batch.tokens < budget && !sends_too_slowly && admit(fleet, index);
         before = replica->prefilling.count)
        if (replica->prefilling.count > before)
            add_chunk(fleet, replica, query_at(fleet, replica->prefilling.last), budget, &batch);
    batch.sequences = (double)replica->running.count;
    batch.lookback = replica->lookback;
    return batch;
}

/* How many passes the cache has room for. */
static double passes_that_fit(const Fleet *fleet, const Replica *replica) {
    const Iteration *iteration = replica->iteration;
    const double growth_bytes =
        (double)replica->running.count * iteration->growth_bytes * iteration->gains[iteration->most_drafts];
    return holds_whole(fleet) || growth_bytes == 0
               ? INFINITY
               : floor((replica->room_bytes - batch_used_bytes(fleet, replica)) / growth_bytes);
}

/* It keeps its tokens, and goes through prefill again before any new request. */
static void preempt(Fleet *fleet, Replica *replica) {
    const uint32_t id = pop_runner(fleet, replica, false);
    Query *query = query_at(fleet, id);
    fleet_count(fleet, SUM_PREEMPTED, 1);
    query->prefilled = false;
    query->queued = fleet_now(fleet);
    if (serving_is_split(fleet->setup.serving)) {
        fleet_schedule(fleet, 0, fleet_on_route, id);
        return;
    }
    query->next = replica->waiting.count ? replica->waiting.first : 0;
    replica->waiting = (Line){
        .first = id, .last = replica->waiting.count ? replica->waiting.last : id, .count = replica->waiting.count + 1};
    fleet->waiting++;
}

static double sum_of_passes(double first, double growth, double passes) {
    return passes * (first + growth * (passes - 1) / 2);
}

static void on_stretch_end(void *owner, uint32_t index);

static void schedule_end(Fleet *fleet, uint32_t index) {
    Replica *replica = &fleet->replicas[index];
    const TimeNs end =
        clock_after(replica->begun, sum_of_passes(replica->first.time_s, replica->growth.time_s, replica->passes));
    replica->ticket = queue_schedule(fleet->queue, (Event){.time = end > fleet_now(fleet) ? end : fleet_now(fleet) + 1,
                                                           .priority = 0,
                                                           .id = index,
                                                           .handler = on_stretch_end,
                                                           .owner = fleet});
}

/* Until a request finishes, the cache is full, or the tokens must be counted. */
static double passes_until_change(const Fleet *fleet, const Replica *replica) {
    const double to_finish =
        ceil((replica->running.items[0].done_at - replica->progress - ROUNDING) / replica->first.gain);
    return fmin(fmin(to_finish, passes_that_fit(fleet, replica)), fleet->longest_stretch_s / replica->first.time_s);
}

static void begin_stretch(Fleet *fleet, uint32_t index) {
    Replica *replica = &fleet->replicas[index];
    if (replica->speed.health == 0) {
        replica->passes = 0;
        replica->prompt_tokens = 0;
        return;
    }
    while (replica->running.count > 1 && passes_that_fit(fleet, replica) < 1)
        preempt(fleet, replica);
    const double held_passes = passes_to_hold(fleet, replica);
    Batch batch = gather(fleet, index, held_passes == 0);
    Tally *tally = fleet->setup.tally;
    tally->most_running = fmax(tally->most_running, batch.sequences + replica->prefilling.count);
    replica->begun = fleet_now(fleet);
    replica->holds = held_passes > 0;
    replica->prompt_tokens = batch.tokens;
    replica->passes = batch.sequences + batch.tokens > 0;
    if (!replica->passes) {
        replica->held_bytes = 0;
        if (replica->waiting.count) /* until its links have caught up */
            replica->ticket = queue_schedule(fleet->queue, (Event){.time = replica->links_free,
                                                                   .priority = 0,
                                                                   .id = index,
                                                                   .handler = on_stretch_end,
                                                                   .owner = fleet});
        return;
    }
    replica->first = iteration_price(replica->iteration, &replica->speed, &batch);
    replica->growth = (PassTime){0};
    if (batch.tokens == 0 && !fleet->setup.exact)
        replica->passes =
            (uint32_t)fmax(1, fmin(passes_until_change(fleet, replica), held_passes > 0 ? held_passes : INFINITY));
    if (replica->passes > 1) {
        batch.drafts = replica->first.drafts;
        batch.lookback = iteration_grow(replica->iteration, batch.lookback, batch.sequences * replica->first.gain);
        const PassTime second = iteration_price(replica->iteration, &replica->speed, &batch);
        replica->growth = (PassTime){.time_s = second.time_s - replica->first.time_s,
                                     .power_s = second.power_s - replica->first.power_s};
    }
    schedule_end(fleet, index);
}

static void count_passes(const Fleet *fleet, Replica *replica) {
    const double sequences = (double)replica->running.count;
    const double gained = replica->passes * replica->first.gain;
    fleet_count(fleet, SUM_DECODED_S,
                sequences * sum_of_passes(replica->first.time_s, replica->growth.time_s, replica->passes));
    fleet_count(fleet, replica->duty == DUTY_PREFILL ? SUM_PASSED_PREFILL : SUM_PASSED,
                sequences * replica->passes * (1 + replica->first.drafts) + replica->prompt_tokens);
    fleet_count(fleet, SUM_POWER_GPU_S,
                shape_gpus(&replica->iteration->shape) *
                    sum_of_passes(replica->first.power_s, replica->growth.power_s, replica->passes));
    replica->passes_made += replica->passes;
    replica->progress = replica->running.count ? replica->progress + gained : 0;
    count_tokens(fleet, replica, sequences * gained);
}

static void on_stretch_end(void *owner, uint32_t index) {
    Fleet *fleet = owner;
    Replica *replica = &fleet->replicas[index];
    fleet_integrate(fleet);
    replica->ticket = (EventTicket){0};
    count_passes(fleet, replica);
    while (replica->running.count && replica->running.items[0].done_at <= replica->progress + ROUNDING)
        users_answer(fleet, pop_runner(fleet, replica, true), SUM_SERVED);
    for (uint32_t left = replica->prefilling.count; left > 0; left--) {
        const uint32_t id = line_take(fleet, &replica->prefilling);
        Query *query = query_at(fleet, id);
        query->unread -= query->chunk;
        if (query->unread)
            line_append(fleet, &replica->prefilling, id);
        else if (replica->duty == DUTY_PREFILL)
            send_on(fleet, replica, id);
        else
            start_decoding(fleet, replica, id);
    }
    begin_stretch(fleet, index);
    fleet_note_load(fleet, index);
}

/* The passes of its stretch that have begun by now: the root of `sum_of_passes`. */
static uint32_t passes_begun(const Fleet *fleet, const Replica *replica) {
    const double elapsed_s = clock_seconds(fleet_now(fleet) - replica->begun);
    const double growth_s = replica->growth.time_s;
    const double linear_s = replica->first.time_s - growth_s / 2;
    return (uint32_t)fmin(replica->passes,
                          1 + 2 * elapsed_s / (linear_s + sqrt(linear_s * linear_s + 2 * growth_s * elapsed_s)));
}

void batch_wake(Fleet *fleet, uint32_t index) {
    Replica *replica = &fleet->replicas[index];
    if (!replica->ticket.sequence) {
        begin_stretch(fleet, index);
    } else if (replica->passes > 1 && passes_begun(fleet, replica) < replica->passes) {
        replica->passes = passes_begun(fleet, replica);
        queue_cancel(fleet->queue, replica->ticket);
        schedule_end(fleet, index);
    }
}

static void send_again(Fleet *fleet, uint32_t id) {
    query_at(fleet, id)->prefilled = false;
    fleet_count(fleet, SUM_RETRIED, 1);
    fleet_schedule(fleet, fleet->setup.serving->retry_s, fleet_on_route, id);
}

void batch_scatter(Fleet *fleet, uint32_t index) {
    Replica *replica = &fleet->replicas[index];
    queue_cancel(fleet->queue, replica->ticket);
    replica->passes = replica->passes ? passes_begun(fleet, replica) - 1 : 0;
    replica->prompt_tokens = 0;
    count_passes(fleet, replica);
    while (replica->running.count)
        send_again(fleet, pop_runner(fleet, replica, false));
    while (replica->prefilling.count)
        send_again(fleet, line_take(fleet, &replica->prefilling));
    fleet->waiting -= replica->waiting.count;
    while (replica->waiting.count)
        send_again(fleet, line_take(fleet, &replica->waiting));
    replica->ticket = (EventTicket){0};
    replica->passes = 0;
    replica->held_bytes = 0;
    replica->links_free = 0;
    replica->has_shared_prefix = false;
    replica->taken_bytes += replica->room_bytes;
}
