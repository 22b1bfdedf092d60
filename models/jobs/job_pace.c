/* A job at work: its start, its pace, and its end. */
#include "models/cluster/conditions.h"
#include "models/faults/roce_faults.h"
#include "models/jobs/job_life.h"

void job_disturb(Job *job) {
    job->pace_holds = false;
}

void job_note_speed(Job *job, uint32_t rank) {
    job_disturb(job);
    if (job->spec.type->note_rank)
        job->spec.type->note_rank(job, rank);
}

void job_note_clocks(Job *job, GpuRange ranks) {
    job_disturb(job);
    if (job->spec.type->note_clocks && !job->context->exact)
        job->spec.type->note_clocks(job, ranks);
    else
        for (uint32_t rank = ranks.first; rank < ranks.first + ranks.count; rank++)
            job_note_speed(job, rank);
}

void job_declare_pace(Job *job) {
    if (!job->pace_holds && job->spec.type->declare_pace)
        job->spec.type->declare_pace(job);
}

/* --exact prices every job in every pass. */
static bool needs_pricing(const Job *job) {
    return traffic_has_news(job->fabric->traffic, job->tenant) || !job->pace_holds || job->context->exact ||
           !facility_has_shape(job->context->facility, job_index(job));
}

bool job_price(Job *job) {
    if (!needs_pricing(job)) {
        job_aim_at_end(job);
        return false;
    }
    job->pace_holds = false;
    job->priced_at = job_now(job);
    const bool starting = job->state == JOB_PLACED;
    if (starting)
        job_enter(job, job_has_started(job) && job->spec.type->lockstep ? JOB_RESTARTING : JOB_RUNNING);
    tolls_count_lack(job);
    return job->spec.type->price(job, starting);
}

Activity job_activity(Job *job) {
    return job->state == JOB_RUNNING ? job->spec.type->activity(job)
                                     : (Activity){.doing = job_states[job->state].doing};
}

double job_confirm_start(Job *job) {
    const Placement *placement = &job->placement;
    const bool is_first = !job_has_started(job);
    if (placement->moved_ranks.count && !placement->kept && !is_first) {
        const GpuId first_spare = placement->ranks.items[placement->moved_ranks.items[0]];
        NOTE(job, "restarting", "with %s on spares, from %s",
             label_plural((double)placement->moved_ranks.count, "rank").text,
             pool_part_name(job->spec.pool, PART_GPU, first_spare.index).text);
    } else {
        NOTE(job, is_first ? "started" : "restarting", "on %s", label_plural(job->pace.gpus, "GPU").text);
    }
    if (is_first)
        job->record.started_s = clock_seconds(job_now(job));
    job->refused_since = TIME_NEVER;
    if (job->state != JOB_RESTARTING)
        return 0;
    const double restart_s = job_draw_restart_s(job);
    job_set_timer(job, restart_s);
    return restart_s;
}

void job_suspect_links(Job *job, bool links_worsened, bool links_are_well) {
    const Pool *pool = job->spec.pool;
    size_t count;
    const HealthChange *changes = conditions_changes(pool->conditions, &count), *worst = NULL;
    for (size_t i = 0; links_worsened && i < count; i++) {
        const HealthChange *change = &changes[i];
        if (part_is_fabric(change->kind) && change->after < change->before && (!worst || change->after < worst->after))
            worst = change;
    }
    if (worst)
        job->record.network.suspect = roce_faults_source(pool, worst);
    else if (links_are_well)
        job->record.network.suspect = (Part){0};
}

double job_share_done(const Job *job) {
    const JobSpec *spec = &job->spec;
    const Progress *kept = &job->ledger.kept;
    if (spec->tokens > 0)
        return kept->tokens / spec->tokens;
    if (spec->length_s == 0)
        return 0;
    return (spec->type->lockstep ? kept->credited_gpu_s / spec->request.most_gpus : kept->running_s) / spec->length_s;
}

double job_time_to_end_s(const Job *job) {
    const JobSpec *spec = &job->spec;
    const Progress *kept = &job->ledger.kept;
    const Pace *pace = &job->pace;
    if (spec->tokens > 0)
        return (spec->tokens - kept->tokens) / (pace->steps_per_s * pace->step_tokens);
    if (spec->type->lockstep)
        return (spec->length_s * spec->request.most_gpus - kept->credited_gpu_s) / (pace->credited * pace->gpus);
    return spec->length_s - kept->running_s;
}

void job_finish(Job *job) {
    job_accrue(job);
    job_enter(job, JOB_DONE);
    job->record.finished_s = clock_seconds(job_now(job));
    NOTE(job, "finished", "after %s", units_format(job->record.finished_s - job->spec.arrival_s, UNIT_TIME).text);
}

void job_turn_away(Job *job) {
    job_accrue(job);
    job_enter(job, JOB_DONE);
}

static void on_end(void *owner, uint32_t id) {
    (void)id;
    job_finish(owner);
}

void job_aim_at_end(Job *job) {
    if (job->state != JOB_RUNNING || !job_spec_has_end(&job->spec))
        return;
    const TimeNs end = clock_after(job_now(job), fmax(0, job_time_to_end_s(job)));
    if (queue_time_of(job->context->queue, job->end_timer) == end)
        return;
    queue_cancel(job->context->queue, job->end_timer);
    /* Before a checkpoint that falls due at the same time. */
    job->end_timer = queue_schedule(
        job->context->queue, (Event){.time = end, .priority = PRIORITY_JOB - 1, .handler = on_end, .owner = job});
}
