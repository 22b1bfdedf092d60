#include "analysis/advice/advice_trials.h"

#include "analysis/evaluation/tasks.h"
#include "analysis/plan/repeats.h"
#include "analysis/variants/variant.h"

#include <gsl/gsl_statistics.h>

double advice_trial_reckon_s(const Study *study) {
    static const struct {
        const char *path;
        double each_s;
    } work[] = {{.path = "cluster.gpus", .each_s = 3e-6},
                {.path = "faults.count", .each_s = 2.5e-4},
                {.path = "queue.jobs", .each_s = 2e-5},
                {.path = "bringup.racks", .each_s = 1e-3}};
    const double least_s = 0.02, request_s = 5e-6, most_requests = 5e6, rehash_gpu_s = 4e-7;
    const cJSON *summary = study->summary, *jobs = json_get(summary, "jobs"), *job;
    double run_s = least_s;
    for (size_t i = 0; i < COUNT_OF(work); i++)
        run_s += fmax(0, json_number(summary, work[i].path)) * work[i].each_s;
    cJSON_ArrayForEach (job, jobs)
        run_s += fmin(most_requests, fmax(0, json_number(job, "requests.arrived"))) * request_s;
    if (repeats_routes_by_hash(study->world))
        run_s += json_number(summary, "faults.count") * json_number(summary, "cluster.gpus") * rehash_gpu_s;
    return run_s;
}

Study advice_trial_study(Arena *arena, StudyRequest request, Settings set, SeedSet seeds) {
    LIST_EACH (setting, set)
        request = variant_request(arena, request, override_parse(arena, "--set", *setting));
    request = variant_request(arena, request, override_number("--seed", "seed", (double)seeds.seed));
    Study study = study_create(variant_request(arena, request, override_number("--runs", "runs", seeds.runs)));
    if (!study.world || seeds.runs == 1 || study_has_chance(&study))
        return study;
    study_destroy(&study);
    return study_create(variant_request(arena, request, override_number("--runs", "runs", 1)));
}

void advice_trial_record(AdviceTrial *trial, const Aim *aim, const Study *study, uint32_t runs) {
    trial->values = NEW(double, runs);
    for (size_t run = 0; run < runs; run++) {
        const size_t made = run % study->samples.runs.count;
        trial->values[run] = aim_value(aim, study, made);
        trial->spending += aim_spending(aim, study, made) / runs;
        trial->worth += aim_worth(aim, study, made) / runs;
    }
    trial->value = gsl_stats_mean(trial->values, 1, runs);
    trial->summary = memory_checked(cJSON_Duplicate(study->summary, true));
    trial->is_done = true;
    if (isnan(trial->value))
        trial->refusal = label_format("%s has no value in some runs", aim->column.path);
}

typedef struct {
    StudyRequest request;
    const Aim *aim;
    SeedSet seeds;
    AdviceTrial *trials;
} Round;

static void run_trial(void *context, size_t number, RunProgress progress) {
    const Round *round = context;
    AdviceTrial *trial = &round->trials[number];
    Arena arena = {0};
    Error error = {.text = {0}};
    Study study = advice_trial_study(&arena, round->request, trial->set, round->seeds);
    const RunOutcome outcome = study.world ? study_run(&study, progress, &error) : RUN_REFUSED;
    if (outcome_is_complete(outcome)) {
        advice_trial_record(trial, round->aim, &study, round->seeds.runs);
    } else if (outcome_report_progress(progress, 1)) {
        trial->refusal = label_format("%s", study.world ? error.text : document_error(study.document)->message);
        trial->is_done = true;
    }
    study_destroy(&study);
    arena_clear(&arena);
}

bool advice_trials_run(StudyRequest request, const Aim *aim, SeedSet seeds, AdviceTrial *trials, size_t count,
                       RunProgress progress) {
    Round round = {.request = request, .aim = aim, .seeds = seeds, .trials = trials};
    /* Workers that are left over share each trial's runs. */
    round.request.workers = count ? (uint32_t)((request.workers + count - 1) / count) : 1;
    return tasks_run((Tasks){.count = count, .workers = request.workers, .work = run_trial, .context = &round},
                     progress);
}

void advice_trial_destroy(AdviceTrial *trial) {
    free(trial->values);
    cJSON_Delete(trial->summary);
}

Gain advice_trial_gain(const Aim *aim, const AdviceTrial *base, const AdviceTrial *trial, uint32_t runs) {
    const double change = column_beyond_rounding(trial->value - base->value, base->value);
    const double better = aim->column.goal == GOAL_MINIMISE ? -change : change;
    Gain gain = {.share = better == 0 ? 0 : better / fabs(base->value),
                 .cost = column_beyond_rounding(trial->spending - base->spending, base->spending)};
    gain.net = gain.share - (base->worth > 0 ? gain.cost / base->worth : 0);
    if (base->value == 0)
        return gain;
    double *scatter = NEW(double, runs);
    for (size_t run = 0; run < runs; run++)
        scatter[run] = (trial->values[run] - base->values[run] * trial->value / base->value) / base->value;
    gain.ci95 = runs > 1 ? column_beyond_rounding(spread_half_interval(scatter, runs), 1) : 0;
    free(scatter);
    return gain;
}

const char *advice_trial_broken_check(const AdviceTrial *base, const AdviceTrial *trial) {
    const cJSON *checks = json_get(base->summary, "checks"), *check;
    const cJSON *after = cJSON_GetArrayItem(json_get(trial->summary, "checks"), 0);
    cJSON_ArrayForEach (check, checks) {
        if (text_equal(json_text(check, "result"), "passed") && text_equal(json_text(after, "result"), "failed"))
            return json_text(check, "check");
        after = after ? after->next : NULL;
    }
    return NULL;
}
