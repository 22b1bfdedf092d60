/* What a plan says that a site delivers, against what runs of the same site do. */
#include "analysis/evaluation/replicates.h"
#include "tests/support/study_site.h"
#include "tests/support/trial.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics.h>

#define DAY_S 86400.0
#define LLAMA_8B "'model': 'llama3-8b', 'tp': 4, 'batch_per_replica': 4, 'sequence': 8192"
#define LLAMA_70B "'model': 'llama3-70b', 'tp': 4, 'pp': 4, 'batch_per_replica': 8, 'sequence': 8192"
#define RACKS(count) "'cluster': {'platform': 'gb300-nvl72', 'racks': " #count "}"
#define ONE_JOB "{'start': '2027-01-04', " RACKS(4) ", 'jobs': {'j': {'gpus': 256, " LLAMA_8B "}}}"

static Shell shell_with(const char *scenario) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json", scenario);
    return shell;
}

/* The caller deletes it. */
static cJSON *summary_of(Shell *shell, const char *command, const char *options) {
    return study_json(shell_run(shell, "rackcast %s s.json --json %s", command, options));
}

static double value_of(Shell *shell, const char *command, const char *options, const char *path) {
    cJSON *summary = summary_of(shell, command, options);
    const double value = json_number(summary, path);
    cJSON_Delete(summary);
    return value;
}

TOOL_TEST(without_weather_the_racks_that_fit_run_uncapped_through_the_design_summer_and_one_more_does_not) {
    Shell shell = shell_with("{'start': '2027-06-01', 'duration': '100 d', " RACKS(
        70) ", 'power': {'capacity': '10 MW'}, "
            "'planning': {'window': '1 h'}, 'jobs': {'j': {'kind': 'synthetic', 'gpus': 'all'}}}");
    const double racks = value_of(&shell, "plan", "--out r", "phases.start.racks_that_fit");
    for (int more = 0; more < 2; more++)
        EXPECT_EQUAL(value_of(&shell, "run",
                              label_format("--set cooling.weather=mild --set cluster.racks=%g", racks + more).text,
                              "jobs.j.lost_s.power") > 0,
                     more);
    EXPECT(value_of(&shell, "plan", "--set cooling.weather=20C", "phases.start.racks_that_fit") > racks);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast plan s.json | tr -s ' \\n' ' '").out, "design summer");
    study_expect_sound(shell_run(&shell, STUDY_RENDER), "design summer");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast plan r/scenario.json --json").out, "design summer");
    EXPECT(!strstr(shell_run(&shell, "rackcast plan s.json --json --set cooling.weather=mild").out, "design summer"));
    shell_destroy(&shell);
}

/* With the lower capacity, the hottest hours also cap the GPUs. */
TEST(a_plan_has_the_energy_and_the_tokens_of_a_whole_year_whenever_it_starts) {
    Shell shell = shell_with(ONE_JOB);
    const double need_w = value_of(&shell, "plan", "--set cooling.weather=hot --set planning.window=1h",
                                   "phases.start.limits.site_power.need_w");
    for (int capped = 0; capped < 2; capped++) {
        const Label site =
            label_format("--set cooling.weather=hot --set power.capacity=%.0fW", (capped ? 0.8 : 2) * need_w);
        cJSON *year = summary_of(&shell, "run", label_format("%s --set duration=365d", site.text).text);
        const double energy_j = json_number(year, "power.energy_j"), tokens = json_number(year, "jobs.j.tokens");
        EXPECT_EQUAL(json_number(year, "jobs.j.lost_s.power") > 0, capped);
        const char *const plans[] = {"", "--set start=2027-07-05", "--set planning.window=2d"};
        for (size_t i = 0; i < COUNT_OF(plans); i++) {
            cJSON *plan = summary_of(&shell, "plan", label_format("%s %s", site.text, plans[i]).text);
            EXPECT_NEAR(json_number(plan, "phases.start.tokens_per_j"), tokens / energy_j, 2e-3);
            EXPECT_NEAR(json_number(plan, "phases.start.tokens_per_s"), tokens / (365 * DAY_S), 2e-3);
            EXPECT_NEAR(json_number(plan, "cost.energy_per_year"), 0.1 * energy_j / 3.6e6 * 365.25 / 365, 2e-3);
            cJSON_Delete(plan);
        }
        cJSON_Delete(year);
    }
    shell_destroy(&shell);
}

