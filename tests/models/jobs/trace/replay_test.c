/* Small traces whose steps can be worked out by hand, from the prices of `rackcast collective`. */
#include "tests/support/expect.h"
#include "tests/support/trace_files.h"
#include "tests/support/trial.h"

#define NODES "{'duration': '1 h', 'cluster': {'platform': 'hgx-h100', 'racks': 2}, 'jobs': {'t': {'kind': 'trace'}}}"
#define APART "jobs.t.segment=1" /* so that every transfer crosses the network */
#define GB 1000000000

static Trial replay(const Shell *shell, const char *overrides) {
    Trial trial = trial_create(NODES, (WorldOptions){0}, "jobs.t.files=%s/t; %s", shell->folder, overrides);
    EXPECT_THAT(trial.world != NULL, "%s", trial_error(&trial).text);
    trial_run(&trial);
    return trial;
}

static double replayed(const Shell *shell, const char *overrides, const char *key) {
    Trial trial = replay(shell, overrides);
    const double value = json_number(json_find(trial.summary, "jobs.t"), key);
    trial_destroy(&trial);
    return value;
}

/* Among `count` GPUs that are `stride` apart. */
static double benchmark_s(CollectiveOp op, Algorithm algorithm, uint32_t count, uint32_t stride, double bytes) {
    Trial trial = trial_create(NODES, (WorldOptions){0}, "jobs=null");
    GpuId gpus[64];
    Benchmark benchmark;
    Error error;
    for (uint32_t i = 0; i < count; i++)
        gpus[i].index = i * stride;
    REQUIRE(benchmark_prepare(&benchmark, trial.world->fabrics[0], op, algorithm, gpus, count, &error));
    const double time_s = benchmark_row(&benchmark, bytes).time_s;
    trial_destroy(&trial);
    return time_s;
}

static double all_reduce_s(uint32_t count, uint32_t stride, double bytes) {
    return benchmark_s(OP_ALL_REDUCE, ALGORITHM_FASTEST, count, stride, bytes);
}

/* Each rank computes for 0.1 s, but rank 2 for `third_us`, and then all reduce 1 GB. */
static Shell four_ranks(uint64_t third_us) {
    Shell shell = shell_create();
    for (uint32_t rank = 0; rank < 4; rank++)
        WRITE_RANK(&shell, "t", rank, COMPUTE(rank == 2 ? third_us : 100000, 0), ALL_REDUCE(0, GB, 1));
    return shell;
}

TEST(endings_in_capitals_are_read_and_an_archive_is_named_as_one) {
    Shell shell = four_ranks(150000);
    const double step_s = replayed(&shell, APART, "step_time_s");
    REQUIRE(shell_run(&shell, "for f in t/*.et; do mv $f ${f%%.et}.ET; done; tar -cf all.TAR t").status == 0);
    EXPECT_EQUAL(replayed(&shell, APART, "step_time_s"), step_s);
    Trial packed = trial_create(NODES, (WorldOptions){0}, "jobs.t.files=%s/all.TAR", shell.folder);
    EXPECT_CONTAINS(trial_error(&packed).text, "archive");
    trial_destroy(&packed);
    shell_destroy(&shell);
}

TEST(a_collective_waits_for_its_last_rank_which_is_named_as_late) {
    Shell shell = four_ranks(180000);
    Trial trial = replay(&shell, "");
    const cJSON *job = json_find(trial.summary, "jobs.t");
    const double reduce_s = all_reduce_s(4, 1, GB);
    EXPECT_NEAR(json_number(job, "step_time_s"), 0.18 + reduce_s, 1e-6);
    EXPECT_NEAR(json_number(job, "step_s.compute"), 0.12, 1e-6);
    EXPECT_NEAR(json_number(job, "step_s.peers"), 0.06, 1e-6);
    EXPECT_NEAR(json_number(job, "step_s.transfer"), reduce_s, 1e-6);
    EXPECT_EQUAL(json_number(job, "late.count"), 1);
    EXPECT_EQUAL(json_number(job, "late.ranks.0.rank"), 2);
    EXPECT_NEAR(json_number(job, "late.step_without_s"), 0.1 + reduce_s, 1e-6);
    EXPECT_NEAR(json_number(job, "late.even_step_s"), 0.12 + reduce_s, 1e-6);
    EXPECT_NEAR(json_number(job, "goodput"), 1, 1e-9);
    trial_destroy(&trial);
    shell_destroy(&shell);
}

