#include "analysis/plan/handover.h"

#include "models/world/summary.h"

static bool all_jobs_are_done(const World *world) {
    LIST_EACH (job, world->operations->jobs)
        if ((*job)->state != JOB_DONE)
            return false;
    return true;
}

/* Whether no job is still to arrive or to end, so that the queue stays as it is. */
static bool queue_is_settled(const World *world) {
    LIST_EACH (each, world->operations->jobs) {
        const Job *job = *each;
        if (job->state == JOB_PENDING || (job->state != JOB_DONE && job->spec.length_s + job->spec.tokens > 0))
            return false;
    }
    return true;
}

static bool simulate(const Handover *handover, World *world, bool to_the_end) {
    const StudyProgress progress = handover->progress;
    for (bool more = true; more;) {
        more = world_step(world) && (to_the_end || !queue_is_settled(world));
        if (solver_state(world->solver, handover->error) != SOLVER_WORKING)
            return false;
        if (progress.report && !progress.report(progress.listener, 0))
            return error_set(handover->error, "interrupted\nno results were written or changed");
    }
    return true;
}

/* Simulates the phase for `span_s`, and moves `backlog` on. If that makes the first run of `run`, it is kept.
 * `done_s` gets the time at which the jobs that it ran were all done, or else `span_s`. */
static StudyOutcome follow(const Handover *handover, PhaseSetup setup, double span_s, const PhaseRun *run,
                           Backlog *backlog, double *done_s) {
    const bool is_first_run = span_s == setup.stretch.window_s && !setup.stretch.ends_with_jobs;
    setup.stretch.window_s = span_s;
    World *world = phase_run_build(handover->study, setup);
    if (!world)
        return STUDY_REFUSED;
    const bool good = simulate(handover, world, is_first_run);
    if (good && is_first_run) {
        cJSON *summary = summary_create(world);
        samples_record(&run->samples, 0, summary);
        cJSON_Delete(summary);
    }
    *done_s = all_jobs_are_done(world) ? clock_seconds(queue_now(world->queue)) : span_s;
    backlog_advance(backlog, world, span_s);
    world_destroy(world);
    return good ? STUDY_DONE : STUDY_FAILED;
}

/* `after` begins as a copy of the phase's backlog, and ends as that of the next phase. */
static StudyOutcome prepare(const Handover *handover, PhaseSetup setup, Fitting *fitting, PhaseRun *run,
                            Backlog *after) {
    const Stretch stretch = setup.stretch;
    const double span_s = stretch.ends_with_jobs ? stretch.window_s : stretch.handover_s;
    if (!phase_run_prepare(handover->study, setup, handover->most_runs, fitting, run))
        return STUDY_REFUSED;
    if (span_s == 0 || *run->not_simulated.text)
        return STUDY_DONE;
    double done_s = span_s;
    const StudyOutcome outcome = follow(handover, setup, span_s, run, after, &done_s);
    if (outcome != STUDY_DONE || !stretch.ends_with_jobs || (stretch.handover_s > 0 && !backlog_is_done(after)))
        return outcome;
    /* What falls on the last instant of a simulation does not happen, so it lasts into the next second. */
    setup.stretch.window_s = fmin(span_s, round(done_s) + 1);
    phase_run_destroy(run);
    return phase_run_prepare(handover->study, setup, handover->most_runs, fitting, run) ? STUDY_DONE : STUDY_REFUSED;
}

static StudyOutcome prepare_phase(const Handover *handover, size_t phase, Fitting *fitting, PhaseRun *run,
                                  Backlog *backlog) {
    const Study *study = handover->study;
    const Stretch stretch = stretch_of_phase(study->document, study->world, phase, fitting->gpus, backlog);
    Backlog fresh = backlog_restarted(backlog), after = {0};
    const PhaseSetup setup = {.phase = phase,
                              .climate = handover->climate,
                              .stretch = stretch,
                              .backlog = stretch.replays ? &fresh : backlog};
    LIST_EACH (entry, *setup.backlog)
        LIST_PUSH(after, *entry);
    const StudyOutcome outcome = prepare(handover, setup, fitting, run, &after);
    for (size_t job = 0; stretch.handover_s > 0 && job < after.count; job++)
        backlog->items[job] = after.items[job];
    free(after.items);
    free(fresh.items);
    return outcome;
}

StudyOutcome handover_prepare_phases(const Handover *handover, Fitting *fittings, PhaseRun *runs) {
    Backlog backlog = phase_run_first_backlog(handover->study);
    StudyOutcome outcome = STUDY_DONE;
    for (size_t phase = 0; outcome == STUDY_DONE && phase < handover->study->world->expansion.phases.count; phase++)
        if (fittings[phase].gpus > 0)
            outcome = prepare_phase(handover, phase, &fittings[phase], &runs[phase], &backlog);
    free(backlog.items);
    return outcome;
}
