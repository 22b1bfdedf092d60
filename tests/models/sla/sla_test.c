#include "analysis/evaluation/replicates.h"
#include "models/world/summary.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/trial.h"

#include <gsl/gsl_cdf.h>

#define DAY_S 86400.0

/* Four racks for three periods of 720 h. */
static const char site[] = "{'duration': '90 d', 'cluster': {'platform': 'gb200-nvl72', 'racks': 4},"
                           " 'sla': {'s': {'trays': 16, 'price': 1}}}";

/* Three trays of rack1 are out from 714 h to 734 h, and two of rack2 for 100 h. */
#define OUTAGES                                                                                   \
    "faults.events=[{'at': '714 h', 'kind': 'down', 'target': 'rack1/tray[0-2]', 'for': '20 h'}," \
    " {'at': '1 h', 'kind': 'down', 'target': 'rack2/tray[0-1]/gpu3', 'for': '100 h'}]"

static const cJSON *sla_of(Trial *trial) {
    return json_find(trial_run(trial), "sla.s");
}

static double hours_down(const char *overrides) {
    Trial trial = trial_create(site, (WorldOptions){0}, "%s", overrides);
    const cJSON *sla = sla_of(&trial);
    const double hours = (1 - json_number(sla, "availability")) * json_number(sla, "periods") * 720;
    trial_destroy(&trial);
    return hours;
}

/* Trays fail and are mended independently, so each is down with the chance repair / (MTBF + repair). */
TEST(a_racks_availability_is_the_binomial_chance_of_enough_trays) {
    static const char failing[] =
        "{'duration': '1500 d', 'cluster': {'platform': 'gb200-nvl72', 'racks': 4},"
        " 'faults': {'random': {'host_mtbf': '3800 h'}}, 'operations': {'repair': '50 h'},"
        " 'sla': {'18': {}, '17': {'trays': 17}, '16': {'trays': 16}, 'pair': {'block': 2, 'trays': 33}}}";
    const double tray_down = 50.0 / (3800.0 / 4 + 50);
    Trial trial = trial_create(failing, (WorldOptions){0}, "seed=1");
    const cJSON *sla = json_get(trial_run(&trial), "sla");
    EXPECT_NEAR(json_number(sla, "18.availability"), gsl_cdf_binomial_P(0, tray_down, 18), 0.04);
    EXPECT_NEAR(1 - json_number(sla, "17.availability"), gsl_cdf_binomial_Q(1, tray_down, 18), 0.06);
    EXPECT_NEAR(1 - json_number(sla, "16.availability"), gsl_cdf_binomial_Q(2, tray_down, 18), 0.12);
    EXPECT_NEAR(1 - json_number(sla, "pair.availability"), gsl_cdf_binomial_Q(3, tray_down, 36), 0.12);
    trial_destroy(&trial);
}

/* Of 2,304 trays, about 115 are down at any time. A repair that began before the run has on average half its time left.
 */
TEST(a_site_in_service_is_as_available_in_its_first_hour_as_later) {
    static const char large[] = "{'duration': '1 h', 'cluster': {'platform': 'gb200-nvl72', 'racks': 128},"
                                " 'faults': {'random': {'host_mtbf': '3800 h'}}, 'operations': {'repair': '50 h'},"
                                " 'sla': {'s': {'target': 'rack*/tray*'}}}";
    const double tray_down = 50.0 / (3800.0 / 4 + 50);
    EXPECT_NEAR(1 - trial_value(large, "", "sla.s.availability"), tray_down, 0.2);
    EXPECT_NEAR(1 - trial_value(large, "duration=50 h", "sla.s.availability"), tray_down, 0.15);
    EXPECT(trial_value(large, "faults.random.open_repairs=false", "sla.s.availability") > 0.998);
    EXPECT(trial_value(large, "faults.random.infant={'factor': 1, 'fades': '1 d'}", "sla.s.availability") > 0.998);
}

