#include "analysis/study.h"

#include "analysis/plan/plan_files.h"
#include "analysis/plan/planner.h"
#include "analysis/report/report.h"
#include "analysis/results/event_file.h"
#include "analysis/results/folder.h"
#include "analysis/results/gpu_file.h"
#include "analysis/results/link_file.h"
#include "analysis/results/record_file.h"
#include "analysis/results/runs_file.h"
#include "analysis/results/series_file.h"
#include "analysis/results/swing_file.h"
#include "analysis/results/trace_file.h"
#include "models/bringup/bringup_result.h"
#include "models/jobs/job_bottleneck.h"
#include "models/world/forecast.h"
#include "models/world/probes.h"
#include "models/world/summary.h"
#include "sim/base/files.h"
#include "sim/input/extends.h"

#include <string.h>

/* Any name is a valid hall, so setting a key of a mistyped one would add an empty hall and change nothing. */
static bool check_hall(Document *document, const cJSON *halls, Override override) {
    if (!cJSON_IsObject(halls) || !halls->child || !text_starts_with(override.assignment, "halls."))
        return true;
    const char *path = override.assignment + strlen("halls.");
    const Label name = label_format("%.*s", (int)strcspn(path, ".="), path);
    if (path[strcspn(path, ".=")] != '.' ||
        json_step(halls, label_format("%.*s", (int)strcspn(path, "="), path).text, &(const char *){0}))
        return true;
    Suggestion suggestion = {.typed = name.text};
    for (const cJSON *hall = halls->child; hall; hall = hall->next)
        suggestion_offer(&suggestion, hall->string);
    return document_reject(
        document, NULL, "%s %s: the scenario has no hall \"%s\"\n%s (to add one, first --set 'halls.%s={}')",
        override.option, override.assignment, name.text, suggestion_remedy(&suggestion).text, name.text);
}

bool study_override(Document *document, cJSON *root, const StudyRequest *request) {
    for (size_t i = 0; i < request->override_count; i++) {
        catalog_open_path(document, root, request->overrides[i].assignment);
        if (!check_hall(document, json_get(root, "halls"), request->overrides[i]) ||
            !document_assign(document, root, request->overrides[i].option, request->overrides[i].assignment))
            return false;
    }
    return true;
}

static bool gives(const cJSON *root, const char *key) {
    return json_get(root, key) && !cJSON_IsNull(json_get(root, key));
}

/* A plan chooses for itself how often and how long it simulates, unless the scenario says. So the defaults of "runs"
 * and "duration" are kept out of its resolved scenario, where they would read as given. */
static World *load_for_plan(Document *document, cJSON *root, WorldOptions options) {
    const bool gives_runs = gives(root, "runs"), gives_duration = gives(root, "duration");
    options.idle = options.tolerant = true;
    World *world = world_create(document, root, options);
    if (world && !gives_runs)
        cJSON_DeleteItemFromObjectCaseSensitive(root, "runs");
    if (world && !gives_duration)
        cJSON_DeleteItemFromObjectCaseSensitive(root, "duration");
    return world;
}

static World *load(Document *document, const StudyRequest *request) {
    cJSON *root = extends_load(document, request->path);
    if (!root || !study_override(document, root, request))
        return NULL;
    return (request->plans ? load_for_plan : world_create)(document, root, request->options);
}

StudyOutcome study_solver_outcome(const World *world, Error *error) {
    const SolverState state = solver_state(world->solver, error);
    return state == SOLVER_WORKING ? STUDY_DONE : state == SOLVER_REFUSED ? STUDY_REFUSED : STUDY_FAILED;
}

static bool prepare_run(Study *study) {
    Error error;
    const StudyOutcome solving = study_solver_outcome(study->world, &error);
    study->solver_failed = solving == STUDY_FAILED;
    if (solving != STUDY_DONE)
        return document_reject(study->document, NULL, "%s", error.text);
    if (study->request.plans && !(study->planner = planner_create(study->document, study->world)))
        return false;
    cJSON *outline = study->planner ? planner_summary(study->planner, 0) : summary_create(study->world);
    study->samples =
        samples_create(outline, study->planner ? planner_runs(study->planner) : study->world->scenario.runs);
    spread_write(&study->samples, outline);
    if (study->world->scenario.start)
        spread_write_dates(study->world->scenario.start_time, outline);
    study->checks = checks_create(study->document, study->world->scenario.checks, outline);
    cJSON_Delete(outline);
    return study->checks &&
           (study->planner || forecast_check(study->document, study->world, study->request.out != NULL));
}

