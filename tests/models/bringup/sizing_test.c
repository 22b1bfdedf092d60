/* The deliveries, crews and equipment that a scenario leaves out, against sums by hand and a published build. */
#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/trial.h"

#define DAY 86400.0
/* 64 racks come 24 a week. At 49 hours each they keep 7 crews busy, which is 70% of 10; 48 hours stay just below. */
#define ONE_STAGE                                                                                                     \
    "{'duration': '200 d', 'cluster': {'platform': 'hgx-h100', 'racks': 64}, 'bringup': {'plan': 'none', 'defects': " \
    "false,"                                                                                                          \
    "'stages': {'a': {'scope': 'rack', 'duration': '48 h', 'crew': 'cabling', 'equipment': 'dock'}}}}"
#define USUAL "{'duration': '200 d', 'cluster': {'platform': 'hgx-h100', 'racks': 8}, 'bringup': {}}"

static const cJSON *resolved(const Trial *trial) {
    return trial->world->scenario.root;
}

static bool is_assumed(const cJSON *summary, const char *key) {
    for (const cJSON *item = json_get(summary, "assumptions")->child; item; item = item->next)
        if (text_equal(json_text(item, "key"), key))
            return true;
    return false;
}

TEST(crews_and_equipment_keep_up_with_the_deliveries_by_littles_law) {
    static const struct {
        const char *overrides, *resource;
        double per_week, hours_each, open_hours;
    } cases[] = {
        {"", "crews.cabling", 24, 48, 168},
        {"bringup.crews.cabling=1", "equipment.dock", 24, 48, 168},
        {"bringup.delivery.racks=8", "crews.cabling", 8, 48, 168},
        {"bringup.delivery={'racks': 4, 'every': '1 d'}", "crews.cabling", 28, 48, 168},
        {"bringup.delivery={'racks': 16, 'every': '30 d'}", "crews.cabling", 16, 48, 168},
        {"bringup.delivery.racks=all", "crews.cabling", 2 * 24, 48, 168},
        {"bringup.shift={'for': '16 h', 'days': 6}", "crews.cabling", 24, 48, 96},
        {"bringup.crews.cabling={'shift': {'for': '16 h', 'days': 6}}", "equipment.dock", 24, 48, 96},
        {"bringup.crews.riggers={}; bringup.stages.a.crew=riggers", "crews.riggers", 24, 48, 168},
        {"bringup.stages.a.scope=tray", "crews.cabling", 24, 4 * 48, 168},
        {"bringup.stages.a.scope=group; bringup.stages.a.racks=4", "crews.cabling", 24, 48 / 4.0, 168},
        {"bringup.stages.a.duration={'distribution': 'uniform', 'min': '1 d', 'max': '5 d'}", "crews.cabling", 24, 72,
         168},
        {"cluster={'pools': {'air': {'platform': 'hgx-h100', 'racks': 32}, 'wet': {'platform': 'gb300-nvl72', 'racks': "
         "32}}};"
         "bringup.stages.a.only=liquid",
         "crews.cabling", 24 / 2.0, 48, 168},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double count = trial_value(ONE_STAGE, label_format("duration=1 h; %s", cases[i].overrides).text,
                                         label_format("bringup.%s.count", cases[i].resource).text);
        EXPECT_THAT(count == ceil(cases[i].per_week * cases[i].hours_each / cases[i].open_hours / 0.7), "%s: %g",
                    cases[i].overrides, count);
    }
}

