#include "analysis/compare/verdict.h"

#include "analysis/compare/joint_work.h"
#include "analysis/compare/suspects.h"
#include "analysis/compare/verdict_words.h"
#include "analysis/uncertainty/reruns.h"
#include "analysis/variants/variant.h"
#include "analysis/words/compare_brief.h"

#include <gsl/gsl_cdf.h>

enum { ADDED_DRAWS = 4096 };

static const cJSON *difference_of(const cJSON *summary, const char *path) {
    return json_get(json_get(summary, "differences"), path);
}

/* A time that came in only one design. */
static bool is_one_sided(const cJSON *item) {
    return !json_get(item, "absent_in") && text_equal(json_text(item, "unit"), "time") &&
           isfinite(json_number(item, "a")) != isfinite(json_number(item, "b"));
}

static bool may_differ(const cJSON *item, double share) {
    const double least = share * fabs(json_number(item, "a"));
    return is_one_sided(item) || fabs(json_number(item, "difference")) > least || json_number(item, "ci95") > least;
}

/* The first that may differ notably, or else the first that differs at all, or else the first that both have. */
static Column choose_answer(Columns answers, const cJSON *summary) {
    static const double shares[] = {ANSWER_TOO_CLOSE, 0};
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        LIST_EACH (answer, answers)
            if (may_differ(difference_of(summary, answer->path), shares[i]))
                return *answer;
    LIST_EACH (answer, answers)
        if (isfinite(json_number(difference_of(summary, answer->path), "difference")))
            return *answer;
    return (Column){.path = "", .goal = GOAL_NONE};
}

static Responses drawn_differences(const Drawing *drawing, const char *path) {
    Responses a = drawing_responses(drawing, 0, path);
    const Responses b = drawing_responses(drawing, 1, path);
    for (size_t draw = 0; draw < b.draws; draw++) {
        b.first[draw] = column_beyond_rounding(b.first[draw] - a.first[draw], a.first[draw]);
        b.again[draw] = column_beyond_rounding(b.again[draw] - a.again[draw], a.again[draw]);
    }
    responses_destroy(&a);
    return b;
}

static void add_uncertainty(const Drawing *drawing, Columns answers, const char *chief, cJSON *summary) {
    static const char *const percentiles[] = {"p05", "p50", "p95"};
    cJSON *section = drawing_begin_section(drawing, summary), *spread = json_section(summary, "spread");
    LIST_EACH (column, answers) {
        Responses responses = drawn_differences(drawing, column->path);
        answers_explain(section, column->path, &drawing->unknowns, &responses);
        responses_destroy(&responses);
        const cJSON *answer = answers_find(section, column->path);
        for (size_t i = 0; answer && i < COUNT_OF(percentiles); i++)
            cJSON_AddNumberToObject(json_section(spread, column->path), percentiles[i],
                                    json_number(answer, percentiles[i]));
    }
    answers_lead_with(section, answers_find(section, chief));
}

/* The odds that a lead is above zero, if its mean is known to within `ci95` from so many runs. */
static double odds_of(double lead, double ci95, double runs) {
    if (!(ci95 > 0 && runs > 1))
        return lead == 0 ? 0.5 : lead > 0;
    return gsl_cdf_tdist_P(lead / ci95 * gsl_cdf_tdist_Pinv(0.975, runs - 1), runs - 1);
}

static double odds_from_trials(const Reversals *reversals, double runs) {
    double *leads = NEW(double, ADDED_DRAWS), sum = 0;
    reversals_draw_leads(reversals, leads, ADDED_DRAWS);
    for (size_t draw = 0; draw < ADDED_DRAWS; draw++)
        sum += odds_of(leads[draw], reversals->lead.ci95, runs);
    free(leads);
    return sum / ADDED_DRAWS;
}

static double odds_from_draws(const Drawing *drawing, const char *path, TrialMean lead, double sign, double chance) {
    Responses responses = drawn_differences(drawing, path);
    double sum = 0, known = 0;
    for (size_t draw = 0; draw < responses.draws; draw++)
        known += isfinite(responses.first[draw]) ? 1 : 0;
    for (size_t draw = 0; draw < responses.draws; draw++)
        if (isfinite(responses.first[draw]))
            sum += odds_of(lead.mean + sqrt(1 - chance) * (sign * responses.first[draw] - lead.mean),
                           sqrt(chance) * lead.ci95, known);
    responses_destroy(&responses);
    return sum / known;
}

/* For a time that does not always come: the share of the runs in which it comes sooner in B. */
static double odds_from_runs(const Study *designs, const char *path) {
    double sum = 0;
    for (size_t run = 0; run < designs->samples.runs.count; run++) {
        const double a = fmin(samples_value(&designs[0].samples, run, path), INFINITY);
        const double b = fmin(samples_value(&designs[1].samples, run, path), INFINITY);
        if (designs->samples.runs.items[run])
            sum += a == b ? 0.5 : b < a;
    }
    return sum / (double)samples_finished(&designs->samples);
}

static bool can_rerun(const Study *designs) {
    Error ignored;
    return reruns_are_possible(&designs[0], &ignored) && reruns_are_possible(&designs[1], &ignored);
}

/* Fills `depends_on`, `untested` and the counts of figures. Returns the odds that B is better, or NaN if `progress`
 * gave up. */
