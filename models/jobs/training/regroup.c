/* Stopping a training job on purpose, for more GPUs or for better ones.
 *
 * Spares in other domains can slow every step, long after the repair. So a job that is slower than it should be prices
 * a step on its own GPUs and on a few other sets that it could have, all in perfect health. It moves to the best at
 * once if it is starting anyway, and otherwise when the gain outweighs the stop; see moves.h.
 *
 * Checked: in tests/models/jobs/training/regroup_test.c. */
#include "models/jobs/training/training_state.h"

static bool growing_pays(const Job *job, uint32_t gpus) {
    const double gain = 1 - (double)job->pace.gpus / gpus;
    return gain > 0 &&
           moves_pay_from(job, work_of(job)->regroup.placed_at, gain, job_usual_restart_s(job)) <= job_now(job);
}

/* Finding its capacity visits every domain, so that is done only if its largest size would pay. */
bool regroup_growth_pays(const Job *job) {
    return !work_of(job)->regroup.holds_back && moves_could_restart(job) &&
           growing_pays(job, job->placement.request.most_gpus) &&
           growing_pays(job, placement_capacity(&job->placement));
}

void regroup_note_move(Job *job) {
    Regroup *regroup = &work_of(job)->regroup;
    regroup->own_tokens_per_s = 0;
    regroup->look.roster_version = 0;
    regroup->cause = job_has_started(job) ? job->record.blamed : CAUSE_PLANNED;
}

void regroup_forget_prices(Job *job) {
    Regroup *regroup = &work_of(job)->regroup;
    regroup->own_tokens_per_s = 0;
    regroup->look = regroup->far_spares_look = (Look){0};
    regroup->far_spares.hash = 0;
    for (Gathering way = 0; way < GATHERINGS; way++)
        regroup->gathered[way].hash = 0;
}

static bool falls_short(Job *job, double tokens_per_s) {
    return work_of(job)->regroup.holds_back || tokens_per_s < (1 - LEAST_MOVE_GAIN) * pricing_due_tokens_per_s(job);
}

/* The share of its time that the best GPUs would save it. */
static double gain_of_moving(Job *job) {
    const Regroup *regroup = &work_of(job)->regroup;
    return falls_short(job, regroup->own_tokens_per_s)
               ? 1 - regroup->own_tokens_per_s / regroup->gathered[regroup->best].tokens_per_s
               : 0;
}

static double price(Job *job, const GpuList *gpus) {
    return gpus->count ? nominal_tokens_per_s_on(&job->spec, job->fabric, pricing_nominal(job)->variation, gpus) : 0;
}

/* Prices `gpus`, unless they are those that were priced last, and frees them. */
static void appraise(Job *job, GpuList gpus, Prospect *prospect) {
    uint64_t hash = 0;
    LIST_EACH (gpu, gpus)
        hash = hash_mix(hash, gpu->index);
    if (hash != prospect->hash)
        *prospect = (Prospect){.hash = hash, .tokens_per_s = price(job, &gpus)};
    free(gpus.items);
}

/* Returns the tokens a second of the best. */
static double appraise_gatherings(Job *job) {
    Regroup *regroup = &work_of(job)->regroup;
    const Prospect *gathered = regroup->gathered;
    regroup->best = 0;
    for (Gathering way = 0; way < GATHERINGS; way++) {
        appraise(job, placement_gathered(&job->placement, way), &regroup->gathered[way]);
        regroup->best = gathered[way].tokens_per_s > gathered[regroup->best].tokens_per_s ? way : regroup->best;
    }
    return gathered[regroup->best].tokens_per_s;
}

static void look(Job *job) {
    Regroup *regroup = &work_of(job)->regroup;
    if (regroup->own_tokens_per_s == 0)
        regroup->own_tokens_per_s = price(job, &job->placement.ranks);
    if (falls_short(job, regroup->own_tokens_per_s))
        appraise_gatherings(job);
    regroup->fruitless = gain_of_moving(job) >= LEAST_MOVE_GAIN ? 0 : regroup->fruitless + 1;
    regroup->look = moves_look(job, regroup->fruitless);
}

/* Segments are alike wherever they are, unless the leaves are oversubscribed. */
static bool can_scatter(const Job *job) {
    return !job->context->manual && (!job->spec.segment || job->fabric->wiring.spec.oversubscription > 1);
}

static bool far_spares_hurt(Job *job, GpuList with_spares) {
    Regroup *regroup = &work_of(job)->regroup;
    const double working_with = drops_share_working_on(job, &with_spares),
                 without = drops_share_working_on(job, &job->placement.ranks) *
                           (regroup->own_tokens_per_s > 0 ? regroup->own_tokens_per_s : pricing_due_tokens_per_s(job));
    appraise(job, with_spares, &regroup->far_spares);
    if (regroup->far_spares.tokens_per_s == 0)
        return false; /* there are none */
    /* Once it has taken them, it may still gather its ranks. */
    return working_with * regroup->far_spares.tokens_per_s < without &&
           (!moves_could_restart(job) || appraise_gatherings(job) < without);
}

bool regroup_far_spares_pay(Job *job) {
    Regroup *regroup = &work_of(job)->regroup;
    const Look last = regroup->far_spares_look;
    if (!can_scatter(job))
        return true;
    if (last.roster_version != job->placement.roster->version && job_now(job) >= last.next) {
        regroup->far_spares_hurt = far_spares_hurt(job, placement_with_blocks_moved(&job->placement));
        regroup->far_spares_look = moves_look(job, 0);
    }
    return !regroup->far_spares_hurt;
}

bool regroup_might_gain(Job *job, StepTime time) {
    const Placement *placement = &job->placement;
    const Training *training = training_of(job);
    return can_scatter(job) && !job_is_stopping(job) && !job_is_held(job, HOLD_PREEMPTION) && !placement->gaps &&
           !placement->vacant.count &&
           falls_short(job, training_step_tokens(training, training_replicas(training, job->pace.gpus)) /
                                time.at_full_speed_s) &&
           falls_short(job, work_of(job)->regroup.own_tokens_per_s);
}

bool regroup_follow(Job *job, StepTime time, bool starting) {
    Regroup *regroup = &work_of(job)->regroup;
    queue_cancel(job->context->queue, regroup->alarm);
    regroup->alarm = (EventTicket){0};
    if (!regroup_might_gain(job, time) || (!starting && (job->state != JOB_RUNNING || !moves_could_restart(job))))
        return false;
    if (regroup->look.roster_version != job->placement.roster->version) {
        if (moves_wait_until(job, regroup->look.next, &regroup->alarm))
            return false;
        look(job);
    }
    const double gain = gain_of_moving(job);
    if (gain < LEAST_MOVE_GAIN)
        return false;
    if (starting) {
        job_enter(job, JOB_WAITING);
    } else {
        const double cost_s = job_usual_restart_s(job) + saves_stop_stall_s(job);
        if (moves_wait_until(job, moves_pay_from(job, regroup->placed_at, gain, cost_s), &regroup->alarm))
            return false;
        job_stop(job, (Stop){.cause = regroup->cause, .purpose = "to move its ranks back together"});
    }
    regroup->wanted = true;
    return true;
}
