/* The end of a benchmark. The requests run behind the world's clock, so the job looks for it at short intervals. */
#include "models/jobs/serving/deployment.h"

#define LOOK_SHARE 1e-3 /* of the time since its users came; it ends at most so much too late */
#define SHORTEST_LOOK_S 1e-3

static void on_look(void *owner, uint32_t id) {
    Job *job = owner;
    (void)id;
    if (job->state == JOB_DONE)
        return;
    deployment_advance(job);
    if (job->state == JOB_RUNNING && fleet_is_done(deployment_of(job)->fleet))
        job_finish(job);
    else
        deployment_await_last_round(job);
}

void deployment_await_last_round(Job *job) {
    if (!serving_of(job)->demand.rounds)
        return;
    const double wait_s = fmax(SHORTEST_LOOK_S, LOOK_SHARE * clock_seconds(job_now(job) - deployment_of(job)->opened));
    queue_schedule(
        job->context->queue,
        (Event){.time = clock_after(job_now(job), wait_s), .priority = PRIORITY_JOB, .handler = on_look, .owner = job});
}
