#include "models/operations/pauses.h"

#include "models/operations/job_state.h"

#define STALL_MARGIN 1.2
#define LEAST_LEAD_S 1.0

/* How long before a limit the jobs must begin to stop. */
static double lead_s(const JobList *ranked) {
    double longest_s = 0;
    LIST_EACH (job, *ranked)
        if (job_trains(*job) && job_is_alive(*job) && (*job)->spec.checkpoint.at_stop)
            longest_s = fmax(longest_s, saves_stop_stall_s(*job, TIER_STORAGE));
    return LEAST_LEAD_S + STALL_MARGIN * longest_s;
}

/* The lowest that is in force, or near enough to act on. Sets the alarm for the next. */
static double limit_to_meet_w(Pauses *pauses, const JobContext *context, const JobList *ranked) {
    const TimeNs now = queue_now(context->queue);
    size_t count;
    const GridNotice *notices = faults_notices(context->faults, &count);
    double limit_w = facility_grid_limit_w(context->facility);
    while (pauses->past < count && notices[pauses->past].begins <= now)
        pauses->past++;
    if (pauses->past == count)
        return limit_w;
    const TimeNs lead = clock_after(0, lead_s(ranked));
    TimeNs alarm = TIME_NEVER;
    for (const GridNotice *notice = notices + pauses->past; notice < notices + count; notice++) {
        if (notice->begins <= now)
            continue;
        if (notice->begins - lead <= now || notice->begins == pauses->prepared_for) {
            limit_w = fmin(limit_w, notice->limit_w);
            pauses->prepared_for = notice->begins;
        } else if (notice->begins - lead < alarm) {
            alarm = notice->begins - lead;
        }
    }
    queue_cancel(context->queue, pauses->alarm);
    if (alarm != TIME_NEVER && ranked->count)
        pauses->alarm = job_set_alarm(ranked->items[0], alarm);
    return limit_w;
}

/* How many jobs from the head of the queue can go on. */
static size_t most_that_fit(const Facility *facility, const JobList *ranked, double limit_w, bool at_least) {
    bool *paused = NEW(bool, facility_jobs(facility));
    size_t fitting = 0, failing = ranked->count + 1;
    for (size_t kept = ranked->count; failing - fitting > 1; kept = (fitting + failing) / 2) {
        for (size_t rank = 0; rank < ranked->count; rank++)
            paused[ranked->items[rank]->placement.job] = rank >= kept;
        *(facility_could_run(facility, limit_w, paused, at_least) ? &fitting : &failing) = kept;
    }
    free(paused);
    return fitting;
}

static size_t jobs_kept(const Facility *facility, const JobList *ranked, double limit_w) {
    if (isinf(limit_w))
        return ranked->count;
    const size_t capped = most_that_fit(facility, ranked, limit_w, true);
    if (facility_design(facility)->power.curtail_by == CURTAIL_BY_CAP)
        return capped;
    size_t first = 0;
    while (first < capped && !ranked->items[first]->placement.ranks.count)
        first++;
    const size_t at_full_power = most_that_fit(facility, ranked, limit_w, false);
    return at_full_power > first ? at_full_power : first + (first < capped);
}

void pauses_act(Pauses *pauses, const JobContext *context, const JobList *ranked) {
    const double limit_w = limit_to_meet_w(pauses, context, ranked);
    if (isinf(limit_w) && !pauses->paused)
        return;
    facility_set_stop_lead(context->facility, lead_s(ranked));
    const size_t kept = jobs_kept(context->facility, ranked, limit_w);
    for (size_t rank = 0; rank < ranked->count; rank++) {
        Job *job = ranked->items[rank];
        const bool paused = rank >= kept && job->state < JOB_PENDING;
        job_accrue(job);
        job->paused = paused;
        facility_pause_job(context->facility, job->placement.job, job->spec.name, paused);
        if (paused)
            job_stop(job, (Stop){.cause = CAUSE_SCRIPTED, .purpose = "for the utility's curtailment"});
    }
    pauses->paused = ranked->count - kept;
}