Study study_create(StudyRequest request) {
    Study study = {.request = request, .document = document_create()};
    study.world = load(study.document, &request);
    if (study.world && !request.options.idle && !prepare_run(&study)) {
        planner_destroy(study.planner);
        study.planner = NULL;
        world_destroy(study.world);
        study.world = NULL;
    }
    return study;
}

void study_destroy(Study *study) {
    cJSON_Delete(study->summary);
    checks_destroy(study->checks);
    samples_destroy(&study->samples);
    planner_destroy(study->planner);
    world_destroy(study->world);
    document_destroy(study->document);
}

static bool give_up(Error *error) {
    return error_set(error, "interrupted\nno results were written or changed");
}

/* The texts and the series come from the first run, so once another has finished, the first is seen through. */
static bool run_first(Study *study, Replicates *replicates, StudyProgress progress, Error *error) {
    for (bool more = true; more;) {
        more = world_step(study->world);
        if (study_solver_outcome(study->world, error) != STUDY_DONE)
            return false;
        if (!replicates_report(replicates, study->world, progress) && !replicates_any_finished(replicates))
            return give_up(error);
    }
    study->summary = summary_create(study->world);
    samples_record(&study->samples, 0, study->summary);
    return true;
}

/* Only the first run's texts are kept. */
static void name_a_stuck_run(const Study *study, cJSON *stuck) {
    const Samples *samples = &study->samples;
    for (size_t run = 1; !stuck->child && run < samples->runs.count; run++)
        if (samples->runs.items[run] && isnan(samples_value(samples, run, "bringup.ready_s")))
            cJSON_AddItemToArray(
                stuck,
                cJSON_CreateString(label_format("run %zu did not finish; --runs 1 --seed %llu shows why", run,
                                                (unsigned long long)replicates_seed(study->world->scenario.seed, run))
                                       .text));
}

static void summarise(Study *study) {
    const Scenario *scenario = &study->world->scenario;
    cJSON *summary = study->summary, *jobs = json_get(summary, "jobs"), *job;
    json_get(summary, "runs")->valuedouble = (double)samples_finished(&study->samples);
    spread_write_means(&study->samples, summary);
    spread_write(&study->samples, summary);
    if (scenario->start)
        spread_write_dates(scenario->start_time, summary);
    cJSON_ArrayForEach (job, jobs)
        if (scenario->runs > 1)
            bottleneck_restate(job);
    if (json_get(summary, "bringup")) {
        bringup_result_restate(json_get(summary, "bringup"));
        name_a_stuck_run(study, json_find(summary, "bringup.stuck"));
    }
}

static bool sample_runs(Study *study, StudyProgress progress, Error *error) {
    Replicates *replicates = replicates_start(study->world, &study->samples, study->request.workers);
    const bool ran = run_first(study, replicates, progress, error);
    return replicates_finish(replicates, !ran, progress, error) && ran;
}

static StudyOutcome sample_phases(Study *study, StudyProgress progress, Error *error) {
    const StudyOutcome outcome = planner_simulate(study->planner, study, progress, error);
    study->samples.runs.count = planner_runs(study->planner); /* it may have needed fewer than the most */
    for (size_t run = study->samples.runs.count; outcome == STUDY_DONE && run-- > 0;) {
        cJSON_Delete(study->summary);
        study->summary = planner_summary(study->planner, run);
        samples_record(&study->samples, run, study->summary);
    }
    if (outcome == STUDY_REFUSED)
        error_set(error, "%s: %s\n%s", document_error(study->document)->key, document_error(study->document)->message,
                  document_error(study->document)->remedy);
    return outcome;
}