TEST(a_gpu_runs_one_node_at_a_time_beside_its_host_and_its_transfers) {
    Shell shell = shell_create();
    for (uint32_t rank = 0; rank < 2; rank++)
        WRITE_RANK(&shell, "t", rank, COMPUTE(20000, 0), COMPUTE(30000, 0), ALL_REDUCE(0, GB, 0),
                   {.type = CHAKRA_COMPUTE, .name = "host", .on_host = true, .micros = 40000});
    EXPECT_NEAR(replayed(&shell, "", "step_time_s"), 0.05, 1e-6);
    shell_destroy(&shell);
}

TEST(the_size_of_an_all_gather_is_that_of_one_shard) {
    Shell shell = shell_create();
    for (uint32_t rank = 0; rank < 4; rank++)
        WRITE_RANK(&shell, "t", rank,
                   {.type = CHAKRA_COLLECTIVE, .name = "", .collective = CHAKRA_ALL_GATHER, .bytes = GB});
    EXPECT_NEAR(replayed(&shell, APART, "step_time_s"), benchmark_s(OP_ALL_GATHER, ALGORITHM_FASTEST, 4, 8, 4.0 * GB),
                1e-9);
    shell_destroy(&shell);
}

/* Rank 0 sends to rank 1 at once, and to rank 2 after `gap_us`. */
static double two_sends_s(uint64_t gap_us) {
    Shell shell = shell_create();
    WRITE_RANK(&shell, "t", 0, COMPUTE(gap_us, 0), HAND_OVER(CHAKRA_SEND, 0, 1, 50ULL * GB, 0),
               HAND_OVER(CHAKRA_SEND, 0, 2, 50ULL * GB, 1));
    for (uint32_t rank = 1; rank < 3; rank++)
        WRITE_RANK(&shell, "t", rank, HAND_OVER(CHAKRA_RECEIVE, 0, rank, 50ULL * GB, 0));
    const double step_s = replayed(&shell, APART, "step_time_s");
    shell_destroy(&shell);
    return step_s;
}

/* The port is never idle while they overlap, so the pair takes twice one send wherever the second begins. */
TEST(sends_share_a_port_only_while_they_overlap) {
    const double one_s = two_sends_s(10000000) - 10;
    EXPECT(one_s > 1 && one_s < 1.4); /* 50 GB at 400 Gb/s, less the protocol's share */
    EXPECT_NEAR(two_sends_s(1), 2 * one_s, 1e-4);
    EXPECT_NEAR(two_sends_s(500000), 2 * one_s, 1e-4);
}

TEST(collectives_contend_only_on_the_links_that_they_share) {
    Shell shell = shell_create();
    for (uint32_t rank = 0; rank < 4; rank++)
        WRITE_RANK(&shell, "t", rank, ALL_REDUCE(1 + rank / 2, 10ULL * GB, 0), ALL_REDUCE(3 + rank % 2, 10ULL * GB, 0));
    const char *groups = "jobs.t.groups={'1': [0, 1], '2': [2, 3], '3': [0, 2], '4': [1, 3]}";
    const double far_s = all_reduce_s(2, 8, 10.0 * GB);
    EXPECT_NEAR(replayed(&shell, label_format("%s; " APART, groups).text, "step_time_s"), 2 * far_s, 1e-3);
    EXPECT_NEAR(replayed(&shell, label_format("%s; jobs.t.segment=2", groups).text, "step_time_s"), far_s, 1e-3);
    shell_destroy(&shell);
}

