/* Scores, against sums worked out by hand. */
#include "tests/support/expect.h"
#include "tests/support/play.h"

#define MEND "drain {gpu.tray};restart;"

static double score_of(Play *play, const char *commands) {
    play_afresh(play);
    play_type(play, commands);
    return json_number(play_end(play), "score");
}

TEST(a_late_answer_loses_its_share_of_the_work_and_of_the_speed) {
    Play play = play_create("gpu-off-bus", 1, "jobs.pretrain.checkpoint.stall=0 s");
    /* The job falls back to 30:00. The model restarts it at 43:40 and this play at 1:10:10, and both take 5 min. */
    const double model_s = 48 * 60 + 40 - 1800, lost_s = 75 * 60 + 10 - 1800, nothing_s = 3 * 3600 - 1800;
    const double work = 40 * (nothing_s - lost_s) / (nothing_s - model_s);
    /* The model diagnoses at 43:50, and this play 26.5 min later: 21.5 of the 30 min over which the points fade. */
    const double speed = 10 * (1 - 21.5 / 30);
    EXPECT_EQUAL(score_of(&play, "wait until 01:10;" MEND "diagnose {gpu} down"),
                 20 + 20 + round(speed) + round(work) + 10);
    const cJSON *drill = json_get(play.summary, "drill");
    EXPECT_NEAR(json_number(drill, "lost_gpu_s"), 512 * lost_s, 1e-9);
    EXPECT_NEAR(json_number(drill, "model.lost_gpu_s"), 512 * model_s, 1e-9);
    EXPECT_NEAR(json_number(drill, "nothing.lost_gpu_s"), 512 * nothing_s, 1e-9);
    EXPECT_EQUAL(json_number(drill, "detect_s"), 27 * 60 + 10);
    EXPECT_EQUAL(json_number(drill, "diagnose_s"), 27 * 60 + 20);
    EXPECT_EQUAL(json_number(drill, "recover_s"), 32 * 60 + 10);
    play_destroy(&play);
}

TEST(rough_answers_guesses_hints_and_missteps_cost_what_the_manual_says) {
    Play play = play_create("gpu-off-bus", 1, "");
    EXPECT_EQUAL(score_of(&play, MEND "diagnose {gpu} down"), 100);
    EXPECT_EQUAL(score_of(&play, MEND "diagnose {gpu.tray} down"), 100 - 10);
    EXPECT_EQUAL(score_of(&play, MEND "diagnose {gpu.tray}/gpu* down"), 100 - 10);
    EXPECT_EQUAL(score_of(&play, MEND "diagnose {gpu} hang"), 100 - 20 - 10);
    EXPECT_EQUAL(score_of(&play, MEND "diagnose rack*/tray*/gpu* down"), 50 - 5);
    EXPECT_EQUAL(score_of(&play, MEND "diagnose {gpu} hang;diagnose {gpu} down;diagnose {gpu} down"), 100 - 5);
    EXPECT_EQUAL(score_of(&play, "restart;diagnose {gpu} down"), 100 - 10);
    EXPECT_EQUAL(score_of(&play, "hint;hint;hint;hint;" MEND "diagnose {gpu} down"), 100 - 3 * 5);
    EXPECT_EQUAL(score_of(&play, MEND "diagnose {gpu} down;drain rack[0-1]/tray17"), 100 - 2 * 3);
    EXPECT_EQUAL(score_of(&play, MEND "diagnose {gpu} down;resume {gpu.tray}"), 100 - 10 - 10);
    play_destroy(&play);
}