TEST(an_outage_across_a_periods_edge_is_split_between_the_two) {
    Trial trial = trial_create(site, (WorldOptions){0}, OUTAGES);
    const cJSON *sla = sla_of(&trial);
    EXPECT_NEAR(json_number(sla, "availability"), 1 - 20.0 / (12 * 720), 1e-12);
    EXPECT_EQUAL(json_number(sla, "periods"), 12);
    EXPECT_NEAR(json_number(sla, "periods_met"), 11.0 / 12, 1e-12); /* 6 h is within 1%, and 14 h is not */
    EXPECT_NEAR(json_number(sla, "worst.availability"), 1 - 14.0 / 720, 1e-12);
    EXPECT_EQUAL(json_number(sla, "worst.begins_s"), 30 * DAY_S);
    EXPECT_CONTAINS(json_text(sla, "worst.unit"), "rack1");
    EXPECT_NEAR(json_number(sla, "fee"), 12 * 720 * 64, 1e-12);
    EXPECT_NEAR(json_number(sla, "credits"), 0.1 * 720 * 64, 1e-12);
    EXPECT(isnan(json_number(sla, "sellable")));
    EXPECT_EQUAL(json_number(sla, "whole_periods_needed"), 19);
    trial_destroy(&trial);
}

TEST(the_level_that_can_be_sold_is_a_rank_among_the_whole_periods) {
    EXPECT_NEAR(trial_value(site, OUTAGES ";sla.s.risk=8%", "sla.s.sellable"), 1 - 14.0 / 720, 1e-12);
    EXPECT_NEAR(trial_value(site, OUTAGES ";sla.s.risk=16%", "sla.s.sellable"), 1 - 6.0 / 720, 1e-12);
    EXPECT_EQUAL(trial_value(site, OUTAGES ";sla.s.risk=24%", "sla.s.sellable"), 1);
}

#define RACK_DOWN(time) "faults.events=[{'at': '1 h', 'kind': 'down', 'target': 'rack0', 'for': '" time "'}]"

TEST(exactly_the_downtime_allowed_meets_the_level) {
    EXPECT_EQUAL(trial_value(site, RACK_DOWN("25920 s"), "sla.s.periods_met"), 1);
    EXPECT_NEAR(trial_value(site, RACK_DOWN("25921 s"), "sla.s.periods_met"), 11.0 / 12, 1e-12);
}

TEST(the_largest_tier_that_applies_is_owed) {
    EXPECT_NEAR(trial_value(site, OUTAGES ";sla.s.at_least=99.9%", "sla.s.credits"), (0.1 + 0.25) * 720 * 64, 1e-12);
    EXPECT_NEAR(trial_value(site,
                            OUTAGES ";sla.s.credits=[{'below': '99%', 'share': '50%'}, {'below': 1, 'share': '1%'}]",
                            "sla.s.credits"),
                0.51 * 720 * 64, 1e-12);
    EXPECT_EQUAL(trial_value(site, OUTAGES ";sla.s.credits=[]", "sla.s.credits"), 0);
}

TEST(a_part_of_a_period_is_judged_on_its_own_time_and_counts_as_that_fraction) {
    EXPECT_NEAR(trial_value(site, OUTAGES ";duration=45 d", "sla.s.periods_met"), 1 - 0.5 / 6, 1e-12);
    EXPECT_EQUAL(trial_value(site, OUTAGES ";duration=45 d", "sla.s.whole_periods"), 4);
    Trial trial = trial_create(site, (WorldOptions){0}, RACK_DOWN("20 h") ";duration=10 h");
    const cJSON *sla = sla_of(&trial);
    EXPECT_NEAR(json_number(sla, "periods_met"), 0.75, 1e-12);
    EXPECT_NEAR(json_number(sla, "worst.availability"), 0.1, 1e-12);
    EXPECT_EQUAL(json_number(sla, "whole_periods"), 0);
    trial_destroy(&trial);
}

/* From 20 January 2028, 714 h is in February, which has 29 days. The run ends on 19 April. */
TEST(calendar_months_follow_the_date) {
    Trial trial = trial_create(site, (WorldOptions){0}, OUTAGES ";start=2028-01-20;sla.s.period=month");
    const cJSON *sla = sla_of(&trial);
    EXPECT_NEAR(json_number(sla, "periods"), 4 * (12.0 / 31 + 2 + 18.0 / 30), 1e-12);
    EXPECT_NEAR(json_number(sla, "worst.availability"), 1 - 20.0 / (29 * 24), 1e-12);
    EXPECT_EQUAL(json_number(sla, "worst.begins_s"), 12 * DAY_S);
    trial_destroy(&trial);
}

