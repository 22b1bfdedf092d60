#include "tests/support/expect.h"
#include "tests/support/trial.h"

TEST(a_layout_that_does_not_divide_gives_the_nearest_values_that_do) {
    const char *const cases[][3] = {
        {"jobs.j.tp=3", "jobs.j.tp", "use 2 or 4"},
        {"jobs.j.gpus=500", "jobs.j.gpus", "448 or 512 GPUs"},
        {"jobs.j.global_batch=900", "jobs.j.global_batch", "896 or 904"},
        {"jobs.j.sequence=8190", "jobs.j.sequence", "8184 or 8192"},
        {"jobs.j.pp=7", "use 448 or 896 GPUs", "pp 4 or 8"},
        {"jobs.j.segment=72", "jobs.j.segment", "use a segment of 64"},
        {"jobs.j.gpus=64; jobs.j.global_batch=112", "vp ", "gpus 128"},
        {"jobs.j.ep=2", "jobs.j.ep", "no experts"},
        {"jobs.j.model=deepseek-v3; jobs.j.ep=128", "64 GPUs of a pipeline stage", "use ep 64"},
        {"cluster.platform=hgx-h100; jobs.j.precision=mxfp8", "no mxfp8", "use \"fp8\""},
        {"jobs.j.segment=80", "jobs.j.segment", "at most 72"},
        {"jobs.j.segment=30", "jobs.j.segment", "28 or 32"},
        {"jobs.j.segment=48", "jobs.j.segment", "32 or 64"},
        {"jobs.j.batch_per_replica=8", "jobs.j.batch_per_replica", "only one"},
        {"jobs.j.layers_per_chunk=[126]", "jobs.j.layers_per_chunk", "64 chunks"},
        {"jobs.j.global_batch=80000000", "jobs.j.global_batch", "limit"},
        {"cluster.racks=7", "can never be placed", "use 448 GPUs, or install 1 rack more"},
        {"cluster.platform=hgx-a100", "jobs.j.precision", "no fp8"},
        {"jobs.j.software=2025.13", "jobs.j.software", "two-digit month"},
        {"jobs.j.fsdp=3", "jobs.j.fsdp", "use 16"},
        {"jobs.j.schedule=1f1b", "jobs.j.schedule", "needs vp 1"},
        {"jobs.j.recompute=ful", "jobs.j.recompute", "did you mean \"full\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Label error = trial_rejection(MLPERF_512, cases[i][0]);
        EXPECT_CONTAINS(error.text, cases[i][1]);
        EXPECT_CONTAINS(error.text, cases[i][2]);
    }
}

TEST(the_remedy_for_a_layout_that_does_not_fit_works) {
    const Label error = trial_rejection(MLPERF_512, "jobs.j.tp=2");
    EXPECT_CONTAINS(error.text, "does not fit in memory");
    EXPECT_CONTAINS(error.text, "any one of these fits: tp 4, ");
    EXPECT_CONTAINS(error.text, "cp 4");
    EXPECT(!trial_rejection(MLPERF_512, "jobs.j.tp=2; jobs.j.cp=4").text[0]);
    EXPECT_CONTAINS(error.text, "recompute mlp");
    EXPECT(!trial_rejection(MLPERF_512, "jobs.j.tp=2; jobs.j.recompute=mlp").text[0]);
    EXPECT(trial_rejection(MLPERF_512, "jobs.j.tp=2; jobs.j.recompute=layernorm").text[0]);
    EXPECT(!trial_rejection(MLPERF_512, "jobs.j.tp=2; jobs.j.check_memory=false").text[0]);
}
