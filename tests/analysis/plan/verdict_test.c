#include "sim/input/units.h"
#include "tests/support/study_site.h"

/* One pool grows in two halls. */
#define HALLS                                                                                                          \
    "{'start': '2027-01-04', 'halls': {'a': {}, 'b': {}}, 'cluster': {'platform': 'gb300-nvl72', 'racks': {'a': 1}}, " \
    "'fabric': {'crosses_walls': true}, "                                                                              \
    "'planning': {'window': '1 s'}, 'expansion': {'p': {'date': '2027-06-07', 'hall': 'b', 'add_racks': 10}, "         \
    "'q': {'date': '2028-08-07', 'hall': 'a', 'add_racks': 10}}}"
/* Fewer positions than racks, so that every count can be told at a glance. */
#define POSITIONS                                                                                                 \
    "{'start': '2027-01-04', 'halls': {'a': {'positions': 5}, 'b': {'positions': 6}}, 'cluster': {'platform': "   \
    "'gb300-nvl72', 'racks': {'a': 2}}, 'expansion': {'p': {'date': '2027-06-07', 'hall': 'b', 'add_racks': 9}, " \
    "'q': {'date': '2028-08-07', 'hall': 'a', 'add_racks': 4}}}"

static Shell shell_with(const char *scenario) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json", scenario);
    return shell;
}

/* What a plan prints, as one line. */
static const char *said(Shell *shell, const char *options) {
    return shell_run(shell, "rackcast plan s.json --all %s | tr -s ' \\n' ' '", options).out;
}

TEST(a_plan_is_cut_back_to_the_positions_of_each_hall) {
    const struct {
        const char *options, *verdict;
        double p, q, racks;
    } cases[] = {
        {"",
         "can have 11 of its 15 racks, and then the limit is rack positions in a. Cut add_racks to 6 in phase p, 3 in "
         "phase q.",
         6, 3, 11},
        {"--set expansion.q.halls.b.positions=4", "Cut add_racks to 4 in phase p, 0 in phase q.", 4, 0, 6},
        {"--set halls.b.positions=9 --set halls.a.positions=6", "There is no room for another", 9, 4, 15},
        {"--set halls.b.positions=9 --set halls.a.positions=8", "There is room for 2 more", 9, 4, 15},
        {"--set halls.a.positions=1", "Phase start can have 1 of its 2 racks", NAN, NAN, NAN},
    };
    Shell shell = shell_with(POSITIONS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *summary = study_json(shell_run(&shell, "rackcast plan s.json --json %s", cases[i].options));
        const double p = json_number(summary, "phases.p.add_racks_that_fit"),
                     q = json_number(summary, "phases.q.add_racks_that_fit"),
                     racks = json_number(summary, "plan.racks_within_limits");
        EXPECT_CONTAINS(json_text(summary, "plan.verdict"), cases[i].verdict);
        EXPECT_THAT(isnan(cases[i].racks) ? isnan(p) && isnan(q) && isnan(racks)
                                          : p == cases[i].p && q == cases[i].q && racks == cases[i].racks,
                    "case %zu: %g, %g, %g", i, p, q, racks);
        cJSON_Delete(summary);
    }
    shell_destroy(&shell);
}

/* Hall b's own supply is just enough for 8 racks, and the site's for about 14. */
LONG_TEST(no_pair_of_counts_in_two_halls_fits_more_racks_than_the_cut) {
    Shell shell = shell_with(HALLS);
    cJSON *eight = study_json(shell_run(&shell, "rackcast plan s.json --json --set expansion.p.add_racks=8"));
    const double hall_w = json_number(eight, "phases.p.halls.b.need_w") + 100;
    const Label supply =
        label_format("--set halls.b.power.capacity=%.0fW --set power.capacity=%.0fW", hall_w, 1.8 * hall_w);
    cJSON *plan = study_json(shell_run(&shell, "rackcast plan s.json --json %s", supply.text)),
          *grid = study_json(shell_run(&shell,
                                       "rackcast sweep s.json --plan --json %s --show plan.fits,phases.q.racks "
                                       "--vary expansion.p.add_racks=5..10 --vary expansion.q.add_racks=0..10",
                                       supply.text));
    double most = 0, most_in_p = 0;
    bool cut_fits = false;
    for (const cJSON *row = json_get(grid, "rows")->child; row; row = row->next) {
        const double variant = json_number(row, "variant"), p = 5 + floor(variant / 11), q = fmod(variant, 11);
        if (!cJSON_IsTrue(json_get(json_get(row, "results"), "plan.fits")))
            continue;
        most = fmax(most, 1 + p + q);
        most_in_p = fmax(most_in_p, p);
        cut_fits = cut_fits || (p == json_number(plan, "phases.p.add_racks_that_fit") &&
                                q == json_number(plan, "phases.q.add_racks_that_fit"));
    }
    EXPECT(cut_fits);
    EXPECT_EQUAL(json_number(plan, "plan.racks_within_limits"), most);
    EXPECT(json_number(plan, "phases.p.add_racks_that_fit") < most_in_p); /* filling b first would fit fewer */
    cJSON_Delete(eight);
    cJSON_Delete(plan);
    cJSON_Delete(grid);
    shell_destroy(&shell);
}

