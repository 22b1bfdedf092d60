/* A log is read rightly if it gives its own times, and the prediction that `rackcast collective` gives for its set-up.
 */
#include "analysis/calibration/measurements.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

#define H100 "{'cluster': {'platform': 'hgx-h100', 'racks': 2}}"
#define GB200 "{'cluster': {'platform': 'gb200-nvl72', 'racks': 2}}"
#define SETTINGS "# nThread 1 nGpus 1 minBytes 8 maxBytes 1073741824 step: 2(factor)\n"
#define COLUMNS "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
#define END "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 1\n"
#define STARTING(op) "# Collective test starting: " op "_perf\n" SETTINGS

/* Every row is of 1 GB in 10 ms, which is an algbw of 100 GB/s. */
#define ROW(reduction_and_root, busbw) \
    " 1000000000 250000000 float " reduction_and_root " 10000 100.00 " busbw " 0 12500 80.00 1.00 0\n"
#define ROW_S 0.01

typedef struct {
    Shell shell;
    Measurements set;
    Error error;
} Reading;

static Reading *reading_create(const char *site) {
    Reading *reading = NEW(Reading, 1);
    reading->shell = shell_create();
    shell_write(&reading->shell, "site.json", site);
    reading->set.options.scenario = arena_format(&reading->shell.arena, "%s/site.json", reading->shell.folder);
    return reading;
}

static void reading_destroy(Reading *reading) {
    measurements_destroy(&reading->set);
    shell_destroy(&reading->shell);
    free(reading);
}

typedef struct {
    unsigned hosts, each, groups;
    const char *gpu;
} Hosts;

static const char *rank_lines(Reading *reading, Hosts hosts) {
    const char *text = "";
    for (unsigned rank = 0; rank < hosts.hosts * hosts.each; rank++)
        text =
            arena_format(&reading->shell.arena, "%s#  Rank %2u Group %2u Pid 71 on  n%u device  %u [0x1b] NVIDIA %s\n",
                         text, rank, hosts.groups ? rank % hosts.groups : 0, rank / hosts.each, rank % hosts.each,
                         hosts.gpu ? hosts.gpu : "H100 80GB HBM3");
    return text;
}

static bool read_text(Reading *reading, const char *name, const char *text) {
    shell_write(&reading->shell, name, text);
    return measurements_read(&reading->set, label_format("%s/%s", reading->shell.folder, name).text, &reading->error);
}

static bool read_run(Reading *reading, const char *name, const char *opening, Hosts hosts, const char *table) {
    return read_text(reading, name,
                     arena_format(&reading->shell.arena, "%s%s%s" END, opening, rank_lines(reading, hosts), table));
}

/* Of the measurement that is `back` from the last. */
static void expect_read_as(Reading *reading, size_t back, const char *options) {
    REQUIRE(reading->set.all.count > back);
    const Measurement *row = &reading->set.all.items[reading->set.all.count - 1 - back];
    cJSON *table =
        cJSON_Parse(shell_run(&reading->shell, "rackcast collective site.json %s -b 1GB -e 1GB --json", options).out);
    EXPECT_NEAR(row->measured_s, ROW_S, 1e-12);
    EXPECT_NEAR(measurement_predict_s(row), json_number(table, "rows.0.time_s"), 1e-9);
    cJSON_Delete(table);
}

static void expect_refused(Reading *reading, bool was_read, const char *words) {
    EXPECT(!was_read);
    EXPECT_CONTAINS(reading->error.text, words);
}

TEST(ranks_are_placed_on_the_hosts_that_they_name) {
    Reading *reading = reading_create(H100);
    EXPECT(read_run(reading, "a.log", STARTING("alltoall"), (Hosts){.hosts = 2, .each = 4},
                    COLUMNS ROW("none -1", "87.50")));
    expect_read_as(reading, 0, "--op alltoall --gpus 8 --per-domain 4");
    EXPECT(
        read_run(reading, "a.log", STARTING("reduce"), (Hosts){.hosts = 5, .each = 1}, COLUMNS ROW("sum 0", "100.00")));
    expect_read_as(reading, 0, "--op reduce --gpus 5 --per-domain 1");
    expect_refused(
        reading,
        read_run(reading, "a.log", STARTING("reduce"), (Hosts){.hosts = 9, .each = 1}, COLUMNS ROW("sum 0", "100.00")),
        "it ran on 9 hosts, and the cluster offers 8");
    expect_refused(
        reading,
        read_run(reading, "a.log", STARTING("reduce"), (Hosts){.hosts = 1, .each = 9}, COLUMNS ROW("sum 0", "100.00")),
        "a.log:11: the host \"n0\" has more ranks");
    reading_destroy(reading);
}

