/* A job hears of changed clocks in runs of ranks. Under --exact it hears of each rank on its own. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

/* The two jobs share a rack, and a spare tray breaks up the order of one's ranks before the cap comes and goes. */
#define CAPPED_FOR_A_WHILE                                                                                  \
    "{'duration': '20 min', 'cluster': {'platform': 'gb300-nvl72', 'racks': 2}, 'jobs': {"                  \
    "'a': {'model': 'llama3-8b', 'gpus': 96, 'tp': 4, 'pp': 2, 'batch_per_replica': 8, 'sequence': 4096},"  \
    "'b': {'model': 'llama3-8b', 'gpus': 32, 'tp': 2, 'pp': 2, 'batch_per_replica': 8, 'sequence': 4096}}," \
    "'operations': {'detect': '10 s', 'restart': '30 s'}, 'faults': {'events': ["                           \
    "{'at': '1 min', 'kind': 'down', 'target': 'rack0/tray3'},"                                             \
    "{'at': '5 min', 'kind': 'curtailment', 'target': 'utility', 'to': '240 kW', 'for': '8 min'}]}}"

TEST(a_cap_that_comes_and_goes_costs_the_same_when_jobs_hear_of_each_rank_on_its_own) {
    static const char *const paths[] = {"cluster.gpu_s.power", "jobs.a.tokens", "jobs.b.tokens"};
    Trial fast = trial_create(CAPPED_FOR_A_WHILE, (WorldOptions){0}, "%s", "");
    Trial twin = trial_create(CAPPED_FOR_A_WHILE, (WorldOptions){.exact = true}, "%s", "");
    const cJSON *in_runs = trial_run(&fast), *by_rank = trial_run(&twin);
    EXPECT(json_number(in_runs, "cluster.gpu_s.power") > 1000);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        EXPECT_NEAR(json_number(in_runs, paths[i]), json_number(by_rank, paths[i]), 1e-3);
    trial_destroy(&fast);
    trial_destroy(&twin);
}
