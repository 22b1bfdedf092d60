/* A job's pace: what it tells the links and the facility, and what it makes of the price of its step. */
#include "models/jobs/job_state.h"
#include "models/jobs/serving/deployment.h"

/* Others feel a job at its nominal pace, unless it is slower than sharing its most crowded link could make it. */
static double step_as_felt_s(Job *job) {
    const double nominal_s = job_nominal(job)->routed_s;
    return job->pace.actual_s > nominal_s
               ? fmax(nominal_s, job->pace.actual_s / traffic_crowd(job->fabric->traffic, job->tenant))
               : nominal_s;
}

void job_declare_pace(Job *job) {
    if (job->deployment)
        replica_links_declare(&job->deployment->links, job->deployment->reading.links);
    if (!job->step)
        return;
    const double steps_per_s = job->state == JOB_RUNNING ? 1 / job->declared_s : 0;
    const bool writes = job->saves.landing[TIER_STORAGE].sequence ||
                        (job->state == JOB_CHECKPOINTING && ((job->stopping && job->saves.stop_tier == TIER_STORAGE) ||
                                                             job_spec_saves_in_place(&job->spec)));
    for (ExchangeKind kind = 0; kind < EXCHANGE_CHECKPOINT; kind++)
        traffic_set_pace(job->fabric->traffic, job->tenant, kind, steps_per_s);
    traffic_set_pace(job->fabric->traffic, job->tenant, EXCHANGE_CHECKPOINT,
                     writes && job->spec.checkpoint.priced ? 1 / job_nominal(job)->write_s : 0);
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
    if (job->state == JOB_RESTARTING)
        job_storage_begin_restart(job);
    if (!job->started)
        job->started_s = clock_seconds(job_now(job));
    job->started = true;
    job->said_waiting = false;
}

/* If the links have got worse, the part of the fabric that has just lost the most is to blame. */
static void find_suspects(Job *job, bool links_worsened, bool links_are_well) {
    const Pool *pool = job->spec.pool;
    size_t count;
    const HealthChange *changes = conditions_changes(pool->conditions, &count), *worst = NULL;
    for (const HealthChange *change = changes; count && change < changes + count; change++)
        if (change->kind > PART_GPU && change->after < change->before && (!worst || change->after < worst->after))
            worst = change;
    if (worst && links_worsened)
        job->network.suspect = (Part){.pool = pool->index, .kind = worst->kind, .index = worst->index};
    else if (links_are_well)
        job->network.suspect = (Part){0};
}

static Pace pace_at(Job *job, StepTime time) {
    const Training *training = &job->spec.training;
    const uint32_t gpus = job->pace.gpus;
    const double tokens = training_step_tokens(training, gpus / training_replica_gpus(training)),
                 rate = 1 / time.actual_s;
    /* Each leaves out one more loss. */
    const double recabling_s = fmin(job_nominal(job)->recabling_s, time.at_full_speed_s),
                 routed_s = fmin(job_nominal(job)->routed_s, recabling_s),
                 nominal_s = fmin(job_nominal(job)->step_s, routed_s),
                 due_s = job->lack.short_by ? fmin(nominal_s, tokens / job_due_tokens_per_s(job)) : nominal_s;
    return (Pace){.actual_s = time.actual_s,
                  .step_tokens = tokens,
                  .steps_per_s = rate,
                  .gpus = gpus,
                  .credited = due_s / time.actual_s,
                  .lost = {[LOST_SHRUNK] = (nominal_s - due_s) * rate,
                           [LOST_COLLISIONS] = (routed_s - nominal_s) * rate,
                           [LOST_RECABLING] = (recabling_s - routed_s) * rate,
                           [LOST_NETWORK] = (time.at_full_speed_s - recabling_s) * rate,
                           [LOST_SLOW_GPU] = (time.uncapped_s - time.at_full_speed_s) * rate,
                           [LOST_POWER] = (time.unthrottled_s - time.uncapped_s) * rate,
                           [LOST_THERMAL] = (time.actual_s - time.unthrottled_s) * rate}};
}

static void on_end(void *owner, uint32_t id) {
    Job *job = owner;
    (void)id;
    job_accrue(job);
    job_enter(job, JOB_DONE);
    job->finished_s = clock_seconds(job_now(job));
    NOTE(job, "finished", "after %s", units_format(job->finished_s - job->spec.arrival_s, UNIT_TIME).text);
}

double job_time_to_end_s(const Job *job) {
    const JobSpec *spec = &job->spec;
    const Progress *kept = &job->ledger.kept;
    const Pace *pace = &job->pace;
    if (spec->tokens > 0)
        return (spec->tokens - kept->tokens) / (pace->steps_per_s * pace->step_tokens);
    return job_trains(job)
               ? (spec->length_s * spec->request.most_gpus - kept->credited_gpu_s) / (pace->credited * pace->gpus)
               : spec->length_s - kept->running_s;
}

static void aim_at_end(Job *job) {
    if (job->state != JOB_RUNNING || job->spec.length_s + job->spec.tokens == 0)
        return;
    const double left_s = job_time_to_end_s(job);
    queue_cancel(job->context->queue, job->end_timer);
    /* Before a checkpoint that falls due at the same time. */
    job->end_timer = queue_schedule(job->context->queue, (Event){.time = clock_after(job_now(job), fmax(0, left_s)),
                                                                 .priority = PRIORITY_JOB - 1,
                                                                 .id = 0,
                                                                 .handler = on_end,
                                                                 .owner = job});
}