static StudyOutcome simulate(Study *study, StudyProgress progress, Error *error) {
    const StudyOutcome sampled = study->planner                        ? sample_phases(study, progress, error)
                                 : sample_runs(study, progress, error) ? STUDY_DONE
                                                                       : STUDY_FAILED;
    if (sampled != STUDY_DONE)
        return sampled;
    const size_t runs = study->samples.runs.count;
    summarise(study);
    const bool passed = checks_apply(study->checks, study->summary);
    if (runs == 1)
        cJSON_DeleteItemFromObjectCaseSensitive(study->summary, "spread");
    if (samples_finished(&study->samples) == runs)
        return passed ? STUDY_DONE : STUDY_CHECK_FAILED;
    error_set(error, "interrupted after %s of %s\nthe results are of those that finished",
              label_count((double)samples_finished(&study->samples)).text, label_plural((double)runs, "run").text);
    return STUDY_CUT_SHORT;
}

static bool write_json(Folder *folder, ResultFile file, const cJSON *root, Error *error) {
    char *text = json_print(root, true);
    const bool written = files_write(folder_staged(folder, file), text, error);
    free(text);
    return written;
}

static bool write_results(const Study *study, Folder *folder, Error *error) {
    const World *world = study->world;
    return write_json(folder, RESULT_SUMMARY, study->summary, error) &&
           write_json(folder, RESULT_SCENARIO, world->scenario.root, error) &&
           series_file_write(folder_staged(folder, RESULT_SERIES), probes_finish(world->probes), &world->scenario,
                             error) &&
           link_file_write(folder_staged(folder, RESULT_LINKS), world, error) &&
           gpu_file_write(folder_staged(folder, RESULT_GPUS), world, error) &&
           trace_file_write(folder_staged(folder, RESULT_TRACE), world, error) &&
           swing_file_write(folder_staged(folder, RESULT_SWING), world, error) &&
           runs_file_write(folder_staged(folder, RESULT_RUNS), &study->samples, world->scenario.seed, error) &&
           record_file_write(folder_staged(folder, RESULT_RECORDS), world, error) &&
           report_write(folder_staging(folder), folder_staged(folder, RESULT_REPORT), error);
}

static StudyOutcome simulate_into(Study *study, Folder *folder, StudyProgress progress, Error *error) {
    World *world = study->world;
    EventFile *events = event_file_create(folder_staged(folder, RESULT_EVENTS), &world->scenario, error);
    if (!events)
        return STUDY_FAILED;
    world->journal = event_file_journal(events);
    world->probes = probes_create(world);
    const StudyOutcome outcome = simulate(study, progress, error);
    const bool written =
        event_file_close(events, error) && outcome != STUDY_FAILED && write_results(study, folder, error) &&
        (world->scenario.runs > 1 || !progress.report || progress.report(progress.listener, 1) || give_up(error)) &&
        folder_commit(folder, error);
    probes_destroy(world->probes);
    world->probes = NULL;
    world->journal = (Journal){0};
    return written ? outcome : STUDY_FAILED;
}

static StudyOutcome plan_into(Study *study, Folder *folder, StudyProgress progress, Error *error) {
    const StudyOutcome outcome = simulate(study, progress, error);
    if (outcome != STUDY_DONE && outcome != STUDY_CHECK_FAILED)
        return outcome;
    const bool written = write_json(folder, RESULT_SUMMARY, study->summary, error) &&
                         write_json(folder, RESULT_SCENARIO, study->world->scenario.root, error) &&
                         plan_files_write_materials(folder_staged(folder, RESULT_MATERIALS), study->summary, error) &&
                         plan_files_write_limits(folder_staged(folder, RESULT_LIMITS), study->summary, error) &&
                         report_write(folder_staging(folder), folder_staged(folder, RESULT_REPORT), error) &&
                         folder_commit(folder, error);
    return written ? outcome : STUDY_FAILED;
}

StudyOutcome study_run(Study *study, StudyProgress progress, Error *error) {
    if (!study->request.out)
        return simulate(study, progress, error);
    if (!folder_may_write(study->request.out, study->request.plans, error))
        return STUDY_REFUSED;
    Folder *folder = folder_open(study->request.out, error);
    const StudyOutcome outcome =
        folder ? (study->planner ? plan_into : simulate_into)(study, folder, progress, error) : STUDY_FAILED;
    folder_close(folder);
    return outcome;
}
