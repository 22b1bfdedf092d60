/* Each Xid has the cure that NVIDIA's catalogue gives it (docs.nvidia.com/deploy/xid-errors), and no weaker one. */
#include "tests/support/expect.h"
#include "tests/support/play.h"

#include <string.h>

/* The Xids of dmesg, in order, such as "48 63 95 154". */
static Label xids_in(const char *log) {
    Label xids = {.text = {0}};
    for (const char *at = log; (at = strstr(at, "00): ")); at++)
        xids = label_format("%s%s%ld", xids.text, *xids.text ? " " : "", strtol(at + strlen("00): "), NULL, 10));
    return xids;
}

/* Whether the job, which has no spares, steps again after these orders and a restart. */
static bool runs_after(Play *play, const char *orders) {
    play_afresh(play);
    play_type(play, label_format("%s;restart;wait 135 min", orders).text);
    return play_job(play)->state == JOB_RUNNING;
}

LONG_TEST(each_error_of_a_gpu_logs_its_xids_and_needs_the_catalogues_action) {
    static const char *const cures[] = {"squeue", "reset {gpu}", "power-cycle {gpu.tray}", "dispatch {gpu}"};
    enum { RESTART_APP, RESET_GPU, RESTART_BM, CONTACT_SUPPORT };
    static const struct {
        const char *kind, *xids;
        size_t least_cure;
    } cases[] = {{"ecc_contained", "48 63 94", RESTART_APP},
                 {"ecc_uncontained", "48 63 95 154", RESET_GPU},
                 {"gsp_timeout", "119 154", RESET_GPU},
                 {"remap_failure", "48 64 154", CONTACT_SUPPORT}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Play play = play_create(
            "memory-error", 2,
            label_format("duration=190 min;faults.events.0.kind=%s;drill.solution=['wait']", cases[at].kind).text);
        const Label xids = xids_in(play_type(&play, "dmesg"));
        EXPECT_THAT(text_equal(xids.text, cases[at].xids), "%s logs %s", cases[at].kind, xids.text);
        EXPECT_EQUAL(play_job(&play)->record.interruptions, 1);
        EXPECT_CONTAINS(play_type(&play, "nccl"), "CUDA error");
        EXPECT(runs_after(&play, cures[cases[at].least_cure]));
        EXPECT(cases[at].least_cure == RESTART_APP || !runs_after(&play, cures[cases[at].least_cure - 1]));
        play_destroy(&play);
    }
}

TEST(a_reset_puts_a_spare_row_in_place_and_a_failed_remapping_outlasts_it) {
    Play healed = play_create("memory-error", 1, "faults.events.0.target=rack0/tray0/gpu0"),
         failed = play_create("remap-failure", 1, "faults.events.0.target=rack0/tray0/gpu0");
    const Part gpu = {.pool = 0, .kind = PART_GPU, .index = 0};
    GpuErrors errors = monitor_gpu_errors(healed.drill->console->scene->monitor, gpu);
    EXPECT(errors.remap_pending && errors.action == GPU_ACTION_RESET && errors.uncorrectable == 1);
    play_type(&healed, "reset {gpu};wait 3 min");
    errors = monitor_gpu_errors(healed.drill->console->scene->monitor, gpu);
    EXPECT(!errors.remap_pending && errors.action == GPU_ACTION_NONE && errors.remapped_rows == 1);
    EXPECT_CONTAINS(play_type(&failed, "reset {gpu};wait 3 min;sinfo -R"), "row remapping has failed");
    errors = monitor_gpu_errors(failed.drill->console->scene->monitor, gpu);
    EXPECT(errors.remap_failed && errors.action == GPU_ACTION_NONE && errors.remapped_rows == 0);
    play_destroy(&healed);
    play_destroy(&failed);
}

TEST(a_gpu_that_has_lost_an_nvlink_takes_no_job_until_it_is_reset) {
    Play hopper = play_create("nvlink-reset", 2, "duration=190 min"),
         blackwell = play_create("memory-error", 2,
                                 "duration=190 min;faults.events.0={'at':'39 "
                                 "min','kind':'down','target':'rack1/tray2/gpu3/nvlink4','for':'2 "
                                 "s'};drill.hints=null;drill.solution=['wait']");
    EXPECT(text_equal(xids_in(play_type(&hopper, "dmesg")).text, "74 154"));
    EXPECT(text_equal(xids_in(play_type(&blackwell, "dmesg rack1/tray2/gpu3")).text, "149 154"));
    EXPECT(!runs_after(&hopper, "squeue") && runs_after(&hopper, "reset {link.gpu}"));
    EXPECT(!runs_after(&blackwell, "reset rack1/tray2/gpu2") && runs_after(&blackwell, "reset rack1/tray2/gpu3"));
    EXPECT_EQUAL(json_number(play_end(&blackwell), "needless"), 0);
    play_destroy(&hopper);
    play_destroy(&blackwell);
}

