/* The native flow solver.
 *
 * A link whose flows could not fill it even at their own top speeds is dropped, which is exact. What remains falls
 * into independent components. In each, progressive filling gives the rates, again after every start and finish. */
#include "sim/flows/solver_problem.h"

#define SAME_TIME 1e-13 /* relative: flows that end this close end together */
#define MOST_WORK 3e8   /* rates worked out; about a minute */

typedef struct {
    double left_bytes, top_Bps, rate_Bps;
    bool running, fixed;
} FlowState;

typedef struct {
    double spare_Bps, demand_Bps;
    uint32_t unfixed;           /* copies whose rate is still open */
    uint32_t first_user, users; /* in `Solve.users` */
    bool contested;
} LinkState;

/* A link's fair share or, with `is_flow`, a flow's top speed. Shares only rise, so a stale entry is safe. */
typedef struct {
    double share_Bps;
    uint32_t index;
    bool is_flow;
} Bound;

typedef struct {
    const Problem *problem;
    FlowState *flows;
    LinkState *links;
    uint32_t *users;
    LIST(Bound) heap;
    LIST(uint32_t) unfinished;
    double work;
} Solve;

#define EACH_LINK(link, solve, flow)                                                                              \
    for (const uint32_t *link = flows_path(&(solve)->problem->set, flow), *end = link + (flow)->hops; link < end; \
         link++)

static const Flow *flow_at(const Solve *solve, uint32_t index) {
    return &solve->problem->set.flows.items[index];
}