static double test_figures(Contest contest, const cJSON *summary, cJSON *verdict, RunProgress progress) {
    const char *path = contest.aim.path;
    const double sign = contest.aim.goal == GOAL_MINIMISE ? -1 : 1;
    const TrialMean lead = {.mean = sign * json_number(verdict, "difference"), .ci95 = json_number(verdict, "ci95")};
    Unknowns unknowns = {0};
    unknowns_add(&unknowns, 0, json_find(summary, "a.assumptions"), false);
    unknowns_add(&unknowns, 1, json_find(summary, "b.assumptions"), suspects_err_apart(json_get(summary, "changes")));
    Suspects suspects = suspects_choose(&unknowns, summary);
    if (lead.mean == 0 || !can_rerun(contest.designs))
        suspects.count = 0;
    TrialRig rig = suspects.count ? trials_prepare(contest.designs, path, sign, progress) : (TrialRig){.seeds = 0};
    Reversals reversals =
        reversals_try(&rig, contest.drawing && suspects.count ? trials_usual_lead(&rig) : lead, suspects);
    reversals_write(&reversals, verdict);
    json_get(verdict, "figures")->valuedouble = (double)unknowns.all.count;
    json_get(verdict, "tested")->valuedouble = (double)suspects.count;
    const double odds = contest.drawing ? odds_from_draws(contest.drawing, path, lead, sign,
                                                          fmax(json_number(summary, "uncertainty.chance"), 0))
                                        : odds_from_trials(&reversals, json_number(summary, "runs"));
    reversals_destroy(&reversals);
    free(suspects.items);
    unknowns_destroy(&unknowns);
    return rig.gave_up ? NAN : odds;
}

static cJSON *begin_verdict(Column aim, cJSON *summary) {
    const cJSON *item = difference_of(summary, aim.path);
    const Label fault = suspects_fault(summary);
    cJSON *verdict = json_section(summary, "verdict");
    cJSON_AddStringToObject(verdict, "answer", aim.path);
    cJSON_AddStringToObject(verdict, "goal", goal_names[aim.goal]);
    cJSON_AddNumberToObject(verdict, "difference", json_number(item, "difference"));
    cJSON_AddNumberToObject(verdict, "ci95", json_number(item, "ci95"));
    if (json_get(item, "cause"))
        cJSON_AddStringToObject(verdict, "cause", json_text(item, "cause"));
    if (*fault.text)
        cJSON_AddStringToObject(verdict, "fault", fault.text);
    cJSON_AddNumberToObject(verdict, "figures", 0);
    cJSON_AddNumberToObject(verdict, "tested", 0);
    cJSON_AddArrayToObject(verdict, "depends_on");
    cJSON_AddArrayToObject(verdict, "untested");
    return verdict;
}

static const char *winner_of(const cJSON *verdict, const cJSON *item, double odds) {
    if (json_find(verdict, "depends_on.0") || cJSON_IsFalse(json_get(item, "significant")) ||
        fmax(odds, 1 - odds) < VERDICT_SURE)
        return "open";
    return odds > 0.5 ? "b" : "a";
}

static bool judge(Contest contest, cJSON *summary, RunProgress progress) {
    const cJSON *item = difference_of(summary, contest.aim.path);
    cJSON *verdict = begin_verdict(contest.aim, summary);
    double odds = 0.5;
    if (isfinite(json_number(item, "difference")))
        odds = test_figures(contest, summary, verdict, progress);
    else if (is_one_sided(item))
        odds = odds_from_runs(contest.designs, contest.aim.path);
    if (isnan(odds) && !outcome_report_progress(progress, 1))
        return false;
    odds = isnan(odds) ? 0.5 : odds;
    cJSON_AddStringToObject(verdict, "winner", winner_of(verdict, item, odds));
    cJSON_AddNumberToObject(verdict, "p_b_better", odds);
    verdict_words_add(summary, study_has_chance(&contest.designs[0]) || study_has_chance(&contest.designs[1]));
    return true;
}

/* The work of all the jobs goes before the share of the GPUs that they use, and before anything of one job or model. */
static Columns with_joint_work(Columns answers) {
    const Column work = {.path = JOINT_WORK, .goal = GOAL_MAXIMISE};
    Columns all = {0};
    LIST_EACH (answer, answers) {
        if (text_equal(answer->path, "cluster.goodput") || text_starts_with(answer->path, "jobs.") ||
            text_ends_with(answer->path, ".tokens_per_s"))
            columns_add(&all, work);
        columns_add(&all, *answer);
    }
    columns_add(&all, work);
    free(answers.items);
    return all;
}

bool verdict_add(Contest contest, cJSON *summary, RunProgress progress) {
    Arena arena = {0};
    Columns answers = {0};
    for (size_t design = 0; design < MOST_DESIGNS; design++)
        answers_add(&answers, &arena, &contest.designs[design]);
    if (joint_work_applies(contest.designs))
        answers = with_joint_work(answers);
    if (contest.aim.path)
        columns_add(&answers, contest.aim);
    else
        contest.aim = choose_answer(answers, summary);
    if (contest.drawing)
        add_uncertainty(contest.drawing, answers, contest.aim.path, summary);
    const bool whole = judge(contest, summary, progress);
    free(answers.items);
    arena_clear(&arena);
    return whole;
}
