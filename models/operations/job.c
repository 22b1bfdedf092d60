#include "models/operations/job.h"

#include "models/faults/faults.h"

#define NOTE(job, event, ...) \
    JOURNAL((job)->context->journal, now(job), event, (job)->spec.name, label_format(__VA_ARGS__).text)

/* Finding the laggards visits every rank, so it is done again only for a stretch that has lost this much more. */
#define NOTABLY_WORSE 1.25

static TimeNs now(const Job *job) {
    return queue_now(job->context->queue);
}

/* At its present size. */
static const Nominal *nominal_of(Job *job) {
    LIST_EACH (nominal, job->nominals)
        if (nominal->gpus == job->pace.gpus)
            return nominal;
    LIST_PUSH(job->nominals, nominal_price(&job->spec, job->fabric, job->pace.gpus, job->context->exact));
    return &job->nominals.items[job->nominals.count - 1];
}

Job *job_create(const JobSpec *spec, const JobContext *context, uint32_t index, Fabric *fabric, Roster *roster) {
    Job *job = NEW(Job, 1);
    *job = (Job){
        .spec = *spec,
        .context = context,
        .fabric = fabric,
        .tenant = traffic_add_tenant(fabric->traffic),
        .placement = placement_create(spec->request, index, roster),
        .state = JOB_WAITING,
        .may_fit = true,
        .detect_stream = random_stream(context->seed, "detect", spec->name),
        .restart_stream = random_stream(context->seed, "restart", spec->name),
        .pace = {.gpus = spec->request.most_gpus, .actual_s = NAN},
    };
    facility_add_job(context->facility);
    if (spec->kind == JOB_TRAINING)
        nominal_of(job);
    return job;
}

void job_destroy(Job *job) {
    traffic_abandon(job->fabric->traffic);
    step_destroy(job->step);
    burn_destroy(&job->burn);
    placement_destroy(&job->placement);
    free(job->nominals.items);
    free(job->evictions.items);
    free(job);
}

static void blame(Culprit *culprit, double lost_s) {
    if (lost_s <= culprit->most_lost_s)
        return;
    culprit->worst = culprit->suspect;
    culprit->most_lost_s = lost_s;
}

void job_accrue(Job *job) {
    static const LostCause causes[] = {
        [JOB_WAITING] = LOST_WAITING,
        [JOB_CHECKPOINTING] = LOST_CHECKPOINT,
        [JOB_UNDETECTED] = LOST_DETECT,
        [JOB_RESTARTING] = LOST_RESTART,
    };
    const Pace *pace = &job->pace;
    const double seconds = clock_seconds(now(job) - job->accrued_until);
    job->accrued_until = now(job);
    if (seconds == 0)
        return;
    if (job->state == JOB_CHECKPOINTING) {
        job->checkpoint_left -= seconds / job->stall_s;
        traffic_count_cycles(job->fabric->traffic, job->tenant, EXCHANGE_CHECKPOINT, seconds / job->stall_s);
    }
    if (job->state != JOB_RUNNING) {
        ledger_stop(&job->ledger, pace, causes[job->state], seconds);
        return;
    }
    ledger_run(&job->ledger, pace, seconds);
    if (!job->step)
        return;
    for (ExchangeKind kind = 0; kind < EXCHANGE_CHECKPOINT; kind++)
        traffic_count_cycles(job->fabric->traffic, job->tenant, kind, seconds * pace->steps_per_s);
    job->stretch_lost_s += seconds * pace->lost[LOST_SLOW_GPU];
    if (job->stretch_lost_s > NOTABLY_WORSE * job->laggards_lost_s) {
        job->laggards = step_find_laggards(job->step);
        job->laggards_lost_s = job->stretch_lost_s;
    }
    blame(&job->network, seconds * pace->lost[LOST_NETWORK]);
}

static void on_timer(void *owner, uint32_t id);

static void set_timer(Job *job, double delay_s) {
    queue_cancel(job->context->queue, job->timer);
    job->timer =
        queue_schedule(job->context->queue, (Event){clock_after(now(job), delay_s), PRIORITY_JOB, 0, on_timer, job});
}

static void enter(Job *job, JobState state) {
    queue_cancel(job->context->queue, job->timer);
    job->timer = (EventTicket){0};
    job->state = state;
    job->may_fit = state == JOB_WAITING;
}