TEST(what_is_sized_is_resolved_and_assumed_and_what_is_given_is_kept) {
    Trial trial = trial_create(ONE_STAGE, (WorldOptions){0}, "bringup.equipment.dock=unlimited");
    const cJSON *summary = trial_run(&trial);
    /* The last 16 racks come after two weeks, and ten crews take them in two rounds. */
    EXPECT_EQUAL(json_number(summary, "bringup.ready_s"), (14 + 2 * 2) * DAY);
    EXPECT(json_number(resolved(&trial), "bringup.delivery.racks") == 24 &&
           json_number(resolved(&trial), "bringup.crews.cabling") == 10);
    EXPECT(is_assumed(summary, "bringup.delivery.racks") && is_assumed(summary, "bringup.crews.cabling"));
    EXPECT(isnan(json_number(summary, "bringup.equipment.dock.count")) &&
           !is_assumed(summary, "bringup.equipment.dock"));
    trial_destroy(&trial);
    EXPECT_EQUAL(trial_value(ONE_STAGE, "bringup.resources=unlimited", "bringup.ready_s"), 2 * DAY);
    EXPECT_EQUAL(trial_value(ONE_STAGE, "bringup.resources=unlimited; bringup.crews.cabling=16", "bringup.ready_s"),
                 4 * 2 * DAY);
    EXPECT_EQUAL(trial_value(ONE_STAGE, "bringup.crews.cabling=16", "bringup.equipment.dock.count"), 16);
    /* A seventh of 24, rounded up, comes each day. */
    EXPECT_EQUAL(trial_value(ONE_STAGE, "bringup.delivery.every=1 d", "bringup.critical_s.delivery"), 15 * DAY);
}

TEST(a_site_of_xais_size_takes_about_its_122_days) {
    /* 100,000 GPUs, in racks of 64. The last delivery is followed by the week that a rack takes, or by two at most. */
    Trial trial = trial_create(USUAL, (WorldOptions){0}, "cluster.racks=1563; duration=1 s");
    const double last_delivery_days = 7 * (ceil(1563 / json_number(resolved(&trial), "bringup.delivery.racks")) - 1);
    EXPECT_NEAR(last_delivery_days + 14, 122, 0.1);
    for (const cJSON *trade = json_find(resolved(&trial), "bringup.crews")->child; trade; trade = trade->next)
        EXPECT(trade->valuedouble >= 1 && trade->valuedouble <= 20);
    trial_destroy(&trial);
    for (int racks = 1; racks <= 64; racks *= 8) {
        trial = trial_create(USUAL, (WorldOptions){0}, "cluster.racks=%d", racks);
        const double days = json_number(trial_run(&trial), "bringup.ready_s") / DAY - (racks == 64 ? 14 : 0);
        EXPECT_THAT(days > 4 && days < 14, "%d racks: %g days after the last delivery", racks, days);
        trial_destroy(&trial);
    }
}

TEST(each_phase_has_crews_for_its_own_racks_until_they_are_admitted) {
    static const char phases[] = "cluster.racks=4; expansion={'big': {'date': '30 d', 'add_racks': 64}, 'one': "
                                 "{'date': '%d d', 'add_racks': 1}}";
    Trial trial = trial_create(ONE_STAGE, (WorldOptions){0}, phases, 100);
    const cJSON *summary = trial_run(&trial);
    EXPECT(json_number(resolved(&trial), "bringup.crews.cabling") == 2 &&
           json_number(resolved(&trial), "expansion.big.crews.cabling") == 10 &&
           json_number(resolved(&trial), "expansion.one.crews.cabling") == 1 &&
           is_assumed(summary, "expansion.big.crews.cabling"));
    EXPECT(json_number(summary, "expansion.start.ready_s") == 4 * DAY &&
           json_number(summary, "expansion.big.ready_s") == 48 * DAY);
    trial_destroy(&trial);
    /* With no pay for standing by, the large phase's crews lose a day after each of two lots.
     */
    EXPECT_EQUAL(trial_value(ONE_STAGE,
                             label_format("%s; bringup.prices.stand_by=0 s", label_format(phases, 100).text).text,
                             "bringup.paid_crew_s"),
                 (2 * 4 + 10 * (18 - 2) + 1 * 2) * DAY);
    /* A small phase that begins meanwhile does not send the large one's crews away. */
    EXPECT_EQUAL(trial_value(ONE_STAGE, label_format(phases, 45).text, "expansion.big.ready_s"), 48 * DAY);
    /* The plan's count holds in every phase, unless the phase has its own. */
    EXPECT_EQUAL(trial_value(ONE_STAGE,
                             label_format("%s; bringup.crews.cabling=2", label_format(phases, 150).text).text,
                             "expansion.big.ready_s"),
                 (30 + 64) * DAY);
    EXPECT_EQUAL(trial_value(ONE_STAGE,
                             label_format("%s; bringup.crews.cabling=2; expansion.big.crews.cabling=4",
                                          label_format(phases, 150).text)
                                 .text,
                             "expansion.big.ready_s"),
                 (30 + 32) * DAY);
}

