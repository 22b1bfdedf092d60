#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/site.h"

#define EPW_HEAD                                                                                                      \
    "LOCATION,Somewhere,,,,1,0,0,0,0\nDESIGN CONDITIONS,0\nTYPICAL/EXTREME PERIODS,0\nGROUND "                        \
    "TEMPERATURES,0\nHOLIDAYS/DAYLIGHT SAVINGS,No,0,0,0\nCOMMENTS 1,\nCOMMENTS 2,\nDATA PERIODS,1,1,Data,Sunday, 1/ " \
    "1,12/31\n"

/* The hours that were read, or the message. */
static Label read_text(Shell *shell, const char *text) {
    Weather weather = {0};
    Error error;
    Label hours = {.text = {0}};
    shell_write(shell, "w.csv", text);
    const bool good = weather_read_file(label_format("%s/w.csv", shell->folder).text, &weather, &error);
    LIST_EACH (air_c, weather.hours_c)
        label_list(&hours, label_format("%.6g", *air_c).text);
    free(weather.hours_c.items);
    return good ? hours : label_format("%s", error.text);
}

TEST(weather_reads_the_same_however_it_is_saved) {
    const char *const forms[] = {
        "hour,drybulb_C,dewpoint_C\n0,-2.5,1\n1,10,1\n2,30.5,1\n",
        "\ufeffHourly temperatures, by time of day\r\n\r\nHour;Dry bulb (\u00b0C);Wet bulb temp "
        "(\u00b0C)\r\n1;-2,5;0\r\n2;10;0\r\n;;\r\n3;30,5;0",
        "time\ttemp_F\r2027-12-31T23:00:00Z\t27.5\r2028-01-01 00:00\t50\r2028-01-01 01:00\t86.9\r",
        "Date,Time,'Temperature, Celsius'\n2/28/2027,11:00 PM,\u22122.5\n3/1/2027,12:00 AM,10\n3/1/2027,1:00 AM,30.5\n",
        "month,day,hour,drybulb_K\n1,1,23,270.65\n1,1,24,283.15\n1,2,1,303.65\n",
        EPW_HEAD "1999,2,28,23,0,?9,-2.5,1,2\n1999,2,28,24,0,?9,10.0,1,2\n2004,3,1,1,0,?9,30.5,1,2\n",
    };
    Shell shell = shell_create();
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const Label read = read_text(&shell, forms[i]);
        expect_at(text_equal(read.text, "-2.5, 10, 30.5"), __FILE__, __LINE__,
                  label_format("form %zu: %s", i, read.text).text);
    }
    shell_destroy(&shell);
}

TEST(a_gap_or_an_ambiguous_unit_is_named_with_its_line) {
    const char *const cases[][2] = {
        {"hour,drybulb_C\n0,1\n1,2\n4,3\n", "w.csv:4: there is a gap of 2 h"},
        {"hour,drybulb_C\n0,1\n1,\n", "w.csv:3: there is a gap"},
        {"hour,drybulb_C\n0,1\n0,2\n", "one row for each hour"},
        {"hour,temperature\n0,50\n", "Celsius or Fahrenheit"},
        {"hour,drybulb_C\n0,95\n", "check the unit"},
        {"hour,drybulb_C\n0,9,5\n", "more cells than the header"},
        {"hour,inlet_temp_C,outlet_temp_C\n0,1,2\n", "more than one column"},
        {"time,drybulb_C\n01/02/2027 00:00,1\n", "ambiguous"},
        {"time,drybulb_C\n2027-02-30 00:00,1\n", "not a date"},
        {"1,2\n", "no header"},
        {"hour,drybulb_C\n", "no rows"},
        {EPW_HEAD "1999,1,1,1,0,?9,99.9,1,2\n", "w.csv:9: there is a gap"},
    };
    Shell shell = shell_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_CONTAINS(read_text(&shell, cases[i][0]).text, cases[i][1]);
    shell_destroy(&shell);
    EXPECT_CONTAINS(trial_rejection(BURN_IN, "duration=3 h; cooling.weather=[20, 21]").text, "covers 2 hours");
    EXPECT_CONTAINS(trial_rejection(BURN_IN, "cooling.weather=hto").text, "hot");
}

TEST(a_year_is_entered_on_the_start_day_and_a_hot_one_costs_more) {
    SiteRun winter = site_run(BURN_IN, false, "%s", "duration=2 d; cooling.weather=hot"),
            summer = site_run(BURN_IN, false, "%s", "duration=2 d; cooling.weather=hot; start=2027-07-20");
    const Weather *year = &winter.trial.world->design->weather;
    EXPECT_NEAR(site_series(&summer, "outside_temperature", 0, 15.5 * 3600), year->hours_c.items[200 * 24 + 15], 1e-9);
    EXPECT(json_number(summer.summary, "power.pue") > json_number(winter.summary, "power.pue") + 0.03);
    site_run_destroy(&winter);
    site_run_destroy(&summer);
}

TEST(the_resolved_scenario_keeps_the_weather_of_a_file) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json", BURN_IN);
    shell_write(&shell, "w.csv", "hour,drybulb_C\n0,40.1\n1,-3\n");
    EXPECT_EQUAL(shell_run(&shell, "rackcast run s.json --set cooling.weather=w.csv --set duration=2h --out a && rm "
                                   "w.csv && rackcast run a/scenario.json --out b && diff -r a b")
                     .status,
                 0);
    shell_destroy(&shell);
}