/* A job that had to shrink grows again when its work is safe, at the price of a restart. */
static void finish_checkpoint(Job *job) {
    const bool can_grow =
        job->pace.gpus < job->spec.request.most_gpus && placement_capacity(&job->placement) > job->pace.gpus;
    ledger_save(&job->ledger);
    NOTE(job, "checkpoint", "saved step %.1f", job->ledger.saved.steps);
    enter(job, can_grow || job->evictions.count ? JOB_WAITING : JOB_RUNNING);
}

static void begin_checkpoint(Job *job) {
    enter(job, JOB_CHECKPOINTING);
    job->checkpoint_left = 1;
    set_timer(job, job->stall_s);
}

void job_stop_for_eviction(Job *job) {
    job_accrue(job);
    if (job->spec.checkpoint_section) {
        begin_checkpoint(job);
        return;
    }
    ledger_roll_back(&job->ledger);
    enter(job, JOB_WAITING);
}

static void on_timer(void *owner, uint32_t id) {
    Job *job = owner;
    (void)id;
    job_accrue(job);
    switch (job->state) {
    case JOB_RUNNING:
        if (job->step)
            begin_checkpoint(job);
        else
            enter(job, JOB_RUNNING); /* its load changes */
        break;
    case JOB_CHECKPOINTING:
        finish_checkpoint(job);
        break;
    case JOB_UNDETECTED:
        NOTE(job, "detected", "the job is found dead");
        enter(job, JOB_WAITING);
        break;
    case JOB_RESTARTING:
        NOTE(job, "resumed", "from step %.1f", job->ledger.saved.steps);
        enter(job, JOB_RUNNING);
        break;
    case JOB_WAITING:
        REQUIRE(!"a waiting job has a timer");
    }
}

static bool is_alive(const Job *job) {
    return job->state != JOB_WAITING && job->state != JOB_UNDETECTED;
}

static void interrupt(Job *job, const char *cause) {
    NOTE(job, "interrupted", "%s; %s of work is rolled back", cause,
         units_format(job->ledger.unsaved.running_s, UNIT_TIME).text);
    job->interruptions++;
    ledger_roll_back(&job->ledger);
    enter(job, JOB_UNDETECTED);
    set_timer(job, random_draw(&job->detect_stream, &job->context->detect));
}

void job_lose(Job *job, PartKind kind, uint32_t index) {
    if (is_alive(job) && job->step)
        interrupt(job, label_format("by the loss of %s", pool_part_name(job->spec.pool, kind, index).text).text);
}

void job_note_clock(Job *job, uint32_t rank) {
    if (job->step)
        step_note_speed(job->step, rank);
    else
        burn_note(&job->burn, rank, job->spec.pool, job->placement.ranks.items[rank]);
}

void job_note_gpu(Job *job, GpuId gpu, Reach before) {
    const Seat seat = job->placement.roster->seats[gpu.index];
    job_note_clock(job, seat.rank);
    placement_note(&job->placement, gpu, before);
    if (seat.reach == REACH_NONE)
        job_lose(job, PART_GPU, gpu.index);
}

static void wait_for(Job *job, const char *reason) {
    if (!job->said_waiting)
        NOTE(job, "waiting", "%s", reason);
    enter(job, JOB_WAITING);
    job->said_waiting = true;
    job->may_fit = false;
}

static void follow_holder(const Job *job, GpuId gpu) {
    const uint32_t holder = job->placement.roster->seats[gpu.index].job;
    telemetry_watch(job->context->telemetry, (Part){job->spec.pool->index, PART_GPU, gpu.index}, holder != NO_INDEX);
    facility_assign(job->context->facility, job->spec.pool, gpu, holder);
}

static void follow_placement(Job *job, PlacementOutcome outcome) {
    const Placement *placement = &job->placement;
    job->pace.gpus = (uint32_t)placement->ranks.count;
    if (job->spec.kind == JOB_SYNTHETIC) {
        job->burn = burn_create(job->pace.gpus);
        for (uint32_t rank = 0; rank < job->pace.gpus; rank++)
            job_note_clock(job, rank);
    } else if (outcome == PLACEMENT_NEW) {
        step_destroy(job->step);
        job->step = nominal_create_step(&job->spec, placement, job->fabric, job->tenant, job->context->exact);
        step_set_variation(job->step, nominal_of(job)->variation);
    } else {
        step_move_ranks(job->step, placement->moved_ranks.items, placement->moved_ranks.count);
    }
    LIST_EACH (gpu, placement->released)
        follow_holder(job, *gpu);
    LIST_EACH (gpu, placement->taken)
        follow_holder(job, *gpu);
}

