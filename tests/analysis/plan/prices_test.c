/* A plan pays for what is installed. The sums here start from the plant that a run of the same scenario is built with.
 */
#include "analysis/plan/planner.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define SITE "{'cluster': {'platform': 'gb300-nvl72', 'racks': 256}, 'cooling': {'weather': 'mild'}}"

/* A number from the plan's summary, without a simulation. */
static double planned(const char *overrides, const char *path) {
    Trial trial = trial_create(SITE, plan_world_options((WorldOptions){.idle = true}), "%s", overrides);
    EXPECT_THAT(trial.world != NULL, "%s", trial_error(&trial).text);
    Planner *planner = trial.world ? planner_create(trial.document, trial.world) : NULL;
    trial.summary = planner ? planner_summary(planner, 0) : NULL;
    const double value = json_number(trial.summary, path);
    planner_destroy(planner);
    trial_destroy(&trial);
    return value;
}

static double capital(const char *overrides) {
    return planned(overrides, "cost.capital");
}

static double cost_of(const char *overrides, const char *item) {
    return planned(overrides, label_format("phases.start.materials.%s.cost", item).text);
}

TEST(each_machine_of_a_run_is_paid_for_by_its_rating) {
    const char *const designs[] = {"power.redundancy=N; power.generators=0",
                                   "power.redundancy=N",
                                   "power.generators=0",
                                   "power.redundancy=N+1",
                                   "cooling.weather=hot",
                                   ""};
    for (size_t i = 0; i < COUNT_OF(designs); i++) {
        Trial built = trial_create(SITE, (WorldOptions){0}, "%s", designs[i]);
        const HallDesign *hall = &built.world->design->halls[0];
        const double feeds_kw = hall->power.feeds * hall->power.feed_rating_w / 1e3;
        const Label priced =
            label_format("%s; costs={'feeds': {'price': 3}, 'ups': {'price': 5}, 'generators': {'price': 7}, "
                         "'chillers': {'price': 11}, 'cdus': {'price': 13}}",
                         designs[i]);
        EXPECT_EQUAL(cost_of(priced.text, "feeds"), 3 * feeds_kw);
        EXPECT_EQUAL(cost_of(priced.text, "ups"), 5 * feeds_kw);
        EXPECT_EQUAL(cost_of(priced.text, "generators"),
                     7 * hall->power.generators * hall->power.generator_rating_w / 1e3);
        EXPECT_EQUAL(cost_of(priced.text, "chillers"),
                     11 * hall->cooling.chillers * hall->cooling.chiller_rating_w / 1e3);
        EXPECT_EQUAL(cost_of(priced.text, "cdus"), 13 * built.world->design->zones.items[0].cdus);
        trial_destroy(&built);
    }
}

TEST(redundancy_generators_and_a_hot_climate_each_cost_more) {
    const double bare = capital("power.redundancy=N; power.generators=0"), whole = capital("");
    EXPECT(bare < capital("power.redundancy=N") && capital("power.redundancy=N") < whole);
    EXPECT(bare < capital("power.generators=0") && capital("power.generators=0") < whole);
    EXPECT(capital("power.redundancy=N") < capital("power.redundancy=N+1") && capital("power.redundancy=N+1") < whole);
    EXPECT(cost_of("cooling.weather=hot", "chillers") > 1.2 * cost_of("", "chillers"));
}

TEST(the_price_of_a_whole_plant_buys_one_of_the_default_design) {
    const struct {
        const char *plant;
        double price;
    } plants[] = {{"electrical", 3000}, {"cooling", 900}};
    for (size_t i = 0; i < COUNT_OF(plants); i++) {
        const double kilowatts = planned("", label_format("phases.start.materials.%s.count", plants[i].plant).text),
                     with = capital(label_format("costs.%s.price=%g", plants[i].plant, plants[i].price).text),
                     without = capital(label_format("costs.%s.price=0", plants[i].plant).text);
        EXPECT_NEAR(with - without, plants[i].price * kilowatts, 0.1);
    }
}

