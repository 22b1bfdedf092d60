/* Forecasts in mid-project, and the files that a bring-up writes. */
#include "tests/support/expect.h"
#include "tests/support/shell.h"

static Shell site(void) {
    Shell shell = shell_create();
    shell_write(
        &shell, "s.json",
        "{'start': '2027-03-22', 'duration': '30 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 3}, 'bringup': {"
        "'plan': 'none', 'progress': 'p.csv', 'defects': false, 'crews': {'install': 1}, 'stages': {"
        "'site': {'scope': 'cluster', 'duration': '9 d'},"
        "'place': {'scope': 'rack', 'after': 'site', 'duration': '1 d', 'crew': 'install'},"
        "'test_1': {'scope': 'rack', 'after': 'place', 'duration': '2 d', 'test': 'inventory'},"
        "'test_2': {'scope': 'group', 'racks': 3, 'after': 'test_1', 'duration': '4 d', 'test': 'burn'}}}}");
    return shell;
}

static const char *admissions(Shell *shell, const char *tracker) {
    shell_write(shell, "p.csv", tracker);
    return shell_run(shell, "rackcast run s.json --quiet --out r 2>&1 && grep admitted r/bringup.csv | cut -d, -f5 | "
                            "cut -c7-11 | xargs")
        .out;
}

TEST(a_forecast_starts_from_what_is_finished_however_the_tracker_is_laid_out) {
    Shell shell = site();
    const char *const trackers[] = {
        "Rack,Rack ID,ETA,Delivered,finished\n0,A7,2027-04-01,2027-03-01,test_2\n1,A8,,,place\n2,A9,2027-03-25,no,\n",
        "rack,delivered,finished\nrack0,2027-03-01,test_2\nrack1,2027-03-08,place\nrack2,2027-03-25,\n",
        "\xef\xbb\xbfRack tracker\r\n\r\nRack;Owner;Delivery date;Finished stages\r\nRack "
        "2;Al;25.03.2027;\r\n0;Bo;01.03.2027;\"place; Test 2\"\r\n1;;;Place\r\n",
        "rack\tdelivered\tplace\tTest 1\tTest "
        "2\nrack0\t3/1/2027\tx\tyes\t3/20/2027\nrack1\t3/8/2027\tTRUE\t-\tno\nrack2\t3/25/2027\t3/26/2027\t\t\n",
    };
    /* Rack 2 comes in 3 days, and then takes 1 + 2 + 4. Rack 1 waits for it. */
    for (size_t i = 0; i < COUNT_OF(trackers); i++)
        EXPECT_CONTAINS(admissions(&shell, trackers[i]), "03-22 04-01 04-01");
    EXPECT_EQUAL(
        shell_run(&shell, "rm p.csv; rackcast run r/scenario.json --quiet --out again && diff -r r again").status, 0);
    shell_destroy(&shell);
}

TEST(dates_to_come_slip_and_what_is_not_read_is_named) {
    Shell shell = site();
    const char *said = admissions(&shell, "rack,status,ETA\nrack0,test_2,2027-03-25\n");
    EXPECT_CONTAINS(said, "these columns are not read: \"status\"");
    EXPECT_CONTAINS(said, "rack1 and 1 more have no delivery date");
    shell_write(&shell, "p.csv", "rack,delivered,finished\nrack0,,test_2\nrack1,,test_1\nrack2,2027-03-25,\n");
    EXPECT_EQUAL(shell_run(&shell,
                           "rackcast run s.json --set bringup.delivery.slip=5d --set bringup.stages.test_1.skip=true "
                           "--set 'checks=[\"bringup.ready_s == 13 d\", \"bringup.stages.place.units == 1\"]'")
                     .status,
                 0);
    shell_destroy(&shell);
}

TEST(a_bad_tracker_is_refused_at_its_line) {
    Shell shell = site();
    const char *const cases[][2] = {
        {"rack,finished\nrack0,place\nrack3,place\n", "p.csv:3: \"rack3\" is not a rack"},
        {"rack,finished\nrack0,place\nrack0,site\n", "p.csv:3: rack0 has a row already"},
        {"rack,finished\nrack0,plase\n", "did you mean \"place\""},
        {"rack,delivered\nrack0,03/04/2027\n", "is ambiguous"},
        {"rack,delivered,finished\nrack0,2027-04-01,place\n", "delivered after the start"},
        {"rack,place\nrack0,soon\n", "in the column \"place\""},
        {"rack,place,test_1\nrack0,no,yes\n", "p.csv:2: rack0 has not finished \"place\""},
        {"rack,finished,test_1\nrack0,test_2,2027-04-01\n", "rack0 has not finished \"test_1\""},
        {"rack,delivered,place\nrack0,2027-03-10,2027-03-09\n", "before it was delivered"},
        {"rack,owner\nrack0,Al\n", "no column gives a delivery or a stage"},
        {"name,date\nrack0,2027-03-01\n", "has no header"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_CONTAINS(admissions(&shell, cases[i][0]), cases[i][1]);
    shell_destroy(&shell);
}

TEST(defects_that_a_finished_test_looked_for_are_gone) {
    Shell shell = site();
    shell_write(&shell, "p.csv", "rack,finished\nrack0,test_1\nrack1,place\n");
    EXPECT_EQUAL(
        shell_run(&shell,
                  "rackcast run s.json --set 'bringup.defects={\"scale\": 0, \"dead\": {\"target\": \"rack*\"}}' "
                  "--set 'checks=[\"bringup.arrived_defects == 2\", \"bringup.found_defects == 2\"]'")
            .status,
        0);
    shell_destroy(&shell);
}

TEST(the_resolved_default_plan_runs_again_to_the_same_bytes) {
    Shell shell = shell_create();
    EXPECT_EQUAL(
        shell_run(&shell,
                  "rackcast run \"$ROOT\"/scenarios/bringup.json --set jobs=null --set bringup.stages.failover=null "
                  "--quiet --out a && "
                  "rackcast run a/scenario.json --quiet --out b && diff -r a b && ! grep -q failover a/bringup.csv")
            .status,
        0);
    shell_destroy(&shell);
}
