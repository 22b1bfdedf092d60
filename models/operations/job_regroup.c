/* Stopping a training job on purpose, for more GPUs or for better ones.
 *
 * Spares in other domains can slow every step, long after the repair. So a job that loses time to its links prices a
 * step on its own GPUs and on the best that it could have, both in perfect health. It moves at once if it is starting
 * anyway, and otherwise when the gain outweighs the stop.
 *
 * A gain is taken to last until the next failure, which offers a free restart, but at most a day; or, if that is
 * longer, for as long as the job has already run without a stop. It never knows when the run will end.
 *
 * Checked: in tests/models/operations/regroup_test.c. */
#include "models/operations/job_state.h"

#define LEAST_GAIN 0.005
#define LONGEST_OUTLOOK_S 86400.0
/* A look visits all the job's GPUs, and its chances to look come in step with them too. So it then rests for a time in
 * step with their square: 2 min at 2,048 GPUs, and 6 days at full size. --exact never rests. */
#define REST_PER_GPU_SQUARED_S 3e-5

enum { MOST_DOUBLINGS = 5 }; /* of the rest, after looks that found nothing */

static double time_left_s(const Job *job) {
    return job->spec.length_s + job->spec.tokens > 0 ? job_time_to_end_s(job) : INFINITY;
}

/* From when a stop of `cost_s` pays, if it saves the share `gain` of the job's time. */
static TimeNs pays_from(const Job *job, double gain, double cost_s) {
    const double needed_s = cost_s / gain,
                 outlook_s = fmin(LONGEST_OUTLOOK_S, 1 / (job->saves.stops_per_gpu_s * job->pace.gpus));
    if (needed_s >= time_left_s(job))
        return TIME_NEVER;
    return needed_s <= outlook_s ? job->placed_at : clock_after(job->placed_at, fmin(needed_s, LONGEST_TIME_S));
}

static bool could_restart(const Job *job) {
    return job->spec.checkpoint.at_stop && !job_site_lacks(job, PART_STORAGE) && !job_site_lacks(job, PART_MANAGER);
}

bool regroup_growth_pays(const Job *job) {
    if (job->pace.gpus == job->spec.request.most_gpus || !could_restart(job))
        return false;
    const double gain = 1 - (double)job->pace.gpus / placement_capacity(&job->placement);
    return gain > 0 && pays_from(job, gain, job_usual_restart_s(job)) <= job_now(job);
}

void regroup_note_move(Job *job) {
    Regroup *regroup = &job->regroup;
    regroup->own_s = regroup->best_s = 0;
    regroup->roster_version = 0;
    regroup->cause = job->started ? job->blamed : CAUSE_PLANNED;
}

static uint64_t hash_of(const GpuList *gpus) {
    uint64_t hash = 0;
    LIST_EACH (gpu, *gpus)
        hash = random_mix(hash, gpu->index);
    return hash;
}

static bool is_scattered(Job *job) {
    return (1 - LEAST_GAIN) * job->regroup.own_s > job_nominal(job)->step_s;
}

static bool knows_better(const Regroup *regroup) {
    return regroup->best_s > 0 && regroup->best_s < (1 - LEAST_GAIN) * regroup->own_s;
}

static void price_best(Job *job) {
    Regroup *regroup = &job->regroup;
    const GpuList best = placement_gathered(&job->placement);
    const uint64_t hash = hash_of(&best);
    if (!best.count || hash == hash_of(&job->placement.ranks))
        regroup->best_s = 0;
    else if (regroup->best_s == 0 || hash != regroup->best_hash)
        regroup->best_s = nominal_step_on(&job->spec, job->fabric, job_nominal(job), &best);
    regroup->best_hash = hash;
    free(best.items);
}

static void look(Job *job) {
    Regroup *regroup = &job->regroup;
    const double gpus = job->pace.gpus;
    if (regroup->own_s == 0)
        regroup->own_s = nominal_step_on(&job->spec, job->fabric, job_nominal(job), &job->placement.ranks);
    if (is_scattered(job))
        price_best(job);
    regroup->roster_version = job->placement.roster->version;
    regroup->fruitless = knows_better(regroup) ? 0 : regroup->fruitless + (regroup->fruitless < MOST_DOUBLINGS);
    regroup->next_look = clock_after(
        job_now(job), job->context->exact ? 0 : ldexp(REST_PER_GPU_SQUARED_S * gpus * gpus, (int)regroup->fruitless));
}

/* Segments are alike wherever they are, unless the leaves are oversubscribed. */
static bool might_gain(Job *job, StepTime time) {
    const Placement *placement = &job->placement;
    return !job->context->manual && !job->stopping && !job->preempted && !placement->gaps && !placement->vacant.count &&
           (!job->spec.segment || job->fabric->wiring.spec.oversubscription > 1) &&
           (1 - LEAST_GAIN) * time.at_full_speed_s > job_nominal(job)->step_s &&
           (job->regroup.own_s == 0 || is_scattered(job));
}

/* True if that time is still to come. */
static bool waits_until(Job *job, TimeNs time) {
    if (time > job_now(job) && time != TIME_NEVER)
        job->regroup.alarm = job_set_alarm(job, time);
    return time > job_now(job);
}

bool regroup_follow(Job *job, StepTime time, bool starting) {
    Regroup *regroup = &job->regroup;
    queue_cancel(job->context->queue, regroup->alarm);
    regroup->alarm = (EventTicket){0};
    if (!might_gain(job, time) || (!starting && (job->state != JOB_RUNNING || !could_restart(job))))
        return false;
    if (regroup->roster_version != job->placement.roster->version) {
        if (waits_until(job, regroup->next_look))
            return false;
        look(job);
    }
    if (!knows_better(regroup))
        return false;
    if (starting) {
        job_enter(job, JOB_WAITING);
    } else {
        const double cost_s = job_usual_restart_s(job) + saves_stop_stall_s(job, TIER_STORAGE);
        if (waits_until(job, pays_from(job, (regroup->own_s - regroup->best_s) / time.actual_s, cost_s)))
            return false;
        job_stop(job, (Stop){.cause = regroup->cause, .purpose = "to move its ranks back together"});
    }
    regroup->wanted = true;
    return true;
}