TEST(the_halls_of_a_phase_add_up_to_its_site) {
    Shell shell = shell_with(POSITIONS);
    cJSON *summary = study_json(shell_run(&shell, "rackcast plan s.json --json"));
    const cJSON *phase = json_find(summary, "phases.q");
    EXPECT(json_number(phase, "halls.a.racks") == 6 && json_number(phase, "halls.b.racks") == 9);
    EXPECT(fabs(json_number(phase, "halls.a.need_w") + json_number(phase, "halls.b.need_w") -
                json_number(phase, "limits.site_power.need_w")) < 1);
    EXPECT(text_equal(json_text(phase, "hall"), "a") && text_equal(json_text(phase, "first_limit_in"), "b"));
    EXPECT_CONTAINS(said(&shell, ""), "Racks 2 11 15 in a 2 2 6 in b 0 9 9");
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(the_cost_of_a_cut_is_that_of_the_plan_written_with_it) {
    const struct {
        const char *planned, *cut;
    } cases[] = {{"", "--set expansion.p.add_racks=6 --set expansion.q.add_racks=3"},
                 {"--set halls.a.positions=1", "--set expansion=null --set cluster.racks.a=1"}};
    Shell shell = shell_with(POSITIONS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *planned = study_json(shell_run(&shell, "rackcast plan s.json --json %s", cases[i].planned)),
              *cut = study_json(shell_run(&shell, "rackcast plan s.json --json %s %s", cases[i].planned, cases[i].cut));
        const double capital = json_number(cut, "cost.capital");
        EXPECT(cJSON_IsTrue(json_find(cut, "plan.fits")) && capital < json_number(planned, "cost.capital"));
        EXPECT_EQUAL(json_number(planned, "plan.cut_capital"), capital);
        EXPECT_CONTAINS(json_text(planned, "plan.verdict"),
                        label_format("takes $%s of capital", units_format(capital, UNIT_NONE).text).text);
        cJSON_Delete(planned);
        cJSON_Delete(cut);
    }
    shell_destroy(&shell);
}

/* The hall has 16 positions, and phase p would bring it to 40 racks. */
TOOL_TEST(a_cut_before_a_retirement_can_be_followed_and_is_as_late_as_it_says) {
    Shell shell = shell_with("{'halls': {'a': {'positions': 16}}, 'cluster': {'platform': 'gb300-nvl72', 'racks': 8}, "
                             "'planning': {'window': '1 s'}, 'expansion': {'p': {'date': '500 d', 'add_racks': 32}, "
                             "'r': {'date': '600 d', 'retire_racks': 30, 'add_racks': 2}}}");
    cJSON *plan = study_json(shell_run(&shell, "rackcast plan s.json --json --out r")),
          *cut = study_json(shell_run(
              &shell, "rackcast plan s.json --json --set expansion.p.add_racks=8 --set expansion.r.retire_racks=6"));
    const char *verdict = json_text(plan, "plan.verdict");
    EXPECT_CONTAINS(verdict, "Phase p can have 16 of its 40 racks");
    EXPECT_CONTAINS(verdict, "Cut add_racks to 8 in phase p, and retire_racks to 6 in phase r.");
    EXPECT_CONTAINS(verdict, "of capital, and phase p is 40 days late.");
    EXPECT_CONTAINS(verdict, label_format("phase p orders %s kW of electrical plant",
                                          label_count(json_number(plan, "phases.p.materials.electrical.added")).text)
                                 .text);
    EXPECT(cJSON_IsTrue(json_find(cut, "plan.fits")));
    EXPECT_EQUAL(json_number(plan, "plan.racks_within_limits"), json_number(cut, "phases.r.racks"));
    EXPECT_EQUAL(json_number(plan, "plan.cut_capital"), json_number(cut, "cost.capital"));
    EXPECT_EQUAL(json_number(plan, "plan.cut_late_s"), json_number(cut, "plan.late_s"));
    EXPECT_CONTAINS(said(&shell, ""), "Racks retired 0 0 30 after any cuts 0 0 6");
    EXPECT_CONTAINS(said(&shell, ""), "Add only 8 racks in phase p, and retire only 6 racks in phase r.");
    study_expect_sound(shell_run(&shell, STUDY_RENDER), "It retires 30. It adds 2.");
    EXPECT_CONTAINS(said(&shell, "--set halls.a.positions=8 --set expansion.r=null"), "of capital, and is on time.");
    cJSON_Delete(plan);
    cJSON_Delete(cut);
    shell_destroy(&shell);
}

/* The electrical plant takes 540 days, and 2027-01-04 plus those is 2028-06-27. Phase r orders nothing itself. */
TEST(a_late_plan_says_so_first_and_is_on_time_from_its_earliest_date) {
    const struct {
        const char *options, *earliest;
        double days_late;
    } cases[] = {{"", "2028-06-27", 533},
                 {"--set expansion.p.date=2028-06-26", "2028-06-27", 1},
                 {"--set expansion.p.date=2028-06-27", "2028-06-27", 0},
                 {"--set costs.electrical.lead_time=1d", "2028-01-04", 358},
                 {"--set costs.generators.lead_time=731d", "2029-01-04", 724}};
    Shell shell = shell_with(
        "{'start': '2027-01-04', 'planning': {'window': '1 h'}, 'cluster': {'platform': 'gb300-nvl72', 'racks': 8}, "
        "'expansion': {'p': {'date': '2027-01-11', 'add_racks': 100}, 'r': {'date': '2028-06-28'}}}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *plan = study_json(shell_run(&shell, "rackcast plan s.json --json %s", cases[i].options));
        const bool late = cases[i].days_late > 0;
        EXPECT(cJSON_IsTrue(json_find(plan, "plan.fits")) && cJSON_IsTrue(json_find(plan, "phases.start.on_time")));
        EXPECT_EQUAL(cJSON_IsFalse(json_find(plan, "plan.on_time")), late);
        EXPECT_EQUAL(json_number(plan, "plan.late_s"), cases[i].days_late * 86400);
        EXPECT_CONTAINS(json_text(plan, "phases.p.earliest_date"), cases[i].earliest);
        EXPECT_CONTAINS(json_text(plan, "phases.r.earliest_date"), cases[i].earliest);
        EXPECT(text_starts_with(json_text(plan, "plan.verdict"), late ? "The plan is late" : "The plan fits"));
        cJSON_Delete(plan);
    }
    EXPECT_CONTAINS(said(&shell, "--set start=null --set expansion.r=null --set expansion.p.date=40d"),
                    "after 540 d at the earliest, 500 days late");
    EXPECT_EQUAL(shell_run(&shell, "rackcast plan s.json --set 'checks=[\"plan.on_time == true\"]'").status, 3);
    shell_destroy(&shell);
}

/* Phase p is 154 days in, and the electrical plant takes 540. */
TOOL_TEST(every_order_has_its_date_and_an_overdue_one_its_delay) {
    Shell shell = shell_with(POSITIONS);
    EXPECT_CONTAINS(said(&shell, "--out r"), "electrical first, by 2025-12-14; an order at the start comes 386 d late "
                                             "Then cooling by 2026-06-07; racks, cdus by 2026-12-09;");
    const Outcome page = shell_run(&shell, STUDY_RENDER);
    study_expect_sound(page, "The plan is late and does not fit: the site can have 11 of its 15 racks");
    EXPECT_CONTAINS(page.out, "the first comes 386 d late for phase p");
    EXPECT_CONTAINS(page.out, "It adds 9 in hall b.");
    shell_destroy(&shell);
}

TEST(a_plan_names_what_each_job_delivers_and_how_far_chance_moves_it) {
    Shell shell = study_shell();
    shell_run(&shell, "mv s.json base.json; sed s/s.json/base.json/ r.json >s.json");
    const char *text = said(&shell, "--runs 3 --set planning.window=1d");
    EXPECT_CONTAINS(text, "% tokens a second, at ");
    EXPECT(strstr(text, "Trains j: ") && strstr(text, " on 16 GPUs, goodput ") && strstr(text, " stops a day"));
    EXPECT_CONTAINS(
        said(&shell, "--set planning.window=1h --set jobs.j.pool=new --set 'expansion.p={\"date\": \"1 h\", \"pool\": "
                     "\"new\", \"add_racks\": 1}' --set 'cluster={\"pools\": {\"old\": {\"platform\": \"gb200-nvl72\", "
                     "\"racks\": 1}, \"new\": {\"platform\": \"gb200-nvl72\", \"racks\": 0}}}'"),
        "j: its pool has no racks in this phase");
    shell_destroy(&shell);
}

TOOL_TEST(a_site_that_only_serves_leads_with_its_service_and_not_with_its_gpu_time) {
    Shell shell =
        shell_with("{'cluster': {'platform': 'gb300-nvl72', 'racks': 1}, 'planning': {'window': '1 min'}, 'jobs': "
                   "{'chat': {'kind': 'inference', 'model': 'llama3-8b', 'replicas': 2, 'traffic': {'rate': '2 /s', "
                   "'input_tokens': 100, 'output_tokens': 50}, 'target': {'ttft': '5 s', 'itl': '1 s'}}}}");
    const char *text = said(&shell, "--out r");
    EXPECT_CONTAINS(text, "It answers 100.0% of requests within target");
    const Outcome page = shell_run(&shell, STUDY_RENDER);
    study_expect_sound(page, "<b>100.0%</b>of requests within target");
    EXPECT(!strstr(text, "seful GPU") && !strstr(page.out, "seful GPU") && !strstr(page.out, "Useful share"));
    EXPECT_CONTAINS(said(&shell, "--set jobs.chat.target.ttft=100us"), "Requests within target 0.0%");
    text = shell_run(&shell, "rackcast sweep s.json --plan --vary jobs.chat.replicas=2,3 --json").out;
    EXPECT(strstr(text, "phases.start.within_target") && strstr(text, "cost.per_million_tokens") &&
           !strstr(text, "cost.per_useful_gpu_hour"));
    EXPECT_CONTAINS(shell_run(&shell, "rackcast sweep s.json --plan --vary jobs.chat.replicas=2,3").out, "100.0%");
    shell_destroy(&shell);
}

TOOL_TEST(a_sweeps_page_leads_with_its_range_and_lists_what_a_plan_would) {
    Shell shell = shell_with(POSITIONS);
    cJSON *
        plan = study_json(shell_run(&shell, "rackcast plan s.json --json --set halls.b.positions=4")),
       *sweep = study_json(shell_run(
           &shell,
           "rackcast sweep s.json --plan --json --out r --vary halls.b.positions=4,7 --show plan.racks_within_limits"));
    EXPECT(cJSON_Compare(json_get(plan, "assumptions"), json_find(sweep, "basis.assumptions"), true));
    const Outcome page = shell_run(&shell, STUDY_RENDER);
    study_expect_sound(
        page, "racks within the limits is lowest, at 9, with the positions in hall b at 4 (its plan does not fit). "
              "It is highest, at 12, with 7");
    EXPECT_CONTAINS(page.out, "<code>costs.electrical.price</code>");
    cJSON_Delete(plan);
    cJSON_Delete(sweep);
    shell_destroy(&shell);
}

/* Its 15 racks cost 1,000 more each. */
TOOL_TEST(a_comparisons_page_leads_with_what_differs_and_lists_the_assumed_figures) {
    Shell shell = shell_with(POSITIONS);
    shell_write(&shell, "a.json", "{'extends': 's.json', 'costs': {'racks': {'price': 1000}}}");
    shell_write(&shell, "b.json", "{'extends': 's.json', 'costs': {'racks': {'price': 2000}}}");
    const Outcome page = shell_run(&shell, "rackcast compare a.json b.json --plan --quiet --out r && " STUDY_RENDER);
    study_expect_sound(page, "Total capital is 15,000 (");
    EXPECT_CONTAINS(page.out, "<code>costs.electrical.price</code>");
    shell_destroy(&shell);
}

TOOL_TEST(an_assumed_distribution_is_written_out) {
    Shell shell = study_shell();
    const Outcome page = shell_run(
        &shell, "rackcast sweep s.json --quiet --out r --set faults.random=true --vary seed=1,2 && " STUDY_RENDER);
    study_expect_sound(page, "<code>{\"distribution\":");
    EXPECT_CONTAINS(page.out, "Each mark is one run");
    shell_destroy(&shell);
}

TEST(a_search_prints_its_answer_before_its_table) {
    Shell shell = shell_with(POSITIONS);
    const char *text = shell_run(&shell, "rackcast sweep s.json --plan --greatest expansion.p.add_racks=1..9 --set "
                                         "expansion.q=null --set 'checks=[\"plan.fits == true\"]'")
                           .out,
               *answer = strstr(text, "that passes is 6.");
    EXPECT(answer && strstr(answer, "Checks\n"));
    shell_destroy(&shell);
}