/* The 95% interval of the mean tokens a second, as a share of it, from the first runs of `rackcast run`. */
static double margin_of_runs(const double *tokens_per_s, size_t runs) {
    return gsl_cdf_tdist_Pinv(0.975, (double)runs - 1) * gsl_stats_sd(tokens_per_s, 1, runs) / sqrt((double)runs) /
           gsl_stats_mean(tokens_per_s, 1, runs);
}

LONG_TEST(a_plan_repeats_until_its_mean_is_known_to_a_hundredth_or_eight_times) {
    const char *const lives[] = {"2000000h", "10000h", "500h"}; /* of a GPU: from few faults to many */
    size_t counts[COUNT_OF(lives)];
    Shell shell = shell_with(ONE_JOB);
    for (size_t i = 0; i < COUNT_OF(lives); i++) {
        const Label site =
            label_format("--set cooling.weather=20C --set duration=5d --set planning.window=5d "
                         "--set operations.restart=30min --set operations.repair=1h --set faults.random.gpu_mtbf=%s",
                         lives[i]);
        double alone[8];
        for (size_t run = 0; run < COUNT_OF(alone); run++)
            alone[run] =
                value_of(&shell, "run",
                         label_format("%s --seed %llu", site.text, (unsigned long long)replicates_seed(1, run)).text,
                         "jobs.j.tokens_per_s");
        size_t runs = 3;
        while (runs < 8 && margin_of_runs(alone, runs) > 0.01)
            runs++;
        counts[i] = runs;
        cJSON *plan = summary_of(&shell, "plan", site.text);
        const double mean = gsl_stats_mean(alone, 1, runs);
        EXPECT_EQUAL(json_number(plan, "runs"), runs);
        EXPECT_NEAR(json_number(plan, "phases.start.tokens_per_s"), mean, 1e-9);
        EXPECT_NEAR(json_number(plan, "spread.phases.start.tokens_per_s.ci95"), mean * margin_of_runs(alone, runs),
                    1e-6);
        EXPECT_EQUAL(json_number(plan, "plan.margin") <= 0.01, margin_of_runs(alone, runs) <= 0.01);
        cJSON_Delete(plan);
    }
    EXPECT_THAT(counts[0] == 3 && counts[1] > 3 && counts[1] < 8 && counts[2] == 8, "%zu, %zu, %zu", counts[0],
                counts[1], counts[2]);
    shell_destroy(&shell);
}

/* The last phase makes its first run in the world that prepared it. Any other phase builds a new one. */
TEST(a_phase_delivers_the_same_whether_or_not_another_follows_it) {
    Shell shell = shell_with(ONE_JOB);
    const char *const paths[] = {"phases.p.goodput", "phases.p.mean_w", "phases.p.tokens_per_s",
                                 "spread.phases.p.goodput.ci95"};
    const char *const site = "--runs 3 --jobs 2 --set planning.window=2d --set faults.random.gpu_mtbf=2000h "
                             "--set expansion.p.date=2027-02-01 --set expansion.p.add_racks=1";
    cJSON *last = summary_of(&shell, "plan", site);
    cJSON *followed = summary_of(
        &shell, "plan",
        arena_format(&shell.arena, "%s --set expansion.q.date=2027-03-01 --set expansion.q.add_racks=1", site));
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        EXPECT_THAT(json_number(last, paths[i]) > 0, "%s", paths[i]);
        EXPECT_EQUAL(json_number(last, paths[i]), json_number(followed, paths[i]));
    }
    cJSON_Delete(last);
    cJSON_Delete(followed);
    shell_destroy(&shell);
}

TEST(the_repeats_do_not_depend_on_the_workers_and_give_way_to_runs) {
    Shell shell = shell_with(ONE_JOB);
    const char *const faults = "--set planning.window=2d --set faults.random.gpu_mtbf=20000h";
    EXPECT_EQUAL(value_of(&shell, "plan", "--set planning.window=2d", "runs"), 1);
    EXPECT_EQUAL(value_of(&shell, "plan", label_format("%s --runs 1", faults).text, "runs"), 1);
    EXPECT_EQUAL(value_of(&shell, "plan", label_format("%s --runs 11", faults).text, "runs"), 11);
    const double runs = value_of(&shell, "plan", label_format("%s --out r", faults).text, "runs");
    const char *const alike[] = {"--jobs 1", "--jobs 2", "--jobs 8", arena_format(&shell.arena, "--runs %g", runs)};
    const char *again = shell_run(&shell, "rackcast plan r/scenario.json --json").out;
    for (size_t i = 0; i < COUNT_OF(alike); i++)
        EXPECT_THAT(text_equal(shell_run(&shell, "rackcast plan s.json --json %s %s", faults, alike[i]).out, again),
                    "%s", alike[i]);
    cJSON *sweep = summary_of(&shell, "sweep", label_format("--plan %s --vary seed=1,2", faults).text);
    EXPECT_EQUAL(json_number(sweep, "rows.0.results.phases.start.tokens_per_s"),
                 value_of(&shell, "plan", faults, "phases.start.tokens_per_s"));
    EXPECT(runs >= 3 && json_number(sweep, "rows.0.ci95.phases.start.tokens_per_s") > 0);
    cJSON_Delete(sweep);
    shell_destroy(&shell);
}

