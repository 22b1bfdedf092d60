/* What the author of a drill can say, and is told. */
#include "teaching/drill/rehearsal.h"
#include "tests/support/expect.h"
#include "tests/support/play.h"

#define TARGET "faults.events.0.target"

/* The only one, or "". */
static const char *warning_of(const Play *play) {
    size_t count;
    const Diagnostic *warnings = document_warnings(play->loaded.document, &count);
    EXPECT(count <= 1);
    return count ? warnings->message : "";
}

TEST(a_poor_drill_gets_one_warning_that_names_its_flaw) {
    static const char *const cases[][2] = {
        {TARGET "=rack0/tray17/gpu0", "doing nothing loses under 1% of the work"},
        /* 512 GPUs stand from the checkpoint at 30 min until 3 h, in which they would have stalled 5 times for 10 s. */
        {"drill.solution=['diagnose {gpu} down']", "loses 1,273 GPU-hours, and doing nothing 1,273"},
        {"drill.solution=['restart']", "scores only 40"}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Play play = play_create("gpu-off-bus", 1, cases[at][0]);
        EXPECT_CONTAINS(warning_of(&play), cases[at][1]);
        play_destroy(&play);
    }
}

LONG_TEST(further_seeds_show_a_pick_that_can_miss_the_job) {
    const char *loose = TARGET ".pick=rack*/tray[12-17]/gpu*"; /* the job has the first 16 trays of each rack */
    Play play = play_create("gpu-off-bus", 1, loose),
         fixed = play_create("gpu-off-bus", 1, label_format("%s;seed=1", loose).text),
         sound = play_create("gpu-off-bus", 1, "");
    EXPECT(!*warning_of(&play));
    rehearsal_try_seeds(&play.loaded);
    rehearsal_try_seeds(&fixed.loaded);
    rehearsal_try_seeds(&sound.loaded);
    EXPECT(!*warning_of(&fixed) && !*warning_of(&sound));
    const char *warning = warning_of(&play);
    EXPECT_CONTAINS(warning, "with --seed ");
    Play named = play_create("gpu-off-bus", strtoull(warning + strcspn(warning, "123456789"), NULL, 10), loose);
    const char *tray = play_fill_in(&named, "{gpu.tray}");
    EXPECT(strstr(tray, "tray16") || strstr(tray, "tray17"));
    play_destroy(&play);
    play_destroy(&fixed);
    play_destroy(&sound);
    play_destroy(&named);
}

TEST(the_rack_of_a_cdu_or_a_pump_is_all_that_it_cools) {
    static const char *const cases[][2] = {
        {"cdu1", "rack[4-7]"}, {"cdu2/pump0", "rack8"}, {"cdu0/pump*,cdu2", "rack8,rack[0-3]"}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Play play = play_create(
            "gpu-off-bus", 1,
            label_format(
                "cluster.racks=9;cooling.racks_per_cdu=4;drill.hints=null;drill.solution=['drain {gpu.rack}'];" TARGET
                "=%s",
                cases[at][0])
                .text);
        EXPECT_THAT(text_equal(play_fill_in(&play, "{gpu.rack}"), cases[at][1]), "%s",
                    play_fill_in(&play, "{gpu.rack}"));
        play_destroy(&play);
    }
}

/* Written out one by one, the 36 trays would pass the console's limit on the length of a line. */
TEST(a_placeholder_for_many_parts_uses_ranges_wherever_the_console_takes_them) {
    static const char *const cases[][3] = {
        {"cluster.racks=10", "rack[1-2]/tray*", "rack[1-2]/tray[0-17]"},
        {"cluster.racks=10", "rack1/tray[0-2,5],rack3/tray4", "rack1/tray[0-2,5],rack3/tray4"},
        {"halls={'h1': {}, 'h2': {}};cluster.racks={'h1': 4, 'h2': 4}", "h1/feedA,h2/feedA", "h1/feedA,h2/feedA"}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Play play = play_create("gpu-off-bus", 1,
                                label_format("%s;" TARGET "=%s;drill.hints=null;drill.faults.gpu={};"
                                             "drill.solution=['diagnose {gpu} down']",
                                             cases[at][0], cases[at][1])
                                    .text);
        EXPECT_THAT(text_equal(play_fill_in(&play, "{gpu}"), cases[at][2]), "%s", play_fill_in(&play, "{gpu}"));
        play_type(&play, "diagnose {gpu} down");
        const cJSON *drill = play_end(&play);
        EXPECT(text_equal(json_text(json_get(drill, "faults")->child, "part"), cases[at][2]));
        EXPECT_EQUAL(json_number(json_get(drill, "marks")->child, "points"), 20);
        play_destroy(&play);
    }
}

TEST(a_refused_model_answer_is_told_when_it_was_refused) {
    Arena arena = {0};
    Overrides overrides = {0};
    LIST_PUSH(overrides, override_parse(&arena, "--set", "drill.solution=[\"wait 2 min\", \"checkpoint\"]"));
    LoadedDrill loaded = loading_open(&(StudyRequest){.path = "gpu-off-bus", .overrides = overrides}, 7);
    /* The page is at 00:43, and the job is dead by then. */
    EXPECT_CONTAINS(document_error(loaded.document)->message, "with --seed 7, the console refuses this at 00:45:00");
    loading_close(&loaded);
    free(overrides.items);
    arena_clear(&arena);
}
