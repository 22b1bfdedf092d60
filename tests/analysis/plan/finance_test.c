/* A plan's revenue and cash flow, against sums worked by hand and against runs of the same scenarios. */
#include "tests/support/study_site.h"

#define YEAR_S (365.25 * 86400)
#define RACK_YEAR (72 * 3 * 8766.0) /* what a rack earns at 3 a GPU-hour: 1,893,456 */

/* In a.json only the racks cost anything, 4M each, and nothing breaks. */
static Shell money_shell(void) {
    Shell shell = shell_create();
    shell_write(&shell, "a.json",
                "{'currency': 'USD', 'cluster': {'platform': 'gb200-nvl72', 'racks': 2}, 'planning': {'window': '2 d'},"
                "'costs': {'racks': {'price': 4e6}, 'leaves': {'price': 0}, 'spines': {'price': 0}, 'pluggables': "
                "{'price': 0}, 'cables': {'price': 0}, 'storage': {'price': 0}, 'cdus': {'price': 0}, 'electrical': "
                "{'price': 0, 'lead_time': '0 d'}, 'cooling': {'price': 0, 'lead_time': '0 d'}, 'recabling': {'price': "
                "0}, 'kwh': 0, 'upkeep': 0}}");
    shell_write(&shell, "sold.json", "{'extends': 'a.json', 'sla': {'all': {'price': 3, 'period': '1 d'}}}");
    shell_write(&shell, "grown.json",
                "{'extends': 'sold.json', 'expansion': {'more': {'date': '1 y', 'add_racks': 2}}, 'finance': "
                "{'time_to_service': '0.25 y'}, 'costs': {'racks': {'lead_time': '0.5 y'}}}");
    shell_write(&shell, "job.json",
                "{'extends': 'a.json', 'revenue': {'gpu_hour': 2}, 'jobs': {'j': {'model': 'llama3-8b', 'gpus': 96, "
                "'tp': 2, 'global_batch': 96, 'sequence': 4096}}}");
    return shell;
}

static cJSON *plan(Shell *shell, const char *arguments) {
    return study_json(shell_run(shell, "rackcast plan %s --json", arguments));
}

static double planned(Shell *shell, const char *arguments, const char *path) {
    cJSON *summary = plan(shell, arguments);
    const double value = json_number(summary, path);
    cJSON_Delete(summary);
    return value;
}

/* The present value, at 10%, of 1 a year between two times. */
static double annuity(double from_years, double to_years) {
    return (pow(1.1, -from_years) - pow(1.1, -to_years)) / log(1.1);
}