TEST(a_plan_keeps_a_queue_as_a_run_does) {
    Shell shell = shell_with("{'duration': '21 h', " RACKS(8) "}");
    const char *options = "";
    for (int job = 0; job < 10; job++) {
        const Label keys = label_format("{'gpus': 512, " LLAMA_70B ", 'arrival': '%d h', 'length': '1 h'}", 2 * job);
        options =
            arena_format(&shell.arena, "%s --set 'jobs.j%d=%s'", options, job, trial_unquote(&shell.arena, keys.text));
    }
    cJSON *plan = summary_of(&shell, "plan", options), *run = summary_of(&shell, "run", options);
    EXPECT_EQUAL(json_number(plan, "phases.start.jobs_finished"), 10);
    EXPECT_NEAR(json_number(plan, "phases.start.goodput"), 10 * 512 / (21 * 576.0), 1e-6);
    EXPECT_NEAR(json_number(plan, "phases.start.tokens_per_s"), 10 * json_number(run, "jobs.j0.tokens") / (21 * 3600),
                1e-6);
    EXPECT_NEAR(json_number(plan, "phases.start.jobs.j9.finished_s"), json_number(run, "jobs.j9.finished_s"), 1e-9);
    /* Without a duration, the timeline ends in the second after the last job does. */
    EXPECT_EQUAL(value_of(&shell, "plan", arena_format(&shell.arena, "%s --set duration=null", options),
                          "phases.start.window_s"),
                 19 * 3600 + 1);
    cJSON_Delete(plan);
    cJSON_Delete(run);
    shell_destroy(&shell);
}

/* Job "second" must wait for "first", so only a simulation can tell how much of it is left for the next phase. */
TEST(jobs_that_span_phases_end_when_they_do_in_a_run) {
    Shell shell = shell_with("{'duration': '30 d', " RACKS(
        1) ", 'expansion': {'p': {'date': '10 d', 'add_racks': 1}, 'q': {'date': '20 d'}}, "
           "'bringup': {'plan': 'none', 'racks': 'added', 'defects': false}, 'jobs': {"
           "'first': {'gpus': 48, " LLAMA_8B ", 'length': '4 d'}, 'second': {'gpus': 48, " LLAMA_8B
           ", 'arrival': '1 d', 'length': '9 d'},"
           "'target': {'gpus': 16, " LLAMA_8B ", 'arrival': '2 d', 'tokens': 4e11}, 'last': {'gpus': 16, " LLAMA_8B
           ", 'arrival': '25 d', 'length': '1 d'}}}");
    cJSON *plan = summary_of(&shell, "plan", ""), *run = summary_of(&shell, "run", "");
    const char *const names[] = {"first", "second", "target", "last"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double ends = 0;
        for (const cJSON *phase = json_get(plan, "phases")->child; phase; phase = phase->next) {
            const double finished_s = json_number(phase, label_format("jobs.%s.finished_s", names[i]).text);
            if (isnan(finished_s))
                continue;
            ends++;
            EXPECT_NEAR(json_number(phase, "date_s") + finished_s,
                        json_number(run, label_format("jobs.%s.finished_s", names[i]).text), 1e-3);
        }
        EXPECT_THAT(ends == 1, "%s ends %g times", names[i], ends);
    }
    EXPECT(json_number(run, "jobs.second.finished_s") > 10 * DAY_S &&
           json_number(run, "jobs.target.finished_s") > 10 * DAY_S);
    cJSON_Delete(plan);
    cJSON_Delete(run);
    shell_destroy(&shell);
}