TEST(with_every_key_left_out_each_rack_needs_all_its_trays) {
    EXPECT_NEAR(hours_down(OUTAGES ";sla.s=null;sla.s={}"), 120, 1e-9);
    EXPECT(trial_value(site, "sla.s.price=null", "sla.s.fee") > 0);
}

TEST(a_block_pools_its_spare_trays) {
    EXPECT_NEAR(hours_down(OUTAGES ";sla.s.block=all;sla.s.trays=70"), 20, 1e-9);
    EXPECT_NEAR(hours_down(OUTAGES ";sla.s.block=2;sla.s.trays=33"), 0, 1e-9);
    EXPECT_NEAR(hours_down(OUTAGES ";sla.s.block=2;sla.s.trays=35"), 120, 1e-9);
    /* The last block is rack2 alone, which needs half of 33 trays, rounded up. */
    EXPECT_NEAR(hours_down(OUTAGES ";sla.s.target=rack[0-2];sla.s.block=2;sla.s.trays=33"), 100, 1e-9);
    EXPECT_NEAR(hours_down(OUTAGES ";sla.s.target=rack1/tray*;sla.s.trays=all"), 60, 1e-9);
    EXPECT_NEAR(hours_down(OUTAGES ";sla.s.target=domain*"), 20, 1e-9);
}

#define TENANT(reserved) OUTAGES ";tenants.acme.reserved=" reserved ";sla.s.tenant=acme"

TEST(a_tenants_reserved_racks_are_one_unit) {
    EXPECT_NEAR(hours_down(TENANT("rack[0-1]") ";sla.s.trays=34"), 20, 1e-9);
    EXPECT_NEAR(hours_down(TENANT("['rack1', 'rack2']") ";sla.s.trays=35"), 120, 1e-9);
    EXPECT_NEAR(hours_down(TENANT("['rack1', 'rack2']") ";sla.s.block=1"), 20, 1e-9);
    EXPECT_EQUAL(trial_value(site, TENANT("rack[1-3]"), "sla.s.periods"), 3);
    EXPECT_CONTAINS(trial_rejection(site, "tenants.acme={};sla.s.tenant=acme").text, "nothing is reserved");
}

TEST(a_tray_that_is_cut_off_from_the_fabric_cannot_be_had) {
    EXPECT_NEAR(hours_down("faults.events=[{'at': '1 h', 'kind': 'down', 'target': 'plane*/leaf*', 'for': '3 h'}]"),
                4 * 3, 1e-9);
}

#define UPGRADE(target) "maintenance.m={'at': '10 h', 'target': '" target "', 'for': '8 h'}"
#define EXCLUDED ";sla.s.maintenance=excluded"

TEST(planned_maintenance_counts_unless_it_is_excluded) {
    EXPECT_NEAR(hours_down(UPGRADE("rack[0-1]")), 16, 1e-9);
    EXPECT_NEAR(hours_down(UPGRADE("rack[0-1]") EXCLUDED), 0, 1e-9);
    EXPECT_NEAR(hours_down(UPGRADE("plane*/leaf*")), 32, 1e-9);
    EXPECT_NEAR(hours_down(UPGRADE("plane*/leaf*") EXCLUDED), 0, 1e-9);
}

/* Both faults begin with the window and outlast it by 2 h; rack3 is outside it. */
TEST(a_window_excuses_only_its_own_trays_and_only_while_it_lasts) {
    EXPECT_NEAR(hours_down(UPGRADE("rack0") EXCLUDED
                           ";maintenance.m.rollback=false"
                           ";faults.events=[{'at': '10 h', 'kind': 'down', 'target': 'rack[0,3]', 'for': '10 h'}]"),
                2 + 10, 1e-9);
}

#define HALLS "halls={'a': {}, 'b': {}};cluster.racks={'a': 2, 'b': 2};" OUTAGES ";sla.s.trays=all"

