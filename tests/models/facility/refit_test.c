/* Each key of a phase acts from its date: before it the site is as first built, and after it as one built so at once.
 */
#include "tests/support/expect.h"
#include "tests/support/site.h"

#define PHASE "duration=20 h; expansion.next={'date': '10 h'}; "

typedef struct {
    const char *first, *change; /* the change is a path and a value, as it is set in the phase */
    const char *fault;          /* strikes at 2 h and at 12 h, for 20 min */
} Change;

static SiteRun run_with(const char *overrides, const char *fault) {
    if (!fault)
        return site_run(MLPERF_512, false, "output.resolution=1 min; %s", overrides);
    return site_run(MLPERF_512, false,
                    "output.resolution=1 min; jobs.j.checkpoint={'interval': '1 d'}; %s; faults.events=["
                    "{'at': '2 h', 'kind': 'down', 'target': %s, 'for': '20 min'}, {'at': '12 h', 'kind': 'down', "
                    "'target': %s, 'for': '20 min'}]",
                    overrides, fault, fault);
}

/* True if they differ in anything. */
static bool differ(const SiteRun *a, const SiteRun *b, double time_s) {
    static const char *const keys[] = {"power", "gpu_temperature", "job_tokens_per_s", "gpus_up", "generator_power"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const double first = site_series(a, keys[i], 0, time_s), second = site_series(b, keys[i], 0, time_s);
        if (fabs(first - second) > 1e-4 * fabs(second))
            return true;
    }
    return false;
}

TEST(every_key_of_the_facility_acts_from_its_date) {
    static const Change changes[] = {
        {.first = "", .change = "power.gpu_cap=900 W"},
        {.first = "power.gpu_cap=700 W", .change = "power.gpu_cap=1100 W"},
        {.first = "", .change = "power.rack_cap=100 kW"},
        {.first = "", .change = "power.ups_efficiency=90%"},
        {.first = "", .change = "power.distribution=800vdc"},
        {.first = "", .change = "power.smoothing.floor=90%"},
        {.first = "", .change = "cooling.supply=45 C"},
        {.first = "", .change = "cooling.cdu=deschutes"},
        {.first = "power.gpu_cap=900 W", .change = "cooling.valves=follow_load"},
        {"power.redundancy=N", "power.redundancy=2N", "'feedA'"},
        {"power.redundancy=2N", "power.redundancy=N", "'feedA'"},
        {"power.generators=0", "power.generators=2", "'utility'"},
        {"power.redundancy=N", "power.racks_per_busway=2", "'feedA/busway0'"},
        {"", "power.shelves_per_rack=4", "'feedA'"},
        {"cooling.cdu_redundancy=N", "cooling.cdu_redundancy=N+1", "'cdu0'"},
        {"", "cooling.racks_per_cdu=2", "'cdu0'"},
        {"cooling.cdu_redundancy=N", "cooling.pumps=1", "'cdu0/pump0'"},
        {"", "cooling.chillers=1", "'chiller0'"},
    };
    for (const Change *change = changes; change < changes + COUNT_OF(changes); change++) {
        SiteRun grown = run_with(label_format(PHASE "%s; expansion.next.%s", change->first, change->change).text,
                                 change->fault),
                first = run_with(label_format("duration=20 h; %s", change->first).text, change->fault),
                later =
                    run_with(label_format("duration=20 h; %s; %s", change->first, change->change).text, change->fault);
        const double before_s = 2 * 3600 + 900, after_s = 12 * 3600 + 900;
        EXPECT_THAT(differ(&first, &later, after_s), "%s changes nothing", change->change);
        EXPECT_THAT(!differ(&grown, &first, before_s), "%s acts before its date", change->change);
        EXPECT_THAT(!differ(&grown, &later, after_s), "%s does not act after its date", change->change);
        const cJSON *summary = grown.summary;
        EXPECT_NEAR(json_number(summary, "cooling.heat_rejected_j") + json_number(summary, "cooling.heat_stored_j"),
                    json_number(summary, "power.energy_j") + json_number(summary, "power.generator_j") +
                        json_number(summary, "power.battery_j"),
                    1e-5);
        site_run_destroy(&grown);
        site_run_destroy(&first);
        site_run_destroy(&later);
    }
}

TEST(a_job_is_credited_at_the_cap_of_each_phase) {
    EXPECT_NEAR(
        trial_value(MLPERF_512, PHASE "power.gpu_cap=700 W; expansion.next.power.gpu_cap=1100 W", "jobs.j.goodput"), 1,
        1e-9);
}

TEST(a_battery_covers_only_the_curtailments_after_its_phase) {
    const char *const overrides =
        PHASE "expansion.next.power.battery={'energy': '10 MWh', 'power': '1 MW'}; faults.events=["
              "{'at': '2 h', 'kind': 'curtailment', 'target': 'utility', 'to': '800 kW', 'for': '1 h'},"
              "{'at': '12 h', 'kind': 'curtailment', 'target': 'utility', 'to': '800 kW', 'for': '2 h'}]";
    EXPECT_NEAR(trial_value(BURN_IN, overrides, "power.grid.covered_s"), 7200, 1e-9);
}

TEST(racks_that_come_later_add_no_cdu_and_no_coolant_before_their_date) {
    const char *const outage = "duration=11 h; faults.events=[{'at': '1 h', 'kind': 'facility_water_loss', 'target': "
                               "'cdu[0-1]', 'for': '10 min'}]";
    EXPECT_NEAR(trial_value(MLPERF_512,
                            label_format("%s; expansion.next={'date': '10 h', 'add_racks': 30}", outage).text,
                            "cooling.first_throttle_s"),
                trial_value(MLPERF_512, outage, "cooling.first_throttle_s"), 1e-6);
}

TEST(air_cooled_racks_that_are_yet_to_come_or_have_retired_leave_the_air_at_its_set_point) {
    static const char *const phases[] = {
        "cluster.racks={'a': 8}; expansion={'x': {'date': '1 d', 'hall': 'a', 'add_racks': 6}, 'y': {'date': '2 d', "
        "'hall': 'b', 'add_racks': 5}}",
        "cluster.racks={'a': 1}; expansion={'x': {'date': '2 d', 'hall': 'a', 'add_racks': 200}}",
        "cluster.racks={'a': 100}; expansion={'x': {'date': '1 d', 'retire_racks': 99}}"};
    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        SiteRun run = site_run("{'halls': {'a': {}, 'b': {}}, 'cluster': {'platform': 'hgx-h100'}}", false,
                               "duration=3 d; %s", phases[i]);
        EXPECT(json_number(run.summary, "cooling.gpu_max_c") < 76);
        EXPECT_NEAR(site_series(&run, "air_temperature", 0, 2.9 * 86400), 25, 1e-3);
        site_run_destroy(&run);
    }
}