static void heap_push(Solve *solve, Bound bound) {
    size_t at = solve->heap.count;
    LIST_PUSH(solve->heap, bound);
    for (Bound *heap = solve->heap.items; at > 0 && heap[(at - 1) / 2].share_Bps > bound.share_Bps; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    solve->heap.items[at] = bound;
}

static Bound heap_pop(Solve *solve) {
    Bound *heap = solve->heap.items;
    const Bound least = heap[0], last = heap[--solve->heap.count];
    size_t at = 0;
    for (size_t child = 1; child < solve->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < solve->heap.count && heap[child + 1].share_Bps < heap[child].share_Bps;
        if (heap[child].share_Bps >= last.share_Bps)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return least;
}

static void find_contested_links(Solve *solve) {
    const Problem *problem = solve->problem;
    for (uint32_t index = 0; index < problem->set.flows.count; index++) {
        const Flow *flow = flow_at(solve, index);
        double top_Bps = INFINITY;
        EACH_LINK (link, solve, flow)
            top_Bps = fmin(top_Bps, problem->capacity_Bps.items[*link] / flow->copies);
        solve->flows[index] = (FlowState){.left_bytes = flow->bytes, .top_Bps = top_Bps};
        EACH_LINK (link, solve, flow) {
            solve->links[*link].demand_Bps += top_Bps * flow->copies;
            solve->links[*link].users++;
        }
    }
    uint32_t next = 0;
    for (size_t index = 0; index < problem->capacity_Bps.count; index++) {
        LinkState *link = &solve->links[index];
        link->contested = link->users > 1 && link->demand_Bps > problem->capacity_Bps.items[index];
        link->first_user = next;
        next += link->users;
        link->users = 0;
    }
    for (uint32_t index = 0; index < problem->set.flows.count; index++)
        EACH_LINK (link, solve, flow_at(solve, index))
            solve->users[solve->links[*link].first_user + solve->links[*link].users++] = index;
}

static void fix_rate(Solve *solve, uint32_t index, double rate_Bps) {
    FlowState *state = &solve->flows[index];
    if (!state->running || state->fixed)
        return;
    state->fixed = true;
    state->rate_Bps = rate_Bps;
    const Flow *flow = flow_at(solve, index);
    EACH_LINK (link, solve, flow)
        if (solve->links[*link].contested) {
            solve->links[*link].spare_Bps -= rate_Bps * flow->copies;
            solve->links[*link].unfixed -= flow->copies;
        }
}

static void open_rates(Solve *solve) {
    LIST_EACH (index, solve->unfinished) {
        FlowState *state = &solve->flows[*index];
        if (!state->running)
            continue;
        state->fixed = false;
        heap_push(solve, (Bound){.share_Bps = state->top_Bps, .index = *index, .is_flow = true});
        EACH_LINK (link, solve, flow_at(solve, *index)) {
            LinkState *shared = &solve->links[*link];
            if (shared->contested && !shared->unfixed) {
                shared->spare_Bps = solve->problem->capacity_Bps.items[*link];
                heap_push(solve, (Bound){.share_Bps = 0, .index = *link, .is_flow = false});
            }
            shared->unfixed += shared->contested ? flow_at(solve, *index)->copies : 0;
        }
    }
}

static void fill(Solve *solve) {
    open_rates(solve);
    while (solve->heap.count) {
        const Bound bound = heap_pop(solve);
        if (bound.is_flow) {
            fix_rate(solve, bound.index, bound.share_Bps);
            continue;
        }
        const LinkState *link = &solve->links[bound.index];
        const double share_Bps = link->unfixed ? link->spare_Bps / link->unfixed : 0;
        if (share_Bps > bound.share_Bps)
            heap_push(solve, (Bound){.share_Bps = share_Bps, .index = bound.index, .is_flow = false});
        else
            for (uint32_t user = 0; link->unfixed && user < link->users; user++)
                fix_rate(solve, solve->users[link->first_user + user], bound.share_Bps);
    }
}

/* Runs the flows in `unfinished` to their next start or finish, and returns that time. */
static double advance(Solve *solve, double now_s, double *finish_s) {
    double next_start_s = INFINITY, step_s = INFINITY;
    LIST_EACH (index, solve->unfinished) {
        solve->flows[*index].running = flow_at(solve, *index)->start_s <= now_s;
        next_start_s =
            solve->flows[*index].running ? next_start_s : fmin(next_start_s, flow_at(solve, *index)->start_s);
    }
    fill(solve);
    LIST_EACH (index, solve->unfinished)
        if (solve->flows[*index].running)
            step_s = fmin(step_s, solve->flows[*index].left_bytes / solve->flows[*index].rate_Bps);
    const double then_s = fmin(now_s + step_s, next_start_s);
    step_s = fmin(step_s, next_start_s - now_s);
    size_t kept = 0;
    LIST_EACH (index, solve->unfinished) {
        FlowState *state = &solve->flows[*index];
        const bool ends = state->running && state->left_bytes / state->rate_Bps <= step_s + SAME_TIME * then_s;
        state->left_bytes -= state->running ? state->rate_Bps * step_s : 0;
        state->running = false;
        if (ends)
            finish_s[*index] = then_s;
        else
            solve->unfinished.items[kept++] = *index;
    }
    solve->unfinished.count = kept;
    return then_s;
}

/* Lists in `unfinished` every flow that contested links tie to `seed`. */
static void gather_component(Solve *solve, uint32_t seed, bool *flow_seen, bool *link_seen) {
    flow_seen[seed] = true;
    LIST_PUSH(solve->unfinished, seed);
    for (size_t next = 0; next < solve->unfinished.count; next++)
        EACH_LINK (link, solve, flow_at(solve, solve->unfinished.items[next])) {
            const LinkState *shared = &solve->links[*link];
            for (uint32_t user = 0; shared->contested && !link_seen[*link] && user < shared->users; user++) {
                const uint32_t other = solve->users[shared->first_user + user];
                if (!flow_seen[other])
                    LIST_PUSH(solve->unfinished, other);
                flow_seen[other] = true;
            }
            link_seen[*link] = true;
        }
}

bool max_min_solve(const Problem *problem, double *finish_s, Error *error) {
    const size_t flows = problem->set.flows.count, links = problem->capacity_Bps.count;
    Solve solve = {.problem = problem,
                   .flows = NEW(FlowState, flows),
                   .links = NEW(LinkState, links),
                   .users = NEW(uint32_t, problem->set.links.count)};
    bool *flow_seen = NEW(bool, flows), *link_seen = NEW(bool, links);
    find_contested_links(&solve);
    for (uint32_t seed = 0; seed < flows && solve.work <= MOST_WORK; seed++) {
        if (!flow_seen[seed])
            gather_component(&solve, seed, flow_seen, link_seen);
        for (double now_s = 0; solve.unfinished.count && solve.work <= MOST_WORK;) {
            solve.work += (double)solve.unfinished.count;
            now_s = advance(&solve, now_s, finish_s);
        }
    }
    free(flow_seen);
    free(link_seen);
    free(solve.flows);
    free(solve.links);
    free(solve.users);
    free(solve.heap.items);
    free(solve.unfinished.items);
    return solve.work <= MOST_WORK ||
           error_set(error,
                     "these %s flows are too entangled to run to completion\nuse fewer GPUs, or leave out --exact",
                     label_count((double)flows).text);
}