TEST(a_ring_that_is_spelt_out_takes_the_time_of_our_ring) {
    enum { RANKS = 8, STEPS = 2 * (RANKS - 1) };
    for (uint64_t bytes = 1 << 20; bytes <= 1 << 30; bytes <<= 10) {
        Shell shell = shell_create();
        for (uint32_t rank = 0; rank < RANKS; rank++) {
            ChakraNode nodes[2 * STEPS + 1] = {0};
            for (size_t step = 0; step < STEPS; step++) {
                nodes[2 * step] = (ChakraNode)HAND_OVER(CHAKRA_SEND, rank, (rank + 1) % RANKS, bytes / RANKS, 2 * step);
                nodes[2 * step + 1] =
                    (ChakraNode)HAND_OVER(CHAKRA_RECEIVE, (rank + RANKS - 1) % RANKS, rank, bytes / RANKS, 0);
            }
            trace_files_write(&shell, "t", rank, nodes);
        }
        EXPECT_NEAR(replayed(&shell, "", "step_time_s"),
                    benchmark_s(OP_ALL_REDUCE, ALGORITHM_RING, RANKS, 1, (double)bytes), 0.01);
        EXPECT_NEAR(replayed(&shell, APART, "step_time_s"),
                    benchmark_s(OP_ALL_REDUCE, ALGORITHM_RING, RANKS, 8, (double)bytes), 0.01);
        shell_destroy(&shell);
    }
}

TEST(copies_join_their_data_parallel_groups) {
    Shell shell = four_ranks(100000);
    const double step_s = 0.1 + all_reduce_s(32, 1, GB);
    EXPECT_NEAR(replayed(&shell, "jobs.t.gpus=32", "step_time_s"), step_s, 1e-6);
    EXPECT_NEAR(replayed(&shell, "jobs.t.gpus=32; jobs.t.step_tokens=1000", "tokens_per_s"), 8000 / step_s, 1e-6);
    EXPECT_NEAR(replayed(&shell, "jobs.t.gpus=32; jobs.t.data_parallel=[]", "step_time_s"),
                0.1 + all_reduce_s(4, 1, GB), 1e-6);
    shell_destroy(&shell);
}

/* As in STAGE's traces, the tensor-parallel reduction has the higher id, though it comes first. */
TEST(the_group_that_reduces_last_is_taken_for_data_parallel) {
    Shell shell = shell_create();
    for (uint32_t rank = 0; rank < 4; rank++)
        WRITE_RANK(&shell, "t", rank, ALL_REDUCE(3 + rank % 2, GB, 2), COMPUTE(100000, 3),
                   ALL_REDUCE(1 + rank / 2, 2ULL * GB, 0));
    shell_write(&shell, "t/groups.json", "{'1': [0, 1], '2': [2, 3], '3': [0, 2], '4': [1, 3]}");
    EXPECT_NEAR(replayed(&shell, "jobs.t.gpus=16; jobs.t.segment=4", "step_time_s"),
                replayed(&shell, "jobs.t.gpus=16; jobs.t.segment=4; jobs.t.data_parallel=[3, 4]", "step_time_s"),
                1e-12);
    EXPECT(replayed(&shell, "jobs.t.gpus=16", "step_time_s") <
           replayed(&shell, "jobs.t.gpus=16; jobs.t.data_parallel=[1, 2]", "step_time_s"));
    shell_destroy(&shell);
}

/* An A100 has 2 TB/s of memory bandwidth, and an H100 3.35. */
TEST(on_another_platform_memory_bound_work_follows_the_memory_and_the_host_stays) {
    Shell shell = shell_create();
    WRITE_RANK(&shell, "t", 0, {.type = CHAKRA_COMPUTE, .name = "layer_norm", .micros = 335000},
               {.type = CHAKRA_COMPUTE, .name = "loader", .micros = 50000, .on_host = true, .parents = {1}});
    EXPECT_NEAR(replayed(&shell, "jobs.t.recorded_on=hgx-a100", "step_time_s"), 0.25, 1e-6);
    EXPECT_NEAR(replayed(&shell, "jobs.t.compute_scale=2", "step_time_s"), 0.72, 1e-6);
    WRITE_RANK(&shell, "t", 0, COMPUTE(989000, 0));
    EXPECT_NEAR(replayed(&shell, "jobs.t.recorded_on=hgx-a100", "step_time_s"), 0.312, 0.25); /* their peaks */
    shell_destroy(&shell);
}

