#include "sim/flows/solver.h"

#include "sim/base/hash.h"
#include "sim/base/integers.h"
#include "sim/flows/solver_problem.h"

#include <string.h>

#define MOST_NATIVE_FLOWS 4e6
#define MOST_SIMGRID_FLOWS 2e4 /* an actor for each takes about 2 s and 1 GB */
#define SIMGRID_LIMIT_VARIABLE "RACKCAST_SIMGRID_FLOWS"

enum { REMEMBERED = 32 };

const char *const solver_names[] = {"native", "simgrid", NULL};

typedef struct {
    uint64_t fingerprint;
    double *finish_s;
} Answer;

struct Solver {
    SolverKind kind;
    SolverState state;
    Error error;
    double most_flows;
    Answer answers[REMEMBERED]; /* a run meets the same sets again and again */
    size_t solved;
};

Solver *solver_create(SolverKind kind) {
    Solver *solver = NEW(Solver, 1);
    const char *typed = getenv(SIMGRID_LIMIT_VARIABLE);
    const double override = typed ? strtod(typed, NULL) : 0;
    solver->kind = kind;
    const double most_simgrid_flows = override >= 1 ? override : MOST_SIMGRID_FLOWS;
    solver->most_flows = kind == SOLVER_NATIVE ? MOST_NATIVE_FLOWS : most_simgrid_flows;
    return solver;
}

void solver_destroy(Solver *solver) {
    for (size_t i = 0; solver && i < REMEMBERED; i++)
        free(solver->answers[i].finish_s);
    free(solver);
}

SolverState solver_state(const Solver *solver, Error *error) {
    if (solver && solver->state != SOLVER_WORKING)
        *error = solver->error;
    return solver ? solver->state : SOLVER_WORKING;
}

bool solver_admits(Solver *solver, double flows) {
    if (solver->state == SOLVER_WORKING && !(flows <= solver->most_flows)) {
        solver->state = SOLVER_REFUSED;
        error_set(&solver->error, "%s flows run at once, and %s takes at most %s\nuse fewer GPUs, or %s",
                  label_count(flows).text, solver->kind == SOLVER_NATIVE ? "our solver" : "SimGrid",
                  label_count(solver->most_flows).text,
                  solver->kind == SOLVER_NATIVE ? "leave out --exact and --solver"
                                                : "leave out --solver; " SIMGRID_LIMIT_VARIABLE " raises the limit");
    }
    return solver->state == SOLVER_WORKING;
}

static double narrowest_Bps(const FlowSet *set, const Flow *flow, const double *capacity_Bps) {
    double narrowest = flow->limit_Bps;
    for (uint32_t hop = 0; hop < flow->hops; hop++)
        narrowest = fmin(narrowest, capacity_Bps[flows_path(set, flow)[hop]]);
    return narrowest;
}

static uint32_t add_link(Problem *problem, double capacity_Bps) {
    LIST_PUSH(problem->capacity_Bps, capacity_Bps);
    return (uint32_t)problem->capacity_Bps.count - 1;
}

/* Settles the flows that need no solving. `origins` gets the index in `set` of each of the others. */
static Problem pose(const FlowSet *set, const double *capacity_Bps, double *finish_s, size_t *origins) {
    uint32_t links = 0;
    LIST_EACH (link, set->links)
        links = larger(links, *link + 1);
    uint32_t *numbers = NEW(uint32_t, links); /* in the problem, from 1 */
    Problem problem = {0};
    for (size_t index = 0; index < set->flows.count; index++) {
        const Flow *flow = &set->flows.items[index];
        const double narrowest = narrowest_Bps(set, flow, capacity_Bps), bytes = round(flow->bytes);
        finish_s[index] = narrowest == 0 && flow->copies ? INFINITY : flow->start_s;
        if (!flow->copies || bytes == 0 || narrowest == 0 || isinf(narrowest))
            continue;
        origins[problem.set.flows.count] = index;
        Flow *posed = flows_begin(&problem.set, bytes);
        posed->start_s = flow->start_s;
        posed->copies = flow->copies;
        for (uint32_t hop = 0; hop < flow->hops; hop++) {
            const uint32_t link = flows_path(set, flow)[hop];
            numbers[link] = numbers[link] ? numbers[link] : add_link(&problem, capacity_Bps[link]) + 1;
            flows_add_hop(&problem.set, numbers[link] - 1);
        }
        if (isfinite(flow->limit_Bps))
            flows_add_hop(&problem.set, add_link(&problem, flow->limit_Bps * flow->copies));
    }
    free(numbers);
    return problem;
}

static uint64_t mix_real(uint64_t key, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return hash_mix(key, bits);
}

static uint64_t fingerprint_of(const Problem *problem) {
    uint64_t key = problem->set.flows.count;
    LIST_EACH (flow, problem->set.flows)
        key = hash_mix(mix_real(mix_real(key, flow->bytes), flow->start_s), (uint64_t)flow->copies << 32 | flow->hops);
    LIST_EACH (link, problem->set.links)
        key = hash_mix(key, *link);
    LIST_EACH (capacity, problem->capacity_Bps)
        key = mix_real(key, *capacity);
    return key;
}

/* NULL on failure. */
static const double *answer(Solver *solver, const Problem *problem) {
    const uint64_t fingerprint = fingerprint_of(problem);
    for (const Answer *known = solver->answers; known < solver->answers + REMEMBERED; known++)
        if (known->finish_s && known->fingerprint == fingerprint)
            return known->finish_s;
    Answer *slot = &solver->answers[solver->solved++ % REMEMBERED];
    free(slot->finish_s);
    *slot = (Answer){.fingerprint = fingerprint, .finish_s = NEW(double, problem->set.flows.count)};
    if ((solver->kind == SOLVER_NATIVE ? max_min_solve : simgrid_solve)(problem, slot->finish_s, &solver->error))
        return slot->finish_s;
    solver->state = SOLVER_FAILED;
    return NULL;
}

bool solver_run(Solver *solver, const FlowSet *set, const double *capacity_Bps, double *finish_s) {
    double flows = 0;
    LIST_EACH (flow, set->flows)
        flows += flow->copies;
    if (!solver_admits(solver, flows))
        return false;
    size_t *origins = NEW(size_t, set->flows.count);
    Problem problem = pose(set, capacity_Bps, finish_s, origins);
    const double *solved_s = problem.set.flows.count ? answer(solver, &problem) : NULL;
    for (size_t flow = 0; solved_s && flow < problem.set.flows.count; flow++)
        finish_s[origins[flow]] = solved_s[flow];
    free(origins);
    free(problem.capacity_Bps.items);
    flows_destroy(&problem.set);
    return solver->state == SOLVER_WORKING;
}
