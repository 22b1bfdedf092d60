/* Times the flow solvers and the pricing of a step, inside the process. */
#include "tests/bench/bench.h"

#include "models/jobs/training/training_job.h"
#include "sim/input/units.h"
#include "tests/support/network.h"
#include "tests/support/trial.h"

#include <gsl/gsl_statistics.h>
#include <stdio.h>

/* The median time of a fresh solver, which remembers nothing. */
static double solve(SolverKind kind, const FlowSet *set, const double *capacity_Bps, double *finish_s) {
    double times_s[REPEATS];
    for (size_t i = 0; i < REPEATS; i++) {
        Solver *solver = solver_create(kind);
        const double start_s = shell_now_s();
        REQUIRE(solver_run(solver, set, capacity_Bps, finish_s));
        times_s[i] = shell_now_s() - start_s;
        solver_destroy(solver);
    }
    return gsl_stats_median(times_s, 1, REPEATS);
}

static bool race_solvers(void) {
    FlowSet set = {0};
    double *capacity_Bps = network_permutation(18432, &set), *ours_s = NEW(double, set.flows.count),
           *theirs_s = NEW(double, set.flows.count), worst = 0;
    const double native_s = solve(SOLVER_NATIVE, &set, capacity_Bps, ours_s),
                 simgrid_s = solve(SOLVER_SIMGRID, &set, capacity_Bps, theirs_s);
    for (size_t flow = 0; flow < set.flows.count; flow++)
        worst = set.flows.items[flow].copies ? fmax(worst, fabs(ours_s[flow] / theirs_s[flow] - 1)) : worst;
    const bool met = native_s <= 2 * 0.03 && worst <= 1e-9;
    printf("%-60s %9s %9s  about 30 ms: %s\n", "18,432 ECMP flows to completion, native",
           units_format(native_s, UNIT_TIME).text, "", verdict(met));
    printf("%-60s %9s %9s  %.0f times as long; they differ by at most %.0e\n", "  SimGrid",
           units_format(simgrid_s, UNIT_TIME).text, "", simgrid_s / native_s, worst);
    free(capacity_Bps);
    free(ours_s);
    free(theirs_s);
    flows_destroy(&set);
    return met;
}

/* Every GPU is given a new speed; the step is then told of each, and priced. */
static bool price_uneven_step(void) {
    Trial trial = trial_create("{'cluster': {'platform': 'vera-rubin-nvl72', 'racks': 1792}}", (WorldOptions){0}, "%s",
                               "jobs.j={'model': 'llama3.1-405b', 'gpus': 'all', 'precision': 'fp8', 'tp': 4, 'cp': 2, "
                               "'pp': 8, 'vp': 8, 'batch_per_replica': 16, 'sequence': 8192}");
    trial_run(&trial);
    const Job *job = trial.world->operations->jobs.all.items[0];
    RandomStream stream = random_stream(1, "bench", "speeds");
    double times_s[REPEATS], step_s = job->pace.actual_s;
    for (size_t i = 0; i < REPEATS; i++) {
        for (uint32_t gpu = 0; gpu < job->pace.gpus; gpu++)
            conditions_add(job->spec.pool, PART_GPU, gpu, 1 - 0.05 * ((double)i + random_uniform(&stream)));
        const double start_s = shell_now_s(), before_s = step_s;
        for (uint32_t rank = 0; rank < job->pace.gpus; rank++)
            step_note_speed(training_job_step(job), rank);
        step_s = step_price(training_job_step(job)).actual_s;
        times_s[i] = shell_now_s() - start_s;
        REQUIRE(step_s > before_s);
    }
    trial_destroy(&trial);
    const double time_s = gsl_stats_median(times_s, 1, REPEATS);
    printf("%-60s %9s %9s  about 20 ms: %s\n", "One step, 129,024 GPUs at their own speeds",
           units_format(time_s, UNIT_TIME).text, "", verdict(time_s <= 2 * 0.02));
    return time_s <= 2 * 0.02;
}

bool bench_kernels(void) {
    const bool prices = price_uneven_step();
    return race_solvers() && prices;
}
