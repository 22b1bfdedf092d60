#include "analysis/study/study.h"

#include "analysis/evaluation/stages.h"
#include "analysis/plan/drawn_cash.h"
#include "analysis/plan/plan_queue.h"
#include "analysis/plan/repeats.h"
#include "analysis/results/event_file.h"
#include "analysis/results/job_file.h"
#include "analysis/results/site_file.h"
#include "analysis/study/draining.h"
#include "analysis/study/study_files.h"
#include "models/bringup/bringup_result.h"
#include "models/jobs/job_bottleneck.h"
#include "models/world/probes.h"
#include "models/world/run_size.h"
#include "models/world/summary.h"
#include "sim/input/extends.h"

static void drop_default(Document *document, cJSON *root, const char *key) {
    if (!document_was_given(document, json_get(root, key)))
        cJSON_DeleteItemFromObjectCaseSensitive(root, key);
}

static World *load(Document *document, const StudyRequest *request) {
    cJSON *root = extends_load(document, request->path);
    if (!request->plans)
        return evaluation_build(document, root, request->overrides, request->options);
    WorldOptions options = plan_world_options(request->options);
    options.idle = true;
    World *world = evaluation_build(document, root, request->overrides, options);
    /* A plan chooses for itself how often and how long it simulates, unless the scenario says. So the defaults of
     * "runs" and "duration" are kept out of its resolved scenario, where they would read as given. */
    if (world) {
        drop_default(document, root, "runs");
        drop_default(document, root, "duration");
    }
    return world;
}

static size_t count_runs(const Study *study) {
    const size_t given = study->world->scenario.runs;
    if (!study->request.sampler)
        return study->planner ? planner_runs(study->planner) : given;
    const size_t usual = study->request.sampler->usual_runs(study);
    return given > usual || overrides_find(study->request.overrides, "runs") ? given : usual;
}

bool study_has_chance(const Study *study) {
    const World *world = study->world;
    if (repeats_has_chance(world))
        return true;
    if (study->request.plans)
        return false;
    const bool draws_repairs =
        repair_is_random(&world->operations->repair) &&
        (script_outlook(world->script).needs_repairs || world->operations->policy == POLICY_EVICT);
    return world_has_hazards(world) || draws_repairs || world->scenario.stragglers || world->scenario.bringup;
}

