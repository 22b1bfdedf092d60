/* A training job's pace: what it tells the links and the facility, and what it makes of the price of its step. */
#include "models/jobs/training/training_state.h"

#define LEAST_SLOWDOWN 0.002
#define SLOWDOWN_RATIO 1.25 /* from one power shape to the next */

const Nominal *pricing_nominal(const Job *job) {
    return pricing_nominal_at(job, job->pace.gpus);
}

void pricing_drop_copy(const Job *job) {
    healthy_copy_destroy(work_of(job)->healthy);
    work_of(job)->healthy = NULL;
}

/* A job that names its size may never have another, so that size is priced without keeping a copy. */
static Nominal price_nominal(const Job *job, uint32_t gpus) {
    TrainingWork *work = work_of(job);
    if (job->placement.request.resizes && gpus >= FEWEST_RESIZED_GPUS && gpus != job->spec.gpus) {
        work->healthy = work->healthy ? work->healthy : healthy_copy_create(&job->spec, job->fabric);
        Nominal nominal;
        if (healthy_copy_price(work->healthy, gpus, &nominal))
            return nominal;
    }
    return nominal_price(&job->spec, job->fabric, gpus, job->context->exact);
}

const Nominal *pricing_nominal_at(const Job *job, uint32_t gpus) {
    TrainingWork *work = work_of(job);
    if (work->nominals.count && full_nominal(job)->gpus == gpus)
        return full_nominal(job);
    for (size_t at = work->nominals.count; at-- > 0;) /* a job that has grown has had many sizes, the nearest last */
        if (work->nominals.items[at].gpus == gpus)
            return &work->nominals.items[at];
    LIST_PUSH(work->nominals, price_nominal(job, gpus));
    return &work->nominals.items[work->nominals.count - 1];
}

double pricing_due_tokens_per_s(const Job *job) {
    const double present = nominal_tokens_per_s(&job->spec, pricing_nominal(job));
    const Nominal *full = full_nominal(job);
    return fmax(present, nominal_tokens_per_s(&job->spec, full) * job->pace.gpus / full->gpus);
}

double pricing_share_of_full_speed(Job *job) {
    const double due = pricing_due_tokens_per_s(job);
    return fmin(1, due / nominal_tokens_per_s(&job->spec, full_nominal(job)));
}

void pricing_follow_phase(Job *job, uint32_t gpus) {
    TrainingWork *work = work_of(job);
    pricing_drop_copy(job);
    placing_set_habits(job);
    if (relayout_follow_phase(job) || !gpus)
        return;
    work->nominals.count = 0;
    pricing_nominal_at(job, gpus);
    work->power.gpus = 0;
    regroup_forget_prices(job);
    if (work->step) {
        step_set_variation(work->step, pricing_nominal_at(job, (uint32_t)job->placement.ranks.count)->variation);
        work->declared_s = pricing_nominal(job)->routed_s;
    }
}

void pricing_declare(Job *job) {
    const TrainingWork *work = work_of(job);
    if (!work->step)
        return;
    const bool steps = job->state == JOB_RUNNING || (job->state == JOB_PLACED && !job_has_started(job));
    for (ExchangeKind kind = 0; kind < EXCHANGE_CHECKPOINT; kind++)
        traffic_set_pace(job->fabric->traffic, job->tenant, kind, steps ? 1 / work->declared_s : 0);
    saves_declare(job);
}

/* Others feel a job at its nominal pace, unless it is slower than sharing its most crowded link could make it. */
static double step_as_felt_s(const Job *job) {
    const double nominal_s = pricing_nominal(job)->routed_s;
    return job->pace.actual_s > nominal_s
               ? fmax(nominal_s, job->pace.actual_s / traffic_crowd(job->fabric->traffic, job->tenant))
               : nominal_s;
}

/* A slow part makes the other replicas wait, so the shape of the power changes with the step. A job tells its states
 * apart by how much its step is slowed, and by what. */
static uint32_t power_state(const Job *job, StepTime time) {
    const double routed_s = pricing_nominal(job)->routed_s;
    const double losses_s[] = {time.at_full_speed_s - routed_s, time.uncapped_s - time.at_full_speed_s,
                               time.unthrottled_s - time.uncapped_s, time.actual_s - time.unthrottled_s};
    const double slowdown = fmax(0, time.actual_s / routed_s - 1);
    const uint32_t degree = (uint32_t)(log1p(slowdown / LEAST_SLOWDOWN) / log(SLOWDOWN_RATIO));
    uint32_t main_cause = 0;
    for (uint32_t cause = 1; degree && cause < COUNT_OF(losses_s); cause++)
        main_cause = losses_s[cause] > losses_s[main_cause] ? cause : main_cause;
    return degree * (uint32_t)COUNT_OF(losses_s) + main_cause;
}

static void shape_power(const Job *job, StepTime time) {
    TrainingWork *work = work_of(job);
    const uint32_t state = power_state(job, time);
    if (job_power_recall(job, &work->power, state))
        return;
    Profile profile = step_profile(work->step);
    job_power_add(job, &work->power, state, &profile);
    profile_destroy(&profile);
}

