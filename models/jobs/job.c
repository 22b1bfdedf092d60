/* A job's states, its timers and its ledger. */
#include "models/jobs/job_state.h"
#include "models/jobs/serving/deployment.h"
#include "sim/base/integers.h"

/* Finding the laggards visits every rank, so it is done again only for a stretch that has lost this much more. */
#define NOTABLY_WORSE 1.25

/* Cold restarts took about 200 s on 16K GPUs, 600 s on 64K and 900 s on 98K (arXiv:2602.00277). */
#define RESTART_BASE_S 60.0
#define RESTART_GROWTH_S 8.5

const Nominal *job_nominal(Job *job) {
    return job_nominal_at(job, job->pace.gpus);
}

const Nominal *job_nominal_at(Job *job, uint32_t gpus) {
    LIST_EACH (nominal, job->nominals)
        if (nominal->gpus == gpus)
            return nominal;
    LIST_PUSH(job->nominals, nominal_price(&job->spec, job->fabric, gpus, job->context->exact));
    return &job->nominals.items[job->nominals.count - 1];
}

double job_due_tokens_per_s(Job *job) {
    const double present = nominal_tokens_per_s(&job->spec, job_nominal(job));
    const Nominal *full = job->nominals.items;
    return fmax(present, nominal_tokens_per_s(&job->spec, full) * job->pace.gpus / full->gpus);
}

Job *job_create(const JobSpec *spec, const JobContext *context, uint32_t index, Fabric *fabric, Roster *roster,
                StopRates stop_rates) {
    Job *job = NEW(Job, 1);
    *job = (Job){
        .spec = *spec,
        .context = context,
        .fabric = fabric,
        .tenant = traffic_add_tenant(fabric->traffic),
        .placement = placement_create(spec->request, index, roster),
        .full_gpus = spec->request.most_gpus,
        .state = JOB_PENDING,
        .stop_rates = stop_rates,
        .started_s = NAN,
        .finished_s = NAN,
        .detect_stream = random_stream(context->seed, "detect", spec->name),
        .restart_stream = random_stream(context->seed, "restart", spec->name),
        .pace = {.gpus = spec->request.most_gpus, .actual_s = NAN},
    };
    job->placement.request.leaves_vacancies =
        job_trains(job) && spec->recovery == RECOVERY_SHRINK && spec->training.spec.batch_per_replica &&
        spec->request.one_block_per_domain && spec->request.block % spec->request.unit == 0 && !context->exact;
    job->placement.request.keeps_shape = job_trains(job) && !spec->segment && spec->recovery != RECOVERY_DROP;
    facility_add_job(context->facility, false);
    job_set_timer(job, spec->arrival_s);
    if (job_trains(job))
        job_nominal(job);
    if (spec->kind == JOB_INFERENCE)
        job->deployment = deployment_create(job);
    return job;
}

void job_destroy(Job *job) {
    traffic_abandon(job->fabric->traffic);
    step_destroy(job->step);
    burn_destroy(&job->burn);
    deployment_destroy(job->deployment);
    placement_destroy(&job->placement);
    free(job->nominals.items);
    free(job->evictions.items);
    free(job->taints.items);
    drops_destroy(&job->drops);
    free(job);
}

static void blame(Culprit *culprit, double lost_s) {
    if (lost_s <= culprit->most_lost_s)
        return;
    culprit->worst = culprit->suspect;
    culprit->most_lost_s = lost_s;
}

static void accrue_steps(Job *job, double seconds) {
    const Pace *pace = &job->pace;
    for (ExchangeKind kind = 0; kind < EXCHANGE_CHECKPOINT; kind++)
        traffic_count_cycles(job->fabric->traffic, job->tenant, kind, seconds * pace->steps_per_s);
    job->stretch_lost_s += seconds * pace->lost[LOST_SLOW_GPU];
    if (job->stretch_lost_s > NOTABLY_WORSE * job->laggards_lost_s) {
        job->laggards = step_find_laggards(job->step);
        job->laggards_lost_s = job->stretch_lost_s;
    }
}

static void count_shortfall(Job *job, double seconds) {
    const uint32_t due =
        roster_awaits_racks(job->placement.roster) ? smaller(job->largest_gpus, job->full_gpus) : job->full_gpus;
    job->largest_gpus = larger(due, job->pace.gpus);
    job->short_gpu_s += seconds * (job->largest_gpus - job->pace.gpus);
}

static LostCause cause_of_stop(const Job *job) {
    static const LostCause causes[] = {[JOB_WAITING] = LOST_WAITING,
                                       [JOB_CHECKPOINTING] = LOST_CHECKPOINT,
                                       [JOB_UNDETECTED] = LOST_DETECT,
                                       [JOB_RESTARTING] = LOST_RESTART};
    if (job->state == JOB_WAITING && job->paused)
        return LOST_POWER;
    if (job->state == JOB_WAITING && job->fabric->recabling_share == 1 && job_needs_network(job))
        return LOST_RECABLING;
    return job->state == JOB_STALLED ? job->stall.cause : causes[job->state];
}

