/* The classroom, through its server. The checks are in Python, which has the clients. */
#include "tests/support/script.h"

static void expect_passes(const char *script) {
    expect_script_passes(label_format("cli/drill/%s", script).text);
}

TOOL_TEST(chromium_plays_a_class_from_joining_to_the_debrief) {
    expect_passes("classroom_browser.py");
}

TOOL_TEST(the_same_actions_at_the_same_times_score_as_in_the_terminal) {
    expect_passes("classroom_checks.py same_score");
}

TOOL_TEST(a_killed_server_loses_no_action_that_it_answered) {
    expect_passes("classroom_checks.py kill");
}

TOOL_TEST(teams_share_a_world_and_rounds_keep_their_scores) {
    expect_passes("classroom_checks.py teams_and_rounds");
}

TOOL_TEST(marks_stay_with_who_sat_where_through_moves_removals_and_a_restart) {
    expect_passes("class_people.py moves");
}

TOOL_TEST(an_absent_trainee_gets_no_score_and_holds_no_debrief_back) {
    expect_passes("class_people.py absence");
}

TOOL_TEST(a_team_hands_over_when_all_agree_and_news_comes_by_itself) {
    expect_passes("class_people.py teamwork");
}

TOOL_TEST(an_action_sent_twice_happens_once_even_across_a_restart) {
    expect_passes("class_people.py twice");
}

TOOL_TEST(a_class_saved_in_format_1_opens_whole) {
    expect_passes("class_people.py format_1");
}

TOOL_TEST(a_class_saved_in_format_2_opens_whole) {
    expect_passes("class_people.py format_2");
}

TOOL_TEST(idling_earns_nothing_after_an_injection) {
    expect_passes("classroom_checks.py idling");
}

TOOL_TEST(debriefs_wait_while_anybody_can_still_join_or_play) {
    expect_passes("classroom_checks.py debriefs");
}

TOOL_TEST(the_instructor_gets_all_debriefs_of_a_round_with_their_names) {
    expect_passes("classroom_checks.py handout");
}

TOOL_TEST(a_class_accepts_racks_and_scores_as_in_the_terminal) {
    expect_passes("classroom_checks.py acceptance");
}

TOOL_TEST(the_dashboard_and_the_metrics_show_a_slow_replica) {
    expect_passes("classroom_checks.py service");
}

TOOL_TEST(scoring_one_world_stops_no_other_clock_or_page) {
    expect_passes("classroom_checks.py scoring");
}

TOOL_TEST(a_full_disk_stops_the_clock_and_says_so) {
    expect_passes("classroom_checks.py full_disk");
}

TOOL_TEST(a_saved_class_warns_that_it_ignores_another_drill) {
    expect_passes("classroom_checks.py resuming");
}

TOOL_TEST(a_trainee_reaches_only_their_own_world) {
    expect_passes("classroom_checks.py rights");
}

TOOL_TEST(other_origins_and_excess_are_refused_and_slow_clients_hold_nobody_up) {
    expect_passes("classroom_checks.py guards");
}

TOOL_TEST(prometheus_scrapes_a_world_and_finds_the_faulty_gpu) {
    expect_passes("classroom_checks.py prometheus");
}

TEST(a_class_that_cannot_be_served_is_refused) {
    static const char *const cases[][2] = {{"leak --port 1", "add --serve"},
                                           {"leak --serve --port 99999", "out of range"},
                                           {"leak --serve --listen nowhere", "not an address"},
                                           {"leak --serve --url drills.example.org", "not a web address"},
                                           {"laek --serve --port 0", "did you mean"},
                                           {"leak --serve --port 0 --out .", "not empty"},
                                           {"newer --serve", "upgrade rackcast"},
                                           {"torn --serve", "is damaged"}};
    Shell shell = shell_create();
    shell_run(&shell, "mkdir newer torn; echo '{\"format\": 3}' >newer/class.json; echo '{\"for' >torn/class.json");
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        const Outcome outcome = shell_run(&shell, "timeout 60 rackcast drill %s", cases[at][0]);
        EXPECT_THAT(outcome.status == 2 && strstr(outcome.err, cases[at][1]), "%s: %s", cases[at][0], outcome.err);
    }
    shell_destroy(&shell);
}
