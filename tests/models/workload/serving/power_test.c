/* A serving GPU's power, against measurements with vLLM (github.com/ml-energy/leaderboard). They do not give the
 * requests' lengths, so those are assumed. */
#include "models/jobs/serving/deployment.h"
#include "tests/support/expect.h"
#include "tests/support/service.h"

static const unsigned batches[] = {8, 32, 128, 256, 512};

static const struct {
    const char *job;
    double watts[COUNT_OF(batches)]; /* 0 where it was not measured */
} measured[] = {
    {.job = "cluster.platform=hgx-b200; jobs.j.precision=bf16; jobs.j.tp=2", .watts = {849, 868, 957, 971, 966}},
    {.job = "cluster.platform=hgx-h100; jobs.j.precision=bf16; jobs.j.tp=4", .watts = {441, 449, 546, 589, 623}},
    {.job = "cluster.platform=hgx-b200; jobs.j.model=deepseek-r1; jobs.j.tp=8", .watts = {535, 675, 891}},
    {.job = "cluster.platform=hgx-b200; jobs.j.model=gpt-oss-120b; jobs.j.precision=null; jobs.j.tp=1",
     .watts = {660, 718, 855, 952, 893}},
};

static double gpu_w(const char *job, unsigned batch) {
    Trial trial = trial_create(SERVICE, (WorldOptions){0},
                               "duration=2 min; jobs.j.engine=vllm; jobs.j.replicas=1; jobs.j.traffic={'concurrency': "
                               "%u, 'input_tokens': 500, 'output_tokens': 1000}; %s",
                               batch, job);
    trial_run(&trial);
    const Deployment *deployment = deployment_of(trial.world->operations->jobs.all.items[0]);
    const Platform *platform = deployment->serving->platform;
    const double share = deployment->tally.sums[SUM_POWER_GPU_S] / (120 * service_value(&trial, "gpus"));
    const double watts = platform->gpu_idle_power_w + share * (platform->gpu_power_w - platform->gpu_idle_power_w);
    trial_destroy(&trial);
    return watts;
}

TEST(a_gpus_power_follows_its_batch_as_measured) {
    double errors = 0, count = 0;
    for (size_t row = 0; row < COUNT_OF(measured); row++)
        for (size_t column = 0; column < COUNT_OF(batches) && measured[row].watts[column] > 0; column++) {
            const double watts = gpu_w(measured[row].job, batches[column]),
                         error = fabs(watts / measured[row].watts[column] - 1);
            EXPECT_THAT(error < 0.25, "%s, batch %u: %.0f W, not %.0f W", measured[row].job, batches[column], watts,
                        measured[row].watts[column]);
            errors += error;
            count++;
        }
    EXPECT_THAT(errors / count < 0.12, "the mean error is %g", errors / count);
}
