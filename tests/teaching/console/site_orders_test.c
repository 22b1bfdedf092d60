/* The faults of the whole site, and the orders that meet them. */
#include "teaching/classroom/views.h"
#include "tests/support/expect.h"
#include "tests/support/play.h"

#include <string.h>

static double lost_gpu_s(Play *play, const char *commands) {
    play_afresh(play);
    play_type(play, commands);
    return json_number(play_end(play), "lost_gpu_s");
}

TEST(a_site_that_curtails_by_hand_trips_unless_somebody_caps_it_enough) {
    Play play = play_create("curtailment", 1, "");
    EXPECT_CONTAINS(play_type(&play, "cap 1100 W;wait until 00:55;grid"), "OPEN");
    play_afresh(&play);
    EXPECT_CONTAINS(play_type(&play, "cap 900 W;dispatch utility;wait until 01:39;grid"), "in force");
    EXPECT(facility_read(play_world(&play)->facility).meter_w < 950e3 && !play_job(&play)->record.interruptions);
    EXPECT_EQUAL(json_number(play_end(&play), "needless"), 1); /* the technician, and not the early cap */
    play_destroy(&play);
}

TEST(slow_storage_costs_a_stall_for_each_checkpoint_that_is_ordered) {
    Play play = play_create("slow-storage", 1, "");
    /* A stall is 20 s / 4%. From the page, with 200 s unsaved, 2 h fit once into what is left and 1 h three times. */
    const double none = lost_gpu_s(&play, "checkpoint-every 24 h");
    EXPECT_NEAR(lost_gpu_s(&play, "checkpoint-every 2 h") - none, 512 * 500.0, 1e-6);
    EXPECT_NEAR(lost_gpu_s(&play, "checkpoint-every pretrain 1 h") - none, 3 * 512 * 500.0, 1e-6);
    play_afresh(&play);
    EXPECT_CONTAINS(play_type(&play, "checkpoint-every 5"), "such as 45 min");
    EXPECT_CONTAINS(play_type(&play, "rollout stop"), "no upgrade");
    EXPECT_CONTAINS(play_type(&play, "diagnose storage slow"), "Noted");
    play_destroy(&play);
}

TEST(without_the_management_network_only_the_building_answers_and_the_logs_come_later) {
    Play play = play_create("blind-management", 1, "");
    const Monitor *monitor = play.drill->console->scene->monitor;
    size_t count;
    const LogLine *lines = monitor_logs(monitor, &count);
    EXPECT(count > 0 && clock_seconds(lines[count - 1].time) < 36 * 60);
    EXPECT(!strstr(play_type(&play, "alerts -a"), "Job"));
    EXPECT_CONTAINS(play_type(&play, "power-cycle rack0"), "timed out");
    EXPECT_CONTAINS(play_type(&play, "tasks"), "nothing");
    EXPECT_CONTAINS(play_type(&play, "power"), "Utility meter");
    EXPECT_CONTAINS(play_type(&play, "dispatch manager;wait 20 min;dmesg"), "[00:39:00] NVRM: Xid");
    play_destroy(&play);
}

static size_t trays_down(Play *play, const char *commands) {
    play_afresh(play);
    play_type(play, label_format("%s;wait until 03:00", commands).text);
    return faults_gpus_down(play_world(play)->faults) / 4;
}