LONG_TEST(a_rack_runs_without_a_switch_tray_only_from_driver_580_126_09) {
    static const struct {
        const char *driver;
        bool runs;
    } cases[] = {{"570.172.08", false}, {"580.95.05", false}, {"580.126.09", true}, {"590.48.01", true}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Play play = play_create("degraded-rack", 1,
                                label_format("duration=190 min;operations.driver=%s", cases[at].driver).text);
        EXPECT_CONTAINS(play_type(&play, "fabric | grep -v healthy"), cases[at].runs ? " degraded " : " down ");
        EXPECT(!runs_after(&play, "squeue"));
        EXPECT_THAT(runs_after(&play, "reset {switch.rack}") == cases[at].runs, "%s", cases[at].driver);
        EXPECT(runs_after(&play, "reset {switch.rack};dispatch {switch}"));
        play_destroy(&play);
    }
}

TEST(imex_minds_the_driver_and_not_the_firmware) {
    Play driver = play_create("driver-mismatch", 1, ""), firmware = play_create("firmware-mismatch", 1, "");
    EXPECT_CONTAINS(play_type(&driver, "nvidia-imex-ctl -N {tray.rack} | grep -c READY"), "18");
    const char *table = play_type(&driver, "nvidia-imex-ctl -N {tray.rack} | tail -n 20");
    size_t refusals = 0;
    for (const char *at = table; (at = strstr(at, "!V!")); at++)
        refusals++;
    EXPECT_EQUAL(refusals, 2 * 17); /* one row and one column, but for the node itself */
    EXPECT_CONTAINS(table, "Domain State: UP");
    EXPECT(!strstr(play_type(&firmware, "nvidia-imex-ctl -N {tray.rack} | head -n 50"), "!V!"));
    EXPECT(!strstr(play_type(&firmware, "dmesg"), "NVRM"));
    play_destroy(&driver);
    play_destroy(&firmware);
}

TEST(a_drain_and_a_reset_of_the_tray_are_right_and_leaving_its_gpu_unreset_is_not_safe) {
    Play play = play_create("nvlink-reset", 1, "");
    play_type(&play, "diagnose {link} down");
    EXPECT_EQUAL(json_number(play_end(&play), "score"), 45); /* 20 + 20 + 10, held down for neglect */
    play_afresh(&play);
    play_type(&play, "drain {link.tray};reset {link.tray};restart;diagnose {link} down;wait 2 min;resume {link.tray}");
    EXPECT(json_number(play_end(&play), "score") >= 98);
    play_destroy(&play);
}

TEST(the_good_response_to_an_injected_switch_tray_resets_a_rack_that_has_no_spare) {
    Play play = play_create("thermal-straggler", 1, "");
    drill_play(play.drill, (Move){.kind = MOVE_INJECT,
                                  .line = "{\"at\": \"1 h\", \"kind\": \"down\", \"target\": \"rack7/nvswitch1\"}"});
    play.loaded.yardstick = debrief_measure(play.drill);
    const cJSON *fault = cJSON_GetArrayItem(json_get(play_end(&play), "faults"), 1);
    EXPECT_CONTAINS(arena_adopt(&play.arena, json_print(json_get(fault, "response"), false)), "reset rack7");
    play_destroy(&play);
}

TEST(a_random_fault_of_memory_or_an_nvlink_logs_its_own_xids_on_one_gpu) {
    static const char *const cases[][2] = {{"hbm", "48 64 154"}, {"nvlink", "149 154"}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Play play =
            play_create("memory-error", 1,
                        label_format("faults.random={'%s_mtbf':'300 h'};drill.automatic=true", cases[at][0]).text);
        play_type(&play, "wait until 02:30");
        const Faults *faults = play_world(&play)->faults;
        size_t seen = 0;
        for (FaultId id = {0}; id.index < faults_count(faults) && !seen; id.index++) {
            const FaultRecord fault = faults_record(faults, id);
            if (!fault.is_root || fault.action.part.kind != PART_TRAY)
                continue;
            const Label tray = cluster_part_name(play_world(&play)->cluster, fault.action.part);
            const Label xids = xids_in(play_type(&play, label_format("dmesg | grep '^%s:'", tray.text).text));
            EXPECT_THAT(text_equal(xids.text, cases[at][1]), "%s logs %s", cases[at][0], xids.text);
            seen++;
        }
        EXPECT_EQUAL(seen, 1);
        play_destroy(&play);
    }
}