TEST(two_racks_that_are_sold_whole_give_the_sums_worked_by_hand) {
    Shell shell = money_shell();
    cJSON *summary = plan(&shell, "sold.json");
    const cJSON *finance = json_get(summary, "finance");
    EXPECT_EQUAL(json_number(summary, "cost.capital"), 8e6);
    EXPECT_NEAR(json_number(summary, "phases.start.revenue.total_per_year"), 3786912, 1e-9);
    EXPECT_EQUAL(cJSON_GetArraySize(json_get(finance, "quarters")), 20);
    EXPECT_NEAR(json_number(finance, "quarters.0.net"), 946728 - 8e6, 1e-9);
    EXPECT_NEAR(json_number(finance, "quarters.19.cumulative"), 18934560 - 8e6, 1e-9);
    EXPECT_NEAR(json_number(finance, "npv"), 3786912 * 3.977316 - 8e6, 1e-6); /* (1 - 1.1^-5) / ln 1.1 */
    EXPECT_NEAR(json_number(finance, "payback_s") / YEAR_S, 8e6 / 3786912, 1e-9);
    EXPECT_NEAR(json_number(finance, "delay_cost_per_week"), 144 * 3 * 168, 1e-3);
    EXPECT_NEAR(json_number(finance, "idle_cost_per_week"), 8e6 * (0.2 + 0.1) * 7 / 365.25, 1e-9);
    const Label at_irr = label_format("sold.json --set finance.discount_rate=%.15g", json_number(finance, "irr"));
    EXPECT_NEAR(planned(&shell, at_irr.text, "finance.npv"), 0, 0.01);
    const Label at_price =
        label_format("sold.json --set sla.all.price=%.15g", 3 * json_number(finance, "break_even_share"));
    EXPECT_NEAR(planned(&shell, at_price.text, "finance.npv"), 0, 0.01);
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(a_phase_is_paid_for_before_it_earns) {
    Shell shell = money_shell();
    cJSON *summary = plan(&shell, "grown.json");
    const cJSON *finance = json_get(summary, "finance");
    EXPECT_NEAR(json_number(finance, "quarters.2.capital"), 1.6e6, 1e-12);
    EXPECT_NEAR(json_number(finance, "quarters.4.capital"), 6.4e6, 1e-12);
    EXPECT_NEAR(json_number(finance, "quarters.4.revenue"), 2 * RACK_YEAR / 4, 1e-9);
    EXPECT_NEAR(json_number(finance, "quarters.5.revenue"), 4 * RACK_YEAR / 4, 1e-9);
    EXPECT_NEAR(json_number(finance, "npv"),
                2 * RACK_YEAR * (annuity(0, 5) + annuity(1.25, 5)) - 8e6 - 1.6e6 / sqrt(1.1) - 6.4e6 / 1.1 +
                    1.6e6 / pow(1.1, 5),
                1e-9);
    EXPECT_NEAR(json_number(finance, "peak_funding"), 16e6 - 2 * RACK_YEAR, 1e-9);
    EXPECT_NEAR(json_number(finance, "payback_s") / YEAR_S, 1.25 + (16e6 - 2.5 * RACK_YEAR) / (4 * RACK_YEAR), 1e-9);
    const double delay = json_number(summary, "phases.more.finance.delay_cost_per_week");
    EXPECT_NEAR(delay, 2 * RACK_YEAR * annuity(1.25, 1.25 + 7 / 365.25), 1e-6);
    EXPECT_NEAR(planned(&shell, "grown.json --set finance.time_to_service=98.3125d", "finance.npv"),
                json_number(finance, "npv") - delay, 1e-9);
    cJSON_Delete(summary);
    /* Racks that take two years earn nothing before then, whatever the phase's date. */
    summary = plan(&shell, "grown.json --set costs.racks.lead_time=2y");
    EXPECT_NEAR(json_number(summary, "finance.quarters.0.capital"), 9.6e6, 1e-12);
    EXPECT_NEAR(json_number(summary, "finance.total.revenue"), 2 * RACK_YEAR * (5 + 2.75), 1e-9);
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(a_retired_rack_stops_earning_and_is_not_renewed) {
    Shell shell = money_shell();
    cJSON *summary = plan(&shell, "grown.json --set expansion.more.retire_racks=1 --set finance.horizon=5.5y");
    EXPECT_NEAR(json_number(summary, "finance.total.revenue"), RACK_YEAR * (2 + 0.25 + 3 * 4.25), 1e-9);
    EXPECT_NEAR(json_number(summary, "finance.total.capital"), 16e6 + 4e6, 1e-12);
    EXPECT_NEAR(json_number(summary, "finance.total.residual"), 0.9 * 4e6 + 0.1 * 8e6, 1e-9);
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(a_gpu_hour_is_sold_once) {
    Shell shell = money_shell();
    const char *total = "phases.start.revenue.total_per_year";
    EXPECT_NEAR(planned(&shell, "job.json", total), 96 * 2 * 8766, 1e-9);
    EXPECT_NEAR(planned(&shell, "job.json --set revenue.jobs.j.gpu_hour=5", total), 96 * 5 * 8766, 1e-9);
    EXPECT_NEAR(planned(&shell, "job.json --set sla.s.target=rack0 --set sla.s.price=3", total),
                (72 * 3 + 24 * 2) * 8766, 1e-9);
    EXPECT_NEAR(planned(&shell, "job.json --set sla.s.at_least=99%", total), 144 * 2 * 8766, 1e-9);
    shell_destroy(&shell);
}

TEST(faults_cost_credits_and_useful_hours_and_the_quarters_are_those_of_the_means) {
    Shell shell = money_shell();
    cJSON *summary = plan(&shell, "sold.json --set faults.random.gpu_mtbf=2000h --set faults.random.open_repairs=false "
                                  "--set costs.kwh=0.1 --runs 3");
    const double credits = json_number(summary, "sla.all.credits") * 365.25 / 2;
    const double energy = 0.75 * json_number(summary, "phases.start.limits.site_power.need_w") / 1e3 * 8766 * 0.1;
    EXPECT(credits > 0 && json_number(json_get(json_get(summary, "spread"), "finance.npv"), "ci95") > 0);
    EXPECT_NEAR(json_number(summary, "finance.quarters.7.net"), (2 * RACK_YEAR - credits - energy) / 4, 1e-9);
    cJSON_Delete(summary);
    summary = plan(&shell, "job.json --set faults.random.gpu_mtbf=300h --set revenue.billed=useful --runs 1");
    const double goodput = json_number(summary, "phases.start.goodput");
    EXPECT(goodput < 0.66);
    EXPECT_NEAR(json_number(summary, "phases.start.revenue.jobs_per_year"), goodput * 144 * 2 * 8766, 1e-9);
    EXPECT_NEAR(json_number(summary, "finance.break_even_gpu_hour"), 8e6 / (goodput * 144 * 8766 * annuity(0, 5)),
                1e-9);
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(a_service_earns_by_the_tokens_that_it_serves) {
    Shell shell = money_shell();
    shell_write(&shell, "s.json",
                "{'extends': 'a.json', 'planning': {'window': '20 min'}, 'runs': 1, 'revenue': {'gpu_hour': 9, "
                "'million_output_tokens': 2, 'million_input_tokens': 0.5}, 'jobs': {'j': {'kind': 'inference', "
                "'model': 'llama3-8b', 'replicas': 2, 'tp': 1, 'traffic': {'rate': '10 /s', 'input_tokens': 1000, "
                "'output_tokens': 200}}}}");
    cJSON *summary = plan(&shell, "s.json");
    EXPECT_NEAR(json_number(summary, "phases.start.revenue.total_per_year"), 10 * YEAR_S * (200 * 2 + 1000 * 0.5) / 1e6,
                0.03);
    EXPECT_EQUAL(json_number(summary, "phases.start.revenue.jobs_per_year"), 0);
    cJSON_Delete(summary);
    EXPECT_NEAR(planned(&shell, "s.json --set revenue.jobs.j.gpu_hour=4", "phases.start.revenue.total_per_year"),
                2 * 4 * 8766, 1e-6);
    /* A customer who has rented every rack owns their tokens too. */
    EXPECT_NEAR(planned(&shell, "s.json --set sla.s.price=3", "phases.start.revenue.total_per_year"), 2 * RACK_YEAR,
                1e-9);
    shell_destroy(&shell);
}

TEST(a_queue_pays_for_its_gpu_hours_at_each_tenants_price) {
    Shell shell = money_shell();
    shell_write(&shell, "h.csv", "submit,duration,gpus,tenant\n0,36000,8,red\n3600,72000,16,blue\n7200,3600,4,green\n");
    shell_write(
        &shell, "q.json",
        "{'extends': 'job.json', 'demand': {'history': 'h.csv'}, 'tenants': {'red': {}, 'blue': {}}, 'revenue': "
        "{'tenants': {'red': {'gpu_hour': 5}}}}");
    /* The queue is empty after 21 h, unless the named job is in it. */
    static const char *const cases[] = {"q.json", "q.json --set jobs.j.tenant=blue", "q.json --set jobs.j.arrival=1d"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *summary = plan(&shell, cases[i]);
        EXPECT_NEAR(json_number(summary, "phases.start.revenue.queue_per_year"),
                    (80 * 5 + 324 * 2) * 8766.0 / (i ? 48 : 21), 1e-6);
        EXPECT_NEAR(json_number(summary, "phases.start.revenue.jobs_per_year"), 96 * 2 * 8766 / (i == 2 ? 2.0 : 1),
                    1e-6);
        cJSON_Delete(summary);
    }
    shell_destroy(&shell);
}

TEST(a_price_for_something_that_is_not_there_is_refused) {
    Shell shell = money_shell();
    static const char *const cases[][2] = {{"revenue.jobs.k.gpu_hour=1", "there is no job \"k\""},
                                           {"revenue.tenants.t.gpu_hour=1", "there is no tenant \"t\""},
                                           {"revenue.jobs.j.million_output_tokens=1", "only an inference job"},
                                           {"revenue.gpu_hours=1", "did you mean \"gpu_hour\""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = shell_run(&shell, "rackcast plan job.json --set %s", cases[i][0]);
        EXPECT_EQUAL(outcome.status, 2);
        EXPECT_CONTAINS(outcome.err, cases[i][1]);
    }
    shell_destroy(&shell);
}

TOOL_TEST(the_terminal_the_page_and_the_workbook_tell_the_same) {
    Shell shell = money_shell();
    const Outcome told =
        shell_run(&shell, "rackcast plan sold.json --set start=2028-01-01 --all --out r | tr -s ' \\n' ' '");
    EXPECT_CONTAINS(told.out, "It pays back after 2.1 years, on 2030-02-10");
    EXPECT_CONTAINS(told.out, "A week's delay costs $72.5k");
    EXPECT_CONTAINS(told.out, "2028 Q1 $943k - -$8M -$7.06M -$7.06M"); /* 91 days of 10,368 */
    study_expect_sound(shell_run(&shell, STUDY_RENDER), "<td>2028 Q1</td><td>$943k</td>");
    shell_write(&shell, "w.json",
                "{'extends': 'sold.json', 'name': '=SUM(1,1)', 'currency': 'EUR', 'start': '2028-01-01', 'expansion': "
                "{'=1+1': {'date': '1 y', 'add_racks': 1}, '@x<&>': {'date': '2 y', 'add_racks': 1}}}");
    const Outcome read = shell_run(&shell, "rackcast plan w.json --out w >/dev/null && rackcast plan w.json --out v "
                                           ">/dev/null && cmp w/plan.xlsx v/plan.xlsx && /usr/bin/python3 "
                                           "\"$ROOT/tests/analysis/plan/open_workbook.py\" w");
    EXPECT_THAT(read.status == 0, "%s", read.err);
    EXPECT_CONTAINS(read.out, "=SUM(1,1)\nstart =1+1 @x<&>\n\"\u20ac\"#,##0");
    shell_destroy(&shell);
}

TEST(each_rack_earns_from_when_the_scenarios_own_bring_up_admits_it) {
    Shell shell = money_shell();
    shell_write(&shell, "slow.json",
                "{'extends': 'sold.json', 'bringup': {'plan': 'none', 'defects': false, 'delivery': {'racks': 1, "
                "'every': '60 d'}}}");
    shell_write(&shell, "tested.json", "{'extends': 'sold.json', 'bringup': {}}");
    static const char *const files[] = {"slow.json", "tested.json"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        cJSON *run = study_json(shell_run(&shell, "rackcast run %s --set duration=90d --runs 1 --json", files[i]));
        const double first_s = json_number(run, "bringup.first_s"), last_s = json_number(run, "bringup.ready_s");
        cJSON *summary = plan(&shell, files[i]);
        EXPECT_NEAR(json_number(summary, "phases.start.finance.in_service_s"), first_s, 1e-9);
        EXPECT_NEAR(json_number(summary, "finance.total.revenue"), RACK_YEAR * (10 - (first_s + last_s) / YEAR_S),
                    1e-9);
        cJSON_Delete(summary);
        cJSON_Delete(run);
    }
    EXPECT_CONTAINS(shell_run(&shell, "rackcast plan slow.json --all").out,
                    "begin to earn on day 0, and all do from day 60");
    shell_destroy(&shell);
}