TEST(a_hall_names_its_own_racks) {
    EXPECT_NEAR(hours_down(HALLS ";sla.s.target=a"), 20, 1e-9);
    EXPECT_NEAR(hours_down(HALLS ";sla.s.target=b"), 100, 1e-9);
}

TEST(racks_count_from_their_admission_until_they_retire) {
    static const char phases[] = "expansion={'more': {'date': '20 d', 'add_racks': 1}, 'fewer': {'date': '75 d', "
                                 "'retire_racks': 2}};sla.whole={'block': 'all', 'trays': 80}";
    Trial trial = trial_create(site, (WorldOptions){0}, "%s", phases);
    const cJSON *summary = trial_run(&trial);
    const double admitted_d = json_number(summary, "expansion.more.ready_s") / DAY_S;
    EXPECT(admitted_d > 20 && admitted_d < 75);
    EXPECT_NEAR(json_number(summary, "sla.s.periods"), (2 * 90 + 2 * 75 + 90 - admitted_d) / 30, 1e-9);
    EXPECT_EQUAL(json_number(summary, "sla.s.availability"), 1);
    EXPECT_EQUAL(json_number(summary, "sla.whole.periods"), 3);
    EXPECT_EQUAL(json_number(summary, "sla.whole.availability"), 1);
    trial_destroy(&trial);
    EXPECT(isnan(trial_value(site, "bringup={};duration=1 h", "sla.s.availability")));
}

/* The racks that are in service, and those of them that have enough trays, from every seat of the roster. */
static void count_racks(const Roster *roster, uint32_t needed, double *in_service, double *up) {
    const Platform *platform = roster->pool->platform;
    *in_service = *up = 0;
    for (uint32_t rack = 0; rack < pool_racks(roster->pool); rack++) {
        uint32_t admitted = 0, whole = 0;
        for (uint32_t tray = rack * platform->trays_per_rack; tray < (rack + 1) * platform->trays_per_rack; tray++) {
            uint32_t gpus = 0;
            for (uint32_t gpu = 0; gpu < platform->gpus_per_tray; gpu++)
                gpus += roster->seats[tray * platform->gpus_per_tray + gpu].reach >= REACH_ALL;
            admitted += !roster_has_bar(roster, tray, BARS_OUT_OF_SERVICE);
            whole += gpus == platform->gpus_per_tray;
        }
        *in_service += admitted > 0;
        *up += whole >= needed;
    }
}

TEST(following_the_changes_gives_what_counting_every_gpu_at_every_instant_does) {
    Trial trial =
        trial_create(site, (WorldOptions){0},
                     "duration=400 d;faults.random=true;bringup={};sla.s.trays=17;expansion={'more': {'date': "
                     "'100 d', 'add_racks': 6}, 'fewer': {'date': '300 d', 'retire_racks': 2}};"
                     "maintenance.m={'at': '200 d', 'every': '50 d', 'for': '3 h', 'wave': 2}");
    double served_s = 0, up_s = 0, in_service = 0, up = 0;
    for (bool more = true; more;) {
        const TimeNs before = queue_now(trial.world->queue);
        more = world_step(trial.world);
        served_s += in_service * clock_seconds(queue_now(trial.world->queue) - before);
        up_s += up * clock_seconds(queue_now(trial.world->queue) - before);
        count_racks(trial.world->operations->allocation->rosters, 17, &in_service, &up);
    }
    cJSON *summary = summary_create(trial.world);
    EXPECT(up_s < 0.999 * served_s);
    EXPECT_NEAR(json_number(summary, "sla.s.availability"), up_s / served_s, 1e-9);
    EXPECT_NEAR(json_number(summary, "sla.s.periods"), served_s / (30 * DAY_S), 1e-9);
    cJSON_Delete(summary);
    trial_destroy(&trial);
}

TEST(an_sla_changes_nothing_but_how_the_run_starts) {
    const double with = trial_value(site, "faults.random=true", "faults.trays_down_mean");
    EXPECT(with > 0);
    EXPECT_EQUAL(
        trial_value(site, "faults.random={'catalog': true, 'open_repairs': true};sla=null", "faults.trays_down_mean"),
        with);
}

