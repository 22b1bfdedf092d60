/* Profiles and timelines, whose graphs must be inferred from their times. */
#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/trial.h"

#define NODES "{'duration': '1 min', 'cluster': {'platform': 'hgx-h100', 'racks': 1}, 'jobs': {'t': {'kind': 'trace'}}}"

/* The host launches everything within 100 us, and then blocks. The GPU computes, reduces with the other rank until
 * 31,000 us, and updates for 2,000 us; the host then works for 5,000 us more. `clock_us` is its host's error. */
static void write_profile(Shell *shell, uint32_t rank, double compute_us, double clock_us) {
    const double t = 1.7e15 + clock_us;
    shell_write(
        shell, label_format("rank%u.json", 1 - rank).text,
        arena_format(
            &shell->arena,
            "{'traceEvents': ["
            "{'ph': 'X', 'cat': 'kernel', 'name': 'adam', 'ts': %.0f, 'dur': 2000, 'args': {'stream': 7, "
            "'correlation': 3}},"
            "{'ph': 'X', 'cat': 'user_annotation', 'name': 'ProfilerStep#3', 'tid': 1, 'ts': %.0f, 'dur': 38000},"
            "{'ph': 'X', 'cat': 'cuda_runtime', 'name': 'cudaLaunchKernel', 'tid': 1, 'ts': %.0f, 'dur': 5, 'args': "
            "{'correlation': 1}},"
            "{'ph': 'X', 'cat': 'kernel', 'name': 'gemm }]', 'ts': %.0f, 'dur': %.0f, 'args': {'stream': 7, "
            "'correlation': 1}},"
            "{'ph': 'X', 'cat': 'cuda_runtime', 'name': 'cudaLaunchKernel', 'tid': 1, 'ts': %.0f, 'dur': 5, 'args': "
            "{'correlation': 2}},"
            "{'ph': 'X', 'cat': 'kernel', 'name': 'ncclDevKernel_AllReduce_Sum_f32', 'ts': %.0f, 'dur': %.0f, 'args': "
            "{'stream': 9, 'correlation': 2, 'dtype': 'Float', 'In msg nelems': 1}},"
            "{'ph': 'X', 'cat': 'cuda_runtime', 'name': 'cudaStreamWaitEvent', 'tid': 1, 'ts': %.0f, 'dur': 1},"
            "{'ph': 'X', 'cat': 'cuda_runtime', 'name': 'cudaLaunchKernel', 'tid': 1, 'ts': %.0f, 'dur': 5, 'args': "
            "{'correlation': 3}},"
            "{'ph': 'X', 'cat': 'cuda_runtime', 'name': 'cudaDeviceSynchronize', 'tid': 1, 'ts': %.0f, 'dur': 32900}],"
            "'deviceProperties': [{'name': 'NVIDIA H100 80GB HBM3'}], 'distributedInfo': {'rank': %u, 'world_size': "
            "2}}",
            t + 31000, t, t, t, compute_us, t + 20, t + compute_us, 31000 - compute_us, t + 40, t + 60, t + 100, rank));
}

static Shell two_profiles(void) {
    Shell shell = shell_create();
    write_profile(&shell, 0, 10000, 0);
    write_profile(&shell, 1, 30000, -4e6);
    return shell;
}

static double replayed(const Shell *shell, const char *overrides, const char *key) {
    return trial_value(NODES, label_format("jobs.t.files=%s; %s", shell->folder, overrides).text,
                       label_format("jobs.t.%s", key).text);
}

/* The 4 bytes take microseconds here, where the recording has 1,000 us on one rank and 21,000 us on the other. */
TEST(a_profile_keeps_its_gaps_and_not_its_waits) {
    Shell shell = two_profiles();
    EXPECT_NEAR(replayed(&shell, "", "trace.by_rank.0.replayed_step_s"), 0.037, 0.002);
    EXPECT_NEAR(replayed(&shell, "", "trace.by_rank.1.replayed_step_s"), 0.037, 0.002);
    EXPECT_NEAR(replayed(&shell, "", "trace.measured_step_s"), 0.038, 1e-9);
    EXPECT_NEAR(replayed(&shell, "jobs.t.compute_scale=0.5", "step_time_s"), 0.015 + 0.001 + 0.005, 0.002);
    EXPECT_EQUAL(replayed(&shell, "", "late.ranks.0.rank"), 1);
    EXPECT_NEAR(replayed(&shell, "", "late.step_without_s"), 0.017, 0.002);
    EXPECT(replayed(&shell, "cluster.platform=hgx-b200", "step_time_s") < 0.025); /* it names its own GPU */
    shell_destroy(&shell);
}

