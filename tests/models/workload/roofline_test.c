#include "models/jobs/training/training_job.h"
#include "models/workload/footprint.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

static const Training *training_of(const Trial *trial) {
    return training_job_training(&trial->world->operations->jobs.all.items[0]->spec);
}

/* With every overhead taken away, a GPU runs at its peak. */
TEST(an_ideal_gpu_takes_six_flops_for_each_parameter_and_token) {
    Trial trial = trial_create(
        "{'cluster': {'platform': 'gb300-nvl72', 'racks': 1}, 'catalog': {'blackwell-ultra': {'matmul_efficiency': 1}, "
        "'megatron': {'matmul_traffic': 0, 'matmul_tail': 0}}, 'jobs': {'j': {'model': 'llama3-8b', 'gpus': 4, 'tp': "
        "2, 'global_batch': "
        "8, 'sequence': 4096}}}",
        (WorldOptions){0}, "%s", "");
    const double parameters =
        8030261248.0 - 128256 * 4096.0 - 65 * 4096; /* the published count, less the embedding and the norms */
    EXPECT_NEAR(json_number(trial_run(&trial), "jobs.j.step_s.matmul"), 6 * parameters * 8 * 4096 / (4 * 2.5e15),
                1e-12);
    trial_destroy(&trial);
}

TEST(model_flops_match_the_figure_in_the_mlperf_submission) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "%s", "");
    EXPECT_NEAR(training_flop_per_token(training_of(&trial)) * 8192, 21508e12, 0.05);
    trial_destroy(&trial);
}

TEST(uneven_chunks_hold_every_layer_and_balance_the_stages) {
    for (uint32_t vp = 1; vp <= 20; vp++) {
        Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "jobs.j.vp=%u; jobs.j.check_memory=false", vp);
        Chunk *chunks = roofline_chunks(training_of(&trial));
        uint32_t layers[8] = {0};
        for (uint32_t chunk = 0; chunk < 8 * vp; chunk++)
            layers[chunk % 8] += chunks[chunk].layers;
        uint32_t total = 0;
        for (size_t stage = 0; stage < 8; stage++) {
            EXPECT(layers[stage] == 15 || layers[stage] == 16);
            total += layers[stage];
        }
        EXPECT_EQUAL(total, 126);
        free(chunks);
        trial_destroy(&trial);
    }
}

/* Korthikanti et al., arXiv:2205.05198: with sequence parallelism and no attention matrix a layer keeps 34 s b h / t
 * bytes, of which 2 are dropout masks, and the first stage holds as many as the whole model has layers. */
TEST(memory_matches_the_published_formula) {
    Trial trial = trial_create("{'cluster': {'platform': 'hgx-h200', 'racks': 4}, 'jobs': {'j': {'model': 'gpt3-175b', "
                               "'gpus': 128, 'tp': 8, 'pp': 8, "
                               "'global_batch': 64, 'sequence': 2048}}}",
                               (WorldOptions){0}, "%s", "");
    const Footprint use = footprint_of(training_of(&trial), 2);
    const double parameters = (12 * 12 * 12288.0 * 12288 + 51200 * 12288.0) / 8;
    EXPECT_EQUAL(use.stage, 0);
    EXPECT_NEAR(use.activation_bytes, 32 * 2048 * 12288.0 / 8 * 96, 1e-12);
    EXPECT_NEAR(use.total_bytes - use.activation_bytes, parameters * (2 + 2 + 12 / 2.0), 1e-12);
    trial_destroy(&trial);
}