/* The caller deletes it. */
static cJSON *answer(const char *command) {
    Shell shell = shell_create();
    shell_write(&shell, "site.json", site);
    cJSON *summary = cJSON_Parse(shell_run(&shell, "rackcast %s --json", command).out);
    shell_destroy(&shell);
    return summary;
}

/* One run has too few periods to know a level at 5% risk. Of two runs' 24, it is the lowest. */
TEST(runs_pool_their_periods) {
    static const char faults[] = "faults.random.host_mtbf=3800 h;operations.repair=50 h";
    cJSON *both = answer("run site.json --runs 2 --set faults.random.host_mtbf=3800h --set operations.repair=50h");
    double worst = 1, met = 0, credits = 0;
    for (size_t run = 0; run < 2; run++) {
        Trial trial =
            trial_create(site, (WorldOptions){0}, "%s;seed=%llu", faults, (unsigned long long)replicates_seed(1, run));
        const cJSON *sla = sla_of(&trial);
        worst = fmin(worst, json_number(sla, "worst.availability"));
        met += json_number(sla, "periods_met") / 2;
        credits += json_number(sla, "credits") / 2;
        trial_destroy(&trial);
    }
    EXPECT(worst < 0.99);
    EXPECT_EQUAL(json_number(both, "sla.s.whole_periods"), 24);
    EXPECT_NEAR(json_number(both, "sla.s.worst.availability"), worst, 1e-12);
    EXPECT_NEAR(json_number(both, "sla.s.sellable"), worst, 1e-12);
    EXPECT_NEAR(json_number(both, "sla.s.periods_met"), met, 1e-12);
    EXPECT_NEAR(json_number(both, "sla.s.credits"), credits, 1e-12);
    cJSON_Delete(both);
}

/* Racks 4 and 5 come with the second phase, and the third retires racks 0 to 2. */
TEST(each_phase_of_a_plan_has_the_racks_of_the_target_that_stand_in_it) {
    cJSON *plan = answer("plan site.json --set 'sla.s.target=rack[2-5]' --set planning.window=60d --set "
                         "'expansion={\"more\": {\"date\": \"100 d\", \"add_racks\": 2}, \"fewer\": {\"date\": \"200 "
                         "d\", \"retire_racks\": 3}}' --set 'checks=[\"sla.s.periods_met >= 99%\"]'");
    EXPECT_EQUAL(json_number(plan, "phases.start.sla.s.periods"), 2 * 2);
    EXPECT_EQUAL(json_number(plan, "phases.more.sla.s.periods"), 4 * 2);
    EXPECT_EQUAL(json_number(plan, "phases.fewer.sla.s.periods"), 3 * 2);
    EXPECT_EQUAL(json_number(plan, "sla.s.periods"), 3 * 2);
    EXPECT_CONTAINS(json_text(plan, "checks.0.result"), "passed");
    cJSON_Delete(plan);
}

TEST(terms_that_cannot_hold_are_refused) {
    static const char *const cases[][2] = {
        {"sla.s.trays=19", "rack0 has only 18 trays"},
        {"sla.s.target=rack0/tray0/gpu0", "holds no trays"},
        {"sla.s.target=['rack0', 'rack0/tray1']", "lies within"},
        {"sla.s.period=month", "add \"start\""},
        {"sla.s.tenant=acme", "no tenant \"acme\""},
        {"sla.s.tenant=acme;sla.s.target=rack0", "give one of them"},
        {"sla.s.period=1 s;duration=900 d", "lengthen the period"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_CONTAINS(trial_rejection(site, cases[i][0]).text, cases[i][1]);
}

TEST(a_level_is_shown_with_two_digits_of_its_downtime_and_never_rounded_up) {
    static const struct {
        double level;
        const char *shown;
    } cases[] = {{0.999728, "99.972%"}, {0.99, "99%"}, {0.98611, "98.6%"}, {1 - 1e-12, "99.9999999%"}, {0, "0%"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_THAT(text_equal(sla_format_level(cases[i].level).text, cases[i].shown), "%s",
                    sla_format_level(cases[i].level).text);
}