TEST(hosts_fill_a_rack_unless_told_otherwise) {
    Reading *reading = reading_create(GB200);
    const Hosts hosts = {.hosts = 4, .each = 4, .gpu = "GB200"};
    EXPECT(read_run(reading, "a.log", STARTING("all_reduce"), hosts, COLUMNS ROW("sum -1", "187.50")));
    expect_read_as(reading, 0, "--op all_reduce --gpus 16");
    reading->set.options.per_domain = 8;
    EXPECT(read_run(reading, "a.log", STARTING("all_reduce"), hosts, COLUMNS ROW("sum -1", "187.50")));
    expect_read_as(reading, 0, "--op all_reduce --gpus 16 --per-domain 8");
    reading_destroy(reading);
}

TEST(split_groups_are_communicators_that_share_the_links) {
    Reading *reading = reading_create(H100);
    EXPECT(read_run(reading, "a.log", STARTING("all_reduce"), (Hosts){.hosts = 4, .each = 8, .groups = 8},
                    COLUMNS ROW("sum -1", "150.00")));
    expect_read_as(reading, 0, "--op all_reduce --gpus 4 --per-domain 1");
    expect_refused(reading,
                   read_run(reading, "a.log", STARTING("all_reduce"), (Hosts){.hosts = 4, .each = 8, .groups = 3},
                            COLUMNS ROW("sum -1", "150.00")),
                   "groups differ in size");
    reading_destroy(reading);
}

TEST(each_run_of_a_file_has_its_own_operation_and_ranks) {
    Reading *reading = reading_create(H100);
    const char *two = rank_lines(reading, (Hosts){.hosts = 2, .each = 8}),
               *one = rank_lines(reading, (Hosts){.hosts = 1, .each = 4});
    reading->set.options.op = "broadcast"; /* for runs that do not say, of which there are none */
    EXPECT(read_text(reading, "all_gather.log",
                     arena_format(&reading->shell.arena,
                                  STARTING("sendrecv") "%sn0: Test NCCL failure\n" STARTING(
                                      "reduce_scatter") "%s" COLUMNS ROW("sum -1", "93.75")
                                      END STARTING("scatter") "%s" COLUMNS ROW("none 0", "93.75")
                                          END STARTING("all_reduce") "%s" COLUMNS ROW("sum -1", "150.00") END,
                                  two, two, two, one)));
    EXPECT(reading->set.all.count == 2);
    expect_read_as(reading, 1, "--op reduce_scatter --gpus 16");
    expect_read_as(reading, 0, "--op all_reduce --gpus 4");
    reading_destroy(reading);
}

TEST(an_older_log_is_known_by_its_command_its_name_or_its_bandwidths) {
    Reading *reading = reading_create(H100);
    const Hosts hosts = {.hosts = 2, .each = 8};
    const char *gather = "# size count type time algbw busbw error time algbw busbw error\n" ROW("", "93.75");
    const char *sum = "# size count type redop time algbw busbw error time algbw busbw error\n" ROW("sum", "187.50");
    EXPECT(read_run(reading, "a.log", "+ mpirun ./build/alltoall_perf -b 8\n" SETTINGS, hosts, gather));
    expect_read_as(reading, 0, "--op alltoall --gpus 16");
    EXPECT(read_run(reading, "nccl-AllGather-2.txt", SETTINGS, hosts, gather));
    expect_read_as(reading, 0, "--op all_gather --gpus 16");
    EXPECT(read_run(reading, "slurm-12.out", "Linking gather_perf\nLinking hypercube_perf\n" SETTINGS, hosts, sum));
    expect_read_as(reading, 0, "--op all_reduce --gpus 16");
    expect_refused(reading, read_run(reading, "a.log", SETTINGS, hosts, gather), "does not name an operation");
    expect_refused(reading, read_run(reading, "allreduce.log", SETTINGS, hosts, gather), "busbw is 0.938 times algbw");
    reading_destroy(reading);
}

TEST(a_list_of_ranks_that_was_cut_short_is_not_taken_for_the_whole) {
    Reading *reading = reading_create(H100);
    const Hosts hosts = {.hosts = 1, .each = 4};
    const char *table = "...\n" COLUMNS ROW("sum -1", "193.75");
    expect_refused(reading, read_run(reading, "a.log", STARTING("all_reduce"), hosts, table),
                   "on 4 ranks would make it 1.500");
    reading->set.options.gpus = 32;
    EXPECT(read_run(reading, "a.log", STARTING("all_reduce"), hosts, table));
    expect_read_as(reading, 0, "--op all_reduce --gpus 32");
    reading_destroy(reading);
}