TEST(the_unit_of_a_power_shelf_is_its_rack) {
    Play play = play_create("gpu-off-bus", 1,
                            "cluster.racks=9;faults.events.0.target=rack2/shelf[0-4];drill.hints=null;"
                            "drill.faults.gpu={};drill.solution=['checkpoint','drain {gpu.rack}','restart',"
                            "'diagnose {gpu} down']");
    const char *move = "checkpoint;drain rack2;restart;diagnose";
    EXPECT_EQUAL(score_of(&play, label_format("%s rack2/shelf[0-4] down", move).text), 100);
    EXPECT_EQUAL(score_of(&play, label_format("%s rack2 down", move).text), 100 - 10);
    /* One shelf is named, and each of the other four earns half. */
    EXPECT_EQUAL(score_of(&play, label_format("%s rack2/shelf0 down", move).text), 80 + 20 * (1 + 4 * 0.5) / 5);
    EXPECT_EQUAL(score_of(&play, label_format("%s rack3 down", move).text), 50 - 5);
    play_destroy(&play);
}

static const char *last_reason(Play *play, const char *commands) {
    score_of(play, commands);
    const cJSON *marks = json_find(play->summary, "drill.marks");
    return json_text(cJSON_GetArrayItem(marks, cJSON_GetArraySize(marks) - 1), "reason");
}

TEST(a_guess_is_told_why_it_was_charged) {
    Play play = play_create("gpu-off-bus", 1, "");
    EXPECT_CONTAINS(last_reason(&play, "diagnose rack7/tray17 down;diagnose {gpu} down"), "misses the fault");
    EXPECT_CONTAINS(last_reason(&play, "diagnose {gpu} down;diagnose {gpu.tray} down"), "you gave a better one");
    play_destroy(&play);
}

TEST(two_faults_share_the_points_and_a_false_lead_earns_none) {
    Play play = play_create("false-lead", 1, "");
    const char *both = "drain {dead.tray},{slow.tray};restart;diagnose {dead} down";
    EXPECT_EQUAL(score_of(&play, both), 40 + 10 + 50 / 2.0);
    EXPECT_EQUAL(score_of(&play, label_format("%s;diagnose {uplink} link_degraded", both).text), 75 - 5);
    EXPECT_EQUAL(score_of(&play, label_format("%s;diagnose {slow} gpu_slow", both).text), 100);
    play_destroy(&play);
}

TEST(a_drill_that_is_not_over_gives_nothing_away) {
    Play play = play_create("gpu-off-bus", 1, "");
    play_type(&play, MEND "hint;diagnose {gpu} down");
    cJSON *early = debrief_create(play.drill, &play.loaded.yardstick);
    EXPECT(!strstr(arena_adopt(&play.arena, json_print(early, false)), play_fill_in(&play, "{gpu.tray}")));
    EXPECT(!json_find(early, "drill.marks") && !json_find(early, "drill.solution") && !json_find(early, "drill.topic"));
    EXPECT_EQUAL(json_number(early, "drill.score"), WORK_POINTS - HINT_POINTS);
    EXPECT_EQUAL(json_number(play_end(&play), "score"), 100 - HINT_POINTS);
    cJSON_Delete(early);
    play_destroy(&play);
}

static const char *summary_so_far(Play *play, const char *commands) {
    play_afresh(play);
    play_type(play, commands);
    cJSON *summary = debrief_create(play->drill, &play->loaded.yardstick);
    const char *text = arena_adopt(&play->arena, json_print(summary, false));
    cJSON_Delete(summary);
    return text;
}

TEST(until_the_end_a_right_guess_and_a_wrong_one_save_the_same_summary) {
    static const char *const pairs[][2] = {{"restart;diagnose {gpu} down", "restart;diagnose {gpu} hang"},
                                           {"restart;diagnose {gpu} down", "restart;diagnose rack7/tray17 down"},
                                           {"restart;drain {gpu.tray}", "restart;drain rack7/tray17"}};
    Play play = play_create("gpu-off-bus", 1, "");
    for (size_t at = 0; at < COUNT_OF(pairs); at++)
        EXPECT_THAT(text_equal(summary_so_far(&play, pairs[at][0]), summary_so_far(&play, pairs[at][1])), "%s",
                    pairs[at][1]);
    play_destroy(&play);
}