bool job_place(Job *job) {
    Placement *placement = &job->placement;
    if (job->state != JOB_WAITING || !job->may_fit)
        return false;
    const PlacementOutcome outcome = placement_complete(placement);
    if (outcome == PLACEMENT_FAILED && placement->request.reach == REACH_EVERY_PLANE) {
        placement_require(placement, job->spec.request.reach);
        wait_for(job, "some of its GPUs cannot reach each other, and too few have all their planes");
        return false;
    }
    if (outcome == PLACEMENT_FAILED) {
        wait_for(job,
                 label_format("only %s can be placed", label_plural(placement_capacity(placement), "GPU").text).text);
        return false;
    }
    follow_placement(job, outcome);
    enter(job, job->started ? JOB_RESTARTING : JOB_RUNNING);
    job->just_placed = true;
    return true;
}

/* Others feel a job at its nominal pace, unless it is slower than sharing with all of them could make it. */
static double declared_step_s(Job *job) {
    return fmax(nominal_of(job)->step_s, job->pace.actual_s / traffic_tenants(job->fabric->traffic));
}

void job_declare_pace(Job *job) {
    if (job->spec.kind == JOB_SYNTHETIC)
        return;
    const Nominal *nominal = nominal_of(job);
    for (ExchangeKind kind = 0; kind < EXCHANGE_CHECKPOINT; kind++)
        traffic_set_pace(job->fabric->traffic, job->tenant, kind,
                         job->state == JOB_RUNNING ? 1 / declared_step_s(job) : 0);
    traffic_set_pace(job->fabric->traffic, job->tenant, EXCHANGE_CHECKPOINT,
                     job->state == JOB_CHECKPOINTING && job->spec.checkpoint.priced ? 1 / nominal->checkpoint_s : 0);
}

/* The waveform is that of its first step. */
static void shape_power(Job *job) {
    Profile profile = job->step ? step_profile(job->step) : synthetic_profile(&job->spec.synthetic);
    job->ramp_delay_s = facility_shape_job(job->context->facility, job->placement.job, &profile,
                                           (Part){job->spec.pool->index, PART_GPU, job->placement.ranks.items[0].index},
                                           job->pace.gpus);
    profile_destroy(&profile);
}

static void confirm_start(Job *job) {
    const Placement *placement = &job->placement;
    if (placement->moved_ranks.count && job->started)
        NOTE(job, "restarting", "with %s on spares, from %s",
             label_plural((double)placement->moved_ranks.count, "rank").text,
             pool_part_name(job->spec.pool, PART_GPU, placement->ranks.items[placement->moved_ranks.items[0]].index)
                 .text);
    else
        NOTE(job, job->started ? "restarting" : "started", "on %s", label_plural(job->pace.gpus, "GPU").text);
    if (job->started)
        set_timer(job, random_draw(&job->restart_stream, &job->context->restart));
    else
        shape_power(job);
    job->started = true;
    job->said_waiting = false;
}

/* If the links have got worse, the part of the fabric that has just lost the most is to blame. */
static void find_suspects(Job *job, StepTime time) {
    const Pool *pool = job->spec.pool;
    size_t count;
    const HealthChange *changes = conditions_changes(pool->conditions, &count), *worst = NULL;

    for (const HealthChange *change = changes; count && change < changes + count; change++)
        if (change->kind > PART_GPU && change->after < change->before && (!worst || change->after < worst->after))
            worst = change;
    if (worst && time.at_full_speed_s > job->at_full_speed_s)
        job->network.suspect = (Part){pool->index, worst->kind, worst->index};
    else if (time.at_full_speed_s <= nominal_of(job)->step_s)
        job->network.suspect = (Part){0};
}