TOOL_TEST(only_tokens_of_one_model_and_one_use_are_added_up) {
    Shell shell = shell_with("{'duration': '10 min', 'planning': {'window': '10 min'}, 'runs': 1, " RACKS(
        2) ", 'jobs': {'a': {'gpus': 16, " LLAMA_8B "}, "
           "'b': {'gpus': 32, " LLAMA_8B "}, 'large': {'gpus': 64, " LLAMA_70B
           "}, 'chat': {'kind': 'inference', 'model': 'llama3-8b', "
           "'replicas': 2, 'traffic': {'rate': '2 /s', 'input_tokens': 100, 'output_tokens': 50}}}}");
    cJSON *plan = summary_of(&shell, "plan", "--out r"), *run = summary_of(&shell, "run", "");
    const cJSON *phase = json_find(plan, "phases.start");
    const double small = json_number(run, "jobs.a.tokens_per_s") + json_number(run, "jobs.b.tokens_per_s");
    const struct {
        const char *path;
        double tokens_per_s;
    } kinds[] = {{"trained.llama3-8b", small},
                 {"trained.llama3-70b", json_number(run, "jobs.large.tokens_per_s")},
                 {"served.llama3-8b", json_number(run, "jobs.chat.tokens_per_s")}};
    const char *sweep = shell_run(&shell, "rackcast sweep s.json --plan --json --vary seed=1,2").out;
    double yearly = 0, power_w = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const cJSON *kind = json_find(phase, kinds[i].path);
        EXPECT_NEAR(json_number(kind, "tokens_per_s"), kinds[i].tokens_per_s, 1e-6);
        EXPECT_CONTAINS(sweep, label_format("phases.start.%s.tokens_per_s", kinds[i].path).text);
        yearly += json_number(kind, "cost_per_million_tokens") * kinds[i].tokens_per_s * 365.25 * DAY_S / 1e6;
        power_w += kinds[i].tokens_per_s / json_number(kind, "tokens_per_j");
    }
    EXPECT_NEAR(yearly, json_number(plan, "cost.write_off_per_year") + json_number(plan, "cost.running_per_year"),
                1e-6);
    EXPECT_NEAR(power_w, json_number(phase, "mean_w"), 1e-6);
    EXPECT(cJSON_IsNull(json_get(phase, "tokens_per_s")) && cJSON_IsNull(json_get(phase, "tokens_per_j")) &&
           cJSON_IsNull(json_find(plan, "cost.per_million_tokens")));
    study_expect_sound(shell_run(&shell, STUDY_RENDER), "tokens a second, llama3-8b served");
    EXPECT_NEAR(value_of(&shell, "plan", "--set jobs.large=null --set jobs.chat=null", "phases.start.tokens_per_s"),
                small, 1e-3);
    cJSON_Delete(plan);
    cJSON_Delete(run);
    shell_destroy(&shell);
}

/* Over the 10 h, job j holds 64 GPUs throughout, and the other work holds as much GPU time again. */
TEST(tokens_pay_only_for_their_share_of_the_gpu_time_that_is_held) {
    Shell shell = shell_with("{'duration': '10 h', 'planning': {'window': '10 h'}, " RACKS(
        4) ", 'jobs': {'j': {'gpus': 64, " LLAMA_8B "}}}");
    shell_write(&shell, "h.csv", "submit,run,gpus\n0,5 h,64\n1 h,5 h,64\n");
    const char *const others[] = {"--set demand.history=h.csv", "--set demand.history=h.csv --set 'jobs.j.length=20 h'",
                                  "--set 'jobs.k={\"kind\": \"synthetic\", \"gpus\": 64}'"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        cJSON *plan = summary_of(&shell, "plan", others[i]);
        const cJSON *phase = json_find(plan, "phases.start");
        const double tokens_per_s = json_number(phase, "tokens_per_s");
        const double site_per_s =
            json_number(phase, "cost.per_useful_gpu_hour") * json_number(phase, "goodput") * 288 / 3600;
        EXPECT_NEAR(json_number(phase, "cost.per_million_tokens"), site_per_s / 2 / tokens_per_s * 1e6, 1e-3);
        EXPECT_NEAR(json_number(phase, "trained.llama3-8b.cost_per_million_tokens"),
                    json_number(phase, "cost.per_million_tokens"), 1e-9);
        EXPECT_NEAR(json_number(phase, "tokens_per_j"), tokens_per_s / (json_number(phase, "mean_w") / 2), 1e-3);
        cJSON_Delete(plan);
    }
    shell_destroy(&shell);
}