TEST(switches_and_optics_cost_what_their_models_do_unless_the_scenario_has_one_price) {
    const struct {
        const char *design, *model, *item;
    } cases[] = {{"fabric.switch=spectrum-4", "spectrum-4", "leaves"},
                 {"fabric.switch=spectrum-6", "spectrum-6", "spines"},
                 {"fabric.optics=pluggable", "pluggable", "pluggables"},
                 {"fabric.optics=cpo", "cpo", "engines"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Label listed = label_format("%s; catalog.%s.price=17", cases[i].design, cases[i].model);
        const double count = planned(listed.text, label_format("phases.start.materials.%s.count", cases[i].item).text);
        EXPECT(count > 0);
        EXPECT_EQUAL(cost_of(listed.text, cases[i].item), 17 * count);
        EXPECT_EQUAL(cost_of(label_format("%s; costs.%s.price=19", listed.text, cases[i].item).text, cases[i].item),
                     19 * count);
    }
}

TEST(a_battery_is_priced_by_what_it_stores_and_what_it_delivers) {
    EXPECT_NEAR(capital("power.battery={'energy': '40 MWh', 'power': '10 MW'}; costs={'battery': {'price': 250}, "
                        "'inverters': {'price': 100}}") -
                    capital(""),
                40000 * 250 + 10000 * 100, 1e-9);
}

TEST(spare_cdus_are_in_the_bill) {
    const double needed = planned("cooling.cdu_redundancy=N", "phases.start.materials.cdus.count"),
                 installed = planned("", "phases.start.materials.cdus.count");
    EXPECT(installed > needed);
    EXPECT_EQUAL(planned("", "phases.start.equipment.5.spare"), installed - needed); /* the CDUs' entry */
    EXPECT_NEAR(cost_of("", "cdus") / cost_of("cooling.cdu_redundancy=N", "cdus"), installed / needed, 1e-12);
}

TEST(the_stock_of_parts_is_bought_once) {
    static const char prices[] =
        "costs={'racks': {'price': 1800}, 'leaves': {'price': 70}, 'pluggables': {'price': 4}, 'cables': "
        "{'price': 1}}; expansion.p={'date': '1 y', 'add_racks': 8}";
    const Label stocked = label_format(
        "%s; operations.work={'tray': {'stock': 3}, 'switch': {'stock': 2}, 'cable': {'stock': 10}}", prices);
    EXPECT_NEAR(capital(stocked.text) - capital(prices), 3 * 1800 / 18.0 + 2 * 70 + 10 * (4 + 1), 1e-6);
    EXPECT_EQUAL(planned(stocked.text, "phases.p.materials.spare_trays.count"), 3);
    EXPECT_EQUAL(planned(stocked.text, "phases.p.materials.spare_trays.added"), 0);
}

#define SHRINKS "expansion.r={'date': '2 y', 'retire_racks': 192}; expansion.g={'date': '3 y', 'add_racks': 192}"
#define TWO_HALLS "halls={'a': {}, 'b': {}}; cluster.racks={'a': 32, 'b': 8}; "

TEST(a_site_that_shrinks_and_grows_back_buys_only_the_racks_again) {
    const char *const plans[] = {SHRINKS,
                                 TWO_HALLS "expansion.r={'date': '2 y', 'retire_hall': 'a', 'retire_racks': 32}; "
                                           "expansion.g={'date': '3 y', 'hall': 'a', 'add_racks': 32}"};
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        EXPECT_NEAR(planned(plans[i], "phases.g.cost.added"),
                    planned(plans[i], "phases.g.materials.racks.cost") +
                        planned(plans[i], "phases.g.materials.recabling.cost"),
                    1e-12);
}

TEST(a_hall_that_goes_over_to_800_vdc_buys_rectifiers_and_busways_and_waits_for_them) {
    const char *const change = "expansion.p={'date': '1 d', 'power': {'distribution': '800vdc'}}";
    EXPECT_EQUAL(planned(change, "phases.p.materials.ups.cost"), cost_of("power.distribution=800vdc", "ups"));
    EXPECT_EQUAL(planned(change, "phases.p.materials.busways.cost"), cost_of("power.distribution=800vdc", "busways"));
    EXPECT_EQUAL(planned(change, "plan.late_s"), 539 * 86400);
}

TEST(the_batteries_of_the_ups_are_priced_by_their_runtime) {
    EXPECT_NEAR(capital("power.ups_runtime=60min") - capital("power.ups_runtime=0s"),
                60 * cost_of("power.ups_runtime=1min", "ups_batteries"), 0.01);
    EXPECT(cost_of("power.ups_runtime=1min", "ups_batteries") > 0);
}

/* Four racks are 1.6% of the site, and 28 are 10.9%. */
TEST(growth_within_the_margin_of_the_plant_orders_none_and_small_steps_add_up) {
    const char *const steps =
        "expansion.p={'date': '1 y', 'add_racks': 4}; expansion.q={'date': '2 y', 'add_racks': 24}";
    EXPECT_EQUAL(planned(steps, "phases.p.materials.electrical.added"), 0);
    EXPECT_EQUAL(planned(steps, "phases.p.materials.feeds.added"), 0);
    EXPECT_EQUAL(planned(steps, "phases.q.materials.feeds.capital"), cost_of("cluster.racks=284", "feeds"));
    EXPECT(planned(label_format("%s; costs.plant_margin=0%%", steps).text, "phases.p.materials.feeds.added") > 0);
    EXPECT_EQUAL(
        planned(TWO_HALLS "expansion.r={'date': '8 d', 'retire_hall': 'a', 'retire_racks': 32}", "plan.late_s"), 0);
}

TEST(a_phase_at_the_start_has_no_links_in_service_to_move) {
    EXPECT(planned("expansion.p={'date': '1 d', 'add_racks': 256}", "phases.p.materials.recabling.cost") > 0);
    EXPECT_EQUAL(planned("expansion.p={'date': '0 d', 'add_racks': 256}", "phases.p.materials.recabling.cost"), 0);
}

/* The list of equipment begins with the feeds, their UPSs and the generators. */
TEST(the_spares_are_the_machines_that_full_load_could_do_without) {
    EXPECT_EQUAL(planned("power.redundancy=N", "phases.start.equipment.0.spare"), 0);
    EXPECT_EQUAL(planned("power.redundancy=2N", "phases.start.equipment.0.spare"), 1);
    EXPECT_EQUAL(planned("", "phases.start.equipment.2.spare"), 1);
    EXPECT_EQUAL(planned("power={'generators': 30, 'generator_rating': '3 MW'}", "phases.start.equipment.2.spare"),
                 30 - ceil(planned("", "phases.start.limits.site_power.need_w") / 3e6));
}