void job_accrue(Job *job) {
    const TimeNs since = job->accrued_until;
    const double seconds = clock_seconds(job_now(job) - since);
    job->accrued_until = job_now(job);
    if (seconds == 0 || job->state >= JOB_PENDING)
        return;
    if (job->deployment)
        deployment_advance(job);
    const Holding holding = {.up = roster_held_up(job->placement.roster, job->placement.job),
                             .short_by = job->lack.short_by,
                             .size_share = job->lack.size_share};
    if (job->state == JOB_CHECKPOINTING)
        job->saves.left -= seconds / job->saves.stall_s;
    if (!job->started && (roster_awaits_racks(job->placement.roster) || job->spec.pool->withheld.changed.count)) {
        job->before_racks_s += seconds;
        ledger_stop(&job->ledger, &(Pace){0}, holding, LOST_WAITING, seconds);
        return;
    }
    count_shortfall(job, seconds);
    if (job->state == JOB_RUNNING)
        ledger_run(&job->ledger, &job->pace, holding, seconds);
    else
        ledger_stop(&job->ledger, &job->pace, holding, cause_of_stop(job), seconds);
    if (job->state == JOB_RUNNING && job_trains(job))
        accrue_steps(job, seconds);
    if (job->state == JOB_RUNNING)
        blame(&job->network, seconds * job->pace.lost[LOST_NETWORK]);
    tolls_pay_for_lack(job, seconds);
    if (job->lacks_site)
        job->site_wait_s += seconds * (job->state == JOB_WAITING ? 1 : job->pace.lost[LOST_WAITING]);
    job_storage_accrue(job, since);
    tolls_pay_for_stops(job);
}

void job_enter(Job *job, JobState state) {
    queue_cancel(job->context->queue, job->timer);
    queue_cancel(job->context->queue, job->end_timer);
    job->timer = job->end_timer = (EventTicket){0};
    job->state = state;
    job->may_fit = state == JOB_WAITING;
    job->claims = job->claims && state == JOB_WAITING;
    if (job->deployment && state != JOB_RUNNING)
        deployment_stop(job);
}

static void on_timer(void *owner, uint32_t id) {
    Job *job = owner;
    (void)id;
    job_accrue(job);
    switch (job->state) {
    case JOB_PENDING:
        if (job_now(job) > 0)
            NOTE(job, "arrived", "it asks for %s", label_plural(job->pace.gpus, "GPU").text);
        job_enter(job, JOB_WAITING);
        break;
    case JOB_RUNNING:
        if (job_trains(job))
            saves_fall_due(job);
        else
            job_enter(job, JOB_RUNNING); /* its load changes */
        break;
    case JOB_CHECKPOINTING:
        saves_finish(job);
        break;
    case JOB_STALLED:
        stalls_run_out(job);
        break;
    case JOB_UNDETECTED:
        NOTE(job, "detected", "the job is found dead");
        job_enter(job, JOB_WAITING);
        break;
    case JOB_RESTARTING:
        NOTE(job, "resumed", "from step %.1f", job->ledger.kept.steps);
        job_enter(job, JOB_RUNNING);
        break;
    case JOB_WAITING:
    case JOB_DONE:
        REQUIRE(!"a job that waits or is done has a timer");
    }
}

void job_set_timer_at(Job *job, TimeNs time) {
    queue_cancel(job->context->queue, job->timer);
    job->timer = queue_schedule(job->context->queue,
                                (Event){.time = time, .priority = PRIORITY_JOB, .handler = on_timer, .owner = job});
}

void job_set_timer(Job *job, double delay_s) {
    job_set_timer_at(job, clock_after(job_now(job), delay_s));
}

static void on_alarm(void *owner, uint32_t id) {
    (void)owner; /* the settling pass that follows does the work */
    (void)id;
}

EventTicket job_set_alarm(Job *job, TimeNs time) {
    return queue_schedule(job->context->queue,
                          (Event){.time = time, .priority = PRIORITY_JOB, .id = 0, .handler = on_alarm, .owner = job});
}

void job_stop(Job *job, Stop stop) {
    if (job->stopping || !job_is_alive(job) || job->state == JOB_STALLED)
        return;
    job_accrue(job);
    NOTE(job, "stopped", "on purpose, %s", stop.purpose);
    job->planned_stops++;
    job->blamed = stop.cause;
    job->saves.stop_tier = stop.keeps_memory && job->spec.checkpoint.to_memory ? TIER_MEMORY : TIER_STORAGE;
    job->stopping = job->state != JOB_RESTARTING && saves_pay_before_stop(job);
    if (job->stopping && job->state == JOB_RUNNING)
        saves_begin(job);
    if (job->stopping)
        return;
    if (job_trains(job))
        saves_roll_back(job, NULL);
    job_enter(job, JOB_WAITING);
}

bool job_make_way(Job *job, const bool *leaving, Cause cause) {
    if (!job_is_alive(job) || (drops_apply(job) && !job->stopping && drops_share_left(job, leaving) > 0))
        return true;
    job_stop(
        job,
        (Stop){.cause = cause, .purpose = "to give up some of its parts", .keeps_memory = saves_outlive(job, leaving)});
    return !job_is_alive(job);
}

void job_note_clock(Job *job, uint32_t rank) {
    const GpuId gpu = job->placement.ranks.items[rank];
    if (job_trains(job))
        step_note_speed(job->step, rank);
    else if (job->deployment)
        deployment_note(job->deployment, rank);
    else
        burn_note(&job->burn, rank, job->spec.pool, gpu, job->placement.roster->seats[gpu.index].reach > REACH_NONE);
}

static double restart_by_size_s(const Job *job) {
    const JobContext *context = job->context;
    const double thousands = job->pace.gpus / 1000.0;
    return context->restart_growth_s * thousands +
           (context->restart_by_size ? RESTART_BASE_S + RESTART_GROWTH_S * thousands : 0);
}

/* With "auto", `restart` reads as 0. */
double job_draw_restart_s(Job *job) {
    return restart_by_size_s(job) + random_draw(&job->restart_stream, &job->context->restart);
}

double job_usual_restart_s(const Job *job) {
    return restart_by_size_s(job) + random_mean(&job->context->restart);
}