static Pace pace_at(const Job *job, StepTime time) {
    const Training *training = training_of(job);
    const Nominal *nominal = pricing_nominal(job);
    const double tokens = training_step_tokens(training, training_replicas(training, job->pace.gpus));
    const double rate = 1 / time.actual_s;
    /* Each of these times leaves out one more loss than the time before it. */
    const double recabling_s = fmin(nominal->recabling_s, time.at_full_speed_s);
    const double routed_s = fmin(nominal->routed_s, recabling_s);
    const double nominal_s = fmin(nominal->step_s, routed_s);
    const double due_s = job->lack.short_by ? fmin(nominal_s, tokens / pricing_due_tokens_per_s(job)) : nominal_s;
    return (Pace){.actual_s = time.actual_s,
                  .step_tokens = tokens,
                  .steps_per_s = rate,
                  .gpus = job->pace.gpus,
                  .credited = due_s / time.actual_s,
                  .lost = {[LOST_SHRUNK] = (nominal_s - due_s) * rate,
                           [LOST_COLLISIONS] = (routed_s - nominal_s) * rate,
                           [LOST_RECABLING] = (recabling_s - routed_s) * rate,
                           [LOST_NETWORK] = (time.at_full_speed_s - recabling_s) * rate,
                           [LOST_SLOW_GPU] = (time.uncapped_s - time.at_full_speed_s) * rate,
                           [LOST_POWER] = (time.unthrottled_s - time.uncapped_s) * rate,
                           [LOST_THERMAL] = (time.actual_s - time.unthrottled_s) * rate}};
}

static void follow_price(Job *job, StepTime time) {
    TrainingWork *work = work_of(job);
    time.unthrottled_s += work->power.ramp_delay_s;
    time.actual_s += work->power.ramp_delay_s;
    if (time.actual_s != job->pace.actual_s) {
        NOTE(job, "step_time", "a step takes %.4g s", time.actual_s);
        work->stretch_lost_s = 0;
    }
    job_suspect_links(job, time.at_full_speed_s > work->at_full_speed_s,
                      time.at_full_speed_s <= pricing_nominal(job)->routed_s);
    work->at_full_speed_s = time.at_full_speed_s;
    job->pace = pace_at(job, time);
    drops_scale(job, &job->pace);
    saves_follow(job, time.actual_s, time.checkpoint_s);
    job_aim_at_end(job);
}

/* With vacant blocks it is priced at the size that it was laid out for, and scaled as healthy steps of the two sizes
 * are. */
static StepTime price_step(Job *job) {
    const Placement *placement = &job->placement;
    Step *step = work_of(job)->step;
    if (!placement->vacant.count)
        return drops_price(job);
    LIST_EACH (block, placement->vacant)
        for (uint32_t size = placement->request.block, place = *block * size; place < (*block + 1) * size; place++)
            step_set_speed(step, placement_rank_at(placement, place), 1);
    StepTime time = step_price(step);
    const double laid_out_s = pricing_nominal_at(job, (uint32_t)placement->ranks.count)->routed_s;
    const double scale = pricing_nominal(job)->routed_s / laid_out_s;
    time.actual_s *= scale;
    time.unthrottled_s *= scale;
    time.uncapped_s *= scale;
    time.at_full_speed_s *= scale;
    return time;
}

static void ask_for_usual_reach(Job *job) {
    if (!work_of(job)->drops.missing)
        placement_require(&job->placement, job->spec.request.reach);
}

/* Whether nothing is under way that time, or another job's taking or leaving GPUs, could move on. */
static bool is_at_rest(Job *job, StepTime time) {
    const TrainingWork *work = work_of(job);
    const Placement *placement = &job->placement;
    return job->state == JOB_RUNNING && job->pace.gpus >= placement->request.most_gpus && !placement->gaps &&
           !work->drops.missing && !work->drops.rejoining && !saves_are_uploading(job) &&
           !regroup_might_gain(job, time);
}

bool pricing_price(Job *job, bool starting) {
    TrainingWork *work = work_of(job);
    if (!job_is_alive(job))
        return false;
    const StepTime time = price_step(job);
    const bool cut_off = isinf(time.actual_s);
    const JobState before = job->state;
    if (cut_off && starting) {
        if (!job_give_up_start(job))
            ask_for_usual_reach(job);
        return true;
    }
    ask_for_usual_reach(job);
    job_follow_stall(job, cut_off);
    if (cut_off)
        return job->state != before || (drops_apply(job) && !faults_flapping(job->context->faults));
    if (starting && regroup_follow(job, time, true))
        return true;
    if (starting)
        saves_confirm_start(job);
    shape_power(job, time);
    follow_price(job, time);
    regroup_follow(job, time, false);
    const double declared_s = work->declared_s;
    if (job->state == JOB_RUNNING)
        work->declared_s = step_as_felt_s(job);
    job->pace_holds = work->declared_s == declared_s && job->state == before && is_at_rest(job, time);
    return work->declared_s != declared_s || job->state != before;
}

Activity pricing_activity(Job *job) {
    const Nominal *nominal = pricing_nominal(job);
    const double clock = job->spec.pool->clocks.gpus[job->placement.ranks.items[0].index].configured;
    double transfer_s = 0;
    for (StepCause cause = 0; cause < STEP_CAUSES; cause++)
        transfer_s += step_cause_is_transfer(cause) ? nominal->split.cause_s[cause] : 0;
    return (Activity){.doing = DOING_STEPS,
                      .compute_s = nominal->compute_s,
                      .transfer_s = transfer_s,
                      .other_s = fmax(0, nominal->step_s - nominal->compute_s / clock),
                      .step_s = job->pace.actual_s};
}