TEST(a_slow_gpu_in_any_copy_stretches_only_its_compute) {
    Shell shell = four_ranks(100000);
    Trial trial = replay(&shell, "jobs.t.gpus=8; faults.events=[{'at': '30 min', 'kind': 'gpu_slow', 'target': "
                                 "'rack0/tray0/gpu6', 'speed': 0.5, 'for': '2 h'}]");
    const double healthy_s = 0.1 + all_reduce_s(8, 1, GB);
    EXPECT_NEAR(json_number(trial.summary, "jobs.t.lost_s.slow_gpu"), 1800 * 0.1 / (healthy_s + 0.1), 1e-6);
    EXPECT_CONTAINS(json_text(trial.summary, "jobs.t.bottleneck_detail"), "rack0/tray0/gpu6");
    trial_destroy(&trial);
    shell_destroy(&shell);
}

TEST(a_lost_plane_slows_the_transfers_as_a_narrower_fabric_would) {
    Shell shell = four_ranks(100000);
    const double narrow_s = replayed(&shell, APART "; fabric.gpu_bandwidth=200 Gb/s", "step_time_s");
    const char *lost =
        APART "; fabric.planes=2; faults.events=[{'at': '0 s', 'kind': 'down', 'target': 'plane1', 'for': '2 h'}]";
    EXPECT_NEAR(replayed(&shell, lost, "step_time_s"), narrow_s, 1e-3);
    EXPECT_NEAR(replayed(&shell, lost, "lost_s.network"), 3600 * (1 - (0.1 + all_reduce_s(4, 8, GB)) / narrow_s), 0.01);
    shell_destroy(&shell);
}

/* It saves after 600 s of running and stalls for 10 s, so at 1,000 s it loses the 390 s since. */
TEST(it_checkpoints_fails_and_restarts_on_a_spare) {
    Shell shell = four_ranks(100000);
    Trial trial = replay(
        &shell,
        "jobs.t.checkpoint={'interval': '600 s', 'stall': '10 s'}; operations={'detect': '30 s', 'restart': '70 s'};"
        "faults.events=[{'at': '1000 s', 'kind': 'down', 'target': 'rack0/tray0', 'for': '2 h'}]");
    const cJSON *job = json_find(trial.summary, "jobs.t");
    EXPECT_NEAR(json_number(job, "lost_s.rework"), 390, 1e-6);
    EXPECT_NEAR(json_number(job, "lost_s.checkpoint"), 50, 1e-6);
    EXPECT_NEAR(json_number(job, "goodput"), (3600 - 390 - 100 - 50) / 3600.0, 1e-6);
    trial_destroy(&trial);
    shell_destroy(&shell);
}

/* Each has three nodes, and a leaf serves two, so they share one leaf's only uplink and each goes at half speed. */
TEST(another_job_on_its_uplinks_slows_it_until_that_job_ends) {
    Shell shell = shell_create();
    for (uint32_t rank = 0; rank < 4; rank++)
        WRITE_RANK(&shell, "t", rank, ALL_REDUCE(0, GB, 0));
    const Label both =
        label_format("fabric={'leaf_downlinks': 2, 'oversubscription': 2, 'gpu_bandwidth': '100 Gb/s'}; "
                     "jobs.t.gpus=24; jobs.u={'kind': 'trace', 'files': '%s/t', 'gpus': 24, 'length': '10 min'}",
                     shell.folder);
    Trial trial = replay(&shell, both.text);
    EXPECT_NEAR(json_number(trial.summary, "jobs.u.finished_s"), 1200, 0.1);
    EXPECT_NEAR(json_number(trial.summary, "jobs.t.lost_s.network"),
                json_number(trial.summary, "jobs.u.finished_s") - 600, 1e-3);
    trial_destroy(&trial);
    shell_destroy(&shell);
}

/* The slow twin prices every channel and walks the graph in every pass. */
LONG_TEST(months_of_faults_add_up_and_agree_with_the_slow_twin) {
    Shell shell = shell_create();
    trace_files_write_large(&shell, "t", 16, 100);
    double steps[2];
    for (int exact = 0; exact < 2; exact++) {
        Trial trial = trial_create(
            NODES, (WorldOptions){.exact = exact},
            "jobs.t.files=%s/t; jobs.t.gpus=48; duration=90 d; faults.random={'gpu_mtbf': '200 d'}", shell.folder);
        const cJSON *job = json_find(trial_run(&trial), "jobs.t"), *lost = json_get(job, "lost_s"), *cause;
        double sum_s = json_number(job, "credited_s");
        cJSON_ArrayForEach (cause, lost)
            sum_s += cause->valuedouble;
        EXPECT_NEAR(sum_s, 90 * 86400, 1e-9);
        EXPECT(json_number(job, "interruptions") > 5 && json_number(job, "lost_s.checkpoint") > 0);
        steps[exact] = json_number(job, "steps");
        trial_destroy(&trial);
    }
    EXPECT_NEAR(steps[0], steps[1], 1e-9);
    shell_destroy(&shell);
}