static bool prepare_run(Study *study) {
    if (!evaluation_check_solver(study->document, study->world))
        return false;
    if (study->request.plans) {
        study->planner = planner_create(study->document, study->world);
        if (!study->planner)
            return false;
    }
    cJSON *outline = study->planner ? planner_summary(study->planner, 0) : summary_create(study->world);
    study->samples = samples_create(outline, count_runs(study));
    spread_write(&study->samples, outline);
    if (study->world->scenario.start)
        spread_write_dates(study->world->scenario.start_time, outline);
    study->checks = checks_create(study->document, study->world->scenario.checks, outline);
    cJSON_Delete(outline);
    return study->checks &&
           (study->planner || run_size_check(study->document, study->world, study->request.out != NULL));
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

typedef struct {
    Replicates *replicates;
    RunProgress progress;
    IncidentLog *incidents; /* NULL without a result folder */
} FirstRun;

/* The texts and the series come from the first run. So once another run has finished, the first goes on to its end even
 * if the user gives up. */
static bool first_run_goes_on(void *listener, const World *world) {
    const FirstRun *first = listener;
    if (first->incidents)
        incident_log_follow(first->incidents);
    return replicates_report(first->replicates, world, first->progress) || replicates_any_finished(first->replicates);
}

static bool run_first(Study *study, Replicates *replicates, RunProgress progress, Error *error) {
    const Journal journal = study->world->journal;
    FirstRun first = {.replicates = replicates,
                      .progress = progress,
                      .incidents = study->incidents ? incident_log_create(study->world) : NULL};
    const RunOutcome outcome =
        evaluation_run(study->world, (RunWatcher){.go_on = first_run_goes_on, .listener = &first}, error);
    if (first.incidents && outcome == RUN_DONE)
        incident_book_add(study->incidents, first.incidents, 0);
    incident_log_destroy(first.incidents);
    study->world->journal = journal;
    if (outcome == RUN_CUT_SHORT)
        return outcome_interrupted(error);
    if (outcome != RUN_DONE)
        return false;
    study->summary = summary_create(study->world);
    cJSON_AddBoolToObject(study->summary, "by_chance", study_has_chance(study));
    samples_record(&study->samples, 0, study->summary);
    return true;
}

/* Only the first run's texts are kept. */
static void name_a_stuck_run(const Study *study, cJSON *stuck) {
    const Samples *samples = &study->samples;
    for (size_t run = 1; !study->request.sampler && !stuck->child && run < samples->runs.count; run++)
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
    if (study->planner && study->request.sampler) /* the planner knows only the figures that were not drawn */
        drawn_cash_restate_payback(scenario_start(scenario), summary);
    else if (study->planner)
        planner_restate(study->planner, summary);
    else
        periods_pool(study->samples.service_levels, study->samples.runs.count, json_get(summary, "sla"));
    if (study->planner)
        plan_queue_qualify_verdict(summary);
    if (scenario->start)
        spread_write_dates(scenario->start_time, summary);
    cJSON_ArrayForEach (job, jobs)
        if (study->samples.runs.count > 1)
            bottleneck_restate(job);
    if (json_get(summary, "bringup")) {
        bringup_result_restate(json_get(summary, "bringup"));
        name_a_stuck_run(study, json_find(summary, "bringup.stuck"));
    }
}

static RunOutcome sample_runs(Study *study, RunProgress progress, Error *error) {
    Replicates *replicates = replicates_start(study->world, &study->samples, study->incidents, study->request.workers);
    const bool ran = run_first(study, replicates, progress, error);
    return replicates_finish(replicates, !ran, progress, error) && ran ? RUN_DONE : RUN_FAILED;
}

static RunOutcome sample_phases(Study *study, RunProgress progress, Error *error) {
    const RunOutcome outcome = planner_simulate(study->planner, study->request.workers, progress, error);
    study->samples.runs.count = planner_runs(study->planner); /* it may have needed fewer than the most */
    for (size_t run = study->samples.runs.count; outcome == RUN_DONE && run-- > 0;) {
        cJSON_Delete(study->summary);
        study->summary = planner_summary(study->planner, run);
        samples_record(&study->samples, run, study->summary);
    }
    if (outcome == RUN_REFUSED)
        error_set(error, "%s: %s\n%s", document_error(study->document)->key, document_error(study->document)->message,
                  document_error(study->document)->remedy);
    return outcome;
}

static RunOutcome sample_seeds(Study *study, RunProgress progress, Error *error) {
    return study->planner ? sample_phases(study, progress, error) : sample_runs(study, progress, error);
}

RunOutcome study_run_plain(Study *study, RunProgress progress, Error *error) {
    const size_t runs = study->samples.runs.count;
    study->samples.runs.count = 1;
    if (study->planner)
        planner_run_once(study->planner);
    const RunOutcome outcome = sample_seeds(study, progress, error);
    free(study->samples.runs.items[0]);
    study->samples.runs.items[0] = NULL;
    study->samples.runs.count = runs;
    return outcome;
}

RunOutcome study_conclude(Study *study) {
    summarise(study);
    const bool passed = checks_apply(study->checks, study->summary);
    if (study->samples.runs.count == 1)
        cJSON_DeleteItemFromObjectCaseSensitive(study->summary, "spread");
    return passed ? RUN_DONE : RUN_CHECK_FAILED;
}

static RunOutcome simulate_by_sampler(Study *study, RunProgress progress, Error *error) {
    Stages stages = {.whole = progress};
    RunOutcome sampled = study_run_plain(study, stages_next(&stages, 1, (double)study->samples.runs.count), error);
    if (sampled == RUN_DONE)
        sampled = study->request.sampler->sample(study, stages_next(&stages, 1, 0), error);
    if (sampled != RUN_DONE && sampled != RUN_CUT_SHORT)
        return sampled;
    const RunOutcome checked = study_conclude(study);
    return sampled == RUN_DONE ? checked : sampled;
}

static RunOutcome simulate(Study *study, RunProgress progress, Error *error) {
    if (study->request.sampler)
        return simulate_by_sampler(study, progress, error);
    const RunOutcome sampled = sample_seeds(study, progress, error);
    if (sampled != RUN_DONE)
        return sampled;
    const size_t runs = study->samples.runs.count;
    const RunOutcome checked = study_conclude(study);
    if (samples_finished(&study->samples) == runs)
        return checked;
    error_set(error, "interrupted after %s of %s\nthe results are of those that finished",
              label_count((double)samples_finished(&study->samples)).text, label_plural((double)runs, "run").text);
    return RUN_CUT_SHORT;
}

static RunOutcome simulate_into(Study *study, FileSet *folder, RunProgress progress, Error *error) {
    World *world = study->world;
    EventFile *events = event_file_create(folder_staged(folder, RESULT_EVENTS), &world->scenario, error);
    if (!events)
        return RUN_FAILED;
    const bool has_queue = job_queue_is_used(world->operations->job_queue);
    JobFile *jobs = has_queue ? job_file_create(folder_staged(folder, RESULT_JOBS), world, error) : NULL;
    world->journal = event_file_journal(events);
    world->probes = probes_create(world);
    study->incidents = incident_book_create();
    SiteHistory *history = site_history_create(world);
    const RunOutcome outcome = has_queue && !jobs ? RUN_FAILED : simulate(study, progress, error);
    bool written = !jobs || job_file_close(jobs, error);
    written = event_file_close(events, error) && written && outcome != RUN_FAILED && outcome != RUN_REFUSED &&
              site_file_write(folder_staged(folder, RESULT_SITE), history, error) &&
              study_files_write_run(study, folder, error);
    /* Writing takes a while, and a single run may still be given up meanwhile. */
    if (written && study->samples.runs.count == 1 && !outcome_report_progress(progress, 1))
        written = outcome_interrupted(error);
    written = written && file_set_commit(folder, error);
    site_history_destroy(history);
    incident_book_destroy(study->incidents);
    study->incidents = NULL;
    probes_destroy(world->probes);
    world->probes = NULL;
    world->journal = (Journal){0};
    return written || outcome == RUN_REFUSED ? outcome : RUN_FAILED;
}

static RunOutcome plan_into(Study *study, FileSet *folder, RunProgress progress, Error *error) {
    const RunOutcome outcome = simulate(study, progress, error);
    if (outcome == RUN_FAILED || outcome == RUN_REFUSED || !study->summary)
        return outcome;
    return study_files_write_plan(study, folder, error) && file_set_commit(folder, error) ? outcome : RUN_FAILED;
}

static RunOutcome run_once(Study *study, RunProgress progress, Error *error) {
    if (!study->request.out)
        return simulate(study, progress, error);
    if (!folder_may_write(study->request.out, study->request.plans, error))
        return RUN_REFUSED;
    FileSet *folder = folder_open(study->request.out, error);
    if (!folder)
        return RUN_FAILED;
    const RunOutcome outcome =
        study->planner ? plan_into(study, folder, progress, error) : simulate_into(study, folder, progress, error);
    file_set_close(folder);
    return outcome;
}

/* The study again, lasting at least so long. It has no world if its input can no longer be read. */
static Study lengthened(const Study *study, double least_s, const char *out) {
    StudyRequest request = study->request;
    request.options.demand.least_s = least_s;
    request.out = out;
    return study_create(request);
}

/* Tries longer runs until the queue empties, or stops shrinking. Leaves the best in `best`, which is zeroed if none is
 * better than the study itself. */
static RunOutcome run_until_drained(const Study *study, Study *best, RunProgress progress, Error *error) {
    RunOutcome outcome = RUN_DONE;
    for (Leftover left = draining_leftover(study); left.next_s > 0;) {
        Study trial = lengthened(study, left.next_s, NULL);
        const RunOutcome tried = trial.world ? run_once(&trial, progress, error) : RUN_DONE;
        if (!outcome_is_complete(tried) || !trial.world || draining_leftover(&trial).jobs >= left.jobs) {
            study_destroy(&trial);
            return outcome_is_complete(tried) ? outcome : RUN_FAILED;
        }
        if (best->world)
            study_destroy(best);
        *best = trial;
        outcome = tried;
        left = draining_leftover(best);
    }
    return outcome;
}

RunOutcome study_run(Study *study, RunProgress progress, Error *error) {
    const RunOutcome first = run_once(study, progress, error);
    if (!outcome_is_complete(first) || !draining_applies(study))
        return first;
    Study best = {0};
    RunOutcome outcome = run_until_drained(study, &best, progress, error);
    if (!best.world)
        return outcome == RUN_FAILED ? outcome : first;
    const double enough_s = draining_enough_s(&best);
    if (outcome != RUN_FAILED && (study->request.out || enough_s < best.world->scenario.duration_s)) {
        study_destroy(&best);
        best = lengthened(study, enough_s, study->request.out);
        outcome = best.world ? run_once(&best, progress, error) : RUN_REFUSED;
    }
    study_destroy(study);
    *study = best;
    return outcome;
}