TEST(a_bad_release_takes_down_every_rack_that_keeps_it) {
    Play play = play_create("firmware-wave", 1, "maintenance.firmware.target=rack[0-5]");
    /* At the page, two of the six racks have it, and one of those is down. The third wave begins at 00:47. */
    EXPECT_EQUAL(trays_down(&play, "squeue"), 6 * 18);
    EXPECT_EQUAL(trays_down(&play, "rollout stop"), 2 * 18);
    EXPECT_EQUAL(trays_down(&play, "wait until 00:50;rollout stop firmware"), 3 * 18);
    EXPECT_EQUAL(trays_down(&play, "rollout stop;rollback rack0"), 18);
    EXPECT_EQUAL(trays_down(&play, "rollout stop;rollback rack[0-1]"), 0);
    EXPECT_EQUAL(json_number(play_end(&play), "needless"), 0);
    EXPECT_EQUAL(trays_down(&play, "wait until 00:50;rollout undo"), 0);
    EXPECT(!strstr(play_type(&play, "firmware"), "1.4.0"));
    EXPECT_CONTAINS(play_type(&play, "rollout undo"), "already rolled back");
    EXPECT_CONTAINS(play_type(&play, "rollout stop firmwar"), "did you mean \"firmware\"");
    play_destroy(&play);
}

TEST(one_building_beats_half_the_fibre_until_the_splice) {
    Play play = play_create("fibre-cut", 1, "");
    const double waiting = lost_gpu_s(&play, "dispatch {route}");
    EXPECT(waiting > 1.5 * (play.loaded.yardstick.healthy_gpu_s - play.loaded.yardstick.model_gpu_s));
    play_destroy(&play);
}

TEST(the_flow_that_idle_racks_give_up_ends_the_throttling) {
    Play play = play_create("cdu-failover", 1, "");
    const Part gpu = {.pool = 0, .kind = PART_GPU, .index = 0};
    EXPECT(monitor_gpu(play.drill->console->scene->monitor, gpu).clock_reasons & CLOCK_THERMAL);
    play_type(&play, "valve rack[8-17] 15%;wait 5 min");
    EXPECT(!monitor_gpu(play.drill->console->scene->monitor, gpu).clock_reasons);
    EXPECT_CONTAINS(play_type(&play, "valve rack8 0%;wait 10 min;syslog rack8"), "above the shutdown limit");
    EXPECT_EQUAL(json_number(play_end(&play), "unsafe"), 1);
    play_destroy(&play);
}

static const char *scrape(Play *play) {
    char *text;
    size_t size;
    FILE *out = memory_stream(&text, &size);
    views_write_metrics(play->drill->console->scene->monitor, true, out);
    fclose(out);
    return arena_adopt(&play->arena, text);
}

TEST(prometheus_sees_only_the_building_while_the_management_network_is_down) {
    Play play = play_create("blind-management", 1, "");
    const char *blind = scrape(&play);
    EXPECT_CONTAINS(blind, "\nrackcast_meter_watts ");
    EXPECT(!strstr(blind, "rackcast_job") && !strstr(blind, "DCGM") && !strstr(blind, "rackcast_port"));
    play_type(&play, "dispatch {network};wait 21 min");
    EXPECT_CONTAINS(scrape(&play), "\nrackcast_job_running{job_name=\"pretrain\"} 0");
    play_destroy(&play);
}

TEST(the_floor_marks_a_rack_whose_shelves_are_down_or_whose_valve_is_shut) {
    static const char *const expected[][2] = {{"ok", ""}, {"warn", "valve shut"}, {"warn", "shelves 6/8"}};
    Play play = play_create("gpu-off-bus", 1,
                            "faults.events.0.target=rack2/shelf[0-1];drill.hints=null;drill.faults.gpu={};"
                            "drill.solution=['alerts']");
    play_type(&play, "stop;valve rack1 0%");
    cJSON *state = cJSON_CreateObject();
    views_add(play.drill->console->scene->monitor, "", false, state);
    for (size_t rack = 0; rack < COUNT_OF(expected); rack++) {
        const cJSON *cell = cJSON_GetArrayItem(json_get(state, "racks"), (int)rack);
        EXPECT_THAT(text_equal(json_text(cell, "state"), expected[rack][0]) &&
                        text_equal(json_text(cell, "note"), expected[rack][1]),
                    "rack%zu is %s: %s", rack, json_text(cell, "state"), json_text(cell, "note"));
    }
    cJSON_Delete(state);
    play_destroy(&play);
}
