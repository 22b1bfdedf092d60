#include "models/operations/pauses.h"

#include "models/operations/job_state.h"

#define STALL_MARGIN 1.2
#define LEAST_LEAD_S 1.0

/* How long before a limit the jobs must begin to stop. They share the storage, so their times add up. */
static double lead_s(const JobList *ranked) {
    double sum_s = 0;
    LIST_EACH (job, *ranked)
        if (job_trains(*job) && job_is_alive(*job) && (*job)->spec.checkpoint.at_stop)
            sum_s += saves_stop_stall_s(*job, TIER_STORAGE);
    return LEAST_LEAD_S + STALL_MARGIN * sum_s;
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
            if (pauses->prepared_for != notice->begins)
                pauses->in_time = notice->given <= notice->begins - lead;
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

typedef struct {
    const JobContext *context;
    const JobList *ranked;
    double limit_w;
    Stance *stances;
    bool *racks_off; /* under the stances that were last tried */
} Choice;

static bool is_off(const Choice *choice, const Pool *pool, GpuId gpu) {
    return choice->racks_off[pool->parts[PART_RACK].first_number + pool_rack_of(pool, gpu)];
}

static bool can_shrink(const Job *job) {
    return !job_trains(job) || job->spec.recovery != RECOVERY_WAIT;
}

static bool keeps_enough(const Choice *choice, const Job *job) {
    uint32_t kept = 0;
    LIST_EACH (gpu, job->placement.ranks)
        kept += !is_off(choice, job->spec.pool, *gpu);
    return kept >= (job_trains(job) ? job->spec.fewest_gpus : job->placement.request.unit);
}

/* Under "pause", only a job that works alone is capped. */
static bool stances_work(const Choice *choice) {
    const Facility *facility = choice->context->facility;
    size_t working = 0;
    LIST_EACH (job, *choice->ranked)
        working += (*job)->placement.ranks.count && choice->stances[(*job)->placement.job] != STANCE_PAUSED;
    const Proposal proposal = {.limit_w = choice->limit_w,
                               .stances = choice->stances,
                               .full_power =
                                   working > 1 && facility_design(facility)->power.curtail_by == CURTAIL_BY_PAUSE};
    bool works = shedding_foresee(facility, proposal, choice->racks_off);
    LIST_EACH (job, *choice->ranked)
        if (choice->stances[(*job)->placement.job] == STANCE_SHRINKS && (*job)->placement.ranks.count)
            works = works && keeps_enough(choice, *job);
    return works || !working;
}

/* A job that shrinks takes all that is left. One without GPUs is looked at once it has some. */
static void choose(const Choice *choice) {
    const size_t jobs = shedding_jobs(choice->context->facility);
    Stance *least = memory_copy(choice->stances, jobs, sizeof *least);
    bool all_taken = false;
    LIST_EACH (job, *choice->ranked)
        if ((*job)->placement.ranks.count)
            choice->stances[(*job)->placement.job] = STANCE_PAUSED;
    LIST_EACH (job, *choice->ranked) {
        Stance *stance = &choice->stances[(*job)->placement.job];
        if (!(*job)->placement.ranks.count || all_taken)
            continue;
        *stance = least[(*job)->placement.job];
        while (*stance != STANCE_PAUSED && !stances_work(choice))
            *stance = *stance == STANCE_RUNS && can_shrink(*job) ? STANCE_SHRINKS : STANCE_PAUSED;
        all_taken = *stance == STANCE_SHRINKS;
    }
    stances_work(choice);
    free(least);
}

/* True while a training job has to stay stopped, because racks of its are still to go off. */
static bool make_way(const Choice *choice, Job *job) {
    const Pool *pool = job->spec.pool;
    bool *leaving = NEW(bool, pool_gpus(pool)), loses_some = false;
    LIST_EACH (gpu, job->placement.ranks) {
        leaving[gpu->index] = is_off(choice, pool, *gpu) && job->placement.roster->seats[gpu->index].reach > REACH_NONE;
        loses_some = loses_some || leaving[gpu->index];
    }
    if (loses_some)
        job_make_way(job, leaving, CAUSE_SCRIPTED);
    free(leaving);
    return loses_some && (job->stopping || !job_is_alive(job));
}

static void tell(const Choice *choice) {
    enum { MOST_NAMES = 6 };
    Label names = {{0}};
    uint32_t count = 0;
    LIST_EACH (job, *choice->ranked)
        if ((*job)->paused && choice->stances[(*job)->placement.job] == STANCE_PAUSED && count++ <= MOST_NAMES)
            label_list(&names, count > MOST_NAMES ? "and more" : (*job)->spec.name);
    shedding_note_paused(choice->context->facility, names.text, count);
}

/* With `may_save`, racks wait for their jobs' checkpoints. */
static void carry_out(const Choice *choice, bool may_save) {
    bool pauses_more = false;
    LIST_EACH (entry, *choice->ranked) {
        Job *job = *entry;
        const Stance stance = job->state < JOB_PENDING ? choice->stances[job->placement.job] : STANCE_RUNS;
        job_accrue(job);
        pauses_more = pauses_more || (stance == STANCE_PAUSED && !job->paused);
        if (stance == STANCE_PAUSED)
            job_stop(job, (Stop){.cause = CAUSE_SCRIPTED, .purpose = "for the utility's curtailment"});
        job->paused = stance == STANCE_PAUSED || (stance == STANCE_SHRINKS && job_trains(job) && make_way(choice, job));
        shedding_set_stance(choice->context->facility, job->placement.job, stance,
                            may_save && job->paused && job->state == JOB_CHECKPOINTING);
    }
    if (pauses_more)
        tell(choice);
}

void pauses_act(Pauses *pauses, const JobContext *context, const JobList *ranked) {
    Facility *facility = context->facility;
    const double limit_w = limit_to_meet_w(pauses, context, ranked), in_force_w = facility_grid_limit_w(facility);
    const bool is_sudden =
        in_force_w < pauses->in_force_w && !(pauses->prepared_for == queue_now(context->queue) && pauses->in_time);
    pauses->in_force_w = in_force_w;
    if (isinf(limit_w) && !pauses->stances)
        return;
    size_t done = 0;
    LIST_EACH (job, *ranked)
        done += (*job)->state == JOB_DONE;
    if (!pauses->stances || limit_w > pauses->limit_w || done != pauses->done) {
        free(pauses->stances);
        pauses->stances = NEW(Stance, shedding_jobs(facility));
    }
    pauses->limit_w = limit_w;
    pauses->done = done;
    facility_set_stop_lead(facility, lead_s(ranked));
    const Choice choice = {.context = context,
                           .ranked = ranked,
                           .limit_w = limit_w,
                           .stances = pauses->stances,
                           .racks_off = NEW(bool, context->cluster->racks)};
    if (!isinf(limit_w) && !stances_work(&choice))
        choose(&choice);
    carry_out(&choice, !is_sudden);
    free(choice.racks_off);
    if (isinf(limit_w))
        pauses_destroy(pauses);
}

void pauses_destroy(Pauses *pauses) {
    free(pauses->stances);
    pauses->stances = NULL;
}