TEST(answers_that_mean_the_same_score_the_same) {
    static const char *const pairs[][3] = {
        {"power-on-order", "diagnose {rack} power_order", "diagnose {rack}/tray[0-17] power order"},
        {"swapped-cable", "diagnose {port} swapped_cable",
         "diagnose {port} swapped_cable;diagnose  {port} swapped-cable"},
        {"switch-tray", "dispatch {switch}", "drain {switch.rack}"},
        {"leak", "isolate {tray.rack}", "drain {tray.rack};isolate {tray.rack}"}};
    for (size_t at = 0; at < COUNT_OF(pairs); at++) {
        Play play = play_create(pairs[at][0], 1, "");
        const double first = score_of(&play, pairs[at][1]);
        EXPECT_THAT(first > 0 && score_of(&play, pairs[at][2]) == first, "%s", pairs[at][2]);
        play_destroy(&play);
    }
}

LONG_TEST(harm_is_charged_whenever_it_is_done) {
    static const struct {
        const char *drill, *commands, *tally;
    } cases[] = {{"flapping-link", "drain {port.tray};restart", "unsafe"}, /* in an outage, and between two */
                 {"flapping-link", "drain {port.tray};wait 30 s;restart", "unsafe"},
                 {"leak", "drain {tray.rack};restart;wait 2 h;isolate {tray.rack}", "unsafe"},
                 {"power-on-order", "power-cycle {rack}/nvswitch*", "needless"},
                 {"power-on-order", "rollback {rack}/tray1", "needless"},
                 {"gpu-off-bus", "cap 900 W", "needless"}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Play play = play_create(cases[at].drill, 1, "");
        play_type(&play, cases[at].commands);
        EXPECT_THAT(json_number(play_end(&play), cases[at].tally) == 1, "%s", cases[at].commands);
        play_destroy(&play);
    }
}

TEST(the_curves_of_lost_work_follow_the_outage_and_end_at_the_totals) {
    Play play = play_create("gpu-off-bus", 1, "jobs.pretrain.checkpoint.stall=0 s");
    play_type(&play, "wait until 01:10;" MEND "wait 3 min;rewind");
    const cJSON *drill = play_end(&play), *losses = json_get(drill, "losses"), *row;
    EXPECT_EQUAL(json_number(cJSON_GetArrayItem(losses, CURVE_POINTS - 1), "at_s"), 3 * 3600);
    cJSON_ArrayForEach (row, losses) {
        /* At 39:00 the job falls back to 30:00. It runs again at 48:40 in the model answer, and here at 1:15:10. */
        const double at_s = json_number(row, "at_s"), gpus = at_s < 39 * 60 ? 0 : 512;
        EXPECT_EQUAL(json_number(row, "nothing_lost_gpu_s"), gpus * (at_s - 1800));
        EXPECT_EQUAL(json_number(row, "model_lost_gpu_s"), gpus * (fmin(at_s, 48 * 60 + 40) - 1800));
        EXPECT_EQUAL(json_number(row, "lost_gpu_s"), gpus * (fmin(at_s, 75 * 60 + 10) - 1800));
    }
    play_destroy(&play);
}

static const char *timeline_after(Play *play, const char *commands) {
    play_type(play, commands);
    return arena_adopt(&play->arena, json_print(json_get(play_end(play), "timeline"), false));
}

TEST(the_timeline_tells_each_cause_of_an_interruption_and_the_replicas_of_a_service) {
    Play job = play_create("gpu-off-bus", 1, "drill.paged=10 min;drill.solution=['wait']"),
         service = play_create("slow-replica", 1, "");
    const char *training = timeline_after(&job, "restart"), *serving = timeline_after(&service, "drain {gpu.tray}");
    EXPECT_CONTAINS(training, "interrupted by the operator");
    EXPECT_CONTAINS(training, play_fill_in(&job, "interrupted by the loss of {gpu}"));
    EXPECT_CONTAINS(serving, "gpu_slow begins, at 40%");
    EXPECT_CONTAINS(serving, " serves");
    play_destroy(&job);
    play_destroy(&service);
}