TEST(a_row_is_read_however_other_output_breaks_into_it) {
    static const char *const tables[] = {
        COLUMNS "0: 1000000000 250000000 float sum -1n1:71:99 [0] NCCL INFO Channel 00 : 10 100 3\r\n"
                "1: n2:78:90 [3] NCCL INFO 16 coll channels, 8 4 float 3\r\n"
                "0: 10000 100.00 175.00 0n1:71:99 [0] NCCL INFO Connected all trees\r\n"
                "0: 12500 80.00 140.00 0\r\n",
        COLUMNS "[1,0]<stdout>: 1000000000 250000000 float sum -1[1,0]<stdout>: 10000 100.00 175.00 0[1,0]<stdout>: "
                "12500 80.00 140.00 0\n",
        COLUMNS "[0] 1000000000 250000000 float sum -1\nUCX WARN 3 4 5\n[0] 1.0e+04 100.00 175.00 N/A\n",
        COLUMNS "2026-01-02T03:04:05Z 0 0 float sum -1 0.00 0.00 0.00 0\n2026-01-02T03:04:05Z" ROW("sum -1", "175.00"),
        "#\u00a0size count type redop root time algbw\u00a0busbw\n" ROW("sum\u00a0-1", "175.00"),
        "# bytes N type op time algbw busbw res\n 1000000000 250000000 float sum 10.000 100.00 175.00 0e+00\n",
    };
    Reading *reading = reading_create(H100);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        expect_at(read_run(reading, "a.log", STARTING("all_reduce"), (Hosts){.hosts = 1, .each = 8}, tables[i]),
                  __FILE__, __LINE__, reading->error.text);
        EXPECT(reading->set.all.count == i + 1);
        expect_read_as(reading, 0, "--op all_reduce --gpus 8");
    }
    reading_destroy(reading);
}

TEST(a_log_that_cannot_stand_for_the_scenario_is_refused) {
    static const char *const other_gpus[] = {"H200", "GH100", "H100 PCIe", "H100 NVL", "GeForce RTX 4090"};
    Reading *reading = reading_create(H100);
    const Hosts pair = {.hosts = 1, .each = 2};
    const char *table = COLUMNS ROW("sum -1", "100.00");
    for (size_t i = 0; i < COUNT_OF(other_gpus); i++)
        expect_refused(reading,
                       read_run(reading, "a.log", STARTING("all_reduce"),
                                (Hosts){.hosts = 1, .each = 2, .gpu = other_gpus[i]}, table),
                       label_format("a.log:3: the log is from \"NVIDIA %s\"", other_gpus[i]).text);
    expect_refused(reading, read_run(reading, "a.log", STARTING("all_reduce"), (Hosts){.hosts = 1, .each = 1}, table),
                   "one GPU");
    expect_refused(reading, read_run(reading, "a.log", STARTING("hypercube"), pair, table), "does not model");
    expect_refused(
        reading,
        read_run(reading, "a.log", STARTING("all_reduce") "#  Rank  0 Pid 5 on n7 device 0 [0x1b] H100\n", pair, table),
        "rank 0 is listed twice");
    expect_refused(reading, read_run(reading, "a.log", STARTING("all_reduce"), pair, COLUMNS " 2097152   655\n"),
                   "a.log:6: this row of results is cut short");
    expect_refused(
        reading,
        read_run(reading, "a.log", STARTING("all_reduce"), pair, "# size count type redop root cputime algbw busbw\n"),
        "without -C");
    expect_refused(reading, read_run(reading, "a.log", STARTING("all_reduce"), pair, ROW("sum -1", "100.00") COLUMNS),
                   "no headings");
    EXPECT(reading->set.all.count == 0);
    reading_destroy(reading);
}

TEST(the_json_lists_one_gpu_for_each_process) {
    Reading *reading = reading_create(H100);
    const char *json =
        "{'version': 1, 'args': ['./build/all_gather_perf', '-g', '4'], 'env': ['A=1'], 'nccl_version': 22902,\n"
        " 'config': {'nthreads': 1, 'ngpus': 4, 'devices': [\n"
        "  {'rank': 0, 'group': 0, 'hostname': 'a', 'device': 0, 'device_info': 'NVIDIA H100 80GB HBM3'},\n"
        "  {'rank': 4, 'group': 0, 'hostname': 'b', 'device': 0, 'device_info': 'NVIDIA H100 80GB HBM3'}]},\n"
        " 'results': [{'size': 1000000000, 'type': 'float', 'redop': 'none', 'root': '    -1',\n"
        "  'out_of_place': {'time': 10000.0, 'alg_bw': 100.0, 'bus_bw': 87.5, 'nwrong': null},\n"
        "  'in_place': {'time': 12500.0, 'alg_bw': 80.0, 'bus_bw': 70.0, 'nwrong': null}}]}";
    EXPECT(read_text(reading, "out.json", json));
    expect_read_as(reading, 0, "--op all_gather --gpus 8 --per-domain 4");
    expect_refused(reading, read_text(reading, "out.json", label_format("%.200s", json).text), "cut short");
    reading_destroy(reading);
}
