/* The shape of a job's power within a step.
 *
 * A slow part makes the other replicas wait, so the shape changes with the step. Working it out is costly, so a job
 * tells apart only a few dozen states, by how much its step is slowed and by what, and keeps a shape for each. It
 * starts afresh once it has grown. */
#include "models/jobs/job_state.h"

#define NOTABLY_LARGER 1.02
#define LEAST_SLOWDOWN 0.002
#define SLOWDOWN_RATIO 1.25 /* from one state to the next */

static void follow_size(Job *job) {
    if (job->pace.gpus <= NOTABLY_LARGER * job->shaped_gpus)
        return;
    job->shaped_gpus = job->pace.gpus;
    facility_forget_shapes(job->context->facility, job->placement.job);
}

static bool recall(Job *job, uint32_t state) {
    return facility_recall_shape(job->context->facility, job->placement.job, state, &job->ramp_delay_s);
}

static void add_shape(Job *job, uint32_t state, const Profile *profile) {
    facility_add_shape(
        job->context->facility, job->placement.job, state, profile,
        (Part){.pool = job->spec.pool->index, .kind = PART_GPU, .index = job->placement.ranks.items[0].index});
    REQUIRE(recall(job, state));
}

static uint32_t state_of(Job *job, StepTime time) {
    const double routed_s = job_nominal(job)->routed_s;
    const double losses_s[] = {time.at_full_speed_s - routed_s, time.uncapped_s - time.at_full_speed_s,
                               time.unthrottled_s - time.uncapped_s, time.actual_s - time.unthrottled_s};
    const double slowdown = fmax(0, time.actual_s / routed_s - 1);
    const uint32_t degree = (uint32_t)(log1p(slowdown / LEAST_SLOWDOWN) / log(SLOWDOWN_RATIO));
    uint32_t main_cause = 0;
    for (uint32_t cause = 1; degree && cause < COUNT_OF(losses_s); cause++)
        main_cause = losses_s[cause] > losses_s[main_cause] ? cause : main_cause;
    return degree * (uint32_t)COUNT_OF(losses_s) + main_cause;
}

void power_shape_step(Job *job, StepTime time) {
    const uint32_t state = state_of(job, time);
    follow_size(job);
    if (recall(job, state))
        return;
    Profile profile = step_profile(job->step);
    add_shape(job, state, &profile);
    profile_destroy(&profile);
}

void power_shape_burn(Job *job) {
    follow_size(job);
    if (recall(job, 0))
        return;
    Profile profile = synthetic_profile(&job->spec.synthetic);
    add_shape(job, 0, &profile);
    double work_s = 0;
    for (uint32_t bin = 0; bin < profile.bins; bin++)
        work_s += profile.computing[bin] * profile.period_s / profile.bins;
    job->held_back = work_s > 0 ? job->ramp_delay_s / work_s : 0;
    profile_destroy(&profile);
}
