/* One published step of each family of models and of each framework. `make validate` has them all, if the tables are at
 * hand. These runs are among those that the constants were fitted to, so this guards the fit and does not prove it. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define DENSE_ERROR 0.07
#define MOE_ERROR 0.12

typedef struct {
    const char *source, *platform, *job, *overrides;
    unsigned racks;
    double step_s, tolerance;
} Published;

static const Published runs[] = {
    {.source = "Korthikanti et al., arXiv:2205.05198, table 5",
     .platform = "hgx-a100",
     .racks = 2,
     .job = "'model': 'gpt3-175b', 'gpus': 64, 'tp': 8, 'pp': 8, 'vp': 3, 'global_batch': 64, 'sequence': 2048, "
            "'recompute': 'full', 'software': '2022.05'",
     .step_s = 18.13,
     .tolerance = DENSE_ERROR},
    {.source = "MLPerf Training v3.1, NVIDIA's eos_n64: the median step",
     .platform = "hgx-h100",
     .racks = 16,
     .job = "'model': 'gpt3-175b', 'gpus': 512, 'precision': 'fp8', 'tp': 4, 'pp': 8, 'vp': 12, 'global_batch': 2048, "
            "'sequence': 2048, 'software': '2023.09'",
     .step_s = 11.07,
     .tolerance = DENSE_ERROR},
    {.source = "github.com/NVIDIA/dgxc-benchmarking 25.01, llama3.1",
     .platform = "hgx-h100",
     .racks = 2,
     .job = "'model': 'llama3-70b', 'gpus': 64, 'tp': 4, 'cp': 2, 'pp': 4, 'vp': 5, 'global_batch': 128, 'sequence': "
            "8192, 'software': '2025.01'",
     .step_s = 14.72,
     .tolerance = DENSE_ERROR},
    {.source = "MLPerf Training v6.1, NVIDIA's hecate_ngpu256: the median step",
     .platform = "vera-rubin-nvl72",
     .racks = 4,
     .job = "'model': 'deepseek-v3', 'gpus': 256, 'segment': 64, 'precision': 'mxfp8', 'pp': 4, 'vp': 4, 'ep': 32, "
            "'global_batch': 15360, 'sequence': 4096, 'software': '2026.09'",
     .overrides = "jobs.j.expert_imbalance=auto; jobs.j.layers_per_chunk=[4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,1]",
     .step_s = 19.98,
     .tolerance = MOE_ERROR},
    {.source = "Megatron-Bridge's performance summary, 26.06",
     .platform = "gb200-nvl72",
     .racks = 4,
     .job = "'model': 'qwen3-235b-a22b', 'gpus': 256, 'segment': 64, 'precision': 'mxfp8', 'pp': 8, 'vp': 3, 'ep': 32, "
            "'global_batch': 8192, 'sequence': 4096, 'software': '2026.06'",
     .step_s = 17.77,
     .tolerance = MOE_ERROR},
    {.source = "Megatron-Bridge's performance summary, 26.06",
     .platform = "gb300-nvl72",
     .racks = 1,
     .job = "'model': 'gpt-oss-120b', 'gpus': 64, 'precision': 'mxfp8', 'ep': 16, 'micro_batch': 4, 'global_batch': "
            "1280, 'sequence': 4096, 'software': '2026.06'",
     .step_s = 2.47,
     .tolerance = MOE_ERROR},
    {.source = "github.com/NVIDIA/dgxc-benchmarking, grok1, on NeMo 24.09",
     .platform = "hgx-h100",
     .racks = 16,
     .job = "'gpus': 512, 'tp': 4, 'cp': 2, 'pp': 8, 'vp': 8, 'ep': 8, 'global_batch': 1024, 'sequence': 8192, "
            "'software': '2024.09'",
     .overrides = "jobs.j.model={'layers': 64, 'hidden': 6144, 'heads': 48, 'kv_heads': 8, 'vocab': 128256, 'experts': "
                  "8, 'top_k': 2, 'expert_ffn': 32768}",
     .step_s = 20.83,
     .tolerance = MOE_ERROR},
    {.source = "github.com/mosaicml/llm-foundry, scripts/train/benchmarking: MPT-7B",
     .platform = "hgx-h100",
     .racks = 16,
     .job = "'framework': 'llm-foundry', 'gpus': 512, 'fsdp': 512, 'micro_batch': 6, 'global_batch': 3072, 'sequence': "
            "2048",
     .overrides =
         "jobs.j.model={'layers': 32, 'hidden': 4096, 'ffn': 16384, 'heads': 32, 'vocab': 50368, 'activation': 'gelu'}",
     .step_s = 1.271,
     .tolerance = DENSE_ERROR},
    {.source = "github.com/pytorch/torchtitan, benchmarks/llama3_h100_202412: H100s with HBM2e, at 500 W",
     .platform = "hgx-h100",
     .racks = 1,
     .job = "'framework': 'torchtitan', 'model': 'llama3-8b', 'gpus': 8, 'fsdp': 8, 'micro_batch': 2, 'global_batch': "
            "16, 'sequence': 8192, 'recompute': 'selective'",
     .overrides = "power.gpu_cap=500 W; catalog.hgx-h100={'hbm_bandwidth': '2.4 TB/s', 'hbm_capacity': '96 GB'}",
     .step_s = 2.458,
     .tolerance = DENSE_ERROR},
};

TEST(published_runs_fit_in_memory_and_take_their_measured_steps) {
    for (const Published *run = runs; run < runs + COUNT_OF(runs); run++) {
        /* Benchmarks force their routing to balance, unless they say otherwise. */
        Trial trial = trial_create("{'cluster': {}, 'jobs': {}}", (WorldOptions){0},
                                   "cluster.platform=%s; cluster.racks=%u; jobs.j={%s, 'expert_imbalance': 1}; %s",
                                   run->platform, run->racks, run->job, run->overrides ? run->overrides : "");
        EXPECT_THAT(trial.world, "%s: %s", run->source, trial_error(&trial).text);
        const double step_s = trial.world ? json_number(trial_run(&trial), "jobs.j.step_time_s") : NAN;
        EXPECT_THAT(fabs(step_s / run->step_s - 1) <= run->tolerance, "%s: %g s, not %g s", run->source, step_s,
                    run->step_s);
        trial_destroy(&trial);
    }
}