TEST(a_kernel_whose_launch_was_not_recorded_is_still_compute) {
    Shell shell = two_profiles();
    shell_run(&shell, "sed -i 's/{[^{]*cudaLaunchKernel[^{]*{\"correlation\": 3}},//' rank?.json");
    EXPECT_EQUAL(shell_run(&shell, "grep -o cudaLaunchKernel rank0.json | wc -l").out[0], '2');
    EXPECT_NEAR(replayed(&shell, "", "step_s.compute"), 0.020 + 0.002, 1e-6);
    shell_destroy(&shell);
}

/* Only an all-gather's annotation gives a size, as that of one shard. The partner is not profiled, so there is no group
 * to multiply it by. */
TEST(a_send_without_its_partner_keeps_its_time_even_within_an_all_gather) {
    Shell shell = shell_create();
    shell_write(&shell, "p.json",
                "{'distributedInfo': {'rank': 0, 'world_size': 2}, 'traceEvents': ["
                "{'ph': 'X', 'cat': 'user_annotation', 'name': 'nccl:all_gather', 'tid': 1, 'ts': 0, 'dur': 9, 'args': "
                "{'Input Dims': [[8]], 'Input type': ['float']}},"
                "{'ph': 'X', 'cat': 'cuda_runtime', 'name': 'cudaLaunchKernel', 'tid': 1, 'ts': 1, 'dur': 5, 'args': "
                "{'correlation': 1}},"
                "{'ph': 'X', 'cat': 'kernel', 'name': 'ncclDevKernel_SendRecv', 'ts': 9, 'dur': 20000, 'args': "
                "{'stream': 9, 'correlation': 1, 'Collective name': 'send', 'Dst Rank': 1}}]}");
    EXPECT_NEAR(trial_value(NODES, label_format("jobs.t.files=%s/p.json", shell.folder).text, "jobs.t.step_time_s"),
                0.020, 0.002);
    shell_destroy(&shell);
}

TEST(a_profile_is_the_same_however_it_was_saved) {
    Shell shell = two_profiles();
    const double step_s = replayed(&shell, "", "step_time_s");
    shell_run(&shell, "sed -i 's/\"stream\": 7/\"warps per SM\": inf, \"nan\": -NaN, &/' rank?.json");
    shell_run(&shell, "sed 's/, /,\\r\\n  /g' rank0.json | gzip >rank0.json.gz && rm rank0.json && "
                      "iconv -t UTF-16 rank1.json >x && mv x rank1.json && echo '{}' >notes.json");
    EXPECT_EQUAL(replayed(&shell, "", "step_time_s"), step_s);
    shell_destroy(&shell);
}

TEST(one_named_profile_stands_for_all_but_a_folder_must_be_whole) {
    Shell shell = two_profiles();
    const Label folder = label_format("jobs.t.files=%s", shell.folder);
    shell_run(&shell, "rm rank0.json");
    EXPECT_CONTAINS(trial_rejection(NODES, folder.text).text, "rank 1 is missing");
    EXPECT_NEAR(trial_value(NODES, label_format("%s/rank1.json", folder.text).text, "jobs.t.step_time_s"), 0.017,
                0.002);
    shell_run(&shell, "head -c 700 rank1.json >rank0.json");
    EXPECT_CONTAINS(trial_rejection(NODES, folder.text).text, "rank0.json is cut short");
    shell_run(&shell, "sed 's/\"dur\": 2000/\"dur\": nan/' rank1.json >rank0.json");
    EXPECT_CONTAINS(trial_rejection(NODES, folder.text).text, "has no number for");
    shell_destroy(&shell);
}

/* Two stages, of which the last takes three times as long. Each receive was posted long before its send. */
TEST(a_timeline_is_replayed_without_its_waits_and_evened_out) {
    Shell shell = shell_create();
    shell_run(&shell, "cp \"$ROOT\"/tests/fuzz/samples/timeline.json .");
    const double transfers_s = 2 * 100e-6 + 300e-6;
    EXPECT_NEAR(replayed(&shell, "", "step_time_s"), 0.012 + transfers_s, 1e-6);
    EXPECT_NEAR(replayed(&shell, "jobs.t.compute_scale=0.5", "step_time_s"), 0.006 + transfers_s, 1e-6);
    EXPECT_EQUAL(replayed(&shell, "", "late.ranks.0.rank"), 1);
    EXPECT_NEAR(replayed(&shell, "", "late.step_without_s"), 0.006 + transfers_s, 1e-6);
    shell_run(&shell, "sed -i /backward-send/d timeline.json");
    EXPECT_CONTAINS(trial_rejection(NODES, label_format("jobs.t.files=%s", shell.folder).text).text,
                    "(backward-recv) of rank 0");
    shell_destroy(&shell);
}