TEST(compare_and_sweep_judge_a_trace_by_its_steps) {
    Shell shell = four_ranks(100000);
    shell_write(&shell, "a.json",
                "{'duration': '1 h', 'cluster': {'platform': 'hgx-h100', 'racks': 1}, 'jobs': {'t': {'kind': 'trace', "
                "'files': 't', 'segment': 1}}}");
    shell_write(&shell, "b.json", "{'extends': 'a.json', 'fabric': {'gpu_bandwidth': '800 Gb/s'}}");
    cJSON *summary = cJSON_Parse(shell_run(&shell, "rackcast compare a.json b.json --json").out);
    EXPECT(text_equal(json_text(summary, "verdict.winner"), "b"));
    cJSON_Delete(summary);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast sweep a.json --vary jobs.t.compute_scale=1,2").out, "in steps");
    EXPECT_CONTAINS(
        shell_run(&shell, "rackcast run a.json --out out && cd / && rackcast run %s/out/scenario.json", shell.folder)
            .out,
        "a Chakra trace of 4 ranks");
    shell_destroy(&shell);
}

/* Two trays of each rack fail for an hour, in which its all-to-all must cross the network. */
TEST(a_scattered_job_moves_back_once_its_rack_is_mended) {
    Shell shell = shell_create();
    for (uint32_t rank = 0; rank < 72; rank++)
        WRITE_RANK(&shell, "t", rank,
                   {.type = CHAKRA_COLLECTIVE, .name = "", .collective = CHAKRA_ALL_TO_ALL, .bytes = GB});
    Trial trial = replay(&shell, "duration=10 h; cluster.platform=gb200-nvl72; jobs.t.segment=all;"
                                 "jobs.t.checkpoint={'interval': '20 min', 'stall': '1 s'}; faults.events=["
                                 "{'at': '1 h', 'kind': 'down', 'target': 'rack0/tray[0-1]', 'for': '1 h'},"
                                 "{'at': '1 h', 'kind': 'down', 'target': 'rack1/tray[0-1]', 'for': '1 h'}]");
    const Job *job = trial.world->operations->jobs.all.items[0];
    const double lost_s = json_number(trial.summary, "jobs.t.lost_s.network");
    EXPECT(lost_s > 60 && lost_s < 3600);
    EXPECT_NEAR(job->pace.actual_s, json_number(trial.summary, "jobs.t.nominal_step_time_s"), 1e-9);
    trial_destroy(&trial);
    shell_destroy(&shell);
}

/* One node, as STAGE writes it: an all-reduce with a comm_size of 2^28, and is_cpu_op as an int32. */
TEST(a_trace_that_counts_elements_or_lacks_its_size_says_what_it_needs) {
    Shell shell = shell_create();
    const Label files = label_format("jobs.t.files=%s/t", shell.folder);
    shell_run(&shell, "mkdir t && printf '%s' >t/x.0.et",
              "\\000\\063\\030\\007\\122\\015\\012\\011is_cpu_op\\070\\000\\122\\015\\012\\011comm_type\\110\\000"
              "\\122\\021\\012\\011comm_size\\110\\200\\200\\200\\200\\001");
    EXPECT_CONTAINS(trial_rejection(NODES, files.text).text, "counts elements");
    EXPECT_CONTAINS(trial_rejection(NODES, label_format("%s; jobs.t.element_bytes=4", files.text).text).text,
                    "does not say how many there were");
    EXPECT_NEAR(replayed(&shell, "jobs.t.element_bytes=4; jobs.t.gpus=8", "step_time_s"), all_reduce_s(8, 1, 1 << 30),
                1e-9);
    shell_destroy(&shell);
}