TEST(a_phase_that_has_not_begun_changes_nothing) {
    static const char *const futures[] = {"duration=40 d",
                                          "duration=20 d; expansion.p={'date': '30 d', 'add_racks': 40}",
                                          "duration=40 d; expansion.p={'date': '30 d', 'add_racks': 40}"};
    const double ready_s = trial_value(USUAL, futures[0], "bringup.ready_s");
    for (size_t i = 1; i < COUNT_OF(futures); i++) {
        Trial trial = trial_create(USUAL, (WorldOptions){0}, "%s", futures[i]);
        EXPECT_EQUAL(json_number(trial_run(&trial), "expansion.start.ready_s"), ready_s);
        EXPECT_EQUAL(json_number(resolved(&trial), "expansion.p.delivery.racks"), 16);
        trial_destroy(&trial);
    }
}

TEST(racks_that_a_tracker_has_on_site_take_no_place_in_the_deliveries_to_come) {
    static const char tracker[] = "cluster.racks=3; bringup.delivery.racks=1; bringup.progress=[{'rack': 'rack0', "
                                  "'finished': ['a']}, {'rack': 'rack1', 'delivered': '-3 d'}]";
    EXPECT_EQUAL(trial_value(ONE_STAGE, tracker, "bringup.critical_s.delivery"), 0);
    /* Deliveries that began before the forecast keep their order. */
    EXPECT_EQUAL(trial_value(ONE_STAGE, label_format("%s; bringup.delivery.first=-10 d", tracker).text,
                             "bringup.critical_s.delivery"),
                 4 * DAY);
}

TEST(a_resolved_expansion_runs_again_to_the_same_bytes_and_is_what_plan_resolves) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json",
                "{'duration': '30 d', 'planning': {'window': '1 h'}, 'cluster': {'pools': {'a': {'platform': "
                "'hgx-h100', 'racks': 2}, 'b': {'platform': 'gb300-nvl72', 'racks': 0}}},"
                "'expansion': {'p': {'date': '5 d', 'pool': 'a', 'add_racks': 20}, 'late': {'date': '90 d', 'pool': "
                "'b', 'add_racks': 9}}}");
    EXPECT_EQUAL(
        shell_run(&shell,
                  "rackcast run s.json --quiet --out a && rackcast run a/scenario.json --quiet --out b && diff -r a b")
            .status,
        0);
    EXPECT_EQUAL(shell_run(&shell, "rackcast plan s.json --quiet --out plan && rackcast run plan/scenario.json --quiet "
                                   "--out c && cmp a/bringup.csv c/bringup.csv")
                     .status,
                 0);
    shell_destroy(&shell);
}

TEST(a_phases_bad_counts_are_refused_by_name) {
    const char *const cases[][2] = {
        {"expansion.p={'date': '1 d', 'crews': {'instal': 2}}", "did you mean \"install\""},
        {"expansion.p={'date': '1 y', 'equipment': {'dock': 0}}", "expansion.p.equipment.dock"},
        {"expansion.p={'date': '1 d', 'crews': 3}", "write an object"},
        {"bringup.crews=unlimited", "set bringup.resources to \"unlimited\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_CONTAINS(trial_rejection(USUAL, cases[i][0]).text, cases[i][1]);
}