static void follow_price(Job *job, StepTime time) {
    time.unthrottled_s += job->ramp_delay_s;
    time.actual_s += job->ramp_delay_s;
    if (time.actual_s != job->pace.actual_s) {
        NOTE(job, "step_time", "a step takes %.4g s", time.actual_s);
        job->stretch_lost_s = 0;
    }
    find_suspects(job, time.at_full_speed_s > job->at_full_speed_s, time.at_full_speed_s <= job_nominal(job)->routed_s);
    job->at_full_speed_s = time.at_full_speed_s;
    job->pace = pace_at(job, time);
    drops_scale(job, &job->pace);
    saves_follow(job, time);
    aim_at_end(job);
}

static void price_burn(Job *job) {
    if (job->just_placed)
        confirm_start(job);
    job->just_placed = false;
    power_shape_burn(job);
    job->pace = burn_pace(&job->burn);
    job->pace.lost[LOST_POWER] += job->pace.credited * job->held_back;
    job->pace.credited *= 1 - job->held_back;
    TimeNs next;
    job->load = synthetic_load(&job->spec.synthetic, job_now(job), &next);
    if (!job->timer.sequence && next != TIME_NEVER)
        job_set_timer(job, clock_seconds(next - job_now(job)));
    aim_at_end(job);
}

static bool price_serving(Job *job) {
    const double network_before = job->pace.lost[LOST_NETWORK];
    const bool lost_some = deployment_price(job);
    find_suspects(job, job->pace.lost[LOST_NETWORK] > network_before, job->pace.lost[LOST_NETWORK] == 0);
    /* Its users come whether or not it is up, but not before its first racks are admitted. */
    if (!job->deployment->open &&
        (job->just_placed || (job->state == JOB_WAITING && !roster_awaits_racks(job->placement.roster))))
        deployment_start_meter(job);
    if (job->just_placed)
        confirm_start(job);
    job->just_placed = false;
    job->load = job->state == JOB_RUNNING ? job->deployment->reading.power_share : 0;
    aim_at_end(job);
    return lost_some;
}

/* With vacant blocks it is priced at the size that it was laid out for, and scaled as healthy steps of the two sizes
 * are. */
static StepTime price_step(Job *job) {
    const Placement *placement = &job->placement;
    if (!placement->vacant.count)
        return drops_price(job);
    LIST_EACH (block, placement->vacant)
        for (uint32_t size = placement->request.block, rank = *block * size; rank < (*block + 1) * size; rank++)
            step_set_speed(job->step, rank, 1);
    const StepTime time = step_price(job->step);
    const double laid_out_s = job_nominal_at(job, (uint32_t)placement->ranks.count)->routed_s,
                 scale = job_nominal(job)->routed_s / laid_out_s;
    return (StepTime){.actual_s = scale * time.actual_s,
                      .unthrottled_s = scale * time.unthrottled_s,
                      .uncapped_s = scale * time.uncapped_s,
                      .at_full_speed_s = scale * time.at_full_speed_s,
                      .checkpoint_s = time.checkpoint_s};
}

bool job_price(Job *job) {
    tolls_count_lack(job);
    if (job->deployment)
        return price_serving(job);
    if (job_is_alive(job) && !job_trains(job))
        price_burn(job);
    if (!job_is_alive(job) || !job_trains(job))
        return false;
    const StepTime time = price_step(job);
    const bool cut_off = isinf(time.actual_s), just_placed = job->just_placed;
    const JobState before = job->state;
    job->just_placed = false;
    if (cut_off && just_placed && job->placement.vacant.count) {
        job->placement.afresh = true;
        job_enter(job, JOB_WAITING);
        return true;
    }
    if (cut_off && just_placed && job->placement.request.reach < REACH_EVERY_PLANE) {
        placement_require(&job->placement, REACH_EVERY_PLANE); /* such GPUs always have a plane in common */
        job_enter(job, JOB_WAITING);
        return true;
    }
    if (!job->drops.missing)
        placement_require(&job->placement, job->spec.request.reach);
    if (cut_off && just_placed) {
        job_wait_for(job, "some of its GPUs cannot reach each other");
        return true;
    }
    if (stalls_follow(job, cut_off))
        return job->state != before || (drops_apply(job) && !faults_flapping(job->context->faults));
    if (just_placed && regroup_follow(job, time, true))
        return true;
    if (just_placed)
        confirm_start(job);
    power_shape_step(job, time);
    follow_price(job, time);
    regroup_follow(job, time, false);
    const double declared_s = job->declared_s;
    if (job->state == JOB_RUNNING)
        job->declared_s = step_as_felt_s(job);
    return job->declared_s != declared_s || job->state != before;
}

/* The survivors of a failure wait in a collective until the job is found dead. */
Activity job_activity(Job *job) {
    if (job->state != JOB_RUNNING)
        return (Activity){.doing = job->state == JOB_CHECKPOINTING                             ? DOING_CHECKPOINT
                                   : job->state == JOB_UNDETECTED || job->state == JOB_STALLED ? DOING_WAIT
                                                                                               : DOING_NOTHING};
    if (!job_trains(job))
        return (Activity){.doing = DOING_BURN, .load = job->load};
    const Nominal *nominal = job_nominal(job);
    const double clock = job->spec.pool->clocks.gpus[job->placement.ranks.items[0].index].configured;
    double transfer_s = 0;
    for (StepCause cause = STEP_TP; cause <= STEP_DP; cause++)
        transfer_s += nominal->split.cause_s[cause];
    return (Activity){.doing = DOING_STEPS,
                      .compute_s = nominal->compute_s,
                      .transfer_s = transfer_s,
                      .other_s = fmax(0, nominal->step_s - nominal->compute_s / clock),
                      .step_s = job->pace.actual_s};
}