static Pace pace_at(Job *job, StepTime time) {
    const Training *training = &job->spec.training;
    const uint32_t gpus = job->pace.gpus;
    const double nominal_s = fmin(nominal_of(job)->step_s, time.at_full_speed_s), rate = 1 / time.actual_s;
    return (Pace){time.actual_s,
                  training_step_tokens(training, gpus / training_replica_gpus(training)),
                  rate,
                  gpus,
                  nominal_s / time.actual_s,
                  {[LOST_NETWORK] = (time.at_full_speed_s - nominal_s) * rate,
                   [LOST_SLOW_GPU] = (time.uncapped_s - time.at_full_speed_s) * rate,
                   [LOST_POWER] = (time.unthrottled_s - time.uncapped_s) * rate,
                   [LOST_THERMAL] = (time.actual_s - time.unthrottled_s) * rate}};
}

static void follow_price(Job *job, StepTime time) {
    const CheckpointSpec *checkpoint = &job->spec.checkpoint;
    time.unthrottled_s += job->ramp_delay_s;
    time.actual_s += job->ramp_delay_s;
    if (time.actual_s != job->pace.actual_s) {
        NOTE(job, "step_time", "a step takes %.4g s", time.actual_s);
        job->stretch_lost_s = 0;
    }
    find_suspects(job, time);
    job->at_full_speed_s = time.at_full_speed_s;
    job->pace = pace_at(job, time);
    const double stall_s = checkpoint->priced ? time.checkpoint_s : checkpoint->stall_s;
    if (job->state == JOB_CHECKPOINTING && stall_s != job->stall_s)
        set_timer(job, fmax(0, job->checkpoint_left) * stall_s);
    job->stall_s = stall_s;
    const double period_s = fmax(checkpoint->interval_s, time.actual_s);
    if (job->state == JOB_RUNNING && checkpoint->interval_s > 0 && (!job->timer.sequence || period_s != job->period_s))
        set_timer(job, fmax(0, period_s - job->ledger.unsaved.running_s));
    job->period_s = period_s;
}

static void price_burn(Job *job) {
    if (job->just_placed)
        confirm_start(job);
    job->just_placed = false;
    job->pace = burn_pace(&job->burn);
    TimeNs next;
    job->load = synthetic_load(&job->spec.synthetic, now(job), &next);
    if (!job->timer.sequence)
        job->timer = queue_schedule(job->context->queue, (Event){next, PRIORITY_JOB, 0, on_timer, job});
}

bool job_price(Job *job) {
    if (is_alive(job) && !job->step)
        price_burn(job);
    if (!is_alive(job) || !job->step)
        return false;
    const StepTime time = step_price(job->step);
    const bool cut_off = isinf(time.actual_s), just_placed = job->just_placed;
    job->just_placed = false;
    if (cut_off && just_placed && job->placement.request.reach < REACH_EVERY_PLANE) {
        placement_require(&job->placement, REACH_EVERY_PLANE); /* such GPUs always have a plane in common */
        enter(job, JOB_WAITING);
    } else if (cut_off && just_placed)
        wait_for(job, "some of its GPUs cannot reach each other");
    else if (cut_off)
        interrupt(job, "cut off by a fault in the fabric");
    if (!(cut_off && job->may_fit))
        placement_require(&job->placement, job->spec.request.reach);
    if (cut_off)
        return true;
    const double declared_s = declared_step_s(job);
    if (just_placed)
        confirm_start(job);
    follow_price(job, time);
    return declared_step_s(job) != declared_s;
}

/* The survivors of a failure wait in a collective until the job is found dead. */
Activity job_activity(Job *job) {
    if (job->state != JOB_RUNNING)
        return (Activity){job->state == JOB_CHECKPOINTING ? DOING_CHECKPOINT
                          : job->state == JOB_UNDETECTED  ? DOING_WAIT
                                                          : DOING_NOTHING};
    if (!job->step)
        return (Activity){DOING_BURN, .load = job->load};
    const Nominal *nominal = nominal_of(job);
    const double clock = job->spec.pool->clocks.gpus[job->placement.ranks.items[0].index].configured;
    double transfer_s = 0;
    for (StepCause cause = STEP_TP; cause <= STEP_DP; cause++)
        transfer_s += nominal->split.cause_s[cause];
    return (Activity){DOING_STEPS, nominal->compute_s, transfer_s,
                      fmax(0, nominal->step_s - nominal->compute_s / clock), job->pace.actual_s};
}
